package estimate

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"orbpipe/ops/internal/astro/iod"
	"orbpipe/ops/internal/astro/measure"
	"orbpipe/ops/internal/astro/tuning"
)

// Report is what came of one tracklet.
type Report struct {
	// Estimate is the object's orbit. It is nil where there is none yet.
	Estimate *Estimate
	// Reason says why the orbit should not be trusted, or why there is none.
	Reason string
	// Repeat says that the track had all of these detections before.
	Repeat bool
	// Used is how many detections went into the orbit, and RMS that of their residuals over their sigmas, or NaN.
	Used      int
	RMS       float64
	Residuals []Residual
	// Manoeuvres are those that this tracklet has settled.
	Manoeuvres []Manoeuvre
}

func leftOut(m *Model, in *arrival, predicted *Estimate, why error) Report {
	r := Report{Estimate: predicted, Reason: fmt.Sprintf("left out: %v", why), RMS: math.NaN()}
	if predicted != nil {
		in.Used = make([]bool, len(in.Detections))
		r.Residuals = m.residualsAt(&in.Tracklet, &predicted.Mean, predicted.Retrograde, 0)
	}
	return r
}

// residualsAt gives none where the orbit cannot be followed through the tracklet.
func (m *Model) residualsAt(t *Tracklet, x *Vector, retrograde bool, spread float64) []Residual {
	state, err := elementsOf(x, retrograde).State(t.Epoch())
	if err != nil {
		return nil
	}
	residuals, _ := m.residuals(t, state, spread)
	return residuals
}

// taken reports on a tracklet that has just gone into one of the track's arcs.
func (k *Track) taken(m *Model, in *arrival, a *Arc, doubt string) Report {
	r := Report{Estimate: &a.Estimate, Used: in.usedCount()}
	var spread float64
	if in.initial.Verdict != iod.Good {
		spread = a.Estimate.spread() // as ObserveAlong has weighed it
	}
	r.Residuals = m.residualsAt(&in.Tracklet, &a.fitted, a.Estimate.Retrograde, spread)
	var all meanSquare
	var kinds [measure.MaxKinds]meanSquare
	for _, residual := range r.Residuals {
		if residual.Used {
			all.add(residual.Value / residual.Sigma)
			kinds[residual.Kind].add(residual.Value / math.Hypot(residual.Sigma, residual.BiasSigma))
		}
	}
	r.RMS, r.Reason = all.rms(), cmp.Or(doubt, k.doubt())
	if a.NIS > tuning.ManoeuvreGate {
		const barely = "the tracklet fits only barely, at %.1f sigma: the object may have manoeuvred"
		r.Reason = cmp.Or(r.Reason, fmt.Sprintf(barely, math.Sqrt(a.NIS)))
	}
	equal := func(a, b measure.Detection) bool { return a.Equal(&b) }
	if distinct := len(slices.CompactFunc(slices.Clone(in.Detections), equal)); 3*r.Used < 2*distinct {
		r.Reason = cmp.Or(r.Reason, fmt.Sprintf("only %d of %d detections fit the orbit", r.Used, distinct))
	}
	limit := math.Hypot(tuning.MaxScatter, 2*tuning.PassBias[a.Estimate.Noise.Bias])
	for kind := range in.Station.Kinds() {
		// The RMS of few residuals can be larger by chance, so its limit is wider.
		if s := kinds[kind]; s.rms() > limit*(1+0.5/s.count) {
			name := in.Station.Definition(kind).Column
			r.Reason = cmp.Or(r.Reason, fmt.Sprintf("the %s residuals are %.1f times their sigma", name, s.rms()))
		}
	}
	return r
}

type meanSquare struct{ count, squares float64 }

func (s *meanSquare) add(x float64) { s.count, s.squares = s.count+1, s.squares+x*x }
func (s *meanSquare) rms() float64  { return math.Sqrt(s.squares / s.count) }

// doubt gives a reason not to trust the track itself, whatever its latest tracklet is like.
func (k *Track) doubt() string {
	switch {
	case k.suspicion.likely():
		return "the object seems to have manoeuvred; the next tracklet must confirm it"
	case k.misses > 0:
		return "recent tracklets did not fit the orbit"
	case len(k.arcs) > 1:
		return fmt.Sprintf("%d counts of revolutions fit the tracklets so far; this is the likeliest", len(k.arcs))
	}
	return ""
}

// unconfirmed gives the reason of a poor initial orbit, for as long as the track rests on little else.
func (k *Track) unconfirmed(initial *iod.Result) string {
	if a := k.arcs[0]; a.diffuse && !a.Estimate.periodKnown() && initial.Verdict == iod.Poor {
		return initial.Reason
	}
	return ""
}
