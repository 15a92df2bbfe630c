package report

import (
	"cmp"
	"errors"
	"strings"
	"time"

	"orbpipe/formats"
	"orbpipe/ops/internal/astro/earth"
	"orbpipe/ops/internal/astro/ephemeris"
	"orbpipe/ops/internal/astro/force"
	"orbpipe/ops/internal/astro/orbit"
	"orbpipe/ops/internal/astro/vec"
	"orbpipe/ops/internal/catalog"
	"orbpipe/ops/internal/io/input"
	"orbpipe/ops/internal/orbitio/cells"
	"orbpipe/ops/internal/orbitio/orbitrow"
	"orbpipe/pipe"
)

// Truth is which object each tracklet was of, and where those objects were.
type Truth struct {
	tracklets map[string][]*trueTracklet // by tracklet_id, which radars reuse
	objects   map[string]*trueObject
}

type trueTracklet struct {
	station string      // empty where the truth names none
	time    pipe.Time   // an instant within it, or NoTime
	object  *trueObject // nil for a false tracklet
}

type trueObject struct {
	ID, Kind string
	states   []orbit.State
	motion   ephemeris.Ephemeris // through those states

	// The rest is of the tracklets that the catalogue has.
	tally
	seen       pipe.Time // when the first ended
	catalogued *object   // of the objects that it owns, the one with most of them
}

// ReadTruth reads files with a row for each tracklet. A row with no tracklet_id only gives a true state.
// The forces carry such a state over a few minutes.
func ReadTruth(paths []string, forces force.Model) (*Truth, error) {
	t := &Truth{tracklets: map[string][]*trueTracklet{}, objects: map[string]*trueObject{}}
	for _, path := range paths {
		file := truthFile{Truth: t, earth: forces.Earth}
		if err := input.EachRow(path, formats.Origin{}, file.open, file.add); err != nil {
			return nil, err
		}
	}
	for _, o := range t.objects {
		o.motion = ephemeris.Nearest(forces, o.states)
	}
	return t, nil
}

type truthFile struct {
	*Truth
	earth                     *earth.Orientation
	schema                    pipe.Schema
	states                    *orbitrow.Reader // nil where the file has none
	id, station, object, kind int              // columns, or −1
}

func (f *truthFile) open(schema pipe.Schema) (err error) {
	if f.object, err = schema.Find("object_id"); err != nil {
		return err
	}
	f.schema, f.id, f.station, f.kind = schema, schema.Index("tracklet_id"), schema.Index("station"), schema.Index("kind")
	if schema.Index("x") >= 0 {
		f.states, err = orbitrow.NewReader(schema, f.earth)
	} else if f.id < 0 {
		err = errors.New("the truth needs a tracklet_id, or an epoch and a state")
	}
	return err
}

func (f *truthFile) add(row pipe.Row, stamp pipe.Stamp) error {
	c := cells.Reader{Row: row}
	t := &trueTracklet{station: c.Text(f.station), time: stamp.Time}
	if t.time == pipe.NoTime && c.Has(f.schema.TimeIndex()) {
		return f.schema.TimeError(row, stamp)
	}
	if id := c.Text(f.id); id != "" {
		f.tracklets[id] = append(f.tracklets[id], t)
	}
	id := c.Text(f.object)
	if id == "" {
		return nil
	}
	if t.object = f.objects[id]; t.object == nil {
		t.object = &trueObject{ID: id, seen: pipe.Forever}
		f.objects[id] = t.object
	}
	t.object.Kind = cmp.Or(t.object.Kind, c.Text(f.kind))
	if f.states == nil {
		return nil
	}
	o, err := f.states.Read(row, stamp.Place)
	if err == nil && o.Status != orbitrow.Failed {
		t.object.states = append(t.object.states, o.State)
	}
	return err
}

// find gives the truth of a tracklet, or nil.
func (t *Truth) find(record *catalog.Tracklet) *trueTracklet {
	const rounding = time.Second // allowed in the truth's times
	if t == nil {
		return nil
	}
	for _, c := range t.tracklets[record.ID] {
		during := c.time == pipe.NoTime || record.First.Add(-rounding) <= c.time && c.time <= record.Last.Add(rounding)
		if during && (c.station == "" || strings.EqualFold(c.station, record.Station.Name)) {
			return c
		}
	}
	return nil
}

// measure fills in the errors of an orbit, if the true state at its epoch is known.
func (s *sample) measure(owner *trueObject, o *orbitrow.Orbit) {
	state, err := owner.motion.At(o.State.Epoch)
	if err != nil {
		return
	}
	position, velocity := o.State.Position.Sub(state.Position), o.State.Velocity.Sub(state.Velocity)
	s.positionError, s.velocityError = position.Norm(), velocity.Norm()
	s.chiSquare = o.Covariance.State.Mahalanobis(new(vec.Join(position, velocity)))
}
