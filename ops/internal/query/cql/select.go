package cql

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"orbpipe/ops/internal/query/expr"
	"orbpipe/ops/internal/query/relational"
	"orbpipe/pipe"
)

// selection holds a select, with its names resolved, while its plan is built.
type selection struct {
	*Planner
	query *Query
	at    position
	sides scope
	// The first items are those of the select list. Any others are for an order by or an outer query.
	items      []expr.Item
	listed     int
	conditions []*expr.Node // of the where clause, not yet applied
	nested     []*expr.Node // those of them that have a subquery
	keys       []*expr.Node
	having     *expr.Node
	qualify    *expr.Node
	keepsTime  bool // the result keeps the timestamp column of the only side
	extended   bool // it has a subquery or an over

	subqueries map[expr.Part]*plannedSubquery
	values     map[expr.Part]*expr.Node // what stands for each subquery and over that has been added to the plan
}

func (p *Planner) selection(q *Query, at position) Table {
	s := p.open(q, at)
	if s.bind(q.Where) {
		return s.build()
	}
	return s.nothing()
}

// open plans the entries of a from clause.
func (p *Planner) open(q *Query, at position) *selection {
	s := &selection{Planner: p, query: q, at: at, values: map[expr.Part]*expr.Node{}}
	for i, source := range q.From {
		source.Alias = cmp.Or(source.Alias, source.Query.Name, "query_"+strconv.Itoa(i+1))
		if slices.ContainsFunc(s.sides, func(earlier *side) bool { return earlier.hasAlias(source.Alias) }) {
			p.fail(q.Pos, source.Query.Pos.Usagef("%s is in this from clause twice; give one an alias, with as", source.Alias))
		}
		t := p.standalone(source.Query, at.final && source.Window == nil)
		s.sides = append(s.sides, &side{Source: source, Table: t})
	}
	return s
}

// nothing is the result of a select that has a fault, or a side without a header.
func (s *selection) nothing() Table {
	for _, one := range s.sides {
		if one.headerless {
			return one.Table
		}
	}
	return Table{headerless: true}
}

// bind resolves the names in the select, with a where clause that may be only part of its own. It reports whether there
// is anything to build.
func (s *selection) bind(where *expr.Node) bool {
	if s.err != nil || slices.ContainsFunc(s.sides, func(one *side) bool { return one.headerless }) {
		return false
	}
	q := s.query
	s.bindJoins()
	relation := q.aggregates() ||
		slices.ContainsFunc(s.sides, func(one *side) bool { return one.Relation || one.Window != nil })
	var err error
	if s.items, err = relational.BindItems(q.Items, s.sides, relation && !s.options.Script); err != nil {
		s.fail(q.Pos, err)
		return false
	}
	s.listed = len(s.items)
	if !relation {
		s.spareOtherTimes()
	}
	s.conditions = append(s.conditions, s.bound(where, s.sides).Conjuncts()...)
	names := s.aliases()
	for _, key := range q.GroupBy {
		if at := s.position(key, s.listed); at >= 0 {
			key, err = names.reuse(at, key.Pos)
			s.check(err)
		} else {
			key = s.bound(key, names)
		}
		s.keys = append(s.keys, key)
	}
	s.having, s.qualify = s.bound(q.Having, names), s.bound(q.Qualify, names)
	return s.err == nil
}

// spareOtherTimes names the time of a table's row, or of an as-of partner, after its side. Under the name of the
// stream's timestamp, it would be overwritten.
func (s *selection) spareOtherTimes() {
	for i, item := range s.items {
		ofOther := func(one *side) bool { return (one.first || one.AsOf) && one.Alias == item.Value.Table }
		isTimestamp := func(one *side) bool { return one.Schema.Timestamp == item.Name }
		if item.Value.Equal(&expr.Node{Op: expr.Column, Table: item.Value.Table, Text: item.Name}) &&
			slices.ContainsFunc(s.sides, ofOther) && slices.ContainsFunc(s.sides, isTimestamp) {
			s.items[i].Name = item.Value.Table + "_" + item.Name
		}
	}
}

func (s *selection) aliases() *aliased { return &aliased{scope: s.sides, items: s.items[:s.listed]} }

// check records a fault that has a place.
func (p *Planner) check(err error) {
	if err != nil {
		p.fail(expr.Pos{}, err)
	}
}

// bound resolves the columns of an expression. After a fault it gives nil.
func (p *Planner) bound(n *expr.Node, names expr.Namespace) *expr.Node {
	n, err := expr.Bind(n, names)
	if err != nil {
		p.check(err)
		return nil
	}
	return n
}

// position gives the index of the item that a whole number stands for, or −1.
func (p *Planner) position(n *expr.Node, items int) int {
	position, err := strconv.Atoi(n.Text)
	if n.Op != expr.NumberLiteral || err != nil {
		return -1
	}
	if position < 1 || position > items {
		p.check(n.Pos.Usagef("the select list has no item %d", position))
		return -1
	}
	return position - 1
}

// carry makes a bound expression part of the result, unless it is already, and returns its item's index.
func (s *selection) carry(n *expr.Node) int {
	at := slices.IndexFunc(s.items, func(item expr.Item) bool { return item.Value.Equal(n) })
	if at < 0 {
		at, s.items = len(s.items), append(s.items, expr.Item{Value: n, Name: "(" + n.String() + ")", Pos: n.Pos})
	}
	return at
}

// expressions lists what the operators after the joins will evaluate.
func (s *selection) expressions() []*expr.Node {
	return slices.Concat(s.conditions, s.nested, s.keys, s.results())
}

// results lists what is evaluated after any grouping.
func (s *selection) results() []*expr.Node {
	nodes := []*expr.Node{s.having, s.qualify}
	for _, item := range s.items {
		nodes = append(nodes, item.Value)
	}
	return nodes
}

// rewriteResults replaces each of the results.
func (s *selection) rewriteResults(replace func(*expr.Node) *expr.Node) {
	s.having, s.qualify = s.having.Rewrite(replace), s.qualify.Rewrite(replace)
	for i := range s.items {
		s.items[i].Value = s.items[i].Value.Rewrite(replace)
	}
}

// build adds the operators of a bound select.
func (s *selection) build() Table {
	q := s.query
	s.extended = slices.ContainsFunc(s.expressions(), isExtended)
	s.nested = take(&s.conditions, isExtended)
	s.keepsTime = s.at.standalone && len(s.sides) == 1 && !q.aggregates() && s.canKeepTime()
	s.planSubqueries()
	if s.err != nil {
		return s.nothing()
	}
	t := s.filterBySubqueries(s.join())
	if q.aggregates() {
		t = s.attachBeforeGroups(t)
	}
	switch {
	case q.aggregates() && s.qualify == nil && !slices.ContainsFunc(s.results(), isExtended):
		t = s.aggregate(t, s.items, s.having, s.at.inserted && !q.Distinct)
	case q.aggregates():
		t = s.finish(s.aggregateParts(t))
	default:
		t = s.finish(t)
	}
	if q.Distinct {
		return s.distinct(q.Pos, t)
	}
	return t
}

// canKeepTime reports whether the timestamp column can be kept. Under distinct it cannot, if the select list
// names it, and so compares it, or if the input is a relation.
func (s *selection) canKeepTime() bool {
	only := s.sides[0]
	return !s.query.Distinct || !s.selects(only.Schema.Timestamp) && !only.Relation && only.Window == nil
}

func (s *selection) selects(name string) bool {
	return slices.ContainsFunc(s.items, func(item expr.Item) bool { return strings.EqualFold(item.Name, name) })
}

// finish adds what follows the joins and any grouping: subqueries, window functions, qualify and the select list.
func (s *selection) finish(t Table) Table {
	t = s.attachSubqueries(t, s.results()...)
	t = s.attachOvers(s.filter(s.valued(s.having).Conjuncts(), t))
	s.rewriteResults(s.valueOf)
	t = s.filter(s.qualify.Conjuncts(), t)
	s.keepsTime = s.keepsTime && (!s.query.Distinct || !t.Relation)
	items := s.items
	// A result that waits for the end has no timestamps, but keeps the column all the same.
	if name := s.sides[0].Schema.Timestamp; s.keepsTime && name != "" && !t.timed() && !s.selects(name) {
		items = slices.Insert(slices.Clone(items), 0, expr.Item{Value: expr.ColumnNamed(name), Name: name})
	}
	return s.project(s.query.Pos, items, s.keepsTime, t)
}

func (s *selection) filter(conditions []*expr.Node, t Table) Table {
	if len(conditions) == 0 {
		return t
	}
	condition := expr.AllOf(conditions)
	filter := &relational.Filter{Condition: condition, Typed: s.options.Script}
	return s.add(condition.Pos, "filter "+condition.String(), filter, t)
}

// take removes and returns the conditions that match.
func take(conditions *[]*expr.Node, match func(*expr.Node) bool) []*expr.Node {
	taken := slices.DeleteFunc(slices.Clone(*conditions), func(c *expr.Node) bool { return !match(c) })
	*conditions = slices.DeleteFunc(*conditions, match)
	return taken
}

// project adds a projection, unless that would change nothing.
func (p *Planner) project(pos expr.Pos, items []expr.Item, keepsTime bool, t Table) Table {
	same := slices.EqualFunc(items, t.Schema.Columns, func(item expr.Item, column pipe.Column) bool {
		return item.Name == column.Name && item.Value.Equal(expr.ColumnNamed(column.Name))
	})
	if same && (keepsTime || t.Schema.Timestamp == "") {
		return t
	}
	project := &relational.Project{Items: items, Typed: p.options.Script, Bound: !keepsTime}
	return p.add(pos, "project "+expr.List(items), project, t)
}

// aggregate groups the rows. Inserted says that only the istream of its result is wanted.
func (s *selection) aggregate(t Table, items []expr.Item, having *expr.Node, inserted bool) Table {
	aggregate := &relational.Aggregate{Keys: s.keys, Items: items, Having: having, Typed: s.options.Script}
	name := "aggregate " + expr.List(items)
	if len(s.keys) > 0 {
		name += " by " + expr.List(s.keys)
	}
	if having != nil {
		name += " having " + having.String()
	}
	// With every key among the items, no two groups have equal rows, so nothing is left for istream to cancel.
	unique := !slices.ContainsFunc(s.keys, func(key *expr.Node) bool {
		return !slices.ContainsFunc(items, func(item expr.Item) bool { return item.Value.Equal(key) })
	})
	aggregate.RowSlide = len(t.rowSlides) > 0
	if t.onlySlides && len(t.slides) == 1 {
		aggregate.Slide = t.slides[0]
	}
	late := s.at.final && t.timed()
	switch {
	case late:
		aggregate.Emit, name = relational.LastState, "final of "+name
	case inserted && unique:
		aggregate.Emit, name = relational.Insertions, "istream of "+name
	}
	t = s.add(s.query.Pos, name, aggregate, t)
	t.Relation, t.late = true, t.late || late
	return t
}

// aggregateParts groups the rows where the results have subqueries or window functions. It computes the parts that have
// neither, and rewrites the results in terms of those.
func (s *selection) aggregateParts(t Table) Table {
	var parts []expr.Item
	lift := func(n *expr.Node) *expr.Node {
		if isExtended(n) || n.Find(expr.Column) == nil && n.Find(expr.Summary) == nil {
			return nil
		}
		name := n.String()
		if !slices.ContainsFunc(parts, func(part expr.Item) bool { return part.Name == name }) {
			parts = append(parts, expr.Item{Value: n, Name: name})
		}
		return &expr.Node{Op: expr.Column, Text: name, Clock: clockOf(n), Pos: n.Pos}
	}
	for _, n := range partsOf[*subquery](s.results()...) {
		s.subqueries[n.Part].rewriteOuter(lift)
	}
	s.rewriteResults(lift)
	return s.aggregate(t, parts, nil, false)
}

// clockOf gives the form of an expression's times, if it is a column that is known to hold them or picks from one.
func clockOf(n *expr.Node) pipe.Clock {
	picks := []string{"min", "max", "first", "last", "lag", "lead", "first_value", "last_value"}
	if (n.Op == expr.Summary || n.Op == expr.Call) && slices.Contains(picks, n.Text) {
		return clockOf(n.Args[0])
	}
	return n.Clock
}
