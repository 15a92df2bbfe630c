package machine

import (
	"bytes"
	"errors"
	"fmt"
	"unicode/utf8"

	"orbpipe/ops/internal/network"
	"orbpipe/ops/internal/query/expr"
	"orbpipe/pipe"
)

// appendCanonical checks a cell against the kind of its field, and appends its value in the one form that orbpipe
// writes. Equal values then have equal bytes, so that indexes need not parse them.
func appendCanonical(dst, cell []byte, kind network.Kind) ([]byte, error) {
	switch {
	case len(cell) == 0, kind == network.Text && utf8.Valid(cell):
		return append(dst, cell...), nil
	case kind == network.Text:
		return dst, errors.New("the text is not UTF-8")
	case kind == network.Time:
		t, err := parseTime(pipe.ISO, cell)
		return pipe.ISO.Append(dst, t), err
	}
	number, ok := expr.ParseNumber(cell)
	if !ok {
		return dst, fmt.Errorf("%.60q is not a number", cell)
	}
	if _, whole := number.Int(); kind == network.Integer && !whole {
		return dst, fmt.Errorf("%.60q is not an integer", cell)
	}
	if looksCanonical(cell) {
		return append(dst, cell...), nil
	}
	return number.Append(dst), nil
}

func parseTime(clock pipe.Clock, cell []byte) (pipe.Time, error) {
	t, err := clock.Parse(cell)
	if err != nil {
		return t, fmt.Errorf("%.60q is not a time: %w", cell, err)
	}
	return t, nil
}

// looksCanonical tells that a valid number would be written just as it stands, which saves writing it. It has no
// exponent, no leading or trailing zero, and few enough digits for a float64 to keep them all.
func looksCanonical(cell []byte) bool {
	const exactDigits = 15
	digits := bytes.TrimPrefix(cell, []byte("-"))
	if len(digits) == 0 || len(digits) > exactDigits || digits[0] < '1' || digits[0] > '9' {
		return false
	}
	hasPoint := false
	for _, c := range digits {
		if c > '9' {
			return false
		}
		hasPoint = hasPoint || c == '.'
	}
	return !hasPoint || digits[len(digits)-1] > '0'
}
