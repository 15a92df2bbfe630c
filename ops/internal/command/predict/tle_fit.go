package predict

import (
	"cmp"
	"fmt"
	"math"
	"time"

	"orbpipe/ops/internal/astro/earth"
	"orbpipe/ops/internal/astro/ephemeris"
	"orbpipe/ops/internal/astro/orbit"
	"orbpipe/ops/internal/astro/sgp4"
	"orbpipe/ops/internal/astro/tuning"
	"orbpipe/ops/internal/orbitio/ephemerisrow"
	"orbpipe/pipe"
)

const (
	// sampleAngle is how far the object moves between samples, in radians. It does not divide a revolution evenly.
	sampleAngle = 0.23
	// maxDragHeight is the perigee height in km above which drag is too weak to fit B*.
	maxDragHeight = 1000
)

type tleFit struct {
	sgp4.Fitted
	doubt error // why the set should not be trusted
}

// fitElementSet gives the element set of an ephemeris over a span from an epoch.
func fitElementSet(e *ephemerisrow.Row, frames *earth.Orientation, epoch pipe.Time, span time.Duration) (tleFit, error) {
	if epoch != pipe.NoTime {
		epoch = sgp4.NearestEpoch(epoch)
	}
	first, err := e.At(epoch)
	if err != nil {
		return tleFit{}, err
	}
	axis := first.Keplerian().SemiMajorAxis
	period := 2 * math.Pi * axis * math.Sqrt(axis/orbit.Mu)
	if !(period < maxFitSpan.Seconds()/2) {
		return tleFit{}, fmt.Errorf("the orbit is unbound, or its period is over %.0f days", maxFitSpan.Hours()/48)
	}
	seconds := math.Copysign(max(span.Abs().Seconds(), 2*period), span.Seconds())
	samples, ended := sampleTEME(e, frames, epoch, seconds)
	low := first.PerigeeRadius() < orbit.EarthRadius+maxDragHeight
	dragged := low && e.Dragged() || e.Set != nil && e.Set.BStar != 0
	fitted, err := sgp4.Fit(samples, dragged)
	if err != nil {
		return tleFit{}, cmp.Or(ended, err)
	}
	r := tleFit{fitted, cmp.Or(e.Doubt(epoch), ended)}
	if r.doubt == nil && fitted.RMS > tuning.MaxElementSetRMS*axis {
		r.doubt = fmt.Errorf("SGP4 follows the orbit only to %.0f km", fitted.RMS)
	}
	return r, nil
}

// sampleTEME gives states, closer together where the object is fast. It stops where the ephemeris ends.
func sampleTEME(e ephemeris.Ephemeris, frames *earth.Orientation, from pipe.Time, seconds float64) ([]sgp4.Sample, error) {
	var samples []sgp4.Sample
	for elapsed := 0.0; elapsed <= math.Abs(seconds); {
		t := from.Add(time.Duration(math.Copysign(elapsed, seconds) * 1e9))
		state, err := e.At(t)
		if err != nil {
			return samples, err
		}
		position, velocity := frames.Transform(earth.GCRF, earth.TEME, t).State(state.Position, state.Velocity)
		samples = append(samples, sgp4.Sample{Time: t, State: sgp4.State{Position: position, Velocity: velocity}})
		radius := position.Norm()
		elapsed += sampleAngle * radius * math.Sqrt(radius/orbit.Mu)
	}
	return samples, nil
}
