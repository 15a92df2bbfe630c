package iod

import (
	"fmt"
	"math"

	"orbpipe/ops/internal/astro/earth"
	"orbpipe/ops/internal/astro/measure"
	"orbpipe/ops/internal/astro/orbit"
	"orbpipe/ops/internal/astro/tuning"
	"orbpipe/ops/internal/astro/vec"
)

const polarRadius = earth.EquatorialRadius * (1 - earth.Flattening)

// assess gives the result of the system as it was last solved, with its covariance and verdict.
func (f *fitter) assess(state orbit.State, how outcome) Result {
	s := &f.system
	stats := s.statistics()
	// This is the sandwich covariance: a kind that is noisier than its sigma keeps its weight, but adds its real noise.
	var noise vec.M6
	var count, squares float64
	for kind := range s.station.Kinds() {
		noise.Accumulate(stats[kind].effectiveVariance(), &s.normals[kind])
		count, squares = count+stats[kind].count, squares+stats[kind].squares
	}
	r := Result{Verdict: Poor, State: state, RMS: math.Sqrt(squares / count)}
	s.allowForRuns(&stats, &noise)
	s.allowForZenith(&stats, &noise)
	r.Covariance, r.Consider = s.covariance.Sandwich(&noise), s.biasCovariance()
	if !(r.RMS+r.Covariance[0][0] < math.MaxFloat64) {
		return failure("no orbit fits the detections")
	}
	r.Reason = impossibility(state, &r.Covariance)
	r.impossible = r.Reason != ""
	used, misfit := s.usedCount(), s.misfit(&stats)
	switch {
	case r.impossible:
	case 3*used < 2*len(s.points):
		r.Reason = fmt.Sprintf("only %d of %d detections fit one orbit", used, len(s.points))
	case misfit != "":
		r.Reason = misfit
	case how != converged:
		r.Reason = "the fit does not converge"
	case count < 3*minDetections:
		r.Reason = "too few measurements are left to check the orbit"
	default:
		r.Reason = uncertainty(state, &r.Covariance)
	}
	if r.Reason == "" {
		r.Verdict = Good
	}
	return r
}

// misfit names the kind whose residuals are most out of bounds, if any are.
func (s *system) misfit(stats *[measure.MaxKinds]statistics) (reason string) {
	worst := 1.0
	for kind := range s.station.Kinds() {
		t := &stats[kind]
		if t.count == 0 {
			continue
		}
		const chance = 5 // what a very few residuals may add to their squares by luck
		scatter := math.Sqrt(max(0, t.squares-chance) / max(t.degreesOfFreedom, 1))
		// Noise leaves neighbouring residuals unrelated; a wrong model does not.
		drift := math.Sqrt(max(0, t.neighbours-2*t.squares/math.Sqrt(t.count)) / t.count)
		if excess := max(scatter/tuning.MaxScatter, drift/tuning.MaxTrend); excess > worst {
			name := s.station.Definition(kind).Column
			worst, reason = excess, fmt.Sprintf("the %s residuals are %.1f times their sigma", name, math.Sqrt(t.excess()))
		}
	}
	return reason
}

// impossibility says why no satellite can be on an orbit, if that is so beyond its uncertainty.
func impossibility(state orbit.State, covariance *vec.M6) string {
	switch {
	case state.Position.Norm() > sphereOfInfluence:
		return fmt.Sprintf("the object is %.3g km away: too far to orbit the Earth", state.Position.Norm())
	case state.Energy() > tuning.ImpossibleSigmas*sigmaOf(orbit.State.Energy, state, covariance):
		return fmt.Sprintf("the orbit is unbound: its speed is %.1f km/s", state.Velocity.Norm())
	case polarRadius-state.PerigeeRadius() > tuning.ImpossibleSigmas*sigmaOf(orbit.State.PerigeeRadius, state, covariance):
		depth := orbit.EarthRadius - state.PerigeeRadius()
		return fmt.Sprintf("the orbit runs through the Earth: its perigee is %.0f km below the ground", depth)
	}
	return ""
}

// uncertainty gives a reason if the velocity is too uncertain for the orbit to be of use.
func uncertainty(state orbit.State, covariance *vec.M6) string {
	sigma := math.Sqrt(covariance[3][3] + covariance[4][4] + covariance[5][5])
	if sigma <= tuning.MaxVelocitySigma*circularSpeed(state.Position.Norm()) {
		return ""
	}
	return fmt.Sprintf("the arc is too short: the velocity is uncertain by %.2g km/s", sigma)
}

// sigmaOf gives the standard deviation of a function of the state, to first order.
func sigmaOf(quantity func(orbit.State) float64, state orbit.State, covariance *vec.M6) float64 {
	const step = 1e-6
	var gradient vec.V6
	for i := range gradient {
		var change vec.V6
		change[i] = step
		position, velocity := change.Split()
		moved := orbit.State{Position: state.Position.Add(position), Velocity: state.Velocity.Add(velocity)}
		gradient[i] = (quantity(moved) - quantity(state)) / step
	}
	return math.Sqrt(covariance.Quadratic(&gradient))
}
