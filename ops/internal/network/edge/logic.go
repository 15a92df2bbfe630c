package edge

import (
	"bytes"
	"cmp"

	"orbpipe/ops/internal/query/expr"
	"orbpipe/pipe"
)

// Truth gives a plain condition as one of the three truth values.
func Truth(holds bool) expr.Truth { return If(holds, expr.True, expr.False) }

// If gives one of two values.
func If[T any](holds bool, then, otherwise T) T {
	if holds {
		return then
	}
	return otherwise
}

// And is false if either is, and otherwise unknown if either is.
func And(a, b expr.Truth) expr.Truth { return min(a, b) }

// Or is true if either is, and otherwise unknown if either is.
func Or(a, b expr.Truth) expr.Truth { return max(a, b) }

// Not leaves unknown as it is.
func Not(a expr.Truth) expr.Truth { return expr.True - a }

var truthCells = [...][]byte{expr.False: []byte("false"), expr.True: []byte("true")}

// TruthText gives a condition as a field of text holds it.
func TruthText(a expr.Truth) []byte { return truthCells[a] }

// Order is the outcome of comparing two values, of which one may be null.
type Order struct {
	sign  int
	known bool
}

// Numbers compares two numbers.
func Numbers(a, b expr.Number) Order { return Order{a.Compare(b), !a.IsNull() && !b.IsNull()} }

// Texts compares two texts, byte by byte.
func Texts(a, b []byte) Order { return Order{bytes.Compare(a, b), len(a) > 0 && len(b) > 0} }

// Times compares two times.
func Times(a, b pipe.Time) Order {
	return Order{cmp.Compare(a, b), a != pipe.NoTime && b != pipe.NoTime}
}

func (o Order) is(holds bool) expr.Truth { return If(o.known, Truth(holds), expr.Unknown) }

// Equal is a = b.
func (o Order) Equal() expr.Truth { return o.is(o.sign == 0) }

// Unequal is a <> b.
func (o Order) Unequal() expr.Truth { return o.is(o.sign != 0) }

// Less is a < b.
func (o Order) Less() expr.Truth { return o.is(o.sign < 0) }

// AtMost is a <= b.
func (o Order) AtMost() expr.Truth { return o.is(o.sign <= 0) }

// Greater is a > b.
func (o Order) Greater() expr.Truth { return o.is(o.sign > 0) }

// AtLeast is a >= b.
func (o Order) AtLeast() expr.Truth { return o.is(o.sign >= 0) }

// Coalesce gives a, or b if a is null.
func Coalesce(a, b expr.Number) expr.Number { return If(a.IsNull(), b, a) }

// CoalesceText gives a, or b if a is null.
func CoalesceText(a, b []byte) []byte { return If(len(a) == 0, b, a) }

// Least passes over a null.
func Least(a, b expr.Number) expr.Number {
	return If(a.IsNull() || Numbers(b, a).Less() == expr.True, b, a)
}

// Greatest passes over a null.
func Greatest(a, b expr.Number) expr.Number {
	return If(a.IsNull() || Numbers(b, a).Greater() == expr.True, b, a)
}
