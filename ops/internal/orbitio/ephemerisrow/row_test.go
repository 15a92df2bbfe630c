package ephemerisrow

import (
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"orbpipe/ops/internal/astro/earth"
	"orbpipe/ops/internal/astro/estimate"
	"orbpipe/ops/internal/astro/orbit"
	"orbpipe/ops/internal/astro/vec"
	"orbpipe/ops/internal/orbitio/forceflags"
	"orbpipe/ops/internal/orbitio/orbitrow"
	"orbpipe/pipe"
)

// A cloud drawn from the first covariance must, six hours on, have the mean squared distance of six degrees
// of freedom under the carried one. Without drag's share in it that distance would be in the thousands.
func TestCarriedCovarianceDescribesACloud(t *testing.T) {
	flags := forceflags.Flags{
		Gravity: new(8), Tides: "none", Bodies: []string{"sun", "moon"}, Atmosphere: "harris-priester", Tolerance: 1e-5,
	}
	forces, err := flags.Forces(earth.NewOrientation(earth.EmbeddedEOP()))
	if err != nil {
		t.Fatal(err)
	}
	epoch, _ := pipe.Date(2023, 2, 10, 0, 0, 0, 0)
	start, sigmas := vec.V6{-4448.5, -41.4, 5125.3, 1.9163, -7.2462, 1.6061}, vec.V6{0.01, 0.02, 0.01, 1e-5, 2e-5, 1e-5}
	const dragSigma, dragWithX = 0.01, 0.8
	row := func(state vec.V6, drag float64) orbitrow.Orbit {
		position, velocity := state.Split()
		o := orbitrow.Orbit{Status: orbitrow.OK, State: orbit.State{Epoch: epoch, Position: position, Velocity: velocity}}
		o.SetParameter(0, drag)
		return o
	}
	centre := row(start, 0.04)
	centre.Covariance = new(estimate.Covariance)
	centre.Covariance.Set(6, 6, dragSigma*dragSigma)
	centre.Covariance.Set(6, 0, dragWithX*dragSigma*sigmas[0])
	for i, sigma := range sigmas {
		centre.Covariance.State[i][i] = sigma * sigma
	}
	end := epoch.Add(6 * time.Hour)
	carried := OfOrbit(centre, forces, Options{Covariance: true}).Orbit(end)
	weight, ok := carried.Covariance.State.InverseSymmetric()
	if !ok {
		t.Fatal("the carried covariance is not positive definite")
	}

	const samples = 300
	random, mean := rand.New(rand.NewPCG(1, 2)), 0.0
	for range samples {
		state := start
		for i, sigma := range sigmas {
			state[i] += sigma * random.NormFloat64()
		}
		drag := centre.Parameters[0] + dragSigma*(dragWithX*(state[0]-start[0])/sigmas[0]+
			math.Sqrt(1-dragWithX*dragWithX)*random.NormFloat64())
		s := OfOrbit(row(state, drag), forces, Options{}).Orbit(end).State
		miss := vec.Join(s.Position.Sub(carried.State.Position), s.Velocity.Sub(carried.State.Velocity))
		mean += weight.Quadratic(&miss) / samples
	}
	// The cloud feels none of the process noise, which takes its mean from 6 to a little less.
	if mean < 4 || mean > 6.7 {
		t.Errorf("the mean squared distance is %.2f", mean)
	}
}
