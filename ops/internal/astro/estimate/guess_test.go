package estimate

import (
	"math"

	"orbpipe/ops/internal/astro/orbit"
	"orbpipe/ops/internal/astro/parameter"
)

// fitFrom is a reference for Fit that counts no revolutions: a guess settles them.
func (m *Model) fitFrom(sorted []*Observation, guess orbit.State) (*Arc, error) {
	from, err := m.ElementSet(guess, parameter.Values{}, 0)
	if err != nil {
		return nil, err
	}
	p := paths.Get().(*path)
	defer paths.Put(p)
	if err := p.start(m, &from, true, true); err != nil {
		return nil, err
	}
	first, err := p.propagator.At(sorted[0].State.Epoch)
	if err != nil {
		return nil, err
	}
	a, err := m.begin(sorted[0], first)
	if err != nil {
		return nil, err
	}
	for _, o := range sorted[1:] {
		last := &a.nodes[len(a.nodes)-1]
		from.Epoch, from.Retrograde, from.Mean = last.epoch(), a.prior.Retrograde, last.leg.to
		n := node{observation: o}
		if err := p.start(m, &from, true, true); err != nil {
			return nil, err
		}
		if n.leg, err = p.leg(n.epoch(), 0); err != nil {
			return nil, err
		}
		n.state = n.leg.to
		a.nodes, a.Count, a.DegreesOfFreedom = append(a.nodes, n), a.Count+1, a.DegreesOfFreedom+int(o.DegreesOfFreedom)
	}
	for i := range a.nodes {
		a.nodes[i].moveToObservation(a.prior.Retrograde)
	}
	s, err := a.solve(m)
	if err != nil {
		return nil, err
	}
	a.ChiSquare = s.total.chiSquare + a.noiseCosts[a.Estimate.Noise.Force][a.Estimate.Noise.Bias]
	a.slide(m, s)
	return a, nil
}

// moveToObservation slides the node's state along the orbit to where its observation was, the short way round.
func (n *node) moveToObservation(retrograde bool) {
	state, err := elementsOf(&n.state, retrograde).State(n.epoch())
	if err != nil {
		return
	}
	r, seen := state.Position, n.observation.State.Position
	n.state[longitude] += math.Atan2(r.Cross(seen).Dot(r.Cross(state.Velocity).Unit()), r.Dot(seen))
}
