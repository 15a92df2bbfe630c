package force

import (
	"math"

	"orbpipe/ops/internal/astro/parameter"
	"orbpipe/ops/internal/astro/vec"
)

// These are from the IERS Conventions (2010), section 6.2.
const (
	// The anelastic Love numbers of degree 2, by order (table 6.3). They are conjugated, to give C + iS.
	love20, love21, love22 = 0.30190, 0.29830 + 0.00144i, 0.30102 + 0.00130i
	// k1Tide corrects C₂₁ + iS₂₁ for the resonance of the fluid core with the tide K1 (table 6.5a).
	// It multiplies the direction of the equinox in the Earth-fixed frame.
	k1Tide = 30.2e-12 - 470.9e-12i
	// permanentPull is the mean of the tide-raising potential, as a coefficient C₂₀ (equation 6.14).
	permanentPull = 4.4228e-8 * -0.31460
)

// moonsShare is the Moon's share in the permanent tide and in K1. The rest is the Sun's.
const moonsShare = 0.685

// SolidTides is the attraction of the bulge that some bodies raise in the solid Earth. It has degree 2, and of the
// corrections for each tide's frequency only that of K1.
type SolidTides struct {
	bodies   []ThirdBody
	radius   float64 // km
	included float64 // the permanent tide that the field has already, in the units of bulge
	k1       complex128
}

// NewSolidTides gives the tides that complete a field, in whichever tide system it is.
func NewSolidTides(field *Field, bodies ...ThirdBody) *SolidTides {
	unit, share := field.mu/(field.radius*field.radius*field.radius), 0.0
	for _, body := range bodies {
		share += [...]float64{Sun: 1 - moonsShare, Moon: moonsShare}[body]
	}
	return &SolidTides{
		bodies: bodies, radius: field.radius,
		included: unit * math.Sqrt(5) * field.permanentTide, k1: complex(share*unit*math.Sqrt(15), 0) * k1Tide,
	}
}

// Parameters implements Force.
func (*SolidTides) Parameters() parameter.List { return nil }

// Events implements Force.
func (*SolidTides) Events() []Event { return nil }

// Accelerate implements Force. The gradient is negligible.
func (t *SolidTides) Accelerate(at *Instant, position, _ vec.V3, _ []float64, sum *Acceleration) {
	fixed := at.ToFixed.Apply(position)
	inverse := 1 / fixed.Dot(fixed)
	pull, squared := t.bulge(at).Apply(fixed), t.radius*t.radius*inverse
	pull = pull.AddScaled(-2.5*pull.Dot(fixed)*inverse, fixed)
	sum.Total = sum.Total.AddScaled(squared*squared*math.Sqrt(squared), at.ToFixed.ApplyTransposed(pull))
}

// bulge gives the Earth-fixed matrix Q, in 1/s², with which the tides' potential at x is ½·xᵀQx·(radius/|x|)⁵.
func (t *SolidTides) bulge(at *Instant) vec.M3 {
	var zonal float64
	var tesseral, sectoral complex128
	for _, body := range t.bodies {
		mu, position := body.at(at)
		b := at.ToFixed.Apply(position)
		squared := b.Dot(b)
		weight := mu / (squared * squared * math.Sqrt(squared))
		zonal += weight * (1.5*b.Z*b.Z - 0.5*squared)
		across := complex(weight*b.X, weight*b.Y)
		tesseral += across * complex(3*b.Z, 0)
		sectoral += across * complex(1.5*b.X, 1.5*b.Y)
	}
	zonal = love20*zonal - t.included
	tesseral = love21*tesseral + t.k1*complex(at.ToFixed.X.X, at.ToFixed.Y.X)
	sectoral *= love22
	return vec.M3{
		X: vec.V3{X: real(sectoral) - zonal, Y: imag(sectoral), Z: real(tesseral)},
		Y: vec.V3{X: imag(sectoral), Y: -real(sectoral) - zonal, Z: imag(tesseral)},
		Z: vec.V3{X: real(tesseral), Y: imag(tesseral), Z: 2 * zonal},
	}
}
