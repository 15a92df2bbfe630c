package determine

import (
	"errors"
	"fmt"
	"strings"

	"orbpipe/ops/internal/astro/estimate"
	"orbpipe/ops/internal/orbitio/ephemeris"
	"orbpipe/ops/internal/orbitio/forceflags"
	"orbpipe/ops/internal/orbitio/orbitrow"
	"orbpipe/ops/internal/orbitio/tracklet"
	"orbpipe/pipe"
)

// priors holds the sound rows of --prior by object. It is nil without that flag, and never changes once read.
type priors map[string][]prior

// prior is an orbit row, or an element set.
type prior struct {
	orbitrow.Orbit
	set *ephemeris.Ephemeris
}

// priorKey lets 00005 in the detections find the element set of object 5.
func priorKey(id string) string { return strings.TrimLeft(id, "0") }

func readPriors(paths []string, forces forceflags.Forces) (priors, error) {
	if len(paths) == 0 {
		return nil, nil
	}
	all := priors{}
	err := ephemeris.EachPrior(paths, forces, func(e *ephemeris.Ephemeris, _ pipe.Place) error {
		p, key := prior{Orbit: e.Initial}, priorKey(e.Initial.ObjectID)
		if e.Set != nil {
			p.set = e
		}
		all[key] = append(all[key], p)
		return nil
	})
	if err != nil {
		return nil, fmt.Errorf("--prior: %w", err)
	}
	return all, nil
}

// choose gives the object's latest prior before an epoch, or else its earliest. One that was fitted to this very
// tracklet would count it twice.
func (all priors) choose(t *tracklet.Tracklet, epoch pipe.Time) (best *prior) {
	rows := all[priorKey(t.ObjectID)]
	for i := range rows {
		p := &rows[i]
		at := p.State.Epoch
		switch {
		case p.set == nil && p.ObjectID != t.ObjectID:
		case p.TrackletID == t.ID && t.First <= at && at <= t.Last:
			return best
		case best == nil, at <= epoch && (at >= best.State.Epoch || best.State.Epoch > epoch), at > epoch && at < best.State.Epoch:
			best = p
		}
	}
	return best
}

// estimate gives the prior of an object's first tracklet, or nil without --prior. The error is worth a warning.
func (all priors) estimate(m *estimate.Model, t *tracklet.Tracklet, epoch pipe.Time) (*estimate.Estimate, error) {
	if all == nil {
		return nil, nil
	}
	p := all.choose(t, epoch)
	if p == nil {
		return nil, errors.New("some objects have no ok row in it from other tracklets; they start from their first tracklet")
	}
	e, err := p.at(m, epoch)
	if err != nil {
		return nil, fmt.Errorf("object %s starts from its first tracklet instead: %w", t.ObjectID, err)
	}
	return &e, nil
}

func (p *prior) at(m *estimate.Model, epoch pipe.Time) (estimate.Estimate, error) {
	if p.set == nil {
		return m.Prior(p.State, p.Parameters, p.Covariance)
	}
	return p.set.Prior(m, epoch)
}
