// Package tracklet gathers rows of detections into tracklets, for every command that estimates orbits.
package tracklet

import (
	"cmp"
	"slices"

	"orbpipe/ops/internal/astro/measure"
	"orbpipe/ops/stage"
	"orbpipe/pipe"
)

// Flags is embedded in a command's options.
type Flags struct {
	Gap   stage.Duration `default:"10min" placeholder:"D" help:"A tracklet is complete when a row lies this far outside its span, or after this much silence (default 10min)."`
	Until string         `default:"gap" enum:"gap,id-change" placeholder:"RULE" help:"With id-change, a tracklet is also complete as soon as another arrives (default gap)."`
}

// Tracklet is the detections of one station under one id. Whoever is handed one owns it.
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
	// Provisional says that more may come.
	Provisional bool
}

// sortDetections breaks ties by value, so that the order of arrival leaves no trace.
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
