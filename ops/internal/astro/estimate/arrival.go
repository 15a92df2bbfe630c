package estimate

import (
	"orbpipe/ops/internal/astro/iod"
	"orbpipe/ops/internal/astro/parameter"
	"orbpipe/ops/internal/astro/tuning"
)

// arrival is a tracklet with its initial orbit.
type arrival struct {
	Tracklet
	initial *iod.Result
	alone   *Observation // reduced about that orbit; nil where there is none
	reduced *Observation // that which extend last tried, or nil
}

// beginNear gives the arc of a tracklet that has no orbit of its own, with a prediction as only a rough guess, or nil.
func (in *arrival) beginNear(m *Model, predicted *Estimate) []*Arc {
	state, err := predicted.State()
	if err != nil {
		return nil
	}
	guess, err := m.Guess(state, parameter.Values{}, max(tuning.RoughPrior, predicted.AlongTrack()))
	if err != nil {
		return nil
	}
	arcs, _ := in.extend(m, []*Arc{Resume(&guess)})
	return arcs
}

// begin gives the arc of this tracklet alone, or nil.
func (in *arrival) begin(m *Model) []*Arc {
	if in.alone == nil {
		return nil
	}
	a, err := m.Begin(in.alone)
	if err != nil {
		return nil
	}
	in.Used = in.initial.Used
	return []*Arc{a}
}

// extend adds the tracklet to arcs. It is linearised and edited about its initial orbit if that is good, and otherwise
// about the prediction.
func (in *arrival) extend(m *Model, arcs []*Arc) ([]*Arc, error) {
	if in.reduced = nil; len(arcs) == 0 || in.Epoch().Sub(arcs[0].Estimate.Epoch).Abs() > LongestGap {
		return nil, errLongGap
	}
	if in.initial.Verdict != iod.Good || in.alone == nil {
		o, err := m.ObserveAlong(arcs[0], &in.Tracklet)
		if err == nil {
			in.reduced = o
			return m.BranchAll(arcs, o)
		} else if in.alone == nil {
			return nil, err
		}
	}
	in.Used, in.reduced = in.initial.Used, in.alone
	return m.BranchAll(arcs, in.alone)
}
