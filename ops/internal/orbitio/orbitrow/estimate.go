package orbitrow

import "orbpipe/ops/internal/astro/estimate"

// SetEstimate fills in the state, the drag and their covariance.
func (o *Orbit) SetEstimate(e *estimate.Estimate) (err error) {
	if o.State, err = e.State(); err != nil {
		return err
	}
	drag, sigma := e.Drag()
	o.Drag, o.HasDrag, o.Covariance = drag, true, &Covariance{Drag: sigma * sigma}
	o.Covariance.State, o.Covariance.StateDrag, err = e.Covariance()
	return err
}

// Estimate gives the orbit as a prior to refine.
func (o *Orbit) Estimate(m *estimate.Model) (estimate.Estimate, error) {
	switch c := o.Covariance; {
	case c == nil:
		return m.Prior(o.State, nil, o.Drag)
	case c.Drag == 0:
		return m.Prior(o.State, &c.State, o.Drag)
	default:
		return estimate.PriorWithDrag(o.State, &c.State, o.Drag, c.StateDrag, c.Drag)
	}
}
