package correlate

import (
	"runtime"
	"slices"
	"sync"
	"time"

	"orbpipe/ops/internal/astro/estimate"
)

// Ahead lets the fits of the next tracklets run in parallel. Of prepared tracklets that are about to be added in order,
// it takes the first count. work(i) does the fits that the i-th is likely to need, and all calls may run at once before
// the first Add. Results do not change, since a fit is cached by its exact inputs.
func (c *Catalog) Ahead(tracklets []*Tracklet) (count int, work func(i int)) {
	// Within this time an object seldom has two tracklets, of which the second would need the fit of the first.
	const span = 20 * time.Minute
	// In a cloud each new object takes partners from the next tracklets, so what is fitted far ahead goes to waste.
	most := min(32*runtime.GOMAXPROCS(0), 256)
	first := tracklets[0].Epoch()
	for count < min(len(tracklets), most) {
		if epoch := tracklets[count].Epoch(); slotOf(epoch) != slotOf(first) || !within(epoch, first, span) {
			break
		}
		count++
	}
	c.moveTo(first)
	c.memo = memo{}
	c.fetchNear(tracklets[:count])
	c.useShelf(false)
	return count, func(i int) { c.foresee(tracklets[i]) }
}

// foresee makes the fits that Add would, if nothing changed until then.
func (c *Catalog) foresee(t *Tracklet) {
	found := c.hypotheses(t)
	if isClear(found) && found[0].update != nil {
		if tracklets, _ := c.suspicious(&found[0], t); tracklets != nil {
			c.memo.try(c.model, found[0].object, tracklets)
		}
		return
	}
	if len(found) == 0 && t.mean != nil {
		for _, o := range c.suspects(t) {
			if tracklets := c.ownAfterManoeuvre(o, t); tracklets != nil {
				c.memo.try(c.model, o, tracklets)
			}
		}
	}
	if f := c.search(t); f != nil {
		c.rivals(f)
	}
}

// fetchNear takes from the shelf what lies in the planes of some tracklets, in one go.
func (c *Catalog) fetchNear(tracklets []*Tracklet) {
	for _, r := range [...]*register{c.objectIndex, c.pendingIndex} {
		var keys []int64
		for _, t := range tracklets {
			if t.mean != nil && len(r.shelved) > 0 {
				keys = append(keys, r.indexes[0].near(t.mean)...)
			}
		}
		slices.Sort(keys)
		r.fetched(slices.Compact(keys))
	}
}

// memo caches the fits of the Model methods of the same names, by their arguments. It is safe for concurrent use.
type memo struct{ fits sync.Map }

// fitKey holds the arguments of a fit. Each method sets other fields, so their keys never meet.
type fitKey struct {
	arc, track  *estimate.Arc
	observation *estimate.Observation
	tracklets   [window]*Tracklet
	object      *Object
	paired      *meanOrbit
}

func (k *memo) distance(m *Model, arc *estimate.Arc, o *estimate.Observation) estimate.Match {
	return cached(k, fitKey{arc: arc, observation: o}, func() estimate.Match { return m.distance(arc, o) })
}

func (k *memo) compare(m *Model, arc, track *estimate.Arc) estimate.Match {
	return cached(k, fitKey{arc: arc, track: track}, func() estimate.Match { return m.compare(arc, track) })
}

func (k *memo) update(m *Model, arc *estimate.Arc, t *Tracklet) *update {
	return cached(k, fitKey{arc: arc, tracklets: [window]*Tracklet{t}}, func() *update { return m.update(arc, t) })
}

func (k *memo) try(m *Model, o *Object, tracklets []*Tracklet) trial {
	key := fitKey{object: o}
	copy(key.tracklets[:], tracklets)
	return cached(k, key, func() trial { return m.try(o, tracklets) })
}

func (k *memo) initiate(m *Model, tracklets []*Tracklet) *newTrack {
	var key fitKey
	slices.SortFunc(tracklets, byEpoch)
	copy(key.tracklets[:], tracklets)
	return cached(k, key, func() *newTrack { return m.initiate(tracklets) })
}

// cached holds no lock while it computes a missing value, so that fits run in parallel.
func cached[V any](k *memo, key fitKey, compute func() V) V {
	if value, ok := k.fits.Load(key); ok {
		return value.(V)
	}
	value := compute()
	k.fits.Store(key, value)
	return value
}
