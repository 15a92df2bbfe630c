package pass

import (
	"math"
	"time"

	"orbpipe/ops/internal/astro/earth"
	"orbpipe/ops/internal/astro/ephemeris"
	"orbpipe/ops/internal/astro/measure"
	"orbpipe/ops/internal/astro/vec"
	"orbpipe/pipe"
)

// stepAngle is the most that an object moves over the ground in one step, in radians.
const stepAngle = 0.25

// sky is one object as seen from one station.
type sky struct {
	Search
	object ephemeris.Ephemeris
	floor  float64 // the sine of the minimum elevation
}

// sample is the object at one instant. The sine of the elevation stands in for the angle, as it is smooth at the zenith.
type sample struct {
	time               pipe.Time
	line               vec.V3  // east, north, up
	height, heightRate float64 // that sine less the minimum's, and its rate per second
	distance           float64
	rangeRate          float64       // km/s
	step               time.Duration // to the next sample
}

func (s sample) up() bool { return s.height >= 0 }

func (s sample) point() Point {
	return Point{s.time, measure.AzimuthOf(s.line), math.Atan2(s.line.Z, math.Hypot(s.line.X, s.line.Y)), s.distance}
}

// look samples the object at t. Its error is an *EndedError.
func (k *sky) look(t pipe.Time) (sample, error) {
	state, err := k.object.At(t)
	if err != nil {
		return sample{}, &EndedError{t, err}
	}
	from := k.Station.At(k.Orientation, t)
	line, rate := from.Relative(state.Position, state.Velocity)
	s := sample{time: t, line: line, distance: line.Norm()}
	sine := line.Z / s.distance
	s.rangeRate = line.Dot(rate) / s.distance
	s.height, s.heightRate = sine-k.floor, (rate.Z-sine*s.rangeRate)/s.distance
	// The step uses the whole speed, not only its angular part, since an object that falls towards perigee speeds up.
	turning := state.Velocity.Norm()/state.Position.Norm() + earth.SpinRate
	s.step = max(time.Duration(stepAngle/turning*1e9), time.Second)
	return s, nil
}

// The quantities whose zeros are the events of a pass.
func height(s sample) float64     { return s.height }
func heightRate(s sample) float64 { return s.heightRate }
func rangeRate(s sample) float64  { return s.rangeRate }

func changesSign(of func(sample) float64, a, b sample) bool { return (of(a) < 0) != (of(b) < 0) }

// findRoot narrows a change of sign until a and b are neighbours on the grid. It is regula falsi, with Anderson and
// Björck's weights.
func (k *sky) findRoot(of func(sample) float64, a, b sample) (before, after sample, err error) {
	const maxRounds = 20 // after which it bisects
	fa, fb := of(a), of(b)
	for round := 0; onGrid(a.time).Add(resolution) < b.time; round++ {
		share := fa / (fa - fb)
		if round >= maxRounds || math.IsNaN(share) {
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

// hiddenTurn looks for a maximum and a minimum of the elevation between two samples that both rise or both sink. It
// fits a cubic, and gives the time of its steepest opposite slope, if it has one.
func hiddenTurn(a, b sample) (pipe.Time, bool) {
	span := b.time.Sub(a.time)
	mean := (b.height - a.height) / span.Seconds()
	square, linear := 3*(a.heightRate+b.heightRate)-6*mean, 6*mean-4*a.heightRate-2*b.heightRate
	at := -linear / (2 * square)
	if span < time.Second || !(at > 0.01 && at < 0.99) || (a.heightRate+at*linear/2)*a.heightRate > 0 {
		return 0, false
	}
	return onGrid(a.time.Add(time.Duration(at * float64(span)))), true
}
