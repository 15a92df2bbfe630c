// Package relational holds the operators of continuous queries. All are incremental: each does work
// for the tuples that enter or leave a relation, and none for those that stay.
package relational

import (
	"errors"

	"orbpipe/ops/internal/query/expr"
	"orbpipe/pipe"
)

// ErrBudget is the failure of operators that hold more than their Budget.
var ErrBudget = errors.New("the query holds too much")

// Budget bounds the memory that some operators of one graph hold together.
type Budget struct {
	Bytes int
	used  int
}

// state is embedded in an operator, to count what it holds.
type state struct {
	budget *Budget
	count  int
}

// overhead is a generous guess at the bytes that the structures around one tuple take.
const overhead = 160

// Limit charges what the operator holds to a budget.
func (s *state) Limit(budget *Budget) { s.budget = budget }

// Size implements pipe.Sizer.
func (s *state) Size() int { return s.count }

// hold counts one more thing of some bytes, or for a sign of −1 one fewer.
func (s *state) hold(sign, bytes int) {
	if s.count += sign; s.budget != nil {
		s.budget.used += sign * (bytes + overhead)
	}
}

// grow counts more bytes, or fewer, in a thing that is held already.
func (s *state) grow(bytes int) {
	if s.budget != nil {
		s.budget.used += bytes
	}
}

func (s *state) holdRow(sign int, row pipe.Row) { s.hold(sign, row.Size()+4*row.Len()) }

func (s *state) withinBudget() error {
	if b := s.budget; b != nil && b.used > b.Bytes {
		return b.exceeded()
	}
	return nil
}

func (b *Budget) exceeded() error {
	return pipe.Usagef("%w: its state is over the limit of %d bytes; use shorter windows or fewer groups", ErrBudget, b.Bytes)
}

// warnIfFailed owns up to what no operator here can do: undo the part of an input that it has taken in.
func warnIfFailed(input *pipe.Input, out *pipe.Output) {
	if input.Failure != nil {
		out.Warn(input.Name + " has failed, but any rows read before its fault still count in windows, groups and joins; --bad-rows avoids this")
	}
}

// signOf gives +1 for a tuple that enters, and −1 for one that leaves.
func signOf(stamp pipe.Stamp) int {
	if stamp.Retract {
		return -1
	}
	return 1
}

// refusals rejects faulty tuples. One that was refused as it entered a relation is not reported again as it leaves.
type refusals struct{ entered int }

func (r *refusals) reject(t *expr.Tuple, fault *pipe.DataError, out *pipe.Output) error {
	if t.Stamp.Retract && r.entered > 0 {
		r.entered--
		return nil
	}
	if !t.Stamp.Retract {
		r.entered++
	}
	return out.Reject(t.Row, fault)
}

// rejectStray refuses a "-" tuple that has no "+" before it.
func rejectStray(row pipe.Row, stamp pipe.Stamp, out *pipe.Output) error {
	return out.Reject(row, strayError(stamp))
}

func strayError(stamp pipe.Stamp) *pipe.DataError {
	return &pipe.DataError{Place: stamp.Place, Column: pipe.OpColumn, Cause: errors.New("this row withdraws one that the relation does not hold")}
}

// instants is embedded in an operator that reports once all the changes of an instant are in. A
// relation without a clock is one instant, which ends with its input or when another input's time starts.
type instants struct {
	order    pipe.Order
	now      pipe.Time
	timeless bool
	onlyLast bool // report only at the very end, so that order does not matter
	report   func(out *pipe.Output) error
}

func newInstants(schema pipe.Schema, report func(*pipe.Output) error) instants {
	return instants{order: pipe.NewOrder(schema), now: pipe.NoTime, timeless: schema.Clock == pipe.NoClock, report: report}
}

// admit moves on to the time of tuple i of an only input, or refuses the tuple and gives false.
func (c *instants) admit(batch *pipe.Batch, i int, out *pipe.Output) (bool, error) {
	if c.timeless || c.onlyLast {
		return true, nil
	}
	t, fault := c.order.Admit(batch, i)
	if fault != nil {
		return false, out.Reject(batch.Row(i), fault)
	}
	err := c.reach(t, out)
	return err == nil, err
}

// reach ends the present instant if t is later. Tuples without a time count as of the first instant.
func (c *instants) reach(t pipe.Time, out *pipe.Output) (err error) {
	if t > c.now && c.now != pipe.NoTime {
		err = c.report(out)
	}
	c.now = max(c.now, t)
	return err
}

// Advance implements pipe.Advancer.
func (c *instants) Advance(mark pipe.Mark, out *pipe.Output) (err error) {
	switch {
	case c.onlyLast:
		return nil
	case c.timeless:
		err = c.report(out)
	default:
		c.order.Advance(mark.Time)
		err = c.reach(mark.Time, out)
	}
	out.Mark(mark)
	return err
}

// EndInput implements pipe.InputEnder: what a file caused is given before the file counts as done.
func (c *instants) EndInput(input *pipe.Input, out *pipe.Output) error {
	if warnIfFailed(input, out); c.now == pipe.NoTime {
		return nil
	}
	return c.report(out)
}

// Finish implements pipe.Finisher.
func (c *instants) Finish(out *pipe.Output) error { return c.report(out) }

// appendValueKey adds the key of a row's cells, but for its timestamp, which is no part of a tuple's value.
func appendValueKey(key []byte, row pipe.Row, columns []pipe.Column, timestamp int) []byte {
	for i := range columns {
		if i != timestamp {
			key = expr.AppendCellKey(key, row.Cell(i), columns[i].Type)
		}
	}
	return key
}
