// Package ephemerisrow turns a row, whether an orbit or an element set, into an ephemeris.
package ephemerisrow

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"time"

	"orbpipe/ops/internal/astro/earth"
	"orbpipe/ops/internal/astro/ephemeris"
	"orbpipe/ops/internal/astro/estimate"
	"orbpipe/ops/internal/astro/force"
	"orbpipe/ops/internal/astro/orbit"
	"orbpipe/ops/internal/astro/parameter"
	"orbpipe/ops/internal/astro/sgp4"
	"orbpipe/ops/internal/orbitio/cells"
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
	atmosphere    int                // its column, or −1
	forces        forceflags.Forces
	options       Options
	schema        pipe.Schema
}

// Options tune the ephemerides of orbit rows.
type Options struct {
	// Covariance makes the ephemeris propagate a row's covariance, and doubt a prediction that has grown useless.
	Covariance bool
	// Keep is that of propagator.Options. Use a small one for many objects that are all asked in time order.
	Keep int

	positions bool // rows may lack a velocity, as those of a table may
}

// NewReader finds the columns of orbits, of element sets, or of both, as when files of each kind are read together.
func NewReader(schema pipe.Schema, forces forceflags.Forces, options Options) (*Reader, error) {
	r := &Reader{x: schema.Index("x"), meanMotion: schema.Index("mean_motion"), forces: forces, options: options}
	r.schema, r.atmosphere = schema, schema.Index(orbitrow.AtmosphereColumn)
	newOrbits := orbitrow.NewReader
	if options.positions {
		newOrbits = orbitrow.NewPositionReader
	}
	var err error
	r.sets, err = elementrow.NewReader(schema)
	if r.x >= 0 || r.meanMotion < 0 { // element sets are then optional
		r.Orbits, err = newOrbits(schema, forces.Earth, forces.Parameters...)
	}
	return r, err
}

// Read gives a row's ephemeris, which keeps nothing of the row's memory. A failed row, or an element set that
// describes no orbit, is no error here: its ephemeris has no states. The error is a *pipe.DataError.
func (r *Reader) Read(row pipe.Row, place pipe.Place) (*Row, error) {
	if r.holdsSet(row) {
		set, err := r.sets.Read(row, place)
		if err != nil {
			return nil, err
		}
		return ofElements(set, r.forces.Earth), nil
	}
	o, forces, err := r.readOrbit(row, place)
	if err != nil {
		return nil, err
	}
	return OfOrbit(o, forces, r.options), nil
}

func (r *Reader) holdsSet(row pipe.Row) bool {
	return r.sets != nil && (r.Orbits == nil || len(row.Cell(r.x)) == 0 && len(row.Cell(r.meanMotion)) > 0)
}

// readOrbit gives an orbit, and the forces under which it was fitted.
func (r *Reader) readOrbit(row pipe.Row, place pipe.Place) (orbitrow.Orbit, forceflags.Forces, error) {
	o, err := r.Orbits.Read(row, place)
	if err != nil {
		return o, r.forces, err
	}
	c := &cells.Reader{Schema: &r.schema, Row: row, Place: place}
	forces, err := r.forces.FittedUnder(c.Text(r.atmosphere))
	if err != nil {
		c.Failf(r.atmosphere, "%w", err)
	}
	return o, forces, c.Err()
}

// Each hands over the rows of a batch with their ephemerides. A row that Read refuses, or in whose cells take records
// a fault, is rejected.
func (r *Reader) Each(batch *pipe.Batch, out *pipe.Output, take func(*Row, *cells.Reader, pipe.Stamp)) error {
	c := new(cells.Reader)
	for i := range batch.Len() {
		*c = cells.Reader{Schema: &r.schema, Row: batch.Row(i), Place: batch.Stamp(i).Place}
		e, err := r.Read(c.Row, c.Place)
		if err == nil {
			take(e, c, batch.Stamp(i))
			err = c.Err()
		}
		if fault, ok := errors.AsType[*pipe.DataError](err); ok {
			err = out.Reject(c.Row, fault)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// Row is an orbit or an element set, with its ephemeris. It is not safe for concurrent use.
type Row struct {
	ephemeris.Ephemeris
	// Initial is the row as it was read, with the parameters that are in force. Of an element set it has only
	// the object, the status and the epoch.
	Initial orbitrow.Orbit
	// Set is nil for an orbit row.
	Set *elementrow.Set

	forces force.Model // of an orbit row
}

func ofElements(set elementrow.Set, orientation *earth.Orientation) *Row {
	o := orbitrow.Orbit{ObjectID: set.ObjectID, Status: orbitrow.OK, State: orbit.State{Epoch: set.Epoch}}
	theory, err := sgp4.New(set.Elements)
	if err != nil {
		o.Status, o.Reason = orbitrow.Failed, err.Error()
		return &Row{Ephemeris: ephemeris.None(err), Initial: o, Set: &set}
	}
	return &Row{Ephemeris: ephemeris.SGP4(theory, orientation), Initial: o, Set: &set}
}

// OfOrbit gives the ephemeris of an orbit, by numerical integration.
func OfOrbit(o orbitrow.Orbit, forces forceflags.Forces, options Options) *Row {
	if o.Status == orbitrow.Failed {
		return &Row{Ephemeris: ephemeris.None(errors.New(cmp.Or(o.Reason, "the row gives no orbit"))), Initial: o}
	}
	r := &Row{forces: forces.Apply(&o), Initial: o}
	var covariance *estimate.Covariance
	if options.Covariance {
		covariance = r.allowForGuesses()
	}
	r.Ephemeris = ephemeris.Integrate(r.forces, o.State, covariance, options.Keep)
	return r
}

// Manoeuvred gives an orbit row that makes these manoeuvres, without its covariance.
func (r *Row) Manoeuvred(manoeuvres []estimate.Manoeuvre, keep int) *Row {
	changed := *r
	changed.Ephemeris = ephemeris.Manoeuvred(r.forces, r.Initial.State, manoeuvres, keep)
	return &changed
}

// allowForGuesses gives the covariance to propagate: the row's, with the uncertainty of the typical values that stand
// in for the parameters that it lacks. For a row without one, that uncertainty alone may still be cause for doubt.
func (r *Row) allowForGuesses() *estimate.Covariance {
	const airless = orbit.EarthRadius + 1500 // km
	o, parameters := &r.Initial, r.forces.Parameters
	covariance := new(estimate.Covariance)
	if o.Covariance != nil {
		*covariance, o.Covariance = *o.Covariance, covariance
	} else if !r.guessesDrag() || o.State.PerigeeRadius() > airless {
		return nil
	}
	var sigmas parameter.Values
	for i, p := range parameters {
		if sigmas[i] = math.Sqrt(covariance.Variance(i)); p.Off {
			covariance.SetIndependent(i, 0)
		} else if !o.Given[i] {
			sigmas[i] = parameters.GuessSigma(i, r.forces.Values, sigmas)
			covariance.SetIndependent(i, sigmas[i])
		}
		if o.Covariance != nil {
			o.SetParameter(i, r.forces.Values[i])
		}
	}
	return covariance
}

func (r *Row) guessesDrag() bool {
	i := r.forces.Parameters.Index(force.DragCoefficient)
	return i >= 0 && !r.Initial.Given[i]
}

// Dragged tells whether the air acts on an orbit row.
func (r *Row) Dragged() bool {
	i := r.forces.Parameters.Index(force.DragCoefficient)
	return i >= 0 && r.forces.Values[i] != 0
}

// Covariance gives that of the state at t, or nil where the row has none.
func (r *Row) Covariance(t pipe.Time) *estimate.Covariance {
	if r.guessesDrag() {
		return nil // with a covariance, the guess would have become the row's own value
	}
	return r.Ephemeris.Covariance(t)
}

// Approach integrates a long way in parts, so that a run can be interrupted between them. It gives interrupted's error.
func (r *Row) Approach(from, to pipe.Time, interrupted func() error) error {
	const part = 24 * time.Hour
	for r.Set == nil && to.Sub(from).Abs() > part && interrupted() == nil {
		from = from.Add(max(-part, min(to.Sub(from), part)))
		if _, err := r.At(from); err != nil {
			break
		}
	}
	return interrupted()
}

// Doubt gives the reason of a row that is marked as poor, or else the ephemeris's doubt.
func (r *Row) Doubt(t pipe.Time) error {
	if r.Initial.Status == orbitrow.Poor {
		return errors.New(cmp.Or(r.Initial.Reason, "the orbit is marked as poor"))
	}
	doubt := r.Ephemeris.Doubt(t)
	if errors.Is(doubt, ephemeris.ErrUncertain) && r.guessesDrag() {
		return fmt.Errorf("%w, as the drag is only a guess: give a column drag, or --drag", doubt)
	}
	return doubt
}

// Orbit gives the row propagated to t. An error of At makes it failed, and a doubt poor.
func (r *Row) Orbit(t pipe.Time) orbitrow.Orbit {
	o := r.Initial
	state, err := r.At(t)
	if err != nil {
		o.Status, o.Reason, o.State, o.Covariance = orbitrow.Failed, err.Error(), orbit.State{Epoch: t}, nil
		return o
	}
	o.Parameters, _ = r.forces.Parameters.Expected(o.Parameters, t.Sub(o.State.Epoch).Seconds())
	o.State, o.Covariance = state, r.Covariance(t)
	if doubt := r.Doubt(t); doubt != nil {
		o.Status, o.Reason = orbitrow.Poor, doubt.Error()
	}
	return o
}
