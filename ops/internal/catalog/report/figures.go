package report

import (
	"math"
	"slices"
	"strconv"
	"time"

	"gonum.org/v1/gonum/stat/distuv"

	"orbpipe/ops/internal/catalog"
	"orbpipe/pipe"
)

// ideal is how the chi-square of a state's error is distributed if its covariance is right.
func ideal() distuv.ChiSquared { return distuv.ChiSquared{K: 6} }

// figure is one of a report's headline numbers.
type figure struct {
	name  string
	value float64
	cell  string // as the summary table has it
}

// figures gives the rows of the summary table, from which the page takes its cards too.
func (r *Report) figures() (all []figure) {
	count := func(name string, n int) { all = append(all, figure{name, float64(n), strconv.Itoa(n)}) }
	add := func(name string, value float64) { all = append(all, figure{name, value, number(value)}) }
	standings, verdicts, pending := map[catalog.Standing]int{}, map[verdict]int{}, 0
	var sigmas, positions, velocities []float64 // of the active objects' listed orbits; of the latest judged orbits
	for _, o := range r.objects {
		standings[o.Standing]++
		verdicts[o.verdict]++
		if o.Standing == catalog.Active {
			sigmas = append(sigmas, o.Covariance.PositionSigma())
		}
		latest := o.judged()
		positions, velocities = append(positions, latest.positionError), append(velocities, latest.velocityError)
	}
	for _, t := range r.tracklets {
		if t.object == nil {
			pending++
		}
	}
	for _, standing := range append([]catalog.Standing{catalog.Active}, inactive...) {
		count(string(standing)+"_objects", standings[standing])
	}
	sigma, position, chiSquares := spreadOf(sigmas), spreadOf(positions), r.chiSquares()
	count("tracklets", len(r.tracklets))
	count("pending_tracklets", pending)
	add("position_sigma_median", sigma.quantile(0.5))
	add("position_sigma_95", sigma.quantile(0.95))
	if j := r.judgement; j != nil {
		count("seen_objects", j.all.Seen)
		count("catalogued_objects", j.all.Catalogued)
		add("completeness", j.all.Completeness())
		add("completeness_of_linkable", share(j.all.linked, j.all.Linkable))
		count("false_objects", verdicts[spurious])
		count("duplicate_objects", verdicts[duplicate])
		count("right_tracklets", j.all.Right)
		count("wrong_tracklets", j.all.Wrong+j.FalseTracklets.Wrong)
		count("false_tracklets", j.FalseTracklets.Tracklets)
		count("false_tracklets_linked", j.FalseTracklets.Wrong)
		count("unjudged_tracklets", j.unknown)
		add("position_error_median", position.quantile(0.5))
		add("position_error_95", position.quantile(0.95))
		add("velocity_error_median", spreadOf(velocities).quantile(0.5))
		count("judged_orbits", len(chiSquares))
		add("inside_95", chiSquares.inside(0.95))
		add("inside_99", chiSquares.inside(0.99))
		// This is the factor on the sigmas that would make the median chi-square right.
		add("covariance_scale", math.Sqrt(chiSquares.quantile(0.5)/ideal().Quantile(0.5)))
	}
	return all
}

// chiSquares gives those of all judged orbits.
func (r *Report) chiSquares() spread {
	var all []float64
	for _, o := range r.objects {
		for _, s := range o.samples {
			all = append(all, s.chiSquare)
		}
	}
	return spreadOf(all)
}

// inside gives the share of the chi-squares whose truth lies in the ellipsoid that should hold it with a probability.
// It is NaN where there are none.
func (s spread) inside(probability float64) float64 {
	below, _ := slices.BinarySearch(s, ideal().Quantile(probability))
	return share(below, len(s))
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
