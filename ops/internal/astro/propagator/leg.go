package propagator

import (
	"fmt"
	"math"
	"slices"
	"sort"
	"time"

	"orbpipe/ops/internal/astro/orbit"
	"orbpipe/ops/internal/astro/vec"
	"orbpipe/pipe"
)

// segment is the path over one step, from the time nearer the epoch to the farther.
type segment struct {
	from, to pipe.Time
	rate     float64 // of x per second
	path     curve
}

// holds leaves out the time from, which belongs to the step before.
func (s *segment) holds(t pipe.Time) bool { return s.from < t && t <= s.to || s.to <= t && t < s.from }

func (s *segment) x(t pipe.Time) float64 { return float64(t-s.from)*1e-9*s.rate - 1 }

// front is all that the next step depends on.
type front struct {
	reached  pipe.Time
	end      motion
	endsVary [maxColumns]motion
	length   float64 // of the next step, in seconds
}

// leg is the path on one side of the epoch.
type leg struct {
	front
	direction float64 // 1 or −1
	ended     error   // why there is no path beyond reached
	// waypoints are earlier fronts, from which forgotten steps are taken again.
	waypoints []front
	resumed   bool // the first step counted starts at one of them

	// Step n is kept in slot n modulo Options.Keep.
	segments      []segment
	variations    []variations
	taken, recent int // the count of steps; the slot last used
}

func (l *leg) restart(initial orbit.State, direction float64) {
	*l = leg{
		direction: direction, front: front{reached: initial.Epoch, end: motion{initial.Position, initial.Velocity}},
		segments: l.segments[:0], variations: l.variations[:0], waypoints: l.waypoints[:0],
	}
	for i, axis := range [...]vec.V3{{X: 1}, {Y: 1}, {Z: 1}} {
		l.endsVary[i].position, l.endsVary[3+i].velocity = axis, axis
	}
}

// rewind goes back to the last waypoint before t, or else to the epoch.
func (l *leg) rewind(initial orbit.State, t pipe.Time) {
	waypoints := l.waypoints
	l.restart(initial, l.direction)
	if n := sort.Search(len(waypoints), func(i int) bool { return !l.precedes(waypoints[i].reached, t) }); n > 0 {
		l.front, l.waypoints, l.resumed = waypoints[n-1], waypoints[:n], true
	}
}

// mark makes a waypoint of the front before every so many steps. Times mostly come in rising order, which takes a
// backward leg through all its waypoints, and a forward one through the last few at most.
func (l *leg) mark(before *front, keep int) {
	const leastSpacing, forwardWaypoints = 16, 2
	if l.taken == 0 || l.taken%max(keep, leastSpacing) != 0 {
		return
	}
	if l.direction > 0 && len(l.waypoints) == forwardWaypoints {
		l.waypoints = slices.Delete(l.waypoints, 0, 1)
	}
	l.waypoints = append(l.waypoints, *before)
}

// precedes tells whether the leg comes to a before b.
func (l *leg) precedes(a, b pipe.Time) bool { return a != b && a < b == (l.direction > 0) }

// slot gives the place of the i-th oldest step that is kept.
func (l *leg) slot(i int) int { return (l.taken + i) % len(l.segments) }

func (l *leg) forgot(t pipe.Time) bool {
	return (l.resumed || l.taken > len(l.segments)) && !l.precedes(l.segments[l.slot(0)].from, t)
}

func (l *leg) search(t pipe.Time) int {
	return l.slot(sort.Search(len(l.segments), func(i int) bool { return !l.precedes(l.segments[l.slot(i)].to, t) }))
}

// advance adds one step to a leg, or ends it.
func (p *Propagator) advance(l *leg) {
	s := steps.Get().(*step)
	defer steps.Put(s)
	s.rule, s.model, s.limits, s.start = lobatto(), &p.model, limitsFor(p.model.Tolerance), l.end
	before := l.front
	l.length = p.boundedLength(l.end, l.direction, l.length)
	for l.length >= shortestStep && l.end.position.Norm() > orbit.EarthRadius/10 {
		to, ok := p.attempt(l, s)
		if ok {
			l.mark(&before, p.options.Keep)
			p.record(l, s, to)
			return
		}
	}
	l.ended = fmt.Errorf("%w beyond %s", ErrDiverged, l.reached)
}

// attempt tries a step of the leg's length, or up to an event, and sets the length to try next.
func (p *Propagator) attempt(l *leg, s *step) (to pipe.Time, ok bool) {
	after := func(seconds float64) pipe.Time {
		return l.reached.Add(time.Duration(l.direction * seconds * float64(time.Second)))
	}
	length, excess := l.length, math.Inf(1)
	ok = s.begin(l.reached, after(length), &p.sky)
	if ok {
		if share, found := s.firstEvent(); found {
			length *= share
			ok = s.begin(l.reached, after(length), &p.sky)
		}
	}
	if ok {
		excess = s.finish()
	}
	// Aiming well below the tolerance makes few steps fail, although the field's roughness varies from one to the next.
	const aim = 0.15
	factor := min(max(math.Pow(aim/excess, 1.0/nodes), 0.5), 2)
	switch {
	case math.IsNaN(excess):
		l.length = length / 2
	case excess > 1 || length == l.length:
		l.length = length * factor
	}
	return after(length), excess <= 1
}

// record keeps a finished step, up to a re-entry within it.
func (p *Propagator) record(l *leg, s *step, to pipe.Time) {
	slot := l.taken % p.options.Keep
	l.taken++
	if slot == len(l.segments) {
		l.segments = append(l.segments, segment{})
		if p.options.Transition {
			l.variations = slices.Grow(l.variations, 1)[:slot+1] // keeps the curves of an earlier path
		}
	}
	kept := &l.segments[slot]
	kept.from, kept.to, kept.rate = l.reached, to, 1/s.half
	l.end = s.fit(&kept.path, s.start, s.half, &s.acceleration)
	if p.options.Transition {
		s.vary(&l.variations[slot], &l.endsVary)
	}
	if !p.options.IgnoreReentry {
		if share, found := s.descent(ReentryHeight); found {
			kept.to = kept.from + pipe.Time(time.Duration(share*float64(to-kept.from)).Truncate(time.Millisecond))
			l.ended = &ReentryError{State: p.state(kept, kept.to)}
		}
	}
	l.reached = kept.to
}
