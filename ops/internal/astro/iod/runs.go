package iod

import (
	"math"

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

// offsetRun is the hypothesis that the run between two edges has an offset of its own.
type offsetRun struct {
	from, to int
	logOdds  float64 // against there being no such run
	square   float64 // the expected square of the offset, in sigmas²
}

// allowForRuns adds to the noise of the normal equations that of runs of wild points which passed the gate, because
// they are slight or have pulled the fit. The residuals seldom tell just where a run ends,
// so every run counts by its probability (Bayesian model averaging).
func (s *system) allowForRuns(stats *[measure.MaxKinds]statistics, noise *vec.M6) {
	const negligible = -7 // ln of the odds against the likeliest hypothesis
	for kind := range s.station.Kinds() {
		count := int(stats[kind].count)
		if count == 0 {
			continue
		}
		var edges [runParts + 1]run
		sums := s.sumParts(kind, count, edges[:min(runParts, count)+1])
		runs, best := s.offsetRuns(sums, stats[kind].excess()), 0.0
		for i := range runs {
			best = max(best, runs[i].logOdds)
		}
		var spread vec.M6
		total := math.Exp(-best)
		for _, h := range runs {
			if h.logOdds-best < negligible {
				continue
			}
			weight, partials := math.Exp(h.logOdds-best), sums[h.to].partials
			partials.Accumulate(-1, &sums[h.from].partials)
			for i := range spread {
				spread[i].Accumulate(weight*h.square*partials[i], &partials)
			}
			total += weight
		}
		noise.Accumulate(1/total, &spread)
	}
}

// sumParts fills sums with the run from the first of a kind's count used rows to each edge.
func (s *system) sumParts(kind measure.Kind, count int, sums []run) []run {
	seen := 0
	for _, r := range s.usedRows {
		if r.kind == kind {
			sums[1+seen*(len(sums)-1)/count].add(1, &run{1, r.postfit, r.partials})
			seen++
		}
	}
	for i := 1; i < len(sums); i++ {
		sums[i].add(1, &sums[i-1])
	}
	return sums
}

// offsetRuns gives the runs that may have an offset, where the noise has a variance in sigmas².
func (s *system) offsetRuns(sums []run, variance float64) []offsetRun {
	last := len(sums) - 1
	s.runs = s.runs[:0]
	try := func(from, to int, logPrior float64) {
		r := sums[to]
		r.add(-1, &sums[from])
		redundancy, shown := s.redundancy(&r), math.Abs(r.residuals)
		if redundancy <= 1e-3*r.count {
			return
		}
		// Slighter offsets count only in a run that is so long that they would move the orbit.
		least := min(tuning.SlightRun, tuning.HarmfulRun/math.Sqrt(r.count-redundancy))
		offset := max(shown/redundancy, least)
		logLikelihood := offset * (shown - offset*redundancy/2) / variance
		s.runs = append(s.runs, offsetRun{from, to, logPrior + logLikelihood, offset * offset})
	}
	end, inner := math.Log(tuning.EndRunChance/float64(last)), math.Log(2*tuning.InnerRunChance/float64(last*last))
	for from := 1; from < last; from++ {
		// The shorter side of a step is the run. Were it the longer one, that would be the station's bias.
		if 2*from <= last {
			try(0, from, end)
		}
		if 2*from >= last {
			try(from, last, end)
		}
		for to := from + 1; to < last; to++ {
			// Inside, the fit absorbs less, so a run that matters shows in its plain sum.
			if sum := sums[to].residuals - sums[from].residuals; sum*sum > 6*(sums[to].count-sums[from].count) {
				try(from, to, inner)
			}
		}
	}
	return s.runs
}

// allowForZenith adds to the noise of the normal equations the likeliest error of each value of a singular kind that
// has such leverage that the others cannot check it, as an azimuth near the zenith has.
func (s *system) allowForZenith(stats *[measure.MaxKinds]statistics, noise *vec.M6) {
	const many = 10 // among fewer detections it is usual for one to weigh so much
	for _, r := range s.usedRows {
		if !s.station.Definition(r.kind).Singular || stats[r.kind].count < many {
			continue
		}
		if redundancy := s.redundancy(&run{1, r.postfit, r.partials}); redundancy > 1e-9 && redundancy < 0.5 {
			var pull vec.V6
			pull.Accumulate(r.postfit/redundancy, &r.partials)
			noise.AccumulateOuter(&pull)
		}
	}
}

// redundancy gives how much of a run's offset of one sigma shows in the sum of its residuals. The fit absorbs the rest
// of its count, which is its leverage.
func (s *system) redundancy(r *run) float64 { return r.count - s.covariance.Quadratic(&r.partials) }
