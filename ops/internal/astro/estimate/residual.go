package estimate

import (
	"math"

	"orbpipe/ops/internal/astro/measure"
	"orbpipe/ops/internal/astro/orbit"
	"orbpipe/pipe"
)

// Residual is one measurement less what an orbit predicts, in the units of package measure.
type Residual struct {
	Time                   pipe.Time
	Kind                   measure.Kind
	Observed, Value, Sigma float64
	// BiasSigma is that of the part of Value that the station's unknown biases may explain.
	BiasSigma float64
	Used      bool
}

// Residuals gives those of a tracklet from a state within its span, in the order of its detections.
func (m *Model) Residuals(t *Tracklet, about orbit.State) ([]Residual, error) {
	return m.residuals(t, about, 0)
}

// residuals widens the sigmas by a spread, as linearize does.
func (m *Model) residuals(t *Tracklet, about orbit.State, spread float64) ([]Residual, error) {
	rows, err := m.linearize(t, about, spread)
	if err != nil {
		return nil, err
	}
	var residuals []Residual
	for i := range t.Detections {
		d := &t.Detections[i]
		for kind := range t.Station.Kinds() {
			if next := rows[kind]; len(next) > 0 && next[0].detection == i {
				r := &next[0]
				bias := math.Hypot(t.Station.BiasSigma[kind], t.Station.TimeBiasSigma*r.partials[columnOf(Clock)]*r.sigma)
				residuals = append(residuals,
					Residual{d.Time, kind, d.Values[kind], r.residual * r.sigma, r.sigma, bias, t.uses(i)})
				rows[kind] = next[1:]
			}
		}
	}
	return residuals, nil
}
