package force

import (
	"orbpipe/ops/internal/astro/parameter"
	"orbpipe/ops/internal/astro/tuning"
	"orbpipe/ops/internal/astro/vec"
)

// ThrustAcceleration is the name of Thrust's parameter.
const ThrustAcceleration = "thrust"

// Thrust is a steady push along the velocity, as of an electric engine that raises or lowers an orbit.
type Thrust struct{}

// Parameters implements Force.
func (Thrust) Parameters() parameter.List {
	return parameter.List{{
		Name: ThrustAcceleration, Unit: "km/s²", Owner: parameter.Object, Sigma: tuning.IdleThrust,
		Process:    parameter.Process{Drift: tuning.ThrustDrift, Jitter: tuning.ThrustJitter, Switched: true},
		RelativeTo: ThrustAcceleration,
	}}
}

// Events implements Force.
func (Thrust) Events() []Event { return nil }

// Accelerate implements Force. The gradient is negligible.
func (Thrust) Accelerate(_ *Instant, _, velocity vec.V3, values []float64, sum *Acceleration) {
	forward := velocity.Unit()
	sum.Total = sum.Total.AddScaled(values[0], forward)
	sum.AppendPartial(forward)
}
