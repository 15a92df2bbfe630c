package detectionrow

import (
	"math"
	"testing"
)

func TestCompassStaysUnder360(t *testing.T) {
	for radians, want := range map[float64]float64{2*math.Pi - 1e-7: 0, -1e-7: 0, -math.Pi / 2: 270,
		2*math.Pi + 1e-3: 0.057} {
		if got := Compass(radians, 3); got != want {
			t.Errorf("%g rad gives %g, want %g", radians, got, want)
		}
	}
}
