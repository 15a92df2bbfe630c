package pass

import (
	"errors"
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"orbpipe/ops/internal/astro/earth"
	"orbpipe/ops/internal/astro/ephemeris"
	"orbpipe/ops/internal/astro/measure"
	"orbpipe/ops/internal/astro/orbit"
	"orbpipe/ops/internal/astro/sgp4"
	"orbpipe/pipe"
)

var (
	orientation = earth.NewOrientation(earth.EmbeddedEOP())
	start       = pipe.FromUTC(time.Date(2013, 11, 22, 0, 0, 0, 0, time.UTC))
)

func pathOf(t testing.TB, e sgp4.Elements) ephemeris.Func {
	e.Epoch = start
	p, err := sgp4.New(e)
	if err != nil {
		t.Fatal(err)
	}
	return func(at pipe.Time) (orbit.State, error) {
		s, err := p.At(at)
		turn := orientation.TEMEToGCRF(at)
		return orbit.State{Epoch: at, Position: turn.Apply(s.Position), Velocity: turn.Apply(s.Velocity)}, err
	}
}

func dayAt(latitude, longitude float64) Search {
	place := earth.Geodetic{Latitude: latitude * measure.Degree, Longitude: longitude * measure.Degree}
	return Search{Station: measure.NewStation("", place), Orientation: orientation, From: start,
		To: start.Add(24 * time.Hour)}
}

func find(t testing.TB, s Search, object ephemeris.Func) []Pass {
	t.Helper()
	passes, err := s.Find(object)
	if err != nil {
		t.Fatal(err)
	}
	return passes
}

// randomElements draws low, middle, eccentric, geosynchronous and very high orbits in turn.
func randomElements(random *rand.Rand, i int) sgp4.Elements {
	motion := []float64{12 + 4.2*random.Float64(), 2 + 10*random.Float64(), 2.006, 0.98 + 0.04*random.Float64(),
		0.1 + random.Float64()}[i%5]
	axis := 42241 / math.Cbrt(motion*motion)
	return sgp4.Elements{
		MeanMotion: motion, Eccentricity: max(0, 0.97-6600/axis) * math.Sqrt(random.Float64()),
		Inclination: 170 * random.Float64(),
		RAAN:        360 * random.Float64(), ArgPerigee: 360 * random.Float64(), MeanAnomaly: 360 * random.Float64(),
	}
}

func TestAgreesWithLookingEveryTwentySeconds(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	for i := range 150 {
		elements, search := randomElements(random, i), dayAt(180*random.Float64()-90, 360*random.Float64())
		search.MinElevation = (50*random.Float64()*random.Float64() - 2) * measure.Degree
		object := pathOf(t, elements)
		passes := find(t, search, object)
		k := sky{search, object, math.Sin(search.MinElevation)}
		for at := search.From; at <= search.To; at = at.Add(20 * time.Second) {
			for len(passes) > 0 && passes[0].Set.Time < at {
				passes = passes[1:]
			}
			seen, _ := k.look(at)
			inside := len(passes) > 0 && passes[0].Rise.Time <= at
			// SGP4's velocity is not quite its position's rate, which moves the turning points a little.
			if inside != seen.up() || inside && (seen.point().Elevation > passes[0].Culmination.Elevation+1e-5 ||
				seen.distance < passes[0].Nearest.Range-0.1) {
				t.Fatalf("%+v at %v: seen %+v, but the passes are %+v", elements, at, seen.point(), passes)
			}
		}
	}
}

var low = sgp4.Elements{MeanMotion: 15.5, Eccentricity: 0.001, Inclination: 51.6}

func TestGrazingPassIsFound(t *testing.T) {
	search, object := dayAt(50, 7), pathOf(t, low)
	for _, whole := range find(t, search, object) {
		search.MinElevation = whole.Culmination.Elevation - 1e-7
		found := false
		for _, p := range find(t, search, object) {
			found = found || p.Rise.Time <= whole.Culmination.Time && whole.Culmination.Time <= p.Set.Time &&
				p.Set.Time.Sub(p.Rise.Time) < time.Second
		}
		if !found {
			t.Errorf("missed the top of %+v", whole)
		}
	}
}

func TestBriefDipSplitsAPass(t *testing.T) {
	search, object := dayAt(20, 300), pathOf(t, sgp4.Elements{MeanMotion: 1.0027, Inclination: 5})
	whole := find(t, search, object)
	if len(whole) != 1 || !whole[0].RiseClipped || !whole[0].SetClipped || whole[0].Rise.Time != search.From ||
		whole[0].Set.Time != search.To {
		t.Fatalf("an object that never sets gives %+v", whole)
	}
	k, lowest := sky{search, object, 0}, math.Pi
	for at := search.From; at < search.To; at = at.Add(10 * time.Second) {
		seen, _ := k.look(at)
		lowest = min(lowest, seen.point().Elevation)
	}
	search.MinElevation = lowest + 1e-6
	if split := find(t, search, object); len(split) != 2 || split[1].Rise.Time.Sub(split[0].Set.Time) > 5*time.Minute {
		t.Errorf("a dip of a minute or two gives %+v", split)
	}
}

func TestEventsDoNotDependOnTheInterval(t *testing.T) {
	search, object := dayAt(50, 7), pathOf(t, low)
	for _, whole := range find(t, search, object) {
		search.From, search.To = whole.Rise.Time.Add(time.Second+1), whole.Set.Time.Add(time.Minute)
		want := whole
		cut := find(t, search, object)
		want.Rise, want.RiseClipped = cut[0].Rise, true
		if len(cut) != 1 || cut[0] != want || cut[0].Rise.Time != search.From {
			t.Errorf("got %+v, want %+v", cut, want)
		}
	}
}

func TestEphemerisThatEndsClipsItsLastPass(t *testing.T) {
	search, object, gone := dayAt(50, 7), pathOf(t, low), errors.New("gone")
	last := find(t, search, object)[2].Culmination.Time.Add(time.Minute)
	passes, err := search.Find(ephemeris.Func(func(at pipe.Time) (orbit.State, error) {
		if at > last {
			return orbit.State{}, gone
		}
		return object(at)
	}))
	if !errors.Is(err, gone) || len(passes) != 3 || !passes[2].SetClipped || passes[2].Set.Time != last {
		t.Errorf("got %+v and %v, want an end at %v", passes, err, last)
	}
}

func BenchmarkDayOfLowOrbit(b *testing.B) {
	search, object := dayAt(50, 7), pathOf(b, low)
	for b.Loop() {
		find(b, search, object)
	}
}
