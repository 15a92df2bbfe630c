package screen

import (
	"sync"
	"time"

	"orbpipe/ops/internal/astro/ephemeris"
	"orbpipe/ops/internal/astro/orbit"
	"orbpipe/ops/internal/astro/sgp4"
	"orbpipe/ops/internal/astro/vec"
	"orbpipe/pipe"
)

// Object is one of those that are screened.
type Object struct {
	Ephemeris ephemeris.Ephemeris
	// Primary objects are screened against all others. Two that are not are never a pair.
	Primary bool
	// Gap is the first time in the span at which the object was found to have no state, or nil.
	Gap *Gap

	mutex sync.Mutex // guards Ephemeris and Gap
}

// Gap says when and why an object could not be screened.
type Gap struct {
	Time   pipe.Time
	Reason error
}

func (o *Object) at(t pipe.Time) (orbit.State, error) {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	return o.Ephemeris.At(t)
}

func (o *Object) side(state orbit.State) Side {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	return Side{state, o.Ephemeris.Covariance(state.Epoch), o.Ephemeris.Doubt(state.Epoch)}
}

// sampleAfter gives the time of a table's next row, and Forever for any other ephemeris.
func (o *Object) sampleAfter(t pipe.Time) pipe.Time {
	table, ok := o.Ephemeris.(*ephemeris.Table)
	if !ok {
		return pipe.Forever
	}
	o.mutex.Lock()
	defer o.mutex.Unlock()
	return table.After(t)
}

// theory gives that of an element set, or nil.
func (o *Object) theory() *sgp4.Propagator { return ephemeris.TheoryOf(o.Ephemeris) }

// rate gives that of the position at a state. SGP4's velocity can differ from it by a metre a second, which matters in
// a slow approach, and by far more where drag has run away with an old set.
func (o *Object) rate(s orbit.State, slow bool) vec.V3 {
	const half = 200 * time.Millisecond
	if theory := o.theory(); theory != nil && (slow || theory.Doubt(s.Epoch) != nil) {
		before, errBefore := o.at(s.Epoch.Add(-half))
		after, errAfter := o.at(s.Epoch.Add(half))
		if errBefore == nil && errAfter == nil {
			return after.Position.Sub(before.Position).Scale(0.5 / half.Seconds())
		}
	}
	return s.Velocity
}

// lastState gives the state nearest to a time that has none, coming from a time that has one.
func (o *Object) lastState(known orbit.State, lacking pipe.Time) orbit.State {
	for lacking.Sub(known.Epoch).Abs() > 1 {
		middle := known.Epoch.Add(lacking.Sub(known.Epoch) / 2)
		if state, err := o.at(middle); err == nil {
			known = state
		} else {
			lacking = middle
		}
	}
	return known
}

// noteGap records that an object has no state at t, if that is in the span.
func (s *Search) noteGap(o *Object, t pipe.Time, reason error) {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	if s.From <= t && t <= s.To && (o.Gap == nil || t < o.Gap.Time) {
		o.Gap = &Gap{t, reason}
	}
}
