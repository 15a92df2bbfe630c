package predict

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"orbpipe/ops/internal/astro/ephemeris"
	"orbpipe/ops/internal/astro/measure"
	"orbpipe/ops/internal/astro/orbit"
	"orbpipe/ops/internal/astro/pass"
	"orbpipe/ops/internal/astro/radar"
	"orbpipe/ops/internal/orbitio/cells"
	"orbpipe/ops/internal/orbitio/earthflags"
	"orbpipe/ops/internal/orbitio/ephemerisrow"
	"orbpipe/ops/internal/orbitio/forceflags"
	"orbpipe/ops/internal/orbitio/orbitrow"
	"orbpipe/ops/internal/orbitio/spanflags"
	"orbpipe/pipe"
)

// passesOperator holds an input's objects until it ends, since any of them may be the first to rise.
type passesOperator struct {
	searches    []sensorSearch // one for each station
	step        time.Duration  // of the pointing table, or zero for a list of passes
	reach       spanflags.Reach
	steps       spanflags.Steps
	latest      bool
	acrossFiles bool // the files are the command's own, and make one table
	earth       *earthflags.Earth
	forces      forceflags.Forces

	reader    *ephemerisrow.Reader
	tracklets bool // the rows have a tracklet_id, which is all that names an orbit from one pass
	objects   []*passObject
}

// sensorSearch looks for the passes that one sensor can see.
type sensorSearch struct {
	pass.Search
	sensor *radar.Sensor
}

func (s sensorSearch) find(object ephemeris.Ephemeris) (seen []pass.Pass, err error) {
	above, err := s.Find(object)
	for _, whole := range above {
		seen = append(seen, s.Within(s.sensor, object, whole)...)
	}
	return seen, err
}

// passObject is one input row, and the passes found for it.
type passObject struct {
	*ephemerisrow.Row
	id, name, tracklet string
	place              pipe.Place
	passes             []*stationPass
	ended              *pass.EndedError // where the ephemeris stops within the interval
}

// stationPass is one pass of an object over a station.
type stationPass struct {
	pass.Pass
	object  *passObject
	station *measure.Station
	status  orbitrow.Status
	reason  string
}

func (*passesOperator) Reopens() bool { return true }

func (p *passesOperator) Open(inputs []pipe.Schema) ([]pipe.Schema, error) {
	if inputs[0].Relation {
		return nil, errors.New("passes cannot take back a prediction, so it takes no rows with op and op_time")
	}
	var err error
	if p.reader, err = ephemerisrow.NewReader(inputs[0], p.forces, ephemerisrow.Options{Covariance: true}); err != nil {
		return nil, err
	}
	p.tracklets = inputs[0].Index("tracklet_id") >= 0
	if p.step > 0 {
		return []pipe.Schema{p.pointingSchema()}, nil
	}
	return []pipe.Schema{p.passSchema()}, nil
}

func (p *passesOperator) Push(_ int, batch *pipe.Batch, out *pipe.Output) error {
	return p.reader.Each(batch, out, func(e *ephemerisrow.Row, c *cells.Reader, stamp pipe.Stamp) {
		if !p.reach.Admits(e, c, p.searches[0].From, p.searches[0].To) {
			return
		}
		o := &passObject{id: e.Initial.ObjectID, tracklet: e.Initial.TrackletID, place: stamp.Place, Row: e}
		o.name, p.objects = c.Text(c.Schema.Index("object_name")), append(p.objects, o)
	})
}

// Advance drops time marks, which refer to the input's epochs and not to the passes.
func (*passesOperator) Advance(pipe.Mark, *pipe.Output) error { return nil }

func (p *passesOperator) EndInput(input *pipe.Input, out *pipe.Output) error {
	if input.Failure != nil {
		p.objects = nil
	}
	if p.acrossFiles {
		return nil
	}
	return p.Finish(out)
}

func (p *passesOperator) Finish(out *pipe.Output) error {
	objects := p.choose(p.objects, out)
	p.objects = nil
	if len(objects) == 0 {
		return nil
	}
	p.earth.Check(p.searches[0].From, out)
	p.earth.Check(p.searches[0].To, out)
	// An element set is too little work for a task of its own.
	for some := range slices.Chunk(objects, min(1+len(objects)/64, 64)) {
		out.Go("", func(out *pipe.Output) error { return p.predict(some, out) })
	}
	if err := out.Wait(); err != nil {
		return err
	}
	warnOfEndedOrbits(objects, out)
	var passes []*stationPass
	for _, o := range objects {
		if err := p.steps.Allow("--step", p.step, o.timeInView()); err != nil {
			return &pipe.DataError{Place: o.place, Cause: err}
		}
		passes = append(passes, o.passes...)
	}
	slices.SortStableFunc(passes, func(a, b *stationPass) int { return cmp.Compare(a.Rise.Time, b.Rise.Time) })
	if p.step > 0 {
		return p.writePointing(passes, out)
	}
	for _, v := range passes {
		p.writePass(v, out.Next())
	}
	return nil
}

// choose applies --latest, or warns of what it would leave out.
func (p *passesOperator) choose(objects []*passObject, out *pipe.Output) []*passObject {
	var newest ephemerisrow.Newest[*passObject]
	for _, o := range objects {
		newest.Add(o.id, o)
	}
	superseded := func(o *passObject) bool { return o.id != "" && newest.Of(o.id) != o }
	if p.latest {
		return slices.DeleteFunc(objects, superseded)
	}
	if slices.ContainsFunc(objects, superseded) {
		out.Warn("some objects have several rows, and each row gives passes of its own; --latest keeps only the newest")
	}
	return objects
}

// interruptible gives an ephemeris that ends when the run does.
func interruptible(e ephemeris.Ephemeris, out *pipe.Output) ephemeris.Func {
	return func(t pipe.Time) (orbit.State, error) {
		if err := out.Err(); err != nil {
			return orbit.State{}, err
		}
		return e.At(t)
	}
}

// predict finds each object's passes over every station.
func (p *passesOperator) predict(objects []*passObject, out *pipe.Output) error {
	for _, o := range objects {
		for _, search := range p.searches {
			if err := o.Approach(o.Initial.State.Epoch, search.From, out.Err); err != nil {
				return err
			}
			found, err := search.find(interruptible(o.Ephemeris, out))
			o.ended, _ = errors.AsType[*pass.EndedError](err)
			for _, one := range found {
				v := &stationPass{Pass: one, object: o, station: search.Station, status: o.Initial.Status}
				if doubt := cmp.Or(o.Doubt(one.Rise.Time), o.Doubt(one.Set.Time)); doubt != nil {
					v.status, v.reason = orbitrow.Poor, doubt.Error()
				}
				o.passes = append(o.passes, v)
			}
		}
		if p.step == 0 {
			o.Row = nil // frees the integrator's steps, which only a pointing table needs again
		}
	}
	return nil
}

// maxWarnings keeps a whole catalogue's decayed objects from filling the terminal.
const maxWarnings = 20

// warnOfEndedOrbits names the objects whose ephemerides stop, since missing passes would go unnoticed.
func warnOfEndedOrbits(objects []*passObject, out *pipe.Output) {
	ended := slices.DeleteFunc(slices.Clone(objects), func(o *passObject) bool { return o.ended == nil })
	for _, o := range ended[:min(len(ended), maxWarnings)] {
		out.Warn(fmt.Sprintf("%s: %s has no passes %v", o.place, o.label(), o.ended))
	}
	if more := len(ended) - maxWarnings; more > 0 {
		out.Warn(fmt.Sprintf("%d more objects have no orbit for some or all of the interval; propagate lists them, "+
			"with the status failed", more))
	}
}

func (o *passObject) timeInView() (total time.Duration) {
	for _, v := range o.passes {
		total += v.Set.Time.Sub(v.Rise.Time)
	}
	return total
}

func (o *passObject) label() string {
	switch {
	case o.id != "":
		return "object " + o.id
	case o.tracklet != "":
		return "tracklet " + o.tracklet
	default:
		return "the object"
	}
}
