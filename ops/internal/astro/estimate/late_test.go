package estimate

import (
	"math"
	"slices"
	"testing"
)

// Days come newest first, each in time order, and then timely tracklets alternate with late ones.
func TestLateTrackletsArePredictedFromTheLastLateOne(t *testing.T) {
	eachMethod(t, func(t *testing.T, s *scene) {
		s.Window = 4
		observations := s.observations(every(4, 0, 140)...)
		days := slices.Collect(slices.Chunk(observations, 6))
		order := slices.Concat(days[4], days[3], days[2], days[1])
		for i := range days[5] {
			order = append(order, days[5][i], days[0][i])
		}
		a := must(s.Fit(order[:6]))
		var nis float64
		for i, o := range order[6:] {
			at := o.State.Epoch
			if from := a.Nearest(at); i > 12 && from.Epoch.Sub(at).Abs().Hours() > 48 {
				t.Errorf("%s is predicted from %s", at, from.Epoch)
			}
			a = must(s.Extend(must(s.DecodeArc(a.Encode())), o))
			nis += a.NIS / float64(len(order)-6)
		}
		if nis < 4 || nis > 8 {
			t.Errorf("the mean NIS is %.1f, not about 6", nis)
		}
		s.expect(&a.Estimate, 0.06)
		s.expect(a.Late(), 0.06)
		inOrder := &must(s.Fit(observations)).Estimate
		for _, i := range []int{motion, longitude, firstParameter} {
			if ratio := a.Estimate.sigma(i) / inOrder.sigma(i); math.Abs(math.Log(ratio)) > 0.5 {
				t.Errorf("the sigma of component %d is %.2f times that of timely tracklets", i, ratio)
			}
		}
	})
}
