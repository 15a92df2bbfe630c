package query

import (
	"orbpipe/ops/internal/query/relational"
	"orbpipe/ops/stage"
)

// Distinct removes duplicate rows.
var Distinct = stage.Command{
	Name:    "distinct",
	Summary: "Give each row once.",
	Help: "Rows are compared without their timestamps. Of a stream it gives the first of equal rows, " +
		"and remembers each for good; of a relation, one while there is any.",
	Examples: []stage.Example{{About: "When each tracklet began",
		Shell: "orbpipe project tracklet_id" + envisatFile + " then distinct"}},
	New: func() stage.Stage { return new(distinctOptions) },
}

type distinctOptions struct {
	WithTime bool `help:"Compare the timestamps too."`
	stage.Input
}

func (o *distinctOptions) Build(p *stage.Plan) error {
	p.Remembers()
	return p.Then(o.Input, &relational.Bag{Rule: relational.Distinct, WithTime: o.WithTime})
}
