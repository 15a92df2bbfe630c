package pass

import (
	"math"
	"time"

	"orbpipe/ops/internal/astro/ephemeris"
	"orbpipe/ops/internal/astro/radar"
	"orbpipe/ops/internal/astro/vec"
	"orbpipe/pipe"
)

// Region is a part of a station's sky. Angles are in radians.
type Region struct {
	// Outside gives the angle by which a line, in east, north and up, lies outside. It is negative inside.
	Outside func(t pipe.Time, line vec.V3) float64
	// Margin is how near to the edge an object may come and go unnoticed.
	Margin float64
	// Turning is the fastest that the region moves, per second.
	Turning float64
}

// Crossing is a stay in a region, from the first sample inside to the last.
type Crossing struct {
	First, Last   pipe.Time
	before, after pipe.Time // the samples next to those, or the same where there are none
}

// Crossings gives an object's stays in a region, whatever its elevation. No step is long enough to reach the region's
// edge, except within the margin, so even a very short crossing is found.
func (s Search) Crossings(object ephemeris.Ephemeris, region Region) (stays []Crossing) {
	const (
		longestStep = 60.0                // s
		speedGained = longestStep * 0.011 // km/s, under the strongest gravity
	)
	wasInside := false
	for previous, t := s.From, s.From; ; {
		state, err := object.At(t)
		if err != nil {
			return stays
		}
		from := s.Station.At(s.Orientation, t)
		line, rate := from.Relative(state.Position, state.Velocity)
		beyond := region.Outside(t, line)
		switch last := len(stays) - 1; {
		case beyond <= 0 && wasInside:
			stays[last].Last, stays[last].after = t, t
		case beyond <= 0:
			stays = append(stays, Crossing{First: t, Last: t, before: previous, after: t})
		case wasInside:
			stays[last].after = t
		}
		if wasInside = beyond <= 0; t >= s.To {
			return stays
		}
		room := max(math.Abs(beyond), region.Margin)
		turning := (rate.Norm()+speedGained)/line.Norm()*(1+room) + region.Turning
		step := time.Duration(min(room/turning, longestStep) * float64(time.Second))
		previous, t = t, min(t.Add(max(step, time.Microsecond)), s.To)
	}
}

// Within gives the parts of a pass that lie in a sensor's field and range.
func (s Search) Within(sensor *radar.Sensor, object ephemeris.Ephemeris, whole Pass) (parts []Pass) {
	if sensor.Mode == radar.Track && math.IsInf(sensor.MaxRange, 1) {
		return []Pass{whole}
	}
	region := regionOf(sensor)
	s.From, s.To = whole.Rise.Time, whole.Set.Time
	for _, stay := range s.Crossings(object, region) {
		s.From, s.To = s.edge(object, region, stay.First, stay.before), s.edge(object, region, stay.Last, stay.after)
		found, _ := s.Find(object) // the ephemeris has already given the whole pass
		for _, part := range found {
			part.RiseClipped = whole.RiseClipped && part.Rise.Time == whole.Rise.Time
			part.SetClipped = whole.SetClipped && part.Set.Time == whole.Set.Time
			parts = append(parts, part)
		}
	}
	return parts
}

// regionOf counts the logarithm of the range as an angle, since it changes no faster than the direction can.
func regionOf(sensor *radar.Sensor) Region {
	const share = 1e-3 // of the field's half-width, or of the range
	tooFar := func(_ pipe.Time, line vec.V3) float64 { return math.Log(line.Norm() / sensor.MaxRange) }
	if sensor.Mode == radar.Track {
		return Region{Outside: tooFar, Margin: share}
	}
	field := sensor.Field()
	return Region{Margin: share * field.HalfWidth(), Outside: func(t pipe.Time, line vec.V3) float64 {
		return max(field.Outside(field.Boresight, line), tooFar(t, line))
	}}
}

// edge bisects between a time inside a region and one outside. It gives the last time inside.
func (s Search) edge(object ephemeris.Ephemeris, region Region, inside, outside pipe.Time) pipe.Time {
	k := sky{Search: s, object: object}
	for {
		early, late := min(inside, outside), max(inside, outside)
		middle := max(onGrid(early.Add(late.Sub(early)/2)), onGrid(early).Add(resolution))
		if middle >= late {
			return inside
		}
		if at, err := k.look(middle); err == nil && region.Outside(middle, at.line) <= 0 {
			inside = middle
		} else {
			outside = middle
		}
	}
}
