package sgp4

import (
	"math"

	"orbpipe/ops/internal/astro/vec"
)

// The obliquity of the ecliptic.
const sinObliquity, cosObliquity = 0.39785416, 0.91744867

// thirdBody is the Sun or the Moon, on an ellipse that is frozen at the epoch. Its angles refer to the equator.
type thirdBody struct {
	strength                       float64 // the perturbation coefficient C, in radians a minute
	motion, eccentricity, anomaly  float64
	sinNode, cosNode               float64
	sinInclination, cosInclination float64
	sinPerigee, cosPerigee         float64
}

// sunAt gives the Sun's orbit at a date in days from 1900 January 0.5.
func sunAt(days float64) thirdBody {
	return thirdBody{
		strength: 2.9864797e-6, motion: 1.19459e-5, eccentricity: 0.01675,
		anomaly:        math.Mod(6.2565837+0.017201977*days, twoPi),
		cosNode:        1,
		sinInclination: sinObliquity, cosInclination: cosObliquity,
		sinPerigee: -0.98088458, cosPerigee: 0.1945905,
	}
}

// moonAt gives the Moon's orbit at a date in days from 1900 January 0.5.
func moonAt(days float64) thirdBody {
	eclipticNode := math.Mod(4.5236020-9.2422029e-4*days, twoPi)
	perigeeLongitude := 5.8351514 + 0.0019443680*days
	sin, cos := math.Sincos(eclipticNode)
	b := thirdBody{
		strength: 4.7968065e-7, motion: 1.5835218e-4, eccentricity: 0.05490,
		anomaly:        math.Mod(4.7199672+0.22997150*days-perigeeLongitude, twoPi),
		cosInclination: 0.91375164 - 0.03568096*cos,
	}
	b.sinInclination = math.Sqrt(1 - b.cosInclination*b.cosInclination)
	b.sinNode = 0.089683511 * sin / b.sinInclination
	b.cosNode = math.Sqrt(1 - b.sinNode*b.sinNode)
	betweenNodes := math.Atan2(sinObliquity*sin/b.sinInclination, b.cosNode*cos+cosObliquity*b.sinNode*sin)
	b.sinPerigee, b.cosPerigee = math.Sincos(perigeeLongitude + betweenNodes - eclipticNode)
	return b
}

// direction gives the unit vector to the body, given the sine and cosine of its argument of latitude. The frame is the
// satellite's: X towards the ascending node and Z along the orbit normal.
func (b thirdBody) direction(sin, cos float64, p *Propagator) vec.V3 {
	sinOwn, cosOwn := math.Sincos(p.initial.raan)
	sinApart, cosApart := sinOwn*b.cosNode-cosOwn*b.sinNode, cosOwn*b.cosNode+sinOwn*b.sinNode
	level, north := sin*b.cosInclination, sin*b.sinInclination
	east := level*cosApart - cos*sinApart
	i := p.inclination
	return vec.V3{X: cos*cosApart + level*sinApart, Y: i.cos*east + i.sin*north, Z: i.cos*north - i.sin*east}
}

// perturbation is a change of the elements in a form that stays finite at the equator.
type perturbation struct {
	eccentricity, inclination, anomaly float64
	perigee                            float64 // δω + δΩ cos i
	node                               float64 // δΩ sin i
}

// plus gives a + k·b.
func (a perturbation) plus(k float64, b perturbation) perturbation {
	return perturbation{
		a.eccentricity + k*b.eccentricity, a.inclination + k*b.inclination, a.anomaly + k*b.anomaly,
		a.perigee + k*b.perigee, a.node + k*b.node,
	}
}

// averagedEffect gives the perturbation by a body in direction d, averaged over the satellite's orbit. It is a
// quadratic form in d. Spacetrack Report 3's coefficients Z are its values on the axes of the body's ellipse.
func averagedEffect(d vec.V3, m meanElements, strength float64) perturbation {
	e, e2 := m.eccentricity, m.eccentricity*m.eccentricity
	beta := math.Sqrt(1 - e2)
	sin, cos := math.Sincos(m.argPerigee)
	along, across := d.X*cos+d.Y*sin, d.Y*cos-d.X*sin // along and across the line of apsides
	stretch := 12*along*along - 3*across*across
	return perturbation{
		eccentricity: -15 * strength * e * beta * along * across,
		inclination:  3 * strength / beta * d.Z * (d.X + e2*(4*along*cos+across*sin)),
		anomaly:      -strength * (6*(d.X*d.X+d.Y*d.Y) + (1+e2)*stretch),
		perigee:      strength * beta * stretch,
		node:         3 * strength / beta * d.Z * (d.Y + e2*(4*along*sin-across*cos)),
	}
}

// thirdBodyTerms is one body's effect on one satellite: a secular rate, and long-period terms in the body's true
// anomaly f.
type thirdBodyTerms struct {
	body               thirdBody
	rate               perturbation
	sin2F, cos2F, sinF perturbation
}

func (b thirdBody) termsFor(p *Propagator) thirdBodyTerms {
	strength, e2 := b.strength/p.meanMotion, p.initial.eccentricity*p.initial.eccentricity
	major, minor := b.direction(b.sinPerigee, b.cosPerigee, p), b.direction(b.cosPerigee, -b.sinPerigee, p)
	onMajor, onMinor := averagedEffect(major, p.initial, strength), averagedEffect(minor, p.initial, strength)
	mixed := averagedEffect(major.Add(minor), p.initial, strength).plus(-1, onMajor).plus(-1, onMinor)
	isotropic := perturbation{anomaly: strength * (14 + 6*e2), perigee: -6 * strength * math.Sqrt(1-e2)}
	var zero perturbation
	return thirdBodyTerms{
		body:  b,
		rate:  zero.plus(b.motion, onMajor.plus(1, onMinor).plus(1, isotropic)),
		sin2F: zero.plus(0.5, onMajor.plus(-1, onMinor)),
		cos2F: zero.plus(-0.5, mixed),
		sinF:  zero.plus(3*b.eccentricity, isotropic),
	}
}

func (a *thirdBodyTerms) periodic(t float64) perturbation {
	anomaly := a.body.anomaly + a.body.motion*t
	sin, cos := math.Sincos(anomaly + 2*a.body.eccentricity*math.Sin(anomaly))
	return perturbation{}.plus(2*sin*cos, a.sin2F).plus(1-2*sin*sin, a.cos2F).plus(sin, a.sinF)
}
