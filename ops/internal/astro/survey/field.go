package survey

import (
	"math/rand/v2"
	"time"

	"orbpipe/ops/internal/astro/ephemeris"
	"orbpipe/ops/internal/astro/pass"
	"orbpipe/ops/internal/astro/radar"
	"orbpipe/ops/internal/astro/vec"
	"orbpipe/pipe"
)

// site is a sensor during a survey. Directions are in its east, north and up.
type site struct {
	*radar.Sensor
	survey      *Survey
	field       radar.Field
	dwells      []*dwell   // where the antenna points, in time order
	falseRandom *rand.Rand // draws the false tracklets
}

func newSite(survey *Survey, sensor *radar.Sensor) *site {
	s := &site{
		Sensor: sensor, survey: survey, falseRandom: survey.random(sensor.Name, "false"),
		field: sensor.Field(),
	}
	if sensor.Mode != radar.Track {
		s.dwells = []*dwell{{span: span{survey.From, survey.To}}}
	}
	return s
}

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
		return s.field.Boresight
	}
	steps := float64(t.Sub(l.from)) / float64(pathStep)
	i := min(int(steps), len(l.path)-2)
	return l.path[i].AddScaled(steps-float64(i), l.path[i+1].Sub(l.path[i]))
}

// crossings gives the intervals in which an object is in the field, to a hundredth of the field's size.
func (s *site) crossings(motion ephemeris.Ephemeris, l *dwell, during span) []pass.Crossing {
	search := pass.Search{Station: s.Station, Orientation: s.survey.Earth, From: during.from, To: during.to}
	return search.Crossings(motion, pass.Region{
		Outside: func(t pipe.Time, line vec.V3) float64 { return s.field.Outside(s.axis(l, t), line) },
		Margin:  s.field.HalfWidth() / 100, Turning: l.turning,
	})
}
