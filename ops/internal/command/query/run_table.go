package query

import (
	"fmt"
	"slices"

	"orbpipe/ops/internal/query/expr"
	"orbpipe/pipe"
)

// tableTypes applies the declared columns of a table to a stream, and rejects a tuple whose cells have other types.
type tableTypes struct {
	table  *scriptTable
	byName bool // a source's columns are matched by name, and a view's by position

	positions []int
	checked   []int // the columns whose cells must be checked, as the input's type does not guarantee them
	reordered bool
}

func (d *tableTypes) Open(inputs []pipe.Schema) ([]pipe.Schema, error) {
	in, t := inputs[0], d.table
	if !d.byName && len(in.Columns) != len(t.columns) {
		return nil, t.name.Pos.Usagef("%s has %d columns, but its query gives %d", t.name.Text, len(t.columns),
			len(in.Columns))
	}
	if d.byName && in.Relation && !t.relation {
		return nil, t.name.Pos.Errorf("%s is registered as a stream, but its source is a relation", t.name.Text)
	}
	d.positions, d.checked, d.reordered = nil, nil, len(in.Columns) != len(t.columns)
	for i, column := range t.columns {
		position := i
		if d.byName {
			var err error
			if position, err = in.Find(column.Name); err != nil {
				return nil, t.name.Pos.Errorf("in the source of %s, %w", t.name.Text, err)
			}
		}
		d.positions, d.reordered = append(d.positions, position), d.reordered || position != i
		if given := in.Columns[position].Type; column.Type != pipe.Text && (given == pipe.Untyped || given > column.Type) {
			d.checked = append(d.checked, i)
		}
	}
	return []pipe.Schema{{Columns: t.columns, Clock: in.Clock.Exact(), Relation: in.Relation}}, nil
}

func (d *tableTypes) Push(_ int, batch *pipe.Batch, out *pipe.Output) error {
	for i := range batch.Len() {
		row, stamp := batch.Row(i), batch.Stamp(i)
		if fault := d.check(row, stamp.Place); fault != nil {
			if err := out.Reject(row, fault); err != nil {
				return err
			}
			continue
		}
		to := out.Next()
		if !d.reordered {
			to.AppendRow(row, stamp)
			continue
		}
		for _, position := range d.positions {
			to.Append(row.Cell(position))
		}
		to.EndRow(stamp)
	}
	return nil
}

func (d *tableTypes) check(row pipe.Row, place pipe.Place) *pipe.DataError {
	for _, i := range d.checked {
		column, cell := d.table.columns[i], row.Cell(d.positions[i])
		if len(cell) == 0 {
			continue
		}
		number, ok := expr.ParseNumber(cell)
		if _, whole := number.Int(); !ok || !whole && column.Type == pipe.Integer {
			cause := fmt.Errorf("%.60q is not of type %s", cell, expr.TypeName(column.Type))
			return &pipe.DataError{Place: place, Column: column.Name, Cause: cause}
		}
	}
	return nil
}

// tableMerge passes each table's tuples to an output of their own. As one operator with several inputs, it has the
// runner merge them in time order, so that a script has one clock.
type tableMerge struct{ tables []*scriptTable }

func (a tableMerge) Open(inputs []pipe.Schema) ([]pipe.Schema, error) {
	outputs := slices.Clone(inputs)
	clock := slices.MaxFunc(inputs, func(a, b pipe.Schema) int { return int(a.Clock) - int(b.Clock) }).Clock
	for i, in := range inputs {
		if len(in.Columns) == 0 { // its file is empty
			outputs[i] = a.tables[i].schema()
			outputs[i].Clock = clock
		}
	}
	return outputs, nil
}

func (tableMerge) Push(input int, batch *pipe.Batch, out *pipe.Output) error {
	out.Pass(input, batch, 0, batch.Len())
	return nil
}
