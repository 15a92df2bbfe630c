package watch

import (
	"math"
	"slices"

	"orbpipe/ops/internal/astro/estimate"
	"orbpipe/ops/internal/astro/measure"
	"orbpipe/ops/internal/astro/tuning"
	"orbpipe/ops/internal/astro/vec"
	"orbpipe/pipe"
)

// A burn, a storm and a wrong object each make a tracklet miss its prediction in a way of their own. Only a station's
// fault makes those of several objects miss by the same bias.

const keptProbes = 32

// probe is a sample's whitened residuals before the fit, with their partials by a step in each bias.
type probe struct {
	Time      pipe.Time    `json:"time"`
	Witness   int64        `json:"witness"`
	Residuals vec.V6       `json:"residuals"`
	ByBias    [size]vec.V6 `json:"by_bias"`
}

// chiSquare is that of the residuals after a step.
func (p *probe) chiSquare(step estimate.Lasting) float64 {
	left := p.Residuals
	for k, by := range step {
		left.Accumulate(-by, &p.ByBias[k])
	}
	return left.Dot(&left)
}

// gain is by how much a step lowers the chi-square, where no misfit counts for more than the gate.
func (p *probe) gain(step estimate.Lasting) float64 {
	return min(p.chiSquare(estimate.Lasting{}), tuning.MisfitGate) - min(p.chiSquare(step), tuning.MisfitGate)
}

// fitStep gives the step in some biases that fits probes best, and its sigmas.
func fitStep(probes []probe, biases []int) (step, sigmas estimate.Lasting) {
	const diffuse = 1e4 // typical sizes
	var prior estimate.Lasting
	for _, k := range biases {
		prior[k] = diffuse * typical[k]
	}
	// The normal equations are in sigmas of the prior. Their spare rows stay those of the identity.
	var normal vec.M6
	var right vec.V6
	for i := range normal {
		normal[i][i] = 1
	}
	for _, p := range probes {
		for i, residual := range p.Residuals {
			var row vec.V6
			for k := range size {
				row[k] = prior[k] * p.ByBias[k][i]
			}
			normal.AccumulateOuter(&row)
			right.Accumulate(residual, &row)
		}
	}
	if covariance, ok := normal.InverseSymmetric(); ok {
		for k := range size {
			step[k], sigmas[k] = prior[k]*covariance[k].Dot(&right), prior[k]*math.Sqrt(covariance[k][k])
		}
	}
	return step, sigmas
}

func countWitnesses(probes []probe) int {
	witnesses := map[int64]bool{}
	for _, p := range probes {
		witnesses[p.Witness] = true
	}
	return len(witnesses)
}

// step is a change in a station's biases.
type step struct {
	by, sigmas estimate.Lasting
	// It came after one probe, and no later than another.
	after, onset pipe.Time
	gain         float64
}

// faults are the sets of biases that may step together.
var faults = [][]int{
	{clock}, {int(measure.Range)}, {int(measure.Azimuth)}, {int(measure.Elevation)},
	{int(measure.Azimuth), int(measure.Elevation)}, {int(measure.Range), clock},
	{int(measure.Range), int(measure.Azimuth), int(measure.Elevation)},
	{int(measure.Range), int(measure.Azimuth), int(measure.Elevation), clock},
}

// findStep gives the step that best explains the latest probes, if it is certain, and more than the station allows for.
func findStep(probes []probe, station *measure.Station) (best *step) {
	_, allowed := estimate.LastingOf(station)
	for _, biases := range faults {
		s := tryStep(probes, biases)
		if s == nil {
			continue
		}
		s.gain -= tuning.StepCost * float64(len(biases)-1)
		matters := func(k int) bool { return excess(k, s.by[k], math.Hypot(allowed[k], s.sigmas[k])) > 1 }
		if s.gain > tuning.StepGate && slices.ContainsFunc(biases, matters) && (best == nil || s.gain > best.gain) {
			best = s
		}
	}
	return best
}

// tryStep starts from the step that the newest probe suggests. In turn it finds the onset with the highest sum of gains
// (Page's test, 1954), and fits the step to the probes since then that agree with it.
func tryStep(probes []probe, biases []int) *step {
	const rounds, leastWitnesses = 3, 3
	const decisive = tuning.MisfitGate / 3
	s, agreeing, onset := new(step), probes[len(probes)-1:], len(probes)
	for range rounds {
		s.by, s.sigmas = fitStep(agreeing, biases)
		s.gain, onset = 0, len(probes)
		var sum float64
		for i, p := range slices.Backward(probes) {
			if sum += p.gain(s.by); sum > s.gain {
				s.gain, onset = sum, i
			}
		}
		if s.gain < decisive {
			return nil
		}
		agreeing = slices.DeleteFunc(slices.Clone(probes[onset:]), func(p probe) bool {
			return p.chiSquare(s.by) > tuning.MisfitGate
		})
	}
	// Probes of poorly known objects fit either way, so the step may have come at any of them.
	for onset < len(probes)-1 && probes[onset].gain(s.by) < decisive/2 {
		onset++
	}
	before := onset
	for before > 0 && probes[before].gain(s.by) > -decisive {
		before--
	}
	s.after, s.onset = probes[before].Time, probes[onset].Time
	if countWitnesses(slices.DeleteFunc(agreeing, func(p probe) bool { return p.gain(s.by) < 1 })) < leastWitnesses {
		return nil
	}
	return s
}

// takeStep begins a spell with the new biases, and gives the time from which tracklets may belong to it. Unless the step
// lies among late tracklets, that is a new era.
func (n *Network) takeStep(h *hearing, s *step) (since pipe.Time) {
	last := *h.spell()
	// It is not known on which side of the step the tracklets just before the onset lie.
	between := h.begin(min(s.after+1, s.onset))
	between.Era, between.Quarantined, since = 0, false, between.From
	for k, by := range s.by {
		between.Biases[k], between.Sigmas[k] = last.Biases[k]+by/2, math.Hypot(last.Sigmas[k], by/2)
	}
	next := h.begin(s.onset)
	const nonlinear, unnoticed = 0.01, 0.1 // shares of the step, and of a bias's typical size
	var sigmas estimate.Lasting
	for k, by := range s.by {
		sigmas[k] = tuning.BiasSigmaMargin*s.sigmas[k] + nonlinear*math.Abs(by) + unnoticed*typical[k]
		next.Biases[k], next.Sigmas[k] = last.Biases[k]+by, math.Hypot(last.Sigmas[k], sigmas[k])
	}
	h.Probes, h.Strangers = nil, 0
	if h.until != pipe.Forever {
		return since
	}
	if h.Before == nil {
		h.Before = &last
	}
	// The filter keeps the first era for its calibration, and the last for the tracklets that arcs still hold.
	if h.Previous != h.Base {
		n.Filter.drop(h.Previous)
	}
	n.LastEra++
	h.Previous, next.Era, h.Stepped, h.Revised = last.Era, n.LastEra, next.From, h.Sampled
	n.Filter.add(next.Era, last.Era, s.by, sigmas)
	return since
}

// judgeJitter widens the sigma of a bias that alone explains the misfits of many objects, but by another value for each.
// It narrows that again once the bias is steady.
func (h *hearing) judgeJitter() (since pipe.Time) {
	const judged, many = 16, 6
	probes := h.Probes[max(0, len(h.Probes)-judged):]
	for k, jitter := range h.spell().Jitter {
		var explained, steady []probe
		var sum float64
		for i, p := range probes {
			step, _ := fitStep(probes[i:i+1], []int{k})
			if p.chiSquare(estimate.Lasting{}) > tuning.MisfitGate && p.chiSquare(step) < tuning.MisfitGate/2 {
				explained, sum = append(explained, p), sum+square(step[k])
			} else if math.Abs(step[k]) < jitter/10 {
				steady = append(steady, p)
			}
		}
		switch {
		case countWitnesses(explained) >= many:
			h.begin(explained[0].Time).Jitter[k], h.Probes = math.Sqrt(sum/float64(len(explained))), nil
			return explained[0].Time
		case len(steady) > judged/2:
			h.begin(h.Sampled).Jitter[k] = 0
		}
	}
	return pipe.Forever
}
