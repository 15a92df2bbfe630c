package iod

import (
	"math"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"orbpipe/ops/internal/astro/measure"
	"orbpipe/ops/internal/astro/vec"
)

func v3(x, y, z float64) vec.V3 { return vec.V3{X: x, Y: y, Z: z} }

// Vallado, Fundamentals of Astrodynamics and Applications, examples 7-3 and 7-4.
func TestWorkedExamples(t *testing.T) {
	for name, c := range map[string]struct{ got, want vec.V3 }{
		"Gibbs": {Gibbs(v3(0, 0, 6378.137), v3(0, -4464.696, -5102.509), v3(0, 5740.323, 3189.068)),
			v3(0, 5.531148, -5.191806)},
		"Herrick-Gibbs": {HerrickGibbs(v3(3419.85564, 6019.82602, 2784.60022), v3(2935.91195, 6326.18324, 2660.59584),
			v3(2434.95202, 6597.38674, 2521.52311), 76.48, 153.04-76.48), v3(-6.441557, 3.777560, -1.720568)},
	} {
		if !(c.got.Sub(c.want).Norm() < 2e-6) {
			t.Errorf("%s: got %v, want %v", name, c.got, c.want)
		}
	}
}

const trials = 60

// expectHonest requires nearly every pass to be good, none to be far outside its covariance, and a mean NEES near 6.
func expectHonest(t *testing.T, method Method, leastNEES float64, makePass func(*scene) pass) {
	t.Helper()
	s, good, sum, reason := newScene(t), 0, 0.0, ""
	for trial := range trials {
		p := makePass(s)
		r := s.Solve(method, p.station, p.detections)
		if r.Verdict != Good {
			reason = r.Reason
			continue
		}
		nees := s.nees(&r, p)
		if good, sum = good+1, sum+nees; nees > 45 {
			t.Errorf("trial %d: a good orbit has NEES %.0f, with %d used", trial, nees, r.UsedCount())
		}
	}
	mean := sum / float64(good)
	t.Logf("%d good; NEES %.2f", good, mean)
	if good < trials*97/100 || mean < leastNEES || mean > 8 {
		t.Errorf("%d of %d are good (%s), with a mean NEES of %.1f", good, trials, reason, mean)
	}
}

func TestCovarianceIsHonestOnEveryKindOfPass(t *testing.T) {
	for name, sh := range map[string]shape{
		"three detections":  {perigee: 700, count: 3, step: 10 * time.Second, aside: 0.2},
		"five detections":   {perigee: 700, count: 5, step: time.Second, aside: 0.2, rate: true},
		"one second":        {perigee: 700, count: 21, step: 50 * time.Millisecond, aside: 0.1},
		"five minutes":      {perigee: 400, count: 300, step: time.Second, aside: 0.1, rate: true},
		"fourteen minutes":  {perigee: 780, count: 822, step: time.Second, aside: 0.1, rate: true},
		"every measurement": {perigee: 780, count: 61, step: 5 * time.Second, aside: 0.25, rate: true, everything: true},
		"zenith":            {perigee: 700, count: 61, step: time.Second, aside: 1e-4},
		"very zenith":       {perigee: 700, count: 61, step: time.Second, aside: 2e-6},
		"eccentric":         {perigee: 500, eccentricity: 0.72, count: 61, step: 20 * time.Second, aside: 0.2},
		"eight hours":       {perigee: 35786, count: 97, step: 5 * time.Minute, aside: 0.5},
		"two days":          {perigee: 35786, count: 97, step: 30 * time.Minute, aside: 0.5},
		"eccentric hours":   {perigee: 1000, eccentricity: 0.7, count: 121, step: 3 * time.Minute, aside: 0.2},
	} {
		t.Run(name, func(t *testing.T) { expectHonest(t, MethodFit, 4.5, func(s *scene) pass { return s.pass(sh) }) })
	}
}

func TestFaultyPassesStayHonest(t *testing.T) {
	const n, fifth = 61, 12
	for name, fault := range map[string]func(*scene, *pass){
		"first, middle and last": func(_ *scene, p *pass) {
			spoil(*p, measure.Range, 0, 1, 500)
			spoil(*p, measure.Azimuth, n/2, n/2+1, 2)
			spoil(*p, measure.Range, n-1, n, 1e300)
		},
		"a run of tenths":      func(s *scene, p *pass) { i := s.random.IntN(n - fifth); scaleRanges(*p, i, i+fifth, 0.1) },
		"a slight first run":   func(_ *scene, p *pass) { spoil(*p, measure.Range, 0, fifth, 0.2) },
		"a slight middle run":  func(_ *scene, p *pass) { spoil(*p, measure.Range, 25, 25+fifth, 0.1) },
		"a last run of angles": func(_ *scene, p *pass) { spoil(*p, measure.Elevation, n-fifth, n, 0.15*measure.Degree) },
		"every fourth": func(_ *scene, p *pass) {
			for i := 0; i < n; i += 4 {
				spoil(*p, measure.Range, i, i+1, 3)
			}
		},
		"one of five": func(s *scene, p *pass) {
			p.detections = []measure.Detection{p.detections[0], p.detections[15], p.detections[30], p.detections[45],
				p.detections[60]}
			i := s.random.IntN(5)
			spoil(*p, measure.Range, i, i+1, 30)
		},
		"each row thrice": func(_ *scene, p *pass) {
			p.detections = slices.Repeat(p.detections, 3)
			slices.SortFunc(p.detections, func(a, b measure.Detection) int { return int(a.Time - b.Time) })
		},
		"ranges and angles in turn": func(_ *scene, p *pass) {
			for i := range n {
				spoil(*p, measure.Kind(i%2), i, i+1, math.NaN())
				spoil(*p, measure.Kind(i%2*2), i, i+1, math.NaN())
			}
		},
		"twice the stated noise": func(s *scene, p *pass) { s.addNoise(*p, measure.Values{0.017}) },
	} {
		t.Run(name, func(t *testing.T) {
			expectHonest(t, MethodFit, 4.5, func(s *scene) pass {
				p := s.pass(minutePass)
				fault(s, &p)
				return p
			})
		})
	}
}

func TestARunWithinTheGateWidensTheCovariance(t *testing.T) {
	expectHonest(t, MethodFit, 2, func(s *scene) pass {
		p, first := s.pass(shape{perigee: 700, count: 400, step: time.Second, aside: 0.2}), s.random.IntN(320)
		spoil(p, measure.Elevation, first, first+80, 2*p.station.Sigma[measure.Elevation])
		return p
	})
}

func TestThreePointMethodsAreHonest(t *testing.T) {
	long := shape{perigee: 780, count: 83, step: 10 * time.Second, aside: 0.1}
	for _, method := range []Method{MethodGibbs, MethodHerrickGibbs} {
		for _, sh := range []shape{minutePass, long} {
			expectHonest(t, method, 3, func(s *scene) pass { return s.pass(sh) })
		}
		s := newScene(t)
		p := s.pass(long)
		spoil(p, measure.Range, 41, 42, 5)
		if r := s.Solve(method, p.station, p.detections); r.Verdict != Poor || r.UsedCount() != 3 {
			t.Errorf("%s through a wild point: verdict %d, %d used", method, r.Verdict, r.UsedCount())
		}
	}
}

func TestWrongOrbitsAreNeverGood(t *testing.T) {
	const n = 61
	for name, c := range map[string]struct {
		fault  func(*scene, *pass)
		reason string
		ranges UnitFault
	}{
		"doubled ranges": {func(_ *scene, p *pass) { scaleRanges(*p, 0, n, 2) }, "", RoundTripRanges},
		"doubled ranges of a high orbit": {func(s *scene, p *pass) {
			*p = s.pass(shape{perigee: 35786, count: n, step: 30 * time.Second, aside: 0.5})
			scaleRanges(*p, 0, n, 2)
		}, "", RoundTripRanges},
		"metres":        {func(_ *scene, p *pass) { scaleRanges(*p, 0, n, 1000) }, "", RangesInMetres},
		"halved ranges": {func(_ *scene, p *pass) { scaleRanges(*p, 0, n, 0.5) }, "", NoUnitFault},
		"no elevations": {func(_ *scene, p *pass) { spoil(*p, measure.Elevation, 0, n, math.NaN()) },
			"no detection has its elevation", NoUnitFault},
		"two detections": {func(_ *scene, p *pass) { p.detections = p.detections[:2] }, "there are 2", NoUnitFault},
		"years apart": {func(_ *scene, p *pass) { p.detections[n-1].Time += 1e17 }, "span more than 30 days",
			NoUnitFault},
		"one instant": {func(_ *scene, p *pass) {
			for i := range n {
				p.detections[i].Time = p.truth.Epoch
			}
		}, "there are 1", NoUnitFault},
		"two objects in turn": {func(s *scene, p *pass) {
			other := s.pass(minutePass)
			for i := 0; i < n; i += 2 {
				p.detections[i] = other.detections[i]
			}
		}, "", NoUnitFault},
		"one object after another": {func(s *scene,
			p *pass) {
			copy(p.detections[:28], s.pass(minutePass).detections)
		}, "", NoUnitFault},
		"a wild one of three": {func(_ *scene, p *pass) {
			p.detections = []measure.Detection{p.detections[0], p.detections[30], p.detections[60]}
			spoil(*p, measure.Range, 1, 2, 10)
		}, "", NoUnitFault},
		"noise": {func(s *scene, p *pass) { s.addNoise(*p, measure.Values{100, 1, 1}) }, "", NoUnitFault},
		"five times the noise": {func(s *scene, p *pass) { s.addNoise(*p, measure.Values{0.05}) }, "range residuals",
			NoUnitFault},
		"a hundredth of a second": {func(s *scene, p *pass) {
			*p = s.pass(shape{perigee: 700, count: 3, step: 5 * time.Millisecond, aside: 0.1})
		}, "", NoUnitFault},
	} {
		s := newScene(t)
		for trial := range trials / 2 {
			p := s.pass(minutePass)
			c.fault(s, &p)
			r := s.Solve(MethodFit, p.station, p.detections)
			if r.Verdict == Good || r.Reason == "" || !strings.Contains(r.Reason, c.reason) || r.UnitFault != c.ranges {
				t.Errorf("%s, trial %d: verdict %d, %q, range fault %d", name, trial, r.Verdict, r.Reason, r.UnitFault)
				break
			}
		}
	}
}

func TestAbsurdValuesGiveAVerdictThatOwesNothingToEarlierTracklets(t *testing.T) {
	absurd := []float64{0, -1, 1e-300, 1e300, -1e300, 1e9, math.Pi / 2, math.NaN()}
	s := newScene(t)
	for trial := range 300 {
		p := s.pass(shape{perigee: 700, count: 1 + s.random.IntN(50), step: time.Duration(s.random.IntN(3e9)),
			aside: 0.2, rate: true})
		for range s.random.IntN(3 * len(p.detections)) {
			p.detections[s.random.IntN(len(p.detections))].Values[s.random.IntN(4)] = absurd[s.random.IntN(len(absurd))]
		}
		method := []Method{MethodFit, MethodGibbs, MethodHerrickGibbs}[trial%3]
		r := s.Solve(method, p.station, p.detections)
		if r.Verdict != Failed && !finite(r.State) || (r.Verdict == Good) != (r.Reason == "") || r.Verdict == Good &&
			s.nees(&r, p) > 45 {
			t.Errorf("trial %d: verdict %d, %q, NEES %.0f", trial, r.Verdict, r.Reason, s.nees(&r, p))
		}
		fresh := Solver{short: s.short, long: s.long, fitters: sync.Pool{New: s.fitters.New}}
		if again := fresh.Solve(method, p.station, p.detections); again.State != r.State || again.Reason != r.Reason {
			t.Errorf("trial %d: %v after other tracklets, but %v alone", trial, r.State, again.State)
		}
	}
}

func TestSampleKeepsOrderEndsAndMiddle(t *testing.T) {
	for n := 1; n < 200; n++ {
		all := make([]measure.Detection, n)
		for i := range all {
			all[i].Values[0] = float64(i)
		}
		sample := Sample(all, sampleSize)
		k := len(sample)
		ordered := slices.IsSortedFunc(sample, func(a, b measure.Detection) int { return int(a.Values[0] - b.Values[0]) })
		if !ordered || len(slices.Compact(slices.Clone(sample))) != min(n, sampleSize) || sample[0] != all[0] ||
			sample[k/2] != all[n/2] || sample[k-1] != all[n-1] {
			t.Fatalf("of %d: %v", n, sample)
		}
	}
}

func BenchmarkFit(b *testing.B) {
	for name, sh := range map[string]shape{
		"11":  {perigee: 700, count: 11, step: 3 * time.Second, aside: 0.1, rate: true},
		"121": {perigee: 700, count: 121, step: time.Second, aside: 0.1},
		"822": {perigee: 780, count: 822, step: time.Second, aside: 0.1, rate: true},
	} {
		b.Run(name, func(b *testing.B) {
			s := newScene(b)
			p := s.pass(sh)
			for b.Loop() {
				s.Solve(MethodFit, p.station, p.detections)
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N*sh.count), "ns/detection")
		})
	}
}
