package correlate

import (
	"math"
	"time"

	"orbpipe/ops/internal/astro/estimate"
	"orbpipe/ops/internal/astro/orbit"
	"orbpipe/ops/internal/astro/tuning"
	"orbpipe/pipe"
)

// Established is how many tracklets show that an object was there before something left it.
const Established = 4

// Span is the time from Start to End.
type Span struct{ Start, End pipe.Time }

// Parents gives the few oldest objects that a newer one may have left within Horizon before a time.
// It looks only at mean elements.
func (c *Catalog) Parents(piece int64, before pipe.Time) (keys []int64) {
	const most = 4
	p := c.objects[piece]
	if p.mean == nil {
		return nil
	}
	for _, key := range c.objectIndex.near(p.mean.widened(tuning.LargestParting/tuning.ScreeningSigmas, 0, p.mean.epoch)) {
		if key >= piece || len(keys) == most {
			break
		}
		o := c.objects[key]
		if _, ok := meeting(o.mean, p.mean, Span{max(before.Add(-Horizon), o.knownFrom()), before}); ok {
			keys = append(keys, key)
		}
	}
	return keys
}

// knownFrom gives the time before which the arc shows that the object was not established. It may be pipe.NoTime.
func (o *Object) knownFrom() pipe.Time {
	switch last := Established - 1 - (o.Arc.Count - len(o.seen)); {
	case o.Seeded || last < 0:
		return pipe.NoTime
	case last < len(o.seen):
		return o.seen[last]
	}
	return pipe.Forever
}

// Parting gives the part of a span in which an object was in one place with a parent, and moved away from it.
func (c *Catalog) Parting(parent *estimate.Estimate, piece int64, during Span) (Span, bool) {
	s, p := c.model.meanOrbitOfEstimate(parent), c.objects[piece]
	if s == nil || p.mean == nil {
		return Span{}, false
	}
	near, ok := meeting(s, p.mean, during)
	if !ok {
		return Span{}, false
	}
	v, ok := c.model.Parting(parent, &p.Arc.Estimate, near.Start, near.End)
	return Span{v.Start, v.End}, ok && v.Change.Norm() > tuning.LeastParting
}

// meeting bounds the times within a span at which two mean orbits may be in one place. It steps back by as long as they
// need to close the gap between them.
func meeting(a, b *meanOrbit, during Span) (near Span, ok bool) {
	const longestStep = 6 * time.Hour
	a = a.inElementsOf(b)
	for t, later := during.End, during.End; a != nil && later > during.Start; {
		gap, speed := gapBetween(a, b, t)
		if !(speed < 4*tuning.LargestParting) {
			break
		}
		step := min(max(gap, tuning.MeetingDistance)/speed, longestStep.Seconds())
		earlier := max(t.Add(-time.Duration(step*float64(time.Second))), during.Start)
		if gap <= 0 {
			if !ok {
				near.End, ok = later, true
			}
			near.Start = earlier
		}
		t, later = earlier, t
	}
	return near, ok
}

// gapBetween gives by how many km two orbits are too far apart at t to be in one place, and a bound on the speed at
// which that changes. The speed is NaN where they are known too poorly to say.
func gapBetween(a, b *meanOrbit, t pipe.Time) (gap, speed float64) {
	sigma := math.Hypot(a.alongTrack(t), b.alongTrack(t))
	one, other := a.at(t), b.at(t)
	p, errP := orbit.Equinoctial{Elements: one.elements, Retrograde: a.retrograde}.State(t)
	q, errQ := orbit.Equinoctial{Elements: other.elements, Retrograde: b.retrograde}.State(t)
	if errP != nil || errQ != nil || !(sigma < tuning.MaxAlongTrackForMeeting) {
		return 0, math.NaN()
	}
	apart := other.elements
	apart.Accumulate(-1, &one.elements)
	pole := p.Position.Cross(p.Velocity).Unit()
	tilt := pole.Sub(q.Position.Cross(q.Velocity).Unit()).Norm()
	speed = p.Velocity.Norm() * (2*math.Hypot(apart[eccX], apart[eccY]) + tilt + math.Abs(apart[motion])/one.elements[motion])

	along := tuning.ContinuitySigmas * sigma
	climb := along * math.Hypot(one.elements[eccX], one.elements[eccY])
	gap = max(q.Position.Sub(p.Position).Norm()-along, math.Abs(q.Position.Norm()-p.Position.Norm())-climb,
		math.Abs(pole.Dot(q.Position))-along*tilt)
	return gap - tuning.MeetingDistance, speed
}

// Fragment marks an object as broken up. Until it takes a tracklet again, no manoeuvre is sought for it.
func (c *Catalog) Fragment(key int64) { c.objects[key].Fragmented = true }

// StaysFragmented tells whether the object has broken up, and a new arc of it has no later tracklet.
func (o *Object) StaysFragmented(arc *estimate.Arc) bool {
	const clock = time.Minute // by which a station's mended bias may move an epoch
	return o.Fragmented && arc.Estimate.Epoch < o.Arc.Estimate.Epoch.Add(clock)
}
