// Package watch learns the biases and the noise of a catalogue's stations as their tracklets come, and notices when a
// station changes.
//
// One Kalman filter holds the lasting biases of all stations, and takes the clues that fitted arcs give. A change is
// judged apart from that, by residuals before the fit, since a fit hides it. Only a sample of the tracklets is used, so
// the cost does not depend on the size or the age of the catalogue.
//
// The exported fields of a Network are all that it remembers. They are stored as JSON.
package watch

import (
	"cmp"
	"math"
	"slices"
	"time"

	"orbpipe/ops/internal/astro/estimate"
	"orbpipe/ops/internal/astro/measure"
	"orbpipe/ops/internal/astro/tuning"
	"orbpipe/pipe"
)

const (
	// MaxRadars bounds the filter. Further stations are taken as they are declared.
	MaxRadars = 64
	day       = 24 * time.Hour
	clock     = estimate.LastingClock
)

// typical has the usual size of each bias.
var typical = estimate.Lasting{
	measure.Range: tuning.TypicalRangeBias, measure.Azimuth: tuning.TypicalAngleBias * measure.Degree,
	measure.Elevation: tuning.TypicalAngleBias * measure.Degree, clock: tuning.TypicalTimeBias,
}

// Network is what is known of the stations. The zero value is ready.
type Network struct {
	Radars  []*Radar `json:"radars"`
	Filter  filter   `json:"filter"`
	LastEra int      `json:"last_era"`
	// Slack is the sigma, in km, of the error in an object's place that the forces leave in each pass.
	Slack float64 `json:"slack"`
	// Fresh counts the clues since the filter was last consulted.
	Fresh int `json:"fresh"`
}

// Whole tells whether the parts of a network that was stored fit together.
func (n *Network) Whole() bool {
	f := &n.Filter
	broken := func(r *Radar) bool {
		return r == nil || len(r.Spells) == 0 || !slices.Contains(f.Eras, r.Base) || !slices.Contains(f.Eras, r.present().Era)
	}
	return len(f.Mean) == size*len(f.Eras) && len(f.Covariance) == len(f.Mean) && !slices.ContainsFunc(n.Radars, broken) &&
		!slices.ContainsFunc(f.Covariance, func(row []float64) bool { return len(row) != len(f.Mean) })
}

// Find gives the radar with a definition, or nil.
func (n *Network) Find(definition string) *Radar {
	for _, r := range n.Radars {
		if r.Definition == definition {
			return r
		}
	}
	return nil
}

// Owner gives the radar that has an era, or nil.
func (n *Network) Owner(era int) *Radar {
	for _, r := range n.Radars {
		if era != 0 && slices.ContainsFunc(r.Spells, func(s Spell) bool { return s.Era == era }) {
			return r
		}
	}
	return nil
}

// Admit starts to watch a station, as it is declared. It gives nil if there is no room, even without those that have
// been silent for a week.
func (n *Network) Admit(definition string, declared *measure.Station, now pipe.Time) *Radar {
	// A station that is declared anew may be the one that was to blame for a discord, which has misled the others.
	if slices.ContainsFunc(n.Radars, func(r *Radar) bool { return r.Declared.Name == declared.Name }) {
		n.forgetAll(func(r *Radar) bool { return r.present().SharedClock > tuning.ClockDiscord })
	}
	if len(n.Radars) == MaxRadars {
		i := slices.IndexFunc(n.Radars, func(r *Radar) bool { return now.Sub(r.Timely.Sampled) > 7*day })
		if i < 0 {
			return nil
		}
		n.forget(n.Radars[i])
	}
	n.LastEra++
	first := Spell{From: now, Era: n.LastEra, Slack: n.Slack, Noise: declared.Sigma, Rates: declared.Bias}
	first.Biases, first.Sigmas = estimate.LastingOf(declared)
	r := &Radar{
		Definition: definition, Declared: declared, Spells: []Spell{first}, Base: first.Era,
		Admitted: now, Revised: now, Timely: evidence{Sampled: now.Add(-tuning.SampleInterval)},
	}
	// The filter takes a calibration only as a first guess, so that it can tell whether that holds.
	var sigmas estimate.Lasting
	for k := range sigmas {
		sigmas[k] = max(first.Sigmas[k], typical[k])
	}
	n.Filter.add(first.Era, 0, first.Biases, sigmas)
	n.Radars = append(n.Radars, r)
	return r
}

func (n *Network) forget(r *Radar) {
	for _, era := range [...]int{r.Base, r.Previous, r.present().Era} {
		n.Filter.drop(era)
	}
	n.Radars = slices.DeleteFunc(n.Radars, func(other *Radar) bool { return other == r })
}

// Unlearn forgets a station's radars whose current spells rest on nothing but the tracklets of a span.
func (n *Network) Unlearn(name string, from, to pipe.Time) {
	n.forgetAll(func(r *Radar) bool {
		return r.Declared.Name == name && from <= r.present().From.Add(tuning.CloudSpan) && r.Timely.Sampled < to
	})
}

func (n *Network) forgetAll(which func(*Radar) bool) {
	for _, r := range slices.Clone(n.Radars) {
		if which(r) {
			n.forget(r)
		}
	}
}

// Learn takes what the observation at an epoch on an arc says of the biases. Now is the time of the latest tracklet.
func (n *Network) Learn(arc *estimate.Arc, epoch, now pipe.Time) {
	clue, eras := arc.Clue(epoch, n.Filter.biases)
	if clue == nil || !n.Filter.learn(clue, eras) {
		return
	}
	const few = 8
	if n.Fresh++; n.Fresh >= max(few, len(n.Radars)) {
		n.Fresh = 0
		n.revise(now)
	}
}

// active gives the latest radar of each name, of those that have been at work about a time.
func (n *Network) active(now pipe.Time) []*Radar {
	return slices.DeleteFunc(slices.Clone(n.Radars), func(r *Radar) bool {
		return now.Sub(r.Timely.Sampled).Abs() > 2*day || slices.ContainsFunc(n.Radars, func(other *Radar) bool {
			return other.Declared.Name == r.Declared.Name && now.Sub(other.Timely.Sampled).Abs() < now.Sub(r.Timely.Sampled).Abs()
		})
	})
}

// revise brings the biases in use up to date with the filter.
func (n *Network) revise(now pipe.Time) {
	radars := n.active(now)
	f := n.Filter.clone()
	trustCalibrations(f, radars)
	// Tracklets cannot show an error that all clocks share. It does not keep them from fitting, either.
	shared := math.Inf(1)
	for _, a := range radars {
		for _, b := range radars {
			shared = min(shared, max(0, f.Covariance[f.place(a.present().Era, clock)][f.place(b.present().Era, clock)]))
		}
	}
	if shared < square(tuning.LeastBiasSigma*typical[clock]) {
		shared = 0 // a clock is calibrated
	} else {
		shared = max(shared, square(discord(f, radars)))
	}
	for _, r := range radars {
		r.revise(f, shared, now)
	}
}

// discord gives the least by which any radar's clock seemed off from the start. The filter shares a difference between
// clocks out among them. If just one of them is to blame, it leaves them all off by that much.
func discord(f *filter, radars []*Radar) float64 {
	least := math.Inf(1)
	for _, r := range radars {
		era := r.Base
		if r.Before != nil && r.Stepped.Sub(r.Admitted).Abs() < day {
			era = r.present().Era // what seemed to step may only have shown itself
		}
		least = min(least, math.Abs(f.Mean[f.place(era, clock)]-r.Declared.TimeBias))
	}
	return least
}

// trustCalibrations puts into a filter each declared bias that is known better than is typical, unless the tracklets
// belie it. Those that agree best come first, so that two sound clocks outvote a third.
func trustCalibrations(f *filter, radars []*Radar) {
	type claim struct {
		radar            *Radar
		bias, place      int
		value, sigma, by float64
	}
	off := func(c *claim) float64 {
		sigma := math.Sqrt(square(tuning.BiasSigmaMargin)*max(0, f.Covariance[c.place][c.place]) + square(c.sigma))
		return excess(c.bias, f.Mean[c.place]-c.value, sigma)
	}
	var claims []claim
	for _, r := range radars {
		values, sigmas := estimate.LastingOf(r.Declared)
		for k, sigma := range sigmas {
			if c := (claim{radar: r, bias: k, place: f.place(r.Base, k), value: values[k], sigma: sigma}); sigma < typical[k] {
				c.by = off(&c)
				claims = append(claims, c)
			}
		}
	}
	slices.SortStableFunc(claims, func(a, b claim) int { return cmp.Compare(a.by, b.by) })
	for _, c := range claims {
		belied := &c.radar.Belied[c.bias]
		if *belied = off(&c) > 1 || *belied && off(&c) > 0.5; !*belied {
			// The filter's prior has already given a part of this weight.
			variance := square(c.sigma)/(1-square(c.sigma/typical[c.bias])) + square(1e-4*typical[c.bias])
			f.update([]term{{c.place, 1}}, c.value-f.Mean[c.place], variance)
		}
	}
}

// excess is above 1 if a difference in a bias is both certain and large enough to matter.
func excess(bias int, difference, sigma float64) float64 {
	return math.Abs(difference) / (tuning.BiasGate*sigma + tuning.HarmlessBias*typical[bias])
}

func square(x float64) float64 { return x * x }
