package sgp4

import (
	"math"
	"math/rand/v2"
	"testing"

	"orbpipe/ops/internal/astro/vec"
)

func samplesOf(p *Propagator, direction float64) []Sample {
	period := minutesPerDay / p.elements.MeanMotion
	var samples []Sample
	for minutes := 0.0; minutes < max(minutesPerDay, 2*period); minutes += period / 17 {
		state, err := p.At(after(p, direction*minutes))
		if err != nil {
			break
		}
		samples = append(samples, Sample{after(p, direction*minutes), state})
	}
	return samples
}

func TestFitRecoversAnElementSet(t *testing.T) {
	random := rand.New(rand.NewPCG(7, 8))
	for round := range 8 {
		for _, c := range references {
			e := c.elements
			e.RAAN, e.MeanAnomaly = 360*random.Float64(), 360*random.Float64()
			e.Inclination = min(e.Inclination, 179) // the theory itself is singular at 180°
			fitted, err := Fit(samplesOf(mustNew(t, e), float64(1-round%2*2)), e.BStar != 0)
			// The angles are rounded to 1e-4°, which is up to 12 m in low orbit and 70 m in a geostationary one.
			limit := 2e-6 * earthRadius * semiMajorAxisOf(e.MeanMotion*twoPi/minutesPerDay) * (1 + 4*e.Eccentricity)
			if err != nil || fitted.RMS > limit || fitted.Worst < fitted.RMS ||
				math.Abs(fitted.MeanMotion-e.MeanMotion) > 2e-6 {
				t.Errorf("%s: got %+v from %+v, error %v", c.name, fitted, e, err)
			}
		}
	}
}

func TestFitRefusesAnEscape(t *testing.T) {
	samples := samplesOf(mustNew(t, references[0].elements), 1)
	samples[0].Velocity = vec.V3{Z: 12}
	if fitted, err := Fit(samples, false); err == nil {
		t.Errorf("got %+v", fitted)
	}
}
