package catalog

import (
	"errors"
	"maps"
	"slices"
	"time"

	"orbpipe/ops/internal/astro/correlate"
	"orbpipe/ops/internal/astro/estimate"
	"orbpipe/ops/internal/astro/propagator"
	"orbpipe/ops/internal/orbitio/orbitrow"
	"orbpipe/pipe"
)

// Limits say when an object is lost.
type Limits struct {
	// Unseen is the longest time without a tracklet. It must not be above correlate.LongestGap.
	Unseen time.Duration
	// Sigma is the largest PositionSigma.
	Sigma float64
}

// Maintain predicts every object to a time, and marks it as active, lost or decayed there. With pipe.NoTime that is the
// latest epoch of any object; it gives the time. The fits are not touched, so later tracklets fare the same without it.
func (k *Keeper) Maintain(to pipe.Time, limits Limits) (pipe.Time, error) {
	err := k.change(func() error {
		var objects []*object
		latest := pipe.NoTime
		for _, key := range slices.Sorted(maps.Keys(k.objects)) {
			if o := k.objects[key]; o.Arc != nil {
				objects, latest = append(objects, o), max(latest, o.Arc.Estimate.Epoch)
			}
		}
		if to == pipe.NoTime {
			to = latest
		}
		if len(objects) > 0 && to < latest.Add(-correlate.LongestGap) {
			return pipe.Usagef("%s is more than 30 days before the newest orbit, of %s; `catalog history` gives earlier orbits", to, latest)
		}
		for some := range slices.Chunk(objects, 64) {
			if err := k.maintain(some, to, limits); err != nil {
				return err
			}
		}
		return nil
	})
	return to, err
}

func (k *Keeper) maintain(objects []*object, to pipe.Time, limits Limits) error {
	orbits, standings := make([]orbitrow.Orbit, len(objects)), make([]Standing, len(objects))
	err := onAllCores(len(objects), func(i int) { standings[i] = k.foresee(&objects[i].Arc.Estimate, to, limits, &orbits[i]) })
	for i, o := range objects {
		listed := pipe.NoTime
		if err == nil {
			err = k.tx.each(into(&listed), "SELECT epoch FROM catalog_history WHERE id = $1", o.lastChange)
		}
		if err != nil {
			return err
		}
		why := step{time: to, event: EventMaintained}
		if standings[i] != o.standing && standings[i] != Active {
			why.event = Event(standings[i])
		}
		if standings[i] != o.standing || orbits[i].State.Epoch != listed {
			o.standing = standings[i]
			err = k.noteOrbit(o, &orbits[i], why)
		}
	}
	return err
}

// foresee gives an object's standing at a time, and its orbit there. One that is not active keeps its last fitted orbit.
func (k *Keeper) foresee(e *estimate.Estimate, to pipe.Time, limits Limits, orbit *orbitrow.Orbit) Standing {
	standing, reach := Lost, min(max(to, e.Epoch.Add(-correlate.LongestGap)), e.Epoch.Add(correlate.LongestGap))
	var reentry *propagator.ReentryError
	switch predicted, err := k.model.Predict(e, reach); {
	case errors.As(err, &reentry) && to > e.Epoch:
		standing = Decayed
	case err == nil && reach == to && to.Sub(e.Epoch) <= limits.Unseen && orbit.SetEstimate(&predicted) == nil && PositionSigma(orbit) <= limits.Sigma:
		return Active
	}
	_ = orbit.SetEstimate(e) // it has done so once, for the history
	return standing
}
