package correlate

import (
	"cmp"
	"math"
	"slices"
	"sort"

	"orbpipe/ops/internal/astro/estimate"
	"orbpipe/ops/internal/astro/tuning"
)

// partner is a pending tracklet in the gate of the new one, propagated to the new one's epoch.
type partner struct {
	alignment
	tracklet *Tracklet
	span     float64 // s over which it was propagated
	cost     float64 // chi-square, plus a penalty for an uncertain longitude
}

// pairings are the ways in which the pending tracklets in a new one's plane align with it.
type pairings struct {
	tried []int64 // keys, in order
	ways  map[int64][]alignment
}

// pair aligns with a tracklet those of some pending ones that an earlier call has not tried. In a cloud they are
// thousands, and most have been tried ahead.
func (c *Catalog) pair(t *Tracklet, keys []int64, earlier pairings) pairings {
	found, tried := pairings{keys, map[int64][]alignment{}}, earlier.tried
	for _, key := range keys {
		for len(tried) > 0 && tried[0] < key {
			tried = tried[1:]
		}
		var ways []alignment
		if len(tried) > 0 && tried[0] == key {
			ways = earlier.ways[key]
		} else if p := c.pending[key]; p.mayFoundWith(t) && !samePass(t.mean, p.mean.since(t.mean.epoch)) {
			ways = p.mean.alignments(t.mean, tuning.PairGate)
		}
		if ways != nil {
			found.ways[key] = ways
		}
	}
	return found
}

func (t *Tracklet) mayFoundWith(other *Tracklet) bool {
	return t.canInitiate() && within(t.mean.epoch, other.mean.epoch, Horizon)
}

// partners gives those of a tracklet, the likeliest first. It also counts their tracklets, since one tracklet can be
// several partners with different counts of revolutions.
func (c *Catalog) partners(t *Tracklet) (partners []*partner, tracklets int) {
	keys := c.pendingIndex.near(t.mean)
	ahead := cached(&c.memo, fitKey{paired: t.mean}, func() pairings { return c.pair(t, keys, pairings{}) })
	var inPlane []*Tracklet
	for key, ways := range c.pair(t, keys, ahead).ways {
		p := c.pending[key]
		span := p.mean.since(t.mean.epoch)
		// The air may move a low object by more than its distance from the next. No fit then tells which of them t is.
		if reach := tuning.UnforeseenDrag * p.mean.nDotSigma * span * span / 2 * p.mean.axis(); reach > tuning.SameObjectDistance {
			if inPlane == nil {
				inPlane = c.inTimeOrder(keys, t)
			}
			if p.hasNeighbourAmong(inPlane, reach) {
				continue
			}
		}
		for _, way := range ways {
			cost := way.chiSquare + math.Log(way.covariance[longitude][longitude])
			partners = append(partners, &partner{way, p, span, cost})
		}
		tracklets++
	}
	slices.SortStableFunc(partners, func(a, b *partner) int {
		return cmp.Or(cmp.Compare(a.cost, b.cost), cmp.Compare(a.tracklet.Key, b.tracklet.Key))
	})
	return partners, tracklets
}

// inTimeOrder gives those of some pending tracklets that may found an object with t.
func (c *Catalog) inTimeOrder(keys []int64, t *Tracklet) (pending []*Tracklet) {
	for _, key := range keys {
		if p := c.pending[key]; p.mayFoundWith(t) {
			pending = append(pending, p)
		}
	}
	slices.SortFunc(pending, func(a, b *Tracklet) int { return cmp.Compare(a.mean.epoch, b.mean.epoch) })
	return pending
}

// hasNeighbourAmong tells whether one of some tracklets, which are in time order, shows another object within a reach.
func (t *Tracklet) hasNeighbourAmong(others []*Tracklet, reach float64) bool {
	from := sort.Search(len(others), func(i int) bool { return others[i].mean.epoch >= t.mean.epoch.Add(-soon) })
	for _, other := range others[from:] {
		if other.mean.epoch > t.mean.epoch.Add(soon) {
			break
		}
		if seenApart([]*estimate.Observation{t.observation}, []*estimate.Observation{other.observation}, reach) {
			return true
		}
	}
	return false
}
