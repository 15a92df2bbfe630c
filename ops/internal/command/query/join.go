package query

import (
	"slices"
	"strings"

	"orbpipe/ops/internal/query/cql"
	"orbpipe/ops/internal/query/expr"
	"orbpipe/ops/internal/query/plan"
	"orbpipe/ops/stage"
	"orbpipe/pipe"
)

// Join is the join command.
var Join = stage.Command{
	Name:    "join",
	Summary: "Pair the rows of two inputs.",
	Help: "The last file is the right side; the stage before, standard input or the other files are the left. A side without a timestamp is a " +
		"table to look rows up in. A column of the right whose name the left has too is renamed right_NAME.",
	Examples: []stage.Example{
		{About: "Add the site to each detection", Shell: "orbpipe project \"'TIRA' as station, range\" testdata/examples/envisat.csv then join --on station testdata/examples/stations.csv"},
		{About: "Pair detections less than 2 s apart", Shell: "orbpipe join --range 2s --on 'tracklet_id, left.mjd < right.mjd' testdata/examples/envisat.csv testdata/examples/envisat.csv"},
	},
	New: func() stage.Stage { return new(joinOptions) },
}

type joinOptions struct {
	On    string          `required:"" placeholder:"COLS" help:"Columns that must be equal on both sides, and conditions such as left.a < right.b."`
	Range *stage.Duration `placeholder:"D" help:"Hold the rows of each stream only this long; the result is then a relation."`
	stage.Input
}

func (o *joinOptions) Build(chain *stage.Plan) error {
	terms, err := expr.ParseList(o.On)
	if err != nil {
		return err
	}
	if o.Range != nil && o.Range.Duration <= 0 {
		return pipe.Usagef("--range must be longer than zero")
	}
	chain.Remembers()
	return plan.ThenPair(chain, o.Input, cql.Options{}, func(left, right pipe.Schema) (*cql.Query, error) { return o.query(terms, left, right), nil })
}

func (o *joinOptions) query(terms []*expr.Node, left, right pipe.Schema) *cql.Query {
	of := func(side, name string, pos expr.Pos) *expr.Node {
		return &expr.Node{Op: expr.Column, Table: side, Text: name, Pos: pos}
	}
	var keys []string
	conditions := slices.Clone(terms)
	for i, term := range terms {
		if term.Op == expr.Column && term.Table == "" {
			keys = append(keys, strings.ToLower(term.Text))
			conditions[i] = &expr.Node{Op: expr.Comparison, Text: "=", Args: []*expr.Node{of("left", term.Text, term.Pos), of("right", term.Text, term.Pos)}, Pos: term.Pos}
		}
	}
	q := &cql.Query{Form: cql.Select, Where: expr.AllOf(conditions), From: []cql.Source{o.side("left", left), o.side("right", right)}}
	taken := left.Names()
	for _, name := range taken {
		q.Items = append(q.Items, expr.Item{Value: of("left", name, expr.Pos{}), Name: name})
	}
	for _, name := range right.Names() {
		if slices.Contains(keys, strings.ToLower(name)) {
			continue
		}
		shown := name
		for slices.Contains(taken, shown) {
			shown = "right_" + shown
		}
		q.Items, taken = append(q.Items, expr.Item{Value: of("right", name, expr.Pos{}), Name: shown}), append(taken, shown)
	}
	return q
}

func (o *joinOptions) side(name string, schema pipe.Schema) cql.Source {
	source := plan.From(name)
	if o.Range != nil && !schema.Relation && schema.Clock != pipe.NoClock {
		source.Window = &cql.Window{Range: o.Range.Duration}
	}
	return source
}
