package expr

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"math"
	"strconv"
	"time"

	"orbpipe/ops/internal/query/timetext"
	"orbpipe/pipe"
)

// Class says whether an untyped cell holds a number, a time or text.
type Class uint8

// The classes, in the order in which min and max rank them.
const (
	NumberClass Class = iota
	TimeClass
	TextClass
)

// Value is a parsed cell that is not null.
type Value struct {
	Class  Class
	Number Number // or the nanoseconds of a time
	Text   []byte
}

// Read classifies a cell that is not empty.
func (v *Value) Read(cell []byte) {
	v.Text = cell
	if t, ok := cellTime(cell); ok {
		v.Class, v.Number = TimeClass, Whole(int64(t))
		return
	}
	if cell[0] <= '9' {
		if number, ok := ParseNumber(cell); ok {
			v.Class, v.Number = NumberClass, number
			return
		}
	}
	v.Class, v.Number = TextClass, Number{}
}

func cellTime(cell []byte) (pipe.Time, bool) {
	if len(cell) < len("2013-11-22T09:30:49") || cell[10] != 'T' {
		return pipe.NoTime, false
	}
	t, err := pipe.ISO.Parse(cell)
	return t, err == nil
}

// cellDate reads the other forms of a time that people type, such as a date alone.
func cellDate(cell []byte) (pipe.Time, bool) {
	if len(cell) < len(time.DateOnly) || cell[4] != '-' {
		return pipe.NoTime, false
	}
	t, err := timetext.Parse(string(cell))
	return t, err == nil
}

// Compare is a total order: by class, then by value, and then by spelling.
func (v *Value) Compare(other *Value) int {
	if v.Class != other.Class {
		return cmp.Compare(v.Class, other.Class)
	}
	if order := v.compareValue(other); order != 0 {
		return order
	}
	return bytes.Compare(v.Text, other.Text)
}

// longFrom is the size from which an integer may be too long for a Number.
const longFrom = 1 << 63

// compareValue orders two numbers, or two times. Integers beyond 64 bits may differ although they round to one float.
func (v *Value) compareValue(other *Value) int {
	order := v.Number.Compare(other.Number)
	if order != 0 || math.Abs(v.Number.Float) < longFrom || len(v.Text) == 0 ||
		!isDigits(v.Text) && !isDigits(other.Text) {
		return order
	}
	a, b := v.longDigits(), other.longDigits()
	return cmp.Or(cmp.Compare(len(a), len(b)), bytes.Compare(a, b)) * int(signum(v.Number.Float))
}

// longDigits gives the digits of a large number, without its sign.
func (v *Value) longDigits() []byte {
	if isDigits(v.Text) {
		return bytes.TrimLeft(v.Text, "+-0")
	}
	return strconv.AppendFloat(nil, math.Abs(v.Number.Float), 'f', -1, 64)
}

// isLabel tells whether a number must be compared as text: it has leading zeros, as ids do, or is an integer too
// long to hold exactly.
func (v *Value) isLabel() bool {
	digits := v.Text
	if digits[0] == '-' || digits[0] == '+' {
		digits = digits[1:]
	}
	if len(digits) > 1 && digits[0] == '0' && digits[1]-'0' <= 9 {
		return true
	}
	return math.Abs(v.Number.Float) >= longFrom && isDigits(digits)
}

// compareCells orders two cells by value if they are of one class, and otherwise as text.
func compareCells(a, b []byte) int {
	var x, y Value
	x.Read(a)
	y.Read(b)
	if x.Class != y.Class || x.Class == TextClass {
		return bytes.Compare(a, b)
	}
	return x.compareValue(&y)
}

func equalCells(a, b []byte) bool {
	if bytes.Equal(a, b) {
		return true
	}
	var x, y Value
	x.Read(a)
	y.Read(b)
	return x.Class == y.Class && x.Number == y.Number &&
		(x.Class == TimeClass || x.Class == NumberClass && !x.isLabel() && !y.isLabel())
}

// The first byte of each part of a key.
const (
	nullTag byte = iota
	floatTag
	wholeTag
	timeTag
	textTag
)

// AppendCellKey adds a cell to a hash key. Two cells add the same bytes only if they are equal, or both null. The type
// is what TypeOf gives.
func AppendCellKey(key, cell []byte, declared pipe.Type) []byte {
	if len(cell) == 0 || declared >= pipe.Text || isShortCount(cell) {
		return appendTextKey(key, cell)
	}
	var v Value
	v.Read(cell)
	switch {
	case v.Class == TimeClass:
		nanoseconds, _ := v.Number.Int()
		return appendTimeKey(key, pipe.Time(nanoseconds))
	case v.Class == NumberClass && (declared != pipe.Untyped || !v.isLabel()):
		return appendNumberKey(key, v.Number)
	default:
		return appendTextKey(key, cell)
	}
}

// A whole number from 0 up to shortCounts is keyed by its digits, so that the commonest keys need no parsing.
const shortCounts = 1e15

// isShortCount tells whether a cell is such a number, in plain digits.
func isShortCount(cell []byte) bool {
	for _, c := range cell {
		if c-'0' > 9 {
			return false
		}
	}
	return len(cell) <= 15 && (cell[0] != '0' || len(cell) == 1)
}

func appendTextKey(key, text []byte) []byte {
	if len(text) == 0 {
		return append(key, nullTag)
	}
	return append(binary.AppendUvarint(append(key, textTag), uint64(len(text))), text...)
}

func appendTimeKey(key []byte, t pipe.Time) []byte {
	if t == pipe.NoTime {
		return append(key, nullTag)
	}
	return binary.LittleEndian.AppendUint64(append(key, timeTag), uint64(t))
}

func appendNumberKey(key []byte, n Number) []byte {
	switch {
	case n.IsNull():
		return append(key, nullTag)
	case n.Float >= 0 && n.Float < shortCounts && n.Float == math.Trunc(n.Float):
		var digits [15]byte
		return appendTextKey(key, strconv.AppendInt(digits[:0], int64(n.Float), 10))
	case n.Rest != 0:
		whole, _ := n.Int()
		return binary.LittleEndian.AppendUint64(append(key, wholeTag), uint64(whole))
	default:
		return binary.LittleEndian.AppendUint64(append(key, floatTag), math.Float64bits(n.Float))
	}
}

// IsNullKey tells whether what a Key added stands for null.
func IsNullKey(part []byte) bool { return part[0] == nullTag }
