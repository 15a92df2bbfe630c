package force

import (
	"math"
	"time"

	"orbpipe/ops/internal/astro/earth"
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
	phase := func(k [4]float64) float64 {
		return k[0]*elongation + k[1]*sunAnomaly + k[2]*anomaly + k[3]*fromNode
	}
	longitude := 3958*math.Sin(angle(t, 119.75, 131.849, 0)) + 1962*math.Sin(mean-fromNode)
	latitude, distance := -2235*math.Sin(mean), 385000560.0
	for _, term := range moonInPlane {
		sin, cos := math.Sincos(phase(term.multiples))
		longitude += term.longitude * sin
		distance += term.distance * cos
	}
	for _, term := range moonOutOfPlane {
		latitude += term.latitude * math.Sin(phase(term.multiples))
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

// moonInPlane holds the leading terms of ELP-2000/82: multiples of D, M, M′ and F, millionths of a degree, metres.
var moonInPlane = [...]struct {
	multiples           [4]float64
	longitude, distance float64
}{
	{[4]float64{0, 0, 1, 0}, 6288774, -20905355}, {[4]float64{2, 0, -1, 0}, 1274027, -3699111},
	{[4]float64{2, 0, 0, 0}, 658314, -2955968}, {[4]float64{0, 0, 2, 0}, 213618, -569925},
	{[4]float64{0, 1, 0, 0}, -185116, 48888}, {[4]float64{0, 0, 0, 2}, -114332, -3149},
	{[4]float64{2, 0, -2, 0}, 58793, 246158}, {[4]float64{2, -1, -1, 0}, 57066, -152138},
	{[4]float64{2, 0, 1, 0}, 53322, -170733}, {[4]float64{2, -1, 0, 0}, 45758, -204586},
	{[4]float64{0, 1, -1, 0}, -40923, -129620}, {[4]float64{1, 0, 0, 0}, -34720, 108743},
	{[4]float64{0, 1, 1, 0}, -30383, 104755}, {[4]float64{2, 0, 0, -2}, 15327, 10321},
	{[4]float64{0, 0, 1, 2}, -12528, 0}, {[4]float64{0, 0, 1, -2}, 10980, 79661},
	{[4]float64{4, 0, -1, 0}, 10675, -34782}, {[4]float64{0, 0, 3, 0}, 10034, -23210},
	{[4]float64{4, 0, -2, 0}, 8548, -21636}, {[4]float64{2, 1, -1, 0}, -7888, 24208},
	{[4]float64{2, 1, 0, 0}, -6766, 30824}, {[4]float64{1, 0, -1, 0}, -5163, -8379},
	{[4]float64{1, 1, 0, 0}, 4987, -16675}, {[4]float64{2, -1, 1, 0}, 4036, -12831},
	{[4]float64{2, 0, 2, 0}, 3994, -10445}, {[4]float64{4, 0, 0, 0}, 3861, -11650},
	{[4]float64{2, 0, -3, 0}, 3665, 14403}, {[4]float64{0, 1, -2, 0}, -2689, -7003},
	{[4]float64{2, 0, -1, 2}, -2602, 0}, {[4]float64{2, -1, -2, 0}, 2390, 10056},
	{[4]float64{1, 0, 1, 0}, -2348, 6322}, {[4]float64{2, -2, 0, 0}, 2236, -9884},
	{[4]float64{0, 1, 2, 0}, -2120, 5751}, {[4]float64{0, 2, 0, 0}, -2069, 0},
	{[4]float64{2, -2, -1, 0}, 2048, -4950}, {[4]float64{2, 0, 1, -2}, -1773, 4130},
	{[4]float64{2, 0, 0, 2}, -1595, 0}, {[4]float64{4, -1, -1, 0}, 1215, -3958},
	{[4]float64{0, 0, 2, 2}, -1110, 0}, {[4]float64{2, 0, -1, -2}, 0, 8752},
}

// moonOutOfPlane holds the same for the latitude.
var moonOutOfPlane = [...]struct {
	multiples [4]float64
	latitude  float64
}{
	{[4]float64{0, 0, 0, 1}, 5128122}, {[4]float64{0, 0, 1, 1}, 280602},
	{[4]float64{0, 0, 1, -1}, 277693}, {[4]float64{2, 0, 0, -1}, 173237},
	{[4]float64{2, 0, -1, 1}, 55413}, {[4]float64{2, 0, -1, -1}, 46271},
	{[4]float64{2, 0, 0, 1}, 32573}, {[4]float64{0, 0, 2, 1}, 17198},
	{[4]float64{2, 0, 1, -1}, 9266}, {[4]float64{0, 0, 2, -1}, 8822},
	{[4]float64{2, -1, 0, -1}, 8216}, {[4]float64{2, 0, -2, -1}, 4324},
	{[4]float64{2, 0, 1, 1}, 4200}, {[4]float64{2, 1, 0, -1}, -3359},
	{[4]float64{2, -1, -1, 1}, 2463}, {[4]float64{2, -1, 0, 1}, 2211},
	{[4]float64{2, -1, -1, -1}, 2065}, {[4]float64{0, 1, -1, -1}, -1870},
	{[4]float64{4, 0, -1, -1}, 1828}, {[4]float64{0, 1, 0, 1}, -1794},
	{[4]float64{0, 0, 0, 3}, -1749}, {[4]float64{0, 1, -1, 1}, -1565},
	{[4]float64{1, 0, 0, 1}, -1491}, {[4]float64{0, 1, 1, 1}, -1475},
	{[4]float64{0, 1, 1, -1}, -1410}, {[4]float64{0, 1, 0, -1}, -1344},
	{[4]float64{1, 0, 0, -1}, -1335}, {[4]float64{0, 0, 3, 1}, 1107},
	{[4]float64{4, 0, 0, -1}, 1021},
}
