package earth

import (
	_ "embed" // for the nutation series
	"math"
	"sync"

	"orbpipe/ops/internal/astro/numeric"
	"orbpipe/ops/internal/astro/vec"
	"orbpipe/pipe"
)

// The equations here are those of the IERS Conventions (2010), chapter 5.

const (
	arcsecond = math.Pi / (180 * 3600)
	// j2000 is 2000-01-01T12:00:00 TAI. TT is ttMinusTAI seconds ahead.
	j2000             pipe.Time = 946728000e9
	ttMinusTAI                  = 32.184
	secondsPerCentury           = 36525 * secondsPerDay
)

// Centuries gives the Julian centuries of Terrestrial Time since J2000.
func Centuries(t pipe.Time) float64 { return (t.Sub(j2000).Seconds() + ttMinusTAI) / secondsPerCentury }

// nutationTable holds the larger terms of IAU 2000A. Its heading gives the source, the columns and the units.
//
//go:embed nutation.txt
var nutationTable string

// nutationTerms reads the table on first use. A term is 14 multipliers and then 6 amplitudes.
var nutationTerms = sync.OnceValue(func() [][]float64 { return numeric.Table(nutationTable) })

// fundamentalArguments gives, in radians at t centuries after J2000, the Delaunay arguments l, l′, F, D and Ω, the
// eight planets' mean longitudes and the general precession in longitude (5.43, 5.44).
func fundamentalArguments(t float64) [14]float64 {
	return [14]float64{
		arcsecond * numeric.Polynomial(t, 485868.249036, 1717915923.2178, 31.8792, 0.051635),
		arcsecond * numeric.Polynomial(t, 1287104.793048, 129596581.0481, -0.5532, 0.000136),
		arcsecond * numeric.Polynomial(t, 335779.526232, 1739527262.8478, -12.7512, -0.001037),
		arcsecond * numeric.Polynomial(t, 1072260.703692, 1602961601.2090, -6.3706, 0.006593),
		arcsecond * numeric.Polynomial(t, 450160.398036, -6962890.5431, 7.4722, 0.007702),
		4.402608842 + 2608.7903141574*t,
		3.176146697 + 1021.3285546211*t,
		1.753470314 + 628.3075849991*t,
		6.203480913 + 334.0612426700*t,
		0.599546497 + 52.9690962641*t,
		0.874016757 + 21.3299104960*t,
		5.481293872 + 7.4781598567*t,
		5.311886287 + 3.8133035638*t,
		numeric.Polynomial(t, 0, 0.02438175, 0.00000538691),
	}
}

// nutation gives the nutation in longitude and in obliquity, in radians.
func nutation(t float64, arguments *[14]float64) (psi, eps float64) {
	for _, term := range nutationTerms() {
		multipliers, longitude, obliquity := term[:14], term[14:17], term[17:]
		angle := 0.0
		for k, n := range multipliers {
			angle += n * arguments[k]
		}
		sin, cos := math.Sincos(angle)
		psi += (longitude[0]+longitude[1]*t)*sin + longitude[2]*cos
		eps += (obliquity[0]+obliquity[1]*t)*cos + obliquity[2]*sin
	}
	return psi * 1e-7 * arcsecond, eps * 1e-7 * arcsecond
}

// cirsToGCRF gives the rotation from the Celestial Intermediate Reference System, t centuries after J2000.
func cirsToGCRF(t float64) vec.M3 {
	arguments := fundamentalArguments(t)
	dPsi, dEps := nutation(t, &arguments)
	// The Fukushima-Williams angles of IAU 2006 precession, frame bias included (5.40).
	gamma := arcsecond * numeric.Polynomial(t, -0.052928, 10.556378, 0.4932044, -0.00031238, -0.000002788)
	phi := arcsecond * numeric.Polynomial(t, 84381.412819, -46.811016, 0.0511268, 0.00053289, -0.000000440)
	psi := arcsecond * numeric.Polynomial(t, -0.041775, 5038.481484, 1.5584175, -0.00018522, -0.000026452)
	eps := arcsecond * numeric.Polynomial(t, 84381.406, -46.836769, -0.0001831, 0.00200340, -0.000000576)
	pole := r1(-eps - dEps).Mul(r3(-psi - dPsi)).Mul(r1(phi)).Mul(r3(gamma)).Z

	// The CIO locator, to 0.05 mas (table 5.2d).
	node := arguments[4]
	s := -pole.X*pole.Y/2 + 1e-6*arcsecond*(numeric.Polynomial(t, 94, 3808.65, -122.68, -72574.11)+
		(743.52*t*t-2640.73)*math.Sin(node)-63.53*math.Sin(2*node))

	x, y, a := pole.X, pole.Y, 1/(1+pole.Z)
	return vec.M3{
		X: vec.V3{X: 1 - a*x*x, Y: -a * x * y, Z: x},
		Y: vec.V3{X: -a * x * y, Y: 1 - a*y*y, Z: y},
		Z: vec.V3{X: -x, Y: -y, Z: pole.Z},
	}.Mul(r3(s))
}

// r1, r2 and r3 are the Conventions' rotations about x, y and z. They rotate the axes, not the vector.
func r1(angle float64) vec.M3 {
	sin, cos := math.Sincos(angle)
	return vec.M3{X: vec.V3{X: 1}, Y: vec.V3{Y: cos, Z: sin}, Z: vec.V3{Y: -sin, Z: cos}}
}

func r2(angle float64) vec.M3 {
	sin, cos := math.Sincos(angle)
	return vec.M3{X: vec.V3{X: cos, Z: -sin}, Y: vec.V3{Y: 1}, Z: vec.V3{X: sin, Z: cos}}
}

func r3(angle float64) vec.M3 {
	sin, cos := math.Sincos(angle)
	return vec.M3{X: vec.V3{X: cos, Y: sin}, Y: vec.V3{X: -sin, Y: cos}, Z: vec.V3{Z: 1}}
}
