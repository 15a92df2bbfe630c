package stations

import (
	"fmt"
	"slices"
	"strings"

	"orbpipe/ops/internal/astro/measure"
	"orbpipe/ops/internal/io/input"
	"orbpipe/pipe"
)

// siteRow is a station's own columns. Each kind of measurement adds its sigma, place.go the place and bias.go the biases.
type siteRow struct {
	Name       string     `csv:"station"`
	Refraction input.Bool `csv:"refraction"`
}

func siteColumns() []string {
	names := slices.Concat(input.Columns[siteRow](), input.Columns[geodeticRow]())
	for kind := range measure.Kinds {
		names = append(names, "sigma_"+kind.String())
	}
	return append(names, biasColumns()...)
}

// checkSiteHeader lets a file have columns of its own, but no misspelt sigma, bias or refraction, which would be ignored.
func checkSiteHeader(schema pipe.Schema) error {
	if _, err := schema.Find("station"); err != nil {
		return err
	}
	known := siteColumns()
	for _, name := range schema.Names() {
		lower := strings.ToLower(name)
		if !slices.Contains(known, lower) &&
			(strings.Contains(lower, "sigma") || strings.Contains(lower, "bias") || strings.HasPrefix(lower, "refr")) {
			return unknownColumn(name, known)
		}
	}
	return checkPlaceHeader(schema)
}

func unknownColumn(name string, known []string) error {
	return fmt.Errorf("column %q is not known; nearest: %s", name, strings.Join(pipe.Nearest(name, known), ", "))
}

func (row siteRow) station(record input.Record) (*measure.Station, error) {
	if row.Name == "" {
		return nil, record.Errorf("station", "the cell is empty")
	}
	place, err := readPlace(record)
	if err != nil {
		return nil, err
	}
	s := measure.NewStation(row.Name, place)
	s.Refraction = bool(row.Refraction)
	for kind := range measure.Kinds {
		sigma := "sigma_" + kind.String()
		if err := override(&s.Sigma[kind], record, sigma, kind.ColumnUnit()); err != nil {
			return nil, err
		}
		if s.Sigma[kind] <= 0 && record.Cell(sigma) != "" {
			return nil, record.Errorf(sigma, "a sigma cannot be zero or negative; leave the cell empty if it is not known")
		}
	}
	return s, readBiases(s, record)
}

// override replaces a default, in km, radians and seconds, with a cell times its column's unit, unless that is empty.
func override(value *float64, record input.Record, column string, unit float64) error {
	if record.Cell(column) == "" {
		return nil
	}
	var given input.Number
	if err := given.UnmarshalCSV(record.Cell(column)); err != nil {
		return record.Errorf(column, "%w", err)
	}
	*value = float64(given) * unit
	return nil
}

func radians(degrees input.Number) float64 { return float64(degrees) * measure.Degree }
