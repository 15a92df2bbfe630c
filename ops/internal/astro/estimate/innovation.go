package estimate

import "orbpipe/ops/internal/astro/vec"

// Innovations gives the equations that an arc sets on its stations' biases, with the orbit eliminated: the filter's
// whitened innovations, which are independent and of unit variance, and their derivatives by the biases. That is the
// second stage of Friedland's filter (1969). With them comes what each tracklet shows by itself.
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
		effect := &members[i].effects[level]
		byState, innovation, spread := innovate(&s.predicted[i], e, l)
		for j := range pulls {
			pull := a.nodes[i].leg.transition.apply(&pulls[j])
			miss := byState.Apply(pull.six())
			var change vec.V6
			if j/StationSize == sites[i] {
				change = e.root.Apply(&effect.shifts[j%StationSize])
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
		for _, equation := range effect.within {
			clear(partials)
			copy(partials[StationSize*sites[i]:], equation.partials[:])
			each(equation.residual, partials)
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
