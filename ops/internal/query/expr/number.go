package expr

import (
	"bytes"
	"cmp"
	"math"
	"math/bits"
	"strconv"

	"orbpipe/pipe"
)

// Number is the value Float+Rest. Rest is zero except in a 64-bit integer that a float64 cannot hold. NaN is null.
type Number struct{ Float, Rest float64 }

// exactBelow bounds the integers that a float64 holds without a gap.
const exactBelow = 1 << 53

// NullNumber gives null.
func NullNumber() Number { return Number{Float: math.NaN()} }

// Real gives a float64 as a number, or null for the infinities.
func Real(value float64) Number {
	if math.IsInf(value, 0) {
		return NullNumber()
	}
	return Number{Float: value}
}

// Whole gives an integer as a number.
func Whole(value int64) Number {
	rounded := float64(value)
	if rounded == 1<<63 {
		return Number{rounded, float64(value-math.MaxInt64) - 1}
	}
	return Number{rounded, float64(value - int64(rounded))}
}

// ParseNumber reads a cell that is not empty.
func ParseNumber(cell []byte) (Number, bool) {
	value, ok := pipe.ParseNumber(cell)
	if math.Abs(value) >= exactBelow && isDigits(cell) && math.Abs(value) <= 1<<63 {
		if whole, err := strconv.ParseInt(string(cell), 10, 64); err == nil {
			return Whole(whole), true
		}
	}
	return Number{Float: value}, ok
}

// isDigits tells whether a cell that is a number has neither point nor exponent.
func isDigits(number []byte) bool { return !bytes.ContainsAny(number, ".eE") }

// IsNull tells whether the number is null.
func (n Number) IsNull() bool { return math.IsNaN(n.Float) }

// Int gives the number as an integer, if it is one.
func (n Number) Int() (int64, bool) {
	switch {
	case n.Float == 1<<63 && n.Rest < 0:
		return math.MaxInt64 + int64(n.Rest+1), true
	case n.Float >= -1<<63 && n.Float < 1<<63 && n.Float == math.Trunc(n.Float):
		return int64(n.Float) + int64(n.Rest), true
	default:
		return 0, false
	}
}

// Append writes the number as a cell.
func (n Number) Append(dst []byte) []byte {
	if math.Abs(n.Float) >= exactBelow {
		if whole, ok := n.Int(); ok {
			return strconv.AppendInt(dst, whole, 10)
		}
	}
	return pipe.AppendNumber(dst, n.Float)
}

// Compare orders two numbers that are not null.
func (n Number) Compare(other Number) int {
	switch {
	case n.Float < other.Float:
		return -1
	case n.Float > other.Float:
		return 1
	default:
		return cmp.Compare(n.Rest, other.Rest)
	}
}

// Negative is -n.
func (n Number) Negative() Number { return Number{-n.Float, -n.Rest} }

func bothWhole(a, b Number) (x, y int64, ok bool) {
	x, first := a.Int()
	y, second := b.Int()
	return x, y, first && second
}

// Plus is n + other.
func (n Number) Plus(other Number) Number {
	sum := n.Float + other.Float
	if math.Abs(sum) < exactBelow && n.Rest == 0 && other.Rest == 0 {
		return Number{Float: sum}
	}
	if x, y, ok := bothWhole(n, other); ok && (x+y > x) == (y > 0) {
		return Whole(x + y)
	}
	return Real(sum)
}

// Minus is n - other.
func (n Number) Minus(other Number) Number { return n.Plus(other.Negative()) }

// Times is n * other.
func (n Number) Times(other Number) Number {
	product := n.Float * other.Float
	if math.Abs(product) < exactBelow {
		return Number{Float: product}
	}
	if x, y, ok := bothWhole(n, other); ok {
		if high, low := bits.Mul64(uint64(max(x, -x)), uint64(max(y, -y))); high == 0 && low <= math.MaxInt64 {
			return Whole(x * y)
		}
	}
	return Real(product)
}

// Over is n / other.
func (n Number) Over(other Number) Number {
	if math.Abs(n.Float) >= exactBelow {
		if x, y, ok := bothWhole(n, other); ok && y != 0 && y != -1 && x%y == 0 {
			return Whole(x / y)
		}
	}
	return Real(n.Float / other.Float)
}

// WholeOver is n / other between integers, which truncates.
func (n Number) WholeOver(other Number) Number {
	if x, y, ok := bothWhole(n, other); ok && y != 0 && y != -1 {
		return Whole(x / y)
	}
	quotient := n.Over(other)
	return Number{math.Trunc(quotient.Float), quotient.Rest}
}

// Modulo is n % other. It has the sign of n, as in SQL.
func (n Number) Modulo(other Number) Number {
	if x, y, ok := bothWhole(n, other); ok && y != 0 {
		return Whole(x % y)
	}
	return Real(math.Mod(n.Float, other.Float))
}

// Power is n ^ other.
func (n Number) Power(other Number) Number {
	if n.IsNull() || other.IsNull() {
		return NullNumber()
	}
	return Real(math.Pow(n.Float, other.Float))
}
