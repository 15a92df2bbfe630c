package survey

import (
	"math"
	"math/rand/v2"
	"time"

	"orbpipe/ops/internal/astro/ephemeris"
	"orbpipe/ops/internal/astro/measure"
	"orbpipe/ops/internal/astro/pass"
	"orbpipe/ops/internal/astro/radar"
	"orbpipe/ops/internal/astro/vec"
	"orbpipe/pipe"
)

// site is a sensor during a survey. Directions are in its east, north and up.
type site struct {
	*radar.Sensor
	survey      *Survey
	boresight   vec.V3
	across      vec.V3     // at right angles to the fence
	dwells      []*dwell   // where the antenna points, in time order
	falseRandom *rand.Rand // draws the false tracklets
}

func newSite(survey *Survey, sensor *radar.Sensor) *site {
	s := &site{
		Sensor: sensor, survey: survey, falseRandom: survey.random(sensor.Name, "false"),
		boresight: measure.Direction(sensor.Azimuth, sensor.Elevation),
		across:    measure.Direction(sensor.Azimuth, sensor.Elevation+math.Pi/2),
	}
	if sensor.Mode != radar.Track {
		s.dwells = []*dwell{{span: span{survey.From, survey.To}}}
	}
	return s
}

func angleBetween(a, b vec.V3) float64 { return math.Atan2(a.Cross(b).Norm(), a.Dot(b)) }

// passes gives those of an orbit above the sensor's minimum elevation.
func (s *site) passes(motion ephemeris.Ephemeris, during span) ([]pass.Pass, error) {
	search := pass.Search{Station: s.Station, Orientation: s.survey.Earth, MinElevation: s.MinElevation}
	search.From, search.To = during.from, during.to
	return search.Find(motion)
}

// dwell is a time for which the antenna stands still, or follows one orbit.
type dwell struct {
	span
	path    []vec.V3 // the line to that orbit at each pathStep from the start
	turning float64  // the fastest that the beam turns, in rad/s
}

const pathStep = time.Second

// axis gives where the antenna points, as a vector that need not be of unit length.
func (s *site) axis(l *dwell, t pipe.Time) vec.V3 {
	if l.path == nil {
		return s.boresight
	}
	steps := float64(t.Sub(l.from)) / float64(pathStep)
	i := min(int(steps), len(l.path)-2)
	return l.path[i].AddScaled(steps-float64(i), l.path[i+1].Sub(l.path[i]))
}

// outside gives the angle by which a line lies outside the field. It is negative inside.
func (s *site) outside(axis, line vec.V3) float64 {
	beyond := angleBetween(axis, line) - s.Reach()
	if s.FenceWidth > 0 {
		beyond = max(beyond, math.Abs(math.Pi/2-angleBetween(s.across, line))-s.FenceWidth/2)
	}
	return beyond
}

// crossings gives the intervals in which an object is in the field. No step is long enough to reach the field's edge,
// except within a hundredth of the field's size from it, so even a very short crossing is found.
func (s *site) crossings(motion ephemeris.Ephemeris, l *dwell, during span) (stays []span) {
	const (
		longestStep = 60.0                // s
		speedGained = longestStep * 0.011 // km/s, under the strongest gravity
	)
	finest := s.Reach() / 100
	if s.FenceWidth > 0 {
		finest = min(finest, s.FenceWidth/200)
	}
	wasInside := false
	for t := during.from; ; {
		state, err := motion.At(t)
		if err != nil {
			return stays
		}
		from := s.At(s.survey.Earth, t)
		line, rate := from.Relative(state.Position, state.Velocity)
		beyond := s.outside(s.axis(l, t), line)
		switch {
		case beyond <= 0 && wasInside:
			stays[len(stays)-1].to = t
		case beyond <= 0:
			stays = append(stays, span{t, t})
		}
		if wasInside = beyond <= 0; t >= during.to {
			return stays
		}
		room := max(math.Abs(beyond), finest)
		turning := (rate.Norm()+speedGained)/line.Norm()*(1+room) + l.turning
		step := time.Duration(min(room/turning, longestStep) * float64(time.Second))
		t = min(t.Add(max(step, time.Microsecond)), during.to)
	}
}
