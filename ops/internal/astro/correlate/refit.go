package correlate

import (
	"slices"

	"orbpipe/ops/internal/astro/estimate"
)

// Refit fits an object anew to prepared tracklets, from its seed if that is not nil. It gives the arc, which is nil if
// too few tracklets agree to make one, and the fit of each tracklet that lies on it, by key.
func (m *Model) Refit(seed *estimate.Arc, tracklets []*Tracklet) (*estimate.Arc, map[int64]Fit) {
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
	for _, t := range tracklets {
		if _, done := fits[t.Key]; done || arc == nil {
			continue
		}
		if g := m.update(arc, t); g != nil {
			arc, fits[t.Key] = g.arc, g.fit
		}
	}
	return arc, fits
}
