package sgp4

import "orbpipe/ops/internal/astro/numeric"

// The amplitudes √(C²+S²) of the tesseral harmonics, by degree and order.
const (
	j22 = 1.7891679e-6
	j31 = 2.1460748e-6
	j32 = 3.7393792e-7
	j33 = 2.2123015e-7
	j44 = 7.3636953e-9
	j52 = 1.1428639e-7
	j54 = 2.1765803e-9
)

// degreeScales gives 3n²/aˡ for each degree l up to 5.
func degreeScales(p *Propagator) (scale [6]float64) {
	scale[0] = 3 * p.meanMotion * p.meanMotion
	for l := 1; l < len(scale); l++ {
		scale[l] = scale[l-1] / p.initial.axis
	}
	return scale
}

// oneDayTerms gives the harmonics that resonate with a geosynchronous orbit.
// Here and below, f is Kaula's inclination function and g his eccentricity function.
func oneDayTerms(p *Propagator) []tesseral {
	scale, i, e2 := degreeScales(p), p.inclination, p.initial.eccentricity*p.initial.eccentricity
	up := 1 + i.cos
	f220, g200 := 0.75*up*up, numeric.Polynomial(e2, 1, -2.5, 0.8125)
	f311, g310 := 0.9375*i.sin2*(1+3*i.cos)-0.75*up, 1+2*e2
	f330, g300 := 1.875*up*up*up, numeric.Polynomial(e2, 1, -6, 6.60937)
	return []tesseral{
		{amplitude: scale[3] * j31 * f311 * g310, angles: 1, phase: 0.13130908},
		{amplitude: 2 * scale[2] * j22 * f220 * g200, angles: 2, phase: 2 * 2.8843198},
		{amplitude: 3 * scale[3] * j33 * f330 * g300, angles: 3, phase: 3 * 0.37448087},
	}
}

// halfDayTerms gives the harmonics that resonate with an eccentric 12-hour (Molniya) orbit.
func halfDayTerms(p *Propagator) []tesseral {
	const phase22, phase32, phase44, phase52, phase54 = 5.7686396, 0.95240898, 1.8014998, 1.0508330, 4.4108898
	scale, g := degreeScales(p), halfDayEccentricityFunctions(p.initial.eccentricity)
	s, c, s2 := p.inclination.sin, p.inclination.cos, p.inclination.sin2
	f220 := 0.75 * (1 + c) * (1 + c)
	f221 := 1.5 * s2
	f321 := 1.875 * s * numeric.Polynomial(c, 1, -2, -3)
	f322 := -1.875 * s * numeric.Polynomial(c, 1, 2, -3)
	f441 := 35 * s2 * f220
	f442 := 39.375 * s2 * s2
	f522 := 9.84375 * s * (s2*numeric.Polynomial(c, 1, -2, -5) + 0.33333333*numeric.Polynomial(c, -2, 4, 6))
	f523 := s * (4.92187512*s2*numeric.Polynomial(c, -2, -4, 10) + 6.56250012*numeric.Polynomial(c, 1, 2, -3))
	f542 := 29.53125 * s * numeric.Polynomial(c, 2, -8, -12, 8, 10)
	f543 := 29.53125 * s * numeric.Polynomial(c, -2, -8, 12, 8, -10)
	return []tesseral{
		{scale[2] * j22 * f220 * g.g201, 2, 1, phase22},
		{scale[2] * j22 * f221 * g.g211, 0, 1, phase22},
		{scale[3] * j32 * f321 * g.g310, 1, 1, phase32},
		{scale[3] * j32 * f322 * g.g322, -1, 1, phase32},
		{2 * scale[4] * j44 * f441 * g.g410, 2, 2, phase44},
		{2 * scale[4] * j44 * f442 * g.g422, 0, 2, phase44},
		{scale[5] * j52 * f522 * g.g520, 1, 1, phase52},
		{scale[5] * j52 * f523 * g.g532, -1, 1, phase52},
		{2 * scale[5] * j54 * f542 * g.g521, 1, 2, phase54},
		{2 * scale[5] * j54 * f543 * g.g533, -1, 2, phase54},
	}
}

type eccentricityFunctions struct {
	g201, g211, g310, g322, g410, g422, g520, g521, g532, g533 float64
}

// halfDayEccentricityFunctions evaluates the published piecewise fits, which hold from e = 0.5 up.
func halfDayEccentricityFunctions(e float64) eccentricityFunctions {
	g := eccentricityFunctions{g201: -0.306 - 0.440*(e-0.64)}
	if e <= 0.65 {
		g.g211 = numeric.Polynomial(e, 3.616, -13.2470, 16.2900)
		g.g310 = numeric.Polynomial(e, -19.302, 117.3900, -228.4190, 156.5910)
		g.g322 = numeric.Polynomial(e, -18.9068, 109.7927, -214.6334, 146.5816)
		g.g410 = numeric.Polynomial(e, -41.122, 242.6940, -471.0940, 313.9530)
		g.g422 = numeric.Polynomial(e, -146.407, 841.8800, -1629.014, 1083.4350)
		g.g520 = numeric.Polynomial(e, -532.114, 3017.977, -5740.032, 3708.2760)
	} else {
		g.g211 = numeric.Polynomial(e, -72.099, 331.819, -508.738, 266.724)
		g.g310 = numeric.Polynomial(e, -346.844, 1582.851, -2415.925, 1246.113)
		g.g322 = numeric.Polynomial(e, -342.585, 1554.908, -2366.899, 1215.972)
		g.g410 = numeric.Polynomial(e, -1052.797, 4758.686, -7193.992, 3651.957)
		g.g422 = numeric.Polynomial(e, -3581.690, 16178.110, -24462.770, 12422.520)
		g.g520 = numeric.Polynomial(e, 1464.74, -4664.75, 3763.64)
	}
	if e > 0.715 {
		g.g520 = numeric.Polynomial(e, -5149.66, 29936.92, -54087.36, 31324.56)
	}
	if e < 0.7 {
		g.g521 = numeric.Polynomial(e, -822.71072, 4568.6173, -8491.4146, 5337.524)
		g.g532 = numeric.Polynomial(e, -853.66600, 4690.2500, -8624.7700, 5341.4)
		g.g533 = numeric.Polynomial(e, -919.22770, 4988.6100, -9064.7700, 5542.21)
	} else {
		g.g521 = numeric.Polynomial(e, -51752.104, 218913.95, -309468.16, 146349.42)
		g.g532 = numeric.Polynomial(e, -40023.880, 170470.89, -242699.48, 115605.82)
		g.g533 = numeric.Polynomial(e, -37995.780, 161616.52, -229838.20, 109377.94)
	}
	return g
}
