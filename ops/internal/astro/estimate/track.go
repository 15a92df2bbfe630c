package estimate

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"orbpipe/ops/internal/astro/iod"
	"orbpipe/ops/internal/astro/measure"
	"orbpipe/ops/internal/astro/parameter"
	"orbpipe/ops/internal/astro/tuning"
)

// Track follows one object through the tracklets that are said to be its own. The zero value knows nothing yet.
type Track struct {
	// arcs has one arc, or one for each count of revolutions that still fits, the best first.
	arcs []*Arc
	// other is the orbit of the tracklets that did not fit or, after a restart, the one that was given up.
	other     []*Arc
	suspicion suspicion
	misses    int         // tracklets that did not fit, less those since that did
	recent    []signature // of the latest tracklets
}

// Follow gives a track that begins with a prior.
func Follow(prior *Estimate) Track { return Track{arcs: []*Arc{Resume(prior)}} }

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

const (
	// LongestGap is the time beyond which an orbit is not carried to a tracklet.
	LongestGap = 60 * 24 * time.Hour
	// maxMisses is how many tracklets in a row, which fit neither the orbit nor each other, make an object lost.
	maxMisses = 3
	// remembered is how many of the latest tracklets are known again if they are repeated.
	remembered = 64
)

var errLongGap = errors.New("the orbit is more than 60 days from the tracklet")

// arrival is a tracklet with its initial orbit.
type arrival struct {
	Tracklet
	initial *iod.Result
	alone   *Observation // reduced about that orbit; nil where there is none
	reduced *Observation // that which extend last tried, or nil
}

// Add takes a tracklet with its initial orbit, whatever the verdict on that. Detections that it has had are left out.
func (k *Track) Add(m *Model, t Tracklet, initial *iod.Result) Report {
	signature := t.signature()
	if k.restsOnPartOf(&signature) {
		*k = Track{}
	}
	fresh := k.withoutRepeats(t.Detections, &signature)
	if len(fresh) == 0 {
		reason := cmp.Or(k.doubt(), k.unconfirmed(initial))
		return Report{Estimate: &k.likeliest().Estimate, Reason: reason, Repeat: true, RMS: math.NaN()}
	}
	if len(fresh) < len(t.Detections) {
		rest := iod.NewSolver(m.Force).Solve(iod.MethodFit, t.Station, fresh)
		t.Detections, initial = fresh, &rest
	}
	in := &arrival{Tracklet: t, initial: initial}
	in.Used = initial.Used
	if initial.Verdict != iod.Failed {
		in.alone, _ = m.Observe(in.Tracklet, initial.State) // without one it is placed by the prediction
	}
	report := k.add(m, in)
	if len(k.arcs) == 1 && k.suspicion.arc == nil {
		report.Manoeuvres, k.arcs[0] = m.Manoeuvres(k.arcs[0])
	}
	if len(k.arcs) > 0 && (report.Used > 0 || initial.Verdict == iod.Good) {
		k.recent = append(k.recent[max(0, len(k.recent)+1-remembered):], signature)
	}
	return report
}

func (k *Track) add(m *Model, in *arrival) Report {
	if len(k.arcs) == 0 {
		k.arcs = in.begin(m)
		if k.arcs == nil {
			reason := cmp.Or(in.initial.Reason, "the tracklet alone gives no bound orbit")
			return Report{Reason: reason, RMS: math.NaN()}
		}
		return k.taken(m, in, k.arcs[0], in.initial.Reason)
	}
	arcs, misfit := in.extend(m, k.arcs)
	k.weighBurn(m, in, arcs)
	switch {
	case k.suspicion.confirmed():
		k.arcs, k.other, k.misses, k.suspicion = []*Arc{k.suspicion.arc}, nil, 0, suspicion{}
		return k.taken(m, in, k.arcs[0], "")
	case misfit == nil:
		k.arcs, k.other, k.misses = arcs, nil, max(0, k.misses-1)
		return k.taken(m, in, k.likeliest(), k.unconfirmed(in.initial))
	}
	return k.miss(m, in, misfit)
}

// weighBurn lets the tracklet speak for or against a burn. Arcs are the track's with it, or nil if it did not fit.
func (k *Track) weighBurn(m *Model, in *arrival, arcs []*Arc) {
	var plain *Arc
	if len(arcs) > 0 {
		plain = arcs[0]
	}
	if in.reduced == nil || len(k.arcs) > 1 {
		k.suspicion = suspicion{}
		return
	}
	k.suspicion.weigh(m, in.reduced, k.arcs[0], plain)
}

// likeliest gives the arc to report.
func (k *Track) likeliest() *Arc {
	if k.suspicion.likely() {
		return k.suspicion.arc
	}
	return k.arcs[0]
}

// miss deals with a tracklet that does not fit the orbit. Either of the two may be at fault, so a rival orbit is begun
// from the tracklet, and takes over if the next tracklet fits it instead.
func (k *Track) miss(m *Model, in *arrival, misfit error) Report {
	_, disagrees := errors.AsType[*MisfitError](misfit)
	sound, used := in.initial.Verdict == iod.Good, in.Used
	arcs, err := in.extend(m, k.other)
	if err == nil && (sound || disagrees && k.misses > 0) {
		k.arcs, k.other, k.misses, k.suspicion = arcs, k.arcs, 0, suspicion{}
		const lost = "lost: %v; started again from %d tracklets that agree"
		return k.taken(m, in, k.arcs[0], fmt.Sprintf(lost, misfit, arcs[0].Count))
	}
	predicted, weak := k.predicted(m, in), k.arcs[0].Count <= 1 && k.suspicion.arc == nil
	var rival []*Arc
	if sound || predicted == nil || k.arcs[0].diffuse && k.arcs[0].Count == 1 {
		rival = in.begin(m)
	}
	if rival == nil && disagrees && predicted != nil {
		rival = in.beginNear(m, predicted)
	}
	if rival != nil || disagrees {
		k.other, k.misses = rival, min(k.misses+1, maxMisses)
	}
	if rival != nil && (predicted == nil || weak || k.misses == maxMisses) {
		k.arcs, k.other, k.misses, k.suspicion = rival, k.arcs, 0, suspicion{}
		return k.taken(m, in, k.arcs[0], fmt.Sprintf("lost: %v; started again from this tracklet", misfit))
	}
	if k.suspicion.likely() {
		in.Used = used
		return k.taken(m, in, k.suspicion.arc, "")
	}
	return leftOut(m, in, predicted, misfit)
}

// beginNear gives the arc of a tracklet that has no orbit of its own, with a prediction as only a rough guess, or nil.
func (in *arrival) beginNear(m *Model, predicted *Estimate) []*Arc {
	state, err := predicted.State()
	if err != nil {
		return nil
	}
	guess, err := m.Guess(state, parameter.Values{}, max(tuning.RoughPrior, predicted.AlongTrack()))
	if err != nil {
		return nil
	}
	arcs, _ := in.extend(m, []*Arc{Resume(&guess)})
	return arcs
}

// begin gives the arc of this tracklet alone, or nil.
func (in *arrival) begin(m *Model) []*Arc {
	if in.alone == nil {
		return nil
	}
	a, err := m.Begin(in.alone)
	if err != nil {
		return nil
	}
	in.Used = in.initial.Used
	return []*Arc{a}
}

// extend adds the tracklet to arcs. It is linearised and edited about its initial orbit if that is good, and otherwise
// about the prediction.
func (in *arrival) extend(m *Model, arcs []*Arc) ([]*Arc, error) {
	if in.reduced = nil; len(arcs) == 0 || in.Epoch().Sub(arcs[0].Estimate.Epoch).Abs() > LongestGap {
		return nil, errLongGap
	}
	if in.initial.Verdict != iod.Good || in.alone == nil {
		o, err := m.ObserveAlong(arcs[0], &in.Tracklet)
		if err == nil {
			in.reduced = o
			return m.BranchAll(arcs, o)
		} else if in.alone == nil {
			return nil, err
		}
	}
	in.Used, in.reduced = in.initial.Used, in.alone
	return m.BranchAll(arcs, in.alone)
}

// predicted predicts the track's orbit to the tracklet's epoch. It gives nil if the orbit does not reach so far.
func (k *Track) predicted(m *Model, in *arrival) *Estimate {
	from := &k.arcs[0].Estimate
	if in.Epoch().Sub(from.Epoch).Abs() > LongestGap {
		return nil
	}
	e, err := m.Predict(from, in.Epoch())
	if err != nil {
		return nil
	}
	return &e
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
