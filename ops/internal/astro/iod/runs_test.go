package iod

import (
	"math"
	"testing"
	"time"

	"orbpipe/ops/internal/astro/measure"
)

// overconfident gives the share of passes that are good and yet far outside their covariance.
func overconfident(t *testing.T, makePass func(*scene) pass) float64 {
	t.Helper()
	const passes = 1000
	const farOutside = 30 // an honest NEES passes this 4 times in 100,000
	s, good, wrong := newScene(t), 0, 0
	for range passes {
		p := makePass(s)
		if r := s.Solve(MethodFit, p.station, p.detections); r.Verdict == Good {
			if good++; s.nees(&r, p) > farOutside {
				wrong++
			}
		}
	}
	t.Logf("of %d passes %d are good, and %d of those overconfident", passes, good, wrong)
	if good < passes*8/10 {
		t.Errorf("only %d of %d passes are good", good, passes)
	}
	return float64(wrong) / passes
}

// slightError gives 3 to 10 sigmas, of either sign.
func (s *scene) slightError(sigma float64) float64 {
	return math.Copysign(3+7*s.random.Float64(), s.random.NormFloat64()) * sigma
}

func TestSlightRunsAreSeldomOverconfident(t *testing.T) {
	share := overconfident(t, func(s *scene) pass {
		p, kind, length := s.pass(minutePass), measure.Kind(s.random.IntN(3)), 6+s.random.IntN(7)
		last := len(p.detections) - length
		first := [...]int{0, s.random.IntN(last), last}[s.random.IntN(3)]
		spoil(p, kind, first, first+length, s.slightError(p.station.Sigma[kind]))
		return p
	})
	if share > 0.003 {
		t.Errorf("%.1f%% are overconfident", 100*share)
	}
}

func TestWildAzimuthsAtTheZenithAreSeldomOverconfident(t *testing.T) {
	share := overconfident(t, func(s *scene) pass {
		p, i := s.pass(shape{perigee: 700, count: 61, step: time.Second, aside: 1e-3}), 28+s.random.IntN(5)
		spoil(p, measure.Azimuth, i, i+1, s.slightError(p.station.Sigma[measure.Azimuth])*math.Pow(10,
			2*s.random.Float64()))
		return p
	})
	if share > 0.01 {
		t.Errorf("%.1f%% are overconfident", 100*share)
	}
}
