package estimate

import (
	"math"

	"orbpipe/ops/internal/astro/linearize"
	"orbpipe/ops/internal/astro/measure"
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
	// shifts are how the tracklet's own orbit moves with a unit of each bias, at each level of PassBias.
	shifts [biasLevels][StationSize]vec.V6
}

// WithBiases gives the Biased of a tracklet's observation. Its equations are widened as if this tracklet alone had
// biases with these sigmas, so that it fits an arc before they are known.
func (m *Model) WithBiases(t *Tracklet, o *Observation, sigmas Biases) (*Biased, error) {
	rows, err := m.linearize(t, o.State, 0)
	if err != nil {
		return nil, err
	}
	b := &Biased{Observation: new(*o)}
	var unbiased [biasLevels]vec.V6
	_, spin := m.Force.Earth.Attitude(o.State.Epoch)
	for level := range unbiased {
		unbiased[level], b.shifts[level][Clock] = o.levels[level].solution(), linearize.ClockShift(o.State, spin)
	}
	for kind, own := range rows {
		if len(own) == 0 {
			continue
		}
		// The reduction is linear in a bias, so one step gives the derivative.
		step, moved := t.Station.Sigma[kind], *rows
		moved[kind] = make([]row, len(own))
		for i, r := range own {
			r.residual += step / r.sigma
			moved[kind][i] = r
		}
		biased, err := m.reduce(t, o.State, &moved)
		if err != nil {
			return nil, err
		}
		for level := range unbiased {
			change := biased.levels[level].solution()
			change.Accumulate(-1, &unbiased[level])
			b.shifts[level][kind].Accumulate(1/step, &change)
		}
	}
	for level := range b.levels {
		for i, sigma := range sigmas {
			b.levels[level].widen(&b.shifts[level][i], sigma)
		}
	}
	return b, nil
}

// solution gives the offset from the observation's state that fits best. It is zero along what the equations leave open.
func (e *equations) solution() vec.V6 {
	const position, velocity = 1e-4, 1e-2 // a prior of 10,000 km and 100 km/s
	problem := leastSquares{root: diagonal(firstParameter, Vector{position, position, position, velocity, velocity, velocity})}
	for i := range e.root {
		problem.addEquation(extend(e.root[i]), e.right[i])
	}
	x := problem.root.solve(problem.right)
	return *x.six()
}

// widen allows for an error of the state along a shift, of so many times its length.
func (e *equations) widen(shift *vec.V6, sigma float64) {
	u := e.root.Apply(shift)
	// The equations' covariance becomes I + sigma²·u·uᵀ, whose inverse root is I − k·u·uᵀ.
	variance := 1 + sigma*sigma*u.Dot(&u)
	k := sigma * sigma / (variance + math.Sqrt(variance))
	along := e.root.ApplyTransposed(&u)
	for i := range e.root {
		e.root[i].Accumulate(-k*u[i], &along)
	}
	e.right.Accumulate(-k*u.Dot(&e.right), &u)
	e.rest += math.Log(variance)
}

// Innovations gives the equations that an arc sets on its stations' biases, with the orbit eliminated: the filter's
// whitened innovations, which are independent and of unit variance, and their derivatives by the biases. That is the
// second stage of Friedland's filter (1969).
//
// Members are all of the arc's observations in time order. The biases of the i-th begin at column StationSize·sites[i].
// The partials last only for one call of each.
func (a *Arc) Innovations(members []*Biased, sites []int, each func(residual float64, partials []float64)) error {
	s, err := a.linearized()
	if err != nil {
		return err
	}
	s.forward(a.Estimate.Noise)
	var pulls []Vector // how each bias moves the filter's estimate
	var byBias []Vector
	var partials []float64
	for i := range a.nodes {
		for len(pulls) < StationSize*(sites[i]+1) {
			pulls, byBias, partials = append(pulls, Vector{}), append(byBias, Vector{}), append(partials, 0)
		}
		level := a.Estimate.Noise.Bias
		e, l := &a.nodes[i].observation.levels[level], &s.linearizations[i]
		byState, innovation, spread := innovate(&s.predicted[i], e, l)
		for j := range pulls {
			pull := a.nodes[i].leg.transition.apply(&pulls[j])
			miss := byState.Apply(pull.six())
			var change vec.V6
			if j/StationSize == sites[i] {
				change = e.root.Apply(&members[i].shifts[level][j%StationSize])
			}
			change.Accumulate(-1, &miss)
			byBias[j] = spread.solveTransposed(extend(change))
			// The filter's gain is its updated covariance times the transposed equations.
			root, force := &s.updated[i].Root, extend(byState.ApplyTransposed(&change))
			force = root.apply(&force)
			force = root.applyTransposed(&force)
			pulls[j] = pull.plus(1, &force)
		}
		for k, residual := range innovation {
			for j := range partials {
				partials[j] = byBias[j][k]
			}
			each(residual, partials)
		}
	}
	return nil
}

// innovate gives an observation's equations in the elements, its whitened innovation, and the root of the covariance
// that whitened it.
func innovate(predicted *Estimate, e *equations, l *linearization) (byState vec.M6, whitened vec.V6, spread Matrix) {
	away := predicted.Mean.plus(-1, &l.about)
	offset := l.slope.Apply(away.six())
	offset.Accumulate(1, &l.offset)
	var innovation Vector
	for i := range e.root {
		byState[i], innovation[i] = l.slope.ApplyTransposed(&e.root[i]), e.right[i]-e.root[i].Dot(&offset)
	}
	spread = identity(firstParameter)
	for _, row := range predicted.Root.rows() {
		spread.addRow(extend(byState.Apply(row.six())))
	}
	innovation = spread.solveTransposed(innovation)
	return byState, *innovation.six(), spread
}

// ExtendAll is Branch for arcs that differ in their counts of revolutions. It keeps those that are not much worse than
// the best, which comes first.
func (m *Model) ExtendAll(arcs []*Arc, o *Observation) ([]*Arc, error) { return m.branchAll(arcs, o) }
