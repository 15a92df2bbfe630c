package estimate

import (
	"cmp"
	"errors"
	"math"
	"slices"

	"orbpipe/ops/internal/astro/tuning"
)

// Fit gives the orbit through observations in any order, whether or not it fits well: see Arc.ChiSquare.
// They are joined one by one in time order, as by Begin and Extend, and the error may be a *MisfitError.
func (m *Model) Fit(observations []*Observation) (*Arc, error) {
	return m.FitWithin(observations, math.Inf(1))
}

// FitWithin is Fit, but gives up with a *MisfitError as soon as Arc.ChiSquare is sure to end above a limit.
func (m *Model) FitWithin(observations []*Observation, limit float64) (*Arc, error) {
	const slack = 2 // the last solution may lower the sum of the steps' chi-squares, but not by this factor
	if len(observations) == 0 {
		return nil, errors.New("there are no observations")
	}
	// Each of the first observations moves the orbit far, and strangers never settle on one. So only the last solution
	// is worth a fine integration.
	sorted, rough := inTimeOrder(observations), *m
	if len(sorted) <= cmp.Or(m.Window, DefaultWindow) && !m.filters() {
		rough.Force.Tolerance, rough.Recent = max(m.Force.Tolerance, coarseTolerance), nil
	}
	a, err := rough.Begin(sorted[0])
	arcs := []*Arc{a}
	for i := 1; i < len(sorted) && err == nil; i++ {
		arcs, err = rough.BranchAll(arcs, sorted[i])
		if err == nil && arcs[0].ChiSquare > slack*limit {
			err = &MisfitError{NIS: arcs[0].NIS}
		}
	}
	if err != nil {
		return nil, err
	}
	if rough.Force.Tolerance == m.Force.Tolerance {
		return arcs[0], nil
	}
	return arcs[0], arcs[0].refine(m)
}

// refine integrates every leg again, and solves the arc. It must still keep all of its observations.
func (a *Arc) refine(m *Model) error {
	for i := range a.nodes {
		a.nodes[i].leg.coarse = true
	}
	s, err := a.solve(m)
	if err != nil {
		return err
	}
	// More noise must not pass for a better fit.
	noise := a.Estimate.Noise
	a.ChiSquare, a.fitted = s.total.chiSquare+a.noiseCosts[noise.Force][noise.Bias], a.Estimate.Mean
	return nil
}

func inTimeOrder(observations []*Observation) []*Observation {
	return slices.SortedStableFunc(slices.Values(observations), func(a, b *Observation) int {
		return cmp.Compare(a.State.Epoch, b.State.Epoch)
	})
}

// BranchAll extends arcs that differ in their counts of revolutions. It keeps those that are not much worse than the
// best, which comes first.
func (m *Model) BranchAll(arcs []*Arc, o *Observation) (longer []*Arc, err error) {
	const maxArcs = 4
	for _, a := range slices.Backward(arcs) {
		var more []*Arc
		more, err = m.Branch(a, o)
		longer = append(longer, more...)
	}
	if len(longer) == 0 {
		return nil, err
	}
	slices.SortStableFunc(longer, byChiSquare)
	kept := longer[:1]
	for _, a := range longer[1:] {
		// Two arcs can converge on one orbit. A revolution more or less in 60 days would part their periods by 1e-3.
		same := func(b *Arc) bool { return math.Abs(a.Estimate.Mean[motion]/b.Estimate.Mean[motion]-1) < 2e-4 }
		plausible := a.ChiSquare <= kept[0].ChiSquare+tuning.RevolutionMargin
		if len(kept) < maxArcs && plausible && !slices.ContainsFunc(kept, same) {
			kept = append(kept, a)
		}
	}
	return kept, nil
}
