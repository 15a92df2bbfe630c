package relational

import "orbpipe/pipe"

// Changes is istream, which gives the tuples that enter a relation, or dstream, which gives those
// that leave. Equal tuples that enter and leave in one instant cancel.
type Changes struct {
	Leaving bool // dstream

	state
	instants
	schema    pipe.Schema
	timestamp int
	wanted    pipe.Batch // of this instant
	opposed   pipe.Batch
	counts    table[int] // of the opposed, by value
	key       []byte
}

// Open implements pipe.Operator.
func (c *Changes) Open(inputs []pipe.Schema) ([]pipe.Schema, error) {
	schema := inputs[0]
	c.instants, c.schema, c.timestamp = newInstants(schema, c.reportNet), schema, schema.TimeIndex()
	schema.Relation = false
	return []pipe.Schema{schema}, nil
}

// Push implements pipe.Operator.
func (c *Changes) Push(_ int, batch *pipe.Batch, out *pipe.Output) error {
	if !c.schema.Relation {
		if !c.Leaving {
			out.Forward(0, batch)
		}
		return nil
	}
	for i := range batch.Len() {
		if ok, err := c.admit(batch, i, out); err != nil {
			return err
		} else if !ok {
			continue
		}
		to := &c.opposed
		if batch.Stamp(i).Retract == c.Leaving {
			to = &c.wanted
		}
		to.AppendRow(batch.Row(i), batch.Stamp(i))
		c.holdRow(1, batch.Row(i))
	}
	return c.withinBudget()
}

func (c *Changes) reportNet(out *pipe.Output) error {
	for i := range c.opposed.Len() {
		row := c.opposed.Row(i)
		if c.holdRow(-1, row); c.wanted.Len() == 0 {
			continue
		}
		e, added := c.counts.obtain(c.keyOf(row))
		if added {
			e.value = 0
		}
		e.value++
	}
	for i := range c.wanted.Len() {
		row := c.wanted.Row(i)
		if c.holdRow(-1, row); !c.cancelled(row) {
			out.Next().AppendRow(row, pipe.Stamp{Time: c.now, Place: c.wanted.Stamp(i).Place})
		}
	}
	for c.counts.first != nil {
		c.counts.remove(c.counts.first)
	}
	c.wanted.Reset()
	c.opposed.Reset()
	return nil
}

func (c *Changes) keyOf(row pipe.Row) []byte {
	c.key = appendValueKey(c.key[:0], row, c.schema.Columns, c.timestamp)
	return c.key
}

// cancelled uses up an opposed tuple that is equal to this one, if there is one.
func (c *Changes) cancelled(row pipe.Row) bool {
	if c.counts.count == 0 {
		return false
	}
	e := c.counts.find(c.keyOf(row))
	if e == nil {
		return false
	}
	if e.value--; e.value == 0 {
		c.counts.remove(e)
	}
	return true
}
