package watch

import (
	"math"
	"slices"
	"time"

	"orbpipe/ops/internal/astro/estimate"
	"orbpipe/ops/internal/astro/measure"
	"orbpipe/ops/internal/astro/tuning"
	"orbpipe/ops/internal/astro/vec"
	"orbpipe/pipe"
)

// Sample is a tracklet as it is before any fit.
type Sample struct {
	Pass
	// Stranger says that it has an orbit, and is like no object at all.
	Stranger bool
	// Miss is from the prediction of the object that it is most like, if that is well known. Object identifies it.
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
	if gap < -tuning.CloudSpan {
		r.Probes, r.Passes, r.Strangers = nil, nil, 0
	}
	if gap.Abs() > day && !r.spell().Quarantined {
		r.Familiar, r.Strangers = 0, 0 // the objects may have been lost meanwhile
	}
	if s.Variances != (measure.Values{}) {
		r.Passes = appendLatest(r.Passes, s.Pass, keptPasses)
	}
	since = min(r.judgeNoise(&s.Pass), r.judgeRates())
	familiar := false
	if s.Miss != nil {
		p := probe{s.Time, s.Object, s.Miss.Residuals, [size]vec.V6(s.Miss.ByBias)}
		r.Probes, familiar = appendLatest(r.Probes, p, keptProbes), p.chiSquare(estimate.Lasting{}) < tuning.MisfitGate
		n.judgeForces(r, &p, s.Time)
		if step := findStep(r.Probes, r.At(s.Time)); step != nil {
			return min(since, n.step(r, step))
		}
		since = min(since, r.judgeJitter())
	}
	if s.Stranger || s.Miss != nil {
		since = min(since, r.judgeStrangers(s.Time, familiar))
	}
	return since
}

func appendLatest[T any](list []T, item T, kept int) []T {
	return append(slices.Delete(list, 0, max(0, len(list)+1-kept)), item)
}

// judgeStrangers quarantines a station that no longer sees any known object, as when its clock is off by an hour.
func (r *Radar) judgeStrangers(t pipe.Time, familiar bool) (since pipe.Time) {
	// A quarantine begins with no share, and two familiar samples end it, however many strangers lie between.
	const memory, usual, recovered = 8, 0.6, 1.5 / 8
	const patience, fading = 2, 0.99
	quarantined, wait := r.spell().Quarantined, t.Sub(r.LastFamiliar)
	if familiar {
		if !quarantined && r.Familiar > 0 {
			r.Familiar *= math.Pow(1-1.0/memory, float64(r.Strangers))
			r.LongestWait = max(time.Duration(fading*float64(r.LongestWait)), wait)
		}
		r.Familiar, r.Strangers, r.LastFamiliar = r.Familiar+(1-r.Familiar)/memory, 0, t
		if quarantined && r.Familiar > recovered {
			r.begin(t).Quarantined = false
		}
		return pipe.Forever
	}
	r.Strangers++
	// Where the known objects are few, new ones may come between two of them for hours.
	overdue := wait > max(tuning.CloudSpan, patience*r.LongestWait)
	if quarantined || r.Familiar < usual || r.Strangers < tuning.Strangers || !overdue {
		return pipe.Forever
	}
	s := r.begin(r.LastFamiliar + 1)
	s.Quarantined, r.Familiar = true, 0
	return s.From
}
