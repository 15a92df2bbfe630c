package correlate

import (
	"maps"
	"math"
	"slices"
	"sync"
	"testing"
	"time"

	"orbpipe/ops/internal/astro/estimate"
	"orbpipe/ops/internal/astro/parameter"
)

func TestThirdTrackletFoundsAnObjectInAnyOrder(t *testing.T) {
	s := newScene(t)
	for _, c := range [][3]float64{
		{800, 0.001, 98.6}, {380, 0.001, 51.6}, {700, 0.01, 0}, {600, 0.1, 90}, {700, 0.01, 180}, {700, 0.01, 135},
	} {
		tracklets, l := s.tracklets(s.path(s.circling(c[0], c[1], c[2]), 0.02), 0, 1.6, 11, 12.7, 24), s.ledger()
		s.random.Shuffle(len(tracklets), func(i, j int) { tracklets[i], tracklets[j] = tracklets[j], tracklets[i] })
		for i, want := range []Decision{Pending, Pending, Linked, Correlated, Correlated} {
			if got := l.add(tracklets[i]); got != want {
				t.Errorf("%v: tracklet %d is %s, not %s", c, i, got, want)
			}
		}
	}
}

func TestFoilsAndSteadyThrustAreFollowed(t *testing.T) {
	s := newScene(t)
	for _, drag := range []float64{0.8, -0.7} {
		l := s.ledger()
		l.add(s.tracklets(s.path(s.circling(450, 0.001, 97.6), drag), 0, 0.8, 13, 13.8, 23.5, 26, 37, 49)...)
		if len(l.objects) != 1 || len(l.pending) != 0 {
			t.Fatalf("drag %g: %d objects, %d pending", drag, len(l.objects), len(l.pending))
		}
		if got, _ := l.objects[1].Arc.Estimate.Values(); math.Abs(got[0]/drag-1) > 0.1 {
			t.Errorf("drag %g is found as %g", drag, got)
		}
	}
}

func TestTrackletOutsideTheGateNeedsConfirmation(t *testing.T) {
	s := newScene(t)
	path, l := s.path(s.circling(900, 0.001, 74), 0.01), s.ledger()
	l.add(s.tracklets(path, 0, 1.7, 3.4, 5.1)...)
	// A push of 0.6 m/s across the track moves it by 600 m.
	pushed := s.at(path, hours(6))
	across := pushed.Position.Cross(pushed.Velocity).Unit()
	pushed.Velocity = pushed.Velocity.AddScaled(0.0006, across).AddScaled(0.0006, pushed.Position.Unit())
	later := s.tracklets(s.path(pushed, 0.01), 12.4, 14.1)
	if first, second := l.add(later[0]), l.add(later[1]); first != Pending || second != Correlated ||
		len(l.pending) != 0 {
		t.Errorf("they are %s and %s, and %d wait", first, second, len(l.pending))
	}
}

func TestOnePassFoundsNothing(t *testing.T) {
	s := newScene(t)
	if got := s.ledger().add(s.tracklets(s.path(s.circling(800, 0, 98), 0), 0, 0.03, 0.06, 0.09)...); got != Pending {
		t.Errorf("the fourth piece of a pass is %s", got)
	}
}

func TestSingleDetectionsJoinButDoNotFound(t *testing.T) {
	s := newScene(t)
	path, l := s.path(s.circling(800, 0, 98), 0.02), s.ledger()
	var early []*Tracklet
	for _, h := range []float64{0.8, 2.5, 4} {
		early = append(early, s.see(path, hours(h), 1))
	}
	if got := l.add(early...); got != Pending || early[0].Doubt == "" {
		t.Errorf("three detections are %s", got)
	}
	l.add(s.tracklets(path, 0, 1.6, 11)...)
	l.add(s.see(path, hours(12), 2))
	for key, owner := range l.owners {
		if owner != 1 {
			t.Errorf("tracklet %d has not joined", key)
		}
	}
	stranger := s.at(path, hours(13))
	stranger.Position = stranger.Position.Scale(1.0005)
	if got := l.add(s.see(s.path(stranger, 0), hours(13), 1)); got != Pending {
		t.Errorf("a detection 3.6 km too high is %s", got)
	}
}

func TestDuplicatesMerge(t *testing.T) {
	s := newScene(t)
	path, l := s.path(s.circling(700, 0.002, 74), 0.02), s.ledger()
	l.know(s, 1, false, s.tracklets(path, 0, 3.3, 12))
	l.know(s, 2, true, s.tracklets(path, 1.6, 10, 13.6))
	if got := l.add(s.tracklets(path, 15)...); got != Correlated || len(l.objects) != 1 {
		t.Fatalf("the tracklet is %s, and %d objects are left", got, len(l.objects))
	}
	for key, owner := range l.owners {
		if owner != 2 {
			t.Errorf("tracklet %d belongs to %d, not to the object that has a name", key, owner)
		}
	}
}

func TestNeighboursNeitherMergeNorSwap(t *testing.T) {
	s := newScene(t)
	// One follows the other by 40 km, so low that after a day the air could have put either in the other's place.
	leader := s.path(s.circling(330, 0.001, 53), 0.05)
	behind := s.at(leader, start.Add(-5*time.Second))
	behind.Epoch = start
	follower, l := s.path(behind, 0.05), s.ledger()
	l.know(s, 1, false, s.tracklets(leader, 0, 1.5, 3, 4.6))
	l.know(s, 2, false, s.tracklets(follower, 0, 1.5, 3, 4.6))
	if l.merge(l.objects[1], l.objects[2]) {
		t.Fatal("objects that were seen side by side have merged")
	}
	l.know(s, 2, false, s.tracklets(follower, 0, 1.5, 3, 4.6, 12, 13.5, 15, 24, 25.5, 27))
	if l.merge(l.objects[1], l.objects[2]) {
		t.Fatal("they have merged once those tracklets have left the arc")
	}
	// Of the follower there is only one pending tracklet.
	l.Remove(2)
	l.add(s.tracklets(follower, 4.6)...)
	if got := l.add(s.tracklets(follower, 28)...); got != Pending {
		t.Errorf("the follower's tracklet is %s", got)
	}
}

func TestNeighbourIsNotTakenAtAnyDistance(t *testing.T) {
	s := newScene(t)
	leader := s.path(s.circling(350, 0.001, 53), 0.02)
	own := s.tracklets(leader, 0, 1.5, 3, 4.6, 12, 13.5)
	// The lags run from within the prediction's sigma, through the edge of the gate, to far outside it.
	for lag := 2.0; lag < 60; lag *= 1.3 {
		behind := s.at(leader, start.Add(-time.Duration(lag*float64(time.Second))))
		behind.Epoch = start
		l := s.ledger()
		l.know(s, 1, false, own)
		if got := l.add(s.tracklets(s.path(behind, 0.02), 13.5, 32, 33.5)...); l.objects[1].Arc.Count != len(own) {
			t.Errorf("%.0f s behind, the leader has taken the follower's tracklets; the last is %s", lag, got)
		}
	}
}

func TestAmbiguousWaitsAndIsTriedAgain(t *testing.T) {
	s := newScene(t)
	// Two objects part at 0.5 m/s in the 14th hour, which their tracklets until the 12th cannot foretell exactly.
	one := s.path(s.circling(700, 0.002, 74), 0.02)
	parting := s.at(one, hours(14))
	parting.Velocity = parting.Velocity.AddScaled(0.0005, parting.Velocity.Unit())
	l := s.ledger()
	l.know(s, 1, true, s.tracklets(one, 0, 3.3, 12))
	l.know(s, 2, true, s.tracklets(s.path(parting, 0.02), 1.6, 10, 11.7))
	met := s.see(one, hours(14), 1)
	if got := l.add(met); got != Ambiguous || l.owners[met.Key] != 0 {
		t.Fatalf("where they meet the tracklet is %s", got)
	}
	l.Remove(2)
	if l.add(s.tracklets(one, 20)...); l.owners[met.Key] != 1 {
		t.Error("with the rival gone it has not been tried again")
	}
}

func TestUncertainObjectIsReacquiredByLinkedTracklets(t *testing.T) {
	s := newScene(t)
	state := s.circling(400, 0.001, 51.6)
	prior, err := s.ElementSet(state, parameter.Values{}, 0)
	if err != nil {
		t.Fatal(err)
	}
	l := s.ledger()
	l.Put(Object{Key: 7, Arc: estimate.Resume(&prior), Seeded: true})
	tracklets := s.tracklets(s.path(state, 0.03), 100, 101.5, 110)
	for i, want := range []Decision{Pending, Pending, Correlated} {
		if got := l.add(tracklets[i]); got != want {
			t.Errorf("tracklet %d is %s, not %s", i, got, want)
		}
	}
	if len(l.objects) != 1 || l.owners[tracklets[0].Key] != 7 {
		t.Errorf("%d objects; owners %v", len(l.objects), l.owners)
	}
}

func TestRefitLeavesOutAStranger(t *testing.T) {
	s := newScene(t)
	state := s.circling(700, 0.002, 74)
	own := s.tracklets(s.path(state, 0.02), 1.6, 3.3, 12, 13.6)
	state.Position = state.Position.Scale(1.01)
	stranger := s.tracklets(s.path(state, 0.02), 0)
	if _, fits, _ := s.Refit(nil, slices.Concat(own, stranger)); len(fits) != len(own) || fits[stranger[0].Key].Used != 0 {
		t.Errorf("%d tracklets fit", len(fits))
	}
	if arc, _, _ := s.Refit(nil, own[:2]); arc != nil {
		t.Error("two tracklets make an object")
	}
}

// cloud gives tracklets of the pieces of a break-up from its 12th hour on, in time order, and the piece of each.
// A third of the pieces are seen only once.
func (s *scene) cloud(pieces int) (tracklets []*Tracklet, truth map[int64]int) {
	parent := s.circling(780, 0.001, 86.4)
	truth = map[int64]int{}
	for piece := range pieces {
		state := parent
		state.Velocity = state.Velocity.Add(s.noise(0.015))
		path := s.path(state, 0.1*s.random.Float64())
		for i, h := range []float64{12, 14, 23, 25, 27, 36} {
			if piece%3 > 0 || i == piece%5 {
				t := s.see(path, hours(h+s.random.Float64()), 11)
				tracklets, truth[t.Key] = append(tracklets, t), piece
			}
		}
	}
	slices.SortFunc(tracklets, byEpoch)
	return tracklets, truth
}

func TestYoungCloudIsLinkedTheSameOnAnyNumberOfCores(t *testing.T) {
	s := newScene(t)
	const pieces = 60
	tracklets, truth := s.cloud(pieces)
	alone, ahead := s.ledger(), s.ledger()
	for _, original := range tracklets {
		copied := *original
		alone.add(&copied)
	}
	for rest := tracklets; len(rest) > 0; {
		count, work := ahead.Ahead(rest)
		var group sync.WaitGroup
		for i := range count {
			group.Go(func() { work(i) })
		}
		group.Wait()
		ahead.add(rest[:count]...)
		rest = rest[count:]
	}
	if !maps.Equal(alone.owners, ahead.owners) {
		t.Error("working ahead has changed the result")
	}
	pieceOf, linked := map[int64]int{}, 0
	for key, owner := range alone.owners {
		if owner == 0 {
			continue
		}
		if piece, ok := pieceOf[owner]; ok && piece != truth[key] {
			t.Errorf("object %d has tracklets of pieces %d and %d", owner, piece, truth[key])
		}
		pieceOf[owner], linked = truth[key], linked+1
	}
	if want := pieces * 2 / 3; len(pieceOf) != want || linked != 6*want {
		t.Errorf("%d objects with %d tracklets; want %d with %d", len(pieceOf), linked, want, 6*want)
	}
}
