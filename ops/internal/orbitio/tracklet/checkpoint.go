package tracklet

import (
	"maps"
	"slices"

	"orbpipe/ops/internal/astro/measure"
	"orbpipe/pipe"
)

// Checkpoint implements pipe.Stateful: it holds the open tracklets of each sender.
func (a *Assembler) Checkpoint(c *pipe.Codec) {
	senders := append(slices.Collect(maps.Values(a.others)), a.current)
	senders = slices.DeleteFunc(senders, func(s *senderState) bool { return s.detections == 0 })
	slices.SortFunc(senders, func(a, b *senderState) int { return a.number - b.number })
	pipe.CodeSlice(c, &senders, func(s **senderState) {
		if c.Decoding() {
			*s = a.newSender(0)
		}
		a.describeSender(c, *s)
	})
	if c.Decoding() {
		a.current, a.others, a.marked = a.newSender(0), map[int]*senderState{}, pipe.NoTime
		for _, s := range senders {
			if s.number == 0 {
				a.current = s
			} else {
				a.others[s.number] = s
			}
		}
	}
}

func (a *Assembler) describeSender(c *pipe.Codec, s *senderState) {
	pipe.CodeInt(c, &s.number)
	s.Checkpoint(c, func(t *assembly) {
		a.describeTracklet(c, &t.Tracklet)
		pipe.CodeInt(c, &t.previewSpan)
		pipe.CodeInt(c, &t.previewCount)
	})
	s.previews.Checkpoint(c, func(t **Tracklet) {
		if c.Decoding() {
			*t = new(Tracklet)
		}
		a.describeTracklet(c, *t)
	})
}

// CheckpointTracklets codes tracklets that the assembler has handed over, for an operator that keeps them.
func (a *Assembler) CheckpointTracklets(c *pipe.Codec, tracklets *[]*Tracklet) {
	pipe.CodeSlice(c, tracklets, func(t **Tracklet) {
		if c.Decoding() {
			*t = new(Tracklet)
		}
		a.describeTracklet(c, *t)
	})
}

func (a *Assembler) describeTracklet(c *pipe.Codec, t *Tracklet) {
	var station string
	if t.Station != nil {
		station = t.Station.Name
	}
	c.String(&station, &t.ID, &t.ObjectID, &t.OtherObjectID, &t.Place.File)
	pipe.CodeInt(c, &t.Count, &t.Place.Line, &t.Place.Sender)
	pipe.CodeInt(c, &t.First, &t.Last)
	c.Bool(&t.Provisional)
	// A later release may have more kinds, after these.
	kinds := measure.Kinds
	pipe.CodeInt(c, &kinds)
	if !c.Check(kinds >= 0 && kinds <= measure.Kinds) {
		return
	}
	pipe.CodeSlice(c, &t.Detections, func(d *measure.Detection) {
		if c.Decoding() {
			d.Values = measure.Absent()
		}
		pipe.CodeInt(c, &d.Time)
		for kind := range kinds {
			c.Float(&d.Values[kind])
		}
	})
	if c.Decoding() && c.Check(len(t.Detections) > 0) {
		var err error
		t.Station, err = a.sites.Find([]byte(station))
		c.Fail(err)
	}
}

// Checkpoint codes the open tracklets, with a function for the caller's data. None may be waiting for TakeCompleted.
func (g *Grouper[T]) Checkpoint(c *pipe.Codec, describe func(*T)) {
	groups := g.byLast.Values()
	recent := slices.Index(groups, g.recent)
	pipe.CodeInt(c, &recent)
	pipe.CodeSlice(c, &groups, func(group **Group[T]) {
		if c.Decoding() {
			*group = new(Group[T])
		}
		c.String(&(*group).Name)
		pipe.CodeInt(c, &(*group).First, &(*group).Last)
		pipe.CodeInt(c, &(*group).Count)
		describe(&(*group).Data)
	})
	if !c.Decoding() {
		return
	}
	*g = Grouper[T]{Rules: g.Rules}
	for i, group := range groups {
		g.open(group)
		if i == recent {
			g.recent = group
		}
	}
}
