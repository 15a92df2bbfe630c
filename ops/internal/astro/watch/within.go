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

// noise gives the scatter of each kind within the latest passes, or zero where they are too few.
func (e *evidence) noise() (sigmas measure.Values) {
	for kind := range sigmas {
		var variances []float64
		for i := range e.Passes {
			if variance := e.Passes[i].Variances[kind]; variance > 0 {
				variances = append(variances, variance)
			}
		}
		if len(variances) >= leastPasses {
			sigmas[kind] = math.Sqrt(numeric.Median(variances))
		}
	}
	return sigmas
}

// loudness counts the loud passes of one kind: those that scatter by over tuning.NoiseFactor times the declared sigma.
// Weak echoes make many passes of a sound station loud, but only a fault makes all of them so.
type loudness struct {
	// Loud and Quiet count the passes before the run. They fade.
	Loud  float64 `json:"loud"`
	Quiet float64 `json:"quiet"`
	// Run counts the latest passes that were all loud. Since is the time of its first.
	Run   int       `json:"run"`
	Since pipe.Time `json:"since"`
}

func (l *loudness) add(t pipe.Time, loud bool) {
	const fading = 0.995
	if !loud {
		*l = loudness{Loud: fading*l.Loud + float64(l.Run), Quiet: fading*l.Quiet + 1}
		return
	}
	if l.Run == 0 {
		l.Since = t
	}
	l.Run++
}

// usual is the share of loud passes to expect. It is three in four for a new station.
func (l *loudness) usual() float64 { return (l.Loud + 3) / (l.Loud + l.Quiet + 4) }

// faulty tells whether the run, up to a time, is longer than chance or a cloud of small debris explains.
func (l *loudness) faulty(t pipe.Time) bool {
	byChance := math.Log(tuning.LoudRunChance) / math.Log(l.usual())
	return float64(l.Run) >= min(max(byChance, tuning.LeastLoudRun), tuning.MostLoudRun) && t.Sub(l.Since) >= tuning.CloudSpan
}

// quietShare gives the share of the latest passes whose scatter in one kind is within a limit.
func (e *evidence) quietShare(kind int, limit float64) float64 {
	var quiet, all float64
	for i := range e.Passes {
		if variance := e.Passes[i].Variances[kind]; variance > 0 {
			if all++; variance <= square(limit) {
				quiet++
			}
		}
	}
	return quiet / all
}

// judgeNoise takes a further pass. It raises the sigmas to a scatter that has grown, and puts back the declared ones when
// quiet passes are nearly as common as before.
func (h *hearing) judgeNoise(p *Pass) (since pipe.Time) {
	const nearly = 2.0 / 3
	was := h.spell().Noise
	now, since := was, pipe.Forever
	for kind, noise := range h.noise() {
		declared, l := h.Declared.Sigma[kind], &h.Loudness[kind]
		limit := tuning.NoiseFactor * declared
		switch {
		case p.Variances[kind] == 0:
		case was[kind] == declared:
			l.add(p.Time, p.Variances[kind] > square(limit))
			if l.faulty(p.Time) && noise > limit {
				now[kind], since, l.Run = noise, min(since, l.Since), 0
			}
		case noise == 0:
		case h.quietShare(kind, limit) >= nearly*(1-l.usual()):
			now[kind] = declared
		case noise > tuning.NoiseFactor*was[kind] || noise > limit && noise < was[kind]/tuning.NoiseFactor:
			now[kind] = noise
		}
	}
	if now != was {
		h.begin(min(since, h.Sampled)).Noise = now
	}
	return since
}

// rateBias gives that of one kind in the latest passes, and its sigma. That is infinite where they are too few.
func (e *evidence) rateBias(kind measure.Kind) (bias, sigma float64) {
	const medianSize, inefficiency = 0.6745, 1.25 // of a normal deviate; of a median beside a mean
	var values, sigmas []float64
	for i := range e.Passes {
		if p := &e.Passes[i]; p.RateSigmas[kind] > 0 {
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
func (h *hearing) judgeRates() (since pipe.Time) {
	was := h.spell().Rates
	now, since := was, pipe.Forever
	for kind := measure.PositionKinds; kind < h.Declared.Kinds(); kind++ {
		bias, sigma := h.rateBias(kind)
		limit := tuning.BiasGate*sigma + h.spell().Noise[kind]
		if math.Abs(bias-was[kind]) <= limit {
			continue
		}
		if now[kind] = bias; math.Abs(bias-h.Declared.Bias[kind]) <= limit {
			now[kind] = h.Declared.Bias[kind]
		}
		for i := range h.Passes {
			if p := &h.Passes[i]; p.RateSigmas[kind] > 0 && math.Abs(p.Rates[kind]-bias) < math.Abs(p.Rates[kind]-was[kind]) {
				since = min(since, p.Time)
			}
		}
	}
	if now != was {
		h.begin(min(since, h.Sampled)).Rates = now
	}
	return since
}
