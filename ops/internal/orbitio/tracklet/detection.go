package tracklet

import (
	"errors"
	"fmt"

	"orbpipe/ops/internal/astro/measure"
	"orbpipe/ops/internal/orbitio/stations"
	"orbpipe/pipe"
)

// columns reads detections from the rows of one schema.
type columns struct {
	schema pipe.Schema
	sites  *stations.Table
	// Positions, or −1.
	id, station, object int
	values              [measure.Kinds]int
}

func findColumns(schema pipe.Schema, sites *stations.Table, required []string) (columns, error) {
	switch schema.Clock {
	case pipe.NoClock:
		return columns{}, pipe.ErrNoTimestamp
	case pipe.Seconds:
		return columns{}, errors.New("detections need dates, not plain seconds: give a column time or mjd, or --time-format")
	}
	for _, name := range required {
		if _, err := schema.Find(name); err != nil {
			return columns{}, err
		}
	}
	find := func(name string) int {
		i, _ := schema.Find(name) // −1 where absent
		return i
	}
	c := columns{schema: schema, sites: sites, id: find("tracklet_id"), station: find("station"), object: find("object_id")}
	for kind := range measure.Kinds {
		c.values[kind] = find(kind.String())
	}
	if c.station < 0 {
		if _, err := sites.Find(nil); err != nil {
			return columns{}, err
		}
	}
	return c, nil
}

func cell(row pipe.Row, column int) []byte {
	if column < 0 {
		return nil
	}
	return row.Cell(column)
}

// read fills in a row's detection, with only those values that its station fits.
func (c *columns) read(row pipe.Row, stamp pipe.Stamp, d *measure.Detection) (*measure.Station, *pipe.DataError) {
	fault := func(column string, cause error) (*measure.Station, *pipe.DataError) {
		return nil, &pipe.DataError{Place: stamp.Place, Column: column, Cause: cause}
	}
	if stamp.Retract {
		return fault(pipe.OpColumn, errors.New(`a "-" row takes a detection back, which an orbit cannot follow; `+
			`keep only the "+" rows, as istream does`))
	}
	d.Time, d.Values = stamp.Time, measure.Absent()
	if c.schema.Relation {
		d.Time, _ = c.schema.Clock.Parse(cell(row, c.schema.TimeIndex())) // the stamp has op_time
	}
	if d.Time == pipe.NoTime {
		return nil, c.schema.TimeError(row, stamp)
	}
	if c.id >= 0 && len(row.Cell(c.id)) == 0 {
		return fault("tracklet_id", errors.New("the cell is empty"))
	}
	station, err := c.sites.Find(cell(row, c.station))
	if err != nil {
		return fault("station", err)
	}
	for kind := range measure.Kinds {
		if station.Sigma[kind] == 0 {
			continue
		}
		if text := cell(row, c.values[kind]); len(text) > 0 {
			value, ok := pipe.ParseNumber(text)
			if !ok {
				return fault(kind.String(), fmt.Errorf("%q is not a number", text))
			}
			d.Values[kind] = value * kind.ColumnUnit()
		}
	}
	return station, nil
}
