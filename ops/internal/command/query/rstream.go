package query

import (
	"orbpipe/ops/internal/orbitio/spanflags"
	"orbpipe/ops/internal/query/relational"
	"orbpipe/ops/stage"
	"orbpipe/pipe"
)

// Rstream is CQL's relation stream: all the rows of a relation, at each change or at fixed intervals.
var Rstream = stage.Command{
	Name:    "rstream",
	Summary: "Give all the rows of a relation each time it changes.",
	Help: toStreamHelp +
		" After a window that slides, give the slide as --every, or equal results in a row are given once.",
	Examples: []stage.Example{{About: "The count so far, each minute",
		Shell: "orbpipe aggregate 'count(*)'" + envisatFile + " then rstream --every 1min"}},
	New: func() stage.Stage { return new(rstreamOptions) },
}

type rstreamOptions struct {
	Every *stage.Duration `placeholder:"D" help:"Report at each multiple of this, and not at each change."`
	Steps spanflags.Steps `embed:""`
	stage.Input
}

func (o *rstreamOptions) Build(p *stage.Plan) error {
	switch {
	case o.Every == nil:
		return toStream(p, o.Input, new(relational.Rstream))
	case o.Every.Duration <= 0:
		return pipe.Usagef("--every must be longer than zero")
	default:
		rstream := relational.RstreamEvery(o.Every.Duration)
		rstream.Allow = o.Steps.AllowReports
		return toStream(p, o.Input, rstream)
	}
}
