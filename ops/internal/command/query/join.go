package query

import (
	"slices"
	"strings"

	"orbpipe/ops/internal/query/cql"
	"orbpipe/ops/internal/query/expr"
	"orbpipe/ops/internal/query/plan"
	"orbpipe/ops/internal/query/relational"
	"orbpipe/ops/stage"
	"orbpipe/pipe"
)

// Join pairs the rows of two inputs that meet a condition.
var Join = stage.Command{
	Name:    "join",
	Summary: "Pair the rows of two inputs.",
	Help: "The last file is the right side; the stage before, standard input or the other files are the left. " +
		"A side without a timestamp is a table to look rows up in. A column of the right whose name the left has too " +
		"is renamed right_NAME. The kinds left, right and full also keep the rows of that side, or both, which have no " +
		"match. Semi gives the left rows that have a match, and anti those that have none. Asof pairs each left row " +
		"with the latest right row at or before its time, or the nearest by an inequality in --on; asof-left also keeps " +
		"the rows that have none.",
	Examples: []stage.Example{
		{About: "Add the site to each detection",
			Shell: `orbpipe project "'TIRA' as station, range"` + envisatFile + " then join --on station" + stationsFile},
		{About: "Detections from a site that the table lacks",
			Shell: `orbpipe project "'NEW' as station, range"` + envisatFile +
				" then join --kind anti --on station" + stationsFile},
		{About: "Pair detections less than 2 s apart",
			Shell: "orbpipe join --range 2s --on 'tracklet_id, left.mjd < right.mjd'" + envisatFile + envisatFile},
	},
	New: func() stage.Stage { return new(joinOptions) },
}

type joinOptions struct {
	On string `placeholder:"COLS" help:"Columns that must be equal, and conditions such as left.a < right.b."`

	Kind  string `default:"inner" enum:"inner,left,right,full,cross,semi,anti,asof,asof-left" help:"One of ${enum}."`
	Table bool   `help:"Take the right side as a table that is there from the start, whatever times it holds."`
	Final bool   `help:"Give only the last state of a relation, when input ends."`

	Range *stage.Duration `placeholder:"D" help:"Hold each stream's rows only this long; the result is then a relation."`
	stage.Input
}

var joinKinds = map[string]cql.Source{
	"left": {Join: relational.Left}, "right": {Join: relational.Right}, "full": {Join: relational.Full},
	"semi": {Join: relational.Semi}, "anti": {Join: relational.Anti},
	"asof": {AsOf: true}, "asof-left": {Join: relational.Left, AsOf: true},
}

func (o *joinOptions) Build(p *stage.Plan) (err error) {
	var terms []*expr.Node
	switch {
	case o.On != "" && o.Kind == "cross":
		return pipe.Usagef("a cross join pairs every row with every row, so it takes no --on")
	case o.On != "":
		if terms, err = expr.ParseList(o.On); err != nil {
			return err
		}
	case o.Kind != "cross" && !joinKinds[o.Kind].AsOf:
		return pipe.Usagef("give --on, or --kind cross to pair every row with every row")
	}
	if o.Range != nil && o.Range.Duration <= 0 {
		return pipe.Usagef("--range must be longer than zero")
	}
	p.Remembers()
	return plan.ThenPair(p, o.Input, o.Table, cql.Options{Final: o.Final}, func(schemas []pipe.Schema) (*cql.Query, error) {
		return o.query(terms, schemas[0], schemas[1]), nil
	})
}

func (o *joinOptions) query(terms []*expr.Node, left, right pipe.Schema) *cql.Query {
	second := o.side(joinKinds[o.Kind], "right", right)
	keys := setConditions(&second, terms, left.Timestamp)
	q := &cql.Query{Form: cql.Select, From: []cql.Source{o.side(cql.Source{}, "left", left), second}}
	isKey := func(name string) bool {
		return slices.ContainsFunc(keys, func(key string) bool { return strings.EqualFold(key, name) })
	}
	taken := left.Names()
	for _, name := range taken {
		item := expr.Item{Value: column("left", name), Name: name}
		if isKey(name) && !second.AsOf {
			item.Value.Table = "" // so that it is the right's where the left is missing
		}
		q.Items = append(q.Items, item)
	}
	for _, name := range right.Names() {
		if isKey(name) && len(left.Columns) > 0 || second.Join > relational.Full {
			continue
		}
		shown := name
		for slices.Contains(taken, shown) {
			shown = "right_" + shown
		}
		q.Items = append(q.Items, expr.Item{Value: column("right", name), Name: shown})
		taken = append(taken, shown)
	}
	return q
}

func column(side, name string) *expr.Node {
	return &expr.Node{Op: expr.Column, Table: side, Text: name}
}

// setConditions gives the right side the terms of --on, and returns the columns that they make equal.
func setConditions(right *cql.Source, terms []*expr.Node, timestamp string) (keys []string) {
	var conditions []*expr.Node
	for _, term := range terms {
		if term.Op != expr.Column || term.Table != "" {
			conditions = append(conditions, term)
			continue
		}
		sides := []*expr.Node{column("left", term.Text), column("right", term.Text)}
		sides[0].Pos, sides[1].Pos = term.Pos, term.Pos
		switch {
		case !right.AsOf:
			keys, right.Using = append(keys, term.Text), append(right.Using, term)
		case strings.EqualFold(term.Text, timestamp):
			conditions = append(conditions, &expr.Node{Op: expr.Comparison, Text: ">=", Args: sides, Pos: term.Pos})
		default:
			keys = append(keys, term.Text)
			conditions = append(conditions, &expr.Node{Op: expr.Comparison, Text: "=", Args: sides, Pos: term.Pos})
		}
	}
	right.On = expr.AllOf(conditions)
	return keys
}

func (o *joinOptions) side(source cql.Source, name string, schema pipe.Schema) cql.Source {
	source.Query = plan.From(name).Query
	if o.Range != nil && !schema.Relation && schema.Clock != pipe.NoClock {
		source.Window = &cql.Window{Range: o.Range.Duration}
	}
	return source
}
