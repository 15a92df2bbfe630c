package orbitrow

import "orbpipe/ops/internal/astro/estimate"

// SetEstimate fills in the state, the parameters and their covariance.
func (o *Orbit) SetEstimate(e *estimate.Estimate) (err error) {
	if o.State, err = e.State(); err != nil {
		return err
	}
	values, _ := e.Values()
	for i := range e.Parameters {
		o.SetParameter(i, values[i])
	}
	covariance, err := e.Covariance()
	o.Covariance = &covariance
	return err
}
