package relational

import "orbpipe/pipe"

// Delta is CQL's istream, which emits the tuples that enter a relation, or its dstream, which emits those that leave.
// Equal tuples that enter and leave in the same instant cancel.
type Delta struct {
	Deletions bool // dstream

	state
	instants
	schema    pipe.Schema
	types     []pipe.Type
	timestamp int
	wanted    pipe.Batch // this instant's tuples of the sign to emit
	opposed   pipe.Batch // those of the other sign
	counts    table[int] // how often each value occurs in opposed
	key       []byte
}

// Open implements pipe.Operator.
func (d *Delta) Open(inputs []pipe.Schema) ([]pipe.Schema, error) {
	schema := inputs[0]
	d.instants, d.schema, d.timestamp = newInstants(schema, d.emitNet), schema, schema.TimeIndex()
	d.types = keyTypes(schema)
	schema.Relation = false
	return []pipe.Schema{schema}, nil
}

// Push implements pipe.Operator.
func (d *Delta) Push(_ int, batch *pipe.Batch, out *pipe.Output) error {
	if !d.schema.Relation {
		if !d.Deletions {
			out.Forward(0, batch)
		}
		return nil
	}
	for i := range batch.Len() {
		ok, err := d.admit(batch, i, out)
		if err != nil {
			return err
		} else if !ok {
			continue
		}
		to := &d.opposed
		if batch.Stamp(i).Retract == d.Deletions {
			to = &d.wanted
		}
		to.AppendRow(batch.Row(i), batch.Stamp(i))
		d.holdRow(1, batch.Row(i))
	}
	return d.withinBudget(out)
}

func (d *Delta) emitNet(out *pipe.Output) error {
	for i := range d.opposed.Len() {
		row := d.opposed.Row(i)
		d.holdRow(-1, row)
		if d.wanted.Len() == 0 {
			continue
		}
		e, _ := d.counts.obtain(d.keyOf(row))
		e.value++
	}
	for i := range d.wanted.Len() {
		row := d.wanted.Row(i)
		d.holdRow(-1, row)
		if !d.cancelled(row) {
			out.Next().AppendRow(row, pipe.Stamp{Time: d.now, Place: d.wanted.Stamp(i).Place})
		}
	}
	for d.counts.first != nil {
		d.counts.first.value = 0 // the entry will be reused
		d.counts.remove(d.counts.first)
	}
	d.wanted.Reset()
	d.opposed.Reset()
	return nil
}

func (d *Delta) keyOf(row pipe.Row) []byte {
	d.key = appendValueKey(d.key[:0], row, d.types, d.timestamp)
	return d.key
}

// cancelled reports whether an equal tuple of the other sign is left, and uses that tuple up.
func (d *Delta) cancelled(row pipe.Row) bool {
	if d.counts.count == 0 {
		return false
	}
	e := d.counts.find(d.keyOf(row))
	if e == nil {
		return false
	}
	if e.value--; e.value == 0 {
		d.counts.remove(e)
	}
	return true
}

// Checkpoint implements pipe.Stateful.
func (d *Delta) Checkpoint(c *pipe.Codec) {
	d.begin(c)
	d.checkpointInstants(c)
	for _, batch := range []*pipe.Batch{&d.wanted, &d.opposed} {
		codeBatch(c, batch, len(d.schema.Columns))
		for i := 0; i < batch.Len() && c.Decoding(); i++ {
			d.holdRow(1, batch.Row(i))
		}
	}
}
