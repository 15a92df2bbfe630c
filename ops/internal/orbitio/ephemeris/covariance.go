package ephemeris

import (
	"math"

	"orbpipe/ops/internal/astro/propagator"
	"orbpipe/ops/internal/astro/vec"
	"orbpipe/ops/internal/orbitio/orbitrow"
)

// parameters counts the components of a state, and the drag coefficient.
const parameters = 7

// deviations are the columns of a covariance's square root. Carrying these in its place keeps it positive,
// although a short tracklet's variances come to span more than sixteen digits.
type deviations [parameters][parameters]float64

// deviationsOf gives nil for a matrix that is no covariance. One that has lost its thinnest directions to
// rounding gets its variances widened by as little as mends that, so that the result errs on the wide side.
func deviationsOf(c *orbitrow.Covariance) *deviations {
	for widening := 1e-15; widening < 2e-3; widening *= 10 {
		var d deviations
		for i, row := range c.State {
			copy(d[i][:], row[:])
			d[i][parameters-1] = c.StateDrag[i]
		}
		d[parameters-1][parameters-1] = c.Drag
		for i := range d {
			d[i][i] *= 1 + widening
		}
		if d.factor() {
			return &d
		}
	}
	return nil
}

// factor is Cholesky's method on the upper triangle, in place. A parameter without variance stays zero.
func (d *deviations) factor() bool {
	for i := range d {
		clear(d[i][:i])
		if d[i] == [parameters]float64{} {
			continue
		}
		if !(d[i][i] > 0) {
			return false
		}
		root := math.Sqrt(d[i][i])
		for j := i; j < parameters; j++ {
			d[i][j] /= root
		}
		for k := i + 1; k < parameters; k++ {
			for j := k; j < parameters; j++ {
				d[k][j] -= d[i][k] * d[i][j]
			}
		}
	}
	return true
}

// carry gives the covariance at the end of a transition, but for the drag's own variance, which does not change.
func (d *deviations) carry(phi *propagator.Transition) (state vec.M6, stateDrag vec.V6) {
	for i := range d {
		moved, drag := phi.State.Apply((*vec.V6)(d[i][:])), d[i][parameters-1]
		moved.Accumulate(drag, &phi.Drag)
		stateDrag.Accumulate(drag, &moved)
		state.AccumulateOuter(&moved)
	}
	return state, stateDrag
}
