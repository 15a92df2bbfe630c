package predict

import (
	"errors"
	"fmt"

	"orbpipe/ops/internal/astro/ephemeris"
	"orbpipe/ops/internal/astro/orbit"
	"orbpipe/ops/internal/orbitio/ephemerisrow"
	"orbpipe/ops/internal/orbitio/orbitrow"
	"orbpipe/pipe"
)

// ephemerisOperator is propagate --ephemeris. It holds all rows until the stream ends, since they may come in any order.
type ephemerisOperator struct {
	// plain has the schedule, the Earth and the frame.
	plain *propagateOperator
	// whole says that the steps cover each object's own span.
	whole bool
	// eachInput says that the source never ends, so that each of its files is an ephemeris by itself.
	eachInput bool

	reader *orbitrow.Reader
	layout rowLayout
	held   []*pipe.Batch
	count  int // of the rows in held
	// objects number those rows by heldRows times the batch, plus the row.
	objects ephemerisrow.Trajectories
}

const heldRows = 1024

func (p *ephemerisOperator) Open(inputs []pipe.Schema) (_ []pipe.Schema, err error) {
	forces := &p.plain.forces
	if p.reader, err = ephemerisrow.NewSampleReader(inputs[0], forces.Earth, forces.Parameters...); err != nil {
		return nil, err
	}
	p.layout = newRowLayout(inputs[0], columnGroups(inputs[0], p.reader, forces), true)
	return []pipe.Schema{p.layout.schema}, nil
}

func (p *ephemerisOperator) Push(_ int, batch *pipe.Batch, out *pipe.Output) error {
	for i := range batch.Len() {
		err := p.hold(batch.Row(i), batch.Stamp(i))
		if fault, ok := errors.AsType[*pipe.DataError](err); ok {
			err = out.Reject(batch.Row(i), fault)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (p *ephemerisOperator) hold(row pipe.Row, stamp pipe.Stamp) error {
	o, err := p.reader.Read(row, stamp.Place)
	if err != nil {
		return err
	}
	if p.count%heldRows == 0 {
		p.held = append(p.held, new(pipe.Batch))
	}
	p.held[len(p.held)-1].AppendRow(row, stamp)
	p.objects.Add(&o, p.count)
	p.count++
	return nil
}

func (p *ephemerisOperator) forget() {
	p.held, p.count, p.objects = nil, 0, ephemerisrow.Trajectories{}
}

// Checkpoint implements pipe.Stateful.
func (p *ephemerisOperator) Checkpoint(c *pipe.Codec) {
	held := p.held
	pipe.CodeSlice(c, &held, func(batch **pipe.Batch) {
		if c.Decoding() {
			*batch = new(pipe.Batch)
		}
		c.Batch(*batch)
	})
	if !c.Decoding() {
		return
	}
	p.forget()
	for _, batch := range held {
		for i := range batch.Len() {
			if !c.Check(p.hold(batch.Row(i), batch.Stamp(i)) == nil) {
				return
			}
		}
	}
}

// Advance drops time marks, which refer to the rows that came in.
func (*ephemerisOperator) Advance(pipe.Mark, *pipe.Output) error { return nil }

func (p *ephemerisOperator) EndInput(input *pipe.Input, out *pipe.Output) error {
	if p.eachInput && input.Failure != nil {
		p.forget()
	}
	if !p.eachInput || input.Fragment {
		return nil
	}
	return p.Finish(out)
}

func (p *ephemerisOperator) Finish(out *pipe.Output) error {
	task := *p
	p.forget()
	for _, object := range task.objects.All {
		out.Go("", func(out *pipe.Output) error { return task.interpolate(object, out) })
	}
	return nil
}

// times gives an object's schedule, and the epoch that it counts from: the first row's or, going back, the last's.
func (p *ephemerisOperator) times(table *ephemeris.Table) (schedule, pipe.Time) {
	s := p.plain.schedule
	first, last := table.Span()
	if p.whole {
		s.to = max(last, s.from)
	}
	if s.span < 0 {
		return s, last
	}
	return s, first
}

// interpolate writes one object's rows. Consecutive times without a state get one failed row. The columns that are
// passed on come from the last row that is not after the time.
func (p *ephemerisOperator) interpolate(object *ephemerisrow.Trajectory, out *pipe.Output) error {
	writer := orbitrow.Writer{Earth: p.plain.earth.Orientation, Frame: p.plain.frame}
	table := object.Table(out.Warn)
	s, epoch := p.times(table)
	first, last := s.bounds(epoch)
	row, stamp, o := p.heldRow(object.FirstRow)
	if epoch == pipe.NoTime { // every row is failed
		o.State.Epoch = max(last, s.to)
		p.layout.write(out.Next(), &writer, &o, row, stamp)
		return nil
	}
	if err := s.steps.Allow("--step", s.step, last.Sub(first)); err != nil || !s.writable(epoch) {
		if err == nil {
			err = fmt.Errorf("--for leads from %s beyond the dates that can be written", epoch)
		}
		return out.Reject(row, &pipe.DataError{Place: stamp.Place, Cause: err})
	}
	number, failing := object.FirstRow, false
	for t := range s.times(epoch) {
		if err := out.Err(); err != nil {
			return err
		}
		if next := table.Row(t); next != number {
			number = next
			row, stamp, o = p.heldRow(number)
		}
		at := interpolated(table, o, t)
		failed := at.Status == orbitrow.Failed
		if !failed || !failing {
			p.layout.write(out.Next(), &writer, &at, row, stamp)
		}
		if failing = failed; !failed {
			p.plain.earth.Check(t, out)
		}
	}
	return nil
}

func (p *ephemerisOperator) heldRow(number int) (pipe.Row, pipe.Stamp, orbitrow.Orbit) {
	batch, i := p.held[number/heldRows], number%heldRows
	o, _ := p.reader.Read(batch.Row(i), batch.Stamp(i).Place) // it has been read once
	return batch.Row(i), batch.Stamp(i), o
}

// interpolated gives a row's orbit with the table's state at a time.
func interpolated(table *ephemeris.Table, o orbitrow.Orbit, t pipe.Time) orbitrow.Orbit {
	var err error
	if o.State, err = table.At(t); err != nil {
		o.Status, o.Reason, o.State, o.Covariance = orbitrow.Failed, err.Error(), orbit.State{Epoch: t}, nil
		return o
	}
	o.Covariance = table.Covariance(t)
	if doubt := table.Doubt(t); doubt != nil {
		o.Status, o.Reason = orbitrow.Poor, doubt.Error()
	}
	return o
}
