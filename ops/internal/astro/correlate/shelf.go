package correlate

import (
	"encoding/binary"
	"math"
	"slices"

	"orbpipe/ops/internal/astro/vec"
	"orbpipe/pipe"
)

// Shelf is the store from which a Catalog fetches objects and pending tracklets as it needs them, so that a run pays
// only for those near its tracklets. Until then the catalogue has just an outline of each: where its plane lies.
// A shelf that fails must keep its error, and its owner then discard the catalogue.
type Shelf interface {
	// FetchObjects calls Put for each key, and FetchPending calls Hold.
	FetchObjects(keys []int64)
	FetchPending(keys []int64)
}

// The lengths of outlines, which are a time and then little-endian doubles.
const precessionSize, sightingSize = 9 * 8, 5 * 8

func (p *precession) numbers() []*float64 {
	return []*float64{&p.pole.X, &p.pole.Y, &p.pole.Z, &p.rate, &p.variance, &p.rateVariance, &p.drift, &p.decay}
}

// sighting is where a tracklet without an orbit was: at a position in TEME, to within sigma km. Zero means unknown.
type sighting struct {
	key      int64
	epoch    pipe.Time
	position vec.V3
	sigma    float64
}

func (t *Tracklet) sighting() sighting {
	return sighting{t.Key, t.Epoch(), t.position, t.positionSigma}
}

func (s *sighting) numbers() []*float64 {
	return []*float64{&s.position.X, &s.position.Y, &s.position.Z, &s.sigma}
}

func appendOutline(data []byte, t pipe.Time, numbers []*float64) []byte {
	data = binary.LittleEndian.AppendUint64(data, uint64(t))
	for _, x := range numbers {
		data = binary.LittleEndian.AppendUint64(data, math.Float64bits(*x))
	}
	return data
}

func readOutline(data []byte, numbers []*float64) pipe.Time {
	for i, x := range numbers {
		*x = math.Float64frombits(binary.LittleEndian.Uint64(data[8+8*i:]))
	}
	return pipe.Time(binary.LittleEndian.Uint64(data))
}

func (r *register) outline(key int64) (data []byte) {
	for _, p := range r.planes[key] {
		data = appendOutline(data, p.from, p.numbers())
	}
	return data
}

// shelve gives false for what is no outline of planes.
func (r *register) shelve(key int64, outline []byte) bool {
	if len(outline) == 0 || len(outline)%precessionSize != 0 {
		return false
	}
	planes := make([]precession, len(outline)/precessionSize)
	for i := range planes {
		planes[i].from = readOutline(outline[i*precessionSize:], planes[i].numbers())
	}
	r.set(key, planes)
	r.shelved[key] = true
	return true
}

// ObjectOutline gives what ShelveObject takes. It is nil for an object that has no plane, or does not exist.
func (c *Catalog) ObjectOutline(key int64) []byte { return c.objectIndex.outline(key) }

// ShelveObject notes an object that is on the shelf. If it cannot use the outline, it gives false: Put the object then.
func (c *Catalog) ShelveObject(key int64, outline []byte) bool {
	return c.objectIndex.shelve(key, outline)
}

// Outline gives what ShelvePending takes, for a prepared tracklet.
func (t *Tracklet) Outline() []byte {
	if t.mean != nil {
		return appendOutline(nil, t.mean.epoch, t.mean.numbers())
	}
	s := t.sighting()
	return appendOutline(nil, s.epoch, s.numbers())
}

// ShelvePending notes a pending tracklet that is on the shelf, unless it is known already. If it cannot use the outline,
// it gives false: Hold the tracklet then. So must one be held that is barred from an object, as a merger changes that.
func (c *Catalog) ShelvePending(key int64, outline []byte) bool {
	switch {
	case c.Holds(key) || c.pendingIndex.shelved[key]:
		return true
	case len(outline) != sightingSize:
		return c.pendingIndex.shelve(key, outline)
	}
	s := sighting{key: key}
	s.epoch = readOutline(outline, s.numbers())
	c.sightings.add(s)
	c.pendingIndex.shelved[key] = true
	return true
}

// useShelf lets searches fetch, or keeps them from changing anything while they run in parallel.
func (c *Catalog) useShelf(use bool) {
	c.objectIndex.fetch, c.pendingIndex.fetch = nil, nil
	if use && c.Shelf != nil {
		c.objectIndex.fetch, c.pendingIndex.fetch = c.Shelf.FetchObjects, c.Shelf.FetchPending
	}
}

// sightings are those of the pending tracklets that give no orbit, by the middle of their slots.
type sightings map[pipe.Time]map[int64]sighting

func (all sightings) add(s sighting) {
	at := slotOf(s.epoch)
	if all[at] == nil {
		all[at] = map[int64]sighting{}
	}
	all[at][s.key] = s
}

func (all sightings) remove(key int64) {
	for at, some := range all {
		if delete(some, key); len(some) == 0 {
			delete(all, at)
		}
	}
}

// positionOnlyNear gives the pending tracklets from about a time on that have no orbit, and lie where an orbit may be.
func (c *Catalog) positionOnlyNear(s *meanOrbit, earliest pipe.Time) (near []*Tracklet) {
	var keys []int64
	for at, some := range c.sightings {
		if at < slotOf(earliest) || !within(at, c.now, Horizon+slot) {
			continue
		}
		p := s.planeAt(at)
		for key, seen := range some {
			if seen.sigma > 0 && p.holds(seen.position.Unit(), seen.planeTolerance(slot/2)) &&
				s.mayBeAt(seen.epoch, seen.position, seen.sigma) {
				keys = append(keys, key)
			}
		}
	}
	slices.Sort(keys)
	c.pendingIndex.fetched(slices.Clone(keys))
	for _, key := range keys {
		if t := c.pending[key]; t != nil {
			near = append(near, t)
		}
	}
	return near
}
