package force

import (
	_ "embed"
	"math"
	"time"

	"orbpipe/ops/internal/astro/earth"
	"orbpipe/ops/internal/astro/numeric"
	"orbpipe/ops/internal/astro/vec"
	"orbpipe/pipe"
)

const (
	astronomicalUnit = 149597870.7 // km

	radiansPerDegree = math.Pi / 180
	// skyCell is the span of one cubic. Over it the Moon strays from the cubic by under 100 m.
	skyCell = pipe.Time(12 * time.Hour)
)

// Sky gives the places of Sun and Moon by interpolation on a fixed grid, so that an answer does not depend on
// those before it. The zero value is ready; it is not safe for concurrent use.
type Sky struct {
	from, to  pipe.Time
	sun, moon [4]vec.V3
}

// At gives the geometric, geocentric positions in GCRF and km.
func (s *Sky) At(t pipe.Time) (sun, moon vec.V3) {
	if t < s.from || t >= s.to {
		s.from = t - (t%skyCell+skyCell)%skyCell
		s.to = s.from + skyCell
		for i := range s.sun {
			s.sun[i], s.moon[i] = sunAndMoon(s.from + pipe.Time(i)*(skyCell/3))
		}
	}
	x := 3 * float64(t-s.from) / float64(skyCell)
	a, b, c := x-1, x-2, x-3
	for i, weight := range [...]float64{-a * b * c / 6, x * b * c / 2, -x * a * c / 2, x * a * b / 6} { // Lagrange's
		sun, moon = sun.AddScaled(weight, s.sun[i]), moon.AddScaled(weight, s.moon[i])
	}
	return sun, moon
}

// sunAndMoon sums the series of Meeus, Astronomical Algorithms, chapters 25 and 47.
func sunAndMoon(t pipe.Time) (sun, moon vec.V3) {
	centuries := earth.Centuries(t)
	moon = moonAt(centuries)
	const moonShare = 1 / 82.30057 // of the mass of Earth and Moon
	return sunFromBarycentre(centuries).AddScaled(moonShare, moon), moon
}

// angle gives a quadratic in time, whose coefficients are in degrees, in radians.
func angle(centuries, constant, linear, quadratic float64) float64 {
	return (constant + centuries*(linear+centuries*quadratic)) * radiansPerDegree
}

func sunFromBarycentre(t float64) vec.V3 {
	anomaly := angle(t, 357.52911, 35999.05029, -0.0001537)
	centre := angle(t, 1.914602, -0.004817, -0.000014)*math.Sin(anomaly) +
		angle(t, 0.019993, -0.000101, 0)*math.Sin(2*anomaly) + angle(t, 0.000289, 0, 0)*math.Sin(3*anomaly)
	e := 0.016708634 - 0.000042037*t
	distance := 1.000001018 * astronomicalUnit * (1 - e*e) / (1 + e*math.Cos(anomaly+centre))
	return fromEcliptic(t, angle(t, 280.46646, 36000.76983, 0.0003032)+centre, 0, distance)
}

func moonAt(t float64) vec.V3 {
	mean := angle(t, 218.3164477, 481267.88123421, -0.0015786)
	elongation := angle(t, 297.8501921, 445267.1114034, -0.0018819)
	sunAnomaly := angle(t, 357.5291092, 35999.0502909, -0.0001536)
	anomaly := angle(t, 134.9633964, 477198.8675055, 0.0087414)
	fromNode := angle(t, 93.2720950, 483202.0175233, -0.0036539)
	longitude := 3958*math.Sin(angle(t, 119.75, 131.849, 0)) + 1962*math.Sin(mean-fromNode)
	latitude, distance := -2235*math.Sin(mean), 385000560.0
	for _, term := range moonTerms {
		sin, cos := math.Sincos(term[0]*elongation + term[1]*sunAnomaly + term[2]*anomaly + term[3]*fromNode)
		longitude, latitude, distance = longitude+term[4]*sin, latitude+term[5]*sin, distance+term[6]*cos
	}
	const unit = 1e-6 * radiansPerDegree
	return fromEcliptic(t, mean+longitude*unit, latitude*unit, distance/metresPerKm)
}

// fromEcliptic turns coordinates on the mean ecliptic and equinox of date into GCRF.
func fromEcliptic(t, longitude, latitude, distance float64) vec.V3 {
	longitude -= angle(t, 0, 1.3968878, 0.0003071)
	latitude += angle(t, 0, 0.0130553, 0) * math.Sin(longitude-angle(t, 174.876384, -0.24161, 0))
	sinLongitude, cosLongitude := math.Sincos(longitude)
	sinLatitude, cosLatitude := math.Sincos(latitude)
	const sinObliquity, cosObliquity = 0.39777696911260596, 0.9174821430652418
	y := cosLatitude * sinLongitude
	return vec.V3{
		X: cosLatitude * cosLongitude,
		Y: cosObliquity*y - sinObliquity*sinLatitude,
		Z: sinObliquity*y + cosObliquity*sinLatitude,
	}.Scale(distance)
}

// moonTable holds the terms of the Moon's series. Its heading gives the source, the columns and the units.
//
//go:embed moon.txt
var moonTable string

var moonTerms = numeric.Table(moonTable)
