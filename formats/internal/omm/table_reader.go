package omm

import (
	"cmp"
	"strings"

	"orbpipe/formats/internal/codec"
	"orbpipe/formats/internal/elementset"
	"orbpipe/pipe"
)

// tableReader renames and checks the rows of a table whose columns are an OMM's keywords.
type tableReader struct {
	*codec.Rows
	in          *codec.Input
	table       codec.Reader
	layout      elementset.Layout
	assumptions map[int]assumption // by column
	others      []int              // the columns that are passed on after the element set's
	frameEpoch  int                // a column, or −1
	read        pipe.Batch
}

// FromTable reads a table as element sets if its columns are an OMM's keywords. Any other table is given back.
func FromTable(table codec.Reader, in *codec.Input) (codec.Reader, error) {
	schema := table.Schema()
	r := &tableReader{in: in, table: table, assumptions: map[int]assumption{}, frameEpoch: -1}
	for f := range r.layout {
		r.layout[f] = -1
	}
	names := elementset.Columns()
	for i, name := range schema.Names() {
		if strings.EqualFold(name, frameEpochKeyword) {
			r.frameEpoch = i
		}
		if f, ok := elementset.ByKeyword(name); ok {
			r.layout[f] = i
		} else if p := assumptionOf(name); p >= 0 {
			r.assumptions[i] = assumptions[p]
		} else {
			names = append(names, strings.TrimPrefix(strings.ToLower(name), "user_defined_"))
			r.others = append(r.others, i)
		}
	}
	if l := r.layout; schema.Relation || min(l[elementset.MeanMotion], l[elementset.RAAN], l[elementset.ArgPerigee]) < 0 {
		return table, nil
	}
	var err error
	if r.Rows, err = codec.NewRows(names, nil, in.Options); err != nil {
		return nil, in.Fault(0, err)
	}
	return r, nil
}

func (r *tableReader) Read(batch *pipe.Batch) (pipe.Mark, error) {
	r.read.Reset()
	mark, ended := r.table.Read(&r.read)
	for i := range r.read.Len() {
		row := r.read.Row(i)
		if fault := r.add(batch, row, r.read.Stamp(i).Place); fault != nil {
			if err := r.in.Reject(row.AppendCSV(nil), fault); err != nil {
				return pipe.Mark{}, err
			}
		}
	}
	return mark, ended
}

func (r *tableReader) add(batch *pipe.Batch, row pipe.Row, place pipe.Place) *pipe.DataError {
	var record elementset.Record
	var err error
	for column := range row.Len() {
		if p, ok := r.assumptions[column]; ok {
			err = cmp.Or(err, p.check(string(row.Cell(column))))
		}
	}
	for f, column := range r.layout {
		err = cmp.Or(err, setField(&record, elementset.Field(f), codec.Text(row, column)))
	}
	if err = cmp.Or(err, checkComplete(&record), checkFrameEpoch(&record, codec.Text(row, r.frameEpoch))); err != nil {
		return &pipe.DataError{Place: place, Cause: err}
	}
	record.AppendTo(batch)
	for _, column := range r.others {
		batch.Append(row.Cell(column))
	}
	return r.End(batch, place)
}
