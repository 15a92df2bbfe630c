package msis

import (
	"math"
	"math/rand/v2"
	"os"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"orbpipe/ops/internal/astro/earth"
	"orbpipe/ops/internal/astro/force"
	"orbpipe/ops/internal/astro/numeric"
	"orbpipe/ops/internal/astro/orbit"
	"orbpipe/ops/internal/astro/propagator"
	"orbpipe/ops/internal/astro/spaceweather"
	"orbpipe/ops/internal/astro/vec"
	"orbpipe/pipe"
)

// exact gives the density under fixed conditions. Angles are in degrees.
func exact(c conditions, seconds, height, latitude, longitude float64) float64 {
	up := earth.Geodetic{Latitude: latitude * perDegree, Longitude: longitude * perDegree}.Horizon().Z
	var s site
	s.set(up.X, up.Y, up.Z, seconds*perSecond)
	density, _ := newInterval(&c, &c).density(&s, height, 0)
	return density
}

// compareWith takes rows of day, seconds, height, latitude, longitude, mean flux, flux, daily Ap, six ap and density.
func compareWith(t *testing.T, table string) {
	t.Helper()
	rows, worst := numeric.Table(table), 0.0
	for _, r := range rows {
		got := exact(conditions{day: r[0], meanFlux: r[5], flux: r[6], ap: [6]float64(r[8:14])}, r[1], r[2], r[3], r[4])
		off := math.Abs(got/r[14] - 1)
		if worst = max(worst, off); !(off <= 3e-4) {
			t.Errorf("%v: got %g", r, got)
		}
	}
	if len(rows) < 100 {
		t.Error("the table is cut short")
	}
	t.Logf("%d densities, the worst off by %.1e", len(rows), worst)
}

func TestDensitiesAgreeWithTheReleaseInC(t *testing.T) {
	text, err := os.ReadFile("../../../../../shared/data/earth/nrlmsise00-densities.csv")
	if err != nil {
		t.Skip("the reference densities are absent")
	}
	compareWith(t, "#"+strings.ReplaceAll(string(text), ",", " "))
}

func TestDensitiesAgreeWithOrekit(t *testing.T) {
	text, err := os.ReadFile("testdata/orekit.txt")
	if err != nil {
		t.Fatal(err)
	}
	compareWith(t, string(text))
}

// The expected values are worked out from the lines of CelesTrak's file for 26 to 29 October 2003.
func TestTheIndicesOfAStormReachTheModel(t *testing.T) {
	at := halloween.Add(7*time.Hour + 30*time.Minute)
	want := [6]float64{400, 27, 39, 27, 22, 13.5}
	if got := conditionsAt(spaceweather.Embedded(), at); got.ap != want ||
		math.Abs(got.flux-271.175)+math.Abs(got.meanFlux-146.8375)+math.Abs(got.day-301.8125) > 1e-6 {
		t.Errorf("got %+v", got)
	}
}

func drawPlace(t *rapid.T, first pipe.Time, span time.Duration, lowest, highest float64) force.Place {
	return placeAt(first.Add(time.Duration(rapid.Int64Range(0, int64(span)).Draw(t, "time"))),
		rapid.Float64Range(lowest, highest).Draw(t, "height"),
		rapid.Float64Range(-90, 90).Draw(t, "latitude"), rapid.Float64Range(-180, 180).Draw(t, "longitude"))
}

const day = 24 * time.Hour

// Within an interval the indices change linearly. Holding the slow terms must not add to that.
func TestAnIntervalFollowsTheModelBetweenItsEnds(t *testing.T) {
	indices, random := spaceweather.Embedded(), rand.New(rand.NewPCG(1, 2))
	air := New(indices)
	var worst, squares float64
	const count = 400
	for range count {
		height, latitude, longitude := 150+850*random.Float64(), 180*random.Float64()-90, 360*random.Float64()
		start := air.intervalAt(halloween.Add(time.Duration(random.Int64N(int64(20*day))) - 10*day)).start
		share := random.Float64()
		at := start + pipe.Time(share*float64(intervalLength))
		c, first, last := conditionsAt(indices, at), conditionsAt(indices, start), conditionsAt(indices, start+intervalLength)
		c.ap = first.ap
		before := exact(c, 86400*shareOfDay(at.UTC()), height, latitude, longitude)
		c.ap = last.ap
		after := exact(c, 86400*shareOfDay(at.UTC()), height, latitude, longitude)
		got, _ := air.Density(placeAt(at, height, latitude, longitude))
		off := math.Abs(math.Log(got/before) - share*math.Log(after/before))
		worst, squares = max(worst, off), squares+off*off
	}
	rms := math.Sqrt(squares / count)
	t.Logf("off by %.2g rms, and %.2g at worst", rms, worst)
	if rms > 0.002 || worst > 0.02 {
		t.Fail()
	}
}

func TestDensityHardlyJumpsWhenTheIndicesDo(t *testing.T) {
	air := New(spaceweather.Embedded())
	rapid.Check(t, func(t *rapid.T) {
		at := drawPlace(t, halloween, 3*day, 100, 1000)
		at.Time = air.intervalAt(at.Time).start
		after, _ := air.Density(at)
		at.Time--
		if before, _ := air.Density(at); math.Abs(after/before-1) > 0.01 {
			t.Errorf("from %g to %g", before, after)
		}
	})
}

func TestTheScaleHeightIsThatOfTheDensity(t *testing.T) {
	air := New(spaceweather.Embedded())
	rapid.Check(t, func(t *rapid.T) {
		at := drawPlace(t, halloween.Add(-30*day), 20*day, 170, 2400)
		at.Height = math.Floor(at.Height) + 0.25 // the model has small steps at some whole kilometres
		density, scaleHeight := air.Density(at)
		at.Height += 0.5
		above, _ := air.Density(at)
		if want := 0.5 / math.Log(density/above); math.Abs(scaleHeight/want-1) > 0.03 {
			t.Errorf("got %g km, want %g", scaleHeight, want)
		}
	})
}

func TestDensityDoesNotDependOnEarlierCalls(t *testing.T) {
	used := New(spaceweather.Embedded())
	rapid.Check(t, func(t *rapid.T) {
		at := drawPlace(t, halloween.Add(-55*365*day), 100*365*day, -7000, topHeight)
		rival := at
		rival.Time += cachedIntervals * intervalLength
		used.Density(rival)
		got, _ := used.Density(at)
		if want, _ := New(spaceweather.Embedded()).Density(at); got != want || !(got > 0 && got < 3) {
			t.Errorf("got %g, and at first %g", got, want)
		}
	})
}

// NRL's own code gives negative temperatures at some of these.
func TestExtremeIndicesGiveADensity(t *testing.T) {
	for _, c := range []conditions{
		{172, 500, 350, [6]float64{400, 400, 400, 400, 400, 400}}, {355, 40, 50, [6]float64{}}, {1, 40, 350, [6]float64{}},
	} {
		in := newInterval(&c, &c)
		for latitude := -90.0; latitude <= 90; latitude += 15 {
			for height := floorHeight; height < topHeight; height *= 1.02 {
				var s site
				s.set(math.Cos(latitude*perDegree), 0, math.Sin(latitude*perDegree), height)
				if density, scaleHeight := in.density(&s, height, 0); !(density > 0 && density < 1e-3 && scaleHeight > 0) {
					t.Fatalf("%v at %g° and %g km: %g kg/m³, scale height %g km", c, latitude, height, density, scaleHeight)
				}
			}
		}
	}
}

// counted counts the densities that are asked for.
type counted struct {
	force.Atmosphere
	calls int
}

func (c *counted) Density(at force.Place) (density, scaleHeight float64) {
	c.calls++
	return c.Atmosphere.Density(at)
}

func TestAStormCostsTheIntegratorNeitherStepsNorAccuracy(t *testing.T) {
	field, err := force.EGM2008(20)
	if err != nil {
		t.Fatal(err)
	}
	gravity := force.Model{Gravity: field, Earth: earth.NewOrientation(earth.EmbeddedEOP())}
	start := orbit.State{Epoch: halloween, Position: vec.V3{X: 6778}, Velocity: vec.V3{Y: 1.3, Z: 7.56}}
	storm := New(spaceweather.Embedded())
	fly := func(in force.Atmosphere, drag, tolerance float64) (end vec.V3, calls int) {
		air := &counted{Atmosphere: in}
		model := gravity.With(force.Drag{Atmosphere: air})
		model.Values[0], model.Tolerance = drag, tolerance
		state, err := propagator.New(model, start, propagator.Options{}).At(halloween.Add(day))
		if err != nil {
			t.Fatal(err)
		}
		return state.Position, air.calls
	}
	vacuum, _ := fly(storm, 1e-9, 1e-5)
	for _, drag := range []float64{0.1, 0.5} {
		got, calls := fly(storm, drag, 1e-5)
		_, fewest := fly(force.HarrisPriester{}, drag, 1e-5)
		want, _ := fly(storm, drag, 1e-8)
		miss, effect := got.Sub(want).Norm(), want.Sub(vacuum).Norm()
		t.Logf("drag %g: %d calls, and %d in still air; off by %.2g of %.0f km", drag, calls, fewest, miss/effect, effect)
		if calls > fewest+fewest/5 || miss > 1e-5*effect {
			t.Fail()
		}
	}
}

func TestExp(t *testing.T) {
	for x := -700.0; x < 700; x += 0.37 {
		if got := exp(x); math.Abs(got/math.Exp(x)-1) > 1e-9 {
			t.Fatalf("exp(%g) = %g", x, got)
		}
	}
}

func placeAt(t pipe.Time, height, latitude, longitude float64) force.Place {
	g := earth.Geodetic{Latitude: latitude * perDegree, Longitude: longitude * perDegree, Height: height}
	return force.Place{Time: t, Height: height, Position: g.ITRF()}
}

var halloween, _ = pipe.Date(2003, 10, 29, 0, 0, 0, 0)

func BenchmarkDensity(b *testing.B) {
	for name, height := range map[string]float64{"250km": 250, "400km": 400, "550km": 550, "800km": 800} {
		b.Run(name, func(b *testing.B) {
			air, at := New(spaceweather.Embedded()), placeAt(halloween, height, 40, 10)
			b.ReportAllocs()
			for b.Loop() {
				air.Density(at)
			}
		})
	}
}

func BenchmarkInterval(b *testing.B) {
	for b.Loop() {
		New(spaceweather.Embedded()).intervalAt(halloween)
	}
}
