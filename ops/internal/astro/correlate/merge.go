package correlate

import (
	"math"

	"orbpipe/ops/internal/astro/estimate"
	"orbpipe/ops/internal/astro/tuning"
)

// patience lets one surprising tracklet into a run of them that are offered to an orbit together.
type patience struct{ spent bool }

func (p *patience) bears(arc *estimate.Arc) bool {
	if arc.NIS <= tuning.AssociationGate {
		return true
	}
	first := !p.spent
	p.spent = true
	return first
}

// merge makes one object of two, if the latest tracklets of the one all fit the orbit of the other.
// The one with a name of its own is left, or else the older.
func (c *Catalog) merge(a, b *Object) bool {
	if a.Seeded && b.Seeded || c.mayDiffer(a, b) || c.mayDiffer(b, a) {
		return false
	}
	if b.Seeded || !a.Seeded && b.Key < a.Key {
		a, b = b, a
	}
	arc, run := a.Arc, new(patience)
	for _, o := range b.Arc.Observations() {
		var err error
		if arc, err = c.model.Extend(arc, o); err != nil || !run.bears(arc) {
			return false
		}
	}
	c.Remove(b.Key)
	for _, t := range c.pending {
		if t.barredFrom(b) {
			t.Barred = append(t.Barred, a.Key)
		}
	}
	c.Put(Object{Key: a.Key, Arc: arc, Seeded: a.Seeded})
	c.events = append(c.events, Event{Object: a.Key, Arc: arc, Others: []int64{b.Key}})
	return true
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
		return true // they may have been seen side by side, in tracklets that the arc no longer keeps
	}
	return c.hasNeighbour(earlier.Arc, earlier.sketch, c.model.doubt(earlier.Arc.Estimate, earlier.sketch, open[0]))
}
