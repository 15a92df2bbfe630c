package relational

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"orbpipe/ops/internal/query/expr"
	"orbpipe/pipe"
)

// setSchema returns the schema of a set operation, whose inputs' columns are matched by position.
func setSchema(left, right pipe.Schema) (pipe.Schema, error) {
	if len(left.Columns) != len(right.Columns) {
		return left, fmt.Errorf("one side has %d columns and the other %d", len(left.Columns), len(right.Columns))
	}
	out := binarySchema(slices.Clone(left.Columns), left, right)
	for i, other := range right.Columns {
		switch own := &out.Columns[i].Type; {
		case expr.TypeOf(out.Columns[i]) == expr.Identifier || expr.TypeOf(other) == expr.Identifier:
			*own = expr.Identifier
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

// binarySchema returns a schema with the clock of either input, which is a relation if either input is.
func binarySchema(columns []pipe.Column, left, right pipe.Schema) pipe.Schema {
	return pipe.Schema{Columns: columns, Clock: cmp.Or(left.Clock, right.Clock), Relation: left.Relation || right.Relation}
}

// Union emits the tuples of both its inputs, including duplicates.
type Union struct{}

// Open implements pipe.Operator.
func (Union) Open(inputs []pipe.Schema) ([]pipe.Schema, error) {
	schema, err := setSchema(inputs[0], inputs[1])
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

// BagRule says how many copies of a tuple a Bag emits.
type BagRule uint8

const (
	// Distinct emits one copy of each tuple of its only input.
	Distinct BagRule = iota
	// Except emits as many copies as the first input has more than the second.
	Except
	// Intersect emits as many copies as both inputs have.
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

// Bag is a multiset operation. It counts the equal tuples of each input, and emits as many as its rule says. Nulls
// equal each other, and the timestamp column is not compared. Distinct and Intersect of streams are streams.
type Bag struct {
	Rule BagRule
	// WithTime compares the timestamp column too.
	WithTime bool

	state
	instants
	types      []pipe.Type
	timestamp  int
	appendOnly bool // the result is append-only, so each tuple can be emitted at once
	tuples     table[multiplicity]
	changed    []*entry[multiplicity]
	key        []byte
	scratch    pipe.Batch
}

type multiplicity struct {
	row     pipe.Row
	place   pipe.Place
	counts  [2]int
	emitted int
	changed bool
}

// Open implements pipe.Operator.
func (b *Bag) Open(inputs []pipe.Schema) ([]pipe.Schema, error) {
	schema, err := inputs[0], error(nil)
	if b.Rule != Distinct {
		schema, err = setSchema(schema, inputs[1])
	}
	b.instants, b.types, b.timestamp = newInstants(schema, b.emitChanged), keyTypes(schema), schema.TimeIndex()
	if b.WithTime {
		b.timestamp = -1
	}
	if b.appendOnly = b.Rule != Except && !schema.Relation; !b.appendOnly {
		if b.timestamp >= 0 {
			schema.Columns = slices.Delete(slices.Clone(schema.Columns), b.timestamp, b.timestamp+1)
			schema.Timestamp = ""
		}
		schema.Relation = !b.untimed
	}
	return []pipe.Schema{schema}, err
}

// EmitsOnlyAtEnd tells, after Open, whether nothing comes before Finish.
func (b *Bag) EmitsOnlyAtEnd() bool { return b.untimed && !b.appendOnly }

// Push implements pipe.Operator.
func (b *Bag) Push(input int, batch *pipe.Batch, out *pipe.Output) error {
	for i := range batch.Len() {
		ok, err := true, error(nil)
		switch {
		case b.appendOnly:
		case b.Rule == Distinct:
			ok, err = b.admit(batch, i, out)
		default:
			err = b.reach(batch.Stamp(i).Time, out) // the runner has put the inputs in order
		}
		if ok && err == nil {
			err = b.apply(input, batch.Row(i), batch.Stamp(i), out)
		}
		if err != nil {
			return err
		}
	}
	return b.withinBudget(out)
}

func (b *Bag) apply(input int, row pipe.Row, stamp pipe.Stamp, out *pipe.Output) error {
	b.key = appendValueKey(b.key[:0], row, b.types, b.timestamp)
	e, added := b.tuples.obtain(b.key)
	c := &e.value
	if added {
		b.hold(1, 2*len(e.key))
	}
	if b.appendOnly {
		c.counts[input]++
		if b.Rule.copies(c.counts) > c.emitted {
			c.emitted++
			out.Next().AppendRow(row, stamp)
		}
		return nil
	}
	if !c.changed {
		c.changed, b.changed = true, append(b.changed, e)
	}
	if c.counts[input]+signOf(stamp) < 0 {
		return rejectUnmatched(row, stamp, out)
	}
	// Equal tuples can be spelled differently, as 1 and 1.0. Keep the first input's spelling while it is in the result.
	if input == 0 && c.counts[0] == 0 && c.emitted == 0 {
		b.scratch.Reset()
		b.scratch.AppendCells(row, 0, max(b.timestamp, 0))
		b.scratch.AppendCells(row, b.timestamp+1, row.Len())
		c.row, c.place = b.scratch.Pending().CloneInto(c.row), stamp.Place
	}
	c.counts[input] += signOf(stamp)
	return nil
}

func (b *Bag) emitChanged(out *pipe.Output) error {
	if b.now == pipe.NoTime && !b.untimed {
		return nil // the input with timestamps was empty, so there is no instant to emit at
	}
	for _, e := range b.changed {
		c := &e.value
		for wanted := b.Rule.copies(c.counts); c.emitted != wanted; {
			stamp := pipe.Stamp{Time: b.now, Retract: c.emitted > wanted, Place: c.place}
			out.Next().AppendRow(c.row, stamp)
			c.emitted += signOf(stamp)
		}
		c.changed = false
		if c.counts == [2]int{} {
			b.hold(-1, 2*len(e.key))
			b.tuples.remove(e)
		}
	}
	b.changed = b.changed[:0]
	return nil
}

// Checkpoint implements pipe.Stateful.
func (b *Bag) Checkpoint(c *pipe.Codec) {
	b.begin(c)
	b.checkpointInstants(c)
	width := len(b.types)
	if b.timestamp >= 0 {
		width--
	}
	b.tuples.checkpoint(c, func(e *entry[multiplicity]) {
		m := &e.value
		pipe.CodeInt(c, &m.counts[0], &m.counts[1], &m.emitted)
		c.Check(min(m.counts[0], m.counts[1], m.emitted) >= 0)
		if !b.appendOnly && (m.counts[0] > 0 || m.emitted > 0) {
			codeOwnRow(c, &m.row, width)
		}
		codePlace(c, &m.place)
		if c.Decoding() {
			b.hold(1, 2*len(e.key))
		}
	})
	codeChanged(c, &b.changed, &b.tuples, func(m *multiplicity) *bool { return &m.changed })
}
