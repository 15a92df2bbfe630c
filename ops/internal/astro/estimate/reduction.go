package estimate

import "math"

// A tracklet's unknowns are the state and then its station's biases: the lasting ones first, and then those of rates.
const (
	withoutBiases = firstParameter
	withLasting   = firstParameter + LastingBiases
	withAll       = firstParameter + StationSize
)

// columnOf gives the place among those unknowns of one of a station's Biases.
func columnOf(bias int) int {
	switch {
	case bias == Clock:
		return firstParameter + LastingClock
	case bias < LastingClock:
		return firstParameter + bias
	}
	return firstParameter + bias + 1
}

// equation is one of unit variance in those unknowns.
type equation struct {
	partials [withAll]float64
	residual float64
}

// add adds k times another.
func (e *equation) add(k float64, other *equation) {
	for j := range e.partials {
		e.partials[j] += k * other.partials[j]
	}
	e.residual += k * other.residual
}

func (e *equation) scaled(k float64) (product equation) {
	product.add(k, e)
	return product
}

// reduction is a tracklet's equations as an upper triangle in the first so many unknowns. Its first six rows hold all
// that the tracklet says of the state, and the others what it says of the biases by itself.
type reduction struct {
	size int
	rows [withAll]equation
	rest float64 // what no unknown changes of −2 ln of the likelihood
}

// add takes in an equation by Givens rotations.
func (r *reduction) add(e equation) {
	for i := range r.size {
		top := &r.rows[i]
		length := math.Sqrt(square(top.partials[i]) + square(e.partials[i]))
		if e.partials[i] == 0 || length == 0 {
			continue
		}
		c, s := top.partials[i]/length, e.partials[i]/length
		top.partials[i] = length
		for j := i + 1; j < r.size; j++ {
			top.partials[j], e.partials[j] = c*top.partials[j]+s*e.partials[j], c*e.partials[j]-s*top.partials[j]
		}
		top.residual, e.residual = c*top.residual+s*e.residual, c*e.residual-s*top.residual
	}
	r.rest += square(e.residual)
}

// loosen weighs the equations as if the tracklet had lasting biases of its own, with these sigmas. One bias adds u·uᵀ to
// their covariance, where u is its column times its sigma, and I − k·u·uᵀ makes that the identity again.
func (r *reduction) loosen(sigmas *Lasting) {
	rows := r.rows
	for bias, sigma := range sigmas {
		var u [withAll]float64
		var along equation
		variance := 1.0
		for i := range r.size {
			u[i] = sigma * rows[i].partials[firstParameter+bias]
			along.add(u[i], &rows[i])
			variance += square(u[i])
		}
		k := 1 / (variance + math.Sqrt(variance))
		for i := range r.size {
			rows[i].add(-k*u[i], &along)
		}
		r.rest += math.Log(variance)
	}
	r.rows = [withAll]equation{}
	for i := range r.size {
		r.add(rows[i])
	}
}

// ofState gives the equations of the state alone.
func (r *reduction) ofState() equations {
	e := equations{rest: r.rest}
	for i := range e.root {
		copy(e.root[i][:], r.rows[i].partials[:])
		e.right[i] = r.rows[i].residual
	}
	for i := firstParameter; i < r.size; i++ {
		e.rest += square(r.rows[i].residual)
	}
	return e
}

// effectOf gives the effect of the bias in a column.
func (r *reduction) effectOf(column int) (e effect) {
	for i := range e {
		e[i] = r.rows[i].partials[column]
	}
	return e
}
