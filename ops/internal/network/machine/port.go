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

var (
	errNotAStream = errors.New("this is a relation, and not a stream; pass it through istream first")
	errOutOfOrder = errors.New(`the item is out of order; sort the stream, or give the network ORDER="arrival"`)
)

// portReader is the operator that turns the tuples of a stream into items of a port's type.
type portReader struct {
	*network.Port
	ordered bool // refuse an item that is earlier than the one before

	columns []int // the input's column for each field
	schema  pipe.Schema
	order   pipe.Order
	item    pipe.Batch
}

func (*portReader) Reopens() bool { return true }

func (p *portReader) Open(inputs []pipe.Schema) ([]pipe.Schema, error) {
	if inputs[0].Relation {
		return nil, fmt.Errorf("port %s: %w", p.Name, errNotAStream)
	}
	if p.columns == nil {
		p.schema = p.Type.Wire()
		p.order, p.columns = pipe.NewOrder(p.schema), make([]int, len(p.Type.Fields))
	}
	for i, field := range p.Type.Fields {
		var err error
		if p.columns[i], err = inputs[0].Find(field.Name); err != nil {
			return nil, fmt.Errorf("port %s: %w", p.Name, err)
		}
	}
	return []pipe.Schema{p.schema}, nil
}

func (p *portReader) Push(_ int, batch *pipe.Batch, out *pipe.Output) error {
	for i := range batch.Len() {
		row, place := batch.Row(i), batch.Stamp(i).Place
		place.Sender = 0 // the items of all senders are one stream
		t, fault := p.read(row, place)
		if fault == nil {
			out.Next().AppendRow(p.item.Row(0), pipe.Stamp{Time: t, Place: place})
		} else if err := out.Reject(row, fault); err != nil {
			return err
		}
	}
	return nil
}

// read makes the item in p.item, and gives the time at which it takes effect.
func (p *portReader) read(row pipe.Row, place pipe.Place) (pipe.Time, *pipe.DataError) {
	p.item.Reset()
	for i, field := range p.Type.Fields {
		cell, err := appendCanonical(p.item.BeginCell(), row.Cell(p.columns[i]), field.Kind)
		if err != nil {
			return pipe.NoTime, &pipe.DataError{Place: place, Column: field.Name, Cause: err}
		}
		p.item.EndCell(cell)
	}
	stamp, at := pipe.Stamp{Time: pipe.NoTime, Place: place}, p.schema.TimeIndex()
	if at >= 0 {
		var err error
		if stamp.Time, err = parseTime(p.schema.Clock, row.Cell(p.columns[at])); err != nil {
			return pipe.NoTime, &pipe.DataError{Place: place, Column: p.schema.Timestamp, Cause: err}
		}
	}
	p.item.EndRow(stamp)
	if at >= 0 && p.ordered {
		t, fault := p.order.Admit(&p.item, 0)
		if fault != nil {
			fault.Cause = errOutOfOrder
		}
		return t, fault
	}
	return stamp.Time, nil
}

func (p *portReader) Advance(mark pipe.Mark, out *pipe.Output) error {
	if p.ordered && p.schema.Clock != pipe.NoClock {
		p.order.Advance(mark.Time)
		out.Mark(mark)
	}
	return nil
}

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
