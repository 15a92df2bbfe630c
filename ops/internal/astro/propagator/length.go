package propagator

import (
	"math"

	"orbpipe/ops/internal/astro/orbit"
)

// Limits on the length of a step, in seconds.
const (
	shortestStep = 1e-3
	longestStep  = 86400
)

// boundedLength gives the seconds to try for a step: those wanted, or fewer where the field or the options need that.
// A first step wants 0.
func (p *Propagator) boundedLength(start motion, direction, wanted float64) float64 {
	distance, speedSquared := start.position.Norm(), start.velocity.Dot(start.velocity)
	// radianAt gives the time in which the object turns by about a radian, where it has fallen to r.
	radianAt := func(r float64) float64 {
		return r / math.Sqrt(max(speedSquared+2*orbit.Mu*(1/r-1/distance), orbit.Mu/r))
	}
	if wanted == 0 {
		wanted = radianAt(distance) / 2
	}
	length := min(wanted, longestStep)
	if p.options.MaxStep > 0 {
		length = min(length, max(p.options.MaxStep.Seconds(), shortestStep))
	}
	// The field is roughest at the step's lowest point, which depends on its length.
	sinking := max(-direction*start.position.Dot(start.velocity)/distance, 0)
	for {
		lowest := max(distance-sinking*length, min(distance, orbit.EarthRadius))
		allowed := radianAt(lowest) * p.widestArc(lowest)
		const shrink = 0.7
		if !(allowed < shrink*length && sinking > 0 && length > shortestStep) {
			return min(length, allowed)
		}
		length *= shrink
	}
}

// widestArc gives the angle in radians that a step may cover. Harmonics that are too fine for the nodes are aliased,
// which the error estimate cannot see.
//
// Fitted to circular orbits from 300 to 2,000 km in EGM2008, the error that degree n leaves after a day is a third of
// effect · exp(−fading·n) · (n·angle/aliased)^order. The degree that matters most is the highest that can reach the
// tolerance.
func (p *Propagator) widestArc(distance float64) float64 {
	const effect, aliased, order = 50, 42, 20 // km, radians of a harmonic's phase
	fading := max(math.Log(distance/orbit.EarthRadius), 1e-3)
	margin := math.Log(effect / p.model.Tolerance)
	degree := max(min(p.model.DegreeAt(distance), margin/fading), 1)
	return min(2, aliased/degree*math.Exp((fading*degree-margin)/order))
}
