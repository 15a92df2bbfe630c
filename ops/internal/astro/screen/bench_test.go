package screen

import (
	"testing"
	"time"

	"orbpipe/ops/internal/astro/ephemeris"
	"orbpipe/ops/internal/astro/sgp4"
)

func BenchmarkSixHours(b *testing.B) {
	random := newScene(1)
	s := Search{From: epoch, To: epoch.Add(6 * time.Hour), Volume: Volume{Radius: 5}, Earth: orientation, Parallel: inTurn}
	for range 25_000 {
		theory, err := sgp4.New(sgp4.Elements{
			Epoch: epoch, MeanMotion: 12.5 + 3*random.Float64(), Eccentricity: 0.004 * random.ExpFloat64(), BStar: 1e-4,
			Inclination: 50 + 50*random.Float64(), RAAN: 360 * random.Float64(), MeanAnomaly: 360 * random.Float64(),
			ArgPerigee: 360 * random.Float64(),
		})
		if err != nil {
			b.Fatal(err)
		}
		s.Objects = append(s.Objects, &Object{Ephemeris: ephemeris.SGP4(theory, orientation), Primary: true})
	}
	for b.Loop() {
		if _, err := s.Run(func([]Approach) error { return nil }); err != nil {
			b.Fatal(err)
		}
	}
}
