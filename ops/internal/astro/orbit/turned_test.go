package orbit

import "testing"

func TestTurningTheElementsMovesTheNode(t *testing.T) {
	for _, inclination := range []float64{0.9, 2.5} {
		k := Keplerian{SemiMajorAxis: 8000, Eccentricity: 0.1, Inclination: inclination, RAAN: 1, ArgPerigee: 2, TrueAnomaly: 3}
		start := k.State(0)
		elements, err := start.Equinoctial(start.Retrograde())
		if err != nil {
			t.Fatal(err)
		}
		k.RAAN += 0.3
		got, err := elements.Turned(0.3).State(0)
		if want := k.State(0); err != nil || got.Position.Sub(want.Position).Norm() > 1e-6 {
			t.Errorf("at %g rad: got %v, %v; want %v", inclination, got, err, want)
		}
	}
}
