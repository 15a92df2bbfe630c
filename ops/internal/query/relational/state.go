// Package relational holds the operators of continuous queries. All are incremental: each does work
// for the tuples that enter or leave a relation, and none for those that stay.
package relational

import (
	"errors"

	"orbpipe/ops/internal/query/expr"
	"orbpipe/pipe"
)

// ErrBudget is the error of operators whose state exceeds their Budget.
var ErrBudget = errors.New("the query holds too much")

// Budget bounds the memory that the operators of one query hold together.
type Budget struct {
	Bytes int
	used  int
}

// state is embedded in a stateful operator, to count the items and bytes that it holds.
type state struct {
	budget *Budget
	count  int
	bytes  int // its share of the budget
}

// overhead is a generous guess at the bytes that the structures around one tuple take.
const overhead = 160

// Limit charges what the operator holds to a budget.
func (s *state) Limit(budget *Budget) { s.budget = budget }

// Size implements pipe.Sizer.
func (s *state) Size() int { return s.count }

// hold counts one more item of the given size, or with a sign of −1 one fewer.
func (s *state) hold(sign, bytes int) {
	s.count += sign
	s.grow(sign * (bytes + overhead))
}

// grow adds bytes, which may be negative, to the size of an item that is already counted.
func (s *state) grow(bytes int) {
	if s.budget != nil {
		s.budget.used, s.bytes = s.budget.used+bytes, s.bytes+bytes
	}
}

// begin starts an operator's Checkpoint. Decoding replaces all that it holds, so the counts start again from nothing.
func (s *state) begin(c *pipe.Codec) {
	if c.Decoding() {
		s.holdNothing()
	}
}

func (s *state) holdNothing() {
	s.count = 0
	s.grow(-s.bytes)
}

func (s *state) holdRow(sign int, row pipe.Row) { s.hold(sign, row.Size()+4*row.Len()) }

func (s *state) withinBudget(out *pipe.Output) error {
	if b := s.budget; b != nil && b.used > b.Bytes && !out.Replaying() {
		return b.exceeded()
	}
	return nil
}

func (b *Budget) exceeded() error {
	return pipe.Usagef("%w: its state is over the limit of %d bytes; use shorter windows or fewer groups",
		ErrBudget, b.Bytes)
}

// signOf returns +1 for a tuple that enters, and −1 for one that leaves.
func signOf(stamp pipe.Stamp) int {
	if stamp.Retract {
		return -1
	}
	return 1
}

// rejections rejects faulty tuples. The deletion of a tuple whose insertion was rejected is dropped without a report.
//
// The number of such insertions is keyed state, so that a filter or a projection need not be pipe.Stateful.
type rejections struct{ relation bool }

func (r rejections) reject(t *expr.Tuple, fault *pipe.DataError, out *pipe.Output) error {
	const key = "rejected"
	if !r.relation || out.Replaying() {
		return out.Reject(t.Row, fault)
	}
	var entered int
	describe := func(c *pipe.Codec) { pipe.CodeInt(c, &entered) }
	_, err := out.Load(key, func(saved []byte) error { return pipe.Decode(saved, describe) })
	if err != nil {
		return err
	}
	entered += signOf(t.Stamp)
	if entered > 0 {
		out.Save(key, pipe.Encode(nil, describe))
	} else {
		out.Save(key, nil)
	}
	if t.Stamp.Retract && entered >= 0 {
		return nil
	}
	return out.Reject(t.Row, fault)
}

// rejectUnmatched rejects a deletion that matches no earlier insertion.
func rejectUnmatched(row pipe.Row, stamp pipe.Stamp, out *pipe.Output) error {
	return out.Reject(row, unmatchedError(stamp))
}

func unmatchedError(stamp pipe.Stamp) *pipe.DataError {
	cause := errors.New("this row withdraws one that the relation does not hold")
	return &pipe.DataError{Place: stamp.Place, Column: pipe.OpColumn, Cause: cause}
}

// instants is embedded in an operator that emits only once all the changes of an instant have arrived. A relation
// without timestamps is a single instant, which ends with its input or at the first time mark from another input.
type instants struct {
	order    pipe.Order
	now      pipe.Time
	untimed  bool
	onlyLast bool // emit only at the very end, so that the input's order does not matter
	emit     func(out *pipe.Output) error
}

func newInstants(schema pipe.Schema, emit func(*pipe.Output) error) instants {
	return instants{order: pipe.NewOrder(schema), now: pipe.NoTime, untimed: schema.Clock == pipe.NoClock, emit: emit}
}

func (c *instants) checkpointInstants(codec *pipe.Codec) {
	codec.Order(&c.order)
	pipe.CodeInt(codec, &c.now)
}

// admit advances to the time of tuple i of an operator's only input. It rejects a tuple out of order and returns false.
func (c *instants) admit(batch *pipe.Batch, i int, out *pipe.Output) (bool, error) {
	if c.untimed || c.onlyLast {
		return true, nil
	}
	t, fault := c.order.Admit(batch, i)
	if fault != nil {
		return false, out.Reject(batch.Row(i), fault)
	}
	err := c.reach(t, out)
	return err == nil, err
}

// reach ends the current instant if t is later. Tuples without a time belong to the first instant.
func (c *instants) reach(t pipe.Time, out *pipe.Output) (err error) {
	if t > c.now && c.now != pipe.NoTime {
		err = c.emit(out)
	}
	c.now = max(c.now, t)
	return err
}

// Advance implements pipe.Advancer.
func (c *instants) Advance(mark pipe.Mark, out *pipe.Output) (err error) {
	switch {
	case c.onlyLast:
		return nil
	case c.untimed:
		err = c.emit(out)
	default:
		c.order.Advance(mark.Time)
		err = c.reach(mark.Time, out)
	}
	out.Mark(mark)
	return err
}

// EndInput implements pipe.InputEnder. It emits what a file has changed before the file is recorded as done.
func (c *instants) EndInput(_ *pipe.Input, out *pipe.Output) error {
	if c.now == pipe.NoTime {
		return nil
	}
	return c.emit(out)
}

// Finish implements pipe.Finisher.
func (c *instants) Finish(out *pipe.Output) error { return c.emit(out) }

// keyTypes gives the types by which the cells of each column are compared.
func keyTypes(schema pipe.Schema) []pipe.Type {
	types := make([]pipe.Type, len(schema.Columns))
	for i, column := range schema.Columns {
		types[i] = expr.TypeOf(column)
	}
	return types
}

// appendValueKey appends a hash key of a row's cells, except the timestamp, which is not part of a tuple's value.
func appendValueKey(key []byte, row pipe.Row, types []pipe.Type, timestamp int) []byte {
	for i, declared := range types {
		if i != timestamp {
			key = expr.AppendCellKey(key, row.Cell(i), declared)
		}
	}
	return key
}
