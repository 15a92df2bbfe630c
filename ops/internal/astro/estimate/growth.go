package estimate

import (
	"math"

	"orbpipe/ops/internal/astro/force"
	"orbpipe/ops/internal/astro/orbit"
	"orbpipe/ops/internal/astro/parameter"
	"orbpipe/ops/internal/astro/propagator"
	"orbpipe/ops/internal/astro/vec"
	"orbpipe/pipe"
)

// Growth carries the covariance of a GCRF state through time. Unlike a Forecast it takes any orbit, bound or not, and
// a covariance in which some variances are zero.
type Growth struct {
	// root keeps the covariance positive, although a short tracklet's variances come to span more than sixteen digits.
	root           Matrix
	noise          Noise
	epoch          pipe.Time
	parameters     parameter.List
	values, sigmas parameter.Values
}

// Growth starts from the covariance at an epoch. If rounding has made that slightly indefinite, its variances are
// raised by as little as mends it. It gives nil for a matrix that is no covariance.
func (c *Covariance) Growth(forces *force.Model, epoch pipe.Time) *Growth {
	g := &Growth{noise: Noise{Force: c.NoiseLevel}, epoch: epoch, parameters: forces.Parameters, values: forces.Values}
	for i := range g.parameters {
		g.sigmas[i] = math.Sqrt(c.Variance(i))
	}
	for inflation, ok := 1e-15, false; inflation < 2e-3; inflation *= 10 {
		if g.root, ok = c.cholesky(firstParameter+len(g.parameters), inflation); ok {
			return g
		}
	}
	return nil
}

// At gives the covariance of a later or earlier state, from its transition matrix, with the estimator's process noise.
func (g *Growth) At(state orbit.State, transition *propagator.Transition) Covariance {
	c := Covariance{NoiseLevel: g.noise.Force}
	span := state.Epoch.Sub(g.epoch).Seconds()
	for _, row := range g.root.rows() {
		moved := transition.State.Apply(row.six())
		for i := range g.parameters {
			moved.Accumulate(row[firstParameter+i], &transition.Parameters[i])
			row[firstParameter+i] *= g.parameters[i].Process.Memory(span)
		}
		*row.six() = moved
		c.addOuter(&row, g.root.size)
	}
	elements, err := state.Equinoctial(state.Retrograde())
	if err != nil {
		return c // the noise is that of a bound orbit
	}
	byElements, byState, err := elements.Jacobians()
	if err != nil {
		return c
	}
	l, noise := leg{to: extend(elements.Elements), span: span}, Matrix{size: g.root.size}
	l.sizeNoise(g.parameters, g.values, g.sigmas, state.Epoch)
	l.setParameterColumns(g.parameters, &byState, transition, span)
	l.addProcessNoise(&noise, g.parameters, g.noise)
	for _, row := range noise.rows() {
		*row.six() = byElements.Apply(row.six())
		c.addOuter(&row, noise.size)
	}
	c.allowForBend(state)
	return c
}

// allowForBend widens a covariance for the bend of the orbit. An object that leads by an angle θ falls short of the
// tangent by θ²/2 of its position and velocity, and the mean of θ⁴ is 3σ⁴.
func (c *Covariance) allowForBend(state orbit.State) {
	forward := vec.Join(state.Velocity.Unit(), vec.V3{})
	// Beyond a radian no ellipsoid describes the error.
	variance := min(c.State.Quadratic(&forward)/state.Position.Dot(state.Position), 1)
	share := math.Sqrt(3) / 2 * variance
	bend := vec.Join(state.Position.Scale(share), state.Velocity.Scale(share))
	c.State.AccumulateOuter(&bend)
}
