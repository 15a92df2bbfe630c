package linearize

import (
	"orbpipe/ops/internal/astro/earth"
	"orbpipe/ops/internal/astro/orbit"
	"orbpipe/ops/internal/astro/vec"
)

// AttitudeShifts gives the changes of a GCRF state for one sigma of the Earth's attitude about each of its axes.
// There are none where the attitude was measured.
func AttitudeShifts(orientation *earth.Orientation, state orbit.State) (shifts []vec.V6) {
	spin, pole := orientation.Uncertainty(state.Epoch)
	if spin+pole == 0 {
		return nil
	}
	rotation, _ := orientation.Attitude(state.Epoch)
	for _, axis := range [...]vec.V3{{X: pole}, {Y: pole}, {Z: spin}} {
		axis = rotation.Apply(axis)
		shifts = append(shifts, vec.Join(axis.Cross(state.Position), axis.Cross(state.Velocity)))
	}
	return shifts
}
