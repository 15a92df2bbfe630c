package estimate

import (
	"math"
	"strings"
	"testing"
	"time"
)

// manoeuvres adds tracklets, and gives what they settle. Every orbit that is not doubted must lie in its covariance.
func (s *scene) manoeuvres(k *Track, hours ...float64) (found []Manoeuvre, doubted int) {
	s.tb.Helper()
	for _, h := range hours {
		r := s.add(k, s.tracklet(hour(h)))
		if found = append(found, r.Manoeuvres...); r.Reason != "" {
			doubted++
		} else {
			s.expect(r.Estimate, 1)
		}
	}
	return found, doubted
}

func TestABurnIsBridgedAndSized(t *testing.T) {
	eachMethod(t, func(t *testing.T, s *scene) {
		for _, change := range []float64{5e-5, -2e-3} {
			s.launch(700, 0.005, 98)
			var k Track
			s.track(&k, every(3, 0, 21)...)
			s.burn(hour(22.2), change)
			found, doubted := s.manoeuvres(&k, every(3, 24, 45)...)
			if len(found) != 1 || doubted != 1 {
				t.Fatalf("%g km/s: %d orbits were doubted, and the manoeuvres are %+v", change, doubted, found)
			}
			v := found[0]
			if v.Thrust || math.Abs(v.Change.Y/change-1) > 0.05 || v.Start > hour(22.2) || v.End < hour(22.2) ||
				v.End.Sub(v.Start) > 2*time.Hour {
				t.Errorf("%g km/s at %s is found as %+v", change, hour(22.2), v)
			}
		}
	})
}

func TestABurnJustBeforeATrackletIsListedOnceAndInItsWindow(t *testing.T) {
	s := newScene(t, WLS)
	for _, c := range []struct{ hour, change float64 }{{21.85, 2e-4}, {21.9, -1e-4}, {21.9, 8e-4}, {21.95, 4e-4}} {
		s.launch(700, 0.005, 98)
		var k Track
		s.track(&k, 0, 1.7, 10, 11.7, 13.4, 20.3)
		s.burn(hour(c.hour), c.change)
		var found []Manoeuvre
		for _, h := range []float64{22, 32.6, 33.7, 34.5, 35.4, 39, 40.6, 41.5} {
			found = append(found, s.add(&k, s.tracklet(hour(h))).Manoeuvres...)
		}
		if len(found) != 1 || found[0].Thrust || math.Abs(found[0].Change.Y/c.change-1) > 0.1 ||
			found[0].Start > hour(c.hour) || found[0].End < hour(c.hour) {
			t.Errorf("%g km/s at %s is found as %+v", c.change, hour(c.hour), found)
		}
	}
}

func TestThrustIsFollowedAndEnds(t *testing.T) {
	eachMethod(t, func(t *testing.T, s *scene) {
		const thrust, start, end = 1e-7, 16.3, 50.1 // km/s², and hours
		engine := func(h, value float64) {
			s.forces.Values[2] = value
			s.follow(must(s.truth.At(hour(h))))
		}
		var k Track
		s.track(&k, every(3, 0, 15)...)
		engine(start, thrust)
		found, _ := s.manoeuvres(&k, every(3, 18, 48)...)
		if _, running := k.arcs[0].Thrusting(); !running || len(found) > 0 {
			t.Errorf("the engine is not seen to run; the manoeuvres are %+v", found)
		}
		engine(end, 0)
		if found, _ = s.manoeuvres(&k, every(3, 51, 75)...); len(found) != 1 {
			t.Fatalf("the manoeuvres are %+v", found)
		}
		v := found[0]
		if !v.Thrust || math.Abs(v.Change.Y/(thrust*3600*(end-start))-1) > 0.05 ||
			v.Start.Sub(hour(start)).Abs() > time.Hour || v.End.Sub(hour(end)).Abs() > time.Hour {
			t.Errorf("thrust from %s to %s is found as %+v", hour(start), hour(end), v)
		}
		if values, sigmas := k.arcs[0].Estimate.Values(); values[2] != 0 || sigmas[2] != 0 {
			t.Errorf("afterwards the thrust is %g ± %g", values[2], sigmas[2])
		}
	})
}

func TestANeighboursTrackletIsNoBurn(t *testing.T) {
	s := newScene(t, WLS)
	var k Track
	s.track(&k, every(3, 0, 21)...)
	own := s.truth
	s.burn(hour(22), 5e-4)
	if r := s.add(&k, s.tracklet(hour(24))); !strings.Contains(r.Reason, "manoeuvred") {
		t.Errorf("the reason is %q", r.Reason)
	}
	s.truth = own
	if found, doubted := s.manoeuvres(&k, every(3, 27, 45)...); len(found) > 0 || doubted > 1 {
		t.Errorf("%d orbits were doubted, and the manoeuvres are %+v", doubted, found)
	}
}

func TestAnotherOrbitAltogetherStartsAgain(t *testing.T) {
	eachMethod(t, func(t *testing.T, s *scene) {
		var k Track
		s.track(&k, 0, 3, 6, 9, 12)
		s.launch(800, 0.01, 97)
		for i, want := range []string{"left out", "lost"} {
			if r := s.add(&k, s.tracklet(hour(15+3*float64(i)))); !strings.HasPrefix(r.Reason, want) {
				t.Errorf("got %q, want %s", r.Reason, want)
			}
		}
		s.expect(s.track(&k, 21, 24).Estimate, 0.1)
	})
}
