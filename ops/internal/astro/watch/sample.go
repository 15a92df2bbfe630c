package watch

import (
	"slices"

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
	// Miss is from the prediction of the object that it is most like, if that is well known.
	Miss *estimate.Innovation
	// Key is that object's, and is higher for younger ones. LastKey is the youngest object's.
	Key, LastKey int64
	// Witness is the same for objects that fly together, and whose misses are therefore alike.
	Witness int64
	// Corroborated says that another station has seen the object lately.
	Corroborated bool
}

// evidence is what the latest of a run of samples show of a radar.
type evidence struct {
	// Sampled is the time of the last.
	Sampled pipe.Time `json:"sampled"`
	Probes  []probe   `json:"probes"`
	Passes  []Pass    `json:"passes"`
	// Loudness is that of each kind.
	Loudness [measure.MaxKinds]loudness `json:"loudness"`
	acquaintance
}

// hearing judges a radar by its evidence. What it finds holds until a time, which is pipe.Forever unless that is late.
type hearing struct {
	*Radar
	*evidence
	until pipe.Time
}

// spell gives the one that the last sample belongs to.
func (h *hearing) spell() *Spell { return &h.Spells[h.place(h.Sampled)] }

// begin starts a spell that is like that one, no earlier than it, and gives it for the caller to change.
func (h *hearing) begin(from pipe.Time) *Spell {
	i := h.place(h.Sampled)
	if h.until != pipe.Forever && h.place(h.until) == i {
		h.split(i, h.until)
	}
	h.split(i, from)
	return &h.Spells[i+1]
}

// Sample judges a radar by one more tracklet. If that is late, until is when the next of those that have already come
// begins, and otherwise it is pipe.Forever. If the radar has changed for the worse, Sample gives the time from which its
// tracklets were taken wrongly, and otherwise pipe.Forever.
func (n *Network) Sample(r *Radar, s *Sample, until pipe.Time) (since pipe.Time) {
	const keptSpells = 64
	r.Spells = slices.Delete(r.Spells, 0, max(0, len(r.Spells)-keptSpells))
	r.Spells[0].From = min(r.Spells[0].From, s.Time)
	h := &hearing{r, &r.Late, until}
	if until == pipe.Forever {
		h.evidence = &r.Timely
	}
	gap := s.Time.Sub(h.Sampled)
	h.Sampled = s.Time
	if until == pipe.Forever {
		n.Filter.wander(r.present().Era, min(gap.Abs().Hours()/24, 7))
		if h.spell() != r.present() {
			return pipe.Forever // a long tracklet has ended after the change that it began before
		}
	}
	if gap < -tuning.CloudSpan || gap > day && until != pipe.Forever {
		h.Probes, h.Passes, h.Strangers = nil, nil, 0
		for kind := range h.Loudness {
			h.Loudness[kind].Run = 0
		}
	}
	if gap.Abs() > day && !h.spell().Quarantined {
		h.Familiar, h.Strangers = 0, 0 // the objects may have been lost meanwhile
	}
	return n.judge(h, s)
}

func (n *Network) judge(h *hearing, s *Sample) (since pipe.Time) {
	if s.Variances != (measure.Values{}) {
		h.Passes = appendLatest(h.Passes, s.Pass, keptPasses)
	}
	since = min(h.judgeNoise(&s.Pass), h.judgeRates())
	fits := false
	if s.Miss != nil {
		p := probe{s.Time, s.Witness, s.Miss.Residuals, [size]vec.V6(s.Miss.ByBias)}
		h.Probes, fits = appendLatest(h.Probes, p, keptProbes), p.chiSquare(estimate.Lasting{}) < tuning.MisfitGate
		n.judgeForces(h, &p)
		if step := findStep(h.Probes, h.At(s.Time)); step != nil {
			return min(since, n.takeStep(h, step))
		}
		since = min(since, h.judgeJitter())
	}
	if s.Stranger || s.Miss != nil {
		since = min(since, h.judgeStrangers(s, fits))
	}
	return since
}

func appendLatest[T any](list []T, item T, kept int) []T {
	return append(slices.Delete(list, 0, max(0, len(list)+1-kept)), item)
}
