// Package parquet reads and writes Parquet files with flat columns.
package parquet

import (
	"errors"
	"fmt"
	"io"

	"github.com/parquet-go/parquet-go"

	"orbpipe/formats/internal/codec"
	"orbpipe/formats/internal/normal"
	"orbpipe/formats/internal/spool"
	"orbpipe/pipe"
)

// Format is Parquet. The byte after PAR1 starts the first page's header, and tells it from a CSV header.
var Format = codec.Format{
	Name:       "parquet",
	Extensions: []string{".parquet"},
	Magic:      "PAR1\x15",
	NewReader:  newReader,
	NewWriter:  newWriter,
}

type reader struct {
	*normal.Table
	in        *codec.Input
	copied    spool.Buffer // the input, where that cannot be read at any offset
	appenders []appender
	groups    []parquet.RowGroup // still to be opened
	rows      parquet.Rows
	left      int64 // of those rows
	values    []parquet.Row
	cells     pipe.Batch // of the rows last fetched
	next      int        // the first of them still to be given
	count     int
	ended     error
}

// guarded reports any error of f as damage to the file. It recovers, since the library panics on some files.
func guarded(in *codec.Input, f func() error) (err error) {
	defer func() {
		if fault := recover(); fault != nil {
			err = fmt.Errorf("%v", fault)
		}
		if err != nil {
			// An early end of the file must not pass for io.EOF.
			err = in.Fault(0, errors.New("the Parquet file is damaged or cut short: "+err.Error()))
		}
	}()
	return f()
}

func newReader(in *codec.Input) (codec.Reader, error) {
	r := &reader{in: in, values: make([]parquet.Row, normal.SampleRows), copied: spool.Buffer{Memory: mostInMemory}}
	content := in.File
	if content == nil { // the schema is at the end
		if _, err := io.Copy(&r.copied, in.Bytes); err != nil {
			return nil, in.Fault(0, errors.New(err.Error())) // a missing TMPDIR must not pass for a missing input
		}
		content = r.copied.Section(0, r.copied.Len())
	}
	var names []string
	var unreadable error
	if err := guarded(in, func() error {
		file, err := open(content)
		if err == nil {
			r.groups = file.RowGroups()
			names, unreadable = r.takeColumns(file.Schema())
		}
		return err
	}); err != nil {
		return nil, err
	} else if unreadable != nil {
		return nil, in.Fault(0, unreadable)
	}
	r.fetch()
	var err error
	r.Table, err = normal.New(in, normal.Header{Names: names, Sample: &r.cells})
	return r, err
}

func (r *reader) takeColumns(schema *parquet.Schema) (names []string, err error) {
	for _, field := range schema.Fields() {
		if !field.Leaf() || field.Repeated() {
			return nil, fmt.Errorf("column %q holds lists or records; only flat columns can be read", field.Name())
		}
		add := appenderOf(field.Type())
		if add == nil {
			return nil, fmt.Errorf("column %q has the type %s, which cannot be read", field.Name(), field.Type())
		}
		names, r.appenders = append(names, field.Name()), append(r.appenders, add)
	}
	if len(names) == 0 {
		return nil, errors.New("the Parquet file has no columns")
	}
	return names, nil
}

// fetch turns the next rows into cells, or sets ended.
func (r *reader) fetch() {
	r.cells.Reset()
	r.next = 0
	for r.ended == nil && r.cells.Len() == 0 {
		if r.rows == nil && len(r.groups) == 0 {
			r.ended = io.EOF
		} else {
			r.ended = guarded(r.in, r.fetchFromGroup)
		}
	}
	if r.ended != nil {
		r.cells.Reset()
		r.copied.Reset()
	}
}

func (r *reader) fetchFromGroup() error {
	if r.rows == nil {
		r.rows, r.groups, r.left = r.groups[0].Rows(), r.groups[1:], r.groups[0].NumRows()
	}
	n, err := r.rows.ReadRows(r.values)
	for _, row := range r.values[:n] {
		if len(row) != len(r.appenders) {
			return errors.New("its columns differ in length")
		}
		for i, value := range row {
			if value.IsNull() {
				r.cells.Append(nil)
			} else {
				r.cells.EndCell(r.appenders[i](r.cells.BeginCell(), value))
			}
		}
		r.count++
		r.cells.EndRow(pipe.Stamp{Place: r.in.Place(r.count)})
	}
	r.left -= int64(n)
	if errors.Is(err, io.EOF) || err == nil && n == 0 {
		err, r.rows = r.rows.Close(), nil
		if r.left != 0 {
			return errors.New("it has not as many rows as its footer says")
		}
	}
	return err
}

// Read reports a row's number where other formats report a line.
func (r *reader) Read(batch *pipe.Batch) (pipe.Mark, error) {
	for ; !batch.Full(); r.next++ {
		if r.next == r.cells.Len() {
			r.fetch()
			if r.ended != nil {
				return pipe.Mark{}, r.ended
			}
		}
		row := r.cells.Row(r.next)
		batch.AppendCells(row, 0, row.Len())
		if fault := r.EndCells(batch, r.cells.Stamp(r.next).Place); fault != nil {
			if err := r.in.Reject(row.AppendCSV(nil), fault); err != nil {
				return pipe.Mark{}, err
			}
		}
	}
	return pipe.Mark{}, nil
}
