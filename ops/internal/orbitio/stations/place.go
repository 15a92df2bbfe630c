package stations

import (
	"slices"

	"orbpipe/ops/internal/astro/earth"
	"orbpipe/ops/internal/astro/vec"
	"orbpipe/ops/internal/io/input"
	"orbpipe/pipe"
)

// geodeticRow is a place on the WGS-84 ellipsoid.
type geodeticRow struct {
	Latitude  input.Number `csv:"latitude" range:"-90 90"`    // degrees
	Longitude input.Number `csv:"longitude" range:"-360 360"` // degrees east
	Height    input.Number `csv:"height_m" range:"-1000 10000"`
}

// earthFixedRow is a place in ITRF, in km or else in metres.
type earthFixedRow struct {
	X input.Number `csv:"x"`
	Y input.Number `csv:"y"`
	Z input.Number `csv:"z"`
}

func checkPlaceHeader(schema pipe.Schema) error {
	if !slices.ContainsFunc(input.Columns[earthFixedRow](), func(name string) bool { return schema.Index(name) < 0 }) {
		return nil
	}
	for _, name := range input.Columns[geodeticRow]() {
		if _, err := schema.Find(name); err != nil {
			return err
		}
	}
	return nil
}

// readPlace takes the geodetic columns of a row that has them, and otherwise x, y and z.
func readPlace(record input.Record) (earth.Geodetic, error) {
	if record.Cell("x") == "" || record.Cell("latitude") != "" && record.Cell("height_m") != "" {
		rows, err := input.Decode[geodeticRow](record)
		if err != nil {
			return earth.Geodetic{}, err
		}
		row := rows[0]
		return earth.Geodetic{
			Latitude: radians(row.Latitude), Longitude: radians(row.Longitude), Height: float64(row.Height) / 1000,
		}, nil
	}
	rows, err := input.Decode[earthFixedRow](record)
	if err != nil {
		return earth.Geodetic{}, err
	}
	// The Earth's size shows the unit, where the header does not.
	position := vec.V3{X: float64(rows[0].X), Y: float64(rows[0].Y), Z: float64(rows[0].Z)}
	for _, km := range [...]float64{1, 1e-3} {
		if place := earth.GeodeticOf(position.Scale(km)); place.Height >= -1 && place.Height <= 10 {
			return place, nil
		}
	}
	return earth.Geodetic{}, record.Errorf("x",
		"x, y and z are not on the ground; they must be Earth-fixed and from the Earth's centre, in metres or km")
}
