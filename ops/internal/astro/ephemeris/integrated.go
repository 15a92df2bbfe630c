package ephemeris

import (
	"errors"

	"orbpipe/ops/internal/astro/earth"
	"orbpipe/ops/internal/astro/estimate"
	"orbpipe/ops/internal/astro/force"
	"orbpipe/ops/internal/astro/orbit"
	"orbpipe/ops/internal/astro/parameter"
	"orbpipe/ops/internal/astro/propagator"
	"orbpipe/pipe"
)

type integrated struct {
	*propagator.Propagator
	initial    orbit.State
	parameters parameter.List
	covariance *estimate.Covariance // of the initial state, or nil
	root       *estimate.Root       // its Cholesky factor, or nil
}

// Integrate gives the ephemeris of a state by numerical integration. The covariance may be nil.
// Keep is that of propagator.Options.
func Integrate(forces force.Model, initial orbit.State, covariance *estimate.Covariance, keep int) Ephemeris {
	e := &integrated{initial: initial, parameters: forces.Parameters, covariance: covariance}
	if covariance != nil {
		e.root = covariance.Root(len(forces.Parameters))
	}
	e.Propagator = propagator.New(forces, initial, propagator.Options{Transition: e.root != nil, Keep: keep})
	return e
}

func (e *integrated) Covariance(t pipe.Time) *estimate.Covariance {
	if e.root == nil {
		return nil
	}
	if t == e.initial.Epoch {
		return new(*e.covariance)
	}
	var transition propagator.Transition
	if _, err := e.Transition(t, &transition); err != nil {
		return nil
	}
	_, memory := e.parameters.Expected(parameter.Values{}, t.Sub(e.initial.Epoch).Seconds())
	return new(e.root.Propagate(&transition, memory))
}

func (e *integrated) Doubt(pipe.Time) error {
	const sphereOfInfluence = 1.5e6 // km; beyond it an object orbits the Sun more than the Earth
	switch {
	case e.initial.Energy() >= 0 || e.initial.Position.Norm() > sphereOfInfluence:
		return errors.New("the orbit is not bound to the Earth (states are in km and km/s)")
	case !(e.initial.PerigeeRadius() > earth.EquatorialRadius*(1-earth.Flattening)):
		return errors.New("the orbit runs through the Earth")
	case e.covariance != nil && e.root == nil:
		return errors.New("the covariance is not positive definite, so it is left out")
	}
	return nil
}
