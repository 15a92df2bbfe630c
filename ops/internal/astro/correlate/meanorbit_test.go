package correlate

import (
	"math"
	"slices"
	"testing"

	"orbpipe/ops/internal/astro/measure"
	"orbpipe/ops/internal/astro/parameter"
	"orbpipe/ops/internal/astro/tuning"
	"orbpipe/ops/internal/astro/vec"
)

// The reference is the numerical propagator, which is tested against Orekit.
func TestMeanOrbitsFollowTrueOrbits(t *testing.T) {
	s := newScene(t)
	for _, c := range []struct{ perigee, eccentricity, inclination, drag, maxSigma float64 }{
		{800, 0.001, 98.6, 0.02, 30}, {350, 0.001, 51.6, 0.01, 40}, {550, 0, 53, 0.2, 40}, {700, 0.01, 0, 0.02, 30},
		{1200, 0.003, 90, 0, 30},
		{900, 0.02, 150, 0.02, 30}, {500, 0.15, 63.4, 0.02, 30}, {250, 0.72, 7, 0.02, 200}, {20200, 0.01, 55, 0, 100},
		{35786, 0, 0.1, 0, 100}, {700, 0.01, 179.99, 0.02, 30}, {700, 0.01, 135, 0.02, 30},
	} {
		path := s.path(s.circling(c.perigee, c.eccentricity, c.inclination), c.drag)
		meanAt := func(h float64) *meanOrbit {
			return s.meanOrbitOf(s.at(path, hours(h)), new(vec.M6), parameter.Values{c.drag}, parameter.Values{})
		}
		first := meanAt(0)
		if sigma := first.alongTrack(hours(24)); sigma > c.maxSigma {
			t.Errorf("%v: a day's sigma is %.0f km", c, sigma)
		}
		for _, h := range []float64{0.4, 0.9, 5.3, 13, 24, -11, 70} {
			later := meanAt(h)
			if ways := first.alignments(later, tuning.PairGate); len(ways) != 1 {
				t.Errorf("%v after %g h: %d ways, not one", c, h, len(ways))
			}
			if a, b := first.planeAt(hours(3)), later.planeAt(hours(3)); !a.overlaps(&b) {
				t.Errorf("%v after %g h: the planes differ", c, h)
			}
			position := s.Force.Earth.TEMEToGCRF(hours(h)).ApplyTransposed(s.at(path, hours(h)).Position)
			if !first.mayBeAt(hours(h), position, 0.1) ||
				h < 6 && h > 0 && first.mayBeAt(hours(h), position.Scale(1.1), 0.1) {
				t.Errorf("%v after %g h: the test of one position is wrong", c, h)
			}
		}
	}
}

func TestRatesHaveTheirDerivatives(t *testing.T) {
	s := newScene(t)
	base := s.meanOrbitOf(s.circling(600, 0.05, 70), new(vec.M6), parameter.Values{}, parameter.Values{})
	for _, i := range []int{motion, incX, incY} {
		moved, step := *base, 1e-6*base.elements[i]
		moved.elements[i] += step
		moved.setRates()
		for _, pair := range [][2]secularRate{{base.nodeRate, moved.nodeRate}, {base.perigeeRate, moved.perigeeRate},
			{base.longitudeRate, moved.longitudeRate}} {
			if slope := (pair[1].value - pair[0].value) / step; math.Abs(slope/pair[0].partials[i]-1) > 1e-3 {
				t.Errorf("element %d: the derivative is %g, not %g", i, pair[0].partials[i], slope)
			}
		}
	}
}

func TestIndexFindsWhatAScanFinds(t *testing.T) {
	s := newScene(t)
	x, orbits := newRegister(Horizon), make([]*meanOrbit, 600)
	x.moveTo(hours(3))
	for round := range 2 * len(orbits) {
		var covariance vec.M6
		for i := range 3 {
			covariance[3+i][3+i] = square(0.001 * math.Pow(200, s.random.Float64()))
		}
		key := round % len(orbits)
		state := s.circling(3000, 0, 80+20*s.random.Float64())
		orbits[key] = s.meanOrbitOf(state, &covariance, parameter.Values{}, parameter.Values{})
		if round%7 == 0 {
			orbits[key] = nil
		}
		x.put(int64(key), orbits[key])
	}
	sought := slices.DeleteFunc(slices.Clone(orbits), func(k *meanOrbit) bool { return k == nil })
	scan := func(fits func(plane) bool) (keys []int64) {
		for key, k := range orbits {
			if k != nil && fits(k.planeAt(hours(3))) {
				keys = append(keys, int64(key))
			}
		}
		return keys
	}
	for _, k := range sought[:100] {
		own := k.planeAt(hours(3))
		want := scan(func(p plane) bool { return p.overlaps(&own) })
		if got := x.near(k); !slices.Equal(got, want) || len(want) == 0 || len(want) > len(sought)/2 {
			t.Fatalf("got %v, want %v", got, want)
		}
		point := &Tracklet{position: s.noise(1).Unit().Scale(9400), positionSigma: 1}
		point.Station, point.Detections = new(measure.Station), []measure.Detection{{Time: hours(2)}}
		want = scan(func(p plane) bool {
			return math.Abs(p.pole.Dot(point.position.Unit())) <= p.radius+point.planeTolerance(slot/2)
		})
		if got := x.through(point); !slices.Equal(got, want) {
			t.Fatalf("through a point: got %v, want %v", got, want)
		}
	}
}

func TestWhiteningAgreesWithTheInverse(t *testing.T) {
	s := newScene(t)
	path := s.path(s.circling(700, 0.01, 98), 0.02)
	seen := s.tracklets(path, 0, 5)
	a, b := &seen[0].mean.alignments(seen[1].mean, tuning.PairGate)[0].gaussian, &seen[1].mean.gaussian
	apart, weight, _ := a.compare(b)
	want := weight.Quadratic(&apart)
	if got := a.mahalanobis(b, 2*want); math.Abs(got/want-1) > 1e-6 || a.mahalanobis(b, want/2) <= want/2 {
		t.Errorf("the distance is %g, not %g", got, want)
	}
}
