package iod

import (
	"orbpipe/ops/internal/astro/measure"
	"orbpipe/ops/internal/astro/tuning"
	"orbpipe/ops/internal/astro/vec"
)

// runParts is into how many parts a pass is cut. Runs begin and end at their edges.
const runParts = 64

// run sums one kind's used rows over neighbouring detections.
type run struct {
	count, residuals float64
	partials         vec.V6
}

func (r *run) add(sign float64, other *run) {
	r.count, r.residuals = r.count+sign*other.count, r.residuals+sign*other.residuals
	r.partials.Accumulate(sign, &other.partials)
}

// offsetRun is a run that may have an offset of its own.
type offsetRun struct {
	run
	redundancy float64 // how much of an offset of one sigma shows in the sum of its residuals; the fit absorbs the rest
	score      float64 // by how much the offset lowers the sum of squares: χ² with one degree of freedom
}

// allowForRuns inflates a covariance for runs of wild points that passed the gate, because they are slight or have
// pulled the fit. For each kind it finds the likeliest runs, and adds the shift that they cause in the orbit.
func (s *system) allowForRuns(stats *[measure.MaxKinds]statistics, covariance *vec.M6) {
	for kind := range s.station.Kinds() {
		t := &stats[kind]
		if t.count == 0 {
			continue
		}
		var sums [runParts + 1]run
		end, inner := s.likeliestRuns(s.sumParts(kind, sums[:min(runParts, len(s.points))+1]))
		variance := max(1, (t.squares-max(end.score, inner.score))/max(t.degreesOfFreedom-1, 1))
		if end.score > tuning.EndRunGate*variance {
			s.inflate(covariance, &end)
		}
		if inner.score > max(tuning.InnerRunGate*variance, end.score) {
			s.inflate(covariance, &inner)
		}
	}
}

// sumParts fills sums with the run from the start of the pass to each edge.
func (s *system) sumParts(kind measure.Kind, sums []run) []run {
	for i, r := range s.usedRows {
		if r.kind == kind {
			sums[1+i*(len(sums)-1)/len(s.points)].add(1, &run{1, r.postfit, r.partials})
		}
	}
	for i := 1; i < len(sums); i++ {
		sums[i].add(1, &sums[i-1])
	}
	return sums
}

// likeliestRuns gives the best of the runs that touch an end of the pass, and of those that do not.
func (s *system) likeliestRuns(sums []run) (end, inner offsetRun) {
	last := len(sums) - 1
	try := func(from, to int, best *offsetRun) {
		const leastRedundancy = 1e-3
		r := sums[to]
		r.add(-1, &sums[from])
		redundancy, square := s.redundancy(&r), r.residuals*r.residuals
		if redundancy > leastRedundancy*r.count && square > best.score*redundancy {
			*best = offsetRun{r, redundancy, square / redundancy}
		}
	}
	for from := 1; from < last; from++ {
		try(0, from, &end)
		try(from, last, &end)
		for to := from + 1; to < last; to++ {
			// Inside, the fit absorbs less, so a run that matters shows in its plain sum.
			if sum := sums[to].residuals - sums[from].residuals; sum*sum > 6*(sums[to].count-sums[from].count) {
				try(from, to, &inner)
			}
		}
	}
	return end, inner
}

// allowForZenith inflates a covariance for each value of a singular kind that has such leverage that the others
// cannot check it, as an azimuth near the zenith has.
func (s *system) allowForZenith(stats *[measure.MaxKinds]statistics, covariance *vec.M6) {
	const many = 10 // among fewer detections it is usual for one to weigh so much
	for _, r := range s.usedRows {
		if !s.station.Definition(r.kind).Singular || stats[r.kind].count < many {
			continue
		}
		one := run{1, r.postfit, r.partials}
		if redundancy := s.redundancy(&one); redundancy > 1e-9 && redundancy < 0.5 {
			s.inflate(covariance, &offsetRun{run: one, redundancy: redundancy})
		}
	}
}

// redundancy gives the redundancy of a run: its count less its leverage.
func (s *system) redundancy(r *run) float64 { return r.count - s.covariance.Quadratic(&r.partials) }

// inflate adds the outer product of the shift that fitting the run's offset would make in the orbit.
func (s *system) inflate(covariance *vec.M6, by *offsetRun) {
	var step vec.V6
	perSigma := s.covariance.Apply(&by.partials)
	step.Accumulate(by.residuals/by.redundancy, &perSigma)
	covariance.AccumulateOuter(&step)
}
