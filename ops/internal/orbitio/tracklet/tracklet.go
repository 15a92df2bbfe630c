// Package tracklet gathers rows of detections into tracklets, for every command that estimates orbits.
package tracklet

import (
	"cmp"
	"slices"

	"orbpipe/ops/internal/astro/measure"
	"orbpipe/pipe"
)

// Tracklet is the detections of one station under one id. The receiver may keep and change it.
type Tracklet struct {
	ID      string
	Station *measure.Station
	// ObjectID is the first that a row names. OtherObjectID is set where a later row names another.
	ObjectID, OtherObjectID string
	// Place is that of the first row to arrive.
	Place pipe.Place
	// First and Last are the times of the earliest and latest detection.
	First, Last pipe.Time
	// Detections are in time order. Those of a provisional tracklet may be a sample of Count.
	Detections []measure.Detection
	Count      int
	// Provisional marks a copy of a tracklet that is still open.
	Provisional bool
}

// IsLong tells a tracklet whose fit takes tens of megabytes, so that it should not run beside many others.
func (t *Tracklet) IsLong() bool { return len(t.Detections) >= 20_000 }

// defaultID names a pass whose rows have no id by its station, object and start, so that every run names it alike.
func (t *Tracklet) defaultID() string {
	id := t.Station.Name + "-"
	if t.ObjectID != "" {
		id += t.ObjectID + "-"
	}
	return id + t.First.UTC().Format("20060102T150405")
}

// sortDetections sorts by time and then by value, so that the result does not depend on the order of arrival.
func sortDetections(detections []measure.Detection) {
	for i := 1; i < len(detections); i++ {
		if detections[i].Time <= detections[i-1].Time {
			slices.SortFunc(detections, func(a, b measure.Detection) int {
				return cmp.Or(cmp.Compare(a.Time, b.Time), slices.Compare(a.Values[:], b.Values[:]))
			})
			return
		}
	}
}
