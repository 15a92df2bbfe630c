package stream

import (
	"bytes"
	"fmt"
	"orbpipe/ops/internal/query/expr"
	"orbpipe/ops/internal/query/relational"
	"orbpipe/ops/stage"
	"orbpipe/pipe"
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
		{About: "Change one, drop two", Shell: "orbpipe project '* except (prob, score), snr - 3 as snr' " + envisat},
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

// projectOperator is a projection that warns if it keeps states but drops their frame column, since later stages would
// then take them as GCRF.
type projectOperator struct {
	relational.Project
	lostFrame int // the position of the frame column that is dropped, or −1
}

func (o *projectOperator) Open(inputs []pipe.Schema) ([]pipe.Schema, error) {
	outputs, err := o.Project.Open(inputs)
	o.lostFrame = -1
	if err != nil || outputs[0].Index("frame") >= 0 {
		return outputs, err
	}
	for _, name := range [...]string{"x", "y", "z", "vx", "vy", "vz"} {
		if outputs[0].Index(name) < 0 {
			return outputs, nil
		}
	}
	o.lostFrame = inputs[0].Index("frame")
	return outputs, nil
}

func (o *projectOperator) Push(input int, batch *pipe.Batch, out *pipe.Output) error {
	for i := 0; o.lostFrame >= 0 && i < batch.Len(); i++ {
		if frame := batch.Row(i).Cell(o.lostFrame); len(frame) > 0 && !bytes.EqualFold(frame, []byte("GCRF")) {
			const warning = "project leaves out the column frame, so later stages will take states in %.20s as GCRF"
			out.Warn(fmt.Sprintf(warning, frame))
			o.lostFrame = -1
		}
	}
	return o.Project.Push(input, batch, out)
}
