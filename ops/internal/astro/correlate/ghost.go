package correlate

import (
	"slices"

	"orbpipe/ops/internal/astro/estimate"
	"orbpipe/ops/internal/astro/tuning"
)

// Ghosts gives the immature objects that are mostly made of a mature one's tracklets, as false links in a cloud are.
func (c *Catalog) Ghosts(key int64) (ghosts []int64) {
	o := c.objects[key]
	if o == nil || o.mean == nil || o.Arc.Count < Mature {
		return nil
	}
	for _, other := range c.immatureNear(o) {
		needed := max(2, other.Arc.Count-Fewest+1)
		if c.model.owns(o, other.Arc.Observations(), needed) && !c.mayDiffer(other, o) && !c.mayDiffer(o, other) {
			ghosts = append(ghosts, other.Key)
		}
	}
	return ghosts
}

// immatureNear gives the few immature objects whose orbits are most like an object's.
func (c *Catalog) immatureNear(o *Object) (nearest []*Object) {
	var found []hypothesis
	for _, key := range c.objectIndex.near(o.mean.manoeuvring(o.mean.epoch)) {
		other := c.objects[key]
		if !other.isNew(Mature) {
			continue
		}
		if ways := o.mean.manoeuvring(other.mean.epoch).alignments(other.mean, tuning.PairGate); len(ways) > 0 {
			found = append(found, hypothesis{object: other, cost: ways[0].chiSquare})
		}
	}
	slices.SortStableFunc(found, byCost)
	for _, k := range found[:min(len(found), maxSuspects)] {
		nearest = append(nearest, k.object)
	}
	return nearest
}

// owns tells whether so many of some observations fit an object well, and together.
func (m *Model) owns(o *Object, seen []*estimate.Observation, needed int) bool {
	const sigma = 1 // km, of a tracklet's position
	seen = slices.DeleteFunc(seen, func(one *estimate.Observation) bool {
		at := one.State.Epoch
		position := m.Force.Earth.TEMEToGCRF(at).ApplyTransposed(one.State.Position)
		return !within(at, o.mean.epoch, Horizon) || !o.mean.mayBeAt(at, position, sigma)
	})
	arc := o.Arc
	for ; needed > 0 && len(seen) >= needed; seen = seen[1:] {
		if longer, err := m.Extend(arc, seen[0]); err == nil && longer.NIS < tuning.SuspicionGate {
			arc, needed = longer, needed-1
		}
	}
	return needed == 0
}
