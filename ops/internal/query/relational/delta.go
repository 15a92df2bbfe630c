package relational

import (
	"cmp"
	"hash/crc32"

	"orbpipe/pipe"
)

// Delta is CQL's istream, which emits the tuples that enter a relation, or its dstream, which emits those that leave.
// Equal tuples that enter and leave in the same instant cancel.
type Delta struct {
	Deletions bool // dstream
	// Overflow, if set, takes the changes of a large instant, such as a join can make of a few tuples.
	Overflow Overflow

	state
	instants
	schema    pipe.Schema
	types     []pipe.Type
	timestamp int
	wanted    pile       // this instant's tuples of the sign to emit
	opposed   pile       // those of the other sign
	counts    table[int] // how often each value occurs in opposed
	limits    deltaLimits
	key       []byte
}

// deltaLimits bound the memory of a Delta that has an overflow.
type deltaLimits struct {
	pileBytes, partBytes int
	counted              int // tuples that are compared at once
}

// Open implements pipe.Operator.
func (d *Delta) Open(inputs []pipe.Schema) ([]pipe.Schema, error) {
	schema := inputs[0]
	d.instants, d.schema, d.timestamp = newInstants(schema, d.emitNet), schema, schema.TimeIndex()
	d.types, d.limits = keyTypes(schema), cmp.Or(d.limits, deltaLimits{4 << 20, 64 << 10, 200_000})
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
		if ok {
			err = d.add(batch.Row(i), batch.Stamp(i))
		}
		if err != nil {
			return err
		}
	}
	return d.withinBudget(out)
}

func (d *Delta) add(row pipe.Row, stamp pipe.Stamp) error {
	d.holdRow(1, row)
	to := &d.opposed
	if stamp.Retract == d.Deletions {
		to = &d.wanted
	}
	return to.add(row, stamp, d.Overflow, d.limits.pileBytes)
}

func (d *Delta) emitNet(out *pipe.Output) error {
	var err error
	if fewer := min(d.wanted.count, d.opposed.count); fewer >= d.limits.counted && d.Overflow != nil {
		err = d.emitInParts(fewer/d.limits.counted+1, out)
	} else if d.wanted.count > 0 {
		err = d.emitUncancelled(&d.wanted, &d.opposed, out)
	}
	d.reset()
	return err
}

func (d *Delta) emitInParts(parts int, out *pipe.Output) error {
	wanted, err := d.split(&d.wanted, parts)
	opposed, opposedErr := d.split(&d.opposed, parts)
	err = cmp.Or(err, opposedErr)
	for i := 0; i < parts && err == nil; i++ {
		err = d.emitUncancelled(&wanted[i], &opposed[i], out)
	}
	return err
}

func (d *Delta) reset() {
	if len(d.wanted.spilled)+len(d.opposed.spilled) > 0 {
		d.Overflow.Reset()
	}
	d.wanted.reset()
	d.opposed.reset()
	d.holdNothing()
}

// split deals tuples out so that equal ones land in the same part.
func (d *Delta) split(whole *pile, count int) ([]pile, error) {
	parts := make([]pile, count)
	return parts, whole.each(d.Overflow, func(batch *pipe.Batch) (err error) {
		for i := 0; i < batch.Len() && err == nil; i++ {
			part := &parts[crc32.ChecksumIEEE(d.keyOf(batch.Row(i)))%uint32(count)]
			err = part.add(batch.Row(i), batch.Stamp(i), d.Overflow, d.limits.partBytes)
		}
		return err
	})
}

func (d *Delta) emitUncancelled(wanted, opposed *pile, out *pipe.Output) error {
	if opposed.count > 0 {
		defer d.clearCounts()
		if err := d.countOpposed(wanted, opposed); err != nil {
			return err
		}
	}
	return wanted.each(d.Overflow, func(batch *pipe.Batch) error {
		for i := range batch.Len() {
			if row := batch.Row(i); !d.cancelled(row) {
				out.Next().AppendRow(row, pipe.Stamp{Time: d.now, Place: batch.Stamp(i).Place})
			}
		}
		return nil
	})
}

// countOpposed fills the table. If the opposed tuples are many, it counts only the values that are also wanted.
func (d *Delta) countOpposed(wanted, opposed *pile) error {
	selective := opposed.count > max(wanted.count, d.limits.counted)
	if selective {
		err := wanted.each(d.Overflow, func(batch *pipe.Batch) error {
			for i := range batch.Len() {
				d.counts.obtain(d.keyOf(batch.Row(i)))
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	return opposed.each(d.Overflow, func(batch *pipe.Batch) error {
		for i := range batch.Len() {
			if key := d.keyOf(batch.Row(i)); !selective || d.counts.find(key) != nil {
				e, _ := d.counts.obtain(key)
				e.value++
			}
		}
		return nil
	})
}

func (d *Delta) clearCounts() {
	for d.counts.first != nil {
		d.counts.first.value = 0 // the entry will be reused
		d.counts.remove(d.counts.first)
	}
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
	if e == nil || e.value == 0 {
		return false
	}
	if e.value--; e.value == 0 {
		d.counts.remove(e)
	}
	return true
}

// Checkpoint implements pipe.Stateful.
func (d *Delta) Checkpoint(c *pipe.Codec) {
	d.checkpointInstants(c)
	n := c.Count(d.wanted.count + d.opposed.count)
	if c.Decoding() {
		d.reset()
		var row pipe.Row
		var stamp pipe.Stamp
		for ; n > 0 && codeRow(c, &row, len(d.schema.Columns)); n-- {
			c.Stamp(&stamp)
			c.Fail(d.add(row, stamp))
		}
		return
	}
	for _, p := range []*pile{&d.wanted, &d.opposed} {
		// If the overflow cannot be read, the tuples fall short of their count, and decoding refuses them.
		_ = p.each(d.Overflow, func(batch *pipe.Batch) error {
			for i := range batch.Len() {
				c.Row(new(batch.Row(i)))
				c.Stamp(new(batch.Stamp(i)))
			}
			return nil
		})
	}
}
