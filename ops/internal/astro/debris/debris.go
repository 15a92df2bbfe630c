// Package debris generates random objects in low Earth orbit, and the fragments of break-ups.
//
// Sizes, area-to-mass ratios and ejection speeds follow NASA's standard break-up model for spacecraft:
// Johnson, Krisko, Liou and Anz-Meador, Advances in Space Research 28(9), 2001.
package debris

import (
	"math"
	"math/rand/v2"

	"orbpipe/ops/internal/astro/orbit"
	"orbpipe/ops/internal/astro/vec"
	"orbpipe/pipe"
)

// LargestSize is the characteristic length of the largest object, in metres.
const LargestSize = 10

const (
	dragCoefficient = 2.2
	// An ordinary object larger than intactSize (m) is a whole satellite or rocket stage. The log₁₀ of its area-to-mass
	// ratio (m²/kg) is normal, with mean intactRatio and standard deviation intactSpread.
	intactSize, intactRatio, intactSpread = 1, -2, 0.3
)

// Body is an object's state, size and ballistic coefficient.
type Body struct {
	orbit.State
	Size float64 // the characteristic length, m
	Drag float64 // Cd·A/m, m²/kg
}

// Source generates random bodies.
type Source struct {
	Random *rand.Rand
	// Lowest and Highest bound the heights of ordinary objects, in km.
	Lowest, Highest float64
	MinSize         float64 // m
}

// Ordinary generates a background object on a nearly circular orbit. The distribution resembles the real one but is not
// fitted to it: half of the objects are near 800 km, and most have one of a few common inclinations.
func (s *Source) Ordinary(epoch pipe.Time) Body {
	const crowded, crowdWidth, usualEccentricity, sizeExponent = 800, 120, 0.004, 0.8
	height := crowded + crowdWidth*s.Random.NormFloat64()
	if s.Random.IntN(2) == 0 || height < s.Lowest || height > s.Highest {
		height = s.Lowest + (s.Highest-s.Lowest)*s.Random.Float64()
	}
	axis := orbit.EarthRadius + height
	elements := orbit.Keplerian{
		SemiMajorAxis: axis,
		Eccentricity:  min(usualEccentricity*s.Random.ExpFloat64(), min(height-s.Lowest, s.Highest-height)/axis),
		Inclination:   s.inclination() * math.Pi / 180,
		RAAN:          s.angle(), ArgPerigee: s.angle(), TrueAnomaly: s.angle(),
	}
	size := s.size(sizeExponent, LargestSize)
	ratio := s.logAreaToMass(size)
	if size > intactSize {
		ratio = intactRatio + intactSpread*s.Random.NormFloat64()
	}
	return Body{State: elements.State(epoch), Size: size, Drag: dragCoefficient * math.Pow(10, ratio)}
}

func (s *Source) angle() float64 { return 2 * math.Pi * s.Random.Float64() }

// inclination draws an inclination in degrees.
func (s *Source) inclination() float64 {
	const spread = 0.7
	usual := [...]float64{98.5, 98.5, 98.5, 86.4, 82.5, 74, 74, 65, 53}
	if i := s.Random.IntN(len(usual) + 1); i < len(usual) {
		return usual[i] + spread*s.Random.NormFloat64()
	}
	return 105 * s.Random.Float64()
}

// Piece generates a fragment at the instant of its parent's explosion or collision.
func (s *Source) Piece(parent orbit.State, collision bool) Body {
	const speedSpread = 0.4 // the standard deviation of log₁₀ Δv, with Δv in m/s
	exponent, slope, offset := 1.6, 0.2, 1.85
	if collision {
		exponent, slope, offset = 1.71, 0.9, 2.9
	}
	size := s.size(exponent, max(1, 2*s.MinSize))
	ratio := s.logAreaToMass(size)
	speed := math.Pow(10, slope*ratio+offset+speedSpread*s.Random.NormFloat64()) / 1000
	direction := vec.V3{X: s.Random.NormFloat64(), Y: s.Random.NormFloat64(), Z: s.Random.NormFloat64()}.Unit()
	parent.Velocity = parent.Velocity.AddScaled(speed, direction)
	return Body{State: parent, Size: size, Drag: dragCoefficient * math.Pow(10, ratio)}
}

// size draws a length in metres from a truncated power law: the number of objects larger than L goes as L^−exponent.
func (s *Source) size(exponent, largest float64) float64 {
	beyond := math.Pow(s.MinSize/largest, exponent)
	return s.MinSize * math.Pow(1-s.Random.Float64()*(1-beyond), -1/exponent)
}

// logAreaToMass draws log₁₀ of the area-to-mass ratio in m²/kg. The model has one distribution for sizes under 8 cm and
// a mixture of two for those over 11 cm. In between, the choice is random.
func (s *Source) logAreaToMass(size float64) float64 {
	x := math.Log10(size)
	ramp := func(x0, y0, x1, y1 float64) float64 { return y0 + (y1-y0)*min(max((x-x0)/(x1-x0), 0), 1) }
	var mean, sigma float64
	switch {
	case s.Random.Float64() >= (size-0.08)/0.03:
		mean, sigma = ramp(-1.75, -0.3, -1.25, -1), 0.2+0.1333*max(x+3.5, 0)
	case s.Random.Float64() < ramp(-1.95, 0, 0.55, 1):
		mean, sigma = ramp(-1.1, -0.6, 0, -0.95), ramp(-1.3, 0.1, -0.3, 0.3)
	default:
		mean, sigma = ramp(-0.7, -1.2, -0.1, -2), ramp(-0.5, 0.5, -0.3, 0.3)
	}
	return mean + sigma*s.Random.NormFloat64()
}
