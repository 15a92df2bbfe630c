package estimate

import (
	"math"

	"orbpipe/ops/internal/astro/linearize"
	"orbpipe/ops/internal/astro/measure"
	"orbpipe/ops/internal/astro/orbit"
	"orbpipe/ops/internal/astro/vec"
)

// The places of a station's biases: one for each kind of measurement, and then its clock.
const (
	Clock       = int(measure.MaxKinds)
	StationSize = Clock + 1
)

// Biases holds a number for each of a station's biases, in km, radians and seconds.
type Biases [StationSize]float64

// Biased is an observation that knows what its station's biases would do to it.
type Biased struct {
	*Observation
	effects [biasLevels]biasEffect
}

// biasEffect splits what the biases do to a tracklet into the part that an orbit takes up, and the part that none can.
type biasEffect struct {
	// shifts are how the tracklet's own orbit moves with a unit of each bias.
	shifts [StationSize]vec.V6
	// within is what the tracklet shows by itself, as when its range rates disagree with its ranges.
	within []biasEquation
}

// biasEquation has unit variance.
type biasEquation struct {
	partials Biases
	residual float64
}

// WithBiases gives the Biased of a tracklet's observation.
func (m *Model) WithBiases(t Tracklet, o *Observation) (*Biased, error) {
	// A clock changes no residual, so its sigma does not matter here. Without it the kinds are independent.
	t.Station = new(*t.Station)
	t.Station.TimeBiasSigma = 0
	rows, err := m.linearize(&t, o.State, 0)
	if err != nil {
		return nil, err
	}
	plain, err := m.reduce(&t, o.State, rows)
	if err != nil {
		return nil, err
	}
	// The fit is linear in a bias and its cost quadratic, so a step of one sigma to each side gives them exactly.
	var stepped [measure.MaxKinds][2]*Observation
	for kind := range rows {
		for side := 0; side < 2 && len(rows[kind]) > 0; side++ {
			step := t.Station.Sigma[kind] * float64(2*side-1)
			if stepped[kind][side], err = m.reduceBiased(&t, o.State, *rows, kind, step); err != nil {
				return nil, err
			}
		}
	}
	b := &Biased{Observation: o}
	_, spin := m.Force.Earth.Attitude(o.State.Epoch)
	for level := range b.effects {
		b.effects[level] = effectOf(plain, &stepped, level, &t.Station.Sigma)
		b.effects[level].shifts[Clock] = linearize.ClockShift(o.State, spin)
	}
	return b, nil
}

// reduceBiased is reduce with a bias added to one kind.
func (m *Model) reduceBiased(t *Tracklet, about orbit.State, rows rowsByKind, kind int, bias float64) (*Observation, error) {
	biased := make([]row, len(rows[kind]))
	for i, r := range rows[kind] {
		r.residual += bias / r.sigma
		biased[i] = r
	}
	rows[kind] = biased
	return m.reduce(t, about, &rows)
}

// effectOf gives the effect at one level, from a tracklet reduced as it is and with each kind a step lower and higher.
func effectOf(plain *Observation, stepped *[measure.MaxKinds][2]*Observation, level int, steps *measure.Values) (e biasEffect) {
	_, cost := plain.levels[level].solve()
	// normal and right are the normal equations of the biases, with the orbit eliminated.
	var normal [measure.MaxKinds]Biases
	var right Biases
	var absorbed [measure.MaxKinds]vec.V6
	for k, sides := range stepped {
		if sides[0] == nil {
			continue
		}
		low, lowCost := sides[0].levels[level].solve()
		high, highCost := sides[1].levels[level].solve()
		high.Accumulate(-1, &low)
		e.shifts[k].Accumulate(1/(2*steps[k]), &high)
		absorbed[k] = plain.levels[level].root.Apply(&e.shifts[k])
		normal[k][k], right[k] = (lowCost+highCost-2*cost)/(2*square(steps[k])), (highCost-lowCost)/(4*steps[k])
		for j := range k {
			normal[j][k] = -absorbed[j].Dot(&absorbed[k])
		}
	}
	// Cholesky's method makes equations of them. It skips a bias of which the orbit and the others leave next to nothing.
	const leastShare = 1e-3
	for k := range normal {
		if !(normal[k][k] > leastShare*absorbed[k].Dot(&absorbed[k])) {
			continue
		}
		pivot := math.Sqrt(normal[k][k])
		equation := biasEquation{residual: right[k] / pivot}
		for j := k; j < len(normal); j++ {
			equation.partials[j] = normal[k][j] / pivot
		}
		for i := k + 1; i < len(normal); i++ {
			right[i] -= equation.partials[i] * equation.residual
			for j := i; j < len(normal); j++ {
				normal[i][j] -= equation.partials[i] * equation.partials[j]
			}
		}
		e.within = append(e.within, equation)
	}
	return e
}

// solve gives the offset from the observation's state that fits best, and its cost. The offset is zero along what the
// equations leave open.
func (e *equations) solve() (offset vec.V6, cost float64) {
	const position, velocity = 1e-4, 1e-2 // a prior of 10,000 km and 100 km/s
	problem := leastSquares{rest: e.rest}
	problem.root = diagonal(firstParameter, Vector{position, position, position, velocity, velocity, velocity})
	for i := range e.root {
		problem.addEquation(extend(e.root[i]), e.right[i])
	}
	x := problem.root.solve(problem.right)
	return *x.six(), problem.rest
}
