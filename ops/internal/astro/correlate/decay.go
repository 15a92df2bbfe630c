package correlate

import (
	"math"

	"orbpipe/ops/internal/astro/force"
	"orbpipe/ops/internal/astro/orbit"
	"orbpipe/ops/internal/astro/tuning"
)

// Decay gives the window of an object's re-entry, if that is expected within LongestGap of its last tracklet.
// Only an orbit that sinks fast enough is integrated.
func (m *Model) Decay(o *Object) (during Span, ok bool) {
	const highest = 700 // km: no foil comes down from there within a month
	e := &o.Arc.Estimate
	state, err := e.State()
	if err != nil || !o.Seeded && !o.Arc.Established() || state.PerigeeRadius() > orbit.EarthRadius+highest {
		return Span{}, false
	}
	k, drag := state.Keplerian(), e.Parameters.Index(force.DragCoefficient)
	values, _ := e.Values()
	n := math.Sqrt(orbit.Mu/k.SemiMajorAxis) / k.SemiMajorAxis
	sinking := 2 * k.SemiMajorAxis * m.motionRates(state)[drag] * values[drag] / (3 * n)
	// An eccentric orbit must first lose most of its apogee, unless its perigee is in thick air already.
	if state.PerigeeRadius() > orbit.EarthRadius+150 &&
		sinking*LongestGap.Seconds() < tuning.LeastScaleHeight+k.SemiMajorAxis*k.Eccentricity/4 {
		return Span{}, false
	}
	during.Start, during.End, ok = m.Reentry(e, LongestGap)
	return during, ok
}
