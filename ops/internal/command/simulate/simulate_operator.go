package simulate

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"

	"orbpipe/ops/internal/astro/estimate"
	"orbpipe/ops/internal/astro/force"
	"orbpipe/ops/internal/astro/radar"
	"orbpipe/ops/internal/astro/survey"
	"orbpipe/ops/internal/command/parallel"
	"orbpipe/ops/internal/orbitio/cells"
	"orbpipe/ops/internal/orbitio/earthflags"
	"orbpipe/ops/internal/orbitio/ephemerisrow"
	"orbpipe/ops/internal/orbitio/forceflags"
	"orbpipe/ops/internal/orbitio/orbitrow"
	"orbpipe/pipe"
)

const (
	largestRCS  = 1e6 // m²
	largestSize = 1e3 // m
	// keptSteps is how many integration steps each object keeps. They cover the two hours that a survey reads at once.
	keptSteps = 48
)

// simulateOperator holds the population until all its input has ended, so several files make one population.
type simulateOperator struct {
	*simulateOptions
	survey  survey.Survey
	tasking *tasking // nil without --tasks
	events  []listedEvent
	earth   *earthflags.Earth
	forces  forceflags.Forces

	reader          *ephemerisrow.Reader
	rcs, size, kind int // columns, or −1
	members         []member
	settled         int // how many members come from inputs that ended without a failure
}

// member is one row of the population.
type member struct {
	survey.Object
	*ephemerisrow.Row
	manoeuvres []estimate.Manoeuvre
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
	return p.reader.Each(batch, out, p.add)
}

func (p *simulateOperator) add(e *ephemerisrow.Row, c *cells.Reader, _ pipe.Stamp) {
	positive := func(column int, unit string, most float64) float64 {
		if !c.Has(column) {
			return 0
		}
		value, ok := pipe.ParseNumber(c.Row.Cell(column))
		if !ok || value <= 0 || value > most {
			c.Failf(column, "%q is not a number of %s above 0 and up to %g", c.Text(column), unit, most)
		}
		return value
	}
	m := member{Row: e}
	m.RCS, m.Size = positive(p.rcs, "m²", largestRCS), positive(p.size, "metres", largestSize)
	if m.RCS == 0 && m.Size == 0 {
		m.RCS = p.RCS
	}
	m.ID, m.Kind = cmp.Or(m.Initial.ObjectID, "row-"+strconv.Itoa(len(p.members)+1)), cmp.Or(c.Text(p.kind), "ordinary")
	if c.Fault == nil && p.Span.Admits(e, c, p.survey.From, p.survey.To) {
		p.members = append(p.members, m)
	}
}

// Advance drops time marks, which refer to the input's epochs and not to the detections.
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
	s.Each = parallel.On(out)
	warnOfSome(members, "may not be where the real ones are", out, func(m *member) string {
		if doubt := m.Doubt(s.From); doubt != nil {
			return fmt.Sprintf("%s: %v", m.ID, doubt)
		}
		return ""
	})
	if err := p.assignEvents(members, out); err != nil {
		return err
	}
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
	w := &surveyWriter{simulateOptions: p.simulateOptions, out: out, tallies: map[*radar.Sensor]*noiseTally{}}
	if err := s.Run(w); err != nil {
		return err
	}
	warnOfSome(members, "have no orbit for some or all of the interval", out, func(m *member) string {
		if m.Ended != nil {
			return fmt.Sprintf("%s %v", m.ID, m.Ended)
		}
		return ""
	})
	w.warn(s.Sensors)
	return nil
}

// start chooses a member's motion, and brings it to the start of the survey.
func (p *simulateOperator) start(m *member, out *pipe.Output) {
	e, from := m.Row, p.survey.From
	if (p.Numerical || len(m.manoeuvres) > 0) && e.Set != nil {
		if state, err := e.At(handover(from, e.Initial.State.Epoch, m.manoeuvres)); err == nil {
			o := orbitrow.Orbit{Status: orbitrow.OK, State: state}
			o.SetParameter(p.forces.Parameters.Index(force.DragCoefficient), max(e.Set.Drag(), 0))
			e = ephemerisrow.OfOrbit(o, p.forces, ephemerisrow.Options{Keep: keptSteps})
		}
	}
	if len(m.manoeuvres) > 0 && e.Set == nil && e.Initial.Status != orbitrow.Failed {
		e = e.Manoeuvred(m.manoeuvres, keptSteps)
	}
	_ = e.Approach(e.Initial.State.Epoch, from, out.Err) // the survey's Each reports an interruption
	m.Motion = e
}

// warnOfSome counts the members for which describe gives a fault, and quotes the first.
func warnOfSome(members []member, what string, out *pipe.Output, describe func(*member) string) {
	count, example := 0, ""
	for i := range members {
		if fault := describe(&members[i]); fault != "" {
			count, example = count+1, cmp.Or(example, fault)
		}
	}
	if count > 0 {
		out.Warn(fmt.Sprintf("%d of %d objects %s, such as %s", count, len(members), what, example))
	}
}
