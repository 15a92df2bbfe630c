package correlate

import (
	"cmp"
	"math"
	"slices"
	"time"

	"orbpipe/ops/internal/astro/estimate"
	"orbpipe/ops/internal/astro/tuning"
	"orbpipe/ops/internal/astro/vec"
)

const (
	// Fewest is how many tracklets found an object where there is no crowd: a pair, and one that confirms it.
	Fewest = 3
	// mostSeeds bounds the pairs from which groups are grown, and mostTrials the groups that are fitted.
	mostSeeds, mostTrials = 32, 4
	// longestPass is a time in which even a high orbit bends enough for one tracklet to test another.
	longestPass = time.Hour
)

// partner is a pending tracklet that pairs with the one at hand, carried to that one's epoch.
type partner struct {
	meeting
	tracklet *Tracklet
	span     float64 // s for which it was carried
	cost     float64
}

// group is partners that agree on one orbit with the tracklet at hand.
type group struct {
	normal
	partners  []*partner // in the order in which they were taken
	chiSquare float64
}

func (g *group) size() int { return len(g.partners) + 1 }

// dragged tells whether unknown drag can bend the group's timing so far that one tracklet is spent on finding it.
func (g *group) dragged(first *sketch) bool {
	const bend = 3 // km
	var earliest, latest float64
	for _, p := range g.partners {
		earliest, latest = min(earliest, p.span), max(latest, p.span)
	}
	return first.decaySigma*square(latest-earliest)/8*first.axis() > bend
}

// founding is tracklets that make one orbit.
type founding struct {
	tracklets []*Tracklet // in time order
	arc       *estimate.Arc
	sketch    *sketch
	fits      []Fit
	// slack is the sigma along the track, in km, that the orbit would have after its own longest gap.
	slack float64
}

// link founds an object on the tracklet and some pending ones, or finds an old object again by them.
func (c *Catalog) link(t *Tracklet) *Object {
	f := c.search(t)
	if f == nil {
		return nil
	}
	if o := c.recover(f); o != nil {
		return o
	}
	key := c.LastKey + 1
	c.Put(Object{Key: key, Arc: f.arc, sketch: f.sketch})
	for i, member := range f.tracklets {
		c.release(member)
		c.events = append(c.events, Event{Tracklet: member, Decision: Linked, Object: key, Arc: f.arc, Fit: f.fits[i]})
	}
	return c.objects[key]
}

// search gives the one orbit that the tracklet makes with pending ones, or nil. It changes nothing.
func (c *Catalog) search(t *Tracklet) *founding {
	if !t.founds() {
		return nil
	}
	partners, tracklets := c.partners(t)
	var best *founding
	var chosen *group
	trials := 0
	for _, g := range groups(t, partners) {
		if trials == mostTrials || chosen != nil && g.size() < chosen.size() {
			break
		}
		strangers := tracklets - len(g.partners)
		need := needed(strangers)
		if strangers > 0 && g.dragged(t.sketch) {
			need = min(need+1, window)
		}
		if g.size() < need {
			continue
		}
		if chosen != nil && !slices.ContainsFunc(g.partners, func(p *partner) bool { return chosen.distance(&p.normal) > tuning.PairGate }) {
			continue
		}
		members := []*Tracklet{t}
		for _, p := range g.partners[:need-1] {
			members = append(members, p.tracklet)
		}
		trials++
		if f := c.memo.found(c.model, members); f != nil && (best != nil || c.hasNeighbour(f.arc, f.sketch, tuning.NeighbourSigmas*f.slack)) {
			return nil // two orbits fit: a later tracklet may tell
		} else if f != nil {
			best, chosen = f, g
		}
	}
	return best
}

// needed gives how many tracklets must agree, for chance to bring that about less than once in 250 searches among so
// many strangers that pair with the first. A false pair takes in a further one with a chance of about 1 in 10,000.
func needed(strangers int) int {
	const further, tolerated = 1e-4, 0.004
	need := Fewest
	for chance := float64(min(strangers, mostSeeds)*strangers) * further; chance > tolerated && need < window; need++ {
		chance *= float64(strangers) * further
	}
	return need
}

// partners gives the likeliest first, and how many tracklets they are of: one may pair by several counts of revolutions.
func (c *Catalog) partners(t *Tracklet) (partners []*partner, tracklets int) {
	for _, key := range c.pendingIndex.near(t.sketch) {
		p := c.pending[key]
		span := p.sketch.since(t.sketch.epoch)
		if !p.founds() || !within(p.sketch.epoch, t.sketch.epoch, Horizon) || samePass(t.sketch, span) {
			continue
		}
		ways := p.sketch.meetings(t.sketch, tuning.PairGate)
		for _, way := range ways {
			partners = append(partners, &partner{way, p, span, way.chiSquare + math.Log(way.covariance[longitude][longitude])})
		}
		tracklets += min(len(ways), 1)
	}
	slices.SortStableFunc(partners, func(a, b *partner) int { return cmp.Compare(a.cost, b.cost) })
	return partners, tracklets
}

// samePass tells whether two tracklets so many seconds apart are too close for one to test the other's period.
func samePass(s *sketch, span float64) bool {
	return math.Abs(span) < min(s.period()/4, longestPass.Seconds())
}

// groups grows one from each of the likeliest pairs. The largest come first, and of those the best.
func groups(t *Tracklet, partners []*partner) (found []*group) {
	for _, seed := range partners[:min(len(partners), mostSeeds)] {
		if slices.ContainsFunc(found, func(g *group) bool { return g.size() > Fewest && slices.Contains(g.partners, seed) }) {
			continue
		}
		g := &group{normal: t.sketch.normal}
		for next, chiSquare := seed, seed.chiSquare; next != nil && g.size() < window; next, chiSquare = g.nearest(t.sketch, partners) {
			g.normal, g.partners, g.chiSquare = g.fuse(&next.normal), append(g.partners, next), g.chiSquare+chiSquare
		}
		if g.size() >= Fewest {
			found = append(found, g)
		}
	}
	slices.SortStableFunc(found, func(a, b *group) int { return cmp.Or(b.size()-a.size(), cmp.Compare(a.chiSquare, b.chiSquare)) })
	return found
}

// nearest gives the partner from another pass that fits the group best, or nil.
func (g *group) nearest(first *sketch, partners []*partner) (best *partner, least float64) {
	least = tuning.PairGate
	for _, p := range partners {
		if !g.reaches(p) || slices.ContainsFunc(g.partners, func(member *partner) bool { return samePass(first, p.span-member.span) }) {
			continue
		}
		if chiSquare := g.distance(&p.normal); chiSquare < least {
			best, least = p, chiSquare
		}
	}
	return best, least
}

// reaches tests only the longitude at the partner's own time, which rules out nearly all and takes no inverse.
func (g *group) reaches(p *partner) bool {
	variance := func(c *vec.M6) float64 {
		return c[longitude][longitude] - p.span*(2*c[longitude][motion]-p.span*c[motion][motion])
	}
	apart := g.mean[longitude] - p.mean[longitude] - p.span*(g.mean[motion]-p.mean[motion])
	return square(apart) < tuning.PairGate*(variance(&g.covariance)+variance(&p.covariance))
}

// found fits one orbit to tracklets in time order. It gives nil unless they all lie on it.
func (m *Model) found(tracklets []*Tracklet) *founding {
	observations := make([]*estimate.Observation, len(tracklets))
	for i, t := range tracklets {
		observations[i] = t.observation
	}
	arc, err := m.Fit(observations)
	if err != nil || arc.ChiSquare > float64(arc.DegreesOfFreedom)+tuning.ScreeningSigmas*math.Sqrt(2*float64(arc.DegreesOfFreedom)) {
		return nil
	}
	f := &founding{tracklets: tracklets, arc: arc, sketch: m.sketchOfEstimate(&arc.Estimate)}
	for _, t := range tracklets {
		state, err := arc.Fitted(t.Epoch())
		if err != nil || f.sketch == nil {
			return nil
		}
		f.fits = append(f.fits, m.fitOf(&t.Tracklet, state))
	}
	var gap time.Duration
	for i := range tracklets[1:] {
		gap = max(gap, tracklets[i+1].Epoch().Sub(tracklets[i].Epoch()))
	}
	f.slack = m.slack(arc.Estimate, f.sketch, arc.Estimate.Epoch.Add(gap))
	return f
}

// recover gives the tracklets to an object that was too vague, or too far off, to take any of them alone.
// It does nothing unless they all fit exactly one.
func (c *Catalog) recover(f *founding) *Object {
	var suspects []*Object
	for _, key := range c.objectIndex.near(f.sketch) {
		if o := c.objects[key]; within(o.sketch.epoch, f.sketch.epoch, LongestGap) && len(o.sketch.meetings(f.sketch, tuning.ScreeningGate)) > 0 {
			suspects = append(suspects, o)
		}
	}
	if len(suspects) > mostRivals {
		return nil
	}
	var owner *Object
	var steps []*growth
	for _, o := range suspects {
		if grown := c.model.growAll(o.Arc, f.tracklets); grown != nil && (owner != nil || c.mayMistake(o, grown[0])) {
			return nil
		} else if grown != nil {
			owner, steps = o, grown
		}
	}
	for i, g := range steps {
		owner = c.join(owner, f.tracklets[i], g)
	}
	return owner
}

// growAll gives the arc after each of the tracklets, or nil if one does not fit.
func (m *Model) growAll(arc *estimate.Arc, tracklets []*Tracklet) (steps []*growth) {
	var run patience
	for _, t := range tracklets {
		g := m.grow(arc, t)
		if g == nil || !run.bears(g.arc) {
			return nil
		}
		arc, steps = g.arc, append(steps, g)
	}
	return steps
}

func byEpoch(a, b *Tracklet) int {
	return cmp.Or(cmp.Compare(a.Epoch(), b.Epoch()), cmp.Compare(a.Key, b.Key))
}
