package survey

import (
	"time"

	"orbpipe/ops/internal/astro/measure"
	"orbpipe/pipe"
)

// Fault is a spell in which a station is silent, or has biases beyond its usual ones. Faults that overlap add up.
type Fault struct {
	Station *measure.Station
	// The fault touches the tracklets that truly begin from Start up to, but not including, End.
	Start, End pipe.Time
	Silent     bool
	Bias       measure.Values
	ClockLead  time.Duration
}

// report adds tracklets to those that wait, as their stations' faults leave them.
func (s *Survey) report(tracklets []*Tracklet) {
	for _, t := range tracklets {
		began, silent := t.Sensor.Reception(t.Detections[0].Time), false
		for _, f := range s.Faults {
			if f.Station == t.Sensor.Station && f.Start <= began && began < f.End {
				silent = silent || f.Silent
				f.apply(t.Detections)
			}
		}
		if !silent {
			s.waiting = append(s.waiting, t)
		}
	}
}

func (f *Fault) apply(detections []Detection) {
	for i := range detections {
		d := &detections[i]
		d.Time = d.Time.Add(f.ClockLead)
		for kind, bias := range f.Bias {
			d.Values[kind] += bias
		}
		d.foldAtZenith()
	}
}

// slowestClock gives a lead, zero or negative, that no station's clock falls below.
func (s *Survey) slowestClock() (slowest time.Duration) {
	for _, sensor := range s.Sensors {
		// The lead changes only where a fault starts or ends.
		slowest = min(slowest, sensor.ClockLead())
		for _, f := range s.Faults {
			slowest = min(slowest, s.clockLead(sensor.Station, f.Start), s.clockLead(sensor.Station, f.End))
		}
	}
	return slowest
}

func (s *Survey) clockLead(station *measure.Station, t pipe.Time) time.Duration {
	lead := station.ClockLead()
	for _, f := range s.Faults {
		if f.Station == station && f.Start <= t && t < f.End {
			lead += f.ClockLead
		}
	}
	return lead
}
