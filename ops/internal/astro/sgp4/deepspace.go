package sgp4

import (
	"math"

	"orbpipe/ops/internal/astro/numeric"
	"orbpipe/pipe"
)

// deepSpace holds the terms that SDP4 adds: the Sun's and Moon's gravity, and resonance with the Earth's.
type deepSpace struct {
	sun, moon thirdBodyTerms
	rates     meanElements // the secular rates due to both
	resonance *resonance   // nil for an orbit that is not resonant
}

func newDeepSpace(p *Propagator) *deepSpace {
	date := julianDate(p.elements.Epoch)
	days := date - 2415020 // from 1900 January 0.5
	d := &deepSpace{sun: sunAt(days).termsFor(p), moon: moonAt(days).termsFor(p)}
	sum := d.sun.rate.plus(1, d.moon.rate)
	d.rates = meanElements{eccentricity: sum.eccentricity, inclination: sum.inclination, meanAnomaly: sum.anomaly}
	// Within 3° of the equator the node's rate is singular, and is left out.
	const nearEquator = 5.2359877e-2
	if i := p.initial.inclination; i >= nearEquator && i <= math.Pi-nearEquator {
		d.rates.raan = sum.node / p.inclination.sin
	}
	d.rates.argPerigee = sum.perigee - p.inclination.cos*d.rates.raan
	d.resonance = newResonance(p, d.rates, gmst(date))
	return d
}

// julianDate gives the Julian date of t in UTC. A float64 resolves only 40 µs of it, but so does the reference code.
func julianDate(t pipe.Time) float64 {
	const unixEpoch = 2440587.5
	return unixEpoch + float64(t.UTC().UnixNano())/86400e9
}

// gmst gives Greenwich mean sidereal time by the IAU 1982 model, in radians. The theory takes UTC for UT1.
func gmst(julianDate float64) float64 {
	centuries := (julianDate - 2451545) / 36525
	seconds := numeric.Polynomial(centuries, 67310.54841, 876600*3600+8640184.812866, 0.093104, -6.2e-6)
	return math.Mod(seconds*twoPi/86400, twoPi)
}

// addSecular adds t minutes of the lunisolar rates and of the resonance.
func (d *deepSpace) addSecular(m *meanElements, t float64) error {
	m.eccentricity += d.rates.eccentricity * t
	m.inclination += d.rates.inclination * t
	m.raan += d.rates.raan * t
	m.argPerigee += d.rates.argPerigee * t
	m.meanAnomaly += d.rates.meanAnomaly * t
	if d.resonance == nil {
		return nil
	}
	return d.resonance.apply(m, t)
}

// addPeriodics adds the lunisolar long-period terms at t minutes from the epoch.
func (d *deepSpace) addPeriodics(m meanElements, t float64) (meanElements, error) {
	delta := d.sun.periodic(t).plus(1, d.moon.periodic(t))
	m.eccentricity += delta.eccentricity
	if m.eccentricity < 0 || m.eccentricity > 1 {
		return m, ErrPerturbedEccentricity
	}
	m.inclination += delta.inclination
	m.meanAnomaly += delta.anomaly
	sinI, cosI := math.Sincos(m.inclination)
	var nodeShift float64
	if m.inclination >= 0.2 {
		nodeShift = delta.node / sinI
	} else {
		// Lyddane's modification avoids dividing by the sine of a small inclination.
		nodeShift = math.Atan2(delta.node, sinI+delta.inclination*cosI)
		m.argPerigee -= delta.inclination * wrap(m.raan) * sinI
	}
	m.raan += nodeShift
	m.argPerigee += delta.perigee - cosI*nodeShift
	return m, nil
}
