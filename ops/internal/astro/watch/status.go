package watch

import (
	"fmt"
	"math"
	"slices"

	"orbpipe/ops/internal/astro/estimate"
	"orbpipe/ops/internal/astro/measure"
	"orbpipe/ops/internal/astro/tuning"
)

// Status says whether a station needs a look.
type Status string

// The statuses, the gravest first.
const (
	Silent  Status = "silent"  // it sends no tracklets
	Suspect Status = "suspect" // its tracklets miss in a way that no steady bias explains, or it has only just stepped
	Changed Status = "changed" // a bias has stepped, and the new one is allowed for
	Noisy   Status = "noisy"   // its scatter is far above its declared sigma
	Biased  Status = "biased"  // a bias is not what was declared
	OK      Status = "ok"
)

const notAsDeclared = "its %s is %s from what its stations file says"

// Status judges the radar, and says why if it is not OK. It cannot tell that it is silent.
func (r *Radar) Status() (status Status, reason string) {
	s := r.present()
	if s.Quarantined {
		return Suspect, fmt.Sprintf("its tracklets after %s fit no known object as if its clock were far off", s.From-1)
	}
	if k := slices.IndexFunc(s.Jitter[:], func(jitter float64) bool { return jitter > 0 }); k >= 0 {
		return Suspect, fmt.Sprintf("its %s varies by %s from pass to pass", biasName(k), biasText(k, s.Jitter[k]))
	}
	if before := r.Before; before != nil {
		sigmas := before.Sigmas
		for k := range sigmas {
			sigmas[k] /= tuning.BiasSigmaMargin
		}
		if k, ok := farthest(s, before.Biases, sigmas); ok {
			status = Changed
			if len(r.Timely.Probes) < keptProbes/2 {
				status = Suspect
			}
			return status, fmt.Sprintf("its %s stepped at %s and has changed by %s",
				biasName(k), r.Stepped, biasText(k, s.Biases[k]-before.Biases[k]))
		}
	}
	for kind := range measure.Kinds {
		if ratio := s.Noise[kind] / r.Declared.Sigma[kind]; ratio > 1 {
			return Noisy, fmt.Sprintf("its %s scatters by %.1f times its sigma", kind, ratio)
		}
	}
	for kind := measure.PositionKinds; kind < measure.Kinds; kind++ {
		if off := s.Rates[kind] - r.Declared.Bias[kind]; off != 0 {
			text := fmt.Sprintf("%.2g %s", off/kind.ColumnUnit(), r.Declared.Definition(kind).Unit)
			return Biased, fmt.Sprintf(notAsDeclared, kind, text)
		}
	}
	values, sigmas := estimate.LastingOf(r.Declared)
	sigmas[clock] = math.Hypot(sigmas[clock], s.SharedClock)
	k, ok := farthest(s, values, sigmas)
	if ok || r.Belied[k] && s.Biases[k] != values[k] {
		return Biased, fmt.Sprintf(notAsDeclared, biasName(k), biasText(k, s.Biases[k]-values[k]))
	}
	if s.SharedClock > tuning.ClockDiscord {
		return Biased, "its clock disagrees with another and it is not known which is right"
	}
	return OK, ""
}

// Unstated describes a large bias that has been learnt for a radar whose stations file leaves it open. Such a radar is
// still OK. It is empty if there is none.
func (r *Radar) Unstated() string {
	s := r.present()
	values, _ := estimate.LastingOf(r.Declared)
	k, ok := farthest(s, values, estimate.Lasting{clock: s.SharedClock})
	if !ok {
		return ""
	}
	return fmt.Sprintf(notAsDeclared, biasName(k), biasText(k, s.Biases[k]-values[k]))
}

// farthest gives the bias of a spell that differs most from other values, and whether that is certain and matters.
func farthest(s *Spell, values, sigmas estimate.Lasting) (bias int, differs bool) {
	var most float64
	for k := range size {
		// The sigmas in use have a margin already.
		sigma := math.Hypot(s.Sigmas[k]/tuning.BiasSigmaMargin, sigmas[k])
		if by := excess(k, s.Biases[k]-values[k], sigma); by > most {
			bias, most = k, by
		}
	}
	return bias, most > 1
}

func biasName(bias int) string {
	if bias == clock {
		return "clock"
	}
	return measure.Kind(bias).String()
}

func biasText(bias int, value float64) string {
	switch bias {
	case clock:
		return fmt.Sprintf("%.3f s", value)
	case int(measure.Range):
		return fmt.Sprintf("%.3f km", value)
	}
	return fmt.Sprintf("%.3f deg", value/measure.Degree)
}

// Noise gives the scatter of each kind within the newest passes, or zero where they are too few.
func (r *Radar) Noise() measure.Values { return r.Timely.noise() }
