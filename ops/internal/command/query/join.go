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

// Join pairs the rows of two inputs that meet a condition.
var Join = stage.Command{
	Name:    "join",
	Summary: "Pair the rows of two inputs.",
	Help: "The last file is the right side; the stage before, standard input or the other files are the left. " +
		"A side without a timestamp is a table to look rows up in. A column of the right whose name the left has too " +
		"is renamed right_NAME.",
	Examples: []stage.Example{
		{About: "Add the site to each detection",
			Shell: `orbpipe project "'TIRA' as station, range"` + envisatFile + " then join --on station" + stationsFile},
		{About: "Pair detections less than 2 s apart",
			Shell: "orbpipe join --range 2s --on 'tracklet_id, left.mjd < right.mjd'" + envisatFile + envisatFile},
	},
	New: func() stage.Stage { return new(joinOptions) },
}

type joinOptions struct {
	On string `required:"" placeholder:"COLS" help:"Columns that must be equal, and conditions such as left.a < right.b."`

	Range *stage.Duration `placeholder:"D" help:"Hold each stream's rows only this long; the result is then a relation."`
	stage.Input
}

func (o *joinOptions) Build(p *stage.Plan) error {
	terms, err := expr.ParseList(o.On)
	if err != nil {
		return err
	}
	if o.Range != nil && o.Range.Duration <= 0 {
		return pipe.Usagef("--range must be longer than zero")
	}
	p.Remembers()
	return plan.ThenPair(p, o.Input, cql.Options{}, func(schemas []pipe.Schema) (*cql.Query, error) {
		return o.query(terms, schemas[0], schemas[1]), nil
	})
}

func (o *joinOptions) query(terms []*expr.Node, left, right pipe.Schema) *cql.Query {
	column := func(side, name string, pos expr.Pos) *expr.Node {
		return &expr.Node{Op: expr.Column, Table: side, Text: name, Pos: pos}
	}
	var keys []string
	conditions := slices.Clone(terms)
	for i, term := range terms {
		if term.Op == expr.Column && term.Table == "" {
			keys = append(keys, strings.ToLower(term.Text))
			sides := []*expr.Node{column("left", term.Text, term.Pos), column("right", term.Text, term.Pos)}
			conditions[i] = &expr.Node{Op: expr.Comparison, Text: "=", Args: sides, Pos: term.Pos}
		}
	}
	from := []cql.Source{o.side("left", left), o.side("right", right)}
	q := &cql.Query{Form: cql.Select, From: from, Where: expr.AllOf(conditions)}
	taken := left.Names()
	for _, name := range taken {
		q.Items = append(q.Items, expr.Item{Value: column("left", name, expr.Pos{}), Name: name})
	}
	for _, name := range right.Names() {
		if slices.Contains(keys, strings.ToLower(name)) {
			continue
		}
		shown := name
		for slices.Contains(taken, shown) {
			shown = "right_" + shown
		}
		q.Items = append(q.Items, expr.Item{Value: column("right", name, expr.Pos{}), Name: shown})
		taken = append(taken, shown)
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
