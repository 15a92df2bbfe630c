package correlate

import (
	"cmp"
	"math"
	"slices"

	"orbpipe/ops/internal/astro/estimate"
	"orbpipe/ops/internal/astro/tuning"
)

// maxCandidates bounds the fits for one tracklet. With more objects in its gate it is ambiguous without a fit.
const maxCandidates = 16

// mayOwn is the screening: it tells whether the tracklet is in the gate of the object's mean elements.
func (o *Object) mayOwn(t *Tracklet) bool {
	epoch := t.Epoch()
	s := o.meanNear(epoch)
	if s == nil || !within(epoch, s.epoch, LongestGap) || t.barredFrom(o) {
		return false
	}
	if t.mean != nil && len(s.alignments(t.mean, tuning.ScreeningGate)) > 0 &&
		s.alongTrack(epoch) < tuning.MaxAlongTrackForOrbit {
		return true
	}
	return t.positionSigma > 0 && s.alongTrack(epoch) < tuning.MaxAlongTrackForPosition &&
		s.mayBeAt(epoch, t.position, t.positionSigma)
}

// candidates gives, in order of key, the objects that may own a tracklet.
func (c *Catalog) candidates(t *Tracklet) []*Object { return c.firstCandidates(t, math.MaxInt) }

// firstCandidates gives no more than so many.
func (c *Catalog) firstCandidates(t *Tracklet, most int) (found []*Object) {
	var keys []int64
	switch {
	case t.mean != nil:
		keys = c.objectIndex.near(t.mean)
	case t.positionSigma > 0:
		keys = c.objectIndex.through(t)
	}
	for _, key := range keys {
		if len(found) == most {
			break
		}
		if o := c.objects[key]; o.mayOwn(t) && !t.excludesArc(o.Arc) {
			found = append(found, o)
		}
	}
	return found
}

// update is an arc after it has taken one more tracklet.
type update struct {
	arc         *estimate.Arc
	mean        *meanOrbit
	observation *estimate.Observation
	fit         Fit
	ended       []estimate.Manoeuvre
}

// update adds a tracklet to an arc. It gives nil where the tracklet does not fit.
func (m *Model) update(arc *estimate.Arc, t *Tracklet) *update {
	if t.excludesArc(arc) {
		return nil
	}
	var direct *update
	if t.observation != nil {
		direct = m.updateWith(arc, &t.Tracklet, t.observation)
	}
	if t.positionSigma == 0 || direct != nil && direct.arc.NIS <= tuning.AssociationGate {
		return direct
	}
	// The tracklet's own orbit is missing or poor, so linearise it, and edit its outliers, about the prediction.
	guided := t.Tracklet
	o, err := m.ObserveAlong(arc, &guided)
	if err != nil {
		return direct
	}
	g := m.updateWith(arc, &guided, o)
	if g != nil && 2*g.fit.Used > len(t.Detections) && g.fit.RMS < tuning.MaxCatalogScatter {
		return g
	}
	return direct
}

func (m *Model) updateWith(arc *estimate.Arc, t *estimate.Tracklet, o *estimate.Observation) *update {
	arc, err := m.Extend(arc, o)
	if err != nil {
		return nil
	}
	ended, arc := m.Manoeuvres(arc)
	return m.updateOf(estimate.Step{Arc: arc, Ended: ended}, t, o)
}

func (m *Model) updateOf(step estimate.Step, t *estimate.Tracklet, o *estimate.Observation) *update {
	state, err := step.Arc.Fitted(t.Epoch())
	s := m.meanOrbitOfEstimate(&step.Arc.Estimate)
	if err != nil || s == nil {
		return nil
	}
	return &update{step.Arc, s, o, m.fitOf(t, state), step.Ended}
}

// distance compares a tracklet's own orbit with a prediction, at the noise that the arc has shown so far.
func (m *Model) distance(arc *estimate.Arc, o *estimate.Observation) estimate.Match {
	forecast := m.Forecast(arc.Nearest(o.State.Epoch))
	defer forecast.Close()
	match, err := forecast.Distance(o)
	if err != nil {
		return estimate.Match{ChiSquare: math.Inf(1), Cost: math.Inf(1)}
	}
	return match
}

// hypothesis is that a tracklet belongs to an object. Its cost is −2 ln of its likelihood, less a constant. The update
// is nil where several hypotheses are about as likely, so that no fit was made.
type hypothesis struct {
	*update
	object *Object
	cost   float64
}

func byCost(a, b hypothesis) int { return cmp.Compare(a.cost, b.cost) }

// hypotheses gives the objects that the tracklet fits, the likeliest first. It changes nothing.
func (c *Catalog) hypotheses(t *Tracklet) (found []hypothesis) {
	for _, o := range c.candidates(t) {
		found = append(found, hypothesis{object: o})
	}
	if len(found) > maxCandidates {
		return found
	}
	if len(found) > 1 && t.observation != nil {
		// A prediction costs much less than a fit, and usually leaves only one object.
		var inGate bool
		if found, inGate = c.gateByPrediction(found, t); inGate && len(found) > 1 {
			return found
		}
	}
	for i := range found {
		found[i].update = c.memo.update(c.model, found[i].object.Arc, t)
	}
	found = slices.DeleteFunc(found, func(k hypothesis) bool {
		// What is left of a break-up must fit well, or it would take up the tracklets of slow pieces.
		return k.update == nil || k.object.Fragmented && k.arc.NIS > tuning.SuspicionGate
	})
	if len(found) < 2 {
		return found
	}
	for i := range found {
		// The fit's NIS replaces the prediction's chi-square, as it allows for more process noise than the arc had
		// shown. The rest of the cost penalises an uncertain prediction.
		k := &found[i]
		match := c.memo.distance(c.model, k.object.Arc, k.observation)
		k.cost = k.arc.NIS + match.Cost - match.ChiSquare
		if math.IsNaN(k.cost) {
			k.cost = math.MaxFloat64
		}
	}
	slices.SortStableFunc(found, byCost)
	return found
}

// gateByPrediction keeps the hypotheses whose prediction has the tracklet in its gate, and whose cost is within
// tuning.AssociationMargin of the best. If none has, it gives the nearest two, which more process noise may yet fit.
func (c *Catalog) gateByPrediction(all []hypothesis, t *Tracklet) (kept []hypothesis, inGate bool) {
	const mostMissed = 2
	var missed []hypothesis
	for _, k := range all {
		match := c.memo.distance(c.model, k.object.Arc, t.observation)
		if match.ChiSquare <= tuning.AssociationGate {
			kept = append(kept, hypothesis{object: k.object, cost: match.Cost})
		} else if match.ChiSquare <= tuning.HopelessGate {
			missed = append(missed, hypothesis{object: k.object, cost: match.ChiSquare})
		}
	}
	if kept == nil {
		slices.SortStableFunc(missed, byCost)
		return missed[:min(len(missed), mostMissed)], false
	}
	slices.SortStableFunc(kept, byCost)
	for len(kept) > 1 && kept[len(kept)-1].cost-kept[0].cost > tuning.AssociationMargin {
		kept = kept[:len(kept)-1]
	}
	return kept, true
}

// isClear tells whether the first of some ranked hypotheses rules out the others.
func isClear(ranked []hypothesis) bool {
	return len(ranked) == 1 || len(ranked) > 1 && ranked[1].cost-ranked[0].cost > tuning.AssociationMargin
}

// correlate gives the tracklet to the object that it belongs to, if that is clear, and returns the object.
func (c *Catalog) correlate(t *Tracklet) *Object {
	ranked := c.hypotheses(t)
	for len(ranked) > 1 && c.merge(ranked[0].object, ranked[1].object) {
		ranked = c.hypotheses(t)
	}
	if len(ranked) == 0 {
		return nil
	}
	best := ranked[0]
	if !isClear(ranked) {
		if !t.Ambiguous {
			e := Event{Tracklet: t, Decision: Ambiguous}
			for _, k := range ranked {
				e.Others = append(e.Others, k.object.Key)
			}
			t.Ambiguous, c.events = true, append(c.events, e)
		}
		return nil
	}
	return c.admit(&best, t)
}

// admit gives a tracklet to the object that it fits best, unless there is a reason to wait.
func (c *Catalog) admit(k *hypothesis, t *Tracklet) *Object {
	if c.contested(k, t) {
		c.wait(Contested, k.object)
		return nil
	}
	if c.mayConfuse(k.object, k.update) {
		c.wait(Neighbour, k.object)
		return nil
	}
	if joined, decided := c.weighManoeuvre(k, t); decided {
		return joined
	}
	if k.arc.NIS <= tuning.AssociationGate {
		return c.join(k.object, t, k.update)
	}
	if second, g := c.confirmation(k, t); second != nil {
		return c.join(c.join(k.object, t, k.update), second, g)
	}
	c.wait(PoorFit, k.object)
	return nil
}

// contested tells whether a pending tracklet of the same pass fits the object about as well, but not together with this
// one.
func (c *Catalog) contested(k *hypothesis, t *Tracklet) bool {
	for _, p := range c.pendingNear(k.object, t.Epoch().Add(-longestPass)) {
		if p.Key == t.Key || !samePass(k.mean, p.Epoch().Sub(t.Epoch()).Seconds()) {
			continue
		}
		if !(c.nis(k.object.Arc, p) <= min(tuning.AssociationGate, k.arc.NIS+tuning.AssociationMargin)) {
			continue
		}
		if both := c.memo.update(c.model, k.arc, p); both == nil || both.arc.NIS > tuning.AssociationGate {
			return true
		}
	}
	return false
}

// nis gives a tracklet's NIS against an arc. It needs no fit if the tracklet has an orbit of its own.
func (c *Catalog) nis(arc *estimate.Arc, t *Tracklet) float64 {
	if t.observation != nil {
		return c.memo.distance(c.model, arc, t.observation).ChiSquare
	}
	if g := c.memo.update(c.model, arc, t); g != nil {
		return g.arc.NIS
	}
	return math.Inf(1)
}

// confirmation finds a pending tracklet of another pass that is in the gate of the updated orbit. It lets a tracklet
// join an object although its own NIS is above the association gate.
func (c *Catalog) confirmation(k *hypothesis, t *Tracklet) (*Tracklet, *update) {
	const mostTried = 2
	tried := 0
	for _, p := range c.pendingNear(&Object{Key: k.object.Key, Arc: k.arc, mean: k.mean}, c.now.Add(-Horizon)) {
		if p.mean == nil || p.Ambiguous || samePass(k.mean, p.mean.since(t.Epoch())) || tried == mostTried {
			continue
		}
		tried++
		if g := c.memo.update(c.model, k.arc, p); g != nil && g.arc.NIS <= tuning.AssociationGate {
			return p, g
		}
	}
	return nil, nil
}

func (c *Catalog) join(o *Object, t *Tracklet, g *update) *Object {
	c.release(t)
	c.Put(Object{Key: o.Key, Arc: g.arc, Seeded: o.Seeded, mean: g.mean})
	c.events = append(c.events, Event{
		Tracklet: t, Decision: Correlated, Object: o.Key, Arc: g.arc, Fit: g.fit, Manoeuvres: g.ended,
	})
	return c.objects[o.Key]
}
