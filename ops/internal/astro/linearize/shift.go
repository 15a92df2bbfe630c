package linearize

import (
	"orbpipe/ops/internal/astro/earth"
	"orbpipe/ops/internal/astro/orbit"
	"orbpipe/ops/internal/astro/vec"
)

// These errors show in no residual of one pass, since they only move the whole orbit.

// ClockShift gives how a GCRF state seems to change for each second that a station's clock is slow. The station then
// reports the Earth-fixed state of a later instant.
func ClockShift(orientation *earth.Orientation, state orbit.State) vec.V6 {
	_, spin := orientation.Attitude(state.Epoch)
	radius := state.Position.Norm()
	shift := vec.Join(state.Velocity, state.Position.Scale(-orbit.Mu/(radius*radius*radius)))
	shift.Accumulate(-1, new(turned(state, spin)))
	return shift
}

// AttitudeShifts gives the changes of a GCRF state for one sigma of the Earth's attitude about each of its axes.
// There are none where the attitude was measured.
func AttitudeShifts(orientation *earth.Orientation, state orbit.State) (shifts []vec.V6) {
	spin, pole := orientation.Uncertainty(state.Epoch)
	if spin+pole == 0 {
		return nil
	}
	rotation, _ := orientation.Attitude(state.Epoch)
	for _, axis := range [...]vec.V3{{X: pole}, {Y: pole}, {Z: spin}} {
		shifts = append(shifts, turned(state, rotation.Apply(axis)))
	}
	return shifts
}

func turned(state orbit.State, by vec.V3) vec.V6 {
	return vec.Join(by.Cross(state.Position), by.Cross(state.Velocity))
}
