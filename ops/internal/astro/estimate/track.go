package estimate

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"time"

	"orbpipe/ops/internal/astro/iod"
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

const (
	// LongestGap is the time beyond which an orbit is not carried to a tracklet.
	LongestGap = 60 * 24 * time.Hour
	// maxMisses is how many tracklets in a row, which fit neither the orbit nor each other, make an object lost.
	maxMisses = 3
	// remembered is how many of the latest tracklets are known again if they are repeated.
	remembered = 64
)

var errLongGap = errors.New("the orbit is more than 60 days from the tracklet")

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
