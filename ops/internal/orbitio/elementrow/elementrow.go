// Package elementrow converts between rows and element sets.
package elementrow

import (
	"errors"
	"fmt"

	"orbpipe/ops/internal/astro/sgp4"
	"orbpipe/pipe"
)

// Set is an element set, and the object that it belongs to.
type Set struct {
	sgp4.Elements
	ObjectID, Name, Designator string
}

var numberColumns = [...]string{
	"mean_motion", "eccentricity", "inclination", "raan", "arg_perigee", "mean_anomaly", "bstar",
}

// numbers gives the fields that hold numberColumns, in the same order.
func (s *Set) numbers() [len(numberColumns)]*float64 {
	return [...]*float64{
		&s.MeanMotion, &s.Eccentricity, &s.Inclination, &s.RAAN, &s.ArgPerigee, &s.MeanAnomaly, &s.BStar,
	}
}

// Columns gives the names of the cells that Append adds.
func Columns() []string {
	return append([]string{"epoch", "object_id", "object_name", "international_designator"}, numberColumns[:]...)
}

// Append adds the set's cells to the tuple being built.
func (s *Set) Append(batch *pipe.Batch) {
	batch.AppendTime(pipe.ISO, s.Epoch)
	batch.AppendString(s.ObjectID)
	batch.AppendString(s.Name)
	batch.AppendString(s.Designator)
	for _, number := range s.numbers() {
		batch.AppendNumber(*number)
	}
}

// Holds tells whether a stream holds element sets rather than states. NewReader checks that no column is missing.
func Holds(schema pipe.Schema) bool {
	return schema.Index("mean_motion") >= 0 && schema.Index("x") < 0
}

// Reader reads the element sets of one stream. It is safe for concurrent use.
type Reader struct {
	epoch                        int
	numbers                      [len(numberColumns)]int
	id, name, designator, theory int // −1 where absent
}

// NewReader finds the columns of element sets.
func NewReader(schema pipe.Schema) (*Reader, error) {
	r := &Reader{
		epoch: schema.Index("epoch"), id: schema.Index("object_id"), name: schema.Index("object_name"),
		designator: schema.Index("international_designator"), theory: schema.Index("ephemeris_type"),
	}
	if r.epoch < 0 {
		return nil, errors.New(`element sets need the column "epoch"`)
	}
	for i, name := range numberColumns {
		if r.numbers[i] = schema.Index(name); r.numbers[i] < 0 {
			return nil, fmt.Errorf("element sets need the column %q", name)
		}
	}
	return r, nil
}

// Read gives a row's element set, which sgp4.New may still refuse. Its error is a *pipe.DataError.
func (r *Reader) Read(row pipe.Row, place pipe.Place) (Set, error) {
	text := func(column int) string {
		if column < 0 {
			return ""
		}
		return string(row.Cell(column))
	}
	set := Set{ObjectID: text(r.id), Name: text(r.name), Designator: text(r.designator)}
	fault := func(column string, cause error) (Set, error) {
		return set, &pipe.DataError{Place: place, Column: column, Cause: cause}
	}
	switch theory := text(r.theory); theory {
	case "", "0", "2", "3":
	default:
		cause := fmt.Errorf("type %s is not SGP4 (0, 2 or 3), which would give a wrong orbit from it", theory)
		return fault("ephemeris_type", cause)
	}
	var err error
	if set.Epoch, err = pipe.ISO.Parse(row.Cell(r.epoch)); err != nil {
		return fault("epoch", fmt.Errorf("%q: %w", text(r.epoch), err))
	}
	for i, number := range set.numbers() {
		var ok bool
		if *number, ok = pipe.ParseNumber(row.Cell(r.numbers[i])); !ok {
			return fault(numberColumns[i], fmt.Errorf("%q is not a number", text(r.numbers[i])))
		}
	}
	return set, nil
}
