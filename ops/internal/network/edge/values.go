// Package edge is what a generated program runs on: its ports, its outputs and the values of its items.
package edge

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"math"

	"orbpipe/ops/internal/query/expr"
	"orbpipe/pipe"
)

// ErrNotAStream is a port's refusal of a relation.
var ErrNotAStream = errors.New("this is a relation, and not a stream; pass it through istream first")

// ErrOutOfOrder is the fault of an item whose time is before that of the one ahead of it.
var ErrOutOfOrder = errors.New(`the item is out of order; sort the stream, or give the network ORDER="arrival"`)

// ParseDouble reads a cell as a number, or as null if it is empty.
func ParseDouble(cell []byte) (expr.Number, error) {
	if len(cell) == 0 {
		return expr.NullNumber(), nil
	}
	n, ok := expr.ParseNumber(cell)
	if !ok {
		return expr.NullNumber(), fmt.Errorf("%.60q is not a number", cell)
	}
	return Stored(n), nil
}

// ParseInteger is ParseDouble for a whole number.
func ParseInteger(cell []byte) (expr.Number, error) {
	n, err := ParseDouble(cell)
	if _, whole := n.Int(); !whole && !n.IsNull() {
		return expr.NullNumber(), fmt.Errorf("%.60q is not an integer", cell)
	}
	return n, err
}

// ParseTime reads a cell as ISO 8601 UTC, or as NoTime if it is empty.
func ParseTime(cell []byte) (pipe.Time, error) {
	if len(cell) == 0 {
		return pipe.NoTime, nil
	}
	return ParseStamp(pipe.ISO, cell)
}

// ParseStamp reads the timestamp of an item.
func ParseStamp(clock pipe.Clock, cell []byte) (pipe.Time, error) {
	t, err := clock.Parse(cell)
	if err != nil {
		return t, fmt.Errorf("%.60q is not a time: %w", cell, err)
	}
	return t, nil
}

// IsShortest tells, from its look alone, that the cell of a number is spelled as the number would be written.
func IsShortest(cell []byte) bool {
	const alwaysExact = 15 // digits
	digits := bytes.TrimPrefix(cell, []byte("-"))
	if len(digits) == 0 || len(digits) > alwaysExact || digits[0] < '1' || digits[0] > '9' {
		return false
	}
	point := false
	for _, c := range digits {
		if point = point || c == '.'; c > '9' {
			return false
		}
	}
	return !point || digits[len(digits)-1] > '0'
}

// Stored gives a number as a field holds it, in which zero has no sign.
func Stored(n expr.Number) expr.Number {
	if n.Float == 0 {
		return expr.Number{}
	}
	return n
}

// NumberKey appends a key that equal numbers share, as do nulls.
func NumberKey(key []byte, n expr.Number) []byte {
	if n.IsNull() {
		n = expr.NullNumber()
	}
	return binary.LittleEndian.AppendUint64(binary.LittleEndian.AppendUint64(key, math.Float64bits(n.Float+0)), uint64(int64(n.Rest)))
}

// TextKey appends a key that equal texts share.
func TextKey(key, text []byte) []byte {
	return append(binary.AppendUvarint(key, uint64(len(text))), text...)
}

// TimeKey appends a key that equal times share.
func TimeKey(key []byte, t pipe.Time) []byte { return binary.LittleEndian.AppendUint64(key, uint64(t)) }
