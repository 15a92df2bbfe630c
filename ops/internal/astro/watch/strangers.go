package watch

import (
	"math"
	"time"

	"orbpipe/ops/internal/astro/tuning"
	"orbpipe/pipe"
)

// A clock that is off by minutes or hours turns every orbit about the Earth's axis. The station's tracklets then fit no
// known object, but they still fit each other, and would found a twin of each.

// acquaintance is how often a station's samples are familiar: they fit an object that it knows.
type acquaintance struct {
	// Familiar is their recent share, and LongestWait about the longest time between two of them.
	Familiar     float64       `json:"familiar"`
	LongestWait  time.Duration `json:"longest_wait"`
	LastFamiliar pipe.Time     `json:"last_familiar"`
	// Strangers counts the samples since the last.
	Strangers int `json:"strangers"`
	// Known is the key of the youngest object at that time. Any younger one may be a twin.
	Known int64 `json:"known"`
}

// judgeStrangers quarantines a station that no longer sees any known object, and releases it when it does again.
func (h *hearing) judgeStrangers(s *Sample, fits bool) (since pipe.Time) {
	// A quarantine begins with no share, and two familiar samples end it, however many strangers lie between.
	const memory, usual, recovered = 8, 0.6, 1.5 / 8
	const patience, fading = 2, 0.99
	quarantined, wait := h.spell().Quarantined, s.Time.Sub(h.LastFamiliar)
	settled := quarantined || h.Familiar >= usual
	if fits && (!settled || s.Key <= h.Known || s.Corroborated) {
		if !quarantined && h.Familiar > 0 {
			h.Familiar *= math.Pow(1-1.0/memory, float64(h.Strangers))
			h.LongestWait = max(time.Duration(fading*float64(h.LongestWait)), wait)
		}
		h.Familiar, h.Strangers, h.LastFamiliar, h.Known = h.Familiar+(1-h.Familiar)/memory, 0, s.Time, s.LastKey
		if countWitnesses(h.Probes) < tuning.SurveyWitnesses {
			h.Known = math.MaxInt64 // a radar that follows a few objects may well turn to others
		}
		if quarantined && h.Familiar > recovered {
			h.begin(s.Time).Quarantined = false
		}
		return pipe.Forever
	}
	h.Strangers++
	// Where the known objects are few, new ones may come between two of them for hours.
	overdue := wait > max(tuning.CloudSpan, patience*h.LongestWait)
	if quarantined || !settled || h.Strangers < tuning.Strangers || !overdue {
		return pipe.Forever
	}
	spell := h.begin(h.LastFamiliar + 1)
	spell.Quarantined, h.Familiar = true, 0
	return spell.From
}
