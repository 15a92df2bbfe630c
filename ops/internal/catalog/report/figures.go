package report

import (
	"math"
	"slices"
	"time"

	"gonum.org/v1/gonum/stat/distuv"

	"orbpipe/ops/internal/catalog"
	"orbpipe/pipe"
)

// ideal is how the chi-square of a state's error is distributed if its covariance is right.
func ideal() distuv.ChiSquared { return distuv.ChiSquared{K: 6} }

// totals are a report's headline figures.
type totals struct {
	standings map[catalog.Standing]int
	verdicts  map[verdict]int
	pending   int
	sigmas    spread // of the active objects' listed orbits
	// The errors are of each object's latest judged orbit, and the chi-squares of all judged orbits.
	positionErrors, velocityErrors, chiSquares spread
}

func (r *Report) totals() totals {
	t := totals{standings: map[catalog.Standing]int{}, verdicts: map[verdict]int{}}
	var sigmas, positions, velocities, chiSquares []float64
	for _, o := range r.objects {
		t.standings[o.Standing]++
		t.verdicts[o.verdict]++
		if o.Standing == catalog.Active {
			sigmas = append(sigmas, catalog.PositionSigma(&o.Orbit))
		}
		latest := o.judged()
		positions, velocities = append(positions, latest.positionError), append(velocities, latest.velocityError)
		for _, s := range o.samples {
			chiSquares = append(chiSquares, s.chiSquare)
		}
	}
	for _, s := range r.stations {
		t.pending += s.pending
	}
	t.sigmas, t.chiSquares = spreadOf(sigmas), spreadOf(chiSquares)
	t.positionErrors, t.velocityErrors = spreadOf(positions), spreadOf(velocities)
	return t
}

// inside gives the share of orbits whose truth lies in the ellipsoid that should hold it with a probability.
func (t *totals) inside(probability float64) float64 {
	return t.chiSquares.shareBelow(ideal().Quantile(probability))
}

// covarianceScale gives the factor on the sigmas that would make the median chi-square right.
func (t *totals) covarianceScale() float64 {
	return math.Sqrt(t.chiSquares.quantile(0.5) / ideal().Quantile(0.5))
}

func share(part, whole int) float64 { return float64(part) / float64(whole) }

// ticks gives round times through the report's span, and its end.
func (r *Report) ticks(most int) (times []pipe.Time) {
	const day = 24 * time.Hour
	if r.first > r.last {
		return nil
	}
	least := r.last.Sub(r.first) / time.Duration(most)
	steps := []time.Duration{time.Second, 10 * time.Second, time.Minute, 5 * time.Minute, 10 * time.Minute,
		30 * time.Minute, time.Hour, 3 * time.Hour, 6 * time.Hour, (least/day + 1) * day}
	step := steps[slices.IndexFunc(steps, func(step time.Duration) bool { return step >= least })]
	for t := pipe.ISO.Ceil(r.first, step); t < r.last; t = pipe.ISO.Ceil(t+1, step) {
		times = append(times, t)
	}
	return append(times, r.last)
}

// snapshot is the catalogue as it stood at one time.
type snapshot struct {
	time                        pipe.Time
	objects, tracklets, pending int
	seen, catalogued            int // true objects
}

func (r *Report) growth() (moments []snapshot) {
	var arrived, placed, seen, catalogued []pipe.Time
	for _, t := range r.tracklets {
		arrived = append(arrived, t.last)
		if t.object != nil {
			placed = append(placed, t.decided)
		}
	}
	if r.judgement != nil {
		for _, o := range r.judgement.seen {
			seen = append(seen, o.seen)
			if o.catalogued != nil {
				catalogued = append(catalogued, max(o.catalogued.founded, o.seen))
			}
		}
	}
	for _, times := range [...][]pipe.Time{arrived, placed, seen, catalogued, r.births, r.ends} {
		slices.Sort(times)
	}
	for _, t := range r.ticks(200) {
		by := func(times []pipe.Time) int {
			count, _ := slices.BinarySearch(times, t+1)
			return count
		}
		moments = append(moments, snapshot{t, by(r.births) - by(r.ends), by(arrived), by(arrived) - by(placed),
			by(seen), by(catalogued)})
	}
	return moments
}
