package correlate

import (
	"slices"

	"orbpipe/ops/internal/astro/estimate"
	"orbpipe/ops/internal/astro/tuning"
)

// Refit fits an object anew to prepared tracklets, from its seed if that is not nil. It gives the arc, which is nil if
// too few tracklets agree to make one, the fit of each tracklet that lies on it, by key, and the settled manoeuvres.
func (m *Model) Refit(seed *estimate.Arc, tracklets []*Tracklet) (*estimate.Arc, map[int64]Fit, []estimate.Manoeuvre) {
	tracklets = slices.SortedFunc(slices.Values(tracklets), byEpoch)
	arc, fits := seed, map[int64]Fit{}
	founders := slices.DeleteFunc(slices.Clone(tracklets), func(t *Tracklet) bool { return t.mean == nil })
	for ; arc == nil && len(founders) >= Fewest; founders = founders[1:] {
		if f := m.initiate(founders[:Fewest]); f != nil {
			arc = f.arc
			for i, t := range f.tracklets {
				fits[t.Key] = f.fits[i]
			}
		}
	}
	var ended []estimate.Manoeuvre
	rest := slices.DeleteFunc(tracklets, func(t *Tracklet) bool { _, done := fits[t.Key]; return done })
	for ; arc != nil && len(rest) > 0; rest = rest[1:] {
		if g := m.updateOrBridge(arc, rest); g != nil {
			arc, fits[rest[0].Key], ended = g.arc, g.fit, append(ended, g.ended...)
		}
	}
	return arc, fits, ended
}

// updateOrBridge adds the first of an object's remaining tracklets to its arc, after a manoeuvre if the next confirm one.
func (m *Model) updateOrBridge(arc *estimate.Arc, rest []*Tracklet) *update {
	t := rest[0]
	plain := m.update(arc, t)
	if t.mean == nil || plain != nil && plain.arc.NIS < tuning.SuspicionGate {
		return plain
	}
	next := slices.DeleteFunc(slices.Clone(rest[:min(len(rest), window)]), func(t *Tracklet) bool { return t.mean == nil })
	if step, ok := m.confirmedBridge(arc, observationsOf(next)); ok {
		return m.updateOf(step, &t.Tracklet, t.observation)
	}
	return plain
}
