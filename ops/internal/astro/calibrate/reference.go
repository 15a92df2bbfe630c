package calibrate

import (
	"math"

	"orbpipe/ops/internal/astro/estimate"
	"orbpipe/ops/internal/astro/orbit"
	"orbpipe/ops/internal/astro/parameter"
	"orbpipe/ops/internal/astro/tuning"
	"orbpipe/ops/internal/astro/vec"
)

// Reference is an object's state during a tracklet, from other data than the stations'.
type Reference struct {
	State orbit.State
	// Covariance is zero where the reference states none.
	Covariance vec.M6
}

// prior gives the reference as an estimate, with a further error of so many km on each axis.
func (r *Reference) prior(m *estimate.Model, extra float64) (estimate.Estimate, error) {
	c := estimate.Covariance{State: r.Covariance}
	rate := r.State.Velocity.Norm() / r.State.Position.Norm()
	for i := range 3 {
		c.State[i][i] += extra * extra
		c.State[3+i][3+i] += extra * extra * rate * rate
	}
	return m.Prior(r.State, parameter.Values{}, &c)
}

// compare adds the evidence of the passes that have a reference. The object has so many of them in all.
//
// A precise reference settles its passes. A rough one's errors last from pass to pass, so the whole object counts as
// one, and its passes go on to be fitted to each other.
func (r *round) compare(passes []*pass, referenced int, evidence *Evidence) {
	var own []*pass
	var observations []*estimate.Biased
	for _, p := range passes {
		if p.reference == nil {
			continue
		}
		prior, err := p.reference.prior(&r.model, tuning.PreciseReference)
		if err != nil {
			continue
		}
		if o, err := r.observe(p, estimate.Resume(&prior)); err == nil {
			own, observations = append(own, p), append(observations, o)
		}
	}
	extra := r.likeliestError(own, observations)
	for i, p := range own {
		prior, err := p.reference.prior(&r.model, extra)
		if err != nil {
			continue
		}
		arc, err := r.model.Extend(estimate.Resume(&prior), observations[i].Observation)
		if err != nil {
			continue
		}
		c, weight := &p.reference.Covariance, 1.0
		if p.settled = math.Sqrt(extra*extra+(c[0][0]+c[1][1]+c[2][2])/3) <= tuning.PreciseReference; !p.settled {
			weight /= float64(referenced)
		}
		record(evidence, arc, own[i:i+1], observations[i:i+1], true, weight)
	}
}

// likeliestError gives the error of the references, in km beyond what they state, that best explains the passes.
func (r *round) likeliestError(passes []*pass, observations []*estimate.Biased) (best float64) {
	least := math.Inf(1)
	for extra := tuning.LeastReferenceError; extra < tuning.MostReferenceError; extra *= 3 {
		var cost float64
		var misses int
		for i, p := range passes {
			match := r.match(p.reference, extra, observations[i])
			if match.ChiSquare > tuning.TrackGate {
				misses++
			}
			// A pass of another object costs the same at any error.
			if !math.IsInf(match.Cost, 1) {
				cost += match.Cost - max(0, match.ChiSquare-tuning.TrackGate)
			}
		}
		if cost < least && 2*misses <= len(passes) {
			best, least = extra, cost
		}
	}
	return max(best, tuning.LeastReferenceError)
}

func (r *round) match(reference *Reference, extra float64, o *estimate.Biased) estimate.Match {
	prior, err := reference.prior(&r.model, extra)
	if err != nil {
		return estimate.Match{ChiSquare: math.Inf(1), Cost: math.Inf(1)}
	}
	f := r.model.Forecast(&prior)
	defer f.Close()
	match, _ := f.Distance(o.Observation) // it is infinite then
	return match
}
