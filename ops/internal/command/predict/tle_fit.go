package predict

import (
	"cmp"
	"fmt"
	"math"
	"time"

	"orbpipe/ops/internal/astro/earth"
	"orbpipe/ops/internal/astro/orbit"
	"orbpipe/ops/internal/astro/parameter"
	"orbpipe/ops/internal/astro/sgp4"
	"orbpipe/ops/internal/orbitio/ephemerisrow"
	"orbpipe/pipe"
)

const (
	// sampleAngle is how far the object moves between samples, in radians. It is no simple part of a turn.
	sampleAngle = 0.23
	// poorShare is the part of the orbit's size beyond which the rms of a fit is poor: 7 km in low orbit.
	poorShare = 1e-3
	// highestDrag is the perigee height in km above which B* has nothing to go by.
	highestDrag = 1000
)

type result struct {
	sgp4.Fitted
	doubt error // why the set should not be trusted
}

// fit gives the element set of an ephemeris over a span from an epoch.
func fit(e *ephemerisrow.Row, orientation *earth.Orientation, epoch pipe.Time, span time.Duration) (result, error) {
	if epoch != pipe.NoTime {
		epoch = sgp4.NearestEpoch(epoch)
	}
	first, err := e.At(epoch)
	if err != nil {
		return result{}, err
	}
	axis := first.Keplerian().SemiMajorAxis
	period := 2 * math.Pi * axis * math.Sqrt(axis/orbit.Mu)
	if !(period < longestSpan.Seconds()/2) {
		return result{}, fmt.Errorf("the orbit is unbound, or its period is over %.0f days", longestSpan.Hours()/48)
	}
	seconds := math.Copysign(max(span.Abs().Seconds(), 2*period), span.Seconds())
	samples, ended := sample(e, orientation, epoch, seconds)
	dragged := e.Initial.Parameters != parameter.Values{} && first.PerigeeRadius() < orbit.EarthRadius+highestDrag || e.Set != nil && e.Set.BStar != 0
	fitted, err := sgp4.Fit(samples, dragged)
	if err != nil {
		return result{}, cmp.Or(ended, err)
	}
	r := result{fitted, cmp.Or(e.Doubt(epoch), ended)}
	if r.doubt == nil && fitted.RMS > poorShare*axis {
		r.doubt = fmt.Errorf("SGP4 follows the orbit only to %.0f km", fitted.RMS)
	}
	return r, nil
}

// sample gives states in TEME, closer together where the object is fast, up to the first that is wanting.
func sample(e *ephemerisrow.Row, orientation *earth.Orientation, epoch pipe.Time, seconds float64) ([]sgp4.Sample, error) {
	var samples []sgp4.Sample
	for gone := 0.0; gone <= math.Abs(seconds); {
		t := epoch.Add(time.Duration(math.Copysign(gone, seconds) * 1e9))
		state, err := e.At(t)
		if err != nil {
			return samples, err
		}
		position, velocity := orientation.Transform(earth.GCRF, earth.TEME, t).State(state.Position, state.Velocity)
		samples = append(samples, sgp4.Sample{Time: t, State: sgp4.State{Position: position, Velocity: velocity}})
		radius := position.Norm()
		gone += sampleAngle * radius * math.Sqrt(radius/orbit.Mu)
	}
	return samples, nil
}
