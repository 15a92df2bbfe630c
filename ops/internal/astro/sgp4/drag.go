package sgp4

import (
	"math"

	"orbpipe/ops/internal/astro/numeric"
)

// drag holds the coefficients for a non-rotating atmosphere whose density falls with the fourth power of height.
// The names C1 to C5, D2 to D4, ξ and η are those of Spacetrack Report 3.
type drag struct {
	axisDecay        [4]float64 // the relative fall of √a: the coefficients of t to t⁴
	anomalyDrift     [4]float64 // the gain in mean anomaly: the coefficients of t² to t⁵
	nodeAcceleration float64    // the node's coefficient of t²
	c4               float64    // B*·C4, the eccentricity's fall per minute

	// The higher-order terms, which the theory drops in deep space and for perigees under 220 km.
	higherOrder     bool
	eta             float64
	perigeeRate     float64 // B*·C3·cos ω
	cubeCoefficient float64 // the mean anomaly's coefficient of (1 + η cos M)³
	c5              float64 // B*·C5, the eccentricity's coefficient of sin M
	cubeAtEpoch     float64 // (1 + η cos M)³
	sinAtEpoch      float64 // sin M
}

// densityProfile gives the density function's parameters s and (q₀−s)⁴, in Earth radii, for a perigee height in km. The
// theory lowers s for perigees under 156 km.
func densityProfile(perigeeHeight float64) (base, strength float64) {
	baseHeight := min(max(perigeeHeight-78, 20), 78) // km
	depth := (120 - baseHeight) / earthRadius
	return 1 + baseHeight/earthRadius, depth * depth * depth * depth
}

func newDrag(p *Propagator) drag {
	a, e, n, i, bStar := p.initial.axis, p.initial.eccentricity, p.meanMotion, p.inclination, p.elements.BStar
	perigeeHeight := (p.initial.perigeeRadius() - 1) * earthRadius
	s, strength := densityProfile(perigeeHeight)
	beta2 := 1 - e*e
	xi := 1 / (a - s)
	eta := a * e * xi
	eta2 := eta * eta
	psi2 := math.Abs(1 - eta2)
	density := bStar * strength * xi * xi * xi * xi
	averaged := density / (psi2 * psi2 * psi2 * math.Sqrt(psi2))
	oblate := j2 * xi / psi2

	c1 := averaged * n * (a*(1+1.5*eta2+e*eta*(4+eta2)) + 3.0/8*oblate*i.p2*numeric.Polynomial(eta2, 8, 24, 3))
	c4 := 2 * averaged * n * a * beta2 * (eta*(2+0.5*eta2) + e*(0.5+2*eta2) -
		oblate/a*(0.75*i.sin2*(2*eta2-e*eta*(1+eta2))*math.Cos(2*p.initial.argPerigee)-
			3*i.p2*(1-2*e*eta+eta2*(1.5-0.5*e*eta))))
	d := drag{
		axisDecay:        [4]float64{c1},
		anomalyDrift:     [4]float64{n * 1.5 * c1},
		nodeAcceleration: -21.0 / 4 * n * j2 * i.cos / (a * a * beta2) * c1,
		c4:               c4,
	}
	if p.deep != nil || perigeeHeight < 220 {
		return d
	}

	c1Squared := c1 * c1
	d2 := 4 * a * xi * c1Squared
	d3 := d2 * xi * c1 * (17*a + s) / 3
	d4 := d2 * a * xi * xi * c1Squared * (221*a + 31*s) / 6
	d.axisDecay = [4]float64{c1, d2, d3, d4}
	d.anomalyDrift[1] = n * (d2 + 2*c1Squared)
	d.anomalyDrift[2] = n * (3*d3 + c1*(12*d2+10*c1Squared)) / 4
	d.anomalyDrift[3] = n * (3*d4 + 12*c1*d3 + 6*d2*d2 + 15*c1Squared*(2*d2+c1Squared)) / 5
	d.higherOrder, d.eta = true, eta
	d.c5 = 2 * averaged * a * beta2 * (1 + 2.75*(eta2+e*eta) + e*eta*eta2)
	d.cubeAtEpoch, d.sinAtEpoch = d.densityCube(p.initial.meanAnomaly), math.Sin(p.initial.meanAnomaly)
	if e > 1e-4 {
		c3 := -2 * density * xi * j3 / j2 * n * i.sin / e
		d.perigeeRate = c3 * math.Cos(p.initial.argPerigee)
		d.cubeCoefficient = -2.0 / 3 * density / (e * eta)
	}
	return d
}

func (d *drag) densityCube(anomaly float64) float64 {
	x := 1 + d.eta*math.Cos(anomaly)
	return x * x * x
}

// drift gives the angle by which drag has moved the object along its orbit after t minutes.
func (d *drag) drift(t float64) float64 {
	c := &d.anomalyDrift
	return t * t * (c[0] + t*(c[1]+t*(c[2]+t*c[3])))
}

// apply adds the effects of t minutes of drag to the mean elements.
func (d *drag) apply(m *meanElements, t float64) error {
	c := &d.axisDecay
	root := 1 - t*(c[0]+t*(c[1]+t*(c[2]+t*c[3])))
	m.axis *= root * root
	// Once the root is negative its square grows again, and the object would seem to come back.
	if !(root > 0) {
		return ErrDecayed
	}
	m.eccentricity -= d.c4 * t
	if d.higherOrder {
		turned := d.perigeeRate*t + d.cubeCoefficient*(d.densityCube(m.meanAnomaly)-d.cubeAtEpoch)
		m.meanAnomaly += turned
		m.argPerigee -= turned
		m.eccentricity -= d.c5 * (math.Sin(m.meanAnomaly) - d.sinAtEpoch)
	}
	m.meanAnomaly += d.drift(t)
	return nil
}
