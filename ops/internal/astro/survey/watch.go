package survey

import (
	"errors"
	"math"
	"math/rand/v2"
	"time"

	"orbpipe/ops/internal/astro/measure"
	"orbpipe/ops/internal/astro/pass"
	"orbpipe/ops/internal/astro/radar"
	"orbpipe/pipe"
)

const (
	// briefIntervals is the number of detection intervals under which a crossing is sampled about its middle, and not
	// on the sensor's clock.
	briefIntervals = 4
	// revisit is the time between the tracklets of an object that stays in the field.
	revisit = time.Hour
)

// watch is what one sensor has seen so far of one object.
type watch struct {
	*site
	object *Object
	rcs    float64
	random *rand.Rand

	open   []Detection // of a tracklet that is not complete, still at their true times
	resume pipe.Time   // nothing is sampled before this
	// staying says that the object was in the field as the last hour ended.
	staying bool
}

func (s *site) watch(o *Object, subject string) watch {
	w := watch{site: s, object: o, rcs: o.RCS, random: s.survey.random(s.Name, subject), resume: pipe.NoTime}
	if w.rcs == 0 {
		w.rcs = radar.SphereRCS(o.Size, s.Wavelength)
	}
	return w
}

// observe adds the tracklets that are completed within an hour to o.found.
func (o *Object) observe(hour span) {
	for i := range o.watches {
		w := &o.watches[i]
		// Looking a little ahead shows whether a crossing that begins in this hour is brief.
		ahead := span{hour.from, min(hour.to.Add(briefIntervals*w.Interval), w.survey.To)}
		var passes []pass.Pass
		if len(w.dwells) > 0 {
			var err error
			passes, err = w.passes(o.Motion, ahead)
			if ended, ok := errors.AsType[*pass.EndedError](err); ok && o.Ended == nil {
				o.Ended = ended
			}
		}
		w.follow(passes, hour)
	}
}

// stay is a crossing of the field during a dwell.
type stay struct {
	span
	dwell *dwell
}

func (w *watch) stays(passes []pass.Pass, before pipe.Time) (stays []stay) {
	for _, p := range passes {
		for _, l := range w.dwells {
			both := l.within(span{p.Rise.Time, p.Set.Time})
			if both.from > both.to {
				continue
			}
			for _, crossing := range w.crossings(w.object.Motion, l, both) {
				if crossing.First < before {
					stays = append(stays, stay{span{crossing.First, crossing.Last}, l})
				}
			}
		}
	}
	return stays
}

// follow samples the crossings of the field that begin within an hour.
func (w *watch) follow(passes []pass.Pass, hour span) {
	stays := w.stays(passes, hour.to)
	if w.staying && (len(stays) == 0 || stays[0].from > hour.from) {
		w.leave(hour.from)
	}
	for _, s := range stays {
		first, last := pipe.ISO.Ceil(s.from, w.Interval), min(s.to, hour.to-1)
		if s.length() < briefIntervals*w.Interval && !w.staying {
			if s.from == hour.from && s.from < w.resume.Add(w.Interval) {
				continue // it is the end of one that the last hour sampled
			}
			half := s.length() / 2
			first, last = s.from.Add(half%w.Interval), min(s.to, w.survey.To-1)
			first = min(pipe.ISO.Ceil(first, time.Microsecond), last)
		}
		w.sample(s.dwell, span{first, last})
		w.staying = last < s.to && hour.to < w.survey.To
		if !w.staying {
			w.leave(s.to)
		}
	}
}

// leave ends a stay.
func (w *watch) leave(t pipe.Time) {
	w.complete()
	w.staying, w.resume = false, t+1
}

func (w *watch) sample(l *dwell, ticks span) {
	for t := ticks.from; t <= ticks.to; t = t.Add(w.Interval) {
		if len(w.open) > 0 && t.Sub(w.open[0].Time) > w.TrackLength {
			began := w.open[0].Time
			if w.complete() {
				w.resume = began.Add(revisit)
			}
		}
		if t < w.resume {
			continue
		}
		if d, ok := w.detect(l, t); ok {
			w.open = append(w.open, d)
		}
	}
}

// complete ends the open tracklet, and tells whether it was long enough to report.
func (w *watch) complete() bool {
	detections := w.open
	w.open = nil
	if len(detections) < w.MinDetections {
		return false
	}
	truth, _ := w.object.Motion.At(detections[len(detections)/2].Time) // cannot fail, as it was detected then
	for i := range detections {
		detections[i].Time = detections[i].Time.Add(w.ClockLead())
	}
	tracklet := &Tracklet{Sensor: w.Sensor, Object: w.object, Detections: detections, Truth: truth}
	w.object.found = append(w.object.found, tracklet)
	return true
}

// detect sends one burst of pulses.
func (w *watch) detect(l *dwell, t pipe.Time) (Detection, bool) {
	state, err := w.object.Motion.At(t)
	if err != nil {
		return Detection{}, false
	}
	from := w.At(w.survey.Earth, t)
	line, _ := from.Relative(state.Position, state.Velocity)
	distance, offAxis := line.Norm(), radar.Angle(w.axis(l, t), line)
	if distance > w.MaxRange {
		return Detection{}, false
	}
	d, needed := Detection{RCS: w.rcs}, 0.5
	if !w.survey.Exact {
		d.RCS *= w.survey.Swerling.Draw(w.random)
		needed = w.random.Float64()
	}
	d.SNR = w.SNR(d.RCS, distance, offAxis)
	d.Probability = radar.Probability(d.SNR, w.FalseAlarm)
	if d.Probability <= needed {
		return Detection{}, false
	}
	d.Time, d.Values = t, from.Measure(state.Position, state.Velocity)
	if !w.survey.Exact {
		d.Sigma = w.Noise(d.SNR, offAxis, d.Values[measure.Elevation])
		for kind, sigma := range d.Sigma[:measure.Kinds] {
			d.Values[kind] += sigma * w.random.NormFloat64()
		}
	}
	d.foldAtZenith()
	return d, true
}

// foldAtZenith mends the angles where an error has taken the elevation past 90°.
func (d *Detection) foldAtZenith() {
	if over := d.Values[measure.Elevation] - math.Pi/2; over > 0 {
		d.Values[measure.Elevation] -= 2 * over
		d.Values[measure.Azimuth] += math.Pi
	}
}
