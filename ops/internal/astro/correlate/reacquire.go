package correlate

import (
	"cmp"
	"math"
	"slices"

	"orbpipe/ops/internal/astro/estimate"
	"orbpipe/ops/internal/astro/tuning"
)

// After a long gap, one tracklet often fits several satellites of a low train. A few together give the period, the
// shape and the drag, in which the satellites differ.

// maxRivals bounds the objects that are predicted to a new track. It is above the satellites of one launch.
const maxRivals = 64

// rival is an object that a new track may be of, and how the two compare.
type rival struct {
	object *Object
	estimate.Match
}

// reacquire gives a new track's tracklets to the one object that they are clearly of, if there is one. Fitting tells
// whether they may be of any.
func (c *Catalog) reacquire(f *newTrack) (owner *Object, fitting bool) {
	rivals, ok := c.rivals(f)
	if !ok {
		return nil, true
	}
	var steps []*update
	for _, r := range rivals {
		if r.ChiSquare <= tuning.AssociationGate && len(rivals) > 1 {
			return nil, true
		}
		updates := c.model.updateAll(r.object.Arc, f.tracklets)
		if updates == nil {
			continue
		}
		if owner != nil || c.mayConfuse(r.object, updates[0]) && !c.standsOut(r, updates[0]) {
			return nil, true
		}
		owner, steps = r.object, updates
	}
	for i, g := range steps {
		owner = c.join(owner, f.tracklets[i], g)
	}
	return owner, owner != nil
}

// rivals gives the objects that fit a new track about as well as the best. If none fits at the noise that it has shown
// so far, it gives the nearest two. It fails where there are too many to compare.
func (c *Catalog) rivals(f *newTrack) (rivals []rival, ok bool) {
	const mostMissed = 2
	for _, key := range c.objectIndex.near(f.mean) {
		o := c.objects[key]
		s := o.meanNear(f.mean.epoch)
		if !o.Fragmented && within(s.epoch, f.mean.epoch, LongestGap) && len(s.alignments(f.mean, tuning.ScreeningGate)) > 0 {
			rivals = append(rivals, rival{object: o})
		}
	}
	if len(rivals) > maxRivals {
		return nil, false
	}
	for i := range rivals {
		rivals[i].Match = c.memo.compare(c.model, rivals[i].object.Arc, f.arc)
	}
	slices.SortStableFunc(rivals, func(a, b rival) int { return cmp.Compare(a.ChiSquare, b.ChiSquare) })
	if len(rivals) == 0 || rivals[0].ChiSquare > tuning.AssociationGate {
		return rivals[:min(len(rivals), mostMissed)], true
	}
	rivals = slices.DeleteFunc(rivals, func(r rival) bool { return r.ChiSquare > tuning.AssociationGate })
	least := slices.MinFunc(rivals, func(a, b rival) int { return cmp.Compare(a.Cost, b.Cost) }).Cost
	return slices.DeleteFunc(rivals, func(r rival) bool { return r.Cost > least+tuning.AssociationMargin }), true
}

// compare tests a new track against an arc's prediction.
func (m *Model) compare(arc, track *estimate.Arc) estimate.Match {
	forecast := m.Forecast(arc.Nearest(track.Estimate.Epoch))
	defer forecast.Close()
	match, err := forecast.Compare(&track.Estimate)
	if err != nil || math.IsNaN(match.Cost) {
		return estimate.Match{ChiSquare: math.Inf(1), Cost: math.Inf(1)}
	}
	return match
}

// standsOut tells whether an object that has neighbours may take a track all the same. It must fit well, and all those
// neighbours must be objects, which it has then beaten as rivals.
func (c *Catalog) standsOut(r rival, first *update) bool {
	o := r.object
	var unknown []*estimate.Observation
	for _, key := range c.pendingIndex.near(o.mean) {
		if t := c.pending[key]; within(t.Epoch(), c.now, Horizon) {
			unknown = append(unknown, t.observation)
		}
	}
	reach := c.model.confusionDistance(o.Arc.Estimate, o.mean, first.observation)
	return r.ChiSquare <= tuning.PairGate && !seenApart(o.Arc.Observations(), unknown, reach)
}

// updateAll gives the arc after each of the tracklets, or nil if one does not fit.
func (m *Model) updateAll(arc *estimate.Arc, tracklets []*Tracklet) (steps []*update) {
	var gate sequenceGate
	for _, t := range tracklets {
		g := m.update(arc, t)
		if g == nil || !gate.admits(g.arc) {
			return nil
		}
		arc, steps = g.arc, append(steps, g)
	}
	return steps
}
