package ephemeris

import (
	"testing"
	"time"

	"orbpipe/ops/internal/astro/earth"
	"orbpipe/ops/internal/astro/orbit"
	"orbpipe/ops/internal/astro/vec"
	"orbpipe/ops/internal/orbitio/forceflags"
	"orbpipe/pipe"
)

func TestNearestFollowsItsOrbitOnlyNearItsStates(t *testing.T) {
	flags := forceflags.Flags{Gravity: new(8), Tides: "none", Bodies: []string{"none"}, Atmosphere: "harris-priester", Tolerance: 1e-5}
	forces, err := flags.Forces(earth.NewOrientation(earth.EmbeddedEOP()))
	if err != nil {
		t.Fatal(err)
	}
	epoch, _ := pipe.Date(2023, 2, 10, 0, 0, 0, 0)
	first := orbit.State{Epoch: epoch, Position: vec.V3{X: 7100}, Velocity: vec.V3{Y: 5, Z: 5.6}}
	whole := Integrate(forces.WithoutParameters(), first, nil, 0)
	second, _ := whole.At(epoch.Add(time.Hour))
	table := Nearest(forces.Model, []orbit.State{second, first})
	for minutes, known := range map[time.Duration]bool{-6: false, -5: true, 0: true, 30: false, 57: true, 66: false} {
		at := epoch.Add(minutes * time.Minute)
		want, _ := whole.At(at)
		got, err := table.At(at)
		if known != (err == nil) || known && got.Position.Sub(want.Position).Norm() > 1e-4 {
			t.Errorf("minute %d: got %v and %v, want %v", minutes, got, err, want)
		}
	}
	if _, err := Nearest(forces.Model, nil).At(epoch); err == nil {
		t.Error("an empty table gives a state")
	}
}
