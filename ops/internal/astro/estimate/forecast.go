package estimate

import (
	"cmp"
	"math"
	"slices"

	"orbpipe/ops/internal/astro/orbit"
	"orbpipe/ops/internal/astro/tuning"
	"orbpipe/pipe"
)

// Forecast predicts one estimate to many times, earlier or later, and integrates only once.
// It holds some 300 kB for each day that it spans, and is not safe for concurrent use.
type Forecast struct {
	from   Estimate
	path   *path
	recent *RecentPaths
	err    error
	bridge bridge // that of its legs
}

// Forecast starts from an estimate. Close lets the next one reuse its memory.
func (m *Model) Forecast(e *Estimate) *Forecast {
	f, coarse, found := &Forecast{from: *e, recent: m.Recent}, !e.periodKnown(), false
	if m.Recent == nil {
		f.path = paths.Get().(*path)
	} else {
		f.path, found = m.Recent.take(origin{e.Epoch, e.Mean, e.Retrograde, coarse})
		f.path.keep = recentSteps
	}
	if found {
		_, f.path.sigmas = e.Values()
	} else {
		f.err = f.path.start(m, e, coarse, true)
	}
	return f
}

// Close ends the forecast's use.
func (f *Forecast) Close() {
	if f.recent == nil {
		paths.Put(f.path)
	} else if f.err == nil {
		f.recent.keep(f.path)
	}
	f.path = nil
}

// At gives the prediction for t, with process noise. The error may be a *propagator.ReentryError.
func (f *Forecast) At(t pipe.Time) (Estimate, error) {
	if f.err != nil {
		return Estimate{}, f.err
	}
	l, err := f.leg(t, 0)
	if err != nil {
		return Estimate{}, err
	}
	predicted := l.predict(&f.from, t, f.from.Noise)
	predicted.considered = l.carried(f.from.considered)
	return predicted, nil
}

func (f *Forecast) leg(t pipe.Time, lead float64) (leg, error) {
	l, err := f.path.leg(t, lead)
	l.bridge = f.bridge
	return l, err
}

// Predict gives an estimate at one other time, with process noise.
func (m *Model) Predict(e *Estimate, t pipe.Time) (Estimate, error) {
	f := m.Forecast(e)
	defer f.Close()
	return f.At(t)
}

// Match is how an observation lies to a prediction.
type Match struct {
	// ChiSquare is the squared Mahalanobis distance. For the object's own tracklets its mean is their
	// DegreesOfFreedom.
	ChiSquare float64
	// Cost is −2 ln of the likelihood, but for a constant of the observation. Unlike ChiSquare it does not favour an
	// uncertain prediction, so it is the one by which to compare objects.
	Cost float64
	// Lead is by how many seconds the observation is ahead of the prediction. It may be several revolutions.
	Lead float64
}

// Distance compares an observation with the prediction for its time, along the curve of the orbit, and with the
// count of revolutions that suits it best. Where none does, ChiSquare and Cost are infinite.
func (f *Forecast) Distance(o *Observation) (Match, error) {
	found, err := f.hypotheses(o)
	if len(found) == 0 {
		return Match{ChiSquare: math.Inf(1), Cost: math.Inf(1)}, err
	}
	return found[0].Match, nil
}

// hypothesis is one count of revolutions by which the object may have come to an observation.
type hypothesis struct {
	Match
	leg leg
	end Estimate // updated with the observation
}

// maxRevolutions is how many revolutions are tried on each side of the predicted count.
const maxRevolutions = 12

// hypotheses tries each count of revolutions that the prediction allows. The best comes first.
func (f *Forecast) hypotheses(o *Observation) (found []hypothesis, err error) {
	predicted, err := f.At(o.State.Epoch)
	if err != nil {
		return nil, err
	}
	period := 2 * math.Pi / predicted.Mean[motion]
	reach := tuning.SearchSigmas * predicted.sigma(longitude) / predicted.Mean[motion]
	nearest, err := f.path.lead(o.State.Epoch, o.State.Position, 0)
	if err != nil {
		return nil, err
	}
	turns := int(min(reach/period+0.5, maxRevolutions))
	for turn := -turns; turn <= turns; turn++ {
		lead := nearest + float64(turn)*period
		if turn != 0 {
			if math.Abs(lead) > reach {
				continue
			}
			lead, err = f.path.lead(o.State.Epoch, o.State.Position, lead)
			if err != nil {
				continue
			}
		}
		if h, err := f.hypothesize(o, lead); err == nil {
			found = append(found, h)
		}
	}
	slices.SortFunc(found, func(a, b hypothesis) int { return cmp.Compare(a.ChiSquare, b.ChiSquare) })
	return found, nil
}

func (f *Forecast) hypothesize(o *Observation, lead float64) (h hypothesis, err error) {
	if h.leg, err = f.leg(o.State.Epoch, lead); err != nil {
		return h, err
	}
	predicted := h.leg.predict(&f.from, o.State.Epoch, f.from.Noise)
	guess, err := f.path.at(o.State.Epoch.Add(seconds(lead)), predicted.Mean[longitude]+lead*predicted.Mean[motion])
	if err != nil {
		return h, err
	}
	f.allowForCurvature(&predicted)
	posterior, fit, err := iteratedUpdate(&predicted, o, guess)
	h.Match, h.end = Match{ChiSquare: fit.chiSquare, Cost: fit.cost, Lead: lead}, posterior
	return h, err
}

// allowForCurvature inflates a prediction by the terms of second order in its initial errors.
func (f *Forecast) allowForCurvature(predicted *Estimate) {
	const j2 = 1e-3
	e := &f.from
	share := e.sigma(motion)/e.Mean[motion] + e.sigma(orbit.EccentricityX) + e.sigma(orbit.EccentricityY)
	sigma := share * (2*j2*(1+predicted.sigma(longitude)) + 0.3*share)
	more := diagonal(e.size(), Vector{sigma * predicted.Mean[motion], sigma, sigma, sigma, sigma, sigma})
	predicted.inflate(&more)
}
