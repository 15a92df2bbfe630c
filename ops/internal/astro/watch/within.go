package watch

import (
	"math"

	"orbpipe/ops/internal/astro/measure"
	"orbpipe/ops/internal/astro/numeric"
	"orbpipe/ops/internal/astro/tuning"
	"orbpipe/pipe"
)

// A station's noise and the biases of its rates show within each pass, whether or not its object is known. Each is taken
// as the median of the latest passes, since a few weak echoes say nothing of the station.
const keptPasses, leastPasses = 15, 7

// Pass is what a tracklet shows by itself. A variance or a sigma is zero where it shows nothing.
type Pass struct {
	Time       pipe.Time      `json:"time"`
	Variances  measure.Values `json:"variances"`
	Rates      measure.Values `json:"rates"`
	RateSigmas measure.Values `json:"rate_sigmas"`
}

// Noise gives the scatter of each kind within the latest passes, or zero where they are too few.
func (r *Radar) Noise() (sigmas measure.Values) {
	for kind := range sigmas {
		var variances []float64
		for i := range r.Passes {
			if variance := r.Passes[i].Variances[kind]; variance > 0 {
				variances = append(variances, variance)
			}
		}
		if len(variances) >= leastPasses {
			sigmas[kind] = math.Sqrt(numeric.Median(variances))
		}
	}
	return sigmas
}

// loudSince gives the time of the first pass whose scatter is above a limit, if that holds for three in four. So it does
// not hold for a station of which only the weak echoes are noisy: those get less weight one by one.
func (r *Radar) loudSince(kind int, limit float64) pipe.Time {
	since, loud, all := pipe.Forever, 0, 0
	for i := range r.Passes {
		p := &r.Passes[i]
		if p.Variances[kind] > square(limit) {
			since, loud = min(since, p.Time), loud+1
		}
		if p.Variances[kind] > 0 {
			all++
		}
	}
	if 4*loud < 3*max(all, keptPasses) {
		return pipe.Forever
	}
	return since
}

// judgeNoise raises the sigmas to a scatter that has grown, and lowers them again, but not below those declared.
func (r *Radar) judgeNoise() (since pipe.Time) {
	was := r.spell().Noise
	now, since := was, pipe.Forever
	for kind, noise := range r.Noise() {
		declared, loud := r.Declared.Sigma[kind], r.loudSince(kind, tuning.NoiseFactor*was[kind])
		switch {
		case noise == 0:
		case loud != pipe.Forever:
			now[kind], since = noise, min(since, loud)
		case noise < math.Sqrt(tuning.NoiseFactor)*declared:
			now[kind] = declared
		case noise < was[kind]/tuning.NoiseFactor:
			now[kind] = noise
		}
	}
	if now != was {
		r.begin(min(since, r.Sampled)).Noise = now
	}
	return since
}

// rateBias gives that of one kind in the latest passes, and its sigma. That is infinite where they are too few.
func (r *Radar) rateBias(kind measure.Kind) (bias, sigma float64) {
	const medianSize, inefficiency = 0.6745, 1.25 // of a normal deviate; of a median beside a mean
	var values, sigmas []float64
	for i := range r.Passes {
		if p := &r.Passes[i]; p.RateSigmas[kind] > 0 {
			values, sigmas = append(values, p.Rates[kind]), append(sigmas, p.RateSigmas[kind])
		}
	}
	if len(values) < leastPasses {
		return 0, math.Inf(1)
	}
	bias = numeric.Median(values)
	for i := range values {
		values[i] = math.Abs(values[i] - bias)
	}
	return bias, inefficiency * max(numeric.Median(values)/medianSize, numeric.Median(sigmas)) / math.Sqrt(float64(len(values)))
}

// judgeRates takes up the bias of a rate that is certainly off by more than its noise, until it is as declared again.
func (r *Radar) judgeRates() (since pipe.Time) {
	was := r.spell().Rates
	now, since := was, pipe.Forever
	for kind := measure.PositionKinds; kind < r.Declared.Kinds(); kind++ {
		bias, sigma := r.rateBias(kind)
		limit := tuning.BiasGate*sigma + r.spell().Noise[kind]
		if math.Abs(bias-was[kind]) <= limit {
			continue
		}
		if now[kind] = bias; math.Abs(bias-r.Declared.Bias[kind]) <= limit {
			now[kind] = r.Declared.Bias[kind]
		}
		for i := range r.Passes {
			if p := &r.Passes[i]; p.RateSigmas[kind] > 0 && math.Abs(p.Rates[kind]-bias) < math.Abs(p.Rates[kind]-was[kind]) {
				since = min(since, p.Time)
			}
		}
	}
	if now != was {
		r.begin(min(since, r.Sampled)).Rates = now
	}
	return since
}
