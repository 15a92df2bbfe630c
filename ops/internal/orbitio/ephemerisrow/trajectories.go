package ephemerisrow

import (
	"cmp"
	"errors"
	"fmt"

	"orbpipe/formats"
	"orbpipe/ops/internal/astro/earth"
	"orbpipe/ops/internal/astro/ephemeris"
	"orbpipe/ops/internal/astro/parameter"
	"orbpipe/ops/internal/io/input"
	"orbpipe/ops/internal/orbitio/orbitrow"
	"orbpipe/pipe"
)

// Name tells the rows of one object from those of others. Without an object_id, the tracklet and its station do.
type Name struct{ ObjectID, TrackletID, Station string }

// NameOf gives the name of a row's object.
func NameOf(o *orbitrow.Orbit) Name {
	if o.ObjectID != "" || o.TrackletID == "" {
		return Name{ObjectID: o.ObjectID}
	}
	return Name{TrackletID: o.TrackletID, Station: o.Station}
}

func (n Name) String() string {
	switch {
	case n.ObjectID != "":
		return "object " + n.ObjectID
	case n.TrackletID != "":
		return "tracklet " + n.TrackletID
	}
	return "the object without a name"
}

// Trajectories gathers orbit rows into a table for each object. The zero value is empty.
type Trajectories struct {
	// All are in the order in which their objects first appeared.
	All    []*Trajectory
	byName map[Name]*Trajectory
}

// Trajectory is the rows of one object.
type Trajectory struct {
	Name Name
	// FirstRow is the caller's number for the first of them, which may have no state.
	FirstRow int

	samples []ephemeris.Sample
	table   *ephemeris.Table
}

// NewSampleReader gives the reader of the rows of trajectories.
func NewSampleReader(
	schema pipe.Schema, orientation *earth.Orientation, parameters ...parameter.Parameter,
) (*orbitrow.Reader, error) {
	if schema.Index("x") < 0 && schema.Index("mean_motion") >= 0 {
		return nil, errors.New("element sets are no table of states: make one with propagate --step")
	}
	if schema.Relation {
		return nil, errors.New("an ephemeris cannot take back a state, so it has no rows with op and op_time")
	}
	return orbitrow.NewPositionReader(schema, orientation, parameters...)
}

// Add takes an orbit, with the caller's number for its row. A failed one gives its object no state.
func (ts *Trajectories) Add(o *orbitrow.Orbit, row int) {
	name := NameOf(o)
	t := ts.byName[name]
	if t == nil {
		if ts.byName == nil {
			ts.byName = map[Name]*Trajectory{}
		}
		t = &Trajectory{Name: name, FirstRow: row}
		ts.byName[name], ts.All = t, append(ts.All, t)
	}
	t.add(o, row)
}

func (t *Trajectory) add(o *orbitrow.Orbit, row int) {
	sample := ephemeris.Sample{State: o.State, Covariance: o.Covariance, Row: row}
	if o.Status == orbitrow.Poor {
		sample.Doubt = errors.New(cmp.Or(o.Reason, "the orbit is marked as poor"))
	}
	if o.Status != orbitrow.Failed {
		t.samples = append(t.samples, sample)
	}
}

// ReadFile adds the rows of a file. Each is numbered by its line.
func (ts *Trajectories) ReadFile(path string, origin formats.Origin, orientation *earth.Orientation) error {
	var reader *orbitrow.Reader
	return input.EachRow(path, origin, func(schema pipe.Schema) (err error) {
		reader, err = NewSampleReader(schema, orientation)
		return err
	}, func(row pipe.Row, stamp pipe.Stamp) error {
		o, err := reader.Read(row, stamp.Place)
		if err == nil {
			ts.Add(&o, stamp.Place.Line)
		}
		return err
	})
}

// Find gives the trajectory of an object, or nil.
func (ts *Trajectories) Find(name Name) *Trajectory { return ts.byName[name] }

// Table gives the ephemeris, once all rows have been added. The first call warns of rows that contradict each other.
func (t *Trajectory) Table(warn func(message string)) *ephemeris.Table {
	if t.table == nil {
		t.table, t.samples = ephemeris.NewTable(t.samples), nil
		if n := t.table.Conflicts; n > 0 {
			warn(fmt.Sprintf("%s has different positions for the same time (%d of its times); the later row counts",
				t.Name, n))
		}
	}
	return t.table
}
