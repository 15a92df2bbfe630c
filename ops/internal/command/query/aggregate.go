package query

import (
	"slices"

	"orbpipe/ops/internal/query/cql"
	"orbpipe/ops/internal/query/expr"
	"orbpipe/ops/internal/query/plan"
	"orbpipe/ops/stage"
	"orbpipe/pipe"
)

// Aggregate maintains aggregate functions of each group, as CQL's group by does.
var Aggregate = stage.Command{
	Name:    "aggregate",
	Summary: "Keep count, sum, avg, min, max, stddev, median and the like of each group.",
	Help: "The result is a relation with a row for each group, which is withdrawn and given anew whenever it " +
		"changes. The functions are count, sum, avg, min, max, first, last, stddev, variance, median, percentile, " +
		"quantile and circular_mean.",
	Examples: []stage.Example{
		{About: "One row for each tracklet",
			Shell: "orbpipe aggregate --final --by tracklet_id 'count(*), median(snr)'" + envisatFile},
		{About: "A sliding average",
			Shell: "orbpipe window --range 60s" + envisatFile + " then aggregate 'avg(snr)' then istream"},
	},
	New: func() stage.Stage { return new(aggregateOptions) },
}

type aggregateOptions struct {
	List   string `arg:"" help:"What to compute, such as 'count(*), avg(snr) as mean'."`
	By     string `placeholder:"COLS" help:"The columns or expressions to group by. They come first in the result."`
	Having string `placeholder:"EXPR" help:"Give only the groups for which this is true."`
	Final  bool   `help:"Give only the last state, when input ends. Input may then be in any order."`
	stage.Input
}

func (o *aggregateOptions) Build(p *stage.Plan) error {
	q, err := o.query()
	if err != nil {
		return err
	}
	stream, err := p.Input(o.Input)
	if err != nil {
		return err
	}
	return plan.Then(p, q, []plan.Input{{Name: mainInput, Stream: stream, Input: o.Input}}, cql.Options{Final: o.Final})
}

func (o *aggregateOptions) query() (*cql.Query, error) {
	items, err := expr.ParseItems(o.List)
	if err != nil {
		return nil, err
	}
	if !slices.ContainsFunc(items, func(item expr.Item) bool { return item.Value.Find(expr.Summary) != nil }) {
		return nil, pipe.Usagef("the list has no function such as count(*) or avg(snr)")
	}
	q := &cql.Query{Form: cql.Select, From: []cql.Source{plan.From(mainInput)}}
	var keys []expr.Item
	if o.By != "" {
		if keys, err = expr.ParseItems(o.By); err != nil {
			return nil, err
		}
	}
	for _, key := range keys {
		if key.Value == nil {
			return nil, pipe.Usagef("--by needs columns, not *")
		}
		q.GroupBy = append(q.GroupBy, key.Value)
		isKey := func(item expr.Item) bool { return item.Value != nil && item.Value.Equal(key.Value) }
		if !slices.ContainsFunc(items, isKey) {
			q.Items = append(q.Items, key)
		}
	}
	q.Items = append(q.Items, items...)
	if o.Having != "" {
		q.Having, err = expr.Parse(o.Having)
	}
	return q, err
}
