package relational

import (
	"time"

	"orbpipe/pipe"
)

// synopsis is embedded in an operator that stores its whole input relation.
type synopsis struct {
	state
	store store
	rows  list
	width int
}

func (c *synopsis) open(schema pipe.Schema) { c.store.state, c.width = &c.state, len(schema.Columns) }

// Checkpoint implements pipe.Stateful.
func (c *synopsis) Checkpoint(codec *pipe.Codec) {
	c.begin(codec)
	c.store.checkpoint(codec, &c.rows, c.width)
}

func (c *synopsis) apply(row pipe.Row, stamp pipe.Stamp, out *pipe.Output) error {
	if !stamp.Retract {
		c.store.add(&c.rows, row, stamp.Place)
	} else if !c.store.remove(&c.rows, row) {
		return rejectUnmatched(row, stamp, out)
	}
	return nil
}

// Final emits a relation as it stands when its input ends, as rows without signs.
type Final struct {
	synopsis
	schema pipe.Schema
}

// Open implements pipe.Operator.
func (f *Final) Open(inputs []pipe.Schema) ([]pipe.Schema, error) {
	f.open(inputs[0])
	f.schema = inputs[0]
	f.schema.Relation = false
	if f.schema.Timestamp == "" {
		f.schema.Clock = pipe.NoClock
	}
	return []pipe.Schema{f.schema}, nil
}

// EmitsOnlyAtEnd tells that nothing comes before Finish.
func (*Final) EmitsOnlyAtEnd() bool { return true }

// Push implements pipe.Operator.
func (f *Final) Push(_ int, batch *pipe.Batch, out *pipe.Output) error {
	for i := range batch.Len() {
		if err := f.apply(batch.Row(i), batch.Stamp(i), out); err != nil {
			return err
		}
	}
	return f.withinBudget(out)
}

// Advance implements pipe.Advancer. It drops time marks, since the rows still to be emitted are older than any of them.
func (*Final) Advance(pipe.Mark, *pipe.Output) error { return nil }

// Finish implements pipe.Finisher.
func (f *Final) Finish(out *pipe.Output) error {
	timestamp := f.schema.TimeIndex()
	for m := f.rows.first; m != nil; m = m.next {
		stamp := pipe.Stamp{Time: pipe.NoTime, Place: m.place}
		if timestamp >= 0 {
			stamp.Time, _ = f.schema.Clock.Parse(m.row.Cell(timestamp)) // NoTime is an error only where time is needed
		}
		out.Next().AppendRow(m.row, stamp)
	}
	return nil
}

// Rstream emits the whole relation at each instant at which it changes, or at each multiple of Every.
type Rstream struct {
	Every time.Duration
	// Until, if set, gives the latest time of the input. The output ends there, even though windows drain after it.
	Until func() pipe.Time

	synopsis
	instants
	clock   pipe.Clock
	changed bool
	due     pipe.Time // the time of the next output, if Every is set
}

// Open implements pipe.Operator.
func (r *Rstream) Open(inputs []pipe.Schema) ([]pipe.Schema, error) {
	schema := inputs[0]
	if schema.Clock == pipe.NoClock && r.Every > 0 {
		return nil, pipe.ErrNoTimestamp
	}
	r.open(schema)
	r.instants, r.clock, r.due = newInstants(schema, r.emitIfChanged), schema.Clock, pipe.NoTime
	schema.Relation = false
	return []pipe.Schema{schema}, nil
}

// Push implements pipe.Operator.
func (r *Rstream) Push(_ int, batch *pipe.Batch, out *pipe.Output) error {
	for i := range batch.Len() {
		ok, err := r.admit(batch, i, out)
		if ok {
			if err = r.emitBefore(r.now, out); err == nil {
				r.changed, err = true, r.apply(batch.Row(i), batch.Stamp(i), out)
			}
		}
		if err != nil {
			return err
		}
	}
	return r.withinBudget(out)
}

func (r *Rstream) emitIfChanged(out *pipe.Output) error {
	if r.Every == 0 && r.changed {
		r.emitAt(r.now, out)
	}
	r.changed = false
	return out.Err()
}

func (r *Rstream) emitAt(t pipe.Time, out *pipe.Output) {
	for m := r.rows.first; m != nil; m = m.next {
		out.Next().AppendRow(m.row, pipe.Stamp{Time: t, Place: m.place})
	}
}

// emitBefore emits the relation at each multiple of Every that is due before t.
func (r *Rstream) emitBefore(t pipe.Time, out *pipe.Output) error {
	if r.Every == 0 || t <= r.due {
		return nil
	}
	end := t
	if r.Until != nil {
		end = min(t, r.Until().Add(Instant))
	}
	for ; r.rows.first != nil && r.due < end; r.due = r.clock.Ceil(r.due.Add(Instant), r.Every) {
		r.emitAt(r.due, out)
		if out.Err() != nil {
			return out.Err()
		}
	}
	r.due = max(r.due, r.clock.Ceil(t, r.Every))
	return nil
}

// Advance implements pipe.Advancer.
func (r *Rstream) Advance(mark pipe.Mark, out *pipe.Output) error {
	if err := r.emitBefore(mark.Time, out); err != nil {
		return err
	}
	return r.instants.Advance(mark, out)
}

// Finish implements pipe.Finisher.
func (r *Rstream) Finish(out *pipe.Output) error {
	if r.now != pipe.NoTime {
		if err := r.emitBefore(r.now.Add(Instant), out); err != nil {
			return err
		}
	}
	return r.emitIfChanged(out)
}

// Checkpoint implements pipe.Stateful.
func (r *Rstream) Checkpoint(c *pipe.Codec) {
	r.synopsis.Checkpoint(c)
	r.checkpointInstants(c)
	c.Bool(&r.changed)
	pipe.CodeInt(c, &r.due)
}
