package correlate

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"orbpipe/ops/internal/astro/estimate"
	"orbpipe/ops/internal/astro/tuning"
)

const (
	// mostRivals bounds the fits for one tracklet. With more objects in its gate it is ambiguous as it stands.
	mostRivals = 16
)

// mayOwn puts the question to the sketches.
func (o *Object) mayOwn(t *Tracklet) bool {
	epoch, s := t.Epoch(), o.sketch
	if s == nil || !within(epoch, s.epoch, LongestGap) || t.barredFrom(o) {
		return false
	}
	return t.sketch != nil && len(s.meetings(t.sketch, tuning.ScreeningGate)) > 0 && s.alongTrack(epoch) < tuning.MaxAlongTrackForOrbit ||
		t.positionSigma > 0 && s.passes(epoch, t.position, t.positionSigma) && s.alongTrack(epoch) < tuning.MaxAlongTrackForPosition
}

// suspects gives, in order, the objects that may own a tracklet.
func (c *Catalog) suspects(t *Tracklet) (found []*Object) {
	var keys []int64
	switch {
	case t.sketch != nil:
		keys = c.objectIndex.near(t.sketch)
	case t.positionSigma == 0:
	case slotOf(t.Epoch()) == c.objectIndex.instant:
		keys = c.objectIndex.through(t)
	default:
		// It has waited, and is now near some object.
		keys = slices.Sorted(maps.Keys(c.objects))
	}
	for _, key := range keys {
		if o := c.objects[key]; o.mayOwn(t) {
			found = append(found, o)
		}
	}
	return found
}

// growth is an arc with one more tracklet.
type growth struct {
	arc         *estimate.Arc
	sketch      *sketch
	observation *estimate.Observation
	fit         Fit
}

// grow gives nil where the tracklet does not fit.
func (m *Model) grow(arc *estimate.Arc, t *Tracklet) *growth {
	var plain *growth
	if t.observation != nil {
		plain = m.growBy(arc, &t.Tracklet, t.observation)
	}
	if t.positionSigma == 0 || plain != nil && plain.arc.NIS <= tuning.AssociationGate {
		return plain
	}
	// The prediction must tell where the tracklet is, and which of its points are wild.
	guided := t.Tracklet
	o, err := m.ObserveAlong(arc, &guided)
	if err != nil {
		return plain
	}
	if g := m.growBy(arc, &guided, o); g != nil && 2*g.fit.Used > len(t.Detections) && g.fit.RMS < tuning.MaxCatalogScatter {
		return g
	}
	return plain
}

func (m *Model) growBy(arc *estimate.Arc, t *estimate.Tracklet, o *estimate.Observation) *growth {
	arc, err := m.Extend(arc, o)
	if err != nil {
		return nil
	}
	state, err := arc.Fitted(t.Epoch())
	s := m.sketchOfEstimate(&arc.Estimate)
	if err != nil || s == nil {
		return nil
	}
	return &growth{arc, s, o, m.fitOf(t, state)}
}

// distance compares a tracklet's own orbit with a prediction, at the noise that the arc has shown so far.
func (m *Model) distance(arc *estimate.Arc, o *estimate.Observation) estimate.Match {
	forecast := m.Forecast(&arc.Estimate)
	defer forecast.Close()
	match, err := forecast.Distance(o)
	if err != nil {
		return estimate.Match{ChiSquare: math.Inf(1), Cost: math.Inf(1)}
	}
	return match
}

// claim is an object that a tracklet fits. It has no growth where it is one of several that are about as good.
type claim struct {
	*growth
	object *Object
	cost   float64
}

func byCost(a, b claim) int { return cmp.Compare(a.cost, b.cost) }

// claims gives the objects that the tracklet fits, with the best first. It changes nothing.
func (c *Catalog) claims(t *Tracklet) (claims []claim) {
	for _, o := range c.suspects(t) {
		claims = append(claims, claim{object: o})
	}
	if len(claims) > mostRivals {
		return claims
	}
	if len(claims) > 1 && t.observation != nil {
		// A prediction costs much less than a fit, and mostly settles it.
		if plain := c.plainClaims(claims, t); len(plain) > 1 {
			return plain
		} else if len(plain) == 1 {
			claims = plain
		}
	}
	for i := range claims {
		claims[i].growth = c.memo.grow(c.model, claims[i].object.Arc, t)
	}
	if claims = slices.DeleteFunc(claims, func(k claim) bool { return k.growth == nil }); len(claims) < 2 {
		return claims
	}
	for i := range claims {
		// The surprise allows for more noise than the arc had; the rest of the cost charges for a vague prediction.
		k := &claims[i]
		match := c.memo.distance(c.model, k.object.Arc, k.observation)
		if k.cost = k.arc.NIS + match.Cost - match.ChiSquare; math.IsNaN(k.cost) {
			k.cost = math.MaxFloat64
		}
	}
	slices.SortStableFunc(claims, byCost)
	return claims
}

// plainClaims gives the suspects whose predictions the tracklet fits as they are, and about as well as it fits any.
func (c *Catalog) plainClaims(suspects []claim, t *Tracklet) (plain []claim) {
	for _, k := range suspects {
		if match := c.memo.distance(c.model, k.object.Arc, t.observation); match.ChiSquare <= tuning.AssociationGate {
			plain = append(plain, claim{object: k.object, cost: match.Cost})
		}
	}
	slices.SortStableFunc(plain, byCost)
	for len(plain) > 1 && plain[len(plain)-1].cost-plain[0].cost > tuning.AssociationMargin {
		plain = plain[:len(plain)-1]
	}
	return plain
}

// correlate gives the tracklet to the object that it belongs to, if that is clear, and returns the object.
func (c *Catalog) correlate(t *Tracklet) *Object {
	claims := c.claims(t)
	for len(claims) > 1 && c.merge(claims[0].object, claims[1].object) {
		claims = c.claims(t)
	}
	if len(claims) == 0 {
		return nil
	}
	best := claims[0]
	if len(claims) > 1 && !(claims[1].cost-best.cost > tuning.AssociationMargin) {
		if !t.Ambiguous {
			e := Event{Tracklet: t, Decision: Ambiguous}
			for _, k := range claims {
				e.Others = append(e.Others, k.object.Key)
			}
			t.Ambiguous, c.events = true, append(c.events, e)
		}
		return nil
	}
	if c.contested(&best, t) || c.mayMistake(best.object, best.growth) {
		return nil
	}
	if best.arc.NIS <= tuning.AssociationGate {
		return c.join(best.object, t, best.growth)
	}
	if witness, g := c.witness(&best, t); witness != nil {
		return c.join(c.join(best.object, t, best.growth), witness, g)
	}
	return nil
}

// contested tells whether a pending tracklet of the same pass fits the object about as well, where only one of the two can.
func (c *Catalog) contested(k *claim, t *Tracklet) bool {
	for _, p := range c.waitingFor(k.object, t.Epoch().Add(-longestPass)) {
		if p.Key == t.Key || !samePass(k.sketch, p.Epoch().Sub(t.Epoch()).Seconds()) {
			continue
		}
		if !(c.surprise(k.object.Arc, p) <= min(tuning.AssociationGate, k.arc.NIS+tuning.AssociationMargin)) {
			continue
		}
		if both := c.memo.grow(c.model, k.arc, p); both == nil || both.arc.NIS > tuning.AssociationGate {
			return true
		}
	}
	return false
}

// surprise gives that of a tracklet to an arc, by a prediction alone if the tracklet has an orbit of its own.
func (c *Catalog) surprise(arc *estimate.Arc, t *Tracklet) float64 {
	if t.observation != nil {
		return c.memo.distance(c.model, arc, t.observation).ChiSquare
	}
	if g := c.memo.grow(c.model, arc, t); g != nil {
		return g.arc.NIS
	}
	return math.Inf(1)
}

// witness gives a pending tracklet of another pass that fits the claim's orbit well, and that orbit with it too.
func (c *Catalog) witness(k *claim, t *Tracklet) (*Tracklet, *growth) {
	const mostTried = 2
	tried := 0
	for _, p := range c.waitingFor(&Object{Key: k.object.Key, Arc: k.arc, sketch: k.sketch}, c.now.Add(-Horizon)) {
		if p.sketch == nil || p.Ambiguous || samePass(k.sketch, p.sketch.since(t.Epoch())) || tried == mostTried {
			continue
		}
		tried++
		if g := c.memo.grow(c.model, k.arc, p); g != nil && g.arc.NIS <= tuning.AssociationGate {
			return p, g
		}
	}
	return nil, nil
}

func (c *Catalog) join(o *Object, t *Tracklet, g *growth) *Object {
	c.release(t)
	c.Put(Object{Key: o.Key, Arc: g.arc, Seeded: o.Seeded, sketch: g.sketch})
	c.events = append(c.events, Event{Tracklet: t, Decision: Correlated, Object: o.Key, Arc: g.arc, Fit: g.fit})
	return c.objects[o.Key]
}
