package sgp4

import (
	"math"

	"orbpipe/ops/internal/astro/numeric"
	"orbpipe/ops/internal/astro/vec"
)

// zonalRates gives Brouwer's secular rates, to second order in J2 and first in J4.
func zonalRates(m meanElements, motion float64, i inclinationTerms) meanElements {
	beta2 := 1 - m.eccentricity*m.eccentricity
	beta := math.Sqrt(beta2)
	p2 := m.axis * beta2 * m.axis * beta2
	first := motion * j2 / p2
	second := first * j2 / p2
	fourth := motion * j4 / (p2 * p2)
	return meanElements{
		meanAnomaly: motion + beta*(3.0/4*first*i.p2+3.0/64*second*numeric.Polynomial(i.cos2, 13, -78, 137)),
		argPerigee: 3.0/4*first*(5*i.cos2-1) + 3.0/64*second*numeric.Polynomial(i.cos2, 7, -114, 395) -
			15.0/32*fourth*numeric.Polynomial(i.cos2, 3, -36, 49),
		raan: i.cos * (-3.0/2*first + 3.0/8*second*(4-19*i.cos2) - 15.0/16*fourth*(3-7*i.cos2)),
	}
}

// osculatingState adds the long-period effect of J3 and the short-period effects of J2 to mean elements.
func osculatingState(m meanElements, i inclinationTerms) (State, error) {
	// J3 shifts the eccentricity vector, which is (ex, ey) with x towards the node.
	sinPerigee, cosPerigee := math.Sincos(m.argPerigee)
	shift := -0.5 * j3 / j2 * i.sin / (m.axis * (1 - m.eccentricity*m.eccentricity))
	ex, ey := m.eccentricity*cosPerigee, m.eccentricity*sinPerigee+shift
	latitude := m.meanAnomaly + m.argPerigee + shift*ex*i.j3Latitude()

	beta2 := 1 - ex*ex - ey*ey
	if beta2 <= 0 {
		return State{}, ErrSemiLatusRectum
	}
	beta := math.Sqrt(beta2)
	sinE, cosE := solveKepler(wrap(latitude), ex, ey)
	eCosE, eSinE := ex*cosE+ey*sinE, ex*sinE-ey*cosE
	aOverR, skew := 1/(1-eCosE), eSinE/(1+beta)
	sinU, cosU := aOverR*(sinE-ey-ex*skew), aOverR*(cosE-ex+ey*skew)

	// J2's short-period terms go with twice the argument of latitude u.
	sin2U, cos2U := 2*sinU*cosU, 1-2*sinU*sinU
	perP := 1 / (m.axis * beta2)
	k1 := 0.5 * j2 * perP
	k2 := k1 * perP
	circular := ke / math.Sqrt(m.axis) // the speed in a circle of radius a
	motion := circular / m.axis
	radius := m.axis*(1-eCosE)*(1-1.5*k2*beta*i.p2) + 0.5*k1*i.sin2*cos2U
	if !(radius >= 1) {
		return State{}, ErrDecayed
	}
	radialSpeed := circular*eSinE*aOverR - motion*k1*i.sin2*sin2U
	transverseSpeed := circular*beta*aOverR + motion*k1*(i.sin2*cos2U+1.5*i.p2)
	sinU, cosU = addAngle(sinU, cosU, -0.25*k2*(7*i.cos2-1)*sin2U)
	sinI, cosI := addAngle(i.sin, i.cos, 1.5*k2*i.cos*i.sin*cos2U)
	sinNode, cosNode := math.Sincos(m.raan + 1.5*k2*i.cos*sin2U)

	toNode := vec.V3{X: cosNode, Y: sinNode}
	toApex := vec.V3{X: -sinNode * cosI, Y: cosNode * cosI, Z: sinI}
	outward := toNode.Scale(cosU).AddScaled(sinU, toApex)
	forward := toApex.Scale(cosU).AddScaled(-sinU, toNode)
	return State{
		Position: outward.Scale(radius * earthRadius),
		Velocity: outward.Scale(radialSpeed).AddScaled(transverseSpeed, forward).Scale(earthRadius / 60),
	}, nil
}

// j3Latitude gives the factor of J3's long-period term in the mean latitude.
func (i *inclinationTerms) j3Latitude() float64 {
	const leastDivisor = 1.5e-12 // avoids dividing by zero at an inclination of 180°
	return 0.5 * (3 + 5*i.cos) / max(1+i.cos, leastDivisor)
}

// solveKepler solves Kepler's equation for the sine and cosine of E+ω, given M+ω and the eccentricity vector.
func solveKepler(meanLatitude, ex, ey float64) (sin, cos float64) {
	// Newton's steps are bounded, since they overshoot near the perigee of a very eccentric orbit.
	const longestStep, tolerance, mostSteps = 0.95, 1e-12, 30
	angle := meanLatitude
	sin, cos = math.Sincos(angle)
	for range mostSteps {
		step := (meanLatitude - angle + ex*sin - ey*cos) / (1 - ex*cos - ey*sin)
		if math.Abs(step) < tolerance {
			break
		}
		if math.Abs(step) > longestStep {
			step = math.Copysign(longestStep, step)
		}
		angle += step
		sin, cos = addAngle(sin, cos, step)
	}
	return sin, cos
}

// addAngle gives the sine and cosine of an angle plus a step. A small step takes a series, which is faster.
func addAngle(sin, cos, step float64) (newSin, newCos float64) {
	var s, c float64
	if x := step * step; x < 1e-4 {
		s, c = step*(1-x*(1.0/6-x*(1.0/120))), 1-x*(1.0/2-x*(1.0/24-x*(1.0/720)))
	} else {
		s, c = math.Sincos(step)
	}
	return sin*c + cos*s, cos*c - sin*s
}
