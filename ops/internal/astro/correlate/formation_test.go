package correlate

import (
	"slices"
	"testing"

	"orbpipe/ops/internal/astro/measure"
)

func TestAFormationIsNotMixedUnderUnknownBiases(t *testing.T) {
	s := newScene(t)
	state := s.circling(800, 0.001, 98)
	leader := s.path(state, 0.01)
	// It has the same period, and is 400 m higher once in each revolution.
	higher := 1 + 0.4/state.Position.Norm()
	state.Position, state.Velocity = state.Position.Scale(higher), state.Velocity.Scale(1/higher)
	follower := s.path(state, 0.01)
	l, truth := s.ledger(), map[int64]int{}
	for pass, h := range []float64{0, 1.7, 3.4, 5, 6.7, 8.4, 10.1, 11.8} {
		station := s.see(leader, hours(h), 1).Station
		station.BiasSigma, station.TimeBiasSigma = measure.Values{0.15, 0.05 * measure.Degree, 0.05 * measure.Degree}, 0.03
		pair := []*Tracklet{s.seeFrom(station, leader, hours(h), 11), s.seeFrom(station, follower, hours(h), 11)}
		truth[pair[0].Key], truth[pair[1].Key] = 1, 2
		if pair[0].excludes(s.seeFrom(station, leader, hours(h), 11).observation) {
			t.Errorf("pass %d: a tracklet excludes another of its own object", pass)
		}
		if pass%2 == 1 {
			slices.Reverse(pair)
		}
		l.add(pair...)
	}
	sources := map[int64]int{}
	for tracklet, owner := range l.owners {
		if was := sources[owner]; owner != 0 && was != 0 && was != truth[tracklet] {
			t.Errorf("object %d has tracklets of both", owner)
		}
		sources[owner] = truth[tracklet]
	}
	if len(l.objects) != 2 {
		t.Errorf("there are %d objects", len(l.objects))
	}
}
