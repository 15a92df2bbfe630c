package calibrate

import (
	"cmp"
	"slices"

	"orbpipe/ops/internal/astro/estimate"
	"orbpipe/ops/internal/astro/iod"
	"orbpipe/ops/internal/astro/measure"
	"orbpipe/ops/internal/astro/orbit"
	"orbpipe/ops/internal/astro/tuning"
)

const (
	// leastArc is how many tracklets must agree on an orbit before it says anything of the stations.
	leastArc = 3
	// maxMisses is how many tracklets in a row may miss an arc before it ends, as it does at a burn.
	maxMisses = 3
)

// round is one pass over the batches, with the stations as they are then known. It never changes.
type round struct {
	model    estimate.Model
	solver   *iod.Solver
	stations []*measure.Station
	// wide says that the stations' biases have sigmas, by which they may still be off. In the last rounds they have none.
	wide bool
}

// outcome is what a round found in one batch.
type outcome struct {
	Evidence
	scatters []scatter
	used     []int // the station of each tracklet that counted
}

// pass is a tracklet in a round.
type pass struct {
	estimate.Tracklet
	station   int
	reference *Reference
	alone     *estimate.Biased // reduced about its own orbit, if it gives one
	// fitted is its state on an orbit that it fits.
	fitted *orbit.State
	// settled says that a precise reference has judged it.
	settled bool
}

func (r *round) fit(b batch) *outcome {
	out, passes := new(outcome), make([]*pass, len(b.tracklets))
	for i := range b.tracklets {
		passes[i] = r.prepare(&b.tracklets[i])
	}
	slices.SortStableFunc(passes, func(a, b *pass) int { return cmp.Compare(a.Epoch(), b.Epoch()) })
	r.compare(passes, b.referenced, &out.Evidence)
	for rest := slices.DeleteFunc(slices.Clone(passes), func(p *pass) bool { return p.settled }); len(rest) >= leastArc; {
		rest = r.follow(rest, &out.Evidence)
	}
	for _, p := range passes {
		about := p.fitted
		if about != nil {
			out.used = append(out.used, p.station)
		}
		// While the biases are unknown, only a tracklet's own orbit is near enough to show its noise.
		if r.wide {
			if about = nil; p.alone != nil {
				about = &p.alone.State
			}
		}
		if about != nil {
			residuals, _ := r.model.Residuals(&p.Tracklet, *about) // it has been linearised about such a state before
			out.scatters = append(out.scatters, scatters(p.station, residuals)...)
		}
	}
	return out
}

// prepare finds a tracklet's own orbit and wild points. Large residuals are no fault here: they may be the station's.
func (r *round) prepare(t *Tracklet) *pass {
	p := &pass{station: t.Station, reference: t.Reference}
	p.Station, p.Detections = r.stations[t.Station], t.Detections
	first := r.solver.Solve(iod.MethodFit, p.Station, p.Detections)
	c := &first.Covariance
	if first.Verdict == iod.Failed || first.UnitFault != iod.NoUnitFault || 3*first.UsedCount() < 2*len(first.Used) ||
		c[3][3]+c[4][4]+c[5][5] > tuning.MaxLinkVelocitySigma*tuning.MaxLinkVelocitySigma {
		return p
	}
	p.Used = first.Used
	if o, err := r.model.Observe(p.Tracklet, first.State); err == nil {
		p.alone, _ = r.model.WithBiases(p.Tracklet, o) // without one it is placed by a prediction
	}
	return p
}

// observe reduces a pass about its own orbit, or else about an arc's prediction.
func (r *round) observe(p *pass, arc *estimate.Arc) (*estimate.Biased, error) {
	if p.alone != nil {
		return p.alone, nil
	}
	o, err := r.model.ObserveAlong(arc, &p.Tracklet)
	if err != nil {
		return nil, err
	}
	return r.model.WithBiases(p.Tracklet, o)
}

// follow fits one arc from the first pass on, adds its evidence, and gives the passes after its end. A pass that misses
// is left out, as it may be another object's.
func (r *round) follow(passes []*pass, evidence *Evidence) (rest []*pass) {
	if passes[0].alone == nil {
		return passes[1:]
	}
	first, err := r.model.Begin(passes[0].alone.Observation)
	if err != nil {
		return passes[1:]
	}
	arcs, taken, members := []*estimate.Arc{first}, []*pass{passes[0]}, []*estimate.Biased{passes[0].alone}
	last, misses := 0, 0
	for i := 1; i < len(passes) && misses < maxMisses; i++ {
		if passes[i].Epoch().Sub(passes[last].Epoch()) > tuning.CalibrationGap {
			break
		}
		o, err := r.observe(passes[i], arcs[0])
		if err != nil {
			continue // such a pass cannot doubt the arc
		}
		longer, err := r.model.BranchAll(arcs, o.Observation)
		if misses++; err == nil {
			arcs, taken, members = longer, append(taken, passes[i]), append(members, o)
			last, misses = i, 0
		}
	}
	if len(taken) >= leastArc && len(arcs) == 1 {
		record(evidence, arcs[0], taken, members, false, 1)
	}
	return passes[last+1:]
}

// record adds an arc's evidence, and marks its passes as fitted.
func record(e *Evidence, arc *estimate.Arc, passes []*pass, members []*estimate.Biased, anchored bool, weight float64) {
	stations := make([]int, len(passes))
	for i, p := range passes {
		stations[i] = p.station
	}
	if e.Add(arc, members, stations, anchored, weight) != nil {
		return
	}
	for i, p := range passes {
		if state, err := arc.Fitted(members[i].State.Epoch); err == nil {
			p.fitted = &state
		}
	}
}
