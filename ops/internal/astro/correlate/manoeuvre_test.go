package correlate

import (
	"slices"
	"testing"
	"time"

	"orbpipe/ops/internal/astro/propagator"
)

// burn gives the path after an impulse along the track, in km/s, at some hour.
func (s *scene) burn(path *propagator.Propagator, hour, change float64) *propagator.Propagator {
	state := s.at(path, hours(hour))
	state.Velocity = state.Velocity.AddScaled(change, state.Velocity.Unit())
	return s.path(state, 0.01)
}

// behind gives a path that follows another by some time.
func (s *scene) behind(path *propagator.Propagator, lag time.Duration) *propagator.Propagator {
	state := s.at(path, start.Add(-lag))
	state.Epoch = start
	return s.path(state, 0.01)
}

// expectOwner checks that all of some tracklets belong to an object, or to none.
func (l *ledger) expectOwner(t *testing.T, key int64, tracklets []*Tracklet) {
	t.Helper()
	for _, one := range tracklets {
		if got := l.owners[one.Key]; got != key {
			t.Errorf("the tracklet of %s belongs to %d, not to %d", one.Epoch(), got, key)
		}
	}
}

func TestAnObjectKeepsItsKeyThroughABurnOfAnySize(t *testing.T) {
	s := newScene(t)
	path := s.path(s.circling(750, 0.002, 74), 0.01)
	before := s.tracklets(path, 0, 1.7, 3.4, 11, 12.7)
	// The largest is beyond the gate of one tracklet, so it founds an object, which is merged once it has matured.
	for _, change := range []float64{3e-4, -8e-3, 0.065} {
		l, after := s.ledger(), s.tracklets(s.burn(path, 15, change), 22, 23.7, 25.4, 27.1, 34, 35.7)
		l.know(s, 1, false, before)
		if got := l.add(after[0]); got != Pending {
			t.Errorf("%g km/s: the first tracklet is %s before another has confirmed it", change, got)
		}
		l.add(after[1:]...)
		l.expectOwner(t, 1, after)
		if len(l.objects) != 1 {
			t.Errorf("%g km/s: there are %d objects", change, len(l.objects))
		}
	}
}

func TestOneTrackletFarAlongTheTrackPointsToAManoeuvre(t *testing.T) {
	s := newScene(t)
	path, l := s.path(s.circling(750, 0.002, 74), 0.01), s.ledger()
	l.know(s, 1, false, s.tracklets(path, 0, 1.7, 3.4, 11, 12.7))
	after := s.tracklets(s.burn(path, 13, -7e-3), 26)[0] // it is 1,000 km ahead
	if e := l.Add(after)[0]; e.Hindrance != Manoeuvred || !slices.Equal(e.Others, []int64{1}) {
		t.Errorf("the hindrance is %d, for the objects %v", e.Hindrance, e.Others)
	}
}

func TestAnUnseenObjectDoesNotTakeAStrangerOnItsOrbit(t *testing.T) {
	s := newScene(t)
	path := s.path(s.circling(750, 0.002, 74), 0.01)
	before := s.tracklets(path, 0, 1.7, 3.4, 11, 12.7)
	for _, lag := range []time.Duration{10 * time.Second, 3 * time.Minute} {
		l, stranger := s.ledger(), s.tracklets(s.behind(path, lag), 22, 23.7, 25.4, 27.1, 34, 35.7)
		l.know(s, 1, false, before)
		l.add(stranger...)
		l.expectOwner(t, 2, stranger)
	}
}

func TestAManoeuvreThatEitherOfTwoCanHaveMadeIsGivenToNeither(t *testing.T) {
	s := newScene(t)
	leader, l := s.path(s.circling(750, 0.002, 74), 0.01), s.ledger()
	follower := s.behind(leader, 25*time.Second)
	// They were never seen in one pass, so neither is known as the other's neighbour.
	l.know(s, 1, false, s.tracklets(leader, 0, 1.7, 3.4, 11, 12.7))
	l.know(s, 2, false, s.tracklets(follower, 0.8, 2.5, 4.2, 10.2, 11.9))
	after := s.tracklets(s.burn(leader, 16, 0.005), 22, 23.7, 25.4, 27.1, 34, 35.7)
	l.add(after...)
	l.expectOwner(t, 3, after)
}

func TestAFalseLinkIsKnownByItsTracklets(t *testing.T) {
	s := newScene(t)
	path, l := s.path(s.circling(750, 0.002, 74), 0.01), s.ledger()
	// The pieces part in the second hour, and one tracklet of the second makes an orbit with two of the first.
	mixed := slices.Concat(s.tracklets(path, 0, 0.6), s.tracklets(s.burn(path, 1, 3e-4), 1.7))
	l.know(s, 1, false, mixed)
	l.know(s, 2, false, s.tracklets(s.burn(path, -20, 0.002), 0, 0.6, 1.7))
	l.know(s, 3, false, s.tracklets(path, 3.4, 5.1, 11, 12.7, 14.4, 22))
	l.moveTo(hours(22))
	if got := l.Ghosts(3); !slices.Equal(got, []int64{1}) {
		t.Errorf("the ghosts are %v", got)
	}
}
