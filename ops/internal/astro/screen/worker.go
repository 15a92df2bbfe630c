package screen

import (
	"errors"
	"time"

	"orbpipe/ops/internal/astro/orbit"
	"orbpipe/pipe"
)

// ErrErratic is the gap of an object whose positions and velocities are those of no orbit.
var ErrErratic = errors.New("its positions do not follow its velocities as an orbit's do")

// mostSlack, in km, is what a burn of some 15 km/s within one step would leave.
const mostSlack = 1000

// worker screens one step at a time, in memory that it keeps.
type worker struct {
	search   *Search
	start    pipe.Time
	from, to []node
	sieve    sieve
	partial  map[int]partialArc // of the objects that lack a node

	found       []Approach
	nearAtStart []Pair // those within the volume at the start of the span
}

// partialArc belongs to an ephemeris that begins or ends within the step.
type partialArc struct {
	arc
	first, last pipe.Time
}

func (w *worker) screen(s *Search, start pipe.Time, from, to []node) {
	w.search, w.start, w.from, w.to = s, start, from, to
	w.found, w.nearAtStart, w.partial = w.found[:0], w.nearAtStart[:0], map[int]partialArc{}
	reach := s.Volume.reach()
	w.sieve.reset(len(s.Objects), reach)
	var a arc
	for i, o := range s.Objects {
		if !from[i].missing() && !to[i].missing() {
			a.fit(&from[i], &to[i])
		} else if known, ok := w.anyState(i); ok {
			w.partial[i] = w.extend(i, known)
			a = w.partial[i].arc
		} else {
			continue
		}
		if a.slack <= mostSlack {
			w.sieve.add(i, o.Primary, &a, reach/2)
		} else {
			s.noteGap(o, max(start, s.From), ErrErratic)
		}
	}
	for _, objects := range w.sieve.find() {
		w.examine(objects, reach)
	}
}

// anyState gives one that an object has in the step: at a node, or in a table that begins and ends between the two.
func (w *worker) anyState(i int) (state orbit.State, ok bool) {
	o, end := w.search.Objects[i], w.start.Add(step)
	switch from, to := &w.from[i], &w.to[i]; {
	case !from.missing():
		return orbit.State{Epoch: w.start, Position: from.position, Velocity: from.velocity}, true
	case !to.missing():
		return orbit.State{Epoch: end, Position: to.position, Velocity: to.velocity}, true
	}
	if t := o.sampleAfter(w.start); t < end {
		state, err := o.at(t)
		return state, err == nil
	}
	return state, false
}

// extend carries an ephemeris on to its missing nodes by two-body motion, which gives it an arc like any other.
func (w *worker) extend(i int, known orbit.State) (p partialArc) {
	carry := func(n node, t pipe.Time) (*node, pipe.Time) {
		if !n.missing() {
			return &n, t
		}
		end := w.search.Objects[i].lastState(known, t)
		return new(nodeOf(end.TwoBody(t))), end.Epoch
	}
	from, first := carry(w.from[i], w.start)
	to, last := carry(w.to[i], w.start.Add(step))
	p.fit(from, to)
	p.first, p.last = first, last
	// The grid has seen the gap only at its next node, which may be a whole step late.
	if o, ended := w.search.Objects[i], pipe.ISO.Ceil(last+1, time.Millisecond); w.to[i].missing() {
		if _, err := o.at(ended); err != nil {
			w.search.noteGap(o, ended, err)
		}
	}
	return p
}

func (w *worker) arcOf(i int) partialArc {
	p, ok := w.partial[i]
	if !ok {
		p.first, p.last = w.start, w.start.Add(step)
		p.fit(&w.from[i], &w.to[i])
	}
	return p
}

// examine halves the step down to ticks, and searches those in which the two arcs come near enough.
func (w *worker) examine(objects Pair, reach float64) {
	a, b := w.arcOf(objects[0]), w.arcOf(objects[1])
	p := w.search.pair(objects)
	var descend func(c cubic, start pipe.Time, length time.Duration)
	descend = func(c cubic, start pipe.Time, length time.Duration) {
		switch {
		case c.clearance() > reach+a.slack+b.slack:
		case length > tick:
			first, second := c.halves()
			descend(first, start, length/2)
			descend(second, start.Add(length/2), length/2)
		default:
			w.searchTick(p, max(start, a.first, b.first), min(start.Add(length), a.last, b.last))
		}
	}
	descend(b.less(&a.cubic), w.start, step)
}

// searchTick records the approaches that a pair has after one time and up to another.
func (w *worker) searchTick(p *pair, start, end pipe.Time) {
	s := w.search
	if start <= s.From && s.From <= end && p.within(s.From) {
		w.nearAtStart = append(w.nearAtStart, p.objects)
	}
	if start < end && end >= s.From && start < s.To {
		before := p.at(start)
		p.eachStraight(before, p.at(end), func(before, after separation) { w.searchStraight(p, before, after) })
	}
}

// searchStraight records the one approach that a pair may have while its relative motion is straight.
func (w *worker) searchStraight(p *pair, before, after separation) {
	s := w.search
	var closest separation
	docked := before.docked() && after.docked()
	switch midnight := pipe.ISO.Ceil(before.time+1, 24*time.Hour); {
	case docked && midnight <= after.time:
		closest = p.at(midnight)
	case before.rate < 0 && after.rate >= 0:
		closest = p.minimum(before, after)
	default:
		return
	}
	if closest.time < s.From || closest.time >= s.To {
		return
	}
	if first, ok := p.holder(&closest); ok && (docked || p.prominent(&closest, before, after)) {
		a := Approach{Time: closest.time, Docked: docked}
		for i, k := range [...]int{first, 1 - first} {
			a.Pair[i], a.Sides[i] = p.objects[k], s.Objects[p.objects[k]].side(closest.states[k])
		}
		w.found = append(w.found, a)
	}
}
