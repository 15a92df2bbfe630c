package propagator

import (
	"orbpipe/ops/internal/astro/parameter"
	"orbpipe/ops/internal/astro/vec"
)

// A state depends on the six components at the epoch, and on the model's parameters. Each is a column of the
// transition matrix.
const stateColumns, maxColumns = 6, 6 + parameter.Max

// variations holds the derivatives of a step's path by each column.
type variations struct {
	curves []curve
	degree int // higher terms do not matter
}

// variationAccuracy is the relative error allowed in a step's derivatives.
const variationAccuracy = 1e-8

// vary solves the variational equations over a finished step, and moves ends from its start to its end.
func (s *step) vary(v *variations, ends *[maxColumns]motion) {
	var gradients [nodes]vec.M3
	for i, position := range s.position {
		gradients[i] = s.model.Gradient(&s.instants[i], position, &s.forces[i])
	}
	columns := stateColumns + len(s.model.Parameters)
	if cap(v.curves) < columns {
		v.curves = make([]curve, columns)
	}
	v.curves, v.degree = v.curves[:columns], 2
	var forcing samples
	for column := range v.curves {
		for i := 0; column >= stateColumns && i < nodes; i++ {
			forcing[i] = s.forces[i].ByParameter[column-stateColumns]
		}
		c := &v.curves[column]
		ends[column] = s.varyColumn(c, ends[column], &gradients, &forcing)
		negligible := variationAccuracy * variationAccuracy * (c[1].Dot(c[1]) + c[2].Dot(c[2]))
		for k := v.degree + 1; k < len(c); k++ {
			if c[k].Dot(c[k]) > negligible {
				v.degree = k
			}
		}
	}
}

// varyColumn integrates one column over the step by fixed-point iteration, and gives its value at the end.
func (s *step) varyColumn(c *curve, start motion, gradients *[nodes]vec.M3, forcing *samples) motion {
	var acceleration samples
	var end vec.V3
	for i := range nodes {
		end = start.position.AddScaled((s.x[i]+1)*s.half, start.velocity)
		acceleration[i] = gradients[i].Apply(end).Add(forcing[i])
	}
	// A sweep leaves less than a hundredth of the change that it makes.
	const maxSweeps, settled = 16, 100 * variationAccuracy
	for range maxSweeps {
		before := end
		for i := 1; i < nodes; i++ {
			end = s.positionAt(i, start, s.half, &acceleration)
			acceleration[i] = gradients[i].Apply(end).Add(forcing[i])
		}
		if change := end.Sub(before); change.Dot(change) <= settled*settled*end.Dot(end) {
			break
		}
	}
	return s.fit(c, start, s.half, &acceleration)
}
