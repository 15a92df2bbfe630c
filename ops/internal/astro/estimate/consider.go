package estimate

import (
	"slices"

	"orbpipe/ops/internal/astro/linearize"
	"orbpipe/ops/internal/astro/vec"
)

// One object's tracklets cannot solve for a station's lasting biases, so these are only considered: each tracklet is
// weighed as if it had biases of its own, and the covariance then gains what the same biases do in all of them.

// allStations stands for the owner of the error that all stations' clocks share. No station can have this name.
const allStations = "\x00"

// considered is the error that one sigma of each of a station's biases leaves in an estimate.
// Without a station it is that of the Earth's attitude.
type considered struct {
	station string
	shifts  [LastingBiases]Vector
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
		o := n.observation
		for _, owner := range [...]string{o.Station, allStations} {
			listed := slices.ContainsFunc(all, func(c considered) bool { return c.station == owner })
			if !listed && o.biasSigmas(owner) != (Lasting{}) {
				all = append(all, considered{station: owner})
			}
		}
		for j := range all {
			for k, sigma := range o.biasSigmas(all[j].station) {
				var added effect
				if sigma > 0 {
					added.Accumulate(sigma, &o.lasting.effects[s.updated[i].Noise.Bias][k])
				}
				s.absorb(i, &all[j].shifts[k], added)
			}
		}
	}
	e := s.updated[count-1]
	e.considered = all
	return e
}

// biasSigmas gives those of an owner's biases in the observation.
func (o *Observation) biasSigmas(owner string) (sigmas Lasting) {
	switch {
	case o.lasting == nil:
	case owner == o.Station:
		sigmas = o.lasting.sigmas
	case owner == allStations:
		sigmas[LastingClock] = o.lasting.sharedClock
	}
	return sigmas
}

// absorb carries the shift that a bias gives the filter's estimate through the update at a node, on whose equations it
// has an effect. It gives the bias's part of the innovation.
func (s *smoother) absorb(i int, shift *Vector, added effect) (innovation vec.V6) {
	if added == (effect{}) && *shift == (Vector{}) {
		return innovation
	}
	updated, slope := &s.updated[i], &s.linearizations[i].slope
	root := &s.arc.nodes[i].observation.levels[updated.Noise.Bias].root
	innovation = added
	innovation.Accumulate(-1, new(root.Apply(new(slope.Apply(shift.six())))))
	// The filter's gain is its updated covariance times the transposed equations.
	pull := extend(slope.ApplyTransposed(new(root.ApplyTransposed(&innovation))))
	*shift = shift.plus(1, new(updated.Root.applyTransposed(new(updated.Root.apply(&pull)))))
	return innovation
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
