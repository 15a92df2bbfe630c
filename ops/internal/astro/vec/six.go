package vec

import "math"

// Join gives a position and a velocity as one state.
func Join(position, velocity V3) V6 {
	return V6{position.X, position.Y, position.Z, velocity.X, velocity.Y, velocity.Z}
}

// Split gives a state's position and velocity.
func (a *V6) Split() (position, velocity V3) { return V3{a[0], a[1], a[2]}, V3{a[3], a[4], a[5]} }

// Dot gives a·b.
func (a *V6) Dot(b *V6) float64 {
	return (a[0]*b[0] + a[1]*b[1] + a[2]*b[2]) + (a[3]*b[3] + a[4]*b[4] + a[5]*b[5])
}

// Accumulate adds k·b to a.
func (a *V6) Accumulate(k float64, b *V6) {
	a[0] += k * b[0]
	a[1] += k * b[1]
	a[2] += k * b[2]
	a[3] += k * b[3]
	a[4] += k * b[4]
	a[5] += k * b[5]
}

// Accumulate adds k·n to m.
func (m *M6) Accumulate(k float64, n *M6) {
	for i := range m {
		m[i].Accumulate(k, &n[i])
	}
}

// AccumulateOuter adds a·aᵀ to m.
func (m *M6) AccumulateOuter(a *V6) {
	for i := range m {
		m[i].Accumulate(a[i], a)
	}
}

// Apply gives m·a.
func (m *M6) Apply(a *V6) V6 {
	return V6{m[0].Dot(a), m[1].Dot(a), m[2].Dot(a), m[3].Dot(a), m[4].Dot(a), m[5].Dot(a)}
}

// ApplyTransposed gives mᵀ·a.
func (m *M6) ApplyTransposed(a *V6) V6 {
	var c0, c1, c2, c3, c4, c5 float64
	for i, k := range a {
		row := &m[i]
		c0, c1, c2, c3, c4, c5 = c0+k*row[0], c1+k*row[1], c2+k*row[2], c3+k*row[3], c4+k*row[4], c5+k*row[5]
	}
	return V6{c0, c1, c2, c3, c4, c5}
}

// Quadratic gives aᵀ·m·a.
func (m *M6) Quadratic(a *V6) float64 {
	b := m.Apply(a)
	return b.Dot(a)
}

// Mahalanobis gives aᵀ·m⁻¹·a for a covariance m. It is infinite where m is singular.
func (m *M6) Mahalanobis(a *V6) float64 {
	weight, ok := m.InverseSymmetric()
	if !ok {
		return math.Inf(1)
	}
	return weight.Quadratic(a)
}

// Sandwich gives m·c·mᵀ for a symmetric c: a covariance carried through a linear map.
func (m *M6) Sandwich(c *M6) (product M6) {
	for i := range m {
		half := c.Apply(&m[i])
		for j := range i + 1 {
			product[i][j] = half.Dot(&m[j])
			product[j][i] = product[i][j]
		}
	}
	return product
}

// InverseSymmetric inverts by Cholesky's method. It fails where m is not positive definite to working precision.
func (m *M6) InverseSymmetric() (inverse M6, ok bool) {
	// With m = L·Lᵀ, each row of L⁻¹ follows from the same row of L and the earlier rows of L⁻¹.
	var lowInverse M6
	for i := range m {
		low := lowInverse.Apply(&m[i])
		rest := m[i][i] - low.Dot(&low)
		if !(rest > 1e-14*m[i][i]) {
			return M6{}, false
		}
		row := lowInverse.ApplyTransposed(&low)
		row[i] = -1
		lowInverse[i].Accumulate(-1/math.Sqrt(rest), &row)
		inverse.AccumulateOuter(&lowInverse[i])
	}
	return inverse, true
}
