// Package ephemeris gives an object's state at any time. Each kind of ephemeris is one file.
package ephemeris

import (
	"orbpipe/ops/internal/astro/estimate"
	"orbpipe/ops/internal/astro/orbit"
	"orbpipe/pipe"
)

// Ephemeris is one object's motion in GCRF, in km and km/s. It need not be safe for concurrent use.
type Ephemeris interface {
	// At gives the state at t, or the reason why there is none, such as a re-entry.
	At(t pipe.Time) (orbit.State, error)
	// Covariance gives that of the state at t, or nil where it is not known.
	Covariance(t pipe.Time) *estimate.Covariance
	// Doubt says why the state at t should not be trusted, or gives nil.
	Doubt(t pipe.Time) error
}

// Func is an ephemeris that gives only states.
type Func func(t pipe.Time) (orbit.State, error)

// At calls f.
func (f Func) At(t pipe.Time) (orbit.State, error) { return f(t) }

// Covariance gives nil.
func (Func) Covariance(pipe.Time) *estimate.Covariance { return nil }

// Doubt gives nil.
func (Func) Doubt(pipe.Time) error { return nil }

// None gives an ephemeris that has no state at any time, for this reason.
func None(reason error) Ephemeris {
	return Func(func(pipe.Time) (orbit.State, error) { return orbit.State{}, reason })
}
