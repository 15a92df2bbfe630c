package iod

import (
	"math"
	"math/rand/v2"
	"slices"

	"orbpipe/ops/internal/astro/measure"
	"orbpipe/ops/internal/astro/numeric"
	"orbpipe/ops/internal/astro/orbit"
)

// positioned gives the detections that have a range and both angles, one for each instant.
// Where there are too few, because a radar reports ranges and angles at different times, it interpolates the ranges.
func positioned(detections []measure.Detection) []measure.Detection {
	incomplete := func(d measure.Detection) bool { return !d.HasPosition() }
	sameTime := func(a, b measure.Detection) bool { return a.Time == b.Time }
	whole := slices.CompactFunc(slices.DeleteFunc(slices.Clone(detections), incomplete), sameTime)
	if len(whole) >= 3 {
		return whole
	}
	filled := slices.Clone(detections)
	for kind := range measure.PositionKinds {
		interpolate(filled, kind)
	}
	return slices.CompactFunc(slices.DeleteFunc(filled, incomplete), sameTime)
}

// interpolate fills the gaps between the detections that have a kind.
func interpolate(detections []measure.Detection, kind measure.Kind) {
	last := -1
	for next := range detections {
		if !detections[next].Has(kind) {
			continue
		}
		for i := last + 1; last >= 0 && i < next; i++ {
			a, b := &detections[last], &detections[next]
			share := float64(detections[i].Time-a.Time) / float64(max(b.Time-a.Time, 1))
			change := kind.Definition().Residual(b.Values[kind], a.Values[kind])
			detections[i].Values[kind] = a.Values[kind] + share*change
		}
		last = next
	}
}

func (f *fitter) locate(d *measure.Detection) fix {
	received := f.station.Reception(d.Time)
	from, sigma := f.station.At(f.model.Earth, received), &f.station.Sigma
	position, delay := from.Locate(d)
	across := math.Abs(d.Values[measure.Range]) * max(sigma[measure.Azimuth], sigma[measure.Elevation])
	return fix{bounceTime(received, delay), position, max(sigma[measure.Range], across)}
}

// start is a rough orbit, and the distance in km within which most detections lie of it.
type start struct {
	state     orbit.State
	tolerance float64
}

// findStart is least median of squares: it tries triples of the fixes, and keeps the orbit whose median miss is least.
// Up to half of the fixes can thus be wild, wherever they lie.
func findStart(fixes []fix) (best start, found bool) {
	// With a third of the fixes wild, all of these triples are spoilt once in ten million times.
	const attempts = 48
	n, random := len(fixes), rand.New(rand.NewPCG(1, 1))
	misses := make([]float64, n)
	for i := range fixes {
		misses[i] = fixes[i].noise
	}
	noise, least := numeric.Median(misses), math.Inf(1)
	picks := [3]int{0, n / 2, n - 1}
	for attempt := 0; attempt < attempts && least > 3*noise; attempt++ {
		if attempt > 0 {
			picks = pickThree(random, n)
		}
		three := triple{fixes[picks[0]], fixes[picks[1]], fixes[picks[2]]}
		state := three.state(three.suited())
		if !finite(state) {
			continue
		}
		for i := range fixes {
			misses[i] = state.TwoBody(fixes[i].time).Position.Sub(fixes[i].position).Norm()
			if math.IsNaN(misses[i]) {
				misses[i] = math.Inf(1)
			}
		}
		slices.Sort(misses)
		if miss := misses[max(2, n/2)]; miss < least {
			least, best, found = miss, start{state, 4*miss + 6*noise}, true
		}
	}
	return best, found
}

func pickThree(random *rand.Rand, n int) [3]int {
	for {
		picks := [3]int{random.IntN(n), random.IntN(n), random.IntN(n)}
		slices.Sort(picks[:])
		if picks[0] < picks[1] && picks[1] < picks[2] {
			return picks
		}
	}
}
