package relational

import (
	"errors"
	"fmt"
	"slices"

	"orbpipe/pipe"
)

// combined gives the schema of what has the tuples of two inputs, column by column.
func combined(left, right pipe.Schema) (pipe.Schema, error) {
	if len(left.Columns) != len(right.Columns) {
		return left, fmt.Errorf("one side has %d columns and the other %d", len(left.Columns), len(right.Columns))
	}
	out := pipe.Schema{Columns: slices.Clone(left.Columns), Clock: clockOfBoth(left, right), Relation: left.Relation || right.Relation}
	for i, other := range right.Columns {
		switch own := &out.Columns[i].Type; {
		case *own == pipe.Untyped || other.Type == pipe.Untyped:
			*own = pipe.Untyped
		case (*own == pipe.Text) != (other.Type == pipe.Text):
			return out, fmt.Errorf("column %d is text on one side and a number on the other", i+1)
		default:
			*own = max(*own, other.Type)
		}
	}
	return out, nil
}

func clockOfBoth(left, right pipe.Schema) pipe.Clock {
	if left.Clock == pipe.NoClock {
		return right.Clock
	}
	return left.Clock
}

// Union gives the tuples of both its inputs, duplicates included.
type Union struct{}

// Open implements pipe.Operator.
func (Union) Open(inputs []pipe.Schema) ([]pipe.Schema, error) {
	schema, err := combined(inputs[0], inputs[1])
	if (inputs[0].Clock == pipe.NoClock) != (inputs[1].Clock == pipe.NoClock) {
		err = errors.New("one side has timestamps and the other has none")
	}
	return []pipe.Schema{schema}, err
}

// Push implements pipe.Operator.
func (Union) Push(_ int, batch *pipe.Batch, out *pipe.Output) error {
	out.Pass(0, batch, 0, batch.Len())
	return nil
}

// BagRule says how many copies of a tuple a Bag gives.
type BagRule uint8

const (
	// Distinct gives one of each tuple of its only input.
	Distinct BagRule = iota
	// Except gives as many as the first input has more than the second.
	Except
	// Intersect gives as many as both inputs have.
	Intersect
)

func (r BagRule) copies(counts [2]int) int {
	switch r {
	case Distinct:
		return min(counts[0], 1)
	case Except:
		return max(counts[0]-counts[1], 0)
	default:
		return min(counts[0], counts[1])
	}
}

// Bag counts the equal tuples of each input, and gives as many as its rule says. Nulls are equal to
// each other, and a timestamp column is no part of a tuple's value. Distinct and Intersect of streams are streams.
type Bag struct {
	Rule BagRule
	// WithTime makes the timestamp column part of the value after all.
	WithTime bool

	state
	instants
	columns   []pipe.Column
	timestamp int
	streaming bool // the result only grows, so each tuple can go at once
	tuples    table[counted]
	changed   []*entry[counted]
	key       []byte
	scratch   pipe.Batch
}

type counted struct {
	row     pipe.Row
	place   pipe.Place
	counts  [2]int
	shown   int
	changed bool
}

// Open implements pipe.Operator.
func (b *Bag) Open(inputs []pipe.Schema) ([]pipe.Schema, error) {
	schema, err := inputs[0], error(nil)
	if b.Rule != Distinct {
		schema, err = combined(schema, inputs[1])
	}
	b.instants, b.columns, b.timestamp = newInstants(schema, b.reportCounts), schema.Columns, schema.TimeIndex()
	if b.WithTime {
		b.timestamp = -1
	}
	if b.streaming = b.Rule != Except && !schema.Relation; !b.streaming {
		if b.timestamp >= 0 {
			schema.Columns, schema.Timestamp = slices.Delete(slices.Clone(schema.Columns), b.timestamp, b.timestamp+1), ""
		}
		schema.Relation = !b.timeless
	}
	return []pipe.Schema{schema}, err
}

// Push implements pipe.Operator.
func (b *Bag) Push(input int, batch *pipe.Batch, out *pipe.Output) error {
	for i := range batch.Len() {
		ok, err := true, error(nil)
		switch {
		case b.streaming:
		case b.Rule == Distinct:
			ok, err = b.admit(batch, i, out)
		default:
			err = b.reach(batch.Stamp(i).Time, out) // the runner has put the inputs in order
		}
		if ok && err == nil {
			err = b.take(input, batch.Row(i), batch.Stamp(i), out)
		}
		if err != nil {
			return err
		}
	}
	return b.withinBudget()
}

func (b *Bag) take(input int, row pipe.Row, stamp pipe.Stamp, out *pipe.Output) error {
	b.key = appendValueKey(b.key[:0], row, b.columns, b.timestamp)
	e, added := b.tuples.obtain(b.key)
	c := &e.value
	if added {
		b.hold(1, 2*len(e.key))
	}
	if b.streaming {
		if c.counts[input]++; b.Rule.copies(c.counts) > c.shown {
			c.shown++
			out.Next().AppendRow(row, stamp)
		}
		return nil
	}
	if !c.changed {
		c.changed, b.changed = true, append(b.changed, e)
	}
	if c.counts[input]+signOf(stamp) < 0 {
		return rejectStray(row, stamp, out)
	}
	// The tuple is shown as the first input wrote it, and stays so for as long as it is shown.
	if input == 0 && c.counts[0] == 0 && c.shown == 0 {
		b.scratch.Reset()
		b.scratch.AppendCells(row, 0, max(b.timestamp, 0))
		b.scratch.AppendCells(row, b.timestamp+1, row.Len())
		c.row, c.place = b.scratch.Pending().CloneInto(c.row), stamp.Place
	}
	c.counts[input] += signOf(stamp)
	return nil
}

func (b *Bag) reportCounts(out *pipe.Output) error {
	if b.now == pipe.NoTime && !b.timeless {
		return nil // the input that has a clock brought no instant at all
	}
	for _, e := range b.changed {
		c := &e.value
		for wanted := b.Rule.copies(c.counts); c.shown != wanted; {
			stamp := pipe.Stamp{Time: b.now, Retract: c.shown > wanted, Place: c.place}
			out.Next().AppendRow(c.row, stamp)
			c.shown += signOf(stamp)
		}
		if c.changed = false; c.counts == [2]int{} {
			b.hold(-1, 2*len(e.key))
			b.tuples.remove(e)
		}
	}
	b.changed = b.changed[:0]
	return nil
}
