package estimate

import (
	"math"

	"orbpipe/ops/internal/astro/parameter"
	"orbpipe/ops/internal/astro/vec"
)

// Covariance is that of a GCRF state, in km and km/s, and of the model's parameters.
// A parameter whose variance is zero is taken as known.
type Covariance struct {
	State vec.M6
	// NoiseLevel says how fast it grows by forces that the model lacks. It is an index into tuning.ForceScale.
	NoiseLevel uint8
	// The lower triangle's rows below the state's.
	parameters [parameter.Max]Vector
}

// At gives one element. Components 0 to 5 are the state's, and the parameters follow.
func (c *Covariance) At(i, j int) float64 {
	if i, j = max(i, j), min(i, j); i < firstParameter {
		return c.State[i][j]
	}
	return c.parameters[i-firstParameter][j]
}

// Set sets one element and its mirror image.
func (c *Covariance) Set(i, j int, value float64) {
	if i, j = max(i, j), min(i, j); i < firstParameter {
		c.State[i][j], c.State[j][i] = value, value
	} else {
		c.parameters[i-firstParameter][j] = value
	}
}

// Variance gives that of the i-th parameter.
func (c *Covariance) Variance(i int) float64 { return c.parameters[i][firstParameter+i] }

// SetIndependent gives the i-th parameter a sigma, and no correlation with anything.
func (c *Covariance) SetIndependent(i int, sigma float64) {
	for j := range maxSize {
		c.Set(firstParameter+i, j, 0)
	}
	c.Set(firstParameter+i, firstParameter+i, sigma*sigma)
}

// PositionSigma gives the root of the sum of the three variances of position, in km.
func (c *Covariance) PositionSigma() float64 {
	return math.Sqrt(c.State[0][0] + c.State[1][1] + c.State[2][2])
}

// WithState gives the covariance of the i-th parameter with the state. Writing to it changes c.
func (c *Covariance) WithState(i int) *vec.V6 { return c.parameters[i].six() }

// addOuter adds row·rowᵀ.
func (c *Covariance) addOuter(row *Vector, size int) {
	c.State.AccumulateOuter(row.six())
	for i := firstParameter; i < size; i++ {
		for j := range i + 1 {
			c.parameters[i-firstParameter][j] += row[i] * row[j]
		}
	}
}

// cholesky gives the upper triangle whose rootᵀ·root is the covariance, with its variances raised by a share.
// A component without variance gets a row of zeros.
func (c *Covariance) cholesky(size int, inflation float64) (root Matrix, ok bool) {
	root.size = size
	rows := root.rows()
	for i := range rows {
		for j := i; j < size; j++ {
			rows[i][j] = c.At(i, j)
		}
		rows[i][i] *= 1 + inflation
	}
	for i := range rows {
		if rows[i] == (Vector{}) {
			continue
		}
		if !(rows[i][i] > 0) {
			return root, false
		}
		rows[i] = rows[i].scaled(1 / math.Sqrt(rows[i][i]))
		for k := i + 1; k < size; k++ {
			for j := k; j < size; j++ {
				rows[k][j] -= rows[i][k] * rows[i][j]
			}
		}
	}
	return root, true
}
