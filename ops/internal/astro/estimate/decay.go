package estimate

import (
	"errors"
	"math"
	"time"

	"orbpipe/ops/internal/astro/force"
	"orbpipe/ops/internal/astro/propagator"
	"orbpipe/ops/internal/astro/tuning"
	"orbpipe/pipe"
)

// Reentry gives the window of two sigmas in which an object comes down if it coasts, where that is expected within a
// span. The time that is left goes inversely with the drag, so its error is a factor.
func (m *Model) Reentry(e *Estimate, within time.Duration) (earliest, latest pipe.Time, ok bool) {
	from := *e
	if at := from.switched(); at >= 0 {
		from.Mean[at] = 0
	}
	p := paths.Get().(*path)
	defer paths.Put(p)
	rough := *m // the air to come is far less certain than a coarse integration
	rough.Force.Tolerance = max(m.Force.Tolerance, coarseTolerance)
	if p.start(&rough, &from, false, false) != nil {
		return 0, 0, false
	}
	_, err := p.propagator.At(e.Epoch.Add(within))
	reentry, ok := errors.AsType[*propagator.ReentryError](err)
	if !ok {
		return 0, 0, false
	}
	values, sigmas := e.Values()
	share := tuning.LifetimeError
	if i := e.Parameters.Index(force.DragCoefficient); i >= 0 && values[i] > 0 {
		share = min(math.Hypot(share, sigmas[i]/values[i]), 1)
	}
	left, factor := reentry.State.Epoch.Sub(e.Epoch).Seconds(), math.Exp(2*share)
	return e.Epoch.Add(seconds(left / factor)), e.Epoch.Add(seconds(left * factor)), true
}
