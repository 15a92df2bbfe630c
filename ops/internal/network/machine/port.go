package machine

import (
	"context"
	"fmt"

	"orbpipe/ops/internal/network"
	"orbpipe/ops/internal/network/edge"
	"orbpipe/ops/internal/query/expr"
	"orbpipe/pipe"
)

// Port is the operator that makes items of a type from the tuples of a stream. It gives each value its one spelling.
type Port struct {
	*network.Port
	// Ordered holds the items to the order of their times.
	Ordered bool

	columns []int
	schema  pipe.Schema
	order   pipe.Order
	item    pipe.Batch
}

// Reopens implements pipe.Reopener.
func (*Port) Reopens() bool { return true }

// Open implements pipe.Operator.
func (p *Port) Open(inputs []pipe.Schema) ([]pipe.Schema, error) {
	if inputs[0].Relation {
		return nil, fmt.Errorf("port %s: %w", p.Name, edge.ErrNotAStream)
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

// Push implements pipe.Operator.
func (p *Port) Push(_ int, batch *pipe.Batch, out *pipe.Output) error {
	for i := range batch.Len() {
		row, place := batch.Row(i), batch.Stamp(i).Place
		place.Sender = 0 // the items of all senders are one stream
		if t, fault := p.read(row, place); fault == nil {
			out.Next().AppendRow(p.item.Row(0), pipe.Stamp{Time: t, Place: place})
		} else if err := out.Reject(row, fault); err != nil {
			return err
		}
	}
	return nil
}

// read makes the item, and gives the time at which it takes effect.
func (p *Port) read(row pipe.Row, place pipe.Place) (pipe.Time, *pipe.DataError) {
	p.item.Reset()
	for i, field := range p.Type.Fields {
		cell, err := appendValue(p.item.BeginCell(), row.Cell(p.columns[i]), field.Kind)
		if err != nil {
			return pipe.NoTime, &pipe.DataError{Place: place, Column: field.Name, Cause: err}
		}
		p.item.EndCell(cell)
	}
	stamp, at := pipe.Stamp{Time: pipe.NoTime, Place: place}, p.schema.TimeIndex()
	if at >= 0 {
		var err error
		if stamp.Time, err = edge.ParseStamp(p.schema.Clock, row.Cell(p.columns[at])); err != nil {
			return pipe.NoTime, &pipe.DataError{Place: place, Column: p.schema.Timestamp, Cause: err}
		}
	}
	if p.item.EndRow(stamp); at >= 0 && p.Ordered {
		t, fault := p.order.Admit(&p.item, 0)
		if fault != nil {
			fault.Cause = edge.ErrOutOfOrder
		}
		return t, fault
	}
	return stamp.Time, nil
}

// Advance implements pipe.Advancer.
func (p *Port) Advance(mark pipe.Mark, out *pipe.Output) error {
	if p.Ordered && p.schema.Clock != pipe.NoClock {
		p.order.Advance(mark.Time)
		out.Mark(mark)
	}
	return nil
}

func appendValue(dst, cell []byte, kind network.Kind) ([]byte, error) {
	var number expr.Number
	var err error
	switch kind {
	case network.Text:
		return append(dst, cell...), nil
	case network.Time:
		t, err := edge.ParseTime(cell)
		return pipe.ISO.Append(dst, t), err
	case network.Integer:
		number, err = edge.ParseInteger(cell)
	default:
		number, err = edge.ParseDouble(cell)
	}
	if edge.IsShortest(cell) {
		return append(dst, cell...), err
	}
	return number.Append(dst), err
}

// Unbroken is a source without the ends of its inputs, which would also end what other ports have begun.
type Unbroken struct{ pipe.Source }

// Run implements pipe.Source.
func (u Unbroken) Run(ctx context.Context, feed *pipe.Feed) error {
	return u.Source.Run(ctx, feed.Through(unbrokenTap{feed}))
}

type unbrokenTap struct{ *pipe.Feed }

func (t unbrokenTap) Send(batch *pipe.Batch) error {
	own := t.Batch()
	*own, *batch = *batch, *own
	return t.Feed.Send(own)
}

func (t unbrokenTap) Mark(mark pipe.Mark) error {
	if mark.Kind == pipe.EndMark && mark.Input.Failure == nil {
		return nil
	}
	return t.Feed.Mark(mark)
}
