package query

import (
	"orbpipe/ops/internal/io/spill"
	"orbpipe/ops/internal/query/relational"
	"orbpipe/ops/stage"
	"orbpipe/pipe"
)

// The help that istream, dstream and rstream share.
const (
	toStreamHelp = "Each row's timestamp becomes the instant at which it is given."
	deltaHelp    = "Rows that are equal but for their timestamps, and enter and leave at one instant, cancel. " +
		toStreamHelp
)

// Istream is CQL's insert stream: the rows that enter a relation.
var Istream = stage.Command{
	Name:    "istream",
	Summary: "Give each row of a relation as it enters.",
	Help:    deltaHelp,
	Examples: []stage.Example{{About: "Each new highest snr",
		Shell: "orbpipe aggregate 'max(snr)'" + envisatFile + " then istream"}},
	New: func() stage.Stage { return new(deltaOptions) },
}

// deltaOptions are the options of istream and dstream.
type deltaOptions struct {
	deletions bool
	stage.Input
}

func (o *deltaOptions) Build(p *stage.Plan) error {
	return toStream(p, o.Input, &relational.Delta{Deletions: o.deletions, Overflow: new(spill.Rows)})
}

// toStream adds a relation-to-stream operator, and writes the time of each result into its timestamp column.
func toStream(p *stage.Plan, in stage.Input, operator pipe.Operator) error {
	stream, err := p.Input(in)
	if err == nil {
		p.Remembers()
		p.Output(p.Graph.Operator("", &relational.Timestamp{}, p.Graph.Operator(p.Name(), operator, stream)))
	}
	return err
}

// Dstream is CQL's delete stream: the rows that leave a relation.
var Dstream = stage.Command{
	Name:    "dstream",
	Summary: "Give each row of a relation as it leaves.",
	Help:    deltaHelp,
	Examples: []stage.Example{{About: "Tracklets that have been silent for a minute",
		Shell: "orbpipe window --range 1min" + envisatFile + " then project tracklet_id then distinct then dstream"}},
	New: func() stage.Stage { return &deltaOptions{deletions: true} },
}
