package correlate

import (
	"math"
	"slices"
	"time"

	"orbpipe/ops/internal/astro/estimate"
	"orbpipe/ops/internal/astro/measure"
	"orbpipe/ops/internal/astro/tuning"
)

// Objects that fly within kilometres of each other look alike in mean elements. A fit may mix them too, since it must
// allow for the stations' biases. But those cancel between two tracklets that one station makes at once, so their ranges
// show that the objects are two.

// atOnce tells whether one station made two observations so near in time that their ranges can be compared.
func atOnce(a, b *estimate.Observation) bool {
	const longest = 15 * time.Second // in which J2 moves an orbit by a metre
	return within(a.State.Epoch, b.State.Epoch, longest) && a.Station == b.Station
}

// excludes tells whether an observation was made during the tracklet, and at another range.
func (t *Tracklet) excludes(seen *estimate.Observation) bool {
	at, first, last := seen.State.Epoch, &t.Detections[0], &t.Detections[len(t.Detections)-1]
	return t.observation != nil && atOnce(t.observation, seen) && first.Time <= at && at <= last.Time &&
		t.Station.Fits(first, measure.Range) &&
		math.Abs(t.observation.RangeTo(seen)) > tuning.ScreeningSigmas*t.Station.Sigma[measure.Range]
}

// excludesArc tells whether it excludes any observation that an arc keeps.
func (t *Tracklet) excludesArc(arc *estimate.Arc) bool {
	return slices.ContainsFunc(arc.Observations(), t.excludes)
}

// rangedApart tells whether two arcs were seen at once at different ranges.
func rangedApart(a, b *estimate.Arc) bool {
	others := b.Observations()
	return slices.ContainsFunc(a.Observations(), func(one *estimate.Observation) bool {
		return slices.ContainsFunc(others, func(other *estimate.Observation) bool {
			return atOnce(one, other) && math.Abs(one.RangeTo(other)) > tuning.SameObjectRange
		})
	})
}

// untangle gives the track that t founds with a cluster or the partners that were seen beside it, or nil if it is not
// clear which. It starts from a track of the cluster's first members, and takes all of them if those do not tell.
func (c *Catalog) untangle(t *Tracklet, f *newTrack, g *cluster, partners []*partner) *newTrack {
	if best := c.bestSwap(t, f, g, partners); best != nil || len(f.tracklets) == g.size() {
		return best
	}
	if f = c.memo.initiate(c.model, g.founders(t, g.size())); f == nil {
		return nil
	}
	return c.bestSwap(t, f, g, partners)
}

// bestSwap tries each partner in the place of the tracklet that it was seen beside. It gives the track that fits best,
// or nil if another fits about as well.
func (c *Catalog) bestSwap(t *Tracklet, f *newTrack, g *cluster, partners []*partner) *newTrack {
	const mostTried = 2 * window
	tried, next := 0, math.Inf(1)
	for _, p := range partners {
		at := slices.IndexFunc(f.tracklets, func(member *Tracklet) bool {
			return member != t && member.excludes(p.tracklet.observation)
		})
		if at < 0 || g.mahalanobis(&p.gaussian, tuning.PairGate) > tuning.PairGate ||
			c.nis(f.arc, p.tracklet) > tuning.StrangerGate {
			continue
		}
		if tried++; tried > mostTried {
			return nil
		}
		swapped := slices.Clone(f.tracklets)
		swapped[at] = p.tracklet
		if other := c.memo.initiate(c.model, swapped); other != nil {
			if other.arc.ChiSquare < f.arc.ChiSquare {
				f, other = other, f
			}
			next = min(next, other.arc.ChiSquare)
		}
	}
	margin := float64(tuning.FormationMargin)
	if len(f.tracklets) == window {
		margin = tuning.LastFormationMargin
	}
	if next-f.arc.ChiSquare < margin {
		return nil
	}
	return f
}
