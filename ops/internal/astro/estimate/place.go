package estimate

import (
	"cmp"
	"errors"
	"math"
	"slices"

	"orbpipe/ops/internal/astro/measure"
	"orbpipe/ops/internal/astro/numeric"
	"orbpipe/ops/internal/astro/orbit"
	"orbpipe/ops/internal/astro/tuning"
)

// ErrTooUncertain says that a prediction is too wide to tell where on it a tracklet lies.
var ErrTooUncertain = errors.New("the orbit is too uncertain at that time to place the tracklet on it")

// ObserveAlong reduces a tracklet that gives no orbit by itself (ranges only, angles only, a few detections)
// about an arc's prediction. It finds the wild points too, and sets t.Used.
func (m *Model) ObserveAlong(a *Arc, t *Tracklet) (*Observation, error) {
	_, from := a.neighbour(t.Epoch())
	f := m.Forecast(&from)
	defer f.Close()
	starts, err := m.likelyLeads(f, t)
	if err != nil {
		return nil, err
	}
	var found []placement
	for _, lead := range starts {
		p, err := m.place(f, *t, lead)
		if errors.Is(err, ErrNoMeasurement) {
			return nil, err
		} else if err == nil {
			found = append(found, p)
		}
	}
	if len(found) == 0 {
		return nil, &MisfitError{NIS: math.Inf(1)}
	}
	slices.SortFunc(found, func(a, b placement) int { return cmp.Compare(a.cost, b.cost) })
	best := found[0].observation
	// Over more than this share of the range, the tracklet's equations are no longer linear.
	const widest = 0.01
	if found[0].along > widest*best.lineOfSight(&best.State).distance {
		return nil, ErrTooUncertain
	}
	for _, other := range found[1:] {
		const distinct = 3 // km
		apart := other.observation.State.Position.Sub(best.State.Position).Norm()
		if other.cost < found[0].cost+tuning.RevolutionMargin && apart > distinct {
			return nil, ErrTooUncertain
		}
	}
	t.Used = found[0].used
	return best, nil
}

// likelyLeads searches along the predicted path, and gives the leads in seconds that best fit the detections.
func (m *Model) likelyLeads(f *Forecast, t *Tracklet) ([]float64, error) {
	const narrow = 2           // km of sigma along the track, within which no search is needed
	const steps, most = 120, 3 // on each side; leads to give
	predicted, err := f.At(t.Epoch())
	if err != nil || predicted.AlongTrack() < narrow {
		return []float64{0}, err
	}
	step := min(tuning.SearchSigmas*predicted.sigma(longitude), math.Pi) / predicted.Mean[motion] / steps
	var misses [2*steps + 1]float64
	for i := range misses {
		misses[i] = m.typicalMiss(f.path, t, float64(i-steps)*step)
	}
	var minima []int
	for i, miss := range misses {
		if (i == 0 || miss < misses[i-1]) && (i == 2*steps || miss <= misses[i+1]) {
			minima = append(minima, i)
		}
	}
	slices.SortFunc(minima, func(a, b int) int { return cmp.Compare(misses[a], misses[b]) })
	var leads []float64
	for _, i := range minima[:min(len(minima), most)] {
		leads = append(leads, float64(i-steps)*step)
	}
	return leads, nil
}

// typicalMiss gives the median, over a few detections, of the squared residuals in sigmas.
func (m *Model) typicalMiss(p *path, t *Tracklet, lead float64) float64 {
	const probes = 7
	var misses [probes]float64
	var g measure.Geometry
	for i := range misses {
		d := &t.Detections[i*(len(t.Detections)-1)/(probes-1)]
		received := t.Station.Reception(d.Time)
		state, err := p.propagator.At(received.Add(seconds(lead)))
		if err != nil {
			return math.Inf(1)
		}
		g.Vantage = t.Station.At(m.Force.Earth, received)
		g.Solve(state.Position, state.Velocity)
		for kind := range t.Station.Kinds() {
			if t.Station.Fits(d, kind) {
				residual := t.Station.Definition(kind).Residual(d.Values[kind], g.Value(kind))
				misses[i] += square(residual / t.Station.Sigma[kind])
			}
		}
	}
	return numeric.Median(misses[:])
}

// placement is one place along a prediction at which a tracklet fits.
type placement struct {
	observation *Observation
	used        []bool
	cost        float64
	along       float64 // km: the sigma along the track after the update
}

// place reduces the tracklet about the prediction, updates the prediction, and repeats. While the orbit is far off the
// residuals scatter widely, which lowers their weight and widens the gate. Both tighten as it converges.
func (m *Model) place(f *Forecast, t Tracklet, lead float64) (placement, error) {
	const rounds, editing = 20, 12
	const convergedWithin = 0.01 // km
	about, err := f.path.propagator.At(t.Epoch().Add(seconds(lead)))
	about.Epoch, t.Used = t.Epoch(), nil
	var spread float64
	for round := 0; err == nil && round < rounds; round++ {
		var rows *rowsByKind
		if rows, err = m.linearize(&t, about, spread); err != nil {
			break
		}
		was := t.Used
		if round < editing {
			t.Used = inliers(&t, rows)
		}
		p := placement{used: t.Used}
		if p.observation, err = m.reduce(&t, about, rows); err != nil {
			break
		}
		var h hypothesis
		if h, err = f.hypothesize(p.observation, lead); err != nil {
			break
		}
		var moved orbit.State
		if moved, err = h.end.State(); err != nil {
			break
		}
		spread = h.end.spread()
		near := moved.Position.Sub(about.Position).Norm() < max(convergedWithin, spread/20)
		if round > 0 && near && slices.Equal(was, t.Used) {
			// Each wild point costs as much as one at the gate, so that editing more does not look like a better fit.
			p.cost = h.Cost + square(tuning.OutlierGate)*float64(len(t.Used)-t.usedCount())
			p.along = h.end.AlongTrack()
			return p, nil
		}
		about = moved
		lead, err = f.path.lead(about.Epoch, about.Position, lead)
	}
	return placement{}, cmp.Or(err, ErrDiverged)
}

// inliers tells which detections are neither wild nor repeats. A bias of the whole pass makes none of them wild.
func inliers(t *Tracklet, rows *rowsByKind) []bool {
	const medianSize = 0.6745 // of a normal deviate
	used := make([]bool, len(t.Detections))
	for _, kind := range rows {
		for _, r := range kind {
			used[r.detection] = r.detection == 0 || !t.Detections[r.detection-1].Equal(&t.Detections[r.detection])
		}
	}
	for _, kind := range rows {
		if len(kind) < 3 {
			continue
		}
		sizes := make([]float64, len(kind))
		for i := range kind {
			sizes[i] = kind[i].residual
		}
		centre := numeric.Median(sizes)
		for i := range sizes {
			sizes[i] = math.Abs(sizes[i] - centre)
		}
		limit := tuning.OutlierGate * max(1, numeric.Median(sizes)/medianSize)
		for _, r := range kind {
			used[r.detection] = used[r.detection] && math.Abs(r.residual-centre) <= limit
		}
	}
	return used
}
