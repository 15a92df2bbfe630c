package collision

import (
	"errors"
	"math"

	"orbpipe/ops/internal/astro/vec"
)

// Root is the square root of a covariance: six independent errors, each of one sigma, whose outer products sum to it.
type Root [6]vec.V6

// Covariance gives the square of the root.
func (r *Root) Covariance() (c vec.M6) {
	for k := range r {
		c.AccumulateOuter(&r[k])
	}
	return c
}

// ErrIndefinite refuses a matrix that is too far from any covariance to be mended.
var ErrIndefinite = errors.New("far from positive definite")

// Factor gives a covariance's root by Cholesky's method. One that is not positive definite is mended: each variance is
// kept, and its correlations with the earlier components shrink until they fit. So a fault among the velocities leaves
// the position's covariance as it is.
func Factor(c *vec.M6) (root Root, mended bool, err error) {
	const (
		leastShare = 1e-14 // of a variance, that rounding leaves of its independent part
		mostExcess = 0.1   // of a position's variance, by which its correlations may exceed it
	)
	var low vec.M6
	for i := range c {
		row := &low[i]
		for j := range i {
			if low[j][j] > 0 {
				row[j] = (c[i][j] - row.Dot(&low[j])) / low[j][j]
			}
		}
		explained := row.Dot(row)
		switch rest := c[i][i] - explained; {
		case rest > leastShare*c[i][i] && c[i][i] > 0:
			row[i] = math.Sqrt(rest)
		case !(c[i][i] >= 0) || math.IsInf(explained, 0) || i < 3 && -rest > mostExcess*c[i][i]:
			return root, false, ErrIndefinite
		default:
			mended = true
			if explained > 0 {
				row.Accumulate(math.Sqrt(c[i][i]/explained)-1, row)
			}
		}
		for j := range i + 1 {
			root[j][i] = row[j]
		}
	}
	return root, mended, nil
}
