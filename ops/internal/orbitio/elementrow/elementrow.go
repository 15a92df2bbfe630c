// Package elementrow converts between rows and element sets.
package elementrow

import (
	"errors"
	"fmt"
	"slices"

	"orbpipe/ops/internal/astro/sgp4"
	"orbpipe/ops/internal/orbitio/cells"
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
	batch.AppendStrings(s.ObjectID, s.Name, s.Designator)
	for _, number := range s.numbers() {
		batch.AppendNumber(*number)
	}
}

// Reader reads the element sets of one stream. It is safe for concurrent use.
type Reader struct {
	schema                       pipe.Schema
	epoch                        int
	numbers                      [len(numberColumns)]int
	id, name, designator, theory int // −1 where absent
}

// NewReader finds the columns of element sets.
func NewReader(schema pipe.Schema) (*Reader, error) {
	r := &Reader{
		schema: schema,
		epoch:  schema.Index("epoch"), id: schema.Index("object_id"), name: schema.Index("object_name"),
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
	c := cells.Reader{Schema: &r.schema, Row: row, Place: place}
	set := Set{ObjectID: c.Text(r.id), Name: c.Text(r.name), Designator: c.Text(r.designator)}
	if theory := c.Text(r.theory); !slices.Contains([]string{"", "0", "2", "3"}, theory) {
		c.Failf(r.theory, "type %s is not SGP4 (0, 2 or 3), which would give a wrong orbit from it", theory)
	}
	set.Epoch = c.Time(r.epoch)
	for i, number := range set.numbers() {
		*number = c.Number(r.numbers[i])
	}
	return set, c.Err()
}
