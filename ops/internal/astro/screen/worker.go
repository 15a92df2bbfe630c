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
	partial  map[int]partialArc // of the objects that have only one of the two nodes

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
		switch {
		case from[i].missing() && to[i].missing():
			continue
		case from[i].missing() || to[i].missing():
			w.partial[i] = w.extend(i)
			a = w.partial[i].arc
		default:
			a.fit(&from[i], &to[i])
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

// extend carries an ephemeris on to its missing node by two-body motion, which gives it an arc like any other.
func (w *worker) extend(i int) partialArc {
	o, from, to := w.search.Objects[i], w.from[i], w.to[i]
	p := partialArc{first: w.start, last: w.start.Add(step)}
	if to.missing() {
		end := o.lastState(orbit.State{Epoch: p.first, Position: from.position, Velocity: from.velocity}, p.last)
		to, p.last = nodeOf(end.TwoBody(p.last)), end.Epoch
	} else {
		end := o.lastState(orbit.State{Epoch: p.last, Position: to.position, Velocity: to.velocity}, p.first)
		from, p.first = nodeOf(end.TwoBody(p.first)), end.Epoch
	}
	p.fit(&from, &to)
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
