package stream

import (
	"cmp"

	"orbpipe/ops/internal/query/expr"
	queryplan "orbpipe/ops/internal/query/plan"
	"orbpipe/ops/internal/query/relational"
	"orbpipe/ops/stage"
	"orbpipe/pipe"
)

// Window is the window command.
var Window = stage.Command{
	Name:    "window",
	Summary: "Turn a stream into a relation: its latest rows, as they enter and leave.",
	Help: "Each row is written with op + when it enters, and again with op - when it leaves; op_time says when. " +
		"A range of N holds, at time t, the rows after t-N up to t. When input ends, time runs on until a range is empty.",
	Examples: []stage.Example{
		{About: "The last minute", Shell: "orbpipe window --range 60s " + envisat},
		{About: "One minute after another", Shell: "orbpipe window --range 1min --slide 1min " + envisat},
		{About: "Each tracklet's last rows", Shell: "orbpipe window --rows 3 --partition tracklet_id --final " + envisat},
	},
	New: func() stage.Stage { return new(windowOptions) },
}

type windowOptions struct {
	Range     *stage.Duration `placeholder:"D" help:"Hold each row for this long."`
	Slide     *stage.Duration `placeholder:"D" help:"Move the range only at multiples of this."`
	Rows      *int            `placeholder:"N" help:"Hold the latest N rows."`
	Partition string          `placeholder:"COLS" help:"Count --rows apart for each value of these columns."`
	Now       bool            `help:"Hold each row for one instant."`
	Unbounded bool            `help:"Hold every row for good."`
	NoDrain   bool            `help:"Stop the clock at the last row."`
	Final     bool            `help:"Stop the clock at the last row, and give only the rows held then."`
	stage.Input
}

func (o *windowOptions) Build(plan *stage.Plan) error {
	window, err := o.newWindow()
	if err != nil {
		return err
	}
	stream, err := plan.Input(o.Input)
	if err != nil {
		return err
	}
	stream = plan.Graph.Operator(plan.Name(), window, stream)
	if o.Final {
		stream = plan.Graph.Operator("final", &relational.Final{}, stream)
		queryplan.AtEnd(plan)()
	}
	plan.Remembers()
	plan.Output(stream)
	return nil
}

func (o *windowOptions) check() error {
	kinds := 0
	for _, given := range []bool{o.Range != nil, o.Rows != nil, o.Now, o.Unbounded} {
		if given {
			kinds++
		}
	}
	switch {
	case kinds != 1:
		return pipe.Usagef("give exactly one of --range, --rows, --now and --unbounded")
	case o.Slide != nil && o.Range == nil:
		return pipe.Usagef("--slide needs --range")
	case o.Partition != "" && o.Rows == nil:
		return pipe.Usagef("--partition needs --rows")
	case o.Range != nil && o.Range.Duration <= 0 || o.Slide != nil && o.Slide.Duration <= 0:
		return pipe.Usagef("--range and --slide must be longer than zero")
	case o.Rows != nil && *o.Rows < 1:
		return pipe.Usagef("--rows must be 1 or more")
	default:
		return nil
	}
}

func (o *windowOptions) newWindow() (*relational.Window, error) {
	err := o.check()
	w := &relational.Window{
		Range: durationOr(o.Range, 0), Slide: durationOr(o.Slide, 0), Rows: *cmp.Or(o.Rows, new(int)),
		NoDrain: o.NoDrain || o.Final,
	}
	if o.Now {
		w.Range = relational.Instant
	}
	if o.Partition != "" && err == nil {
		w.Partition, err = expr.ParseList(o.Partition)
	}
	return w, err
}
