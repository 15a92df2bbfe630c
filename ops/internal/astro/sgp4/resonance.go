package sgp4

import (
	"math"
	"sync/atomic"
)

const (
	earthRotation = 4.37526908801129966e-3 // radians a minute
	resonanceStep = 720                    // minutes
)

// resonance is the effect of the Earth's tesseral harmonics on an orbit with a period of a day or half a day.
// It is integrated from the epoch in fixed steps, for the mean motion and the resonant angle
// λ = M + perigees·ω + revolutions·(Ω − θ), where θ is the sidereal angle.
type resonance struct {
	terms                 []tesseral
	revolutions, perigees float64 // the whole multiples in λ
	siderealAtEpoch       float64
	perigee, perigeeRate  float64
	angleRateOffset       float64 // the rate of λ less the mean motion
	first                 resonanceState
	latest                atomic.Pointer[resonanceState] // a cache, so that each call need not start from the epoch
}

// tesseral adds amplitude·sin(perigees·ω + angles·λ − phase) to the rate of the mean motion.
type tesseral struct {
	amplitude, perigees, angles, phase float64
}

// resonanceState is λ, the mean motion and its two derivatives, after a whole number of steps.
type resonanceState struct {
	time, angle, motion   float64
	motionRate, motionAcc float64
}

// newResonance gives nil for an orbit that is not resonant.
func newResonance(p *Propagator, lunisolar meanElements, sidereal float64) *resonance {
	r := &resonance{siderealAtEpoch: sidereal, perigee: p.initial.argPerigee, perigeeRate: p.rates.argPerigee}
	switch n := p.meanMotion; {
	case n > 0.0034906585 && n < 0.0052359877:
		r.terms, r.revolutions, r.perigees = oneDayTerms(p), 1, 1
	case n >= 8.26e-3 && n <= 9.24e-3 && p.initial.eccentricity >= 0.5:
		r.terms, r.revolutions = halfDayTerms(p), 2
	default:
		return nil
	}
	r.angleRateOffset = r.angleOf(p.rates, earthRotation) + r.angleOf(lunisolar, 0) - p.meanMotion
	r.first = r.stateAt(0, wrap(r.angleOf(p.initial, sidereal)), p.meanMotion)
	r.latest.Store(&r.first)
	return r
}

// angleOf gives λ from elements and θ, or the rate of λ from their rates.
func (r *resonance) angleOf(m meanElements, sidereal float64) float64 {
	return m.meanAnomaly + r.perigees*m.argPerigee + r.revolutions*(m.raan-sidereal)
}

func (r *resonance) stateAt(t, angle, motion float64) resonanceState {
	n := resonanceState{time: t, angle: angle, motion: motion}
	perigee := r.perigee + r.perigeeRate*t
	for _, term := range r.terms {
		sin, cos := math.Sincos(term.perigees*perigee + term.angles*angle - term.phase)
		n.motionRate += term.amplitude * sin
		n.motionAcc += term.amplitude * term.angles * cos
	}
	n.motionAcc *= motion + r.angleRateOffset
	return n
}

// extrapolate gives λ and the mean motion dt minutes (at most one step) after n, by a second-order Taylor series.
func (r *resonance) extrapolate(n *resonanceState, dt float64) (angle, motion float64) {
	half := dt * dt / 2
	angle = n.angle + (n.motion+r.angleRateOffset)*dt + n.motionRate*half
	return angle, n.motion + n.motionRate*dt + n.motionAcc*half
}

// integrateTo gives the state at the last whole step on the way from the epoch to t.
func (r *resonance) integrateTo(t float64) *resonanceState {
	start := r.latest.Load()
	if start.time*t < 0 || math.Abs(t) < math.Abs(start.time) {
		start = &r.first
	}
	if math.Abs(t-start.time) < resonanceStep {
		return start
	}
	n, step := *start, math.Copysign(resonanceStep, t)
	for math.Abs(t-n.time) >= resonanceStep {
		angle, motion := r.extrapolate(&n, step)
		n = r.stateAt(n.time+step, angle, motion)
	}
	r.latest.Store(&n)
	return &n
}

// apply replaces the semi-major axis and the mean anomaly by their integrated values at t minutes.
func (r *resonance) apply(m *meanElements, t float64) error {
	n := r.integrateTo(t)
	angle, motion := r.extrapolate(n, t-n.time)
	if motion <= 0 {
		return ErrMeanMotion
	}
	m.axis = semiMajorAxisOf(motion)
	m.meanAnomaly = angle - r.perigees*m.argPerigee - r.revolutions*(m.raan-wrap(r.siderealAtEpoch+earthRotation*t))
	return nil
}
