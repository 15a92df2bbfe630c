package planner

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"orbpipe/ops/internal/network"
	"orbpipe/ops/internal/network/document"
	"orbpipe/ops/internal/query/cql"
	"orbpipe/ops/internal/query/expr"
	"orbpipe/ops/internal/query/relational"
)

// side is an entry of the from clause, or the join of the first few.
type side struct {
	alias   string
	stream  *Stream
	fields  []network.Field
	columns []*expr.Node // what each field holds, as ALIAS.FIELD
	holder  *element
	enter   []*element // the operations that bring a stream's item into the holder
}

// join plans a select as a left-deep tree: the first two entries are joined, then that with the third, and so on.
type join struct {
	draft
	sides      []*side
	streams    []*Stream
	types      map[*Stream]string
	conditions []*expr.Node // those still to be placed
}

// Query plans a CQL select over windows of streams, perhaps within istream, dstream or rstream.
func Query(text string, streams Streams) (*document.Element, error) {
	q, err := cql.Parse(text)
	if err != nil {
		return nil, err
	}
	ending := []*element{document.New("OUTPUT")}
	if q.Form == cql.Istream || q.Form == cql.Dstream || q.Form == cql.Rstream {
		ending, q = slices.Insert(ending, 0, operation(q.Form.String())), q.Operands[0]
	}
	if err := plannable(q); err != nil {
		return nil, err
	}
	j := &join{draft: draft{taken: map[string]bool{}}, types: map[*Stream]string{}}
	for _, source := range q.From {
		if err := j.addSide(source, streams); err != nil {
			return nil, err
		}
	}
	var conditions []*expr.Node
	for _, source := range q.From {
		conditions = append(conditions, source.On.Conjuncts()...)
	}
	where, err := expr.Bind(expr.AllOf(append(conditions, q.Where.Conjuncts()...)), j)
	if err != nil {
		return nil, err
	}
	items, err := expr.BindItems(q.Items, j)
	if err != nil {
		return nil, err
	}
	j.conditions = where.Conjuncts()
	j.plan(items, ending)
	return j.network(text), nil
}

func plannable(q *cql.Query) error {
	summed := slices.ContainsFunc(q.Items, func(item expr.Item) bool { return item.Value.Find(expr.Summary) != nil })
	grouped := summed || len(q.GroupBy) > 0 || q.Having != nil || q.Qualify != nil
	if q.Form != cql.Select || q.Distinct || grouped || q.Processing != nil || len(q.From) < 2 {
		return q.Pos.Errorf("only a join of two or more streams can be planned: select … from … where …; " +
			"do the rest in a later operation")
	}
	if q.Extended() {
		return q.Pos.Errorf("a network has no subqueries and no over")
	}
	for _, source := range q.From {
		if source.Query.Form != cql.Named {
			return source.Query.Pos.Errorf("only streams can be joined here, and not queries")
		}
		if !source.Plain() {
			return source.Query.Pos.Errorf("a network has only inner joins, with on or where")
		}
		if w := source.Window; w != nil && (w.Slide > 0 || len(w.Partition) > 0) {
			return w.Pos.Errorf("the windows of a network have neither slide nor partition")
		}
	}
	return nil
}

func (j *join) addSide(source cql.Source, streams Streams) error {
	at := slices.IndexFunc(j.streams, func(s *Stream) bool { return strings.EqualFold(s.Name, source.Query.Name) })
	if at < 0 {
		s, err := streams(source.Query.Name)
		if err != nil {
			return &expr.Error{Pos: source.Query.Pos, Cause: err}
		}
		at, j.streams, j.types[s] = len(j.streams), append(j.streams, s), j.dataType(s.Name+"_item", s.Fields)
	}
	if slices.ContainsFunc(j.sides, func(other *side) bool { return strings.EqualFold(other.alias, source.Alias) }) {
		return source.Query.Pos.Errorf("%s stands twice; give each a name with as", source.Alias)
	}
	s := &side{alias: source.Alias, stream: j.streams[at], fields: j.streams[at].Fields}
	for _, field := range s.fields {
		s.columns = append(s.columns, &expr.Node{Op: expr.Column, Table: s.alias, Text: field.Name})
	}
	kind, size, retract := "WINDOW", []string(nil), "true"
	switch w := cmp.Or(source.Window, &cql.Window{}); {
	case w.Now:
		size = []string{"RANGE", expr.Seconds(relational.Instant) + "s"}
	case w.Range > 0:
		size = []string{"RANGE", expr.Seconds(w.Range) + "s"}
	case w.Rows > 0:
		size = []string{"ROWS", strconv.Itoa(w.Rows)}
	default:
		kind, retract = "MATERIALIZATION", ""
	}
	s.holder = j.container(kind, "w_"+s.alias, j.types[s.stream], size...)
	s.enter, j.sides = []*element{write(s.holder, "RETRACT", retract)}, append(j.sides, s)
	return nil
}

// Resolve implements expr.Namespace.
func (j *join) Resolve(column *expr.Node) (*expr.Node, error) {
	all, _ := j.Star(expr.Item{})
	var known network.Type
	var found []*expr.Node
	for _, candidate := range all {
		known.Fields = append(known.Fields, network.Field{Name: candidate.ColumnName()})
		inTable := column.Table == "" || strings.EqualFold(candidate.Table, column.Table)
		if inTable && strings.EqualFold(candidate.Text, column.Text) {
			found = append(found, candidate)
		}
	}
	switch len(found) {
	case 0:
		return known.Resolve(column)
	case 1:
		return found[0], nil
	default:
		return nil, column.Pos.Errorf("%s could be any of %s", column, expr.List(found))
	}
}

// Star implements expr.Namespace.
func (j *join) Star(star expr.Item) ([]*expr.Node, error) {
	var columns []*expr.Node
	for _, s := range j.sides {
		if star.Table == "" || strings.EqualFold(s.alias, star.Table) {
			columns = append(columns, s.columns...)
		}
	}
	if columns == nil {
		return nil, star.Pos.Errorf("there is no stream %q", star.Table)
	}
	return columns, nil
}

func (j *join) plan(items []expr.Item, ending []*element) {
	// Each side's operations lead into the path of the join above it, which the two sides share.
	sequences := map[*Stream][][]*element{}
	first, left := j.sides[0], j.sides[0]
	finishLeft := func(operations ...*element) {
		sequences[first.stream] = slices.Insert(sequences[first.stream], 0, append(first.enter, operations...))
	}
	for i, right := range j.sides[1:] {
		where := j.take(j.sides[:i+2])
		joined, selected := j.joined(left, right, items, i+2 == len(j.sides))
		dataType := j.dataType(joined.alias+"_item", joined.fields)
		joined.holder = j.container("MATERIALIZATION", "w_"+joined.alias, dataType)
		shared := j.path(joined.alias, dataType).Add(write(joined.holder))
		onward := document.New("OUTPUT", "TO-PATH", shared.Get("NAME"))
		finishLeft(pair(left, right, where, selected), onward)
		fromRight := slices.Concat(right.enter, []*element{pair(right, left, where, selected), onward})
		sequences[right.stream] = append(sequences[right.stream], fromRight)
		left, finishLeft = joined, func(operations ...*element) { shared.Add(operations...) }
	}
	finishLeft(ending...)
	shared := j.paths
	j.paths = nil
	for _, s := range j.streams {
		j.fork(j.port(s, j.types[s]), sequences[s])
	}
	j.paths = append(j.paths, shared...)
}

// take removes the conditions that refer only to these sides, and gives their conjunction.
func (j *join) take(sides []*side) *expr.Node {
	var taken []*expr.Node
	j.conditions = slices.DeleteFunc(j.conditions, func(condition *expr.Node) bool {
		within := !condition.Has(func(n *expr.Node) bool {
			return n.Op == expr.Column && !slices.ContainsFunc(sides, func(s *side) bool { return s.alias == n.Table })
		})
		if within {
			taken = append(taken, condition)
		}
		return within
	})
	return expr.AllOf(taken)
}

// joined gives the join of two sides, and its select list. At the top of the tree that is the query's own, and below
// it the columns that are still needed.
func (j *join) joined(left, right *side, items []expr.Item, top bool) (*side, []expr.Item) {
	joined := &side{alias: left.alias + "_" + right.alias}
	columns := slices.Concat(left.columns, right.columns)
	both := network.Type{Fields: slices.Concat(left.fields, right.fields)}
	for i, column := range columns {
		both.Fields[i].Name = column.ColumnName()
	}
	if top {
		c := expr.NewCompiler(both.Schema(), false) // its faults show when the network is checked
		for _, item := range items {
			value, _ := expr.Bind(item.Value, &both)
			kind := network.KindOf(value, c.Compile(value))
			joined.fields = append(joined.fields, network.Field{Name: item.Name, Kind: kind})
		}
		return joined, items
	}
	var selected []expr.Item
	for i, column := range columns {
		if j.needs(column, items) || selected == nil && i == len(columns)-1 {
			field := network.Field{Name: j.name(column.Table + "_" + column.Text), Kind: both.Fields[i].Kind}
			joined.fields, joined.columns = append(joined.fields, field), append(joined.columns, column)
			selected = append(selected, expr.Item{Value: column, Name: field.Name})
		}
	}
	return joined, selected
}

// needs tells whether a column is in the select list, or in a condition that is still to be placed.
func (j *join) needs(column *expr.Node, items []expr.Item) bool {
	return expr.AllOf(j.conditions).Has(column.Equal) ||
		slices.ContainsFunc(items, func(item expr.Item) bool { return item.Value.Has(column.Equal) })
}

// pair gives the operation that joins an item of one side with the container of the other.
func pair(own, other *side, where *expr.Node, selected []expr.Item) *element {
	local := func(n *expr.Node) *expr.Node {
		if i := slices.IndexFunc(own.columns, n.Equal); i >= 0 {
			return expr.ColumnNamed(own.fields[i].Name)
		}
		if i := slices.IndexFunc(other.columns, n.Equal); i >= 0 {
			return &expr.Node{Op: expr.Column, Table: other.holder.Get("NAME"), Text: other.fields[i].Name}
		}
		return nil
	}
	selected = slices.Clone(selected)
	for i := range selected {
		selected[i].Value = selected[i].Value.Rewrite(local)
	}
	condition := ""
	if where != nil {
		condition = where.Rewrite(local).String()
	}
	return operation("join", "WHERE", condition, "SELECT", expr.List(selected)).Add(get(other.holder))
}
