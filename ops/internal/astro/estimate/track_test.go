package estimate

import (
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"orbpipe/ops/internal/astro/measure"
	"orbpipe/ops/internal/astro/parameter"
	"orbpipe/ops/internal/astro/tuning"
	"orbpipe/ops/internal/astro/vec"
)

func TestEveryKindOfOrbitIsFollowed(t *testing.T) {
	eachMethod(t, func(t *testing.T, s *scene) {
		for _, c := range []struct {
			name                                       string
			perigee, eccentricity, inclination, within float64
			count                                      int
		}{
			{"decaying", 300, 0.001, 51, 0.1, 11},
			{"equatorial and circular", 800, 0, 0, 0.1, 11},
			{"equatorial backwards", 800, 0, 180, 0.1, 11},
			{"polar", 1200, 0.02, 90, 0.1, 11},
			{"transfer", 250, 0.73, 7, 2, 101},
			{"Molniya", 600, 0.74, 63.4, 2, 101},
			{"geostationary", 35786, 0, 0.05, 3, 201},
		} {
			s.launch(c.perigee, c.eccentricity, c.inclination)
			s.count = c.count
			var k Track
			s.add(&k, s.tracklet(hour(0)))
			last := s.track(&k, every(5.1, 5.1, 36)...)
			if distance, nees := s.miss(last.Estimate); !(distance < c.within && nees < 35) {
				t.Errorf("%s: off by %.3f km with NEES %.1f", c.name, distance, nees)
			}
		}
	})
}

func TestDragIsFoundWhereItActs(t *testing.T) {
	eachMethod(t, func(t *testing.T, s *scene) {
		s.launch(450, 0.001, 70)
		values, sigmas := s.track(new(Track), every(4, 0, 36)...).Estimate.Values()
		if drag, sigma := values[0], sigmas[0]; math.Abs(drag-0.03) > 0.001 || sigma > 0.004 {
			t.Errorf("at 450 km drag is %g ± %g, want 0.03", drag, sigma)
		}
		s.launch(1400, 0.001, 70)
		values, sigmas = s.track(new(Track), every(4, 0, 20)...).Estimate.Values()
		if drag, sigma := values[0], sigmas[0]; math.Abs(drag-tuning.TypicalDrag) > 1e-6 || sigma < 0.99*tuning.FoilSigma {
			t.Errorf("above the air drag is %g ± %g, want it unknown", drag, sigma)
		}
	})
}

func TestCovarianceIsHonest(t *testing.T) {
	for _, method := range []Method{WLS, EKF} {
		for _, bias := range []float64{0, 1} {
			s := newScene(t, method)
			var mean meanSquare
			for range 8 {
				s.launch(450+700*s.random.Float64(), 0.01*s.random.Float64(), 100*s.random.Float64())
				var k Track
				for i, h := range every(3.3, 0, 60) {
					r := s.add(&k, s.biased(s.tracklet(hour(h)), bias))
					// Biases show only once several passes can be compared.
					if _, nees := s.miss(r.Estimate); bias == 0 || i >= 6 {
						mean.add(math.Sqrt(nees))
					}
				}
			}
			if nees := square(mean.rms()); nees < 3 || nees > 12 {
				t.Errorf("%s with biases of %g sigma: mean NEES %.1f", method, bias, nees)
			}
		}
	}
}

func (s *scene) biased(t Tracklet, sigmas float64) Tracklet {
	for kind := range measure.RangeRate {
		bias := sigmas * t.Station.Sigma[kind] * s.random.NormFloat64()
		for i := range t.Detections {
			t.Detections[i].Values[kind] += bias
		}
	}
	return t
}

func TestDoubtfulRevolutionsAreSaidAndThenSettled(t *testing.T) {
	s := newScene(t, EKF)
	s.count, s.sigma = 3, measure.Values{0.3, 0.03 * measure.Degree, 0.03 * measure.Degree}
	doubted := 0
	for range 6 {
		s.launch(900, 0.003, 75)
		var k Track
		s.add(&k, s.tracklet(hour(0)))
		// Only at the same point of the orbit does the height not give the period away.
		again := hour(29 * 2 * math.Pi / must(must(s.truth.At(dawn)).Equinoctial(false)).Elements[motion] / 3600)
		if r := s.add(&k, s.tracklet(again)); strings.Contains(r.Reason, "counts of revolutions") {
			doubted++
		} else if r.Reason == "" {
			s.expect(r.Estimate, 1)
		}
		s.add(&k, s.tracklet(hour(54)))
		s.expect(s.track(&k, 60).Estimate, 1)
	}
	if doubted == 0 {
		t.Error("six seconds of tracking always fixed the count of revolutions two days later")
	}
}

func TestPartialTrackletsCount(t *testing.T) {
	for _, kinds := range [][]measure.Kind{{measure.Range}, {measure.Azimuth, measure.Elevation}, {measure.RangeRate}} {
		eachMethod(t, func(t *testing.T, s *scene) {
			var k Track
			if r := s.add(&k, only(s.tracklet(hour(0)), kinds...)); r.Estimate != nil || r.Reason == "" {
				t.Errorf("%v alone gave %+v", kinds, r)
			}
			first := s.track(&k, 1)
			var r Report
			for _, h := range every(2.5, 2.5, 16) {
				made := only(s.tracklet(hour(h)), kinds...)
				made.Detections[3].Values[kinds[0]] += 100 * made.Station.Sigma[kinds[0]]
				if r = s.add(&k, made); r.Reason != "" || r.Used != 10 || r.Residuals[3*len(kinds)].Used {
					t.Fatalf("%v at %g h: used %d; %s", kinds, h, r.Used, r.Reason)
				}
			}
			if s.expect(r.Estimate, 1); r.Estimate.sigma(motion) > first.Estimate.sigma(motion)/100 {
				t.Errorf("%v did not sharpen the period", kinds)
			}
		})
	}
}

func TestOneRangeIsPlacedRightOrLeftOut(t *testing.T) {
	s := newScene(t, WLS)
	refused := 0
	for range 12 {
		var k Track
		s.launch(700, 0.005, 98)
		s.count = 11
		s.track(&k, 0)
		s.count = 1
		if r := s.add(&k, only(s.tracklet(hour(12)), measure.Range)); r.Reason == "" {
			s.expect(r.Estimate, 15)
		} else if r.Used == 0 && strings.Contains(r.Reason, "too uncertain") {
			refused++
		}
	}
	if refused < 3 {
		t.Errorf("only %d were refused", refused)
	}
}

func TestAStrangerIsLeftOut(t *testing.T) {
	eachMethod(t, func(t *testing.T, s *scene) {
		var k Track
		s.track(&k, 0, 3, 6, 9)
		own := s.truth
		s.launch(705, 0.005, 98)
		r := s.add(&k, s.tracklet(hour(10)))
		if s.truth = own; !strings.HasPrefix(r.Reason, "left out") || r.Used != 0 || len(r.Residuals) != 44 {
			t.Errorf("used %d; %q", r.Used, r.Reason)
		}
		s.expect(r.Estimate, 0.2)
		s.expect(s.track(&k, 12).Estimate, 0.1)
	})
}

// Whether it is taken for noise or for a loss, a small manoeuvre must not leave a wrong orbit that is called good.
func TestASmallManoeuvreLeavesNoWrongOrbit(t *testing.T) {
	for _, change := range []float64{3e-6, 1e-5, 3e-5, 1e-4, 3e-4} {
		s := newScene(t, EKF)
		var k Track
		s.track(&k, every(3, 0, 24)...)
		s.burn(hour(25), change)
		var r Report
		for _, h := range every(3, 27, 42) {
			r = s.add(&k, s.tracklet(hour(h)))
			if distance, _ := s.miss(r.Estimate); r.Reason == "" && distance > 0.15 {
				t.Errorf("%g km/s: off by %.3f km at %g h", change, distance, h)
			}
		}
		if s.expect(r.Estimate, 0.1); r.Reason != "" {
			t.Errorf("%g km/s: still %q", change, r.Reason)
		}
	}
}

func TestOrderOfArrivalHardlyMatters(t *testing.T) {
	eachMethod(t, func(t *testing.T, s *scene) {
		s.Window = 4
		var tracklets []Tracklet
		for _, h := range every(2.5, 0, 20) {
			tracklets = append(tracklets, s.tracklet(hour(h)))
		}
		run := func() *Estimate {
			var k Track
			var r Report
			for _, made := range tracklets {
				if r = s.add(&k, made); r.Reason != "" || r.Used != 11 || r.RMS > 1.5 {
					t.Fatalf("used %d with rms %g; %s", r.Used, r.RMS, r.Reason)
				}
			}
			return r.Estimate
		}
		inOrder := run()
		for _, mix := range []func(){
			func() { slices.Reverse(tracklets) },
			func() {
				s.random.Shuffle(len(tracklets), func(i, j int) { tracklets[i], tracklets[j] = tracklets[j], tracklets[i] })
			},
		} {
			mix()
			e := run()
			if s.expect(e, 0.06); e.Epoch != inOrder.Epoch || math.Abs(math.Log(e.AlongTrack()/inOrder.AlongTrack())) > 0.4 {
				t.Errorf("±%.4f km at %s, but in order ±%.4f km at %s", e.AlongTrack(), e.Epoch, inOrder.AlongTrack(), inOrder.Epoch)
			}
		}
	})
}

func TestARepeatCountsOnce(t *testing.T) {
	s := newScene(t, WLS)
	var k Track
	s.track(&k, 0, 3)
	made := s.tracklet(hour(6))
	first, second := s.add(&k, made), s.add(&k, made)
	if !second.Repeat || !reflect.DeepEqual(second.Estimate, first.Estimate) {
		t.Error("the repeat changed the orbit")
	}
}

func TestOverlappingCopiesCountEachDetectionOnce(t *testing.T) {
	for _, earlier := range []float64{0, 2} {
		for _, part := range [][2]int{{0, 4}, {7, 11}, {3, 8}, {0, 10}} {
			s := newScene(t, WLS)
			var k, plain Track
			for h := range int(earlier) {
				made := s.tracklet(hour(3 * float64(h)))
				s.add(&k, made)
				s.add(&plain, made)
			}
			whole := s.tracklet(hour(6))
			short := whole
			short.Detections = whole.Detections[part[0]:part[1]]
			first, second, want := s.add(&k, short), s.add(&k, whole), s.add(&plain, whole)
			if used := first.Used + second.Used; earlier > 0 && used != want.Used {
				t.Errorf("part %v: %d detections were used, not %d", part, used, want.Used)
			}
			if earlier == 0 && !reflect.DeepEqual(second.Estimate, want.Estimate) {
				t.Errorf("part %v: the whole did not take its place", part)
			}
			if !s.add(&k, short).Repeat || !s.add(&k, whole).Repeat || !s.add(&plain, short).Repeat {
				t.Errorf("part %v: a copy was taken again", part)
			}
		}
	}
}

func TestAPriorIsUsedFromEitherSideAndGivenUpIfWrong(t *testing.T) {
	eachMethod(t, func(t *testing.T, s *scene) {
		for _, h := range []float64{-10, 30} {
			state := must(s.truth.At(hour(h)))
			state.Position.X += 0.2
			prior := must(s.ElementSet(state, parameter.Values{}, 0))
			k := Follow(&prior)
			if r := s.track(&k, 0); !r.Estimate.periodKnown() || r.Estimate.Epoch != hour(0) {
				t.Errorf("the prior of %g h did not count", h)
			}
			s.expect(s.track(&k, 3, 6, 9).Estimate, 0.1)

			s.launch(700, 0.005, 98)
			k = Follow(&prior)
			if r := s.add(&k, s.tracklet(hour(0))); !strings.HasPrefix(r.Reason, "lost") {
				t.Errorf("a wrong prior gave %q", r.Reason)
			}
			s.expect(s.track(&k, 3, 6).Estimate, 0.2)
		}
	})
}

// A laser gives ranges alone, to centimetres, and its users start from a state that is kilometres off.
func TestARoughPriorTakesPreciseRanges(t *testing.T) {
	s := newScene(t, WLS)
	s.sigma, s.count, s.interval = measure.Values{2e-5, 1, 1}, 15, 2*time.Minute
	s.forces.Values[3] = 0
	for range 4 {
		s.launch(5850, 0.013, 52.6)
		state, off := must(s.truth.At(dawn)), func(sigma float64) vec.V3 {
			return vec.V3{X: s.random.NormFloat64(), Y: s.random.NormFloat64(), Z: s.random.NormFloat64()}.Scale(sigma)
		}
		state.Position, state.Velocity = state.Position.Add(off(6)), state.Velocity.Add(off(0.003))
		k := Follow(new(must(s.Guess(state, parameter.Values{}, tuning.RoughPrior))))
		var r Report
		for _, h := range every(3.1, 1, 33) {
			if r = s.add(&k, only(s.tracklet(hour(h)), measure.Range)); r.Reason != "" {
				t.Errorf("at %g h: %s", h, r.Reason)
			} else {
				s.expect(r.Estimate, 100)
			}
		}
		s.expect(r.Estimate, 0.02)
	}
}

func TestTrackletsThatKeepDisagreeingOverruleAPrior(t *testing.T) {
	s := newScene(t, WLS)
	state := must(s.truth.At(dawn))
	state.Position.Z += 6
	k := Follow(new(must(s.Guess(state, parameter.Values{}, 0.01))))
	var r Report
	for _, h := range every(1.3, 0.2, 20) {
		if r = s.add(&k, only(s.tracklet(hour(h)), measure.Range, measure.RangeRate)); r.Reason == "" {
			s.expect(r.Estimate, 20)
		}
	}
	if s.expect(r.Estimate, 0.2); r.Reason != "" {
		t.Error(r.Reason)
	}
}

func TestAFoilIsFollowedFromTheStart(t *testing.T) {
	s := newScene(t, WLS)
	s.Force = s.forces
	s.Force.Values, s.forces.Values[0], s.forces.Values[3] = parameter.Values{}, 2, 1.2
	for _, height := range []float64{600, 900} {
		s.launch(height, 0.002, 74)
		var k Track
		var r Report
		for _, h := range every(2.3, 0, 20) {
			if r = s.track(&k, h); height > tuning.FoilHeight || h > 10 {
				s.expect(r.Estimate, 1)
			}
		}
		if values, _ := r.Estimate.Values(); math.Abs(values[0]-2) > 0.3 || math.Abs(values[3]-1.2) > 0.1 {
			t.Errorf("at %g km the parameters are %v", height, values)
		}
	}
}

// The same biases in every pass do not average out, and a clock's does not show at all.
func TestCovarianceAllowsForLastingBiases(t *testing.T) {
	eachMethod(t, func(t *testing.T, s *scene) {
		var mean meanSquare
		for range 5 {
			s.launch(500+500*s.random.Float64(), 0.005, 98)
			sigmas := measure.Values{0.15, 0.05 * measure.Degree, 0.05 * measure.Degree}
			var biases measure.Values
			for kind := range measure.PositionKinds {
				biases[kind] = sigmas[kind] * s.random.NormFloat64()
			}
			s.prepare = func(station *measure.Station) { station.Bias = biases }
			var k Track
			var r Report
			for _, h := range every(2.1, 0, 50) {
				made := s.tracklet(hour(h))
				made.Station.Bias, made.Station.BiasSigma = measure.Values{}, sigmas
				made.Station.TimeBias, made.Station.TimeBiasSigma = 0.03, 0.03
				if r = s.add(&k, made); r.Reason != "" {
					t.Fatalf("at %g h: %s", h, r.Reason)
				}
			}
			_, nees := s.miss(r.Estimate)
			mean.add(math.Sqrt(nees))
			if c := must(r.Estimate.Covariance()); c.PositionSigma() < 0.03*7.4 {
				t.Errorf("the position is known to %g km, better than the clock allows", c.PositionSigma())
			}
		}
		if nees := square(mean.rms()); nees < 1 || nees > 9 {
			t.Errorf("the mean NEES is %.1f", nees)
		}
	})
}

func TestCovarianceAllowsForAnUnknownEarthOrientation(t *testing.T) {
	s := newScene(t, EKF)
	const years = 20 * 365 * 24 // hours, far past the table
	state := must(s.truth.At(dawn))
	state.Epoch = hour(years)
	s.follow(state)
	e := s.track(new(Track), every(3, years, years+20)...).Estimate
	spin, _ := s.Force.Earth.Uncertainty(e.Epoch)
	position := must(e.State()).Position
	if got, want := new(must(e.Covariance())).PositionSigma(), spin*math.Hypot(position.X, position.Y); got < want || want < 0.02 {
		t.Errorf("the position is known to %g km, but the Earth's turning to %g", got, want)
	}
}

func TestALongSilenceStartsAgain(t *testing.T) {
	s := newScene(t, WLS)
	var k Track
	s.track(&k, 0, 3, 6)
	later := must(s.truth.At(dawn))
	later.Epoch = hour(24 * 365)
	s.follow(later)
	if r := s.add(&k, s.tracklet(later.Epoch)); !strings.Contains(r.Reason, "60 days") || r.Used != 11 {
		t.Errorf("used %d; %q", r.Used, r.Reason)
	}
	s.expect(s.track(&k, 24*365+3).Estimate, 0.3)
}
