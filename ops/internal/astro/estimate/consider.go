package estimate

import (
	"math"
	"slices"

	"orbpipe/ops/internal/astro/linearize"
	"orbpipe/ops/internal/astro/measure"
	"orbpipe/ops/internal/astro/vec"
)

// One object's tracklets cannot solve for a station's lasting biases, so these are only considered: each tracklet is
// weighed as if it had biases of its own, and the covariance then gains what the same biases do in all of them.

// The lasting biases are those of the range, the two angles and the clock, each in its own sigmas. In a tracklet's
// equations they take the places of the parameters.
const (
	clockBias = int(measure.PositionKinds)
	biasCount = clockBias + 1

	_ = uint(maxSize - firstParameter - biasCount) // fails to compile if they do not fit
)

// hasLastingBiases tells whether any of a station's lasting biases is uncertain.
func hasLastingBiases(s *measure.Station) bool {
	return s.TimeBiasSigma > 0 || slices.Max(s.BiasSigma[:measure.PositionKinds]) > 0
}

// biasPulls has, for each bias, what one sigma of it adds to the right side of an observation's normal equations.
type biasPulls [biasCount]vec.V6

// eliminateBiases gives the equations of the state alone, where each bias has a prior of one sigma.
func eliminateBiases(joint *leastSquares) (state leastSquares, pulls biasPulls) {
	const size = biasCount + firstParameter
	biasesFirst := leastSquares{root: diagonal(size, Vector{1, 1, 1, 1}), rest: joint.rest}
	for i, row := range joint.root.rows() {
		var swapped Vector
		copy(swapped[:biasCount], row[firstParameter:])
		copy(swapped[biasCount:], row[:firstParameter])
		biasesFirst.addEquation(swapped, joint.right[i])
	}
	rows := biasesFirst.root.rows()
	state.rest = biasesFirst.rest
	for i, row := range rows[biasCount:] {
		copy(state.root.row[i][:], row[biasCount:size])
		state.right[i] = biasesFirst.right[biasCount+i]
	}
	// With the triangle [B C; 0 R], the pulls are the rows of B⁻¹·C.
	for i := biasCount - 1; i >= 0; i-- {
		state.rest += 2 * math.Log(rows[i][i])
		pulls[i].Accumulate(1/rows[i][i], (*vec.V6)(rows[i][biasCount:size]))
		for j := i + 1; j < biasCount; j++ {
			pulls[i].Accumulate(-rows[i][j]/rows[i][i], &pulls[j])
		}
	}
	return state, pulls
}

// considered is the error that one sigma of each of a station's biases leaves in an estimate.
// Without a station it is that of the Earth's attitude.
type considered struct {
	station string
	shifts  [biasCount]Vector
}

// carried gives the errors at the end of a leg.
func (l *leg) carried(all []considered) []considered {
	all = slices.Clone(all)
	for i := range all {
		for k := range all[i].shifts {
			all[i].shifts[k] = l.transition.apply(&all[i].shifts[k])
		}
	}
	return all
}

// consider gives the filter's estimate after so many nodes, with the errors that the stations' biases leave in it.
func (s *smoother) consider(count int) Estimate {
	all := s.arc.prior.considered
	for i, n := range s.arc.nodes[:count] {
		all = n.leg.carried(all)
		o, updated, slope := n.observation, &s.updated[i], &s.linearizations[i].slope
		own := func(c considered) bool { return c.station == o.Station }
		if o.pulls != nil && !slices.ContainsFunc(all, own) {
			all = append(all, considered{station: o.Station})
		}
		root := &o.levels[updated.Noise.Bias].root
		for j := range all {
			for k := range all[j].shifts {
				shift := &all[j].shifts[k]
				seen := root.Apply(new(slope.Apply(shift.six())))
				var pull vec.V6
				if o.pulls != nil && own(all[j]) {
					pull = o.pulls[updated.Noise.Bias][k]
				}
				pull.Accumulate(-1, new(root.ApplyTransposed(&seen)))
				weighted := updated.Root.apply(new(extend(slope.ApplyTransposed(&pull))))
				*shift = shift.plus(1, new(updated.Root.applyTransposed(&weighted)))
			}
		}
	}
	e := s.updated[count-1]
	e.considered = all
	return e
}

// considerAttitude adds the error of an Earth orientation that was not measured, which all stations share.
func (m *Model) considerAttitude(e *Estimate) error {
	state, err := e.State()
	shifts := linearize.AttitudeShifts(m.Force.Earth, state)
	if err != nil || shifts == nil {
		return err
	}
	_, byState, err := elementsOf(&e.Mean, e.Retrograde).Jacobians()
	var attitude considered
	for i := range shifts {
		attitude.shifts[i] = extend(byState.Apply(&shifts[i]))
	}
	e.considered = append(slices.Clip(e.considered), attitude)
	return err
}
