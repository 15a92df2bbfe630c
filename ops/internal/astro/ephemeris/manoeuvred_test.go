package ephemeris

import (
	"math"
	"testing"
	"time"

	"orbpipe/ops/internal/astro/earth"
	"orbpipe/ops/internal/astro/estimate"
	"orbpipe/ops/internal/astro/force"
	"orbpipe/ops/internal/astro/orbit"
	"orbpipe/ops/internal/astro/vec"
	"orbpipe/pipe"
)

// About a point mass, a burn follows from vis-viva. Slow thrust lowers the circular speed by its own change (Edelbaum).
func TestManoeuvresChangeTheOrbitAsTheoryHasIt(t *testing.T) {
	const radius, change = 7000.0, 0.02
	epoch, _ := pipe.ISO.Parse([]byte("2023-02-10T00:00:00Z"))
	hour := func(n int) pipe.Time { return epoch.Add(time.Duration(n) * time.Hour) }
	point, err := force.EGM2008(0)
	if err != nil {
		t.Fatal(err)
	}
	forces := force.Model{Gravity: point, Earth: earth.NewOrientation(earth.EmbeddedEOP())}
	initial, speed := orbit.Keplerian{SemiMajorAxis: radius, Inclination: 1}.State(epoch), math.Sqrt(orbit.Mu/radius)
	at := func(e Ephemeris, n int) orbit.State {
		t.Helper()
		state, err := e.At(hour(n))
		if err != nil {
			t.Fatal(err)
		}
		return state
	}
	for thrust, want := range map[bool]float64{
		false: 1 / (2/radius - (speed+change)*(speed+change)/orbit.Mu),
		true:  orbit.Mu / ((speed - change) * (speed - change)),
	} {
		plan := []estimate.Manoeuvre{{Start: hour(1), End: hour(21), Change: vec.V3{Y: change}, Thrust: thrust}}
		e := Manoeuvred(forces, initial, plan, 0)
		before, after := at(e, 1).Keplerian().SemiMajorAxis, at(e, 22).Keplerian().SemiMajorAxis
		if math.Abs(before-radius) > 1e-5 || math.Abs(after-want) > 1e-3 {
			t.Errorf("thrust %v: the axis goes from %.5f to %.5f km, want %.5f", thrust, before, after, want)
		}
	}

	plan := []estimate.Manoeuvre{
		{Start: hour(2), End: hour(2), Change: vec.V3{X: 0.01, Y: 0.02, Z: 0.3}},
		{Start: hour(1), End: hour(4), Change: vec.V3{X: 0.003, Y: -0.002, Z: 0.001}, Thrust: true},
	}
	end := at(Manoeuvred(forces, initial, plan, 0), 5)
	if miss := at(Manoeuvred(forces, end, plan, 0), 0).Position.Sub(initial.Position).Norm(); miss > 1e-4 {
		t.Errorf("the way back misses the start by %g km", miss)
	}
}
