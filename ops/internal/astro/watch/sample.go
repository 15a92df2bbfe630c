package watch

import (
	"math"
	"slices"

	"orbpipe/ops/internal/astro/estimate"
	"orbpipe/ops/internal/astro/measure"
	"orbpipe/ops/internal/astro/numeric"
	"orbpipe/ops/internal/astro/tuning"
	"orbpipe/ops/internal/astro/vec"
	"orbpipe/pipe"
)

// Sample is a tracklet as it is before any fit.
type Sample struct {
	Time pipe.Time
	// Variances are those of each kind within the pass, or zero.
	Variances measure.Values
	// HasOrbit says that it gives one by itself.
	HasOrbit bool
	// Miss is from the prediction of the known object that it is most like, or nil. Object identifies that.
	Miss   *estimate.Innovation
	Object int64
}

// Sample judges a radar by one more tracklet. If the radar has changed for the worse, it gives the time from which its
// tracklets were taken wrongly, and otherwise pipe.Forever.
func (n *Network) Sample(r *Radar, s *Sample) (since pipe.Time) {
	gap := s.Time.Sub(r.Sampled)
	r.Sampled = s.Time
	n.Filter.wander(r.spell().Era, min(gap.Abs().Hours()/24, 7))
	if s.Time < r.spell().From && len(r.Spells) > 1 {
		return pipe.Forever // it tells nothing of the station as it is now
	}
	if gap < -tuning.StrangersSpan {
		r.Probes, r.Scatters, r.Strangers = nil, nil, 0
	}
	if gap.Abs() > day && !r.spell().Quarantined {
		r.Familiar, r.Strangers = 0, 0 // the objects may have been lost meanwhile
	}
	since = r.judgeNoise(s)
	familiar := false
	if s.Miss != nil {
		p := probe{s.Time, s.Object, s.Miss.Residuals, [size]vec.V6(s.Miss.ByBias)}
		r.Probes, familiar = appendLatest(r.Probes, p, keptProbes), p.chiSquare(estimate.Lasting{}) < tuning.MisfitGate
		if step := findStep(r.Probes, r.At(s.Time)); step != nil {
			return min(since, n.step(r, step))
		}
		since = min(since, r.judgeJitter())
	}
	if s.HasOrbit {
		since = min(since, r.judgeStrangers(s.Time, familiar))
	}
	return since
}

func appendLatest[T any](list []T, item T, kept int) []T {
	return append(slices.Delete(list, 0, max(0, len(list)+1-kept)), item)
}

// scatter is that of one sample.
type scatter struct {
	Time      pipe.Time      `json:"time"`
	Variances measure.Values `json:"variances"`
}

// The noise is the median of so many samples, since a few weak echoes say nothing of the station.
const keptScatters, leastScatters = 15, 7

// Noise gives the scatter of each kind within the latest passes, or zero where they are too few.
func (r *Radar) Noise() (sigmas measure.Values) {
	for kind := range sigmas {
		var variances []float64
		for _, s := range r.Scatters {
			if s.Variances[kind] > 0 {
				variances = append(variances, s.Variances[kind])
			}
		}
		if len(variances) >= leastScatters {
			sigmas[kind] = math.Sqrt(numeric.Median(variances))
		}
	}
	return sigmas
}

// judgeNoise raises the sigmas to a scatter that has grown, and lowers them again, but not below those declared.
func (r *Radar) judgeNoise(s *Sample) (since pipe.Time) {
	since = pipe.Forever
	if s.Variances == (measure.Values{}) {
		return since
	}
	r.Scatters = appendLatest(r.Scatters, scatter{s.Time, s.Variances}, keptScatters)
	was := r.spell().Noise
	now := was
	for kind, noise := range r.Noise() {
		declared := r.Declared.Sigma[kind]
		switch {
		case noise == 0:
		case noise > tuning.NoiseFactor*was[kind]:
			// The median has only just passed from the quiet samples to the least of the loud ones.
			var variances []float64
			for _, s := range r.Scatters {
				if s.Variances[kind] >= square(noise) {
					variances, since = append(variances, s.Variances[kind]), min(since, s.Time)
				}
			}
			now[kind] = math.Sqrt(numeric.Median(variances))
		case noise < math.Sqrt(tuning.NoiseFactor)*declared:
			now[kind] = declared
		case noise < was[kind]/tuning.NoiseFactor:
			now[kind] = noise
		}
	}
	if now != was {
		r.begin(min(since, s.Time)).Noise = now
	}
	return since
}

// judgeStrangers quarantines a station that no longer sees any known object, as when its clock is off by an hour.
func (r *Radar) judgeStrangers(t pipe.Time, familiar bool) (since pipe.Time) {
	// A quarantine begins with no share, and three familiar samples in a row end it.
	const memory, usual, recovered = 8, 0.6, 0.3
	quarantined := r.spell().Quarantined
	if familiar {
		r.Familiar *= math.Pow(1-1.0/memory, float64(r.Strangers))
		r.Familiar, r.Strangers = r.Familiar+(1-r.Familiar)/memory, 0
		if quarantined && r.Familiar > recovered {
			r.begin(t).Quarantined = false
		}
		return pipe.Forever
	}
	if r.Strangers++; r.Strangers == 1 {
		r.StrangersFrom = t
	}
	if quarantined || r.Familiar < usual || r.Strangers < tuning.Strangers || t.Sub(r.StrangersFrom) < tuning.StrangersSpan {
		return pipe.Forever
	}
	r.begin(r.StrangersFrom).Quarantined, r.Familiar = true, 0
	return r.StrangersFrom
}
