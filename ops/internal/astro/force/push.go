package force

import (
	"orbpipe/ops/internal/astro/orbit"
	"orbpipe/ops/internal/astro/parameter"
	"orbpipe/ops/internal/astro/vec"
)

// Push is a known, steady acceleration: radial, along and across the track, in km/s².
type Push vec.V3

// Parameters implements Force.
func (Push) Parameters() parameter.List { return nil }

// Events implements Force.
func (Push) Events() []Event { return nil }

// Accelerate implements Force. The gradient is negligible.
func (p Push) Accelerate(_ *Instant, position, velocity vec.V3, _ []float64, sum *Acceleration) {
	sum.Total = sum.Total.Add(orbit.State{Position: position, Velocity: velocity}.RTN().ApplyTransposed(vec.V3(p)))
}
