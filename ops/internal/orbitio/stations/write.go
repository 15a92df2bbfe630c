package stations

import (
	"slices"
	"strings"

	"orbpipe/pipe"
)

// Schema gives the file's columns, and after them those of more that it lacks.
func (t *Table) Schema(more ...string) pipe.Schema {
	names := t.records[0].Columns()
	for _, name := range more {
		if !slices.ContainsFunc(names, func(own string) bool { return strings.EqualFold(own, name) }) {
			names = append(names, name)
		}
	}
	return pipe.NewSchema(names...)
}

// AppendRow adds the row of the i-th station as the file has it, in the columns of a Schema, but with some numbers
// changed. Those are by the names of their columns, in lower case.
func (t *Table) AppendRow(batch *pipe.Batch, schema pipe.Schema, i int, changed map[string]float64) {
	for _, name := range schema.Names() {
		if value, ok := changed[strings.ToLower(name)]; ok {
			batch.AppendNumber(value)
		} else {
			batch.AppendString(t.records[i].Cell(name))
		}
	}
	batch.EndRow(pipe.Stamp{Time: pipe.NoTime, Place: t.records[i].Place})
}
