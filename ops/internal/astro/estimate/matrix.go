package estimate

import (
	"math"
	"slices"

	"orbpipe/ops/internal/astro/orbit"
	"orbpipe/ops/internal/astro/parameter"
	"orbpipe/ops/internal/astro/vec"
)

// Places in a Vector. The i-th parameter is at firstParameter+i.
const (
	motion         = orbit.MeanMotion
	longitude      = orbit.MeanLongitude
	firstParameter = 6
	maxSize        = firstParameter + parameter.Max
)

// Vector is a state: six numbers, then the model's parameters, then zeros. In an Estimate the six are the elements of
// orbit.Equinoctial. The mean longitude is not wrapped: its whole turns count revolutions.
type Vector [maxSize]float64

func join(six vec.V6, values parameter.Values) (a Vector) {
	*a.six(), *a.parameters() = six, values
	return a
}

// extend gives a vector whose parameters are zero.
func extend(six vec.V6) Vector { return join(six, parameter.Values{}) }

func (a *Vector) six() *vec.V6 { return (*vec.V6)(a[:firstParameter]) }

func (a *Vector) parameters() *parameter.Values { return (*parameter.Values)(a[firstParameter:]) }

// plus gives a+k·b.
func (a *Vector) plus(k float64, b *Vector) (sum Vector) {
	for i := range a {
		sum[i] = a[i] + k*b[i]
	}
	return sum
}

func (a *Vector) scaled(k float64) Vector { return new(Vector).plus(k, a) }

// Matrix is a square matrix over the components of a Vector that are in use.
type Matrix struct {
	size int
	row  [maxSize]Vector
}

func (m *Matrix) rows() []Vector { return m.row[:m.size] }

func diagonal(size int, d Vector) (m Matrix) {
	m.size = size
	for i := range m.rows() {
		m.row[i][i] = d[i]
	}
	return m
}

func identity(size int) Matrix { return diagonal(size, ones) }

var ones = Vector(slices.Repeat([]float64{1}, maxSize))

func (m *Matrix) apply(a *Vector) (product Vector) {
	rows := m.rows()
	for i := range rows {
		sum := rows[i].six().Dot(a.six())
		for j := firstParameter; j < len(rows); j++ {
			sum += rows[i][j] * a[j]
		}
		product[i] = sum
	}
	return product
}

func (m *Matrix) applyTransposed(a *Vector) (product Vector) {
	rows := m.rows()
	for i := range rows {
		for j := range rows {
			product[j] += a[i] * rows[i][j]
		}
	}
	return product
}

// changeColumns replaces each column by a function of it.
func (m *Matrix) changeColumns(change func(Vector) Vector) {
	for j := range m.size {
		var column Vector
		for i := range m.size {
			column[i] = m.row[i][j]
		}
		column = change(column)
		for i := range m.size {
			m.row[i][j] = column[i]
		}
	}
}

// columnNorm gives the sigma of one component, where m is the root of a covariance.
func (m *Matrix) columnNorm(j int) float64 {
	var sum float64
	for i := range m.rows() {
		sum += square(m.row[i][j])
	}
	return math.Sqrt(sum)
}

// solve gives m⁻¹·b for an upper triangle.
func (m *Matrix) solve(b Vector) Vector {
	rows := m.rows()
	for i := len(rows) - 1; i >= 0; i-- {
		for j := i + 1; j < len(rows); j++ {
			b[i] -= rows[i][j] * b[j]
		}
		b[i] /= rows[i][i]
	}
	return b
}

// solveTransposed gives m⁻ᵀ·b for an upper triangle.
func (m *Matrix) solveTransposed(b Vector) Vector {
	rows := m.rows()
	for i := range rows {
		b[i] /= rows[i][i]
		for j := i + 1; j < len(rows); j++ {
			b[j] -= rows[i][j] * b[i]
		}
	}
	return b
}

// addRow adds row·rowᵀ to mᵀ·m, by Givens rotations that keep m an upper triangle. Rounding cannot make a covariance
// indefinite in this form.
func (m *Matrix) addRow(row Vector) { m.rotate(&row, new(Vector), 0) }

// pile gathers rows for addRow, and adds many at a time by Householder reflections. That takes one root for each column,
// not one for each element. Call flush last.
type pile struct {
	to      *Matrix
	count   int
	columns [maxSize][pileHeight]float64
}

const pileHeight = 48

func (p *pile) addRow(row Vector) {
	if p.count == pileHeight {
		p.flush()
	}
	for j, x := range row {
		p.columns[j][p.count] = x
	}
	p.count++
}

func (p *pile) flush() {
	rows := p.to.rows()
	for i := range rows {
		top, pivots := &rows[i], p.columns[i][:p.count]
		sum := dot(pivots, pivots)
		if sum == 0 {
			continue
		}
		if top[i] < 0 {
			*top = top.scaled(-1)
		}
		length := math.Sqrt(top[i]*top[i] + sum)
		scale, back := 1/length, -1/(top[i]+length)
		for j := i + 1; j < len(rows); j++ {
			column := p.columns[j][:p.count]
			turned := (top[i]*top[j] + dot(pivots, column)) * scale
			share := (top[j] + turned) * back
			for k, pivot := range pivots {
				column[k] += share * pivot
			}
			top[j] = turned
		}
		top[i] = length
	}
	p.count = 0
}

func dot(a, b []float64) (sum float64) {
	for i, x := range a {
		sum += x * b[i]
	}
	return sum
}

// rotate is addRow for an equation. It turns the right sides with the rows, and gives what is left of the new one.
func (m *Matrix) rotate(row, rights *Vector, right float64) float64 {
	rows := m.rows()
	for i := range rows {
		if row[i] == 0 {
			continue
		}
		top := &rows[i]
		length := math.Sqrt(top[i]*top[i] + row[i]*row[i])
		if length == 0 {
			continue
		}
		scale := 1 / length
		c, s := top[i]*scale, row[i]*scale
		top[i] = length
		for j := i + 1; j < len(rows); j++ {
			top[j], row[j] = c*top[j]+s*row[j], c*row[j]-s*top[j]
		}
		rights[i], right = c*rights[i]+s*right, c*right-s*rights[i]
	}
	return right
}

// leastSquares is the problem |right − root·x|² + rest in square-root information form, with root an upper triangle.
type leastSquares struct {
	root  Matrix
	right Vector
	rest  float64
}

func (p *leastSquares) addEquation(row Vector, right float64) {
	p.rest += square(p.root.rotate(&row, &p.right, right))
}

// nearestTurn gives the angle that differs from a by whole turns and is nearest to near.
func nearestTurn(a, near float64) float64 { return near + math.Remainder(a-near, 2*math.Pi) }

func square(x float64) float64 { return x * x }
