package determine

import (
	"errors"
	"fmt"
	"strings"

	"orbpipe/ops/internal/astro/estimate"
	"orbpipe/ops/internal/orbitio/ephemerisrow"
	"orbpipe/ops/internal/orbitio/forceflags"
	"orbpipe/ops/internal/orbitio/tracklet"
	"orbpipe/pipe"
)

// priors holds the ok rows of --prior by object. It is nil without that flag, and never changes once read.
type priors map[string][]*ephemerisrow.Row

// priorKey lets 00005 in the detections find the element set of object 5.
func priorKey(id string) string { return strings.TrimLeft(id, "0") }

func readPriors(paths []string, forces forceflags.Forces) (priors, error) {
	if len(paths) == 0 {
		return nil, nil
	}
	all := priors{}
	err := ephemerisrow.EachPrior(paths, forces, func(e *ephemerisrow.Row, _ pipe.Place) error {
		key := priorKey(e.Initial.ObjectID)
		all[key] = append(all[key], e)
		return nil
	})
	if err != nil {
		return nil, fmt.Errorf("--prior: %w", err)
	}
	return all, nil
}

// choose gives the object's latest prior before an epoch, or else its earliest. One that was fitted to this very
// tracklet would count it twice.
func (all priors) choose(t *tracklet.Tracklet, epoch pipe.Time) (best *ephemerisrow.Row) {
	var bestAt pipe.Time
	for _, p := range all[priorKey(t.ObjectID)] {
		switch at := p.Initial.State.Epoch; {
		case p.Set == nil && p.Initial.ObjectID != t.ObjectID: // only element sets match without their leading zeros
		case p.Initial.TrackletID == t.ID && t.Station.Reception(t.First) <= at && at <= t.Station.Reception(t.Last):
			return best
		case best == nil, at <= epoch && (at >= bestAt || bestAt > epoch), at > epoch && at < bestAt:
			best, bestAt = p, at
		}
	}
	return best
}

// estimate gives the prior of an object's first tracklet, or nil without --prior. The error is worth a warning.
func (all priors) estimate(
	m *estimate.Model, t *tracklet.Tracklet, epoch pipe.Time, flags ephemerisrow.PriorFlags,
) (*estimate.Estimate, error) {
	if all == nil {
		return nil, nil
	}
	p := all.choose(t, epoch)
	if p == nil {
		return nil, errors.New("some objects have no ok row in it from other tracklets; " +
			"they start from their first tracklet")
	}
	e, err := p.Prior(m, epoch, flags)
	if err != nil {
		return nil, fmt.Errorf("object %s starts from its first tracklet instead: %w", t.ObjectID, err)
	}
	return &e, nil
}
