package calibrate

import (
	"cmp"
	"math"
	"slices"

	"orbpipe/ops/internal/astro/tuning"
)

// batch is consecutive tracklets of one object. It is fitted by itself, so the work grows only as the tracklets do.
type batch struct {
	object    int
	tracklets []Tracklet
	// referenced is how many tracklets of the whole object have a reference.
	referenced int
}

// batches cuts each object's tracklets into batches of equal size, and leaves out repeats.
func batches(objects [][]Tracklet) (all []batch) {
	for object, tracklets := range objects {
		slices.SortStableFunc(tracklets, byTime)
		tracklets = slices.CompactFunc(tracklets, func(a, b Tracklet) bool { return byTime(a, b) == 0 })
		referenced := 0
		for _, t := range tracklets {
			if t.Reference != nil {
				referenced++
			}
		}
		n := len(tracklets)
		parts := (n + tuning.CalibrationArc - 1) / tuning.CalibrationArc
		for i := range parts {
			all = append(all, batch{object, tracklets[i*n/parts : (i+1)*n/parts], referenced})
		}
	}
	return all
}

func byTime(a, b Tracklet) int {
	return cmp.Or(cmp.Compare(a.Detections[0].Time, b.Detections[0].Time), a.Station-b.Station,
		len(a.Detections)-len(b.Detections))
}

// sample picks batches from all over, until each station has enough tracklets for a first estimate, and each two
// stations that can be compared are.
func sample(all []batch) (picked []batch) {
	const (
		enoughTracklets, enoughBatches = 100, 3
		references                     = -1 // take part like one more station
	)
	order := make([]int, len(all))
	for i := range order {
		order[i] = i
	}
	scattered := func(i int) float64 { return math.Mod(float64(i)*math.Phi, 1) }
	slices.SortFunc(order, func(i, j int) int { return cmp.Compare(scattered(i), scattered(j)) })
	tracklets, together := map[int]int{}, map[[2]int]int{}
	for _, i := range order {
		counts := map[int]int{}
		for _, t := range all[i].tracklets {
			if counts[t.Station]++; t.Reference != nil {
				counts[references]++
			}
		}
		if len(all[i].tracklets) < leastArc && counts[references] == 0 {
			continue
		}
		wanted := false
		for a := range counts {
			for b := range counts {
				wanted = wanted || tracklets[a] < enoughTracklets || together[[2]int{a, b}] < enoughBatches
			}
		}
		if !wanted {
			continue
		}
		picked = append(picked, all[i])
		for a, count := range counts {
			tracklets[a] += count
			for b := range counts {
				together[[2]int{a, b}]++
			}
		}
	}
	return picked
}
