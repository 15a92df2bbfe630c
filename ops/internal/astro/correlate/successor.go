package correlate

import (
	"math"
	"time"

	"orbpipe/ops/internal/astro/estimate"
	"orbpipe/ops/internal/astro/tuning"
	"orbpipe/ops/internal/astro/vec"
	"orbpipe/pipe"
)

// Mature is the count of tracklets at which a new object's orbit is good enough to say where it came from.
const Mature = window

// effort gives about the change of velocity, in km/s, of a manoeuvre that began between the epoch of s and a time, and
// led to a later orbit. It is infinite where none can have.
func (s *meanOrbit) effort(later *meanOrbit, begun pipe.Time) float64 {
	if s = s.inElementsOf(later); s == nil {
		return math.Inf(1)
	}
	predicted, span := s.at(later.epoch), s.since(later.epoch)
	apart := later.elements
	apart.Accumulate(-1, &predicted.elements)
	sigma := math.Sqrt(predicted.covariance[longitude][longitude] + later.covariance[longitude][longitude] +
		square(span)*later.covariance[motion][motion])
	if !(s.excessLead(&apart, begun, later.epoch) <= tuning.ContinuitySigmas*sigma) {
		return math.Inf(1)
	}
	n := s.elements[motion]
	stretch, tilt := math.Hypot(apart[eccX], apart[eccY]), math.Hypot(apart[incX], apart[incY])
	share := math.Hypot(max(math.Abs(apart[motion])/(3*n), stretch/2), tilt/s.incScale())
	return n * s.axis() * (share + tuning.GravityAngleError)
}

// inElementsOf gives s in the same kind of elements as another orbit, or nil if it is singular in those.
func (s *meanOrbit) inElementsOf(other *meanOrbit) *meanOrbit {
	if s.retrograde != other.retrograde {
		return s.turnedOver()
	}
	return s
}

// excessLead takes the change of the elements at a time, from a manoeuvre between the epoch and begun. It gives by how
// many rad the change of longitude lies beyond what the others explain. An object gains along the track only by a
// change of period, so a neighbour on the same orbit has an excess.
func (s *meanOrbit) excessLead(apart *vec.V6, begun, at pipe.Time) float64 {
	// The gain is greatest after an early burn, and least under thrust that began late.
	rate := s.longitudeRate.partials.Dot(apart)
	most, least := rate*s.since(at), rate*at.Sub(begun).Seconds()/2
	periodic := 2 * (math.Hypot(apart[eccX], apart[eccY]) + math.Hypot(apart[incX], apart[incY]))
	return math.Abs(math.Remainder(apart[longitude]-(most+least)/2, 2*math.Pi)) - math.Abs(most-least)/2 - periodic
}

// mayReach repeats the test of effort on integrated orbits, since mean elements hide an excess lead of 100 km in a day.
func (m *Model) mayReach(o *Object, later *estimate.Estimate, begun pipe.Time) bool {
	forecast := m.Forecast(&o.Arc.Estimate)
	defer forecast.Close()
	match, err := forecast.Compare(later)
	if err != nil {
		return false
	}
	// In one place along the orbit, the errors of the two sets of mean elements cancel.
	beside, err := forecast.At(later.Epoch.Add(time.Duration(match.Lead * float64(time.Second))))
	if err != nil {
		return false
	}
	back, err := m.Predict(later, o.mean.epoch)
	from, to := m.meanOrbitOfEstimate(&beside), m.meanOrbitOfEstimate(later)
	if err != nil || from == nil || to == nil || from.retrograde != to.retrograde || to.retrograde != o.mean.retrograde {
		return true // effort has the last word
	}
	apart := to.elements
	apart.Accumulate(-1, &from.elements)
	apart[longitude] = match.Lead * to.elements[motion]
	slack := tuning.SameObjectDistance + tuning.ContinuitySigmas*math.Hypot(beside.AlongTrack(), back.AlongTrack())
	return o.mean.excessLead(&apart, begun, later.Epoch)*to.axis() <= slack
}

// farthest gives the gate of the largest manoeuvre that is followed.
func (s *meanOrbit) farthest(until pipe.Time) *meanOrbit {
	return s.widened(tuning.FarthestBurn, tuning.ScreenedThrust, until)
}

// effortTo is effort for an object, which must have gone unseen since the later orbit was first seen.
func (o *Object) effortTo(later *meanOrbit, first pipe.Time) float64 {
	if !o.unseenAt(first) || len(o.mean.farthest(later.epoch).alignments(later, tuning.PairGate)) == 0 {
		return math.Inf(1)
	}
	return o.mean.effort(later, first)
}

// predecessor gives the one object that can have come to an orbit, which was first seen at a time, or nil. Others count
// unless they would have needed a far larger manoeuvre.
func (c *Catalog) predecessor(later *meanOrbit, first pipe.Time) (best *Object) {
	least, next := math.Inf(1), math.Inf(1)
	for _, key := range c.objectIndex.near(later.farthest(later.epoch)) {
		effort := c.objects[key].effortTo(later, first)
		if effort < least {
			best, least, effort = c.objects[key], effort, least
		}
		next = min(next, effort)
	}
	if next <= tuning.RivalEffort*least {
		return nil
	}
	return best
}

// Predecessor gives the key of the older object whose orbit a new one seems to continue after a manoeuvre, or 0.
func (c *Catalog) Predecessor(key int64) int64 {
	young := c.objects[key]
	if young == nil || !young.isNew(2*Mature) {
		return 0
	}
	first := young.Arc.Observations()[0].State.Epoch
	old := c.predecessor(young.mean, first)
	if old == nil || !old.mayManoeuvre(first) || !c.model.mayReach(old, &young.Arc.Estimate, first) {
		return 0
	}
	return old.Key
}

// succeed merges an object that has just matured into the older one whose orbit it continues, and gives that one or nil.
// The older one has gone unseen for several passes by then. So this takes manoeuvres that were too large for recover, or
// too near to a neighbour.
func (c *Catalog) succeed(key int64) *Object {
	const chances = 3 // as several tracklets can join at once
	young := c.objects[key]
	if young == nil || !young.isNew(Mature+chances) || young.Arc.Count < Mature {
		return nil
	}
	seen := young.Arc.Observations()
	old := c.predecessor(young.mean, seen[0].State.Epoch)
	if old == nil || old.Key > key || !old.Arc.Established() || c.hasOtherHeir(old, young) {
		return nil
	}
	steps := c.model.follow(old.Arc, seen)
	if steps == nil || !c.model.mayReach(old, &steps[len(steps)-1].Arc.Estimate, seen[0].State.Epoch) {
		return nil
	}
	c.absorb(old, young, steps)
	return c.objects[old.Key]
}

// isNew tells whether an object was founded on tracklets, and has fewer than so many.
func (o *Object) isNew(count int) bool {
	return !o.Seeded && o.mean != nil && o.Arc.Count < count && len(o.Arc.Observations()) > 0
}

// hasOtherHeir tells whether a further new object may continue an old one, as the pieces of a break-up all do.
func (c *Catalog) hasOtherHeir(old, heir *Object) bool {
	effort := func(o *Object) float64 { return old.effortTo(o.mean, o.Arc.Observations()[0].State.Epoch) }
	limit := tuning.RivalEffort * effort(heir)
	for _, key := range c.objectIndex.near(old.mean.farthest(old.mean.epoch)) {
		if o := c.objects[key]; key > old.Key && key != heir.Key && o.isNew(2*Mature) && effort(o) <= limit {
			return true
		}
	}
	return false
}

// follow gives an arc's steps through later observations, with any manoeuvres that they confirm. It gives nil unless
// all of them fit.
func (m *Model) follow(arc *estimate.Arc, later []*estimate.Observation) (steps []estimate.Step) {
	for ; len(later) > 0; later = later[1:] {
		step, ok := m.confirmedBridge(arc, later)
		if !ok {
			longer, err := m.Extend(arc, later[0])
			if err != nil || longer.NIS > tuning.AssociationGate {
				return nil
			}
			step.Ended, step.Arc = m.Manoeuvres(longer)
		}
		arc, steps = step.Arc, append(steps, step)
	}
	return steps
}

// confirmedBridge gives the step to the first of some observations, if the next confirm a manoeuvre before it.
func (m *Model) confirmedBridge(arc *estimate.Arc, later []*estimate.Observation) (estimate.Step, bool) {
	for count := 2; count <= min(len(later), window); count++ {
		r := m.TryManoeuvre(arc, later[:count])
		if r.Steps == nil {
			break
		}
		if r.Confirmed {
			return r.Steps[0], true
		}
	}
	return estimate.Step{}, false
}
