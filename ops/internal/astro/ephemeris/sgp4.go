package ephemeris

import (
	"orbpipe/ops/internal/astro/earth"
	"orbpipe/ops/internal/astro/orbit"
	"orbpipe/ops/internal/astro/sgp4"
	"orbpipe/pipe"
)

type elementSet struct {
	Func
	theory *sgp4.Propagator
}

// SGP4 gives the ephemeris of an element set, which has no covariance.
func SGP4(theory *sgp4.Propagator, orientation *earth.Orientation) Ephemeris {
	return elementSet{theory: theory, Func: func(t pipe.Time) (orbit.State, error) {
		teme, err := theory.At(t)
		if err != nil {
			return orbit.State{}, err
		}
		toGCRF := orientation.TEMEToGCRF(t)
		return orbit.State{Epoch: t, Position: toGCRF.Apply(teme.Position), Velocity: toGCRF.Apply(teme.Velocity)}, nil
	}}
}

func (e elementSet) Doubt(t pipe.Time) error { return e.theory.Doubt(t) }

// TheoryOf gives the theory behind an ephemeris that SGP4 made, or nil for any other.
func TheoryOf(e Ephemeris) *sgp4.Propagator {
	set, _ := e.(elementSet)
	return set.theory
}
