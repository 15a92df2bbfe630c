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
	// Fewest is the least number of tracklets that start an object: a pair, and one that confirms it.
	Fewest = 3
	// maxSeeds bounds the pairs from which clusters are grown, and maxTrials the clusters that are fitted.
	maxSeeds, maxTrials = 32, 4
	// longestPass is the time after which two tracklets count as separate passes, even in a high orbit.
	longestPass = time.Hour
)

// cluster is the new tracklet and partners that agree on one orbit, with their fused mean elements.
type cluster struct {
	gaussian
	partners  []*partner // in the order in which they were taken
	chiSquare float64
}

func (g *cluster) size() int { return len(g.partners) + 1 }

// isLoose tells whether the partners agree too poorly, all in all. Chance fills the gates evenly, so that most of its
// members lie near their edges, whereas those of one object lie near their centres.
func (g *cluster) isLoose() bool {
	freedom := float64(len(g.elements) * len(g.partners))
	return g.chiSquare > freedom+tuning.ClusterSigmas*math.Sqrt(2*freedom)
}

// dragMatters tells whether unknown drag can change the cluster's timing so much that it takes a tracklet to estimate
// it.
func (g *cluster) dragMatters(first *meanOrbit) bool {
	var earliest, latest float64
	for _, p := range g.partners {
		earliest, latest = min(earliest, p.span), max(latest, p.span)
	}
	return first.nDotSigma*square(latest-earliest)/8*first.axis() > tuning.MaxDragBend
}

// newTrack is an orbit fitted to pending tracklets, which may become an object.
type newTrack struct {
	tracklets []*Tracklet // in time order
	arc       *estimate.Arc
	mean      *meanOrbit
	fits      []Fit
}

// link starts an object from the tracklet and some pending ones, or reacquires an old object with them.
func (c *Catalog) link(t *Tracklet) *Object {
	f := c.search(t)
	if f == nil {
		return nil
	}
	known, fitting := c.reacquire(f)
	if known != nil || fitting && slices.ContainsFunc(f.tracklets, isAmbiguous) {
		return known
	}
	key := c.LastKey + 1
	c.Put(Object{Key: key, Arc: f.arc, mean: f.mean})
	for i, member := range f.tracklets {
		c.release(member)
		c.events = append(c.events, Event{Tracklet: member, Decision: Linked, Object: key, Arc: f.arc, Fit: f.fits[i]})
	}
	return c.objects[key]
}

// search gives the one orbit that the tracklet makes with pending ones, or nil. It changes nothing.
func (c *Catalog) search(t *Tracklet) *newTrack {
	if !t.canInitiate() {
		return nil
	}
	partners, tracklets := c.partners(t)
	var best *newTrack
	var chosen *cluster
	trials := 0
	for _, g := range clusters(t, partners) {
		if trials == maxTrials || chosen != nil && g.size() < chosen.size() {
			break
		}
		clutter := tracklets - len(g.partners)
		need := minClusterSize(clutter)
		if clutter > 0 && g.dragMatters(t.mean) {
			need = min(need+1, window)
		}
		if g.size() < need || need > Fewest && g.isLoose() {
			continue
		}
		disagrees := func(p *partner) bool { return chosen.mahalanobis(&p.gaussian, tuning.PairGate) > tuning.PairGate }
		if chosen != nil && !slices.ContainsFunc(g.partners, disagrees) {
			continue // it is the orbit already chosen
		}
		trials++
		f := c.memo.initiate(c.model, g.founders(t, need))
		if f == nil {
			continue
		}
		if best != nil || c.mayMix(f) {
			return nil // two orbits fit, and a later tracklet may decide between them
		}
		best, chosen = f, g
	}
	if best == nil {
		return nil
	}
	return c.untangle(t, best, chosen, partners)
}

// minClusterSize gives how many tracklets must agree to keep the chance of a false link under tuning.MaxFalseLink. The
// clutter is the number of other tracklets in the new one's gate.
func minClusterSize(clutter int) int {
	need, chance := Fewest, float64(min(clutter, maxSeeds)*clutter)*tuning.ChanceAssociation
	for ; chance > tuning.MaxFalseLink && need < window; need++ {
		chance *= float64(clutter) * tuning.ChanceAssociation
	}
	return need
}

// founders gives the tracklets of a cluster that are to be fitted. The rest can join later, unless it may take all of
// them to tell whose they are.
func (g *cluster) founders(t *Tracklet, need int) []*Tracklet {
	members := []*Tracklet{t}
	for _, p := range g.partners {
		members = append(members, p.tracklet)
	}
	if slices.ContainsFunc(members[1:], isAmbiguous) {
		return members
	}
	return members[:need]
}

// samePass tells whether two tracklets so many seconds apart are too close for one to test the other's period.
func samePass(s *meanOrbit, span float64) bool {
	return math.Abs(span) < min(s.period()/4, longestPass.Seconds())
}

// clusters grows one from each of the likeliest pairs. The largest come first, and of those the lowest chi-square.
func clusters(t *Tracklet, partners []*partner) (found []*cluster) {
	for _, seed := range partners[:min(len(partners), maxSeeds)] {
		covers := func(g *cluster) bool { return g.size() > Fewest && slices.Contains(g.partners, seed) }
		if slices.ContainsFunc(found, covers) {
			continue
		}
		g := &cluster{gaussian: t.mean.gaussian}
		for next, chiSquare := seed, seed.chiSquare; next != nil && g.size() < window; {
			g.gaussian, g.partners, g.chiSquare = g.fuse(&next.gaussian), append(g.partners, next), g.chiSquare+chiSquare
			next, chiSquare = g.nearest(t.mean, partners)
		}
		if g.size() >= Fewest {
			found = append(found, g)
		}
	}
	slices.SortStableFunc(found, func(a, b *cluster) int {
		return cmp.Or(b.size()-a.size(), cmp.Compare(a.chiSquare, b.chiSquare))
	})
	return found
}

// nearest gives the partner from another pass that fits the cluster best, or nil.
func (g *cluster) nearest(first *meanOrbit, partners []*partner) (best *partner, least float64) {
	least = tuning.PairGate
	for _, p := range partners {
		sharesPass := func(member *partner) bool { return samePass(first, p.span-member.span) }
		if !g.inLongitudeGate(p) || slices.ContainsFunc(g.partners, sharesPass) {
			continue
		}
		if chiSquare := g.mahalanobis(&p.gaussian, least); chiSquare < least {
			best, least = p, chiSquare
		}
	}
	return best, least
}

// inLongitudeGate tests only the mean longitude at the partner's own epoch. That rules out nearly all partners without
// inverting a matrix.
func (g *cluster) inLongitudeGate(p *partner) bool {
	variance := func(c *vec.M6) float64 {
		return c[longitude][longitude] - p.span*(2*c[longitude][motion]-p.span*c[motion][motion])
	}
	apart := g.elements[longitude] - p.elements[longitude] - p.span*(g.elements[motion]-p.elements[motion])
	return square(apart) < tuning.PairGate*(variance(&g.covariance)+variance(&p.covariance))
}

// initiate fits one orbit to tracklets in time order. It gives nil unless they all lie on it.
func (m *Model) initiate(tracklets []*Tracklet) *newTrack {
	freedom := -6.0
	for _, t := range tracklets {
		freedom += float64(t.observation.DegreesOfFreedom)
	}
	limit := freedom + tuning.ScreeningSigmas*math.Sqrt(2*freedom)
	arc, err := m.FitWithin(observationsOf(tracklets), limit)
	if err != nil || arc.ChiSquare > limit {
		return nil
	}
	f := &newTrack{tracklets: tracklets, arc: arc, mean: m.meanOrbitOfEstimate(&arc.Estimate)}
	for _, t := range tracklets {
		state, err := arc.Fitted(t.Epoch())
		if err != nil || f.mean == nil {
			return nil
		}
		f.fits = append(f.fits, m.fitOf(&t.Tracklet, state))
	}
	return f
}

// mayMix tells whether a neighbour was seen within the error of a prediction over the longest gap in a new track.
func (c *Catalog) mayMix(f *newTrack) bool {
	var gap time.Duration
	for i, t := range f.tracklets[1:] {
		gap = max(gap, t.Epoch().Sub(f.tracklets[i].Epoch()))
	}
	// The mean orbit is the less certain. Testing with it first saves a prediction where there is no neighbour.
	until := f.arc.Estimate.Epoch.Add(gap)
	if !c.hasNeighbour(f.arc, f.mean, 2*tuning.ScreeningSigmas*f.mean.alongTrack(until)) {
		return false
	}
	predicted, err := c.model.Predict(&f.arc.Estimate, until)
	return err != nil || c.hasNeighbour(f.arc, f.mean, tuning.NeighbourSigmas*predicted.AlongTrack())
}

func isAmbiguous(t *Tracklet) bool { return t.Ambiguous }

func byEpoch(a, b *Tracklet) int {
	return cmp.Or(cmp.Compare(a.Epoch(), b.Epoch()), cmp.Compare(a.Key, b.Key))
}
