// Package survey simulates what radars see of a population.
//
// Time is taken an hour at a time, so memory does not grow with the span. Each pair of object and sensor has
// random numbers of its own, so the result does not depend on how the work is shared out.
package survey

import (
	"cmp"
	"hash/fnv"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"time"

	"orbpipe/ops/internal/astro/earth"
	"orbpipe/ops/internal/astro/ephemeris"
	"orbpipe/ops/internal/astro/measure"
	"orbpipe/ops/internal/astro/orbit"
	"orbpipe/ops/internal/astro/pass"
	"orbpipe/ops/internal/astro/radar"
	"orbpipe/pipe"
)

// Object is a member of the population.
type Object struct {
	ID, Kind string
	Motion   ephemeris.Ephemeris
	// RCS is the mean cross-section in m². Where it is zero, that of a sphere of Size metres serves.
	RCS, Size float64
	// Ended is set by Run where the motion stops within the span.
	Ended *pass.EndedError

	watches []watch // one for each sensor
	found   []*Tracklet
}

// Tracklet is one sensor's detections of one object, in time order.
type Tracklet struct {
	ID     int
	Sensor *radar.Sensor
	// Object is nil for a false tracklet.
	Object     *Object
	Detections []Detection
	// Truth is the state at the middle detection.
	Truth orbit.State
}

// Detection is a measurement, and the echo that it was made from.
type Detection struct {
	measure.Detection
	RCS, SNR, Probability float64
	// Sigma is that of the noise in the values.
	Sigma measure.Values
}

// Output takes the results, each kind in time order. A tracklet comes before its first detection.
type Output interface {
	Tracklet(t *Tracklet)
	Detection(t *Tracklet, index int)
}

// Survey is one simulation.
type Survey struct {
	Sensors []*radar.Sensor
	Objects []*Object
	// Tasks are what tracking radars follow, the most wanted first.
	Tasks    []*Task
	Faults   []Fault
	Earth    *earth.Orientation
	From, To pipe.Time
	Seed     uint64
	Swerling radar.Swerling
	// Exact leaves out all that is random: an echo is detected if that is more likely than not.
	Exact bool
	// Each calls work for 0 to n−1, on any cores, and returns when all have ended. Its error ends the run.
	Each func(n int, work func(i int)) error

	sites    []*site
	waiting  []*Tracklet // complete, but held back until all that began earlier are
	unsent   []entry
	numbered int
}

// entry is a detection that waits for its turn.
type entry struct {
	time     pipe.Time
	tracklet *Tracklet
	index    int
}

// span is an interval with both its ends.
type span struct{ from, to pipe.Time }

func (s span) length() time.Duration { return s.to.Sub(s.from) }

func (s span) within(other span) span { return span{max(s.from, other.from), min(s.to, other.to)} }

// Run simulates from From up to, but not including, To.
func (s *Survey) Run(out Output) error {
	slowest := s.slowestClock()
	for _, sensor := range s.Sensors {
		s.sites = append(s.sites, newSite(s, sensor))
	}
	for _, o := range s.Objects {
		for _, site := range s.sites {
			o.watches = append(o.watches, site.watch(o, "object "+o.ID))
		}
	}
	for from := s.From; from < s.To; from = from.Add(time.Hour) {
		hour := span{from, min(from.Add(time.Hour), s.To)}
		if err := s.schedule(hour); err != nil {
			return err
		}
		if err := s.Each(len(s.Objects), func(i int) { s.Objects[i].observe(hour) }); err != nil {
			return err
		}
		s.release(s.collect(hour).Add(slowest), out)
	}
	s.release(math.MaxInt64, out)
	return nil
}

// collect gathers the hour's tracklets. It gives the time before which no more can begin.
func (s *Survey) collect(hour span) (settled pipe.Time) {
	settled = hour.to
	for _, o := range s.Objects {
		s.report(o.found)
		o.found = nil
		for i := range o.watches {
			if open := o.watches[i].open; len(open) > 0 {
				settled = min(settled, open[0].Time)
			}
		}
	}
	for _, site := range s.sites {
		s.report(site.falseTracklets(hour))
	}
	return settled
}

// release numbers the tracklets that begin before a time, and sends the detections before it.
func (s *Survey) release(before pipe.Time, out Output) {
	byStart := func(a, b *Tracklet) int { return cmp.Compare(a.Detections[0].Time, b.Detections[0].Time) }
	slices.SortStableFunc(s.waiting, byStart)
	ready := 0
	for ; ready < len(s.waiting) && s.waiting[ready].Detections[0].Time < before; ready++ {
		t := s.waiting[ready]
		s.numbered++
		t.ID = s.numbered
		out.Tracklet(t)
		for i := range t.Detections {
			s.unsent = append(s.unsent, entry{t.Detections[i].Time, t, i})
		}
	}
	s.waiting = slices.Delete(s.waiting, 0, ready)

	slices.SortFunc(s.unsent, func(a, b entry) int {
		return cmp.Or(cmp.Compare(a.time, b.time), cmp.Compare(a.tracklet.ID, b.tracklet.ID))
	})
	for ready = 0; ready < len(s.unsent) && s.unsent[ready].time < before; ready++ {
		out.Detection(s.unsent[ready].tracklet, s.unsent[ready].index)
	}
	s.unsent = slices.Delete(s.unsent, 0, ready)
}

// random gives a stream of numbers that depends only on the seed, the start and the names.
func (s *Survey) random(station, subject string) *rand.Rand {
	hash := fnv.New64a()
	_, _ = hash.Write([]byte(strconv.FormatInt(int64(s.From), 10) + "\x00" + station + "\x00" + subject))
	mixer := rand.NewPCG(s.Seed, hash.Sum64())
	return rand.New(rand.NewPCG(mixer.Uint64(), mixer.Uint64()))
}
