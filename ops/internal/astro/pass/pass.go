// Package pass finds when an object is above a station's horizon.
//
// The times and angles are geometric: they leave out light time, refraction and the station's biases.
package pass

import (
	"math"
	"time"

	"orbpipe/ops/internal/astro/earth"
	"orbpipe/ops/internal/astro/ephemeris"
	"orbpipe/ops/internal/astro/measure"
	"orbpipe/pipe"
)

// Point is an object's place in a station's sky, in radians and km.
type Point struct {
	Time                      pipe.Time
	Azimuth, Elevation, Range float64
}

// Pass is one unbroken interval above the minimum elevation.
type Pass struct {
	Rise, Culmination, Set Point
	Nearest                Point
	// RiseClipped and SetClipped say that the interval, or the ephemeris, ends with the object still up.
	RiseClipped, SetClipped bool
}

// Search says where and when to look for passes.
type Search struct {
	Station      *measure.Station
	Orientation  *earth.Orientation
	From, To     pipe.Time
	MinElevation float64 // radians
}

// EndedError says that an ephemeris gives no state from Time on.
type EndedError struct {
	Time  pipe.Time
	Cause error
}

func (e *EndedError) Error() string { return "from " + e.Time.String() + ": " + e.Cause.Error() }

// Unwrap gives the ephemeris's own error.
func (e *EndedError) Unwrap() error { return e.Cause }

// resolution is the grid on which events are placed. A pass shorter than this may be missed.
const resolution = time.Millisecond

// Find gives an object's passes in time order. Where the ephemeris fails, it gives the passes
// before that and an *EndedError.
//
// It steps along the orbit, and splits the steps at each turning point of the elevation. Between two
// of those the elevation crosses its limit at most once, however briefly the object is up.
func (s Search) Find(object ephemeris.Ephemeris) ([]Pass, error) {
	w := walk{sky: sky{s, object, math.Sin(s.MinElevation)}}
	var err error
	if w.last, err = w.look(s.From); err != nil {
		return nil, err
	}
	if w.last.up() {
		w.rise(w.last, true)
	}
	for err == nil && w.last.time < s.To {
		err = w.stepTo(min(onGrid(w.last.time.Add(w.last.step)), s.To))
	}
	if err != nil {
		err = w.approachEnd(err)
	}
	if w.last.up() {
		w.set(w.last, true)
	}
	return w.passes, err
}

// onGrid rounds down to the resolution.
func onGrid(t pipe.Time) pipe.Time { return pipe.ISO.Ceil(t+1, resolution).Add(-resolution) }
