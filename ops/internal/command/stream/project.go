package stream

import (
	"orbpipe/ops/internal/query/expr"
	"orbpipe/ops/internal/query/relational"
	"orbpipe/ops/stage"
)

// Project is the project command.
var Project = stage.Command{
	Name:    "project",
	Summary: "Choose, rename and compute columns.",
	Help: "The list is written as after SQL's select: expressions with commas between, each perhaps named with as, " +
		"and * for all columns. The timestamp, and a relation's op and op_time, travel whether listed or not.",
	Examples: []stage.Example{
		{About: "Three columns, and the timestamp", Shell: "orbpipe project 'tracklet_id, range, snr' " + envisat},
		{About: "Add a column", Shell: "orbpipe project '*, round(range * sind(elevation), 3) as up' " + envisat},
		{About: "Change a column, drop two", Shell: "orbpipe project '* except (prob, score), range - 0.012 as range' " + envisat},
	},
	New: func() stage.Stage { return new(projectOptions) },
}

type projectOptions struct {
	List string `arg:"" help:"The columns, such as 'range, snr - 3 as margin'."`
	stage.Input
}

func (o *projectOptions) Build(plan *stage.Plan) error {
	items, err := expr.ParseItems(o.List)
	if err != nil {
		return err
	}
	return plan.Then(o.Input, &projectOperator{Project: relational.Project{Items: items}})
}
