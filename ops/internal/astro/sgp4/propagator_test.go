package sgp4

import (
	"errors"
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"orbpipe/ops/internal/astro/vec"
	"orbpipe/pipe"
)

var newYear = pipe.FromUTC(time.Date(2024, 1, 1, 0, 0, 0, 0, time.UTC))

// The states are those of python-sgp4 (WGS-72, improved mode) for invented elements.
var references = []struct {
	name     string
	elements Elements
	minutes  float64
	want     [6]float64
}{
	{"sun-synchronous", Elements{newYear, 14.3, 0.0012, 98.4, 10, 80, 280, 5e-05}, 1440,
		[6]float64{-1642.4974044, -1346.6250064, 6832.7643342, -7.131053471, -1.092793293, -1.921401893}},
	{"low perigee", Elements{newYear, 16.2, 0.01, 51.6, 200, 30, 100, 0.0003}, 300,
		[6]float64{-811.3479139, 4066.3793855, -5182.0948334, -7.402739022, -2.151049023, -0.450245293}},
	{"circular", Elements{newYear, 15.5, 0, 0, 0, 0, 45, 0.0001}, -2000,
		[6]float64{-6209.1322547, -2752.0450129, -0.0000000, 3.106472442, -7.008776488, 0.000000000}},
	{"retrograde equatorial", Elements{newYear, 13, 0.05, 180, 20, 40, 60, 0.0001}, 700,
		[6]float64{-7622.5841028, 2486.5317920, -0.0000000, 2.105604035, 6.546913732, -0.000000000}},
	{"navigation", Elements{newYear, 2.0056, 0.01, 55, 300, 120, 10, 0}, 20000,
		[6]float64{15654.9746672, 2288.6312506, 21082.7531859, -1.467091519, 3.554476239, 0.670266816}},
	{"geostationary", Elements{newYear, 1.0027, 0.0002, 0.03, 95, 210, 77, 0}, 43200,
		[6]float64{26563.4129550, 32751.2241764, -62.8272481, -2.387412063, 1.937123174, 0.004974962}},
	{"geostationary backwards", Elements{newYear, 1.0027, 0.0002, 8, 350, 210, 77, 0}, -43200,
		[6]float64{-15689.9801709, -38707.3720696, -5763.2898144, 2.852947631, -1.143753527, -0.088665853}},
	{"Molniya", Elements{newYear, 2.006, 0.72, 63.4, 130, 270, 15, 0.0001}, 14400,
		[6]float64{-15929.5146070, 10327.3795811, 11950.7766992, -1.995507230, -0.713845495, 4.004394616}},
	{"half-day, rounder", Elements{newYear, 2.006, 0.6, 62, 30, 250, 150, 0.0001}, -14400,
		[6]float64{12897.2956785, 25178.0453271, 28219.8949261, -1.441366851, 0.180519330, 1.682726410}},
	{"transfer", Elements{newYear, 2.28, 0.73, 6, 170, 178, 5, 0.0008}, 5000,
		[6]float64{-8600.9412633, -13174.8042723, 1527.7224298, 5.746356766, 1.003159738, -0.222259806}},
}

func mustNew(t testing.TB, e Elements) *Propagator {
	t.Helper()
	p, err := New(e)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func after(p *Propagator, minutes float64) pipe.Time {
	return p.elements.Epoch.Add(time.Duration(math.Round(minutes * 60e9)))
}

// expectState holds the state to 1 mm and 1 µm/s, and gives the miss in km.
func expectState(t *testing.T, p *Propagator, minutes float64, want [6]float64) float64 {
	t.Helper()
	got, err := p.At(after(p, minutes))
	miss := got.Position.Sub(vec.V3{X: want[0], Y: want[1], Z: want[2]}).Norm()
	speedMiss := got.Velocity.Sub(vec.V3{X: want[3], Y: want[4], Z: want[5]}).Norm()
	if err != nil || !(miss < 1e-6 && speedMiss < 2e-9) {
		t.Errorf("at %g min: off by %.3g km and %.3g km/s, error %v", minutes, miss, speedMiss, err)
	}
	return miss
}

func TestReferenceStates(t *testing.T) {
	for _, c := range references {
		t.Run(c.name, func(t *testing.T) { expectState(t, mustNew(t, c.elements), c.minutes, c.want) })
	}
}

func TestStateDoesNotDependOnEarlierCalls(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, c := range references {
		used := mustNew(t, c.elements)
		for range 50 {
			at := after(used, 5000*random.NormFloat64())
			got, _ := used.At(at)
			if want, _ := mustNew(t, c.elements).At(at); got != want {
				t.Fatalf("%s at %v: %v, but %v when fresh", c.name, at, got, want)
			}
		}
	}
}

// The bare equations raise a decayed orbit again, and then throw it ever farther out.
func TestDecayedSetStaysDecayed(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for range 200 {
		e := Elements{
			newYear, 15 + 1.2*random.Float64(), 0.02 * random.Float64(), 180 * random.Float64(),
			10, 360 * random.Float64(), 30, 0.002 + 0.02*random.Float64(),
		}
		p := mustNew(t, e)
		end := math.Inf(1)
		for minutes := 1.0; minutes < 1e7; minutes *= 1.01 {
			state, err := p.At(after(p, minutes))
			switch {
			case err != nil:
				end = min(end, minutes)
			case minutes > end && p.Doubt(after(p, minutes)) == nil,
				minutes > 1.05*end+180, state.Position.Norm() > 7200:
				t.Fatalf("%+v ended at %g min, but is at radius %g km at %g min", e, end, state.Position.Norm(), minutes)
			}
		}
		if math.IsInf(end, 1) {
			t.Fatalf("%+v never decays", e)
		}
	}
}

func TestDoubt(t *testing.T) {
	quiet, dragged := references[0].elements, Elements{newYear, 15.5, 0.001, 51.6, 0, 0, 0, 1e-3}
	for _, c := range []struct {
		elements Elements
		days     float64
		want     error
	}{
		{quiet, 59, nil}, {quiet, 61, ErrOld}, {quiet, -61, ErrOld},
		{dragged, 3, nil}, {dragged, 20, ErrDragged}, {dragged, 5000, ErrDecayed},
		{Elements{newYear, 16.3, 0.02, 51.6, 0, 0, 180, 0}, 0, ErrReentering},
	} {
		p := mustNew(t, c.elements)
		if got := p.Doubt(after(p, c.days*minutesPerDay)); !errors.Is(got, c.want) {
			t.Errorf("%+v after %g days: got %v, want %v", c.elements, c.days, got, c.want)
		}
	}
}

func TestImpossibleElementsAreRefused(t *testing.T) {
	for name, spoil := range map[string]func(*Elements){
		"no epoch":    func(e *Elements) { e.Epoch = pipe.NoTime },
		"still":       func(e *Elements) { e.MeanMotion = 0 },
		"too fast":    func(e *Elements) { e.MeanMotion = 143 },
		"parabola":    func(e *Elements) { e.Eccentricity = 1 },
		"inclination": func(e *Elements) { e.Inclination = 181 },
		"angle":       func(e *Elements) { e.RAAN = math.NaN() },
		"drag":        func(e *Elements) { e.BStar = math.Inf(1) },
	} {
		e := references[0].elements
		spoil(&e)
		if _, err := New(e); !errors.Is(err, ErrElements) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func BenchmarkAt(b *testing.B) {
	for _, c := range references {
		b.Run(c.name, func(b *testing.B) {
			p := mustNew(b, c.elements)
			for i := 0; b.Loop(); i++ {
				if _, err := p.At(newYear.Add(time.Duration(i%1000) * 17 * time.Second)); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
