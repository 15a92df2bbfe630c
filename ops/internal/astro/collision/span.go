package collision

import (
	"math"

	"orbpipe/ops/internal/astro/orbit"
)

// span is the times at which a collision belongs to this approach, cut into steps that hold one closest point at most.
type span struct {
	first, last float64
	steps       int
}

func (s span) time(step int) float64 {
	return s.first + (s.last-s.first)*float64(step)/float64(s.steps)
}

// span gives the time for which the errors can overlap, if that is short. Otherwise it runs between the instants at
// which the mean orbits are farthest apart, where the neighbouring approaches take over, and for a revolution at most.
func (e *Encounter) span(p *pair) span {
	const stepsInTurn, mostSteps = 64, 2000
	period, turn := math.Inf(1), math.Inf(1) // turn is the period of a circular orbit at the lower perigee
	var spread, rate float64
	for i := range p.bodies {
		elements := &p.bodies[i].mean.Elements
		own := 2 * math.Pi / elements[orbit.MeanMotion]
		eccentricity := math.Hypot(elements[orbit.EccentricityX], elements[orbit.EccentricityY])
		period, turn = min(period, own), min(turn, own*math.Pow(1-eccentricity, 1.5))
		for _, column := range e.Objects[i].Error {
			position, velocity := column.Split()
			spread, rate = spread+position.Dot(position), rate+velocity.Dot(velocity)
		}
	}
	step := max(turn/stepsInTurn, period/mostSteps)
	miss, velocity := relative(e.Objects[0].State, e.Objects[1].State)
	closest := -miss.Dot(velocity) / velocity.Dot(velocity)
	reach := (farthest*math.Sqrt(spread) + 5*p.radius) / (velocity.Norm() - farthest*math.Sqrt(rate))
	s := span{first: closest - 2*reach, last: closest + 2*reach}
	if !(reach > 0 && 2*reach+math.Abs(closest) < step) {
		s.first, s.last = p.farthestApart(-step, period), p.farthestApart(step, period)
	}
	s.steps = int(math.Ceil((s.last - s.first) / step))
	return s
}

// farthestApart walks from the epoch to the next maximum of the mean orbits' distance.
func (p *pair) farthestApart(step, limit float64) float64 {
	parting := func(t float64) float64 {
		path := path{p.bodies[0].mean, p.bodies[1].mean}
		return path.at(t).opening * step
	}
	before := parting(0)
	for t := step; math.Abs(t) < limit; t += step {
		now := parting(t)
		// Rounding can make the approach itself look like a maximum in the first step.
		if before > 0 && now <= 0 && t != step {
			return t - step*now/(now-before)
		}
		before = now
	}
	return math.Copysign(limit, step)
}

// path is two orbits, each known exactly.
type path [2]orbit.Equinoctial

// gap is how two objects stand. Opening is the distance times its rate.
type gap struct{ distance, speed, opening float64 }

// at gives NaNs unless both orbits are ellipses.
func (p *path) at(t float64) gap {
	first, firstErr := advanced(p[0], t).State(0)
	second, secondErr := advanced(p[1], t).State(0)
	if firstErr != nil || secondErr != nil {
		return gap{math.NaN(), math.NaN(), math.NaN()}
	}
	position, velocity := relative(first, second)
	return gap{position.Norm(), velocity.Norm(), position.Dot(velocity)}
}

// bracket holds a root of a rising function.
type bracket struct{ low, high, atLow, atHigh float64 }

// narrow calls f ever closer to the root, by the Illinois method, until f has had enough.
func (b *bracket) narrow(f func(t float64) (value float64, enough bool)) {
	var before float64
	for range 60 {
		t := b.low + (b.high-b.low)*b.atLow/(b.atLow-b.atHigh)
		value, enough := f(t)
		if enough || math.IsNaN(value) {
			return
		}
		if value*before > 0 {
			b.atLow, b.atHigh = b.atLow/2, b.atHigh/2
		}
		if before = value; value < 0 {
			b.low, b.atLow = t, value
		} else {
			b.high, b.atHigh = t, value
		}
	}
}
