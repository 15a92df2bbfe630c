package propagator

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"orbpipe/ops/internal/astro/earth"
	"orbpipe/ops/internal/astro/force"
	"orbpipe/ops/internal/astro/msis"
	"orbpipe/ops/internal/astro/orbit"
	"orbpipe/ops/internal/astro/spaceweather"
	"orbpipe/ops/internal/astro/vec"
	"orbpipe/pipe"
)

const day = 24 * time.Hour

var epoch = pipe.FromUTC(time.Date(2023, 2, 10, 0, 0, 0, 0, time.UTC))

func v3(x, y, z float64) vec.V3 { return vec.V3{X: x, Y: y, Z: z} }

func state(c vec.V6) orbit.State {
	return orbit.State{Epoch: epoch, Position: v3(c[0], c[1], c[2]), Velocity: v3(c[3], c[4], c[5])}
}

var starts = map[string]vec.V6{
	"low": {-4448.517613, -41.483469, 5125.332943, 1.916326471, -7.246255390, 1.606120633},
	"sso": {120.946447, 2152.263690, 6810.140247, 3.262303147, -6.427222832, 1.975628312},
	"meo": {-16107.181265, 200.434960, 20797.845365, 1.029820469, -3.676625065, 0.847752637},
	"gto": {-595.103093, -12594.346545, 709.967735, 5.194698126, -4.443976820, -0.352904775},
	"geo": {-41627.299057, -6654.814811, 70.897050, 0.485288719, -3.036721705, 0.001435448},
}

func gravity(t testing.TB, degree int) force.Model {
	t.Helper()
	field, err := force.EGM2008(degree)
	if err != nil {
		t.Fatal(err)
	}
	return force.Model{Gravity: field, Earth: earth.NewOrientation(earth.EmbeddedEOP())}
}

func everything(t testing.TB) force.Model {
	t.Helper()
	m := gravity(t, 20)
	m = m.With(force.Sun, force.Moon, force.Drag{Atmosphere: force.HarrisPriester{}}, force.Radiation{})
	m.Values[0], m.Values[2] = 0.02, 0.02
	return m
}

func mustAt(t testing.TB, p *Propagator, at pipe.Time) orbit.State {
	t.Helper()
	s, err := p.At(at)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func metres(a, b vec.V3) float64 { return 1000 * a.Sub(b).Norm() }

func TestPointMassFollowsEveryConic(t *testing.T) {
	random, model := rand.New(rand.NewPCG(1, 2)), gravity(t, 0)
	for range 100 {
		e := []float64{0, 0.01, 0.3, 0.74, 0.95, 1.5}[random.IntN(6)]
		initial := orbit.Keplerian{
			SemiMajorAxis: (6600 + 3000*random.Float64()) / (1 - e), Eccentricity: e,
			Inclination: math.Pi * random.Float64(),
			RAAN:        6 * random.Float64(), ArgPerigee: 6 * random.Float64(), TrueAnomaly: 4*random.Float64() - 2,
		}.State(epoch)
		p := New(model, initial, Options{})
		for range 30 {
			at := epoch.Add(time.Duration((2*random.Float64() - 1) * float64(day)))
			got, want := mustAt(t, p, at), initial.TwoBody(at)
			if metres(got.Position, want.Position) > 0.005 || metres(got.Velocity, want.Velocity) > 5e-5 {
				t.Fatalf("eccentricity %g at %s: got %v, want %v", e, at, got, want)
			}
		}
	}
}

func TestDefaultToleranceIsConverged(t *testing.T) {
	model := everything(t)
	model = model.WithoutParameters()
	for name, start := range starts {
		for _, end := range []pipe.Time{epoch.Add(day), epoch.Add(-day)} {
			got := mustAt(t, New(model, state(start), Options{}), end)
			fine := model
			fine.Tolerance = 1e-9
			want := mustAt(t, New(fine, state(start), Options{MaxStep: time.Minute}), end)
			if miss := metres(got.Position, want.Position); miss > 0.05 {
				t.Errorf("%s at %s is off by %g m", name, end, miss)
			}
		}
	}
}

func TestFineRipplesOfTheFieldAreResolved(t *testing.T) {
	const degree = 120
	random := rand.New(rand.NewPCG(7, 8))
	text := []byte("earth_gravity_constant 3.986004415e14\nradius 6378136.3\nend_of_head\n")
	for n := 2; n <= degree; n++ {
		for m := range n + 1 {
			size := 1e-5 / float64(n*n) // Kaula's rule
			text = fmt.Appendf(text, "gfc %d %d %g %g\n", n, m, size*random.NormFloat64(), size*random.NormFloat64())
		}
	}
	model := gravity(t, 0)
	var err error
	if model.Gravity, err = force.ParseICGEM(string(text), degree); err != nil {
		t.Fatal(err)
	}
	end := epoch.Add(6 * time.Hour)
	got := mustAt(t, New(model, state(starts["low"]), Options{}), end)
	want := mustAt(t, New(model, state(starts["low"]), Options{MaxStep: time.Minute}), end)
	if miss := metres(got.Position, want.Position); miss > 0.01 {
		t.Errorf("off by %g m", miss)
	}
}

// An eccentric orbit meets the fine ripples in the middle of a step.
func TestTheToleranceHoldsAtEveryHeight(t *testing.T) {
	random, model := rand.New(rand.NewPCG(5, 6)), gravity(t, force.ByHeight)
	for _, heights := range [][2]float64{{300, 310}, {800, 810}, {1400, 1410}, {400, 2000}, {250, 35800}} {
		a := orbit.EarthRadius + (heights[0]+heights[1])/2
		initial := orbit.Keplerian{
			SemiMajorAxis: a, Eccentricity: (heights[1] - heights[0]) / (2 * a), Inclination: 0.3 + 1.5*random.Float64(),
			RAAN: 6 * random.Float64(), ArgPerigee: 6 * random.Float64(), TrueAnomaly: 6 * random.Float64(),
		}.State(epoch)
		model.Tolerance = 1e-8
		want := mustAt(t, New(model, initial, Options{MaxStep: 90 * time.Second}), epoch.Add(day))
		for _, model.Tolerance = range []float64{1e-5, 1e-3, 1e-1} {
			got := mustAt(t, New(model, initial, Options{}), epoch.Add(day))
			if miss := got.Position.Sub(want.Position).Norm(); miss > 4*model.Tolerance {
				t.Errorf("between %v km, a tolerance of %g km leaves %g", heights, model.Tolerance, miss)
			}
		}
	}
}

func TestAnswersIgnoreEarlierQuestionsAndOptionsOfMemory(t *testing.T) {
	random, model := rand.New(rand.NewPCG(3, 4)), everything(t)
	forgetful := New(model, state(starts["geo"]), Options{})
	mustAt(t, forgetful, epoch.Add(day))
	forgetful.Reset(model, state(starts["low"]), Options{Keep: 3, Transition: true})
	for range 60 {
		at := epoch.Add(time.Duration(random.IntN(25)-12) * 20 * time.Minute)
		if got, want := mustAt(t, forgetful, at), mustAt(t, New(model, state(starts["low"]), Options{}), at); got != want {
			t.Fatalf("got %v, want %v", got, want)
		}
	}
	if kept := len(forgetful.forward.segments); kept != 3 {
		t.Errorf("%d steps are kept, want 3", kept)
	}
}

func TestTransitionMatchesDifferences(t *testing.T) {
	for name, start := range starts {
		for _, span := range []time.Duration{5 * time.Second, -7 * time.Minute, day} {
			var got Transition
			if _, err := New(everything(t), state(start), Options{Transition: true}).Transition(epoch.Add(span),
				&got); err != nil {
				t.Fatal(err)
			}
			for j, delta := range [...]float64{0.1, 0.1, 0.1, 1e-4, 1e-4, 1e-4, 0.005} {
				column := got.Parameters[0]
				for i := 0; j < 6 && i < 6; i++ {
					column[i] = got.State[i][j]
				}
				change, want := state(column), difference(t, start, j, delta, span)
				if metres(change.Position.Scale(delta), want.Position) > 5*want.Position.Norm()+1e-4 ||
					metres(change.Velocity.Scale(delta), want.Velocity) > 5*want.Velocity.Norm()+1e-6 {
					t.Errorf("%s after %s, column %d times %g: got %v, want %v", name, span, j, delta, column, want)
				}
			}
		}
	}
}

// difference gives half the change in the final state between moving one column's parameter down and up by delta.
func difference(t *testing.T, start vec.V6, column int, delta float64, span time.Duration) orbit.State {
	t.Helper()
	var ends [2]orbit.State
	for i, change := range []float64{-delta, delta} {
		model, moved := everything(t), start
		if column < len(moved) {
			moved[column] += change
		} else {
			model.Values[0] += change
		}
		ends[i] = mustAt(t, New(model, state(moved), Options{MaxStep: 2 * time.Minute}), epoch.Add(span))
	}
	return orbit.State{Position: ends[1].Position.Sub(ends[0].Position).Scale(0.5),
		Velocity: ends[1].Velocity.Sub(ends[0].Velocity).Scale(0.5)}
}

func TestReentryEndsThePath(t *testing.T) {
	for name, c := range map[string]struct {
		start     vec.V6
		drag      float64
		direction time.Duration
	}{
		"decay":     {vec.V6{6560, 0, 0, 0, 5.5, 5.52}, 0.02, 1},
		"balloon":   {vec.V6{6700, 0, 0, 0, 5.45, 5.46}, 30, 1},
		"fall":      {vec.V6{7000, 0, 0, 0, 0, 0}, 0, 1},
		"launch":    {vec.V6{7000, 0, 0, 1, 5, 0}, 0, -1},
		"brief dip": {vec.V6{-42000, 0, 0, 0, -1.5902, 0}, 0, 1},
	} {
		model := everything(t)
		model.Values[0] = c.drag
		p := New(model, state(c.start), Options{})
		var reentry *ReentryError
		if _, err := p.At(epoch.Add(c.direction * 5 * day)); !errors.As(err, &reentry) {
			t.Fatalf("%s: got %v, want a re-entry", name, err)
		}
		last := reentry.State
		height := earth.GeodeticOf(model.Earth.ITRFToGCRF(last.Epoch).ApplyTransposed(last.Position)).Height
		if math.Abs(height-ReentryHeight) > 0.01 || mustAt(t, p, last.Epoch) != last {
			t.Errorf("%s ends at %g km with %v", name, height, last)
		}
		if _, err := p.At(last.Epoch.Add(c.direction)); !errors.As(err, &reentry) {
			t.Errorf("%s goes on after its re-entry", name)
		}
	}
}

func TestImpossibleStatesGiveErrors(t *testing.T) {
	for _, start := range []vec.V6{{}, {math.NaN()}, {7000, 0, 0, math.Inf(1)}, {7000, 0, 0, 1e300}, {1e300}, {7000}} {
		p := New(everything(t), state(start), Options{IgnoreReentry: true})
		if start == (vec.V6{7000}) {
			p.Reset(gravity(t, 8), state(start), Options{IgnoreReentry: true})
		}
		if s, err := p.At(epoch.Add(day)); !errors.Is(err, ErrDiverged) {
			t.Errorf("%v gives %v, %v", start, s, err)
		}
	}
}

func TestStepsDoNotAllocate(t *testing.T) {
	model, p := everything(t), new(Propagator)
	if n := testing.AllocsPerRun(2, func() {
		p.Reset(model, state(starts["low"]), Options{Transition: true})
		mustAt(t, p, epoch.Add(6*time.Hour))
	}); n != 0 {
		t.Errorf("%g allocations", n)
	}
}

// BenchmarkDay is one day with the default forces.
func BenchmarkDay(b *testing.B) {
	model, p := gravity(b, force.ByHeight), new(Propagator)
	model = model.With(force.Sun, force.Moon, force.NewSolidTides(model.Gravity, force.Sun, force.Moon),
		force.Drag{Atmosphere: msis.New(spaceweather.Embedded())}, force.Radiation{})
	for _, name := range []string{force.DragCoefficient, force.RadiationCoefficient} {
		model.Values[model.Parameters.Index(name)] = 0.02
	}
	for _, name := range []string{"low", "sso", "geo"} {
		for _, c := range []struct {
			tolerance  float64
			transition bool
		}{{DefaultTolerance, false}, {DefaultTolerance, true}, {1e-3, true}} {
			b.Run(fmt.Sprintf("%s/tolerance=%g/transition=%t", name, c.tolerance, c.transition), func(b *testing.B) {
				model.Tolerance = c.tolerance
				for b.Loop() {
					p.Reset(model, state(starts[name]), Options{Transition: c.transition})
					mustAt(b, p, epoch.Add(day))
				}
			})
		}
	}
}

// BenchmarkPass is one iteration of a fit at 8×8: the state and its derivatives each second about the epoch.
func BenchmarkPass(b *testing.B) {
	model, p := gravity(b, 8), new(Propagator)
	for _, half := range []time.Duration{25 * time.Second, 411 * time.Second} {
		b.Run((2 * half).String(), func(b *testing.B) {
			var transition Transition
			for b.Loop() {
				p.Reset(model, state(starts["sso"]), Options{Transition: true, MaxStep: half})
				for since := -half; since < half; since += time.Second {
					if _, err := p.Transition(epoch.Add(since), &transition); err != nil {
						b.Fatal(err)
					}
				}
			}
		})
	}
}
