package force

import (
	"math"

	"orbpipe/ops/internal/astro/parameter"
	"orbpipe/ops/internal/astro/vec"
)

// ThirdBody is the attraction of the Sun or the Moon on the object, less that on the Earth.
type ThirdBody uint8

// The bodies.
const (
	Sun ThirdBody = iota
	Moon
)

// Gravitational parameters in km³/s², from JPL's DE430.
const sunMu, moonMu = 132712440041.9, 4902.800066

// at gives the body's gravitational parameter and position.
func (b ThirdBody) at(at *Instant) (mu float64, position vec.V3) {
	if b == Moon {
		return moonMu, at.Moon
	}
	return sunMu, at.Sun
}

// Parameters implements Force.
func (ThirdBody) Parameters() parameter.List { return nil }

// Events implements Force.
func (ThirdBody) Events() []Event { return nil }

// Accelerate implements Force.
func (b ThirdBody) Accelerate(at *Instant, position, _ vec.V3, _ []float64, sum *Acceleration) {
	mu, body := b.at(at)
	offset := body.Sub(position)
	squared := offset.Dot(offset)
	k := mu / (squared * math.Sqrt(squared))
	sum.Total = sum.Total.Add(offset.Scale(k).Sub(attraction(mu, body)))
	g := &sum.ByPosition
	g.X.X, g.Y.Y, g.Z.Z = g.X.X-k, g.Y.Y-k, g.Z.Z-k
	*g = addOuter(*g, offset.Scale(3*k/squared), offset)
}
