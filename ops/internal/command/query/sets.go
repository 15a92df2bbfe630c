package query

import (
	"fmt"
	"slices"

	"orbpipe/ops/internal/query/cql"
	"orbpipe/ops/internal/query/expr"
	"orbpipe/ops/internal/query/plan"
	"orbpipe/ops/internal/query/relational"
	"orbpipe/ops/stage"
	"orbpipe/pipe"
)

const (
	twoWays = "The last file is the second input; the stage before, standard input or the other files are the first. Columns are matched by name. "
	byValue = "Rows are compared without their timestamps, and duplicates count."
)

// Union is the union command.
var Union = stage.Command{
	Name:     "union",
	Summary:  "Give the rows of two inputs, in order of time.",
	Help:     twoWays + "Duplicates are kept.",
	Examples: []stage.Example{{About: "Every row twice", Shell: "orbpipe union" + envisatFile + envisatFile}},
	New:      func() stage.Stage { return &pair{form: cql.Union} },
}

// Except is the except command.
var Except = stage.Command{
	Name:     "except",
	Summary:  "Give the rows of the first input that the second does not have.",
	Help:     twoWays + byValue + " The result is a relation, as a later row of the second input can withdraw one.",
	Examples: []stage.Example{{About: "The rows that a filter dropped", Shell: "orbpipe filter 'snr > 41'" + envisatFile + " | orbpipe except --final" + envisatFile + " -"}},
	New:      func() stage.Stage { return &pair{form: cql.Except} },
}

// Intersect is the intersect command.
var Intersect = stage.Command{
	Name:     "intersect",
	Summary:  "Give the rows that both inputs have.",
	Help:     twoWays + byValue,
	Examples: []stage.Example{{About: "The strong rows that a file has too", Shell: "orbpipe filter 'snr > 60'" + envisatFile + " then intersect" + envisatFile}},
	New:      func() stage.Stage { return &pair{form: cql.Intersect} },
}

type pair struct {
	form  cql.Form
	Final bool `help:"Give only the last state of a relation, when input ends."`
	stage.Input
}

func (o *pair) Build(chain *stage.Plan) error {
	if o.form != cql.Union {
		chain.Remembers()
	}
	return plan.ThenPair(chain, o.Input, cql.Options{Final: o.Final}, o.query)
}

func (o *pair) query(left, right pipe.Schema) (*cql.Query, error) {
	if len(left.Columns) == 0 {
		left = right
	} else if len(right.Columns) == 0 {
		right = left
	}
	valueOf := func(schema pipe.Schema) []string {
		return slices.Sorted(slices.Values(slices.DeleteFunc(schema.Names(), func(name string) bool { return name == schema.Timestamp })))
	}
	if !slices.Equal(valueOf(left), valueOf(right)) {
		return nil, fmt.Errorf("the inputs' columns differ: one has %v and the other %v; choose them with project", left.Names(), right.Names())
	}
	q := &cql.Query{Form: o.form, Operands: []*cql.Query{
		{Form: cql.Select, From: []cql.Source{plan.From("left")}}, {Form: cql.Select, From: []cql.Source{plan.From("right")}},
	}}
	for _, name := range left.Names() {
		names := [2]string{name, name}
		if name == left.Timestamp {
			if names[1] = right.Timestamp; o.form != cql.Union || right.Timestamp == "" || right.Clock != left.Clock {
				continue
			}
		}
		for i, operand := range q.Operands {
			operand.Items = append(operand.Items, expr.Item{Value: expr.ColumnNamed(names[i]), Name: name})
		}
	}
	return q, nil
}

// Distinct is the distinct command.
var Distinct = stage.Command{
	Name:     "distinct",
	Summary:  "Give each row once.",
	Help:     "Rows are compared without their timestamps. Of a stream it gives the first of equal rows, and remembers each for good; of a relation, one while there is any.",
	Examples: []stage.Example{{About: "When each tracklet began", Shell: "orbpipe project tracklet_id" + envisatFile + " then distinct"}},
	New:      func() stage.Stage { return new(distinct) },
}

type distinct struct {
	WithTime bool `help:"Compare the timestamps too."`
	stage.Input
}

func (o *distinct) Build(chain *stage.Plan) error {
	chain.Remembers()
	return chain.Then(o.Input, &relational.Bag{Rule: relational.Distinct, WithTime: o.WithTime})
}
