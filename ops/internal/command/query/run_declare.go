package query

import (
	"fmt"
	"slices"

	"orbpipe/ops/internal/query/expr"
	"orbpipe/pipe"
)

// declare gives a stream the columns of a table, and refuses a tuple whose cells are not of their types.
type declare struct {
	table  *table
	byName bool // for a source; a view's columns go by position

	positions []int
	checked   []int // the table's columns whose types do not follow from the input's
	reordered bool
}

func (d *declare) Open(inputs []pipe.Schema) ([]pipe.Schema, error) {
	in, t := inputs[0], d.table
	if !d.byName && len(in.Columns) != len(t.columns) {
		return nil, t.name.Pos.Usagef("%s has %d columns, but its query gives %d", t.name.Text, len(t.columns), len(in.Columns))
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

func (d *declare) Push(_ int, batch *pipe.Batch, out *pipe.Output) error {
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

func (d *declare) check(row pipe.Row, place pipe.Place) *pipe.DataError {
	for _, i := range d.checked {
		column, cell := d.table.columns[i], row.Cell(d.positions[i])
		if len(cell) == 0 {
			continue
		}
		number, ok := expr.ParseNumber(cell)
		if _, whole := number.Int(); !ok || !whole && column.Type == pipe.Integer {
			return &pipe.DataError{Place: place, Column: column.Name, Cause: fmt.Errorf("%.60q is not of type %s", cell, expr.TypeName(column.Type))}
		}
	}
	return nil
}

// abreast passes each table's tuples on by itself, in step with the others', so that a script has one clock.
type abreast struct{ tables []*table }

func (a abreast) Open(inputs []pipe.Schema) ([]pipe.Schema, error) {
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

func (abreast) Push(input int, batch *pipe.Batch, out *pipe.Output) error {
	out.Pass(input, batch, 0, batch.Len())
	return nil
}
