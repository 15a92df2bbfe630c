package correlate

import (
	"slices"
	"testing"
	"time"
)

func TestALowTrainKeepsItsNumbersOverADay(t *testing.T) {
	s := newScene(t)
	const satellites = 4
	leader := s.path(s.circling(310, 0.001, 53), 0.02)
	var tracklets []*Tracklet
	truth := map[int64]int{}
	for i := range satellites {
		// They are 30 km apart, which is less than the error of a day's prediction, and their planes differ by 1 km.
		state := s.at(leader, start.Add(-time.Duration(4*i)*time.Second))
		state.Epoch, state.Position = start, state.Position.AddScaled(float64(i), state.Position.Cross(state.Velocity).Unit())
		for _, seen := range s.tracklets(s.path(state, 0.02), 0, 0.8, 1.6, 3.2, 24, 24.8, 25.6, 27.2) {
			tracklets, truth[seen.Key] = append(tracklets, seen), i
		}
	}
	slices.SortFunc(tracklets, byEpoch)
	l := s.ledger()
	l.add(tracklets...)
	numbers := map[int]int64{}
	for _, seen := range tracklets {
		owner, satellite := l.owners[seen.Key], truth[seen.Key]
		if owner == 0 || numbers[satellite] != 0 && numbers[satellite] != owner {
			t.Errorf("satellite %d is object %d, but its tracklet of %s has %d", satellite, numbers[satellite], seen.Epoch(), owner)
		}
		numbers[satellite] = owner
	}
	if len(l.objects) != satellites {
		t.Errorf("there are %d objects", len(l.objects))
	}
}
