package query

import (
	"fmt"
	"slices"

	"orbpipe/ops/internal/query/cql"
	"orbpipe/ops/internal/query/expr"
	"orbpipe/ops/internal/query/plan"
	"orbpipe/ops/stage"
	"orbpipe/pipe"
)

// The help that union, except and intersect share.
const (
	setInputsHelp = "The last file is the second input; the stage before, standard input or the other files are " +
		"the first. Columns are matched by name. "
	setRowsHelp = "Rows are compared without their timestamps, and duplicates count."
)

// Union merges the rows of two inputs in time order, as SQL's union all.
var Union = stage.Command{
	Name:     "union",
	Summary:  "Give the rows of two inputs, in order of time.",
	Help:     setInputsHelp + "Duplicates are kept.",
	Examples: []stage.Example{{About: "Every row twice", Shell: "orbpipe union" + envisatFile + envisatFile}},
	New:      func() stage.Stage { return &setOptions{form: cql.Union} },
}

// setOptions are the options of union, except and intersect.
type setOptions struct {
	form  cql.Form
	Final bool `help:"Give only the last state of a relation, when input ends."`
	stage.Input
}

func (o *setOptions) Build(p *stage.Plan) error {
	p.Remembers()
	return plan.ThenPair(p, o.Input, false, cql.Options{Final: o.Final}, o.query)
}

// query selects the left's columns from both inputs. The timestamp is kept only in a union of inputs with one clock.
func (o *setOptions) query(schemas []pipe.Schema) (*cql.Query, error) {
	left, right := schemas[0], schemas[1]
	if len(left.Columns) == 0 {
		left = right
	} else if len(right.Columns) == 0 {
		right = left
	}
	compared := func(schema pipe.Schema) []string {
		names := slices.DeleteFunc(schema.Names(), func(name string) bool { return name == schema.Timestamp })
		return slices.Sorted(slices.Values(names))
	}
	if !slices.Equal(compared(left), compared(right)) {
		return nil, fmt.Errorf("the inputs' columns differ: one has %v and the other %v; choose them with project",
			left.Names(), right.Names())
	}
	first := &cql.Query{Form: cql.Select, From: []cql.Source{plan.From("left")}}
	second := &cql.Query{Form: cql.Select, From: []cql.Source{plan.From("right")}}
	for _, name := range left.Names() {
		rightName := name
		if name == left.Timestamp {
			if rightName = right.Timestamp; o.form != cql.Union || rightName == "" || right.Clock != left.Clock {
				continue
			}
		}
		first.Items = append(first.Items, expr.Item{Value: expr.ColumnNamed(name), Name: name})
		second.Items = append(second.Items, expr.Item{Value: expr.ColumnNamed(rightName), Name: name})
	}
	return &cql.Query{Form: o.form, Operands: []*cql.Query{first, second}}, nil
}

// Except subtracts the rows of one input from those of another, as SQL's except all.
var Except = stage.Command{
	Name:    "except",
	Summary: "Give the rows of the first input that the second does not have.",
	Help: setInputsHelp + setRowsHelp +
		" The result is a relation, as a later row of the second input can withdraw one.",
	Examples: []stage.Example{{About: "The rows that a filter dropped",
		Shell: "orbpipe filter 'snr > 41'" + envisatFile + " | orbpipe except --final" + envisatFile + " -"}},
	New: func() stage.Stage { return &setOptions{form: cql.Except} },
}

// Intersect keeps the rows that two inputs have in common, as SQL's intersect all.
var Intersect = stage.Command{
	Name:    "intersect",
	Summary: "Give the rows that both inputs have.",
	Help:    setInputsHelp + setRowsHelp,
	Examples: []stage.Example{{About: "The strong rows that a file has too",
		Shell: "orbpipe filter 'snr > 60'" + envisatFile + " then intersect" + envisatFile}},
	New: func() stage.Stage { return &setOptions{form: cql.Intersect} },
}
