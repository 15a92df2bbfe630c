package debris

import (
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/stat"

	"orbpipe/ops/internal/astro/orbit"
)

func TestOrdinaryObjectsKeepToTheirHeights(t *testing.T) {
	s := Source{Random: rand.New(rand.NewPCG(1, 2)), Lowest: 500, Highest: 700, MinSize: 0.05}
	for range 5000 {
		body := s.Ordinary(0)
		k := body.Keplerian()
		low := k.SemiMajorAxis*(1-k.Eccentricity) - orbit.EarthRadius
		high := k.SemiMajorAxis*(1+k.Eccentricity) - orbit.EarthRadius
		if low < 499.999 || high > 700.001 || body.Size < 0.05 || body.Size > LargestSize || !(body.Drag > 0) {
			t.Fatalf("%g by %g km: %+v", low, high, body)
		}
	}
}

// From 1 to 1.5 cm the published model has log₁₀(A/m) about −0.3, and so log₁₀(Δv) about 1.79 or 2.63.
func TestPiecesFollowThePublishedLaws(t *testing.T) {
	s := Source{Random: rand.New(rand.NewPCG(3, 4)), MinSize: 0.01}
	for _, c := range []struct {
		collision       bool
		exponent, speed float64
	}{{false, 1.6, 1.79}, {true, 1.71, 2.63}} {
		const count = 40000
		var speeds []float64
		for range count {
			if piece := s.Piece(orbit.State{}, c.collision); piece.Size < 0.015 {
				speeds = append(speeds, math.Log10(1000*piece.Velocity.Norm()))
			}
		}
		if larger, want := 1-float64(len(speeds))/count, math.Pow(1.5, -c.exponent); math.Abs(larger-want) > 0.008 {
			t.Errorf("%g of the pieces are over 1.5 cm, want %g", larger, want)
		}
		if mean := stat.Mean(speeds, nil); math.Abs(mean-c.speed) > 0.015 {
			t.Errorf("the mean log speed is %g, want %g", mean, c.speed)
		}
	}
}
