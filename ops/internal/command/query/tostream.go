package query

import (
	"orbpipe/ops/internal/query/relational"
	"orbpipe/ops/stage"
	"orbpipe/pipe"
)

const (
	stamped = "Each row's timestamp becomes the instant at which it is given."
	netted  = "Rows that are equal but for their timestamps, and enter and leave at one instant, cancel. " + stamped
)

// Istream is the istream command.
var Istream = stage.Command{
	Name:     "istream",
	Summary:  "Give each row of a relation as it enters.",
	Help:     netted,
	Examples: []stage.Example{{About: "Each new highest snr", Shell: "orbpipe aggregate 'max(snr)'" + envisatFile + " then istream"}},
	New:      func() stage.Stage { return new(changes) },
}

// Dstream is the dstream command.
var Dstream = stage.Command{
	Name:     "dstream",
	Summary:  "Give each row of a relation as it leaves.",
	Help:     netted,
	Examples: []stage.Example{{About: "Tracklets that have been silent for a minute", Shell: "orbpipe window --range 1min" + envisatFile + " then project tracklet_id then distinct then dstream"}},
	New:      func() stage.Stage { return &changes{leaving: true} },
}

// Rstream is the rstream command.
var Rstream = stage.Command{
	Name:     "rstream",
	Summary:  "Give all the rows of a relation each time it changes.",
	Help:     stamped,
	Examples: []stage.Example{{About: "The count so far, each minute", Shell: "orbpipe aggregate 'count(*)'" + envisatFile + " then rstream --every 1min"}},
	New:      func() stage.Stage { return new(snapshots) },
}

type changes struct {
	leaving bool
	stage.Input
}

func (o *changes) Build(plan *stage.Plan) error {
	return then(plan, o.Input, &relational.Changes{Leaving: o.leaving})
}

type snapshots struct {
	Every *stage.Duration `placeholder:"D" help:"Report at each multiple of this, and not at each change."`
	stage.Input
}

func (o *snapshots) Build(plan *stage.Plan) error {
	var rstream relational.Rstream
	if o.Every != nil {
		if rstream.Every = o.Every.Duration; rstream.Every <= 0 {
			return pipe.Usagef("--every must be longer than zero")
		}
	}
	plan.Remembers()
	return then(plan, o.Input, &rstream)
}

func then(plan *stage.Plan, in stage.Input, operator pipe.Operator) error {
	stream, err := plan.Input(in)
	if err == nil {
		plan.Output(plan.Graph.Operator("", &relational.Timestamp{}, plan.Graph.Operator(plan.Name(), operator, stream)))
	}
	return err
}
