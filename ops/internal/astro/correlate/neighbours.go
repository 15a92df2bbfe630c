package correlate

import (
	"math"
	"slices"
	"time"

	"orbpipe/ops/internal/astro/estimate"
	"orbpipe/ops/internal/astro/tuning"
	"orbpipe/pipe"
)

// In a low train of satellites, the along-track error from drag can be as large as their spacing. A neighbour's
// tracklets then fit as well as an object's own, and no test of the fit shows it. So an association is refused
// where a neighbour has been seen within that error.

// soon is the longest time between two tracklets that are compared by their positions alone.
const soon = 2 * time.Minute

func epochsOf(observations []*estimate.Observation) []pipe.Time {
	epochs := make([]pipe.Time, len(observations))
	for i, o := range observations {
		epochs[i] = o.State.Epoch
	}
	return epochs
}

// seenApart tells whether two of the observations show different objects at about one time, less than reach km apart.
func seenApart(some, others []*estimate.Observation, reach float64) bool {
	return slices.ContainsFunc(some, func(a *estimate.Observation) bool {
		return slices.ContainsFunc(others, func(b *estimate.Observation) bool {
			if !within(a.State.Epoch, b.State.Epoch, soon) {
				return false
			}
			apart := a.State.TwoBody(b.State.Epoch).Position.Sub(b.State.Position).Norm()
			return tuning.SameObjectDistance < apart && apart < reach
		})
	})
}

// hasNeighbour tells whether something else in an arc's plane was seen within a reach of it, in km.
func (c *Catalog) hasNeighbour(arc *estimate.Arc, s *meanOrbit, reach float64) bool {
	return c.hasNeighbourThat(func(*meanOrbit) bool { return true }, arc, s, reach)
}

// hasNeighbourThat is hasNeighbour among the orbits that pass a test.
func (c *Catalog) hasNeighbourThat(counts func(*meanOrbit) bool, arc *estimate.Arc, s *meanOrbit, reach float64) bool {
	if reach <= tuning.SameObjectDistance {
		return false
	}
	own := arc.Observations()
	epochs := epochsOf(own)
	coincides := func(at pipe.Time) bool {
		return slices.ContainsFunc(epochs, func(epoch pipe.Time) bool { return within(at, epoch, soon) })
	}
	return slices.ContainsFunc(c.pendingIndex.near(s), func(key int64) bool {
		t := c.pending[key]
		return coincides(t.mean.epoch) && within(t.Epoch(), c.now, Horizon) &&
			seenApart(own, []*estimate.Observation{t.observation}, reach) && counts(t.mean)
	}) || slices.ContainsFunc(c.objectIndex.near(s), func(key int64) bool {
		o := c.objects[key]
		return slices.ContainsFunc(o.seen, coincides) && seenApart(own, o.Arc.Observations(), reach) && counts(o.mean)
	})
}

// alike tells whether another orbit may differ from s only in the place along it, as those of a train do.
func (s *meanOrbit) alike(other *meanOrbit) bool {
	anywhere := s.widened(tuning.TrainSpread, 0, other.epoch)
	anywhere.covariance[longitude][longitude]++ // rad²
	return len(anywhere.alignments(other, tuning.PairGate)) > 0
}

// mayConfuse tells whether the prediction behind an update was too uncertain to tell the object from a neighbour. That
// cannot be so before the object's last tracklet, where the orbit is interpolated.
func (c *Catalog) mayConfuse(o *Object, g *update) bool {
	at, from := g.observation.State.Epoch, o.Arc.Estimate
	// No miss is wider than the screening gate. Testing that first saves a prediction where there is no neighbour.
	if at < from.Epoch || !c.hasNeighbour(o.Arc, o.mean, 2*math.Sqrt(tuning.ScreeningGate)*o.mean.alongTrack(at)) {
		return false
	}
	from.Noise = g.arc.Estimate.Noise
	return c.hasNeighbour(o.Arc, o.mean, c.model.confusionDistance(from, o.mean, g.observation))
}

// confusionDistance gives the distance in km within which a neighbour could have made an observation as well as the
// object. It is at least twice the miss, to include any neighbour that is nearer to the observation than the prediction
// is.
func (m *Model) confusionDistance(e estimate.Estimate, s *meanOrbit, o *estimate.Observation) float64 {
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
