package linearize

import (
	"orbpipe/ops/internal/astro/orbit"
	"orbpipe/ops/internal/astro/vec"
)

// ClockShift gives how a tracklet's GCRF state moves for each second by which its station's clock is ahead. No residual
// shows that: the tracklet gives the Earth-fixed state of an earlier instant. Spin is the Earth's, in rad/s.
func ClockShift(state orbit.State, spin vec.V3) vec.V6 {
	radius := state.Position.Norm()
	return vec.Join(
		spin.Cross(state.Position).Sub(state.Velocity),
		spin.Cross(state.Velocity).AddScaled(orbit.Mu/(radius*radius*radius), state.Position))
}
