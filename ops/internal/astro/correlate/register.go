package correlate

import (
	"slices"
	"time"

	"orbpipe/pipe"
)

// register finds the objects, or the pending tracklets, by their planes. Of those on the Shelf it knows only the
// planes, and fetches each when a search first finds it.
type register struct {
	// planes has for each key that of its latest orbit, and perhaps that of an earlier one.
	planes  map[int64][]precession
	shelved map[int64]bool
	// fetch is nil while searches run in parallel. They then leave out what is shelved.
	fetch func(keys []int64)
	// reach is how far from a slot a plane may be known, and still be in its index.
	reach time.Duration
	// indexes are those of the slots that were used last, the current one first. So a feed that mixes late tracklets
	// with timely ones does not rebuild them at each turn.
	indexes []*index
}

const keptIndexes = 4

func newRegister(reach time.Duration) *register {
	return &register{planes: map[int64][]precession{}, shelved: map[int64]bool{}, reach: reach}
}

// put adds or moves an entry. Without an orbit it removes it.
func (r *register) put(key int64, orbits ...*meanOrbit) {
	r.set(key, precessions(orbits...))
	delete(r.shelved, key)
}

func precessions(orbits ...*meanOrbit) (planes []precession) {
	for _, s := range orbits {
		if s != nil {
			planes = append(planes, s.precession)
		}
	}
	return planes
}

func (r *register) set(key int64, planes []precession) {
	if slices.Equal(planes, r.planes[key]) {
		return
	}
	r.planes[key] = planes
	if len(planes) == 0 {
		delete(r.planes, key)
	}
	for _, x := range r.indexes {
		x.put(key, r.nearest(planes, x.instant))
	}
}

// nearest gives the plane that is known nearest to a time, or nil if none is in reach.
func (r *register) nearest(planes []precession, t pipe.Time) (best *precession) {
	least := r.reach
	for i := range planes {
		if apart := planes[i].from.Sub(t).Abs(); apart <= least {
			best, least = &planes[i], apart
		}
	}
	return best
}

// moveTo makes the index of a slot the current one.
func (r *register) moveTo(instant pipe.Time) {
	at := slices.IndexFunc(r.indexes, func(x *index) bool { return x.instant == instant })
	if at < 0 {
		x := newIndex(instant, len(r.planes))
		for key, planes := range r.planes {
			x.put(key, r.nearest(planes, instant))
		}
		at = min(len(r.indexes), keptIndexes-1)
		r.indexes = append(r.indexes[:at], x)
	}
	current := r.indexes[at]
	copy(r.indexes[1:], r.indexes[:at])
	r.indexes[0] = current
}

// near gives, in order, the keys of the entries whose plane may be that of s.
func (r *register) near(s *meanOrbit) []int64 { return r.fetched(r.indexes[0].near(s)) }

// nearSince leaves out the orbits whose epoch is before a time.
func (r *register) nearSince(s *meanOrbit, earliest pipe.Time) []int64 {
	return r.fetched(r.indexes[0].nearSince(s, earliest))
}

// through gives, in order, the keys of the entries whose plane may hold a tracklet's position.
func (r *register) through(t *Tracklet) (keys []int64) {
	epoch := t.Epoch()
	if slotOf(epoch) == r.indexes[0].instant {
		return r.fetched(r.indexes[0].through(t))
	}
	// A pending tracklet of another slot is tried again, and the index does not hold for its time.
	direction, slack := t.position.Unit(), t.planeTolerance(0)
	for key, planes := range r.planes {
		if p := r.nearest(planes, epoch); p != nil && new(p.planeAt(epoch)).holds(direction, slack) {
			keys = append(keys, key)
		}
	}
	slices.Sort(keys)
	return r.fetched(keys)
}

// fetched takes from the shelf those of the keys that are on it. It leaves out any that it cannot fetch.
func (r *register) fetched(keys []int64) []int64 {
	if len(r.shelved) == 0 {
		return keys
	}
	var missing []int64
	for _, key := range keys {
		if r.shelved[key] {
			missing = append(missing, key)
		}
	}
	if missing == nil {
		return keys
	}
	if r.fetch != nil {
		r.fetch(missing)
	}
	// A fetched one may have lost its plane, if the Earth's orientation has been revised since.
	return slices.DeleteFunc(keys, func(key int64) bool { return r.shelved[key] || r.planes[key] == nil })
}
