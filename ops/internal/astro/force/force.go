// Package force gives the accelerations of an Earth satellite, in GCRF, km and s.
//
// A Model is the Earth's gravity and a list of forces. A new force is one file that implements Force.
package force

import (
	"math"

	"orbpipe/ops/internal/astro/earth"
	"orbpipe/ops/internal/astro/parameter"
	"orbpipe/ops/internal/astro/vec"
	"orbpipe/pipe"
)

const metresPerKm = 1000

// Force is one perturbation. It is safe for concurrent use.
type Force interface {
	// Parameters declares what is to be estimated of it.
	Parameters() parameter.List
	// Events marks where it is not smooth.
	Events() []Event
	// Accelerate adds its acceleration and gradient to the sum, given the values of its own parameters.
	// It then calls sum.AppendPartial once for each of those, in order.
	Accelerate(at *Instant, position, velocity vec.V3, values []float64, sum *Acceleration)
}

// Event is a smooth function that changes sign where a force is not smooth. An integration step ends there.
type Event func(at *Instant, position vec.V3) float64

// Acceleration is the sum of the forces on an object, with its partial derivatives.
type Acceleration struct {
	// Total is in km/s².
	Total vec.V3
	// ByPosition is the gradient of all but the Earth's gravity, in 1/s². That by velocity is negligible.
	ByPosition vec.M3
	// ByParameter holds the derivatives by the model's Values.
	ByParameter [parameter.Max]vec.V3

	partials int // how many of ByParameter are set
}

// AppendPartial sets the derivative by the next parameter.
func (a *Acceleration) AppendPartial(partial vec.V3) {
	a.ByParameter[a.partials] = partial
	a.partials++
}

// Stiffness gives the size of ByPosition, in 1/s².
func (a *Acceleration) Stiffness() float64 {
	g := &a.ByPosition
	return math.Sqrt(g.X.Dot(g.X) + g.Y.Dot(g.Y) + g.Z.Dot(g.Z))
}

// Instant holds all that the forces need at one time, wherever the object is.
type Instant struct {
	Time      pipe.Time
	ToFixed   vec.M3 // GCRF to ITRF
	Spin      vec.V3 // the Earth's, in rad/s
	Sun, Moon vec.V3 // geocentric

	// values are the parameters at this time, and memory their derivatives by the model's Values.
	values, memory parameter.Values
}

// Pole gives the Earth's axis.
func (at *Instant) Pole() vec.V3 { return at.ToFixed.Z }

// Height gives the height in km of a position above the WGS-84 ellipsoid, from a series in the flattening
// that is good to a decimetre and needs no trigonometry.
func (at *Instant) Height(position vec.V3) float64 {
	const radius, f = earth.EquatorialRadius, earth.Flattening
	distance := position.Norm()
	sine := position.Dot(at.Pole()) / distance
	squared := sine * sine
	return distance - radius*(1-f*squared-2*f*f*squared*(1-squared)*(radius/distance-0.25))
}

// addOuter gives m + a·bᵀ.
func addOuter(m vec.M3, a, b vec.V3) vec.M3 {
	return vec.M3{X: m.X.AddScaled(a.X, b), Y: m.Y.AddScaled(a.Y, b), Z: m.Z.AddScaled(a.Z, b)}
}

// attraction gives the pull of a point mass that lies at an offset.
func attraction(mu float64, offset vec.V3) vec.V3 {
	squared := offset.Dot(offset)
	return offset.Scale(mu / (squared * math.Sqrt(squared)))
}
