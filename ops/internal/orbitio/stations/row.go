package stations

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"orbpipe/ops/internal/astro/earth"
	"orbpipe/ops/internal/astro/measure"
	"orbpipe/pipe"
)

var requiredColumns = [...]string{"station", "latitude", "longitude", "height_m"}

func optionalColumns() []string {
	names := []string{"refraction"}
	for kind := range measure.Kinds {
		names = append(names, "sigma_"+kind.String(), "bias_"+kind.String())
	}
	return names
}

func unknownColumn(name string, known []string) error {
	return fmt.Errorf("column %q is not known; nearest: %s", name, strings.Join(pipe.Nearest(name, known), ", "))
}

// checkHeader lets a file have columns of its own, but none that looks like a misspelling of ours: it would be ignored in silence.
func checkHeader(schema pipe.Schema) error {
	for _, name := range requiredColumns {
		if _, err := schema.Find(name); err != nil {
			return err
		}
	}
	known := optionalColumns()
	for _, name := range schema.Names() {
		lower := strings.ToLower(name)
		ours := strings.Contains(lower, "sigma") || strings.Contains(lower, "bias") || strings.HasPrefix(lower, "refr")
		if ours && !slices.Contains(known, lower) {
			return unknownColumn(name, known)
		}
	}
	return nil
}

// cells reads one row by column names, and keeps its first fault.
type cells struct {
	schema pipe.Schema
	row    pipe.Row
	fault  *pipe.DataError
}

func (c *cells) text(name string) string {
	column, err := c.schema.Find(name)
	if err != nil {
		return ""
	}
	return strings.TrimSpace(string(c.row.Cell(column)))
}

func (c *cells) fail(name string, cause error) {
	if c.fault == nil {
		c.fault = &pipe.DataError{Column: name, Cause: cause}
	}
}

func (c *cells) number(name string, least, most float64) float64 {
	value, ok := pipe.ParseNumber([]byte(c.text(name)))
	switch {
	case !ok:
		c.fail(name, fmt.Errorf("%q is not a number", c.text(name)))
	case value < least || value > most:
		c.fail(name, fmt.Errorf("%s is outside %g to %g", c.text(name), least, most))
	}
	return value
}

func (c *cells) truth(name string) bool {
	switch text := c.text(name); strings.ToLower(text) {
	case "true", "yes", "1":
		return true
	case "false", "no", "0", "":
	default:
		c.fail(name, fmt.Errorf("%q is neither true nor false", text))
	}
	return false
}

func (c *cells) station() *measure.Station {
	for _, name := range requiredColumns {
		if c.text(name) == "" {
			c.fail(name, errors.New("the cell is empty"))
		}
	}
	s := measure.NewStation(c.text("station"), earth.Geodetic{
		Latitude:  c.number("latitude", -90, 90) * measure.Degree,
		Longitude: c.number("longitude", -360, 360) * measure.Degree,
		Height:    c.number("height_m", -1000, 10000) / 1000,
	})
	for kind := range measure.Kinds {
		if name := "sigma_" + kind.String(); c.text(name) != "" {
			if s.Sigma[kind] = c.number(name, 0, math.Inf(1)) * kind.ColumnUnit(); s.Sigma[kind] == 0 {
				c.fail(name, errors.New("a sigma cannot be zero; leave the cell empty if it is not known"))
			}
		}
		if name := "bias_" + kind.String(); c.text(name) != "" {
			s.Bias[kind] = c.number(name, math.Inf(-1), math.Inf(1)) * kind.ColumnUnit()
		}
	}
	s.Refraction = c.truth("refraction")
	return s
}

// addRow adds the station of one row.
func (t *Table) addRow(schema pipe.Schema, row pipe.Row, place pipe.Place, more func(*cells, *measure.Station)) error {
	c := cells{schema: schema, row: row}
	if station := c.station(); c.fault == nil {
		more(&c, station)
		if err := t.add(station); err != nil {
			c.fail("station", err)
		}
	}
	if c.fault == nil {
		return nil
	}
	c.fault.Place = place
	return c.fault
}
