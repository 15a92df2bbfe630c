package stream

import (
	"orbpipe/ops/internal/query/expr"
	queryplan "orbpipe/ops/internal/query/plan"
	"orbpipe/ops/stage"
	"orbpipe/pipe"
)

// Sort is the sort command.
var Sort = stage.Command{
	Name:    "sort",
	Summary: "Put all rows in the order of some columns or expressions.",
	Help: "Each key may end in desc, and in nulls first. Rows that tie keep their order. The rows come once the input " +
		"has ended, and those that do not fit in memory wait in a temporary file, in TMPDIR.",
	Examples: []stage.Example{
		{About: "The strongest detections first", Shell: "orbpipe sort --by 'snr desc' " + envisat},
		{About: "By band of elevation, then by range", Shell: "orbpipe sort --by 'floor(elevation / 10), range' " + envisat},
	},
	New: func() stage.Stage { return new(sortOptions) },
}

type sortOptions struct {
	By     []string `required:"" sep:"none" placeholder:"KEYS" help:"The keys, such as 'station, snr desc'."`
	Memory int      `default:"64" placeholder:"MIB" help:"How many MiB of rows to hold in memory (default 64)."`
	stage.Input
}

func (o *sortOptions) Build(plan *stage.Plan) error {
	const mostMemory = 1 << 20 // MiB
	if o.Memory < 1 || o.Memory > mostMemory {
		return pipe.Usagef("--memory is in MiB, from 1 to %d", mostMemory)
	}
	if plan.Unattended {
		return pipe.Usagef("sort needs all its rows before it can give one, so it cannot follow a source that stays or " +
			"keeps a state: keep the stream with sink --append, and sort that file")
	}
	var all []expr.Order
	for _, keys := range o.By {
		orders, err := expr.ParseWith(keys, func(p *expr.Parser) []expr.Order { return expr.CommaList(p, p.Order) })
		if err != nil {
			return err
		}
		all = append(all, orders...)
	}
	for _, order := range all {
		if order.Value.Find(expr.Column) == nil {
			return order.Value.Pos.Usagef("this is the same for every row; a column's name goes bare or in backticks")
		}
	}
	plan.Remembers()
	return plan.Then(o.Input, queryplan.NewSort(all, o.Memory<<20))
}
