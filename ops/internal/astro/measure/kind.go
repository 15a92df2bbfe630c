// Package measure is the measurement model that every estimator and the simulator share, in km, radians and seconds.
//
// Each kind of measurement is a Definition, which takes its value and partials from one light-time Geometry.
// A new kind is one file, and a constant and a row below.
package measure

import (
	"math"

	"orbpipe/ops/internal/astro/vec"
)

// Degree is one degree in radians.
const Degree = math.Pi / 180

// Kind is the place of a measured quantity in Values.
type Kind int

// The built-in kinds. `for kind := range Kinds` visits each, and `range PositionKinds` the three that fix a position.
const (
	Range Kind = iota
	Azimuth
	Elevation
	RangeRate
	AzimuthRate
	ElevationRate
	Kinds

	PositionKinds = Elevation + 1
	// MaxKinds leaves room for those that a station adds with AddKind.
	MaxKinds = Kinds + 2
)

var definitions = [Kinds]*Definition{
	Range:         &rangeKind,
	Azimuth:       &azimuthKind,
	Elevation:     &elevationKind,
	RangeRate:     &rangeRateKind,
	AzimuthRate:   &azimuthRateKind,
	ElevationRate: &elevationRateKind,
}

// Definition is all that is known of one kind of measurement.
type Definition struct {
	// Column is its name in rows and in the catalogue.
	Column string
	// Unit is that of the column, and Scale its size in km, radians and seconds.
	Unit  string
	Scale float64
	// Decimals is how many the column is written with.
	Decimals int
	// DefaultSigma is the noise of a station that states none. Zero means that the kind is then not fitted.
	DefaultSigma float64
	// Wraps says that it is an angle that goes round the circle.
	Wraps bool
	// Singular says that its gradient is unbounded somewhere, as an azimuth's is in the zenith.
	Singular bool
	// Value gives what the station would report without noise or bias.
	Value func(*Geometry) float64
	// Partials gives its derivatives by Geometry.Line and Geometry.Rate. They may leave out refraction.
	Partials func(*Geometry) (byLine, byRate vec.V3)
	// Linearity is in km² per unit: a step of d km leaves a second-order error of about d² / Linearity.
	Linearity func(*Geometry) float64
}

// Residual gives observed minus computed, the short way round for an angle that wraps.
func (d *Definition) Residual(observed, computed float64) float64 {
	difference := observed - computed
	if d.Wraps && math.Abs(difference) > math.Pi {
		return math.Remainder(difference, 2*math.Pi)
	}
	return difference
}

// Definition gives that of a built-in kind.
func (k Kind) Definition() *Definition { return definitions[k] }

// String gives a built-in kind's column.
func (k Kind) String() string { return definitions[k].Column }

// ColumnUnit gives a built-in kind's Scale.
func (k Kind) ColumnUnit() float64 { return definitions[k].Scale }

// Values holds one number for each kind.
type Values [MaxKinds]float64

// Absent gives values of which none was measured.
func Absent() (values Values) {
	for kind := range values {
		values[kind] = math.NaN()
	}
	return values
}
