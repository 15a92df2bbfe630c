package correlate

import (
	"math"
	"slices"

	"orbpipe/ops/internal/astro/estimate"
	"orbpipe/ops/internal/astro/tuning"
)

// sequenceGate tests tracklets that are offered to an orbit together. One of them may exceed the association gate,
// since the others confirm it.
type sequenceGate struct{ spent bool }

func (p *sequenceGate) admits(arc *estimate.Arc) bool {
	if arc.NIS <= tuning.AssociationGate {
		return true
	}
	first := !p.spent
	p.spent = true
	return first
}

// merge makes one object of two, if the latest tracklets of one all fit the orbit of the other. The seeded object is
// kept, or else the older.
func (c *Catalog) merge(a, b *Object) bool {
	if a.Seeded && b.Seeded || rangedApart(a.Arc, b.Arc) || c.mayDiffer(a, b) || c.mayDiffer(b, a) {
		return false
	}
	if b.Seeded || !a.Seeded && b.Key < a.Key {
		a, b = b, a
	}
	steps, gate := []estimate.Step{{Arc: a.Arc}}, new(sequenceGate)
	for _, o := range b.Arc.Observations() {
		arc, err := c.model.Extend(steps[len(steps)-1].Arc, o)
		if err != nil || !gate.admits(arc) {
			return false
		}
		ended, arc := c.model.Manoeuvres(arc)
		steps = append(steps, estimate.Step{Arc: arc, Ended: ended})
	}
	c.absorb(a, b, steps)
	return true
}

// absorb ends a duplicate. The steps are those of the survivor's arc through the duplicate's latest tracklets.
func (c *Catalog) absorb(survivor, duplicate *Object, steps []estimate.Step) {
	c.Remove(duplicate.Key)
	for _, t := range c.pending {
		if t.barredFrom(duplicate) {
			t.Barred = append(t.Barred, survivor.Key)
		}
	}
	e := Event{Object: survivor.Key, Others: []int64{duplicate.Key}}
	for _, step := range steps {
		e.Arc, e.Manoeuvres = step.Arc, append(e.Manoeuvres, step.Ended...)
	}
	c.Put(Object{Key: survivor.Key, Arc: e.Arc, Seeded: survivor.Seeded})
	c.events = append(c.events, e)
}

// mayDiffer tells whether two objects could fit one orbit and yet be two, judging by the second's tracklets.
func (c *Catalog) mayDiffer(earlier, later *Object) bool {
	last, open := earlier.Arc.Estimate.Epoch, later.Arc.Observations()
	switch {
	case len(open) == 0:
		return false
	case open[0].State.Epoch <= last:
		return seenApart(earlier.Arc.Observations(), open, math.Inf(1))
	case earlier.Arc.Count > 0 && later.Arc.Count > len(open):
		return true // they may have been seen side by side, in tracklets that have left the arc's window
	}
	reach := c.model.confusionDistance(earlier.Arc.Estimate, earlier.mean, open[0])
	return c.hasNeighbourThat(earlier.mean.alike, earlier.Arc, earlier.mean, reach) && !c.seenAsOne(earlier, later)
}

// seenAsOne tells whether pass after pass has shown just one thing where two objects are expected.
func (c *Catalog) seenAsOne(a, b *Object) bool {
	const passes = 4
	shared := slices.DeleteFunc(c.pendingNear(b, b.Arc.Estimate.Epoch), func(t *Tracklet) bool {
		return !t.Ambiguous || t.mean == nil || !a.mayOwn(t)
	})
	slices.SortFunc(shared, byEpoch)
	seen := observationsOf(shared)
	shared = slices.CompactFunc(shared, func(p, q *Tracklet) bool { return !separatePasses([]*Tracklet{p, q}) })
	return len(shared) >= passes && !seenApart(seen, seen, math.Inf(1))
}
