package correlate

import (
	"cmp"
	"math"
	"slices"

	"orbpipe/ops/internal/astro/estimate"
	"orbpipe/ops/internal/astro/tuning"
	"orbpipe/pipe"
)

// A tracklet that a manoeuvre would explain stays pending, as a stranger's looks the same. Each later one is tried
// together with those that wait, until they confirm the manoeuvre or rule it out.

// maxSuspects bounds the objects that are tried for one tracklet, and maxUnexplained the pending tracklets around one
// of them. More are a sign of a train or a cloud, whose members must first be linked by themselves.
const maxSuspects, maxUnexplained = 3, 2 * window

// widened gives the orbit with the errors of a manoeuvre of these sigmas, in km/s and km/s², at any time up to until.
func (s *meanOrbit) widened(burn, thrust float64, until pipe.Time) *meanOrbit {
	wide, n := *s, s.elements[motion]
	share := burn / (n * s.axis())
	wide.addNoise(3*share, math.Sqrt2*share, share, share*(2+n*math.Abs(s.since(until))))
	wide.nDotSigma = math.Hypot(s.nDotSigma, 3*thrust/s.axis())
	wide.setPrecession()
	return &wide
}

func (s *meanOrbit) manoeuvring(until pipe.Time) *meanOrbit {
	return s.widened(tuning.ScreenedBurn, tuning.ScreenedThrust, until)
}

// unseenAt tells whether an object's last tracklet lies before a time, by no more than Horizon.
func (o *Object) unseenAt(t pipe.Time) bool {
	return o.mean != nil && !o.Fragmented && o.mean.epoch < t && within(o.mean.epoch, t, Horizon)
}

// mayManoeuvre tells whether a miss at a time could be put down to a manoeuvre of the object.
func (o *Object) mayManoeuvre(at pipe.Time) bool { return o.unseenAt(at) && o.Arc.Established() }

// trial is that of a manoeuvre of an object, on tracklets in time order.
type trial struct {
	estimate.Trial
	object    *Object
	tracklets []*Tracklet
}

func observationsOf(tracklets []*Tracklet) []*estimate.Observation {
	observations := make([]*estimate.Observation, len(tracklets))
	for i, t := range tracklets {
		observations[i] = t.observation
	}
	return observations
}

// try tests a manoeuvre before the first tracklet. One that fits neither with it nor without is dropped as a stray.
func (m *Model) try(o *Object, tracklets []*Tracklet) (r trial) {
	for ; len(tracklets) > 0 && r.Steps == nil && !r.Coasts; tracklets = tracklets[1:] {
		r = trial{m.TryManoeuvre(o.Arc, observationsOf(tracklets)), o, tracklets}
	}
	r.Confirmed = r.Confirmed && separatePasses(r.tracklets)
	return r
}

func separatePasses(tracklets []*Tracklet) bool {
	first, last := tracklets[0], tracklets[len(tracklets)-1]
	return !samePass(last.mean, first.mean.since(last.Epoch()))
}

// updates gives one for each tracklet of a trial that has steps, or nil if an orbit is not an ellipse.
func (m *Model) updates(r *trial) (updates []*update) {
	for i, step := range r.Steps {
		g := m.updateOf(step, &r.tracklets[i].Tracklet, r.tracklets[i].observation)
		if g == nil {
			return nil
		}
		updates = append(updates, g)
	}
	return updates
}

// unexplained gives, in time order, the pending tracklets in a gate between its epoch and a tracklet, and then that one.
func (c *Catalog) unexplained(o *Object, gate *meanOrbit, t *Tracklet) (found []*Tracklet) {
	for _, key := range c.pendingIndex.nearSince(gate, gate.epoch) {
		p := c.pending[key]
		if gate.epoch < p.mean.epoch && p.mean.epoch < t.mean.epoch && !p.barredFrom(o) &&
			len(gate.alignments(p.mean, tuning.ScreeningGate)) > 0 {
			found = append(found, p)
		}
	}
	slices.SortFunc(found, byEpoch)
	return append(found, t)
}

// crowded tells whether some tracklets are too many to try, or show several objects side by side.
func crowded(tracklets []*Tracklet) bool {
	seen := observationsOf(tracklets)
	return len(seen) > maxUnexplained || seenApart(seen, seen, math.Inf(1))
}

// pairUnderThrust gives the ways in which an earlier tracklet may be of one object with t, though its engine runs.
func pairUnderThrust(earlier, t *Tracklet) []alignment {
	return earlier.mean.widened(0, tuning.ScreenedThrust, t.Epoch()).alignments(t.mean, tuning.ScreeningGate)
}

// chain gives the latest of the tracklets that may be of one object with the last.
func chain(tracklets []*Tracklet) []*Tracklet {
	t := tracklets[len(tracklets)-1]
	kept := slices.DeleteFunc(slices.Clone(tracklets), func(p *Tracklet) bool {
		return p != t && (p.Ambiguous || len(pairUnderThrust(p, t)) == 0)
	})
	return kept[max(0, len(kept)-window):]
}

// suspicious gives the tracklets, up to one that fits an object, on which a manoeuvre is to be tried. If there are none,
// brokenUp tells whether that is because they are too many. It changes nothing.
func (c *Catalog) suspicious(k *hypothesis, t *Tracklet) (tracklets []*Tracklet, brokenUp bool) {
	o, fits := k.object, k.arc.NIS < tuning.SuspicionGate
	if t.mean == nil || !o.mayManoeuvre(t.Epoch()) || fits && len(c.unexplained(o, o.mean, t)) == 1 {
		return nil, false
	}
	waiting := c.unexplained(o, o.mean.manoeuvring(t.Epoch()), t)
	if crowded(waiting) {
		// An object that was alone may have broken up. Among others, a poor fit is no sign of a manoeuvre.
		return nil, !fits && !c.hasNeighbour(o.Arc, o.mean, math.Inf(1))
	}
	if tracklets = chain(waiting); len(tracklets) == 1 && fits {
		return nil, false
	}
	return tracklets, false
}

// weighManoeuvre decides on a tracklet that fits an object, unless nothing points to a manoeuvre. It gives the object
// if the tracklet has joined it.
func (c *Catalog) weighManoeuvre(k *hypothesis, t *Tracklet) (joined *Object, decided bool) {
	o := k.object
	tracklets, brokenUp := c.suspicious(k, t)
	if brokenUp {
		c.wait(Neighbour, o)
	}
	if tracklets == nil {
		return nil, brokenUp
	}
	r := c.memo.try(c.model, o, tracklets)
	switch {
	case r.Steps == nil:
		return nil, false
	case r.Confirmed:
		return c.accept(&r), true
	case r.Likely:
		c.wait(Manoeuvred, o)
	default:
		c.wait(Doubtful, o)
	}
	return nil, true
}

func (c *Catalog) accept(r *trial) (joined *Object) {
	for i, g := range c.model.updates(r) {
		joined = c.join(r.object, r.tracklets[i], g)
	}
	return joined
}

// suspects gives the objects that may have come to a tracklet by a manoeuvre, the nearest along the track first.
func (c *Catalog) suspects(t *Tracklet) (found []*Object) {
	epoch := t.Epoch()
	for _, key := range c.objectIndex.near(t.mean.manoeuvring(epoch)) {
		o := c.objects[key]
		if o.mayManoeuvre(epoch) && !t.barredFrom(o) &&
			len(o.mean.manoeuvring(epoch).alignments(t.mean, tuning.PairGate)) > 0 {
			found = append(found, o)
		}
	}
	slices.SortStableFunc(found, func(a, b *Object) int { return cmp.Compare(a.miss(t), b.miss(t)) })
	return found[:min(len(found), maxSuspects)]
}

// miss gives how far along the track a tracklet with an orbit is from the object's prediction, in km.
func (o *Object) miss(t *Tracklet) float64 {
	ahead := t.mean.elements[longitude] - o.mean.longitudeAt(o.mean.since(t.Epoch()))
	return math.Abs(math.Remainder(ahead, 2*math.Pi)) * o.mean.axis()
}

// recover gives a tracklet that fits no object, and the pending ones that confirm it, to the one object that a manoeuvre
// may have brought there.
func (c *Catalog) recover(t *Tracklet) *Object {
	if t.mean == nil || t.Ambiguous {
		return nil
	}
	var likely []*Object
	for _, o := range c.suspects(t) {
		tracklets := c.ownAfterManoeuvre(o, t)
		if tracklets == nil {
			continue
		}
		r := c.memo.try(c.model, o, tracklets)
		if !r.Likely || c.mayBeNeighbour(o, r.tracklets[0].observation) {
			continue
		}
		if !r.Confirmed {
			likely = append(likely, o)
		} else if c.continues(&r) {
			return c.accept(&r)
		}
	}
	if len(likely) == 1 {
		c.wait(Manoeuvred, likely[0])
	}
	return nil
}

// ownAfterManoeuvre gives the tracklets, up to t, with which a manoeuvre of an object is worth a numerical trial.
func (c *Catalog) ownAfterManoeuvre(o *Object, t *Tracklet) []*Tracklet {
	waiting := c.unexplained(o, o.mean.manoeuvring(t.Epoch()), t)
	if crowded(waiting) {
		return nil
	}
	tracklets := chain(waiting)
	if len(tracklets) == 1 {
		// One tracklet can only cast doubt on the orbit. Far off, it is worth a fit only if the object flies alone.
		if miss := o.miss(t); miss > tuning.MaxAlongTrackForOrbit &&
			(math.IsInf(o.mean.effort(t.mean, t.Epoch()), 1) || c.hasNeighbour(o.Arc, o.mean, 2*miss)) {
			return nil
		}
		return tracklets
	}
	before := tracklets[len(tracklets)-2]
	for _, way := range pairUnderThrust(before, t) {
		pair := *t.mean
		pair.gaussian = t.mean.fuse(&way.gaussian)
		if !math.IsInf(o.mean.effort(&pair, before.Epoch()), 1) {
			return tracklets
		}
	}
	return nil
}

// continues tells whether the orbit that a trial ends with follows from its object's, and from no other's.
func (c *Catalog) continues(r *trial) bool {
	last, first := &r.Steps[len(r.Steps)-1].Arc.Estimate, r.tracklets[0].Epoch()
	s := c.model.meanOrbitOfEstimate(last)
	return s != nil && c.predecessor(s, first) == r.object && c.model.mayReach(r.object, last, first)
}

// mayBeNeighbour tells whether something was seen so near to the object that it could have made an observation as well.
func (c *Catalog) mayBeNeighbour(o *Object, seen *estimate.Observation) bool {
	return c.hasNeighbour(o.Arc, o.mean, c.model.confusionDistance(o.Arc.Estimate, o.mean, seen))
}
