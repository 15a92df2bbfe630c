package screen

import (
	"math"
	"time"

	"orbpipe/ops/internal/astro/orbit"
	"orbpipe/ops/internal/astro/vec"
	"orbpipe/pipe"
)

const (
	// tick is the longest time between the instants at which a near pair is looked at.
	tick = step / 8
	// prominence is how far, in km, two objects must part between two minima for both to be approaches. Less is what
	// rounding in a table, or the sway of docked craft, makes many times in a revolution.
	prominence = 1e-3
	// longestLull is how far to each side a lower minimum is looked for while they do not part.
	longestLull = 3 * time.Hour
)

// pair follows two objects by their ephemerides.
type pair struct {
	search  *Search
	objects Pair
	latest  separation
}

// separation is a pair at one time. Its distance and rate are NaN if either object has no state then.
type separation struct {
	time   pipe.Time
	states [2]orbit.State
	// offset is the second's position less the first's, and drift its rate.
	offset, drift vec.V3
	distance      float64
	rate          float64 // of half the distance's square, in km²/s
}

func (s *separation) known() bool { return !math.IsNaN(s.distance) }

func (s *separation) docked() bool { return s.distance == 0 && s.states[0] == s.states[1] }

func (s *Search) pair(objects Pair) *pair {
	return &pair{search: s, objects: objects, latest: separation{time: pipe.NoTime}}
}

func (p *pair) at(t pipe.Time) separation {
	s := &p.latest
	if s.time == t {
		return *s
	}
	*s = separation{time: t, distance: math.NaN(), rate: math.NaN()}
	objects := [...]*Object{p.search.Objects[p.objects[0]], p.search.Objects[p.objects[1]]}
	for i, o := range objects {
		var err error
		if s.states[i], err = o.at(t); err != nil {
			p.search.noteGap(o, t, err)
			return *s
		}
	}
	s.offset, s.drift = s.states[1].Position.Sub(s.states[0].Position), s.states[1].Velocity.Sub(s.states[0].Velocity)
	if s.distance = s.offset.Norm(); s.distance > 0 {
		slow := s.drift.Norm() < 1 // km/s
		s.drift = objects[1].rate(s.states[1], slow).Sub(objects[0].rate(s.states[0], slow))
	}
	s.rate = s.offset.Dot(s.drift)
	return *s
}

// bend bounds how far the relative motion between two times strays from its chord, by the slopes as in arc.fit.
func bend(a, b *separation) float64 {
	chord, h := b.offset.Sub(a.offset), b.time.Sub(a.time).Seconds()
	return (chord.AddScaled(-h, a.drift).Norm() + chord.AddScaled(-h, b.drift).Norm()) / 2
}

// straight tells whether the motion between two times is so nearly on a line, along which the distance has one minimum,
// that any other minimum there is shallower than the prominence.
func straight(a, b *separation) bool {
	return b.time.Sub(a.time).Abs() <= time.Millisecond || a.known() && b.known() && bend(a, b) < prominence
}

// eachStraight halves an interval until its parts are straight, and visits those that may come within reach.
func (p *pair) eachStraight(before, after separation, visit func(before, after separation)) {
	length := after.time.Sub(before.time)
	h := length.Seconds()
	unseen := 3.0 / 8 * h * h * (mostGradient*max(before.distance, after.distance) + 2*mostPerturbation)
	switch {
	case !before.known() && !after.known():
	case nearest(before.offset, after.offset.Sub(before.offset))-bend(&before, &after)-unseen > p.search.Volume.reach():
	case straight(&before, &after):
		visit(before, after)
	default:
		middle := p.at(before.time.Add(length / 2))
		p.eachStraight(before, middle, visit)
		p.eachStraight(middle, after, visit)
	}
}

// holder tells which of the two is a primary that has the other in its volume.
func (p *pair) holder(s *separation) (which int, ok bool) {
	for i, object := range p.objects {
		if s.known() && p.search.Objects[object].Primary &&
			p.search.Volume.holds(s.states[i], s.states[1-i].Position) {
			return i, true
		}
	}
	return 0, false
}

func (p *pair) within(t pipe.Time) bool {
	_, ok := p.holder(new(p.at(t)))
	return ok
}

// minimum finds the microsecond of least distance between a time of closing and one of parting. It goes by false
// position, as the rate is nearly linear, and by halving should that be slow.
func (p *pair) minimum(closing, parting separation) separation {
	const mostGuesses = 8
	for guess := 0; ; guess++ {
		length, share := parting.time.Sub(closing.time), 0.5
		if guess < mostGuesses || length <= time.Microsecond {
			share = closing.rate / (closing.rate - parting.rate)
		}
		exact := closing.time.Add(time.Duration(share * float64(length)))
		s := p.at(pipe.ISO.Ceil(exact.Add(-time.Microsecond/2), time.Microsecond))
		switch {
		case s.time <= closing.time || s.time >= parting.time || !s.known():
			return s
		case s.rate < 0:
			closing = s
		default:
			parting = s
		}
	}
}

// prominent tells whether a minimum is the lowest that the pair reaches before it parts on either side.
func (p *pair) prominent(minimum *separation, before, after separation) bool {
	return !p.undercut(minimum, before, -tick) && !p.undercut(minimum, after, tick)
}

// undercut walks away from a minimum, and tells whether a lower one comes first. Of equal ones the earliest counts.
func (p *pair) undercut(minimum *separation, s separation, stride time.Duration) bool {
	for s.distance <= minimum.distance+prominence && s.time.Sub(minimum.time).Abs() < longestLull {
		if s.distance < minimum.distance-prominence {
			return true
		}
		next := p.at(s.time.Add(stride))
		if !straight(&s, &next) {
			stride /= 2
			continue
		}
		earlier, later := s, next
		if stride < 0 {
			earlier, later = next, s
		}
		if earlier.rate < 0 && later.rate >= 0 {
			other := p.minimum(earlier, later).distance
			if other < minimum.distance || other == minimum.distance && stride < 0 {
				return true
			}
		}
		s, stride = next, max(-tick, min(2*stride, tick))
	}
	return false
}
