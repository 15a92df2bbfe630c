package riskrow

import (
	"cmp"
	"math"

	"orbpipe/ops/internal/astro/earth"
	"orbpipe/ops/internal/orbitio/approachrow"
	"orbpipe/ops/internal/orbitio/cells"
	"orbpipe/pipe"
)

// Reader reads approaches in any frame, with their hard-body radius. It is safe for concurrent use.
type Reader struct {
	approaches *approachrow.Reader
	earth      *earth.Orientation
	schema     pipe.Schema
	// Positions of columns, or −1.
	radius int
	frames [2]int
}

// NewReader finds the columns of approaches.
func NewReader(schema pipe.Schema, orientation *earth.Orientation) (*Reader, error) {
	find := func(name string) int {
		i, _ := schema.Find(name) // −1 where absent
		return i
	}
	approaches, err := approachrow.NewReader(schema)
	frames := [2]int{find("frame"), find(approachrow.OtherPrefix + "frame")}
	return &Reader{approaches: approaches, earth: orientation, schema: schema, radius: find("radius"), frames: frames}, err
}

// Read gives a row's approach in GCRF, and its radius in km or NaN. The error is a *pipe.DataError.
func (r *Reader) Read(row pipe.Row, place pipe.Place) (a approachrow.Approach, radius float64, err error) {
	if a, err = r.approaches.Read(row, place); err != nil {
		return a, 0, err
	}
	c := &cells.Reader{Schema: &r.schema, Row: row, Place: place}
	radius = math.NaN()
	if c.Has(r.radius) {
		if radius = c.Number(r.radius); CheckRadius(radius) != nil {
			c.Failf(r.radius, "%w", CheckRadius(radius))
		}
	}
	for i, o := range [...]*approachrow.Object{&a.Object, &a.Other} {
		column := r.frames[0]
		if c.Has(r.frames[i]) {
			column = r.frames[i]
		}
		frame, err := earth.ParseFrame(cmp.Or(c.Text(column), "GCRF"))
		if err != nil {
			c.Failf(column, "%w", err)
		}
		if frame == earth.GCRF || c.Fault != nil {
			continue
		}
		toGCRF := r.earth.Transform(frame, earth.GCRF, a.Time)
		o.State.Position, o.State.Velocity = toGCRF.State(o.State.Position, o.State.Velocity)
		if o.Covariance != nil {
			*o.Covariance = toGCRF.Covariance(*o.Covariance)
		}
	}
	return a, radius, c.Err()
}
