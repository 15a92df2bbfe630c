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
	// Sigma is the largest PositionSigma, in km.
	Sigma float64
}

// Maintain predicts every object to a time, and marks it as active, lost or decayed there. It returns that time, for
// which pipe.NoTime means the latest epoch of any object. The arcs stay as they are, so no later decision changes.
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
			return pipe.Usagef("%s is more than 30 days before the newest orbit, of %s; "+
				"`catalog history` gives earlier orbits", to, latest)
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
	err := onAllCores(len(objects), func(i int) {
		standings[i] = k.predict(&objects[i].Arc.Estimate, to, limits, &orbits[i])
	})
	for i, o := range objects {
		listed := pipe.NoTime
		if err == nil {
			err = k.tx.each(into(&listed), "SELECT epoch FROM catalog_changes WHERE id = $1", o.lastChange)
		}
		if err != nil {
			return err
		}
		why := cause{time: to, event: EventMaintained}
		if standings[i] != o.standing && standings[i] != Active {
			why.event = Event(standings[i])
		}
		if standings[i] != o.standing || orbits[i].State.Epoch != listed {
			o.standing = standings[i]
			err = k.recordOrbit(o, &orbits[i], why)
		}
	}
	return err
}

// predict gives an object's standing at a time, and sets its orbit there. An inactive one keeps its last fitted orbit.
func (k *Keeper) predict(e *estimate.Estimate, to pipe.Time, limits Limits, orbit *orbitrow.Orbit) Standing {
	standing, reach := Lost, min(max(to, e.Epoch.Add(-correlate.LongestGap)), e.Epoch.Add(correlate.LongestGap))
	var reentry *propagator.ReentryError
	predicted, err := k.model.Predict(e, reach)
	switch {
	case errors.As(err, &reentry) && to > e.Epoch:
		standing = Decayed
	case err == nil && reach == to && to.Sub(e.Epoch) <= limits.Unseen:
		err = orbit.SetEstimate(&predicted)
		if err == nil && PositionSigma(orbit) <= limits.Sigma {
			return Active
		}
	}
	_ = orbit.SetEstimate(e) // this cannot fail, as it succeeded when the estimate was added to the history
	return standing
}
