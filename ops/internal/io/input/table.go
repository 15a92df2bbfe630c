package input

import (
	"encoding/csv"
	"errors"
	"fmt"
	"math"
	"reflect"
	"strings"

	"github.com/gocarina/gocsv"

	"orbpipe/formats"
	"orbpipe/ops/internal/query/timetext"
	"orbpipe/pipe"
)

// Record is one row of a small table, as text.
type Record struct {
	Place  pipe.Place
	schema pipe.Schema
	cells  []string
}

// Cell gives the cell of a column that is named in any letter case, or nothing if there is no such column.
func (r Record) Cell(column string) string {
	i, err := r.schema.Find(column)
	if err != nil {
		return ""
	}
	return r.cells[i]
}

// Columns gives the names of the row's columns.
func (r Record) Columns() []string { return r.schema.Names() }

// Span gives the times in the columns start and end. An empty end gives the default.
func (r Record) Span(defaultEnd pipe.Time) (start, end pipe.Time, err error) {
	if start, err = timetext.Parse(r.Cell("start")); err != nil {
		return start, end, r.Errorf("start", "%.40q: %w", r.Cell("start"), err)
	}
	if r.Cell("end") == "" {
		return start, defaultEnd, nil
	}
	if end, err = timetext.Parse(r.Cell("end")); err != nil {
		return start, end, r.Errorf("end", "%.40q: %w", r.Cell("end"), err)
	}
	if end < start {
		return start, end, r.Errorf("end", "%s is before the start", r.Cell("end"))
	}
	return start, end, nil
}

// Errorf gives an error that names the row's file and line, and a column.
func (r Record) Errorf(column, format string, args ...any) error {
	return &pipe.DataError{Place: r.Place, Column: column, Cause: fmt.Errorf(format, args...)}
}

// ReadTable reads a small file, in any format that a stream can have, into a struct for each row. See Decode for
// the struct. The records are the same rows as text. If checkHeader is not nil, it can refuse the file's columns.
func ReadTable[T any](path string, checkHeader func(pipe.Schema) error) (rows []T, records []Record, err error) {
	if records, err = ReadRecords(path, formats.ReadOptions{}, checkHeader); err == nil {
		rows, err = Decode[T](records...)
	}
	return rows, records, err
}

// ReadRecords is ReadTable for rows that need more than one struct.
func ReadRecords(
	path string, options formats.ReadOptions, checkHeader func(pipe.Schema) error,
) (records []Record, err error) {
	var schema pipe.Schema
	err = EachRow(path, formats.Origin{Options: options}, func(header pipe.Schema) error {
		schema = header
		if checkHeader == nil {
			return nil
		}
		return checkHeader(header)
	}, func(row pipe.Row, stamp pipe.Stamp) error {
		cells := make([]string, row.Len())
		for i := range cells {
			cells[i] = strings.TrimSpace(string(row.Cell(i)))
		}
		records = append(records, Record{stamp.Place, schema, cells})
		return nil
	})
	return records, err
}

// Decode fills a flat struct from each record, by gocsv's tags. A column that is absent counts as empty.
//
// A field is a string, a Number, a Count or a Bool, since gocsv would read 010 as 8 into an int, and an empty cell as 0.
// An empty Number or Count is refused, unless its tag has a default, as in `csv:"pulses,default=1"`, or it is a pointer
// tagged omitempty. A tag such as `range:"-90 90"` gives the least and the greatest number that a cell may hold.
func Decode[T any](records ...Record) ([]T, error) {
	columns := Columns[T]()
	cells := cellTable{columns}
	for _, record := range records {
		row := make([]string, len(columns))
		for i, column := range columns {
			row[i] = record.Cell(column)
		}
		cells = append(cells, row)
	}
	var rows []T
	err := gocsv.UnmarshalDecoder(cells, &rows)
	if fault, ok := errors.AsType[*csv.ParseError](err); ok {
		record, column := records[fault.Line-2], columns[fault.Column-1] // it counts from 1, and counts the header
		if _, err := record.schema.Find(column); err != nil {
			return nil, &pipe.DataError{Place: record.Place, Cause: err}
		}
		return nil, record.Errorf(column, "%w", fault.Err)
	}
	for i, field := range reflect.VisibleFields(reflect.TypeFor[T]()) {
		least, most := math.Inf(-1), math.Inf(1)
		_, _ = fmt.Sscan(field.Tag.Get("range"), &least, &most) // without the tag, any number will do
		for j, row := range cells[1:] {
			if value, ok := pipe.ParseNumber([]byte(row[i])); ok && (value < least || value > most) {
				return nil, records[j].Errorf(columns[i], "%s is outside %g to %g", row[i], least, most)
			}
		}
	}
	return rows, err
}

// Encode gives a tuple for each struct, with the columns that Columns names.
func Encode[T any](rows ...T) (*pipe.Batch, error) {
	batch := new(pipe.Batch)
	return batch, gocsv.MarshalCSVWithoutHeaders(rows, batchWriter{batch})
}

// Columns gives the names in the csv tags of a flat struct.
func Columns[T any]() (names []string) {
	for field := range reflect.TypeFor[T]().Fields() {
		name, _, _ := strings.Cut(field.Tag.Get("csv"), ",")
		names = append(names, name)
	}
	return names
}

// cellTable is a header and its rows, as a gocsv.Decoder.
type cellTable [][]string

func (t cellTable) GetCSVRows() ([][]string, error) { return t, nil }

// batchWriter is a gocsv.CSVWriter that makes tuples.
type batchWriter struct{ batch *pipe.Batch }

func (w batchWriter) Write(cells []string) error {
	w.batch.AppendStrings(cells...)
	w.batch.EndRow(pipe.Stamp{Time: pipe.NoTime})
	return nil
}

func (batchWriter) Flush()       {}
func (batchWriter) Error() error { return nil }

// Number is a cell that holds a finite decimal number. NaN is written as an empty cell.
type Number float64

// UnmarshalCSV implements gocsv.TypeUnmarshaller.
func (n *Number) UnmarshalCSV(cell string) error {
	value, ok := pipe.ParseNumber([]byte(cell))
	switch {
	case cell == "":
		return errors.New("the cell is empty")
	case !ok:
		return fmt.Errorf("%q is not a number", cell)
	}
	*n = Number(value)
	return nil
}

// MarshalCSV implements gocsv.TypeMarshaller.
func (n Number) MarshalCSV() (string, error) { return string(pipe.AppendNumber(nil, float64(n))), nil }

// Count is a cell that holds a whole number.
type Count int

// UnmarshalCSV implements gocsv.TypeUnmarshaller.
func (c *Count) UnmarshalCSV(cell string) error {
	var n Number
	if err := n.UnmarshalCSV(cell); err != nil {
		return err
	}
	*c = Count(n)
	if Number(*c) != n {
		return fmt.Errorf("%s is not a whole number", cell)
	}
	return nil
}

// Bool is a cell that holds true, yes or 1; or else false, no, 0 or nothing.
type Bool bool

// UnmarshalCSV implements gocsv.TypeUnmarshaller.
func (b *Bool) UnmarshalCSV(cell string) error {
	switch strings.ToLower(cell) {
	case "true", "yes", "y", "on", "1":
		*b = true
	case "false", "no", "n", "off", "0", "":
		*b = false
	default:
		return fmt.Errorf("%q is neither true nor false", cell)
	}
	return nil
}
