package ephemeris

import (
	"math"
	"sort"

	"orbpipe/ops/internal/astro/estimate"
	"orbpipe/ops/internal/astro/orbit"
	"orbpipe/ops/internal/astro/parameter"
	"orbpipe/ops/internal/astro/vec"
	"orbpipe/pipe"
)

// Covariance implements Ephemeris. It is known between samples that have one and are at most a revolution apart.
// A mean of those two would smear their long axes, which point different ways. So each is first carried to the time
// as equinoctial elements, in which it hardly changes.
func (t *Table) Covariance(at pipe.Time) *estimate.Covariance {
	known := t.withCovariance
	next := sort.Search(len(known), func(i int) bool { return t.samples[known[i]].Epoch > at })
	if next == 0 {
		return nil
	}
	before := &t.samples[known[next-1]]
	if before.Epoch == at {
		return new(*before.Covariance)
	}
	state, err := t.At(at)
	if err != nil || next == len(known) {
		return nil
	}
	after := &t.samples[known[next]]
	elements, err := state.Equinoctial(state.Retrograde())
	seconds := after.Epoch.Sub(before.Epoch).Seconds()
	if err != nil || seconds*elements.Elements[orbit.MeanMotion] > 2*math.Pi {
		return nil
	}
	sum := &estimate.Covariance{NoiseLevel: max(before.Covariance.NoiseLevel, after.Covariance.NoiseLevel)}
	share := at.Sub(before.Epoch).Seconds() / seconds
	if addCarried(sum, 1-share, before, elements, at) != nil || addCarried(sum, share, after, elements, at) != nil {
		return nil
	}
	return sum
}

// addCarried adds a share of a sample's covariance, carried to a time at which the orbit has these elements.
func addCarried(sum *estimate.Covariance, share float64, s *Sample, to orbit.Equinoctial, at pipe.Time) error {
	from, err := s.Equinoctial(to.Retrograde)
	if err != nil {
		return err
	}
	_, toElements, err := from.Jacobians()
	if err != nil {
		return err
	}
	toState, _, err := to.Jacobians()
	if err != nil {
		return err
	}
	toElements[orbit.MeanLongitude].Accumulate(at.Sub(s.Epoch).Seconds(), &toElements[orbit.MeanMotion])
	var transition vec.M6
	for i := range transition {
		transition[i] = toElements.ApplyTransposed(&toState[i])
	}
	sum.State.Accumulate(share, new(transition.Sandwich(&s.Covariance.State)))
	const first = len(vec.V6{})
	for i := range parameter.Max {
		sum.WithState(i).Accumulate(share, new(transition.Apply(s.Covariance.WithState(i))))
		for j := first; j <= first+i; j++ {
			sum.Set(first+i, j, sum.At(first+i, j)+share*s.Covariance.At(first+i, j))
		}
	}
	return nil
}
