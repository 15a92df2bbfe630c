package ephemeris

import (
	"errors"
	"fmt"

	"orbpipe/ops/internal/astro/earth"
	"orbpipe/ops/internal/astro/estimate"
	"orbpipe/ops/internal/astro/force"
	"orbpipe/ops/internal/astro/orbit"
	"orbpipe/ops/internal/astro/propagator"
	"orbpipe/ops/internal/astro/tuning"
	"orbpipe/pipe"
)

// ErrUncertain is the doubt of a prediction whose covariance has grown too large to be of use.
var ErrUncertain = errors.New("the position is uncertain")

type integrated struct {
	*propagator.Propagator
	initial    orbit.State
	covariance *estimate.Covariance // of the initial state, or nil
	growth     *estimate.Growth     // nil without a valid covariance

	// The covariance that was last asked for is kept, as Doubt needs it too.
	latest     *estimate.Covariance
	latestTime pipe.Time
}

// Integrate gives the ephemeris of a state by numerical integration. The covariance may be nil.
// Keep is that of propagator.Options.
func Integrate(forces force.Model, initial orbit.State, covariance *estimate.Covariance, keep int) Ephemeris {
	e := &integrated{initial: initial, covariance: covariance}
	if covariance != nil {
		e.growth = covariance.Growth(&forces, initial.Epoch)
	}
	e.Propagator = propagator.New(forces, initial, propagator.Options{Transition: e.growth != nil, Keep: keep})
	return e
}

func (e *integrated) Covariance(t pipe.Time) *estimate.Covariance {
	switch {
	case e.growth == nil:
		return nil
	case t == e.initial.Epoch:
		return new(*e.covariance)
	case e.latest == nil || t != e.latestTime:
		var transition propagator.Transition
		state, err := e.Transition(t, &transition)
		if err != nil {
			return nil
		}
		e.latest, e.latestTime = new(e.growth.At(state, &transition)), t
	}
	return new(*e.latest)
}

func (e *integrated) Doubt(t pipe.Time) error {
	const sphereOfInfluence = 1.5e6 // km; beyond it an object orbits the Sun more than the Earth
	switch {
	case e.initial.Energy() >= 0 || e.initial.Position.Norm() > sphereOfInfluence:
		return errors.New("the orbit is not bound to the Earth (states are in km and km/s)")
	case !(e.initial.PerigeeRadius() > earth.EquatorialRadius*(1-earth.Flattening)):
		return errors.New("the orbit runs through the Earth")
	case e.covariance != nil && e.growth == nil:
		return errors.New("the covariance is not positive definite, so it is left out")
	}
	if c := e.Covariance(t); c != nil {
		state, err := e.At(t)
		if sigma := c.PositionSigma(); err == nil && sigma > tuning.MaxPositionSigma*state.Position.Norm() {
			return fmt.Errorf("%w by %.0f km", ErrUncertain, sigma)
		}
	}
	return nil
}
