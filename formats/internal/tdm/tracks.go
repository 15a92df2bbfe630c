package tdm

import (
	"cmp"
	"fmt"
	"iter"
	"slices"
	"time"

	"orbpipe/pipe"
)

// track is a pass within a segment or, once those are joined, a tracklet.
type track struct {
	identity
	stored      []extent
	first, last pipe.Time
	has         uint // a bit for each kind among the records
}

func byTime(a, b record) int { return cmp.Compare(a.time, b.time) }

// tracklets joins the pieces of each pass, and gives them in the order of their starts, each with a name.
func tracklets(pieces []*track) []*track {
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
		if t.track == "" {
			t.name(taken)
		}
	}
	return all
}

// passes sorts a segment's records and cuts them at their long silences, unless a TRACK_ID says that they are one track.
func passes(records []record, oneTrack bool) iter.Seq[[]record] {
	slices.SortStableFunc(records, byTime)
	// A gap must also be several usual steps long, or sparse data of a high orbit would give a pass for each point.
	const usualStepsInGap = 5
	step := usualStep(records)
	isGap := func(pause time.Duration) bool { return !oneTrack && pause > passGap && pause/usualStepsInGap > step }
	return func(yield func([]record) bool) {
		from := 0
		for to := 1; to <= len(records); to++ {
			if to < len(records) && !isGap(records[to].time.Sub(records[to-1].time)) {
				continue
			}
			if !yield(records[from:to]) {
				return
			}
			from = to
		}
	}
}

// usualStep gives the median time from one record to the next of its kind.
func usualStep(records []record) time.Duration {
	steps := make([]time.Duration, 0, len(records))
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
	t.stored = append(t.stored, later.stored...)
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

// tagAtReception adds the light time to records tagged at transmission. It gives false if there is no range.
func tagAtReception(records []record) bool {
	if !slices.ContainsFunc(records, func(r record) bool { return r.legs > 0 }) {
		return true
	}
	ranges := slices.DeleteFunc(slices.Clone(records), func(r record) bool { return r.kind != distance })
	if len(ranges) == 0 {
		return false
	}
	for i, r := range records {
		const longestFlight = 86400 // s
		flight := min(max(float64(r.legs)*rangeAt(ranges, r)/lightSpeed, 0), longestFlight)
		if flight > 0 {
			records[i].time = r.time.Add(time.Duration(flight * float64(time.Second)))
		}
	}
	slices.SortStableFunc(records, byTime)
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
