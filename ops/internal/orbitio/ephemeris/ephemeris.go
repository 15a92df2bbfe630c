// Package ephemeris turns a row, whether an orbit or an element set, into the object's state at any time.
package ephemeris

import (
	"cmp"
	"errors"
	"time"

	"orbpipe/ops/internal/astro/earth"
	"orbpipe/ops/internal/astro/estimate"
	"orbpipe/ops/internal/astro/orbit"
	"orbpipe/ops/internal/astro/parameter"
	"orbpipe/ops/internal/astro/propagator"
	"orbpipe/ops/internal/astro/sgp4"
	"orbpipe/ops/internal/orbitio/elementrow"
	"orbpipe/ops/internal/orbitio/forceflags"
	"orbpipe/ops/internal/orbitio/orbitrow"
	"orbpipe/pipe"
)

// Reader makes the ephemerides of one stream. It is safe for concurrent use.
type Reader struct {
	// Orbits is nil where the stream holds only element sets.
	Orbits        *orbitrow.Reader
	sets          *elementrow.Reader // nil where it holds only orbits
	x, meanMotion int                // the columns that tell them apart where it holds both
	forces        forceflags.Forces
	options       Options
}

// Options tune the ephemerides of orbit rows.
type Options struct {
	// Covariance makes Ephemeris.Orbit carry a row's covariance along.
	Covariance bool
	// Keep is that of propagator.Options. Use a small one for many objects that are all asked in time order.
	Keep int
}

// NewReader finds the columns of orbits, of element sets, or of both, as files of each kind give together.
func NewReader(schema pipe.Schema, forces forceflags.Forces, options Options) (*Reader, error) {
	r := &Reader{x: schema.Index("x"), meanMotion: schema.Index("mean_motion"), forces: forces, options: options}
	var err error
	if elementrow.Holds(schema) {
		r.sets, err = elementrow.NewReader(schema)
	} else {
		r.sets, _ = elementrow.NewReader(schema) // nil unless all their columns are there too
		r.Orbits, err = orbitrow.NewReader(schema, forces.Earth, forces.Parameters...)
	}
	if err != nil {
		return nil, err
	}
	return r, nil
}

// Read gives a row's ephemeris, which keeps nothing of the row's memory. A failed row, or an element set that
// describes no orbit, is no error here: its ephemeris has no states. The error is a *pipe.DataError.
func (r *Reader) Read(row pipe.Row, place pipe.Place) (*Ephemeris, error) {
	if r.sets != nil && (r.Orbits == nil || len(row.Cell(r.x)) == 0 && len(row.Cell(r.meanMotion)) > 0) {
		set, err := r.sets.Read(row, place)
		if err != nil {
			return nil, err
		}
		return OfElements(set, r.forces.Model.Earth), nil
	}
	o, err := r.Orbits.Read(row, place)
	if err != nil {
		return nil, err
	}
	return OfOrbit(o, r.forces, r.options), nil
}

// Ephemeris is one object's motion. It is not safe for concurrent use.
type Ephemeris struct {
	// Initial is the row as it was read, with the parameters that are in force. Of an element set it has only
	// the object, the status and the epoch.
	Initial orbitrow.Orbit
	// Set is nil for an orbit row. SGP4 is nil then too, and for a set that describes no orbit.
	Set  *elementrow.Set
	SGP4 *sgp4.Propagator

	earth      *earth.Orientation
	numerical  *propagator.Propagator
	parameters parameter.List
	root       *estimate.Root // nil where no covariance is carried
	indefinite bool           // the covariance should be carried, but is none
	failure    error          // why there is no state at any time
}

// OfElements gives the ephemeris of an element set, by SGP4.
func OfElements(set elementrow.Set, orientation *earth.Orientation) *Ephemeris {
	e := &Ephemeris{Set: &set, earth: orientation}
	e.Initial = orbitrow.Orbit{ObjectID: set.ObjectID, Status: orbitrow.OK, State: orbit.State{Epoch: set.Epoch}}
	if e.SGP4, e.failure = sgp4.New(set.Elements); e.failure != nil {
		e.Initial.Status, e.Initial.Reason = orbitrow.Failed, e.failure.Error()
	}
	return e
}

// OfOrbit gives the ephemeris of an orbit, by numerical integration.
func OfOrbit(o orbitrow.Orbit, forces forceflags.Forces, options Options) *Ephemeris {
	e := &Ephemeris{Initial: o, earth: forces.Model.Earth}
	if o.Status == orbitrow.Failed {
		e.failure = errors.New(cmp.Or(o.Reason, "the row gives no orbit"))
		return e
	}
	if options.Covariance && o.Covariance != nil {
		e.root = o.Covariance.Root(len(forces.Parameters))
		e.indefinite = e.root == nil
	}
	model := forces.Apply(&e.Initial)
	e.parameters = model.Parameters
	e.numerical = propagator.New(model, o.State, propagator.Options{Transition: e.root != nil, Keep: options.Keep})
	return e
}

// At gives the state at t in GCRF. The error says why there is none: a *propagator.ReentryError, one of
// package sgp4's, or the reason of a failed row.
func (e *Ephemeris) At(t pipe.Time) (orbit.State, error) {
	switch {
	case e.failure != nil:
		return orbit.State{}, e.failure
	case e.numerical != nil:
		return e.numerical.At(t)
	}
	teme, err := e.SGP4.At(t)
	if err != nil {
		return orbit.State{}, err
	}
	rotation := e.earth.TEMEToGCRF(t)
	return orbit.State{Epoch: t, Position: rotation.Apply(teme.Position), Velocity: rotation.Apply(teme.Velocity)}, nil
}

// Rank orders the rows of one object by epoch, with a row that gives no orbit before all that do.
func (e *Ephemeris) Rank() pipe.Time {
	if e.Initial.Status == orbitrow.Failed {
		return pipe.NoTime
	}
	return e.Initial.State.Epoch
}

// Approach integrates a long way in parts, so that a run can be interrupted between them. It gives interrupted's error.
func (e *Ephemeris) Approach(from, to pipe.Time, interrupted func() error) error {
	const part = 24 * time.Hour
	for e.numerical != nil && to.Sub(from).Abs() > part && interrupted() == nil {
		from = from.Add(max(-part, min(to.Sub(from), part)))
		if _, err := e.At(from); err != nil {
			break
		}
	}
	return interrupted()
}

// sphereOfInfluence is the distance in km beyond which an object is the Sun's satellite more than the Earth's.
const sphereOfInfluence = 1.5e6

var (
	errUnbound    = errors.New("the orbit is not bound to the Earth (states are in km and km/s)")
	errGrounded   = errors.New("the orbit runs through the Earth")
	errIndefinite = errors.New("the covariance is not positive definite, so it is left out")
)

// Doubt says why the state that At gives for t should not be trusted, or gives nil.
func (e *Ephemeris) Doubt(t pipe.Time) error {
	switch {
	case e.failure != nil:
		return nil
	case e.SGP4 != nil:
		return e.SGP4.Doubt(t)
	case e.Initial.Status == orbitrow.Poor:
		return errors.New(cmp.Or(e.Initial.Reason, "the orbit is marked as poor"))
	case e.Initial.State.Energy() >= 0 || e.Initial.State.Position.Norm() > sphereOfInfluence:
		return errUnbound
	case !(e.Initial.State.PerigeeRadius() > earth.EquatorialRadius*(1-earth.Flattening)):
		return errGrounded
	case e.indefinite:
		return errIndefinite
	}
	return nil
}

// Orbit gives the row as it stands at t. An error of At makes it failed, and a doubt poor.
func (e *Ephemeris) Orbit(t pipe.Time) orbitrow.Orbit {
	o := e.Initial
	o.Covariance = nil
	var err error
	var transition propagator.Transition
	if e.root != nil {
		o.State, err = e.numerical.Transition(t, &transition)
	} else {
		o.State, err = e.At(t)
	}
	if err != nil {
		o.Status, o.Reason, o.State = orbitrow.Failed, err.Error(), orbit.State{Epoch: t}
		return o
	}
	var memory parameter.Values
	o.Parameters, memory = e.parameters.Expected(o.Parameters, t.Sub(e.Initial.State.Epoch).Seconds())
	if e.root != nil {
		carried := *e.Initial.Covariance
		if t != e.Initial.State.Epoch {
			carried = e.root.Propagate(&transition, memory)
		}
		o.Covariance = &carried
	}
	if doubt := e.Doubt(t); doubt != nil {
		o.Status, o.Reason = orbitrow.Poor, doubt.Error()
	}
	return o
}
