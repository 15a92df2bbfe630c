package query

import "orbpipe/ops/stage"

// Dstream is CQL's delete stream: the rows that leave a relation.
var Dstream = stage.Command{
	Name:    "dstream",
	Summary: "Give each row of a relation as it leaves.",
	Help:    deltaHelp,
	Examples: []stage.Example{{About: "Tracklets that have been silent for a minute",
		Shell: "orbpipe window --range 1min" + envisatFile + " then project tracklet_id then distinct then dstream"}},
	New: func() stage.Stage { return &deltaOptions{deletions: true} },
}
