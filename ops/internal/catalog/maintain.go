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

// MaxLead is how far the catalogue may be brought past its newest data. Daily deliveries lag by up to so much.
const MaxLead = 48 * time.Hour

// Outlook is the objects as they are predicted to be at a time.
type Outlook struct {
	// Present is the time at which the stored standings were judged: Time, or that of the newest data if it is earlier.
	Time, Present pipe.Time
	// Orbits are those of the objects that are active at Time, by id, with the parameters of a View.
	Orbits map[string]*orbitrow.Orbit
	Count  map[Standing]int
}

// LooksAhead tells whether the time is too far past the data for the predicted orbits to be stored.
func (o *Outlook) LooksAhead() bool { return o.Time > o.Present.Add(MaxLead) }

// Maintain predicts every object to a time, for which pipe.NoTime means the latest epoch of any object. It marks them
// as active, lost or decayed, but never by a time past the data: nobody has looked for them there. The arcs stay as
// they are, so no later decision changes, and each call judges every object afresh.
func (k *Keeper) Maintain(to pipe.Time, limits Limits) (*Outlook, error) {
	outlook := &Outlook{Time: to, Present: to, Orbits: map[string]*orbitrow.Orbit{}, Count: map[Standing]int{}}
	return outlook, k.change(func() error {
		var objects []*object
		latest := pipe.NoTime
		for _, key := range slices.Sorted(maps.Keys(k.objects)) {
			if o := k.objects[key]; o.Arc != nil && o.standing != Fragmented {
				objects, latest = append(objects, o), max(latest, o.Arc.Estimate.Epoch)
			}
		}
		if len(objects) == 0 {
			return nil
		}
		if to == pipe.NoTime {
			to = latest
		}
		if to < latest.Add(-correlate.LongestGap) {
			return pipe.Usagef("%s is more than 30 days before the newest orbit, of %s; "+
				"`catalog history` gives earlier orbits", to, latest)
		}
		// Pending tracklets show that the radars have gone on looking, unless their dates are wild.
		var seen pipe.Time
		err := k.tx.each(into(&seen), "SELECT coalesce(max(first_time), $1) FROM catalog_decisions WHERE first_time <= $2",
			latest, min(to, latest.Add(correlate.LongestGap)))
		if err != nil {
			return err
		}
		outlook.Time, outlook.Present = to, min(to, max(latest, seen))
		for some := range slices.Chunk(objects, 64) {
			if err := k.maintain(some, outlook, limits); err != nil {
				return err
			}
		}
		return nil
	})
}

// forecast is an object's standing and orbit at a time. An inactive one keeps its last fitted orbit.
type forecast struct {
	time     pipe.Time
	standing Standing
	orbit    orbitrow.Orbit
}

func (k *Keeper) maintain(objects []*object, outlook *Outlook, limits Limits) error {
	asked, kept := make([]forecast, len(objects)), make([]forecast, len(objects))
	err := onAllCores(len(objects), func(i int) {
		e := &objects[i].Arc.Estimate
		if outlook.LooksAhead() && outlook.Time.Sub(e.Epoch) > correlate.LongestGap {
			// No object stays active so long, and a mistyped year should not cost a month's prediction of each.
			kept[i] = k.predict(e, outlook.Present, outlook.Present, limits)
			if asked[i].standing = Lost; kept[i].standing == Decayed {
				asked[i].standing = Decayed
			}
			return
		}
		asked[i] = k.predict(e, outlook.Time, outlook.Present, limits)
		kept[i] = asked[i]
		if outlook.LooksAhead() || outlook.Time > outlook.Present && asked[i].standing != Active {
			kept[i] = k.predict(e, outlook.Present, outlook.Present, limits)
		}
	})
	for i := 0; err == nil && i < len(objects); i++ {
		outlook.Count[asked[i].standing]++
		if asked[i].standing == Active {
			outlook.Orbits[objects[i].id], err = k.asStored(&asked[i].orbit)
		}
		if err == nil {
			err = k.saveForecast(objects[i], &kept[i], outlook)
		}
	}
	return err
}

// saveForecast lists an object as forecast. A look ahead leaves its orbit alone, unless that lies far ahead itself.
func (k *Keeper) saveForecast(o *object, f *forecast, outlook *Outlook) error {
	var listed pipe.Time
	if err := k.tx.each(into(&listed), "SELECT epoch FROM catalog_changes WHERE id = $1", o.lastChange); err != nil {
		return err
	}
	stays := listed == f.orbit.State.Epoch || outlook.LooksAhead() && listed <= outlook.Present.Add(MaxLead)
	if f.standing == o.standing && stays {
		return nil
	}
	why := cause{time: f.time, event: EventMaintained}
	if f.standing != o.standing && f.standing != Active {
		why.event = Event(f.standing)
	}
	o.standing = f.standing
	return k.recordOrbit(o, &f.orbit, why)
}

// asStored gives an orbit with its parameters in the catalogue's order, not the model's.
func (k *Keeper) asStored(orbit *orbitrow.Orbit) (stored *orbitrow.Orbit, err error) {
	stored = &orbitrow.Orbit{State: orbit.State, Status: orbitrow.OK}
	var places, ids []int
	for id, p := range k.names.parameters {
		places, ids = append(places, k.model.Force.Parameters.Index(p.Name)), append(ids, id)
		stored.SetParameter(id, orbit.Parameters[places[id]])
	}
	stored.Covariance, err = unpackCovariance(packCovariance(orbit.Covariance, places), ids, orbit.Covariance.NoiseLevel)
	return stored, err
}

// predict forecasts an object at a time. It counts as unseen only up to the present.
func (k *Keeper) predict(e *estimate.Estimate, to, present pipe.Time, limits Limits) forecast {
	f := forecast{time: to, standing: Lost}
	reach := min(max(to, e.Epoch.Add(-correlate.LongestGap)), e.Epoch.Add(correlate.LongestGap))
	var reentry *propagator.ReentryError
	predicted, err := k.model.Predict(e, reach)
	switch {
	case errors.As(err, &reentry) && to > e.Epoch:
		f.standing = Decayed
	case err == nil && reach == to && present.Sub(e.Epoch) <= limits.Unseen:
		err = f.orbit.SetEstimate(&predicted)
		if err == nil && f.orbit.Covariance.PositionSigma() <= limits.Sigma {
			f.standing = Active
			return f
		}
	}
	_ = f.orbit.SetEstimate(e) // this cannot fail, as it succeeded when the estimate was added to the history
	return f
}
