package tdm

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"orbpipe/pipe"
)

// track is a segment's records or, once they are cut and joined, a tracklet's.
type track struct {
	identity
	records     []record
	first, last pipe.Time
	has         uint // a bit for each kind among the records
}

func byTime(a, b record) int { return cmp.Compare(a.time, b.time) }

// tracklets makes one track of each pass, in the order of their starts, with a name and its records in time order.
func tracklets(segments []*track) []*track {
	var pieces []*track
	for _, s := range segments {
		pieces = append(pieces, s.passes()...)
	}
	slices.SortStableFunc(pieces, func(a, b *track) int { return cmp.Compare(a.first, b.first) })
	var all []*track
	recent := map[identity][]*track{}
	for _, piece := range pieces {
		const mostAtOnce = 1000 // keeps the search short
		key := identity{station: piece.station, object: piece.object}
		near := slices.DeleteFunc(recent[key], func(t *track) bool { return piece.first.Sub(t.last) > passGap })
		near = near[max(0, len(near)-mostAtOnce):]
		if t := piece.continues(near); t != nil {
			t.join(piece)
		} else {
			all, near = append(all, piece), append(near, piece)
		}
		recent[key] = near
	}
	taken := map[string]int{}
	for _, t := range all {
		slices.SortStableFunc(t.records, byTime)
		if t.track == "" {
			t.name(taken)
		}
	}
	return all
}

// passes cuts a segment at its long silences, unless a TRACK_ID says that it is one track.
func (t *track) passes() (pieces []*track) {
	slices.SortStableFunc(t.records, byTime)
	// A gap must also be several usual steps long, or sparse data of a high orbit would give a pass for each point.
	const usualStepsInGap = 5
	step := usualStep(t.records)
	isGap := func(pause time.Duration) bool { return pause > passGap && pause/usualStepsInGap > step }
	var piece *track
	for i, r := range t.records {
		if piece == nil || t.track == "" && isGap(r.time.Sub(piece.last)) {
			piece = &track{identity: t.identity, first: r.time}
			pieces = append(pieces, piece)
		}
		piece.records = t.records[i-len(piece.records) : i+1 : i+1]
		piece.last, piece.has = r.time, piece.has|1<<r.kind
	}
	return pieces
}

// usualStep gives the median time from one record to the next of its kind.
func usualStep(records []record) time.Duration {
	var steps []time.Duration
	var previous [kinds]*record
	for i, r := range records {
		if p := previous[r.kind]; p != nil && p.time != r.time {
			steps = append(steps, r.time.Sub(p.time))
		}
		previous[r.kind] = &records[i]
	}
	if len(steps) == 0 {
		return 0
	}
	slices.Sort(steps)
	return steps[(len(steps)-1)/2]
}

// continues finds the same pass among tracks of the same station and object that are near in time.
func (t *track) continues(near []*track) *track {
	if t.track != "" || t.object != "" {
		if i := slices.IndexFunc(near, func(other *track) bool { return other.track == t.track }); i >= 0 {
			return near[i]
		}
	}
	// With no name in common, it is the one track that lacks these kinds of measurement at this time.
	var found *track
	for _, other := range near {
		if t.first <= other.last && t.has&other.has == 0 {
			if found != nil {
				return nil
			}
			found = other
		}
	}
	return found
}

func (t *track) join(later *track) {
	t.records = append(t.records, later.records...)
	t.track, t.last, t.has = cmp.Or(t.track, later.track), max(t.last, later.last), t.has|later.has
}

// name makes an id of the station, the object and the start, so that passes in other files get other ids.
func (t *track) name(taken map[string]int) {
	for _, part := range [...]string{t.station, t.object} {
		if part != "" {
			t.track += part + "-"
		}
	}
	t.track += t.first.UTC().Format("20060102T150405")
	taken[t.track]++
	if taken[t.track] > 1 {
		t.track += fmt.Sprintf("-%d", taken[t.track])
	}
}

// tagAtReception adds the light time to records tagged at transmission. It gives false if the track has no range.
func (t *track) tagAtReception() bool {
	if !slices.ContainsFunc(t.records, func(r record) bool { return r.legs > 0 }) {
		return true
	}
	ranges := slices.DeleteFunc(slices.Clone(t.records), func(r record) bool { return r.kind != distance })
	if len(ranges) == 0 {
		return false
	}
	for i, r := range t.records {
		const longestFlight = 86400 // s
		flight := min(max(float64(r.legs)*rangeAt(ranges, r)/lightSpeed, 0), longestFlight)
		if flight > 0 {
			t.records[i].time = r.time.Add(time.Duration(flight * float64(time.Second)))
		}
	}
	slices.SortStableFunc(t.records, byTime)
	return true
}

// rangeAt interpolates the ranges to a record's time. Beyond their ends it gives the nearest.
func rangeAt(ranges []record, r record) float64 {
	i, exact := slices.BinarySearchFunc(ranges, r, byTime)
	if exact || i == 0 || i == len(ranges) {
		return ranges[min(i, len(ranges)-1)].value
	}
	a, b := ranges[i-1], ranges[i]
	return a.value + (b.value-a.value)*float64(r.time.Sub(a.time))/float64(b.time.Sub(a.time))
}
