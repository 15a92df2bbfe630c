package relational

import "orbpipe/pipe"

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
	// Untimed makes the result a table, without timestamps. The tuples of a stream then pass at once.
	Untimed bool

	synopsis
	schema pipe.Schema
	passes bool
}

// Open implements pipe.Operator.
func (f *Final) Open(inputs []pipe.Schema) ([]pipe.Schema, error) {
	f.open(inputs[0])
	f.schema, f.passes = inputs[0], f.Untimed && !inputs[0].Relation
	f.schema.Relation = false
	if f.Untimed {
		f.schema.Timestamp = ""
	}
	if f.schema.Timestamp == "" {
		f.schema.Clock = pipe.NoClock
	}
	return []pipe.Schema{f.schema}, nil
}

// EmitsOnlyAtEnd tells, after Open, whether nothing comes before Finish.
func (f *Final) EmitsOnlyAtEnd() bool { return !f.passes }

// Push implements pipe.Operator.
func (f *Final) Push(_ int, batch *pipe.Batch, out *pipe.Output) error {
	for i := range batch.Len() {
		if stamp := batch.Stamp(i); f.passes {
			stamp.Time = pipe.NoTime
			out.Next().AppendRow(batch.Row(i), stamp)
		} else if err := f.apply(batch.Row(i), stamp, out); err != nil {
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
