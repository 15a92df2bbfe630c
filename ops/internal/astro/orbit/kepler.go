package orbit

import (
	"math"

	"orbpipe/ops/internal/astro/vec"
	"orbpipe/pipe"
)

// Keplerian holds osculating elements in km and radians. A hyperbola has a negative semi-major axis.
// An equatorial orbit has its node on the x axis, and a circular one its perigee at the node.
type Keplerian struct {
	SemiMajorAxis, Eccentricity, Inclination, RAAN, ArgPerigee, TrueAnomaly float64
}

// Keplerian gives the state's osculating elements, with angles from 0 to 2π.
func (s State) Keplerian() Keplerian {
	const negligible = 1e-12
	normal := s.Position.Cross(s.Velocity).Unit()
	node := vec.V3{X: -normal.Y, Y: normal.X}
	sinInclination := node.Norm()
	if sinInclination < negligible {
		node = vec.V3{X: 1}
	}
	perigee := s.eccentricityVector()
	eccentricity := perigee.Norm()
	if eccentricity < negligible {
		perigee = node
	}
	return Keplerian{
		SemiMajorAxis: 1 / s.inverseAxis(),
		Eccentricity:  eccentricity,
		Inclination:   math.Atan2(sinInclination, normal.Z),
		RAAN:          angleAbout(vec.V3{Z: 1}, vec.V3{X: 1}, node),
		ArgPerigee:    angleAbout(normal, node, perigee),
		TrueAnomaly:   angleAbout(normal, perigee, s.Position),
	}
}

// inverseAxis gives 1/a in 1/km, by the vis-viva equation.
func (s State) inverseAxis() float64 { return 2/s.Position.Norm() - s.Velocity.Dot(s.Velocity)/Mu }

func (s State) eccentricityVector() vec.V3 {
	return s.Velocity.Cross(s.Position.Cross(s.Velocity)).Scale(1 / Mu).Sub(s.Position.Unit())
}

// angleAbout gives the right-handed angle about a unit axis between two vectors normal to it, from 0 to 2π.
func angleAbout(axis, from, to vec.V3) float64 {
	angle := math.Atan2(axis.Dot(from.Cross(to)), from.Dot(to))
	if angle < 0 {
		angle += 2 * math.Pi
	}
	return angle
}

// Energy gives the specific orbital energy in km²/s², which is negative for a bound orbit.
func (s State) Energy() float64 { return -Mu / 2 * s.inverseAxis() }

// PerigeeRadius gives the osculating orbit's least distance from the Earth's centre, in km.
func (s State) PerigeeRadius() float64 {
	momentum := s.Position.Cross(s.Velocity)
	return momentum.Dot(momentum) / Mu / (1 + s.eccentricityVector().Norm())
}

// State gives the state that the elements describe.
func (k Keplerian) State(epoch pipe.Time) State {
	sinNode, cosNode := math.Sincos(k.RAAN)
	sinInclination, cosInclination := math.Sincos(k.Inclination)
	node := vec.V3{X: cosNode, Y: sinNode}
	apex := vec.V3{X: -sinNode * cosInclination, Y: cosNode * cosInclination, Z: sinInclination}
	sinLatitude, cosLatitude := math.Sincos(k.ArgPerigee + k.TrueAnomaly)
	outward := node.Scale(cosLatitude).AddScaled(sinLatitude, apex)
	forward := node.Scale(-sinLatitude).AddScaled(cosLatitude, apex)

	sin, cos := math.Sincos(k.TrueAnomaly)
	semiLatus := k.SemiMajorAxis * (1 - k.Eccentricity*k.Eccentricity)
	speed := math.Sqrt(Mu / semiLatus)
	return State{
		Epoch:    epoch,
		Position: outward.Scale(semiLatus / (1 + k.Eccentricity*cos)),
		Velocity: outward.Scale(speed*k.Eccentricity*sin).AddScaled(speed*(1+k.Eccentricity*cos), forward),
	}
}

// RTN gives the rotation onto the radial, along-track and cross-track axes, which are its rows.
func (s State) RTN() vec.M3 {
	radial, across := s.Position.Unit(), s.Position.Cross(s.Velocity).Unit()
	return vec.M3{X: radial, Y: across.Cross(radial), Z: across}
}

// TrueAnomaly solves Kepler's equation for an ellipse.
func TrueAnomaly(mean, eccentricity float64) float64 {
	sin, cos := math.Sincos(eccentricLongitude(mean, eccentricity, 0))
	return math.Atan2(math.Sqrt(1-eccentricity*eccentricity)*sin, cos-eccentricity)
}
