package stations

import (
	"fmt"
	"slices"
	"strings"

	"orbpipe/ops/internal/astro/earth"
	"orbpipe/ops/internal/astro/measure"
	"orbpipe/ops/internal/io/input"
	"orbpipe/pipe"
)

// siteRow is a station's own columns. Each kind of measurement adds its sigma, and bias.go the biases.
type siteRow struct {
	Name       string       `csv:"station"`
	Latitude   input.Number `csv:"latitude" range:"-90 90"`    // degrees, geodetic
	Longitude  input.Number `csv:"longitude" range:"-360 360"` // degrees east
	Height     input.Number `csv:"height_m" range:"-1000 10000"`
	Refraction input.Bool   `csv:"refraction"`
}

func siteColumns() []string {
	names := input.Columns[siteRow]()
	for kind := range measure.Kinds {
		names = append(names, "sigma_"+kind.String())
	}
	return append(names, biasColumns()...)
}

// checkColumns refuses an unknown column, unless isFree says that it cannot be a misspelling of a known one.
func checkColumns(schema pipe.Schema, known []string, isFree func(lower string) bool) error {
	for _, name := range [...]string{"station", "latitude", "longitude", "height_m"} {
		if _, err := schema.Find(name); err != nil {
			return err
		}
	}
	for _, name := range schema.Names() {
		if lower := strings.ToLower(name); !slices.Contains(known, lower) && !isFree(lower) {
			return fmt.Errorf("column %q is not known; nearest: %s", name, strings.Join(pipe.Nearest(name, known), ", "))
		}
	}
	return nil
}

// checkSiteHeader lets a file have columns of its own, but no misspelt sigma, bias or refraction, which would be ignored.
func checkSiteHeader(schema pipe.Schema) error {
	return checkColumns(schema, siteColumns(), func(name string) bool {
		return !strings.Contains(name, "sigma") && !strings.Contains(name, "bias") && !strings.HasPrefix(name, "refr")
	})
}

func (row siteRow) station(record input.Record) (*measure.Station, error) {
	if row.Name == "" {
		return nil, record.Errorf("station", "the cell is empty")
	}
	s := measure.NewStation(row.Name, earth.Geodetic{
		Latitude:  radians(row.Latitude),
		Longitude: radians(row.Longitude),
		Height:    float64(row.Height) / 1000,
	})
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
