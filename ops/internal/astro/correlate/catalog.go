// Package correlate decides which tracklets belong to which object, and links the rest into new objects.
//
// A tracklet that belongs to no object yet is pending: an uncorrelated track (UCT). Each association is first gated
// on mean elements, which takes a microsecond, and only what passes is fitted numerically by package estimate.
// A fit is judged by its normalised innovation squared (NIS), the tracklet's chi-square against the prediction.
//
// Tracklets are taken one at a time, and all that a Catalog remembers is its objects' arcs and its pending tracklets.
// So the result is the same however the tracklets are split into runs, and on any number of cores.
package correlate

import (
	"cmp"
	"slices"
	"time"

	"orbpipe/ops/internal/astro/estimate"
	"orbpipe/ops/internal/astro/tuning"
	"orbpipe/pipe"
)

const (
	// Horizon is the longest time between a new tracklet and a pending one that is tried with it.
	Horizon = 7 * 24 * time.Hour
	// LongestGap is the longest time over which an orbit is propagated.
	LongestGap = 30 * 24 * time.Hour
	// slot is how long the indexes of orbital planes are used before they are rebuilt, as the planes precess.
	slot = 6 * time.Hour
)

// Object is one orbit of the catalogue.
type Object struct {
	// Key identifies the object, and is lower for older ones.
	Key int64
	Arc *estimate.Arc
	// Seeded says that it came with a name, from an element set or an orbit. Two such objects are never merged.
	Seeded bool
	// Fragmented says that it has broken up since its last tracklet.
	Fragmented bool

	mean *meanOrbit // nil if the orbit is not an ellipse
	late *meanOrbit // that of Arc.Late, or nil
	// seen are the epochs of Arc.Observations, which a search of a crowd would take long to gather.
	seen []pipe.Time
}

// meanNear gives the mean orbit from which to predict to t.
func (o *Object) meanNear(t pipe.Time) *meanOrbit {
	if o.late != nil && o.late.epoch.Sub(t).Abs() < o.mean.epoch.Sub(t).Abs() {
		return o.late
	}
	return o.mean
}

// Decision is what has become of a tracklet.
type Decision string

// The decisions.
const (
	Correlated Decision = "correlated" // it has joined an object
	Linked     Decision = "linked"     // it is one of those that founded an object
	Pending    Decision = "pending"    // it fits no object
	Ambiguous  Decision = "ambiguous"  // it fits several
)

// Event is one change to the catalogue: a decision on a tracklet or, where Tracklet is nil, a merger.
type Event struct {
	Tracklet *Tracklet
	Decision Decision
	// Object is the key of the one that the tracklet has joined, or that is left of a merger. It is 0 for none.
	Object int64
	// Arc is that object's orbit after the change.
	Arc *estimate.Arc
	// Others are the objects that an ambiguous tracklet fits, the one that a pending tracklet may yet join, or the
	// one that a merger ends.
	Others []int64
	// Hindrance is why a tracklet is pending.
	Hindrance Hindrance
	// Manoeuvres are those of the object that the change has settled.
	Manoeuvres []estimate.Manoeuvre
	Fit        Fit
}

// Catalog is the objects and the pending tracklets.
type Catalog struct {
	// LastKey is the highest that an object has ever had.
	LastKey int64
	// Shelf may be nil if nothing is shelved.
	Shelf Shelf

	model *Model
	// objects and pending lack those that are still on the shelf. Look for keys in the indexes, which fetch what they find.
	objects   map[int64]*Object
	pending   map[int64]*Tracklet
	sightings sightings

	now                       pipe.Time // the epoch of the tracklet being decided
	objectIndex, pendingIndex *register
	memo                      memo
	events                    []Event
	waiting                   Event // why the tracklet that was last tried has not joined an object
}

// New gives an empty catalogue.
func New(model *Model) *Catalog {
	return &Catalog{
		model: model, objects: map[int64]*Object{}, pending: map[int64]*Tracklet{},
		sightings: sightings{}, objectIndex: newRegister(LongestGap + Horizon + slot), pendingIndex: newRegister(Horizon + slot),
	}
}

// Put adds an object, or replaces the one with its key.
func (c *Catalog) Put(o Object) {
	if o.mean == nil {
		o.mean = c.model.meanOrbitOfEstimate(&o.Arc.Estimate)
	}
	o.late, o.seen = nil, epochsOf(o.Arc.Observations())
	if late := o.Arc.Late(); late != nil && o.mean != nil {
		o.late = c.model.meanOrbitOfEstimate(late)
	}
	if old := c.objects[o.Key]; old != nil {
		o.Fragmented = old.StaysFragmented(o.Arc)
	}
	c.objects[o.Key], c.LastKey = &o, max(c.LastKey, o.Key)
	c.objectIndex.put(o.Key, o.mean, o.late)
}

// Remove drops an object.
func (c *Catalog) Remove(key int64) {
	delete(c.objects, key)
	c.objectIndex.put(key, nil)
}

// Hold adds a prepared tracklet to the pending ones, without trying it.
func (c *Catalog) Hold(t *Tracklet) {
	c.pending[t.Key] = t
	c.pendingIndex.put(t.Key, t.mean)
	if t.mean == nil {
		c.sightings.add(t.sighting())
	}
}

// Holds tells whether a tracklet is among the pending ones, and not on the shelf.
func (c *Catalog) Holds(key int64) bool { return c.pending[key] != nil }

// Drop forgets a pending tracklet.
func (c *Catalog) Drop(key int64) {
	delete(c.pending, key)
	c.pendingIndex.put(key)
	c.sightings.remove(key)
}

// Forget drops the pending tracklets within a span. Those within Horizon of a tracklet must be known when it is added.
func (c *Catalog) Forget(from, to pipe.Time) {
	for key, planes := range c.pendingIndex.planes {
		if from <= planes[0].from && planes[0].from < to {
			c.Drop(key)
		}
	}
	for _, some := range c.sightings {
		for key, seen := range some {
			if from <= seen.epoch && seen.epoch < to {
				c.Drop(key)
			}
		}
	}
}

func (c *Catalog) release(t *Tracklet) { c.Drop(t.Key) }

// Add decides on a prepared tracklet, and gives all that follows from it. The first event about it is its decision.
func (c *Catalog) Add(t *Tracklet) []Event {
	c.moveTo(t.Epoch())
	c.events, c.waiting = nil, Event{}
	o := c.correlate(t)
	// A tracklet that awaits the verdict on a manoeuvre must not found a duplicate meanwhile.
	onTrial := c.waiting.Hindrance == Manoeuvred || c.waiting.Hindrance == Doubtful
	if o == nil && !onTrial {
		o = c.recover(t)
	}
	if o == nil && !onTrial {
		o = c.link(t)
	}
	if o != nil {
		c.retry(o)
		if old := c.succeed(o.Key); old != nil {
			c.retry(old)
		}
		return c.events
	}
	c.Hold(t)
	if !t.Ambiguous {
		c.waiting.Tracklet, c.waiting.Decision = t, Pending
		c.events = append(c.events, c.waiting)
	}
	return c.events
}

// Offer tries a pending tracklet on the objects once more.
func (c *Catalog) Offer(t *Tracklet) []Event {
	c.moveTo(t.Epoch())
	c.events = nil
	c.correlate(t)
	return c.events
}

// slotOf gives the middle of the slot that holds t.
func slotOf(t pipe.Time) pipe.Time {
	const length = pipe.Time(slot)
	return t - (t%length+length)%length + length/2
}

// moveTo sets the current time.
func (c *Catalog) moveTo(now pipe.Time) {
	c.now = now
	c.objectIndex.moveTo(slotOf(now))
	c.pendingIndex.moveTo(slotOf(now))
	c.useShelf(true)
}

func within(a, b pipe.Time, span time.Duration) bool { return a.Sub(b).Abs() <= span }

// retry offers the pending tracklets near an object's orbit again, the nearest in time first, until none joins it.
func (c *Catalog) retry(o *Object) {
	earliest := c.retryFrom(o)
	for grown := true; grown && o != nil; o = c.objects[o.Key] {
		grown = false
		for _, t := range c.pendingNear(o, earliest) {
			if now := c.objects[o.Key]; now != nil && c.Holds(t.Key) && c.worthRetrying(now, t) {
				grown = c.correlate(t) != nil || grown
			}
		}
	}
}

// worthRetrying tells whether the change of an object may decide a pending tracklet. In a crowd, most tracklets pass
// the screening of many objects that they are far from, and each would have them fitted to the others again.
func (c *Catalog) worthRetrying(o *Object, t *Tracklet) bool {
	switch {
	case !o.mayOwn(t):
		return false
	case t.Ambiguous:
		return true
	case t.mean == nil:
		return c.nis(o.Arc, t) <= tuning.ConfirmedGate
	}
	nis := c.nis(o.Arc, t)
	return nis <= tuning.ConfirmedGate || (nis <= tuning.HopelessGate || t.positionSigma > 0) && len(c.firstCandidates(t, 2)) == 1
}

// retryFrom gives the earliest pending tracklet worth trying again. A new tracklet hardly changes a well-observed orbit
// before its last few tracklets.
func (c *Catalog) retryFrom(o *Object) pipe.Time {
	const back = 3 // tracklets
	open := o.Arc.Observations()
	if o.Arc.Count <= window || len(open) <= back || c.now < o.Arc.Estimate.Epoch {
		return c.now.Add(-Horizon)
	}
	return open[len(open)-1-back].State.Epoch
}

// pendingNear gives the pending tracklets from a time on that pass an object's screening, the nearest in time first.
func (c *Catalog) pendingNear(o *Object, earliest pipe.Time) []*Tracklet {
	if o.mean == nil {
		return nil
	}
	waiting := c.positionOnlyNear(o.meanNear(c.now), earliest)
	for _, key := range c.pendingIndex.nearSince(o.meanNear(c.now), earliest) {
		waiting = append(waiting, c.pending[key])
	}
	waiting = slices.DeleteFunc(waiting, func(t *Tracklet) bool {
		return t.Epoch() < earliest || !within(t.Epoch(), c.now, Horizon) || !o.mayOwn(t)
	})
	slices.SortFunc(waiting, func(a, b *Tracklet) int {
		return cmp.Or(cmp.Compare(a.Epoch().Sub(c.now).Abs(), b.Epoch().Sub(c.now).Abs()), cmp.Compare(a.Key, b.Key))
	})
	return waiting
}
