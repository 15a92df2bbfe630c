package watch

import (
	"math"
	"slices"
	"time"

	"orbpipe/ops/internal/astro/estimate"
	"orbpipe/ops/internal/astro/measure"
	"orbpipe/ops/internal/astro/tuning"
	"orbpipe/pipe"
)

// Radar is a station under one definition. Another definition of the same station starts afresh.
// Its times are those of first detections, by the station's own clock.
type Radar struct {
	// Definition identifies it, and is for the caller to restore Declared from.
	Definition string           `json:"definition"`
	Declared   *measure.Station `json:"-"`
	// Spells are the latest, in time order. There is at least one.
	Spells []Spell `json:"spells"`
	// Base is its first era, and Previous the one before the current.
	Base     int `json:"base"`
	Previous int `json:"previous"`
	// Once it has stepped, Before is its last spell in the first era, and Stepped the time of the latest step.
	Before  *Spell    `json:"before,omitempty"`
	Stepped pipe.Time `json:"stepped,omitempty"`
	// Belied marks the declared biases that its tracklets contradict.
	Belied [size]bool `json:"belied"`
	// Admitted is the time of the tracklet that came first, and Revised that of the latest change to the biases in use.
	Admitted pipe.Time `json:"admitted"`
	Revised  pipe.Time `json:"revised"`
	// Timely is what its newest tracklets show. Late is kept apart, since it tells nothing of the station as it is now.
	Timely evidence `json:"timely"`
	Late   evidence `json:"late"`
	// Overdispersion is the share by which the chi-square of the recent probes exceeds its expected mean.
	Overdispersion float64 `json:"overdispersion"`
}

// Spell is how a station's tracklets are taken from a time on.
type Spell struct {
	From pipe.Time `json:"from"`
	// Era stays the same until the biases step. It is zero where the spell is too uncertain to be learnt from.
	Era         int              `json:"era"`
	Biases      estimate.Lasting `json:"biases"`
	Sigmas      estimate.Lasting `json:"sigmas"`
	SharedClock float64          `json:"shared_clock"`
	// Jitter is the sigma by which an erratic bias changes from pass to pass.
	Jitter estimate.Lasting `json:"jitter"`
	// Slack is that of the Network.
	Slack float64 `json:"slack,omitempty"`
	// Noise has the sigma of each kind, and Rates the bias of each that is a rate.
	Noise       measure.Values `json:"noise"`
	Rates       measure.Values `json:"rates"`
	Quarantined bool           `json:"quarantined,omitempty"`

	station *measure.Station // made when it is first needed
}

// present gives the last spell.
func (r *Radar) present() *Spell { return &r.Spells[len(r.Spells)-1] }

// place gives that of the spell in force at a time. The first also stands for all earlier times.
func (r *Radar) place(t pipe.Time) int {
	i := len(r.Spells) - 1
	for i > 0 && t < r.Spells[i].From {
		i--
	}
	return i
}

// At gives the station as a tracklet that begins at a time is to be reduced with it. It gives the same pointer until
// that changes.
func (r *Radar) At(t pipe.Time) *measure.Station {
	s := &r.Spells[r.place(t)]
	if s.station == nil {
		s.station = r.stationIn(s)
	}
	return s.station
}

// Estimate gives the station as it is now known, without the allowance for the forces that each pass gets.
func (r *Radar) Estimate() *measure.Station {
	s := *r.present()
	s.Slack = 0
	return r.stationIn(&s)
}

func (r *Radar) stationIn(s *Spell) *measure.Station {
	station := *r.Declared
	for kind := measure.PositionKinds; kind < station.Kinds(); kind++ {
		if s.Rates[kind] != station.Bias[kind] {
			station.Bias[kind], station.BiasSigma[kind] = s.Rates[kind], s.Noise[kind] // it is followed no closer
		}
	}
	for k := range clock {
		station.Bias[k], station.BiasSigma[k] = s.Biases[k], s.sigma(k)
	}
	station.TimeBias, station.TimeBiasSigma = s.Biases[clock], s.sigma(clock)
	station.Sigma, station.SharedTimeSigma, station.Era, station.Quarantined = s.Noise, s.SharedClock, s.Era, s.Quarantined
	return &station
}

// split ends the spell at a place at a time, or at once if that is earlier, and lets one just like it follow.
func (r *Radar) split(i int, at pipe.Time) {
	next := r.Spells[i]
	next.From, next.station = max(at, next.From), nil
	r.Spells = slices.Insert(r.Spells, i+1, next)
}

// Due tells whether a tracklet that begins at a time is to be sampled.
func (r *Radar) Due(t pipe.Time) bool {
	return min(t.Sub(r.Timely.Sampled).Abs(), t.Sub(r.Late.Sampled).Abs()) >= tuning.SampleInterval
}

// MayBeLate tells whether a tracklet that begins at a time lies well before the newest sample.
func (r *Radar) MayBeLate(t pipe.Time) bool { return r.Timely.Sampled.Sub(t) > tuning.CloudSpan }

// Acquit lifts any quarantine from the spells that overlap a span.
func (r *Radar) Acquit(from, to pipe.Time) {
	for i := range r.Spells {
		s := &r.Spells[i]
		if last := s == r.present(); s.Quarantined && s.From <= to && (last || from < r.Spells[i+1].From) {
			if s.Quarantined, s.station = false, nil; last {
				r.Timely.Familiar, r.Timely.Strangers = 0, 0
			}
		}
	}
}

// revise takes the biases from a filter, of whose clocks' variance so much is shared, if they differ enough from those
// in use. Each revision is stored for good, so they grow rarer with the spell's age.
func (r *Radar) revise(f *filter, shared float64, now pipe.Time) {
	const seldom = 6 * time.Hour
	s := r.present()
	next := *s
	next.SharedClock, next.station = math.Sqrt(shared), nil
	differ := func(a, b float64) bool { return max(a, b) > 1.3*min(a, b) }
	due := differ(max(s.SharedClock, s.Sigmas[clock]), max(next.SharedClock, s.Sigmas[clock]))
	values, sigmas := estimate.LastingOf(r.Declared)
	for k := range size {
		at, calibrated := f.place(s.Era, k), s.Era == r.Base && !r.Belied[k]
		variance := f.Covariance[at][at]
		if k == clock {
			variance -= shared
		}
		sigma := math.Sqrt(max(0, variance))
		next.Biases[k] = f.Mean[at]
		next.Sigmas[k] = max(tuning.LeastBiasSigma*typical[k], sigma, min(tuning.BiasSigmaMargin*sigma, typical[k]))
		if calibrated && sigmas[k] == 0 {
			next.Biases[k], next.Sigmas[k] = values[k], 0
		} else if calibrated && sigmas[k] < typical[k] {
			next.Sigmas[k] = min(next.Sigmas[k], sigmas[k])
		}
		due = due || differ(s.Sigmas[k], next.Sigmas[k]) || math.Abs(next.Biases[k]-s.Biases[k]) > s.Sigmas[k]/2
	}
	if due && now.Sub(r.Revised).Abs() >= min(seldom, now.Sub(s.From).Abs()/8) {
		*s, r.Revised = next, now
	}
}
