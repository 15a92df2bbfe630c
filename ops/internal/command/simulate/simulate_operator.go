package simulate

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"

	"orbpipe/ops/internal/astro/force"
	"orbpipe/ops/internal/astro/survey"
	"orbpipe/ops/internal/orbitio/earthflags"
	"orbpipe/ops/internal/orbitio/ephemerisrow"
	"orbpipe/ops/internal/orbitio/forceflags"
	"orbpipe/ops/internal/orbitio/orbitrow"
	"orbpipe/pipe"
)

const (
	largestRCS  = 1e6 // m²
	largestSize = 1e3 // m
	// keptSteps of an integration cover the two hours that a survey looks at together.
	keptSteps = 32
)

// simulateOperator holds the population until all its input has ended, so several files make one population.
type simulateOperator struct {
	*simulateOptions
	survey  survey.Survey
	tasking *tasking // nil without --tasks
	earth   *earthflags.Earth
	forces  forceflags.Forces

	reader          *ephemerisrow.Reader
	rcs, size, kind int // columns, or −1
	members         []member
	settled         int // how many of them are from inputs that have ended well
}

// member is one row of the population.
type member struct {
	survey.Object
	*ephemerisrow.Row
}

func (*simulateOperator) Reopens() bool { return true }

func (p *simulateOperator) Open(inputs []pipe.Schema) ([]pipe.Schema, error) {
	in := inputs[0]
	if in.Relation {
		return nil, errors.New("a population cannot have rows with op and op_time")
	}
	var err error
	if p.reader, err = ephemerisrow.NewReader(in, p.forces, ephemerisrow.Options{Keep: keptSteps}); err != nil {
		return nil, err
	}
	p.rcs, _ = in.Find("rcs")
	p.size, _ = in.Find("size")
	p.kind, _ = in.Find("kind")
	return []pipe.Schema{detectionSchema(p.ObjectIDs), truthSchema()}, nil
}

func (p *simulateOperator) Push(_ int, batch *pipe.Batch, out *pipe.Output) error {
	for i := range batch.Len() {
		m, err := p.read(batch.Row(i), batch.Stamp(i).Place)
		if fault, ok := errors.AsType[*pipe.DataError](err); ok {
			if err := out.Reject(batch.Row(i), fault); err != nil {
				return err
			}
			continue
		}
		p.members = append(p.members, m)
	}
	return nil
}

func (p *simulateOperator) read(row pipe.Row, place pipe.Place) (m member, err error) {
	if m.Row, err = p.reader.Read(row, place); err != nil {
		return m, err
	}
	positive := func(column int, name, unit string, most float64) float64 {
		if column < 0 || len(row.Cell(column)) == 0 {
			return 0
		}
		value, ok := pipe.ParseNumber(row.Cell(column))
		if !ok || value <= 0 || value > most {
			err = &pipe.DataError{Place: place, Column: name, Cause: fmt.Errorf("%q is not a number of %s above 0 and up to %g", row.Cell(column), unit, most)}
		}
		return value
	}
	if m.RCS, m.Size = positive(p.rcs, "rcs", "m²", largestRCS), positive(p.size, "size", "metres", largestSize); m.RCS == 0 && m.Size == 0 {
		m.RCS = p.RCS
	}
	if p.kind >= 0 {
		m.Kind = string(row.Cell(p.kind))
	}
	m.ID, m.Kind = cmp.Or(m.Initial.ObjectID, "row-"+strconv.Itoa(len(p.members)+1)), cmp.Or(m.Kind, "ordinary")
	return m, err
}

// Advance drops time marks, which speak of the input's epochs and not of the detections.
func (*simulateOperator) Advance(pipe.Mark, *pipe.Output) error { return nil }

func (p *simulateOperator) EndInput(input *pipe.Input, _ *pipe.Output) error {
	if input.Failure != nil {
		p.members = p.members[:p.settled]
	}
	p.settled = len(p.members)
	return nil
}

func (p *simulateOperator) Finish(out *pipe.Output) error {
	var newest ephemerisrow.Newest[member]
	for _, m := range p.members {
		newest.Add(m.ID, m)
	}
	s, members := &p.survey, newest.Rows
	if len(members) < len(p.members) {
		out.Warn("some objects have several rows, of which only the newest is used")
	}
	p.earth.Check(s.From, out)
	p.earth.Check(s.To, out)
	s.Each = func(n int, work func(int)) error { return each(n, work, out) }
	p.warnOfDoubts(members, out)
	if err := s.Each(len(members), func(i int) { p.start(&members[i], out) }); err != nil {
		return err
	}
	for i := range members {
		s.Objects = append(s.Objects, &members[i].Object)
	}
	var err error
	if s.Tasks, err = p.tasking.tasks(s, out); err != nil {
		return err
	}
	w := newWriter(p.simulateOptions, s, out)
	if err := s.Run(w); err != nil {
		return err
	}
	warnOfEnds(s.Objects, out)
	w.warn()
	return nil
}

// each shares calls among the cores, in runs that are worth a task.
func each(n int, work func(int), out *pipe.Output) error {
	run := 1 + n/32
	for first := 0; first < n; first += run {
		out.Go("", func(out *pipe.Output) error {
			for i := first; i < min(first+run, n) && out.Err() == nil; i++ {
				work(i)
			}
			return out.Err()
		})
	}
	return out.Wait()
}

// start chooses a member's motion, and brings it to the start of the survey.
func (p *simulateOperator) start(m *member, out *pipe.Output) {
	e, from := m.Row, p.survey.From
	if p.Numerical && e.Set != nil {
		if state, err := e.At(from); err == nil {
			o := orbitrow.Orbit{Status: orbitrow.OK, State: state}
			o.SetParameter(p.forces.Parameters.Index(force.DragCoefficient), max(e.Set.Drag(), 0))
			e = ephemerisrow.OfOrbit(o, p.forces, ephemerisrow.Options{Keep: keptSteps})
		}
	}
	_ = e.Approach(e.Initial.State.Epoch, from, out.Err) // each reports an interruption
	m.Motion = e
}

func (p *simulateOperator) warnOfDoubts(members []member, out *pipe.Output) {
	count, example := 0, ""
	for _, m := range members {
		if doubt := m.Doubt(p.survey.From); doubt != nil {
			count++
			example = cmp.Or(example, fmt.Sprintf("%s: %v", m.ID, doubt))
		}
	}
	if count > 0 {
		out.Warn(fmt.Sprintf("%d of %d objects may not be where the real ones are, such as %s", count, len(members), example))
	}
}

func warnOfEnds(objects []*survey.Object, out *pipe.Output) {
	count, example := 0, ""
	for _, o := range objects {
		if o.Ended != nil {
			count++
			example = cmp.Or(example, fmt.Sprintf("%s %v", o.ID, o.Ended))
		}
	}
	if count > 0 {
		out.Warn(fmt.Sprintf("%d of %d objects have no orbit for some or all of the interval, such as %s", count, len(objects), example))
	}
}
