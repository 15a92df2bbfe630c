package sgp4

import (
	"math"
	"testing"
	"time"

	"golang.org/x/sys/cpu"
	"pgregory.net/rapid"

	"orbpipe/pipe"
)

func TestAtFourAgreesWithAt(t *testing.T) {
	if !cpu.X86.HasAVX2 || !cpu.X86.HasFMA {
		t.Skip("the processor lacks AVX2 or FMA")
	}
	const epoch = pipe.Time(7e17)
	served := 0
	rapid.Check(t, func(t *rapid.T) {
		draw := func(name string, low, high float64) float64 { return rapid.Float64Range(low, high).Draw(t, name) }
		p, err := New(Elements{
			Epoch: epoch, MeanMotion: draw("motion", 6, 16.6), Eccentricity: math.Pow(draw("root", 0, 0.8), 3),
			Inclination: draw("inclination", 0, 180), RAAN: draw("node", 0, 360), ArgPerigee: draw("perigee", 0, 360),
			MeanAnomaly: draw("anomaly", 0, 360), BStar: draw("drag", -0.01, 0.1),
		})
		if err != nil {
			t.Fatal(err)
		}
		for day := -30; day < 100; day++ {
			var times [4]pipe.Time
			for i := range times {
				times[i] = epoch.Add(time.Duration(day)*24*time.Hour + time.Duration(i)*17*time.Minute)
			}
			var states Four
			if !p.AtFour(&times, &states) {
				continue
			}
			served++
			for i, at := range times {
				position, velocity := states.State(i)
				want, err := p.At(at)
				if err != nil || !(position.Sub(want.Position).Norm() < FourError && velocity.Sub(want.Velocity).Norm() < 1e-7) {
					t.Fatalf("on day %d: got %v, %v; want %v, %v", day, position, velocity, want, err)
				}
			}
		}
	})
	if served < 1000 {
		t.Errorf("only %d calls gave states", served)
	}
}

func BenchmarkAtFour(b *testing.B) {
	p, err := New(Elements{MeanMotion: 14.3, Eccentricity: 0.002, Inclination: 98, BStar: 1e-4})
	if err != nil {
		b.Fatal(err)
	}
	var states Four
	for times := [...]pipe.Time{0, 12e10, 24e10, 36e10}; b.Loop(); {
		p.AtFour(&times, &states)
	}
}
