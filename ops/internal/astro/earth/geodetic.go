package earth

import (
	"math"

	"orbpipe/ops/internal/astro/vec"
)

// The WGS-84 ellipsoid.
const (
	EquatorialRadius    = 6378.137 // km
	Flattening          = 1 / 298.257223563
	eccentricitySquared = Flattening * (2 - Flattening)
)

// Geodetic is a place given by WGS-84 latitude and east longitude in radians, and height in km.
type Geodetic struct{ Latitude, Longitude, Height float64 }

// ITRF gives the place's Earth-fixed position in km.
func (g Geodetic) ITRF() vec.V3 {
	up := g.Horizon().Z
	normal := EquatorialRadius / math.Sqrt(1-eccentricitySquared*up.Z*up.Z)
	position := up.Scale(normal + g.Height)
	position.Z -= eccentricitySquared * normal * up.Z
	return position
}

// Horizon gives the rotation from ITRF to the topocentric frame. Its rows are east, north and up.
func (g Geodetic) Horizon() vec.M3 {
	sinLat, cosLat := math.Sincos(g.Latitude)
	sinLon, cosLon := math.Sincos(g.Longitude)
	return vec.M3{
		X: vec.V3{X: -sinLon, Y: cosLon},
		Y: vec.V3{X: -sinLat * cosLon, Y: -sinLat * sinLon, Z: cosLat},
		Z: vec.V3{X: cosLat * cosLon, Y: cosLat * sinLon, Z: sinLat},
	}
}

// GeodeticOf gives the geodetic coordinates of an ITRF position in km.
func GeodeticOf(position vec.V3) Geodetic {
	fromAxis := math.Hypot(position.X, position.Y)
	// z is measured from where the ellipsoid's normal meets the polar axis, and normal is the radius of curvature in
	// the prime vertical. Each iteration gains two digits.
	z, normal := position.Z, EquatorialRadius
	for i := 0; i < 6 && z != 0; i++ {
		sinLat := z / math.Sqrt(fromAxis*fromAxis+z*z)
		normal = EquatorialRadius / math.Sqrt(1-eccentricitySquared*sinLat*sinLat)
		z = position.Z + eccentricitySquared*normal*sinLat
	}
	return Geodetic{math.Atan2(z, fromAxis), math.Atan2(position.Y, position.X), math.Hypot(fromAxis, z) - normal}
}
