// Package parquet reads and writes Parquet files.
package parquet

import (
	"errors"
	"fmt"
	"io"
	"slices"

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

var (
	errManyValues = errors.New("the rows hold over two million values each")
	errLongRow    = errors.New("the row is longer than the limit of 16 MiB")
)

type reader struct {
	*normal.Table
	in      *codec.Input
	copied  spool.Buffer // the input, where that cannot be read at any offset
	columns []*shape
	flat    bool // no column is nested
	record  record
	file    *parquet.File
	groups  []int // those with rows that are still to be opened
	rows    parquet.Rows
	left    int64 // of those rows
	values  []parquet.Row
	pending []parquet.Row // those of the values that are not yet cells
	cells   pipe.Batch    // of the rows last fetched
	next    int           // the first of them still to be given
	count   int
	ended   error
}

// guarded reports any error of f, but a DataError, as damage to the file. It recovers, since the library panics on some files.
func guarded(in *codec.Input, f func() error) (err error) {
	defer func() {
		if fault := recover(); fault != nil {
			err = fmt.Errorf("%v", fault)
		}
		if _, placed := errors.AsType[*pipe.DataError](err); err != nil && !placed {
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
			names, unreadable = r.takeColumns(file)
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

func (r *reader) takeColumns(file *parquet.File) (names []string, err error) {
	walk := schemaWalk{elements: file.Metadata().Schema, local: len(r.in.Options.Unit) > 0}
	for _, element := range walk.elements {
		walk.local = walk.local || normal.IsZoneColumn(element.Name)
	}
	root, err := walk.shapeOf(file.Root(), 0)
	if err != nil {
		return nil, err
	}
	for i, group := range file.Metadata().RowGroups {
		if group.NumRows != 0 {
			r.groups = append(r.groups, i)
		}
	}
	r.file = file
	r.columns, r.record = root.children, make(record, walk.leaves)
	r.flat = !slices.ContainsFunc(r.columns, func(s *shape) bool { return !s.isFlat() })
	for _, column := range r.columns {
		names = append(names, column.name)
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

// openGroup starts the next row group. The library holds every value of the rows that it is asked for, however well
// they were packed, so long lists are read a few rows at a time.
func (r *reader) openGroup() (err error) {
	const mostValues = 2 << 20
	group := &r.file.Metadata().RowGroups[r.groups[0]]
	perRow := 1.0
	for i := range group.Columns {
		perRow += max(float64(group.Columns[i].MetaData.NumValues)/float64(group.NumRows), 0)
	}
	if perRow > mostValues {
		return &pipe.DataError{Place: r.in.Place(r.count + 1), Cause: errManyValues}
	}
	r.values = r.values[:min(int(mostValues/perRow), normal.SampleRows)]
	r.rows, err = rowsOf(r.file, r.groups[0])
	r.groups, r.left = r.groups[1:], group.NumRows
	return err
}

func (r *reader) fetchFromGroup() error {
	if r.rows == nil {
		if err := r.openGroup(); err != nil {
			return err
		}
	}
	if len(r.pending) == 0 {
		n, err := r.rows.ReadRows(r.values)
		if err != nil && !errors.Is(err, io.EOF) {
			return err
		}
		r.pending, r.left = r.values[:n], r.left-int64(n)
	}
	if len(r.pending) == 0 {
		err := r.rows.Close()
		if r.rows = nil; r.left != 0 {
			return errors.New("it has not as many rows as its footer says")
		}
		return err
	}
	// A small file may repeat a long value in every row, so not all of them become cells at once.
	for ; len(r.pending) > 0 && r.cells.Size() < codec.MaxLineBytes; r.pending = r.pending[1:] {
		r.count++
		if err := r.appendRow(r.pending[0]); err != nil {
			return err
		}
	}
	return nil
}

func (r *reader) appendRow(row parquet.Row) error {
	limit, flat := r.cells.Size()+codec.MaxLineBytes, r.flat && len(row) == len(r.columns)
	if !flat {
		r.record.fill(row)
		if slices.ContainsFunc(r.record, func(values []parquet.Value) bool { return len(values) == 0 }) {
			return errors.New("its columns differ in length")
		}
	}
	for i, column := range r.columns {
		cell := r.cells.BeginCell()
		if !flat {
			cell = r.record.appendCell(cell, column, limit)
		} else if !row[i].IsNull() {
			cell = column.add(cell, row[i])
		}
		if len(cell) > limit {
			return &pipe.DataError{Place: r.in.Place(r.count), Cause: errLongRow}
		}
		r.cells.EndCell(cell)
	}
	r.cells.EndRow(pipe.Stamp{Place: r.in.Place(r.count)})
	return nil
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
