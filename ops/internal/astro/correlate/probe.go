package correlate

import (
	"math"
	"slices"
	"time"

	"orbpipe/ops/internal/astro/calibrate"
	"orbpipe/ops/internal/astro/estimate"
	"orbpipe/ops/internal/astro/iod"
	"orbpipe/ops/internal/astro/orbit"
	"orbpipe/ops/internal/astro/tuning"
	"orbpipe/ops/internal/astro/watch"
)

// Sample gives what a prepared tracklet says of its station, before it is added.
func (c *Catalog) Sample(t *Tracklet) *watch.Sample {
	s := new(watch.Sample)
	s.Time = t.Detections[0].Time
	if t.mean == nil {
		// It may lack one for no other reason than its station's fault.
		if first := c.model.solver.Solve(iod.MethodFit, t.Station, t.Detections); first.Verdict != iod.Failed {
			c.model.describe(&s.Pass, t, first.State)
		}
		return s
	}
	c.model.describe(&s.Pass, t, t.observation.State)
	c.moveTo(t.Epoch())
	const longest = 3 * 24 * time.Hour // a prediction that still tests a station
	o := c.likest(t)
	s.Stranger = o == nil
	if o != nil && (o.Seeded || o.Arc.Count > Fewest) && within(o.meanNear(t.Epoch()).epoch, t.Epoch(), longest) {
		s.Miss, s.Key, s.LastKey, s.Witness = c.model.Miss(o.Arc, t.observation), o.Key, c.LastKey, c.oldestInPlane(o)
		s.Corroborated = slices.ContainsFunc(o.Arc.Observations(), func(seen *estimate.Observation) bool {
			return seen.Station != t.Station.Name
		})
	}
	return s
}

// describe notes what a tracklet shows by itself, about its own orbit.
func (m *Model) describe(p *watch.Pass, t *Tracklet, own orbit.State) {
	residuals, _ := m.Residuals(&t.Tracklet, own) // without any it shows nothing
	p.Variances = calibrate.Variances(residuals)
	p.Rates, p.RateSigmas = m.RateBiases(t.Tracklet, own)
}

// likest gives the object that a tracklet is most like if its station may be far off, or nil.
func (c *Catalog) likest(t *Tracklet) (best *Object) {
	const spin = 7.3e-5 // rad/s of the Earth
	wide, share := *t.mean, tuning.LargestStep/t.mean.axis()
	wide.addNoise(3*share, share, share+spin*tuning.LargestClockStep, wide.elements[motion]*tuning.LargestClockStep)
	wide.setPrecession()
	least := math.Inf(1)
	for _, key := range c.objectIndex.near(&wide) {
		o := c.objects[key]
		for _, way := range o.meanNear(t.Epoch()).alignments(&wide, tuning.PairGate) {
			// A lost object is in the gate of anything on its orbit, and must not win by that.
			cost := way.chiSquare + math.Log(way.covariance[longitude][longitude]+wide.covariance[longitude][longitude])
			if cost < least {
				best, least = o, cost
			}
		}
	}
	return best
}

// oldestInPlane gives the key that stands for an object and those that fly with it. The satellites of a train share the
// errors of the forces, so their misses are one piece of evidence against a station, not many.
func (c *Catalog) oldestInPlane(o *Object) int64 {
	const alike = 0.03 // rad
	own, wide := o.mean.planeAt(c.now), *o.mean
	wide.variance += square(alike / tuning.ScreeningSigmas)
	for _, key := range c.objectIndex.near(&wide) {
		if key < o.Key && c.objects[key].mean.planeAt(c.now).pole.Sub(own.pole).Norm() < alike {
			return key
		}
	}
	return o.Key
}

// Elder gives the key of the one older object that all of these tracklets of an object fit, or zero.
func (c *Catalog) Elder(key int64, tracklets ...*Tracklet) (elder int64) {
	for _, t := range tracklets {
		c.moveTo(t.Epoch())
		var fitted []int64
		for _, o := range c.candidates(t) {
			if o.Key >= key {
				continue
			}
			if g := c.model.update(o.Arc, t); g != nil && g.arc.NIS <= tuning.AssociationGate {
				fitted = append(fitted, o.Key)
			}
		}
		if len(fitted) != 1 || elder != 0 && fitted[0] != elder {
			return 0
		}
		elder = fitted[0]
	}
	return elder
}

// Revisit offers an object that has been fitted anew the pending tracklets near it, and gives what follows.
func (c *Catalog) Revisit(key int64) []Event {
	o := c.objects[key]
	c.moveTo(o.Arc.Estimate.Epoch)
	c.events = nil
	for _, t := range c.pendingNear(o, c.now.Add(-Horizon)) {
		if c.Holds(t.Key) {
			c.correlate(t)
		}
	}
	return c.events
}
