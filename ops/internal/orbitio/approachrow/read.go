package approachrow

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"orbpipe/ops/internal/astro/vec"
	"orbpipe/ops/internal/orbitio/cells"
	"orbpipe/ops/internal/orbitio/orbitrow"
	"orbpipe/pipe"
)

// Reader reads the approaches of one stream. It is safe for concurrent use.
type Reader struct {
	schema               pipe.Schema
	time, status, reason int
	object, other        objectColumns
}

// objectColumns are positions: −1, or nil, where the columns are absent.
type objectColumns struct {
	id, name, size    int
	state, covariance []int
}

// NewReader finds the columns of approaches. Only the time and both states are required.
func NewReader(schema pipe.Schema) (*Reader, error) {
	r := &Reader{schema: schema, status: schema.Index("status"), reason: schema.Index("reason")}
	var timeErr, objectErr, otherErr error
	r.time, timeErr = schema.Find("time")
	r.object, objectErr = findObject(schema, "object_", "")
	r.other, otherErr = findObject(schema, OtherPrefix, OtherPrefix)
	if err := cmp.Or(timeErr, objectErr, otherErr); err != nil {
		return nil, fmt.Errorf("a close approach needs a time and both objects' states, as screen writes them: %w", err)
	}
	return r, nil
}

// findObject takes the prefixes of the object's id and name, and of its numbers.
func findObject(schema pipe.Schema, label, prefix string) (c objectColumns, err error) {
	c.id, c.name, c.size = schema.Index(label+"id"), schema.Index(label+"name"), schema.Index(prefix+"size")
	if c.state, err = findAll(schema, prefixed(prefix, stateColumns)); err != nil {
		return c, err
	}
	covariance := prefixed(prefix, orbitrow.CovarianceColumns())
	if slices.ContainsFunc(covariance, func(name string) bool { return schema.Index(name) >= 0 }) {
		c.covariance, err = findAll(schema, covariance)
	}
	return c, err
}

func findAll(schema pipe.Schema, names []string) (columns []int, err error) {
	columns = make([]int, len(names))
	for i, name := range names {
		if columns[i], err = schema.Find(name); err != nil {
			return nil, err
		}
	}
	return columns, nil
}

// Read gives a row's approach. The error is a *pipe.DataError.
func (r *Reader) Read(row pipe.Row, place pipe.Place) (Approach, error) {
	c := &cells.Reader{Schema: &r.schema, Row: row, Place: place}
	a := Approach{
		Time:   c.Time(r.time),
		Status: cmp.Or(orbitrow.Status(strings.ToLower(c.Text(r.status))), orbitrow.OK), Reason: c.Text(r.reason),
	}
	a.Object, a.Other = r.object.read(c, a.Time), r.other.read(c, a.Time)
	return a, c.Err()
}

func (columns *objectColumns) read(c *cells.Reader, t pipe.Time) Object {
	o := Object{ID: c.Text(columns.id), Name: c.Text(columns.name), Size: ReadSize(c, columns.size)}
	var state vec.V6
	for i, column := range columns.state {
		state[i] = c.Number(column)
	}
	o.State.Epoch = t
	o.State.Position, o.State.Velocity = state.Split()
	if slices.ContainsFunc(columns.covariance, c.Has) {
		o.Covariance = new(vec.M6)
		for i := range state {
			for j, column := range columns.covariance[i*(i+1)/2:][:i+1] {
				value := c.Number(column)
				o.Covariance[i][j], o.Covariance[j][i] = value, value
			}
		}
	}
	return o
}

// ReadSize gives the size in a column, or zero where the column is −1 or the cell is null.
func ReadSize(c *cells.Reader, column int) float64 {
	if !c.Has(column) {
		return 0
	}
	size := c.Number(column)
	if size < 0 {
		c.Failf(column, "a size cannot be negative")
	}
	return size
}
