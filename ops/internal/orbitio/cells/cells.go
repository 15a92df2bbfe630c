// Package cells reads the texts, numbers and times of one row.
package cells

import (
	"fmt"

	"orbpipe/pipe"
)

// Reader keeps the first fault that it meets, so that a caller can read many cells and then check once.
type Reader struct {
	Schema *pipe.Schema
	Row    pipe.Row
	Place  pipe.Place
	Fault  *pipe.DataError
}

// Err gives the Fault as an error, which is nil if there is none.
func (r *Reader) Err() error {
	if r.Fault == nil {
		return nil
	}
	return r.Fault
}

// Failf records a fault in a column, unless there is one already.
func (r *Reader) Failf(column int, format string, args ...any) {
	if r.Fault == nil {
		cause := fmt.Errorf(format, args...)
		r.Fault = &pipe.DataError{Place: r.Place, Column: r.Schema.Columns[column].Name, Cause: cause}
	}
}

// Has tells whether the stream has the column, whose position is −1 if not, and its cell is not null.
func (r *Reader) Has(column int) bool { return column >= 0 && len(r.Row.Cell(column)) > 0 }

// Text gives a cell, or "" for the column −1.
func (r *Reader) Text(column int) string {
	if column < 0 {
		return ""
	}
	return string(r.Row.Cell(column))
}

// Number gives a cell that must be a finite number.
func (r *Reader) Number(column int) float64 {
	value, ok := pipe.ParseNumber(r.Row.Cell(column))
	if !ok {
		r.Failf(column, "%.40q is not a number", r.Row.Cell(column))
	}
	return value
}

// Time gives a cell that must be an ISO 8601 time.
func (r *Reader) Time(column int) pipe.Time {
	t, err := pipe.ISO.Parse(r.Row.Cell(column))
	if err != nil {
		r.Failf(column, "%q: %w", r.Row.Cell(column), err)
	}
	return t
}
