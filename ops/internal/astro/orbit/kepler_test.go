package orbit

import (
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"orbpipe/ops/internal/astro/vec"
	"orbpipe/pipe"
)

// Vallado, Fundamentals of Astrodynamics and Applications, example 2-5.
func TestKeplerianOfValladosState(t *testing.T) {
	k := State{
		Position: vec.V3{X: 6524.834, Y: 6862.875, Z: 6448.296},
		Velocity: vec.V3{X: 4.901327, Y: 5.533756, Z: -1.976341},
	}.Keplerian()
	const degree = math.Pi / 180
	got := []float64{
		k.SemiMajorAxis, k.Eccentricity * 1e3,
		k.Inclination / degree, k.RAAN / degree, k.ArgPerigee / degree, k.TrueAnomaly / degree,
	}
	for i, want := range []float64{36127.343, 832.853, 87.870, 227.898, 53.38, 92.335} {
		if math.Abs(got[i]-want) > 0.01 {
			t.Errorf("element %d: got %v, want %v", i, got[i], want)
		}
	}
}

// Vallado, example 2-4.
func TestTwoBodyOfValladosState(t *testing.T) {
	start := State{
		Position: vec.V3{X: 1131.340, Y: -2282.343, Z: 6672.423},
		Velocity: vec.V3{X: -5.64305, Y: 4.30333, Z: 2.42879},
	}
	got := start.TwoBody(pipe.Time(40 * time.Minute))
	if got.Position.Sub(vec.V3{X: -4219.7527, Y: 4363.0292, Z: -3958.7666}).Norm() > 2e-4 ||
		got.Velocity.Sub(vec.V3{X: 3.689866, Y: -1.916735, Z: -6.112511}).Norm() > 2e-6 {
		t.Errorf("got %v", got)
	}
}

func TestEveryConicSurvivesElementsAndTwoBodyMotion(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for range 2000 {
		e := []float64{0, 1e-4, 0.3, 0.74, 0.99, 1.01, 3}[random.IntN(7)]
		perigee := 6500 + 30000*random.Float64()
		inclination := []float64{0, math.Pi, 3 * random.Float64()}[random.IntN(3)]
		start := Keplerian{
			perigee / (1 - e), e, inclination, 6 * random.Float64(), 6 * random.Float64(), 3*random.Float64() - 1.5,
		}.State(0)
		moved := start.TwoBody(pipe.Time((random.Float64() - 0.5) * 4e14))
		back := moved.Keplerian().State(moved.Epoch).TwoBody(0)
		miss := back.Position.Sub(start.Position).Norm() + math.Abs(moved.PerigeeRadius()-perigee)
		if miss > 1e-4 || math.IsNaN(miss) {
			t.Fatalf("%+v at %d ns: off by %g km", start.Keplerian(), moved.Epoch, miss)
		}
	}
}
