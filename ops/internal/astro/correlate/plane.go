package correlate

import (
	"math"

	"orbpipe/ops/internal/astro/tuning"
	"orbpipe/ops/internal/astro/vec"
	"orbpipe/pipe"
)

// plane is an orbit's unit normal at some time, and the radius of its gate in rad.
type plane struct {
	pole   vec.V3
	radius float64
}

func (p *plane) overlaps(other *plane) bool {
	apart := p.pole.Sub(other.pole)
	return apart.Dot(apart) <= square(p.radius)+square(other.radius)
}

// holds tells whether a unit vector may lie in the plane, to within some slack in rad.
func (p *plane) holds(direction vec.V3, slack float64) bool {
	return math.Abs(p.pole.Dot(direction)) <= p.radius+slack
}

// precession is how an orbit's plane turns about the Earth's axis, and grows uncertain. It is all that an index needs.
type precession struct {
	from pipe.Time
	pole vec.V3  // in TEME
	rate float64 // rad/s
	// The pole's variance is in rad², and that of its rate in rad²/s².
	variance, rateVariance float64
	// The theory's error in the rate is drift, in rad/s, and grows by decay each second.
	drift, decay float64
}

// setPrecession needs the elements, their covariance and all rates.
func (s *meanOrbit) setPrecession() {
	scale, c := s.incScale(), &s.covariance
	pole := vec.V3{X: s.elements[incY] / scale, Y: -s.elements[incX] / scale, Z: 1/scale - 1}
	s.precession = precession{
		from: s.epoch, pole: flipped(pole, s.retrograde), rate: s.nodeRate.value,
		variance: (c[incX][incX] + c[incY][incY]) / square(scale), rateVariance: c.Quadratic(&s.nodeRate.partials),
		drift: s.elements[motion] * (s.j2*tuning.HigherZonalShare + s.thirdBody),
		decay: 2 * s.j2 * (math.Abs(s.nDot) + s.nDotSigma),
	}
	if s.retrograde {
		s.rate = -s.rate
	}
}

// flipped turns a vector into the frame of retrograde elements, or back: by half a turn about the x axis.
func flipped(v vec.V3, retrograde bool) vec.V3 {
	if retrograde {
		v.Y, v.Z = -v.Y, -v.Z
	}
	return v
}

// poleSigma gives the error, in rad, that the theory makes in the pole over a span in seconds.
func (p *precession) poleSigma(span float64) float64 {
	return math.Abs(span) * (p.drift + p.decay*math.Abs(span))
}

func (p *precession) planeAt(t pipe.Time) plane {
	span := t.Sub(p.from).Seconds()
	sin, cos := math.Sincos(p.rate * span)
	variance := p.variance + square(span)*p.rateVariance + square(p.poleSigma(span))
	pole := vec.V3{X: cos*p.pole.X - sin*p.pole.Y, Y: sin*p.pole.X + cos*p.pole.Y, Z: p.pole.Z}
	return plane{pole, tuning.ScreeningSigmas * math.Sqrt(variance)}
}
