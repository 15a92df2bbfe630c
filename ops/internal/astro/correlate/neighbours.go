package correlate

import (
	"math"
	"slices"
	"time"

	"orbpipe/ops/internal/astro/estimate"
	"orbpipe/ops/internal/astro/tuning"
	"orbpipe/pipe"
)

// In a low train of satellites the air's noise can be as large as their spacing, and a neighbour's tracklets then fit
// as well as an object's own. No test of the fit shows that; only the neighbour having been seen does.

const (
	// sameObject is the distance in km within which two tracklets of one pass may be of one object.
	sameObject = 10
)

// seenApart tells whether two of the observations were made minutes apart, of different objects within a reach in km.
func seenApart(some, others []*estimate.Observation, reach float64) bool {
	const soon = 2 * time.Minute
	return slices.ContainsFunc(some, func(a *estimate.Observation) bool {
		return slices.ContainsFunc(others, func(b *estimate.Observation) bool {
			if !within(a.State.Epoch, b.State.Epoch, soon) {
				return false
			}
			apart := a.State.TwoBody(b.State.Epoch).Position.Sub(b.State.Position).Norm()
			return sameObject < apart && apart < reach
		})
	})
}

// hasNeighbour tells whether something else in an arc's plane was seen within a reach of it, in km.
func (c *Catalog) hasNeighbour(arc *estimate.Arc, s *sketch, reach float64) bool {
	if reach <= sameObject {
		return false
	}
	var others []*estimate.Observation
	for _, key := range c.pendingIndex.near(s) {
		if t := c.pending[key]; within(t.Epoch(), c.now, Horizon) {
			others = append(others, t.observation)
		}
	}
	for _, key := range c.objectIndex.near(s) {
		others = append(others, c.objects[key].Arc.Observations()...)
	}
	return seenApart(arc.Observations(), others, reach)
}

// mayMistake tells whether the prediction that a growth rests on was too vague to tell the object from a neighbour.
// A tracklet among the object's own is placed by those on both sides.
func (c *Catalog) mayMistake(o *Object, g *growth) bool {
	at, from := g.observation.State.Epoch, o.Arc.Estimate
	// No miss is wider than the sketch's gate. That saves a prediction wherever there is no neighbour.
	if at < from.Epoch || !c.hasNeighbour(o.Arc, o.sketch, 2*math.Sqrt(tuning.ScreeningGate)*o.sketch.alongTrack(at)) {
		return false
	}
	from.Noise = g.arc.Estimate.Noise
	return c.hasNeighbour(o.Arc, o.sketch, c.model.doubt(from, o.sketch, g.observation))
}

// doubt gives the distance in km within which a neighbour could have made an observation as well as the object.
// The gate is wider than tuning.NeighbourSigmas, so it takes in any neighbour that would be nearer to it than the prediction is.
func (m *Model) doubt(e estimate.Estimate, s *sketch, o *estimate.Observation) float64 {
	predicted, err := m.Predict(&e, o.State.Epoch)
	if err != nil {
		return tuning.NeighbourSigmas * s.alongTrack(o.State.Epoch)
	}
	state, err := predicted.State()
	if err != nil {
		return math.Inf(1)
	}
	return max(tuning.NeighbourSigmas*predicted.AlongTrack(), 2*state.Position.Sub(o.State.Position).Norm())
}

// slack gives the sigma along the track at t, in km: the sketch's where the estimate cannot be carried there.
func (m *Model) slack(e estimate.Estimate, s *sketch, t pipe.Time) float64 {
	predicted, err := m.Predict(&e, t)
	if err != nil {
		return s.alongTrack(t)
	}
	return predicted.AlongTrack()
}
