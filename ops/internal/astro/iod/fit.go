package iod

import (
	"math"
	"slices"

	"orbpipe/ops/internal/astro/force"
	"orbpipe/ops/internal/astro/linearize"
	"orbpipe/ops/internal/astro/measure"
	"orbpipe/ops/internal/astro/orbit"
	"orbpipe/ops/internal/astro/propagator"
	"orbpipe/ops/internal/astro/tuning"
	"orbpipe/pipe"
)

const (
	// sampleSize is how many detections are fitted first, to find the orbit and its wild points.
	// That fit ends so near the answer that the other detections usually need only one linearisation.
	sampleSize = 33
	// minDetections is how many detections an orbit needs.
	minDetections = 3
	// sphereOfInfluence is the distance in km beyond which the Sun, not the Earth, holds an object.
	sphereOfInfluence = 1.5e6
)

// fitter fits one tracklet at a time, and keeps its memory for the next.
type fitter struct {
	station *measure.Station
	model   force.Model
	epoch   pipe.Time

	linearizer linearize.Linearizer
	system     system
	distinct   []measure.Detection
	origins    []int // where each of distinct is among the tracklet's detections
}

// fit runs from a robust start, through a fit of a sample, to a fit of every detection.
func (f *fitter) fit(detections []measure.Detection) Result {
	f.dropRepeats(detections)
	sample := Sample(f.distinct, sampleSize)
	located := positioned(sample)
	if len(located) < sampleSize/2 && len(sample) < len(f.distinct) {
		// Whole detections are rare here, so a sample may not determine the orbit.
		located, sample = Sample(positioned(f.distinct), sampleSize), f.distinct
	}
	if len(located) < minDetections {
		return tooFew(f.distinct, len(located))
	}
	fixes := make([]fix, len(located))
	for i := range located {
		fixes[i] = f.locate(&located[i])
	}
	begin, found := findStart(fixes)
	if !found {
		return failure("no orbit runs through the detections")
	}

	state := begin.state.TwoBody(f.epoch)
	f.linearize(sample, state, begin.tolerance/6)
	f.system.useWithin(begin.tolerance)
	state, outcome := f.iterate(sample, state)
	if outcome != diverged && len(sample) < len(f.distinct) {
		f.linearize(f.distinct, state, 0)
		f.system.useExpected()
		state, outcome = f.iterate(f.distinct, state)
	}
	if outcome == diverged {
		if begin.state.Position.Norm() < polarRadius+propagator.ReentryHeight+25 {
			return failure("the detections lie too low for an orbit")
		}
		return failure("no orbit fits the detections")
	}

	result := f.assess(state, outcome)
	result.Used = make([]bool, len(detections))
	for i, origin := range f.origins {
		result.Used[origin] = f.system.points[i].used
	}
	return result
}

func tooFew(detections []measure.Detection, located int) Result {
	for kind := range measure.PositionKinds {
		if !slices.ContainsFunc(detections, func(d measure.Detection) bool { return d.Has(kind) }) {
			return failure("no detection has its %s", kind)
		}
	}
	return failure("an orbit needs range and angles at %d instants or more; there are %d", minDetections, located)
}

// dropRepeats drops detections that are repeated, or have nothing to fit. A repeat would shrink the covariance.
func (f *fitter) dropRepeats(detections []measure.Detection) {
	// Comparing with only so many of one instant keeps the cost linear whatever the input.
	const lookBack = 16
	f.distinct, f.origins = f.distinct[:0], f.origins[:0]
	for i := range detections {
		d, keep := &detections[i], false
		for kind := range f.station.Kinds() {
			keep = keep || f.station.Fits(d, kind)
		}
		for j := i - 1; keep && j >= max(0, i-lookBack) && detections[j].Time == d.Time; j-- {
			keep = !d.Equal(&detections[j])
		}
		if keep {
			f.distinct, f.origins = append(f.distinct, *d), append(f.origins, i)
		}
	}
}

// outcome is how an iteration ended.
type outcome uint8

const (
	diverged outcome = iota
	unconverged
	converged
)

// iterate is Gauss-Newton. The system must be linearised about the state, with a first choice of points.
func (f *fitter) iterate(detections []measure.Detection, state orbit.State) (orbit.State, outcome) {
	const most, editing = 14, 9 // the last rounds do not edit, so that the choice of points cannot oscillate
	first, last := f.station.Reception(detections[0].Time), f.station.Reception(detections[len(detections)-1].Time)
	reach := max(f.epoch.Sub(first).Seconds(), last.Sub(f.epoch).Seconds(), 10)
	for round := 1; ; round++ {
		if !f.system.solve() {
			return state, diverged
		}
		if round <= editing {
			f.system.editWildPoints()
		}
		position, velocity := f.system.correction.Split()
		state.Position, state.Velocity = state.Position.Add(position), state.Velocity.Add(velocity)
		moved := position.Norm() + reach*velocity.Norm()
		switch {
		case !finite(state):
			return state, diverged
		case max(moved, f.system.referenceError) <= f.system.linearWithin():
			return state, converged
		case round == most:
			return state, unconverged
		}
		// The next step is far shorter than this one.
		f.linearize(detections, state, moved/10)
	}
}

// linearize fills the system with the equations about a state that may be referenceError km off.
// Points keep their places, and whether they are used.
func (f *fitter) linearize(detections []measure.Detection, state orbit.State, referenceError float64) {
	// neglected is the share of a sigma that a step's second-order effect may have.
	const neglected = 0.01
	options := linearize.Options{ModelError: tuning.PassModelError, ReferenceError: referenceError}
	f.linearizer.Start(f.model, state, f.station, detections, options)
	s := &f.system
	s.station, s.rows, s.referenceError = f.station, s.rows[:0], referenceError
	s.points = slices.Grow(s.points[:0], len(detections))[:len(detections)]
	for i := range detections {
		p := &s.points[i]
		p.first, p.missSquared = len(s.rows), math.Inf(1)
		rows, err := f.linearizer.Rows(&detections[i])
		if err == nil {
			p.missSquared, p.linearSquared = f.linearizer.Extent()
			p.linearSquared *= neglected
		}
		for j := range rows {
			r := &rows[j]
			s.rows = append(s.rows, row{partials: r.Partials, prefit: r.Residual, sigma: r.Sigma, kind: r.Kind})
		}
		p.end = len(s.rows)
		p.used = p.used && p.end > p.first
	}
}
