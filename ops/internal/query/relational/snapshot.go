package relational

import (
	"time"

	"orbpipe/pipe"
)

// contents is embedded in an operator that holds its whole input.
type contents struct {
	state
	store store
	rows  list
}

func (c *contents) apply(row pipe.Row, stamp pipe.Stamp, out *pipe.Output) error {
	c.store.state = &c.state
	if !stamp.Retract {
		c.store.add(&c.rows, row, stamp.Place)
	} else if !c.store.remove(&c.rows, row) {
		return rejectStray(row, stamp, out)
	}
	return nil
}

// Final gives a relation as it stands when its input ends, as rows without signs.
type Final struct {
	contents
	schema pipe.Schema
}

// Open implements pipe.Operator.
func (f *Final) Open(inputs []pipe.Schema) ([]pipe.Schema, error) {
	f.schema = inputs[0]
	if f.schema.Relation = false; f.schema.Timestamp == "" {
		f.schema.Clock = pipe.NoClock
	}
	return []pipe.Schema{f.schema}, nil
}

// Push implements pipe.Operator.
func (f *Final) Push(_ int, batch *pipe.Batch, out *pipe.Output) error {
	for i := range batch.Len() {
		if err := f.apply(batch.Row(i), batch.Stamp(i), out); err != nil {
			return err
		}
	}
	return f.withinBudget()
}

// Advance implements pipe.Advancer. The rows still to come are older than any mark, so none is passed on.
func (*Final) Advance(pipe.Mark, *pipe.Output) error { return nil }

// Finish implements pipe.Finisher.
func (f *Final) Finish(out *pipe.Output) error {
	timestamp := f.schema.TimeIndex()
	for m := f.rows.first; m != nil; m = m.next {
		stamp := pipe.Stamp{Time: pipe.NoTime, Place: m.place}
		if timestamp >= 0 {
			stamp.Time, _ = f.schema.Clock.Parse(m.row.Cell(timestamp)) // only operators that need it complain
		}
		out.Next().AppendRow(m.row, stamp)
	}
	return nil
}

// Rstream gives the whole of a relation at each instant at which it changes, or at each multiple of Every.
type Rstream struct {
	Every time.Duration
	// Until, if set, ends the reports at the last instant of some input, however long windows take to drain.
	Until *Progress

	contents
	instants
	clock   pipe.Clock
	changed bool
	due     pipe.Time // the next report under Every
}

// Open implements pipe.Operator.
func (r *Rstream) Open(inputs []pipe.Schema) ([]pipe.Schema, error) {
	schema := inputs[0]
	if schema.Clock == pipe.NoClock && r.Every > 0 {
		return nil, pipe.ErrNoTimestamp
	}
	r.instants, r.clock, r.due = newInstants(schema, r.reportChange), schema.Clock, pipe.NoTime
	schema.Relation = false
	return []pipe.Schema{schema}, nil
}

// Push implements pipe.Operator.
func (r *Rstream) Push(_ int, batch *pipe.Batch, out *pipe.Output) error {
	for i := range batch.Len() {
		ok, err := r.admit(batch, i, out)
		if ok {
			if err = r.reportBefore(r.now, out); err == nil {
				r.changed, err = true, r.apply(batch.Row(i), batch.Stamp(i), out)
			}
		}
		if err != nil {
			return err
		}
	}
	return r.withinBudget()
}

func (r *Rstream) reportChange(out *pipe.Output) error {
	if r.Every == 0 && r.changed {
		r.reportAt(r.now, out)
	}
	r.changed = false
	return out.Err()
}

func (r *Rstream) reportAt(t pipe.Time, out *pipe.Output) {
	for m := r.rows.first; m != nil; m = m.next {
		out.Next().AppendRow(m.row, pipe.Stamp{Time: t, Place: m.place})
	}
}

// reportBefore makes the reports under Every that are due before t.
func (r *Rstream) reportBefore(t pipe.Time, out *pipe.Output) error {
	if r.Every == 0 || t <= r.due {
		return nil
	}
	end := t
	if r.Until != nil {
		end = min(t, r.Until.Now().Add(Instant))
	}
	for ; r.rows.first != nil && r.due < end; r.due = r.clock.Ceil(r.due.Add(Instant), r.Every) {
		if r.reportAt(r.due, out); out.Err() != nil {
			return out.Err()
		}
	}
	r.due = max(r.due, r.clock.Ceil(t, r.Every))
	return nil
}

// Advance implements pipe.Advancer.
func (r *Rstream) Advance(mark pipe.Mark, out *pipe.Output) error {
	if err := r.reportBefore(mark.Time, out); err != nil {
		return err
	}
	return r.instants.Advance(mark, out)
}

// Finish implements pipe.Finisher.
func (r *Rstream) Finish(out *pipe.Output) error {
	if r.now != pipe.NoTime {
		if err := r.reportBefore(r.now.Add(Instant), out); err != nil {
			return err
		}
	}
	return r.reportChange(out)
}
