package estimate

import (
	"testing"

	"orbpipe/ops/internal/astro/measure"
	"orbpipe/ops/internal/astro/tuning"
)

func TestASoundStationWithRoughAnglesDoesNotMiss(t *testing.T) {
	s := newScene(t, WLS)
	s.prepare = func(station *measure.Station) { station.Era = 1 }
	var k Track
	s.track(&k, every(1.7, 0, 24)...)
	s.sigma = measure.Values{0.005, 0.2 * measure.Degree, 0.2 * measure.Degree, 0.001}
	for _, o := range s.observations(every(0.1, 24.5, 28)...) {
		miss := s.Miss(k.arcs[0], o)
		if chiSquare := miss.Residuals.Dot(&miss.Residuals); chiSquare > tuning.MisfitGate {
			t.Errorf("at %s the chi-square is %.0f", o.State.Epoch, chiSquare)
		}
	}
}
