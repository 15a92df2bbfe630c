package survey

import (
	"math"
	"math/rand/v2"
	"time"

	"orbpipe/ops/internal/astro/ephemeris"
	"orbpipe/ops/internal/astro/orbit"
	"orbpipe/ops/internal/astro/radar"
	"orbpipe/ops/internal/astro/vec"
	"orbpipe/pipe"
)

// keplerian gives the two-body motion of a state.
func keplerian(state orbit.State) ephemeris.Func {
	return func(t pipe.Time) (orbit.State, error) { return state.TwoBody(t), nil }
}

// falseTracklets gives those that begin within an hour. Each is a weak echo on a circular low orbit that is never seen
// again, so a catalogue cannot tell it from a real one by its detections.
func (s *site) falseTracklets(hour span) (found []*Tracklet) {
	if s.FalseRate == 0 || s.survey.Exact {
		return nil
	}
	wait := func() float64 { return s.falseRandom.ExpFloat64() / s.FalseRate } // hours, in a Poisson process
	for hours := wait(); hours < hour.length().Hours(); hours += wait() {
		t := pipe.ISO.Ceil(hour.from.Add(time.Duration(hours*float64(time.Hour))), time.Millisecond)
		for _, l := range s.dwells {
			if l.from <= t && t < l.to {
				found = append(found, s.falseTracklet(l, t)...)
			}
		}
	}
	return found
}

// falseTracklet gives one that begins at t. It gives none if no try stays in the field for long enough.
func (s *site) falseTracklet(l *dwell, t pipe.Time) []*Tracklet {
	const (
		tries           = 100
		lowest, highest = 300, 1500 // km
		aboveThreshold  = 4
	)
	from, axis := s.At(s.survey.Earth, t), s.axis(l, t).Unit()
	for range tries {
		line := s.anyDirection(axis)
		if line.Z < math.Sin(s.MinElevation) {
			continue
		}
		radius := from.Position.Norm() + lowest + (highest-lowest)*s.falseRandom.Float64()
		way := from.Horizon.ApplyTransposed(line)
		along := from.Position.Dot(way)
		distance := math.Sqrt(along*along+radius*radius-from.Position.Dot(from.Position)) - along
		position := from.Position.AddScaled(distance, way)
		velocity := anyAcross(position, s.falseRandom).Scale(math.Sqrt(orbit.Mu / radius))
		motion := keplerian(orbit.State{Epoch: t, Position: position, Velocity: velocity})

		o := &Object{Motion: motion}
		w := watch{site: s, object: o, random: s.falseRandom, resume: t}
		w.rcs = aboveThreshold * -math.Log(s.FalseAlarm) / s.SNR(1, distance, radar.Angle(axis, line))
		passes, _ := s.passes(motion, span{t, min(t.Add(s.TrackLength), l.to)}) // two-body motion has a state at any time
		if stays := w.stays(passes, t+1); len(stays) > 0 {
			w.sample(l, span{t, min(stays[0].to, s.survey.To-1)})
		}
		if w.complete() {
			o.found[0].Object = nil
			return o.found
		}
	}
	return nil
}

// anyDirection draws a unit vector within the field.
func (s *site) anyDirection(axis vec.V3) vec.V3 {
	if s.FenceWidth > 0 {
		sin, cos := math.Sincos((2*s.falseRandom.Float64() - 1) * s.Reach())
		inFence := axis.Scale(cos).AddScaled(sin, axis.Cross(s.field.Across))
		return inFence.AddScaled((s.falseRandom.Float64()-0.5)*s.FenceWidth, s.field.Across).Unit()
	}
	cos := 1 - s.falseRandom.Float64()*(1-math.Cos(s.Reach()))
	return axis.Scale(cos).AddScaled(math.Sqrt(1-cos*cos), anyAcross(axis, s.falseRandom))
}

// anyAcross draws a unit vector at right angles to v.
func anyAcross(v vec.V3, random *rand.Rand) vec.V3 {
	return v.Cross(vec.V3{X: random.NormFloat64(), Y: random.NormFloat64(), Z: random.NormFloat64()}).Unit()
}
