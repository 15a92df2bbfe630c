package stream

import (
	"orbpipe/ops/internal/query/expr"
	"orbpipe/ops/internal/query/relational"
	"orbpipe/ops/stage"
)

// Filter is the filter command.
var Filter = stage.Command{
	Name:    "filter",
	Summary: "Keep the rows for which a condition is true.",
	Help: "The condition is written as in SQL: comparisons, and, or, not, between, in, like, is null, case, " +
		"and functions of numbers, text and time. An empty cell is null. " +
		"Both kinds of quote make strings, and backticks name a column.",
	Examples: []stage.Example{
		{About: "Strong and high detections", Shell: "orbpipe filter 'snr > 60 and elevation between 30 and 90' " + envisat},
		{About: "The last seconds of a pass", Shell: "orbpipe filter 'mjd >= 2013-11-22T09:37:30Z' " + envisat},
	},
	New: func() stage.Stage { return new(filterOptions) },
}

type filterOptions struct {
	Condition string `arg:"" help:"The condition, such as 'snr > 20'."`
	stage.Input
}

func (o *filterOptions) Build(plan *stage.Plan) error {
	condition, err := expr.Parse(o.Condition)
	if err != nil {
		return err
	}
	return plan.Then(o.Input, &relational.Filter{Condition: condition})
}
