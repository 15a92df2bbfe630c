// Package linearize gives the residuals and partial derivatives of a tracklet's measurements about a reference orbit.
// Initial orbit determination, least squares and both filters take their equations from it.
package linearize

import (
	"math"
	"time"

	"orbpipe/ops/internal/astro/earth"
	"orbpipe/ops/internal/astro/force"
	"orbpipe/ops/internal/astro/measure"
	"orbpipe/ops/internal/astro/orbit"
	"orbpipe/ops/internal/astro/propagator"
	"orbpipe/ops/internal/astro/vec"
)

// Row is the equation of one measurement. Partials and Residual are divided by Sigma.
type Row struct {
	// Partials are by the GCRF state at the reference orbit's epoch.
	Partials vec.V6
	// Residual is observed minus computed.
	Residual float64
	// Sigma is in the units of package measure.
	Sigma float64
	Kind  measure.Kind
}

// Options tune a linearisation. The zero value is sound.
type Options struct {
	// ModelError is that of the model, and ReferenceError that of the reference orbit, in km. A singular kind's sigma
	// is widened by the first's effect, and by the second-order effect of the second.
	ModelError, ReferenceError float64
	// IgnoreReentry is that of propagator.Options.
	IgnoreReentry bool
}

// Linearizer linearises one tracklet at a time, and keeps its memory for the next. The zero value is ready.
type Linearizer struct {
	options    Options
	station    *measure.Station
	earth      *earth.Orientation
	path       propagator.Propagator
	transition propagator.Transition
	geometry   measure.Geometry
	rows       [measure.MaxKinds]Row
	// The gradient of each row by position, squared, in (unit/km)². It is zero for a rate.
	gradients [measure.MaxKinds]float64
	count     int
}

// Start sets the reference orbit for a station's detections, which are in time order.
func (l *Linearizer) Start(
	model force.Model, about orbit.State, station *measure.Station, detections []measure.Detection, options Options,
) {
	l.options, l.station, l.earth = options, station, model.Earth
	first, last := station.Reception(detections[0].Time), station.Reception(detections[len(detections)-1].Time)
	reach := max(about.Epoch.Sub(first), last.Sub(about.Epoch))
	l.path.Reset(model, about, propagator.Options{
		Transition: true, IgnoreReentry: options.IgnoreReentry, MaxStep: reach + time.Second,
	})
}

// Rows gives the equations of the values of a detection that the station fits. They last until the next call.
// The error says why the reference orbit does not reach the detection.
func (l *Linearizer) Rows(d *measure.Detection) ([]Row, error) {
	l.count = 0
	received := l.station.Reception(d.Time)
	state, err := l.path.Transition(received, &l.transition)
	if err != nil {
		return nil, err
	}
	g := &l.geometry
	g.Vantage = l.station.At(l.earth, received)
	g.Solve(state.Position, state.Velocity)
	for kind := range l.station.Kinds() {
		if !l.station.Fits(d, kind) {
			continue
		}
		definition, sigma := l.station.Definition(kind), l.station.Sigma[kind]
		byLine, byRate := definition.Partials(g)
		gradient := byLine.Dot(byLine)
		if definition.Singular {
			off := l.options.ReferenceError
			floor := l.options.ModelError*math.Sqrt(gradient) + off*off/definition.Linearity(g)
			sigma = math.Sqrt(sigma*sigma + floor*floor)
		}
		if byRate != (vec.V3{}) {
			gradient = 0
		}
		weight := 1 / sigma
		partials := g.ByState(byLine.Scale(weight), byRate.Scale(weight))
		r := &l.rows[l.count]
		r.Partials, r.Sigma, r.Kind = l.transition.State.ApplyTransposed(&partials), sigma, kind
		r.Residual = definition.Residual(d.Values[kind], g.Value(kind)) * weight
		l.gradients[l.count] = gradient
		l.count++
	}
	return l.rows[:l.count], nil
}

// Extent describes the latest Rows in km². The first result is the square of the largest miss in position that one of
// them shows. The second is the square of the step over which none gains a second-order error of a whole sigma.
func (l *Linearizer) Extent() (missSquared, linearSquared float64) {
	linearSquared = math.Inf(1)
	for i := range l.rows[:l.count] {
		r := &l.rows[i]
		if residual := r.Residual * r.Sigma; l.gradients[i] > 0 {
			missSquared = max(missSquared, residual*residual/l.gradients[i])
		}
		linearSquared = min(linearSquared, r.Sigma*l.station.Definition(r.Kind).Linearity(&l.geometry))
	}
	return missSquared, linearSquared
}
