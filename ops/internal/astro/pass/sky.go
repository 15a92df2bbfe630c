package pass

import (
	"math"
	"time"

	"orbpipe/ops/internal/astro/earth"
	"orbpipe/ops/internal/astro/ephemeris"
	"orbpipe/ops/internal/astro/vec"
	"orbpipe/pipe"
)

// strideAngle is the most that an object moves over the ground in one step, in radians.
const strideAngle = 0.25

// sky is one object as seen from one station.
type sky struct {
	Search
	object ephemeris.Ephemeris
	floor  float64 // the sine of the least elevation
}

// sight is the object at one instant. The sine of the elevation stands in for the angle, as it is smooth at the zenith.
type sight struct {
	time          pipe.Time
	line          vec.V3  // east, north, up
	height, climb float64 // the sine above the floor, and its rate per second
	distance      float64
	recession     float64 // the range rate
	stride        time.Duration
}

func (s sight) up() bool { return s.height >= 0 }

func (s sight) point() Point {
	azimuth := math.Atan2(s.line.X, s.line.Y)
	if azimuth < 0 {
		azimuth += 2 * math.Pi
	}
	return Point{s.time, azimuth, math.Atan2(s.line.Z, math.Hypot(s.line.X, s.line.Y)), s.distance}
}

// look's error is an *EndedError.
func (k *sky) look(t pipe.Time) (sight, error) {
	state, err := k.object.At(t)
	if err != nil {
		return sight{}, &EndedError{t, err}
	}
	from := k.Station.At(k.Orientation, t)
	line, rate := from.Relative(state.Position, state.Velocity)
	s := sight{time: t, line: line, distance: line.Norm()}
	sine := line.Z / s.distance
	s.recession = line.Dot(rate) / s.distance
	s.height, s.climb = sine-k.floor, (rate.Z-sine*s.recession)/s.distance
	// The whole speed counts, so that an object that is falling towards its perigee is not overtaken by it.
	turning := state.Velocity.Norm()/state.Position.Norm() + earth.SpinRate
	s.stride = max(time.Duration(strideAngle/turning*1e9), time.Second)
	return s, nil
}

// The quantities whose zeros are the events of a pass.
func height(s sight) float64    { return s.height }
func climb(s sight) float64     { return s.climb }
func recession(s sight) float64 { return s.recession }

func changesSign(of func(sight) float64, a, b sight) bool { return (of(a) < 0) != (of(b) < 0) }

// narrow closes in on a change of sign until a and b are neighbours on the grid.
// It is regula falsi, with Anderson and Björck's weights.
func (k *sky) narrow(of func(sight) float64, a, b sight) (before, after sight, err error) {
	const patience = 20 // rounds before it falls back on halving
	fa, fb := of(a), of(b)
	for round := 0; onGrid(a.time).Add(resolution) < b.time; round++ {
		share := fa / (fa - fb)
		if round >= patience || math.IsNaN(share) {
			share = 0.5
		}
		guess := onGrid(a.time.Add(time.Duration(share * float64(b.time.Sub(a.time)))))
		mid, err := k.look(min(max(guess, onGrid(a.time).Add(resolution)), onGrid(b.time-1)))
		if err != nil {
			return a, b, err
		}
		if changesSign(of, a, mid) {
			fa *= weight(of(mid), of(b))
			b, fb = mid, of(mid)
		} else {
			fb *= weight(of(mid), of(a))
			a, fa = mid, of(mid)
		}
	}
	return a, b, nil
}

func weight(newer, older float64) float64 {
	if w := 1 - newer/older; w > 0 {
		return w
	}
	return 0.5
}

// hiddenTurn looks for two turning points between sights that climb, or sink, alike. It gives the
// time at which the cubic through them goes fastest the other way, if it does so at all.
func hiddenTurn(a, b sight) (pipe.Time, bool) {
	span := b.time.Sub(a.time)
	mean := (b.height - a.height) / span.Seconds()
	square, linear := 3*(a.climb+b.climb)-6*mean, 6*mean-4*a.climb-2*b.climb
	at := -linear / (2 * square)
	if span < time.Second || !(at > 0.01 && at < 0.99) || (a.climb+at*linear/2)*a.climb > 0 {
		return 0, false
	}
	return onGrid(a.time.Add(time.Duration(at * float64(span)))), true
}
