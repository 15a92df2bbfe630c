// Package detectionrow writes what a radar measures into rows.
package detectionrow

import (
	"math"

	"orbpipe/ops/internal/astro/measure"
	"orbpipe/pipe"
)

// ValueColumns gives the names of the cells that AppendValues adds.
func ValueColumns() (names []string) {
	for kind := range measure.Kinds {
		names = append(names, kind.String())
	}
	return names
}

// AppendValues adds a value of each kind, in its column's unit and with its number of decimals.
func AppendValues(batch *pipe.Batch, values *measure.Values) {
	for kind := range measure.Kinds {
		if d := kind.Definition(); d.Wraps {
			batch.AppendNumber(Compass(values[kind], d.Decimals))
		} else {
			batch.AppendNumber(Round(values[kind]/d.Scale, d.Decimals))
		}
	}
}

// Round gives the nearest number with so many decimals.
func Round(value float64, decimals int) float64 {
	scale := math.Pow10(decimals)
	return math.Round(value*scale) / scale
}

// Compass gives an azimuth in degrees, from 0 to under 360 even after rounding.
func Compass(radians float64, decimals int) float64 {
	degrees := radians / measure.Degree
	if degrees = Round(degrees-360*math.Floor(degrees/360), decimals); degrees == 360 {
		return 0
	}
	return degrees
}
