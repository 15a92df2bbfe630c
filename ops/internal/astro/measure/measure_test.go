package measure

import (
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"orbpipe/ops/internal/astro/earth"
	"orbpipe/ops/internal/astro/orbit"
	"orbpipe/ops/internal/astro/vec"
	"orbpipe/pipe"
)

const someTime pipe.Time = 1385112684e9

// eachView calls f with 200 objects from 300 to 40,000 km away, from 1° to 85° up.
func eachView(refraction bool, f func(*earth.Orientation, *Station, orbit.State)) {
	orientation, random := earth.NewOrientation(earth.EmbeddedEOP()), rand.New(rand.NewPCG(5, 6))
	for range 200 {
		station := NewStation("S", earth.Geodetic{Latitude: 3*random.Float64() - 1.5, Longitude: 6 * random.Float64(),
			Height: 0.3})
		station.Refraction = refraction
		from := station.At(orientation, someTime)
		position, _ := from.Locate(&Detection{Values: Values{300 * math.Pow(133, random.Float64()),
			0.1 + 6*random.Float64(), (1 + 84*random.Float64()) * Degree}})
		velocity := vec.V3{X: random.NormFloat64(), Y: random.NormFloat64(), Z: random.NormFloat64()}.Unit().Scale(7)
		f(orientation, station, orbit.State{Epoch: someTime, Position: position, Velocity: velocity})
	}
}

func seen(orientation *earth.Orientation, station *Station, s orbit.State) Values {
	from := station.At(orientation, s.Epoch)
	return from.Measure(s.Position, s.Velocity)
}

func TestValuesMatchLightTimeSolvedByIteration(t *testing.T) {
	flight := func(path vec.V3) time.Duration { return time.Duration(math.Round(path.Norm() / LightSpeed * 1e9)) }
	eachView(false, func(orientation *earth.Orientation, station *Station, s orbit.State) {
		receiver := station.At(orientation, s.Epoch)
		bounce, sender := s, receiver
		for range 5 {
			bounce = s.TwoBody(s.Epoch.Add(-flight(bounce.Position.Sub(receiver.Position))))
			sender = station.At(orientation, bounce.Epoch.Add(-flight(bounce.Position.Sub(sender.Position))))
		}
		down, up := bounce.Position.Sub(receiver.Position), bounce.Position.Sub(sender.Position)
		local := receiver.Horizon.Apply(down.Unit())
		got := seen(orientation, station, s)
		for kind, want := range map[Kind]float64{
			Range:     (down.Norm() + up.Norm()) / 2,
			Azimuth:   math.Atan2(local.X, local.Y),
			Elevation: math.Asin(local.Z),
			RangeRate: (down.Unit().Dot(bounce.Velocity.Sub(receiver.Velocity)) +
				up.Unit().Dot(bounce.Velocity.Sub(sender.Velocity))) / 2,
		} {
			if miss := math.Abs(kind.Definition().Residual(got[kind], want)); miss > (Values{2e-7, 1e-10, 1e-10,
				1e-8})[kind] {
				t.Fatalf("%v at %.0f km is off by %g", kind, got[Range], miss)
			}
		}
	})
}

func TestRatesAreDerivatives(t *testing.T) {
	eachView(true, func(orientation *earth.Orientation, station *Station, s orbit.State) {
		now := seen(orientation, station, s)
		before := seen(orientation, station, s.TwoBody(s.Epoch.Add(-5*time.Millisecond)))
		after := seen(orientation, station, s.TwoBody(s.Epoch.Add(5*time.Millisecond)))
		for kind := range RangeRate {
			if got, want := now[kind+RangeRate],
				kind.Definition().Residual(after[kind], before[kind])/0.01; math.Abs(got-want) > 1e-4*math.Abs(want)+1e-5 {
				t.Fatalf("%v: got %v, want %v", kind+RangeRate, got, want)
			}
		}
	})
}

func TestPartialsMatchDifferences(t *testing.T) {
	eachView(false, func(orientation *earth.Orientation, station *Station, s orbit.State) {
		g := &Geometry{Vantage: station.At(orientation, s.Epoch)}
		g.Solve(s.Position, s.Velocity)
		// A change of velocity counts as much as the change of position it makes in 100 s.
		scale := vec.V6{1e-3, 1e-3, 1e-3, 1e-5, 1e-5, 1e-5}
		for kind := range Kinds {
			var size, miss float64
			for i, partial := range g.ByState(kind.Definition().Partials(g)) {
				var d vec.V6
				d[i] = scale[i]
				position, velocity := d.Split()
				moved := g.Measure(s.Position.Add(position), s.Velocity.Add(velocity))
				size += math.Abs(partial * d[i])
				miss += math.Abs(kind.Definition().Residual(moved[kind], g.Value(kind)) - partial*d[i])
			}
			if miss > 2e-4*size {
				t.Fatalf("%v: the partials are off by %g of their size", kind, miss/size)
			}
		}
	})
}

func TestLocateUndoesMeasure(t *testing.T) {
	eachView(true, func(orientation *earth.Orientation, station *Station, s orbit.State) {
		station.Bias = Values{0.08, 0.01 * Degree, -0.02 * Degree}
		from := station.At(orientation, s.Epoch)
		position, delay := from.Locate(&Detection{Values: from.Measure(s.Position, s.Velocity)})
		if miss := position.Sub(s.TwoBody(s.Epoch.Add(-time.Duration(delay * 1e9))).Position).Norm(); miss > 1e-4 {
			t.Fatalf("off by %g km", miss)
		}
	})
}

// The values come from integrating Snell's law for spherical shells through the same atmosphere, up to 800 km.
func TestTroposphereMatchesTracedRays(t *testing.T) {
	for _, ray := range []struct{ elevation, distance, bending, delay float64 }{
		{0.52709, 3233.36, 0.47291, 0.066522},
		{4.81837, 2799.52, 0.18163, 0.024197},
		{44.98216, 1074.58, 0.017836, 0.003271},
	} {
		delay, bending := troposphere(ray.distance, ray.elevation*Degree, refractivityAt(0))
		if math.Abs(delay/ray.delay-1) > 0.012 || math.Abs(bending/Degree/ray.bending-1) > 0.012 {
			t.Errorf("%+v: got %v km and %v°", ray, delay, bending/Degree)
		}
	}
}
