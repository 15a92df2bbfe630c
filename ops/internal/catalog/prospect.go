package catalog

import (
	"errors"
	"math"
	"slices"

	"orbpipe/ops/internal/astro/correlate"
	"orbpipe/ops/internal/astro/ephemeris"
	"orbpipe/ops/internal/astro/force"
	"orbpipe/ops/internal/astro/propagator"
	"orbpipe/pipe"
)

// LastChange gives the time of the latest change to any object, or pipe.NoTime.
func (v *View) LastChange() (latest pipe.Time, err error) {
	err = v.tx.each(into(&latest), "SELECT coalesce(max(time), $1) FROM catalog_changes", pipe.NoTime)
	return latest, v.store.fault(err)
}

// Sigmas predicts the PositionSigma of listed objects at a time, in km, and changes nothing. It is NaN for one that has
// re-entered by then or no longer exists, and infinite where the orbit is too old to predict.
func (v *View) Sigmas(objects []*Object, forces force.Model, at pipe.Time, interrupted func() error) ([]float64, error) {
	// A covariance needs no precise path, and this one is many times as fast.
	const degree, tolerance = 4, 1 // km in a day
	forces.Gravity, forces.Tolerance = forces.Gravity.Truncated(degree), tolerance
	sigmas, faults := make([]float64, len(objects)), make([]error, len(objects))
	err := onAllCores(len(objects), func(i int) {
		if faults[i] = interrupted(); faults[i] == nil {
			sigmas[i], faults[i] = v.sigma(objects[i], forces, at)
		}
	})
	if i := slices.IndexFunc(faults, func(err error) bool { return err != nil }); i >= 0 {
		return nil, faults[i]
	}
	return sigmas, err
}

func (v *View) sigma(o *Object, forces force.Model, at pipe.Time) (float64, error) {
	switch {
	case o.Standing == Decayed || !o.Standing.Exists():
		return math.NaN(), nil
	case at.Sub(o.State.Epoch).Abs() > correlate.LongestGap:
		return math.Inf(1), nil
	}
	var ids, places []int // of each parameter in the catalogue, and in the model
	for id, p := range v.names.parameters {
		if place := forces.Parameters.Index(p.Name); place >= 0 && o.Given[id] {
			ids, places, forces.Values[place] = append(ids, id), append(places, place), o.Parameters[id]
		}
	}
	covariance, err := unpackCovariance(packCovariance(o.Covariance, ids), places, o.Covariance.NoiseLevel)
	if err != nil {
		return 0, err
	}
	path := ephemeris.Integrate(forces, o.State, covariance, 2)
	if predicted := path.Covariance(at); predicted != nil {
		return predicted.PositionSigma(), nil
	}
	if _, err := path.At(at); errors.As(err, new(*propagator.ReentryError)) && at > o.State.Epoch {
		return math.NaN(), nil
	}
	return math.Inf(1), nil
}
