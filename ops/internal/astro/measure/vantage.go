package measure

import (
	"math"

	"orbpipe/ops/internal/astro/earth"
	"orbpipe/ops/internal/astro/vec"
	"orbpipe/pipe"
)

// Vantage is a station's state at one instant of reception, in GCRF.
type Vantage struct {
	Position, Velocity vec.V3
	Horizon            vec.M3 // GCRF to east, north, up

	spin    vec.V3
	station *Station
}

// At gives the station's vantage at an instant.
func (s *Station) At(orientation *earth.Orientation, t pipe.Time) Vantage {
	rotation, spin := orientation.Attitude(t)
	position, h := rotation.Apply(s.position), &s.horizon
	return Vantage{
		Position: position,
		Velocity: spin.Cross(position),
		Horizon:  vec.M3{X: rotation.Apply(h.X), Y: rotation.Apply(h.Y), Z: rotation.Apply(h.Z)},
		spin:     spin,
		station:  s,
	}
}

// Relative gives the line to an object at a GCRF state, without light time, and its rate, in east, north, up.
func (v *Vantage) Relative(position, velocity vec.V3) (line, rate vec.V3) {
	down := position.Sub(v.Position)
	return v.Horizon.Apply(down), v.Horizon.Apply(velocity.Sub(v.Velocity).Sub(v.spin.Cross(down)))
}

// Measure gives what the station would report, without noise, of an object at a GCRF state at the time of reception.
// The values have light time, and the station's refraction and biases.
func (v *Vantage) Measure(position, velocity vec.V3) Values {
	g, values := Geometry{Vantage: *v}, Absent()
	g.Solve(position, velocity)
	for kind := range v.station.Kinds() {
		values[kind] = g.Value(kind)
	}
	return values
}

// Direction gives the unit vector, in east, north, up, at an azimuth and an elevation.
func Direction(azimuth, elevation float64) vec.V3 {
	sinAzimuth, cosAzimuth := math.Sincos(azimuth)
	sinElevation, cosElevation := math.Sincos(elevation)
	return vec.V3{X: cosElevation * sinAzimuth, Y: cosElevation * cosAzimuth, Z: sinElevation}
}

// AzimuthOf gives the azimuth, from 0 to 2π, of a line in east, north, up.
func AzimuthOf(line vec.V3) float64 {
	azimuth := math.Atan2(line.X, line.Y)
	if azimuth < 0 {
		azimuth += 2 * math.Pi
	}
	return azimuth
}

// Locate gives the GCRF position at which a detection's signal bounced, and how many seconds before reception.
// The detection must have a position.
func (v *Vantage) Locate(d *Detection) (position vec.V3, delay float64) {
	bias := &v.station.Bias
	distance, elevation := d.Values[Range]-bias[Range], d.Values[Elevation]-bias[Elevation]
	if v.station.Refraction {
		distance, elevation = unrefract(distance, elevation, v.station.refractivity)
	}
	direction := v.Horizon.ApplyTransposed(Direction(d.Values[Azimuth]-bias[Azimuth], elevation))
	// The station's motion makes the leg up longer or shorter than the leg down.
	distance /= 1 + direction.Dot(v.Velocity)/LightSpeed
	return v.Position.AddScaled(distance, direction), distance / LightSpeed
}
