package estimate

import (
	"math"

	"orbpipe/ops/internal/astro/measure"
	"orbpipe/ops/internal/astro/orbit"
	"orbpipe/ops/internal/astro/vec"
)

// The places of a station's biases: one for each kind of measurement, and then its clock.
const (
	Clock       = int(measure.MaxKinds)
	StationSize = Clock + 1
)

// Biases holds a number for each of a station's biases, in km, radians and seconds.
type Biases [StationSize]float64

// The lasting biases are those of the range, the two angles and the clock. That of a rate is taken to last for a pass.
const (
	LastingClock  = int(measure.PositionKinds)
	LastingBiases = LastingClock + 1
)

// Lasting holds a number for each of a station's lasting biases, in km, radians and seconds.
type Lasting [LastingBiases]float64

// LastingOf gives a station's lasting biases and their sigmas.
func LastingOf(s *measure.Station) (values, sigmas Lasting) {
	copy(values[:], s.Bias[:LastingClock])
	copy(sigmas[:], s.BiasSigma[:LastingClock])
	values[LastingClock], sigmas[LastingClock] = s.TimeBias, s.TimeBiasSigma
	return values, sigmas
}

// effect is what a unit of bias, beyond that which was allowed for, adds to the right side of an observation's equations.
type effect = vec.V6

// lasting is how an observation depends on its station's lasting biases.
type lasting struct {
	// era, applied, sigmas and sharedClock are the station's when the tracklet was reduced.
	era             int
	applied, sigmas Lasting
	sharedClock     float64
	effects         [biasLevels][LastingBiases]effect
}

// lastingOf gives nil for a station whose biases are known exactly, and are not watched.
func lastingOf(s *measure.Station) *lasting {
	applied, sigmas := LastingOf(s)
	if sigmas == (Lasting{}) && s.Era == 0 {
		return nil
	}
	return &lasting{era: s.Era, applied: applied, sigmas: sigmas, sharedClock: s.SharedTimeSigma}
}

// Biased is an observation with the effects of all of its station's biases, and what it shows of them by itself.
type Biased struct {
	*Observation
	effects [biasLevels][StationSize]effect
	// within are equations in the biases that no orbit affects, as when range rates disagree with ranges.
	within [biasLevels][]equation
}

// WithBiases gives the Biased of a tracklet's observation.
func (m *Model) WithBiases(t Tracklet, o *Observation) (*Biased, error) {
	rows, err := m.linearize(&t, o.State, 0)
	if err != nil {
		return nil, err
	}
	b := &Biased{Observation: o}
	reduceLevels(&t, rows, withAll, func(level int, r *reduction) {
		for bias := range StationSize {
			b.effects[level][bias] = r.effectOf(columnOf(bias))
		}
		b.within[level] = r.within()
	})
	return b, nil
}

// within gives the equations in the biases alone, and spoils the reduction. It skips a bias of which the orbit and the
// others leave next to nothing.
func (r *reduction) within() (kept []equation) {
	const leastShare = 1e-3
	for j := firstParameter; j < r.size; j++ {
		e, absorbed := r.rows[j], r.effectOf(j)
		if square(e.partials[j]) > leastShare*absorbed.Dot(&absorbed) {
			kept = append(kept, e)
		} else {
			e.partials[j] = 0
			r.add(e)
		}
	}
	return kept
}

// RateBiases gives the bias of each kind of rate that a tracklet shows by itself, by how those disagree with its
// positions. The state must be near its own orbit. A sigma is zero where it shows none.
func (m *Model) RateBiases(t Tracklet, about orbit.State) (values, sigmas measure.Values) {
	b, err := m.WithBiases(t, &Observation{State: about})
	if err != nil {
		return values, sigmas
	}
	for kind := measure.PositionKinds; kind < t.Station.Kinds(); kind++ {
		var weight, sum float64
		for _, e := range b.within[0] {
			partial := e.partials[columnOf(int(kind))]
			weight, sum = weight+square(partial), sum+partial*e.residual
		}
		if weight > 0 && !math.IsNaN(sum/weight) {
			values[kind], sigmas[kind] = t.Station.Bias[kind]+sum/weight, 1/math.Sqrt(weight)
		}
	}
	return values, sigmas
}
