package estimate

import (
	"math"

	"orbpipe/ops/internal/astro/orbit"
	"orbpipe/ops/internal/astro/parameter"
	"orbpipe/ops/internal/astro/tuning"
)

// Noise is the level of the errors that the models leave out. Nobody can state it beforehand for every object and
// radar, so each arc takes the level of maximum likelihood. The zero value is the least.
type Noise struct {
	// Force is an index into tuning.ForceScale, and Bias into tuning.PassBias.
	Force, Bias uint8
}

const forceLevels, biasLevels = len(tuning.ForceScale), len(tuning.PassBias)

func (n Noise) valid() bool { return int(n.Force) < forceLevels && int(n.Bias) < biasLevels }

// noiseCosts holds −2 ln of each level's probability, less that of the likeliest.
type noiseCosts [forceLevels][biasLevels]float64

// priorNoiseCosts favours little noise.
func priorNoiseCosts() (costs noiseCosts) {
	for f := range costs {
		for b := range costs[f] {
			costs[f][b] = float64(f + b)
		}
	}
	return costs
}

// add takes in the evidence of one tracklet. Older evidence fades, since the air and the radars change.
func (c *noiseCosts) add(evidence *noiseCosts) {
	least, prior := math.Inf(1), priorNoiseCosts()
	for f := range c {
		for b := range c[f] {
			c[f][b] = tuning.NoiseMemory*c[f][b] + (1-tuning.NoiseMemory)*prior[f][b] + evidence[f][b]
			least = min(least, c[f][b])
		}
	}
	for f := range c {
		for b := range c[f] {
			c[f][b] = min(c[f][b]-least, tuning.MaxNoiseCost)
		}
	}
}

// Three Gauss-Legendre points on [0, 1] integrate the growth of the mean motion's and longitude's errors exactly.
var quadrature = [...]struct{ at, weight float64 }{
	{0.5 - math.Sqrt(0.15), 5. / 18}, {0.5, 8. / 18}, {0.5 + math.Sqrt(0.15), 5. / 18},
}

// addProcessNoise adds the effect of a leg's unmodelled accelerations to the root of a covariance. The rates are those
// of Gauss's equations, averaged over a circular orbit.
func (l *leg) addProcessNoise(root *Matrix, parameters parameter.List, noise Noise) {
	rows := pile{to: root}
	l.pileProcessNoise(&rows, parameters, noise)
	rows.flush()
}

func (l *leg) pileProcessNoise(root *pile, parameters parameter.List, noise Noise) {
	span := math.Abs(l.span)
	if span == 0 {
		return
	}
	n, scale := l.to[motion], tuning.ForceScale[noise.Force]
	speed := n * semiMajorAxis(n)

	// Accelerations are divided by the speed from here on. The parameters' jitter acts as one along the track.
	var jitter float64
	for i := range parameters {
		process, size := parameters[i].Process, math.Sqrt(scale)*l.noiseSize[i]
		jitter = math.Hypot(jitter, size*process.Jitter*l.motionRate[i]/(3*n))
		drift := size * process.Drift
		if process.Switched {
			drift = math.Hypot(drift, l.bridge.thrust/math.Sqrt(span))
		}
		l.addDrift(root, i, process, drift)
	}
	burn := l.bridge.burn / math.Sqrt(span) / speed
	along := norm(tuning.SecularScale[noise.Force]*tuning.SecularNoise/speed, jitter, burn)
	for _, point := range quadrature {
		impulse := 3 * n * along * math.Sqrt(point.weight*span)
		root.addRow(Vector{motion: impulse, longitude: impulse * point.at * l.span})
	}
	growth, perSpeed := math.Sqrt(span), scale/speed
	shape := growth * math.Sqrt2 * norm(perSpeed*tuning.InPlaneNoise, jitter, burn)
	tilt := growth * norm(perSpeed*tuning.CrossTrackNoise, jitter/10, math.Hypot(burn, l.bridge.across/math.Sqrt(span)/speed)) *
		(1 + square(l.to[orbit.InclinationX]) + square(l.to[orbit.InclinationY])) / math.Sqrt(8)
	root.addRow(Vector{orbit.EccentricityX: shape})
	root.addRow(Vector{orbit.EccentricityY: shape})
	root.addRow(Vector{orbit.InclinationX: tilt})
	root.addRow(Vector{orbit.InclinationY: tilt})
	root.addRow(Vector{longitude: 2 * growth * math.Hypot(perSpeed*tuning.SecularNoise, burn)})
}

func norm(a, b, c float64) float64 { return math.Sqrt(a*a + b*b + c*c) }

// addDrift adds the wandering of the i-th parameter, and its effect on the mean motion and the longitude.
func (l *leg) addDrift(root *pile, i int, process parameter.Process, drift float64) {
	span := math.Abs(l.span)
	// From and to count back from the leg's end. A Gauss-Markov process needs short panels only near there.
	for from, to := 0.0, span; drift != 0 && from < span; from = to {
		if process.TimeConstant > 0 {
			to = min(span, 2*from+process.TimeConstant)
		}
		for _, point := range quadrature {
			left := math.Copysign(from+point.at*(to-from), l.span)
			change := drift * math.Sqrt(point.weight*(to-from))
			first, second := process.Integrals(left)
			row := Vector{motion: change * l.motionRate[i] * first, longitude: change * l.motionRate[i] * second}
			row[firstParameter+i] = change * process.Memory(left)
			root.addRow(row)
		}
	}
}
