package correlate

import (
	"slices"

	"orbpipe/ops/internal/astro/estimate"
	"orbpipe/ops/internal/astro/tuning"
)

// Mature is the count of tracklets at which a new object's orbit is good enough to say where it came from.
const Mature = window

// succeed merges an object that has just matured into the older one whose orbit it continues, and gives that one
// or nil. The older one must have gone unseen meanwhile, so this takes manoeuvres that were too large for recover,
// or too near to a neighbour.
func (c *Catalog) succeed(key int64) *Object {
	const chances = 3 // as several tracklets can join at once
	young := c.objects[key]
	if young == nil || young.Seeded || young.mean == nil || young.Arc.Count < Mature || young.Arc.Count >= Mature+chances {
		return nil
	}
	seen := young.Arc.Observations()
	var found []*Object
	for _, key := range c.objectIndex.near(young.mean.widened(tuning.LargestBurn/2, 0, young.mean.epoch)) {
		if o := c.objects[key]; o.mayContinueAs(young) {
			found = append(found, o)
		}
	}
	if len(found) > maxSuspects {
		return nil
	}
	var old *Object
	var steps []estimate.Step
	for _, o := range found {
		if c.hasOtherHeir(o, young) {
			continue
		}
		if r := c.model.TryManoeuvre(o.Arc, seen); r.Confirmed {
			if old != nil {
				return nil
			}
			old, steps = o, r.Steps
		}
	}
	if old == nil {
		return nil
	}
	c.absorb(old, young, steps)
	return c.objects[old.Key]
}

// mayContinueAs is the screening for succeed.
func (o *Object) mayContinueAs(young *Object) bool {
	seen := young.Arc.Observations()
	if young.Key <= o.Key || young.mean == nil || young.Seeded || len(seen) == 0 || !o.mayManoeuvre(seen[0].State.Epoch) {
		return false
	}
	s := young.mean
	return o.mean.mayBecome(s, seen[0].State.Epoch) &&
		len(o.mean.widened(tuning.LargestBurn/2, tuning.ScreenedThrust, s.epoch).alignments(s, tuning.PairGate)) > 0
}

// hasOtherHeir tells whether a further object may continue an old one, as the pieces of a break-up all do.
func (c *Catalog) hasOtherHeir(old, heir *Object) bool {
	for _, key := range c.objectIndex.near(old.mean.widened(tuning.LargestBurn/2, 0, old.mean.epoch)) {
		if o := c.objects[key]; key != heir.Key && o.Arc.Count <= heir.Arc.Count && old.mayContinueAs(o) {
			return true
		}
	}
	return false
}

// Ghosts gives the immature objects that are mostly made of a mature one's tracklets, as false links in a cloud are.
func (c *Catalog) Ghosts(key int64) (ghosts []int64) {
	o := c.objects[key]
	if o == nil || o.mean == nil || o.Arc.Count < Mature {
		return nil
	}
	for _, key := range c.objectIndex.near(o.mean.manoeuvring(o.mean.epoch)) {
		other := c.objects[key]
		if other.Seeded || other.Arc.Count >= Mature {
			continue
		}
		needed := max(2, other.Arc.Count-Fewest+1)
		if c.model.owns(o, other.Arc.Observations(), needed) && !c.mayDiffer(other, o) && !c.mayDiffer(o, other) {
			ghosts = append(ghosts, key)
		}
	}
	return ghosts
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
