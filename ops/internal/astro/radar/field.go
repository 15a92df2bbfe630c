package radar

import (
	"math"

	"orbpipe/ops/internal/astro/measure"
	"orbpipe/ops/internal/astro/vec"
)

// Field is the directions in which an antenna sees, in its station's east, north and up: a cone about its axis, which a
// fence may narrow to a fan.
type Field struct {
	// Boresight is the axis of an antenna that stands still, and Across is at right angles to its fence.
	Boresight, Across vec.V3

	reach, fenceWidth float64
}

// Field gives the sensor's.
func (s *Sensor) Field() Field {
	return Field{
		Boresight: measure.Direction(s.Azimuth, s.Elevation), Across: measure.Direction(s.Azimuth, s.Elevation+math.Pi/2),
		reach: s.Reach(), fenceWidth: s.FenceWidth,
	}
}

// Outside gives the angle by which a line lies outside the field about an axis. It is negative inside.
func (f *Field) Outside(axis, line vec.V3) float64 {
	beyond := Angle(axis, line) - f.reach
	if f.fenceWidth > 0 {
		beyond = max(beyond, math.Abs(math.Pi/2-Angle(f.Across, line))-f.fenceWidth/2)
	}
	return beyond
}

// HalfWidth gives the least angle from the field's axis to its edge.
func (f *Field) HalfWidth() float64 {
	if f.fenceWidth > 0 {
		return min(f.reach, f.fenceWidth/2)
	}
	return f.reach
}

// Angle gives that between two vectors, which need not be of unit length.
func Angle(a, b vec.V3) float64 { return math.Atan2(a.Cross(b).Norm(), a.Dot(b)) }
