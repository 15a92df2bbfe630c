package cql

import (
	"slices"
	"strconv"

	"orbpipe/ops/internal/query/expr"
	"orbpipe/ops/internal/query/relational"
)

// plannedSubquery is a subquery as a table to join with. Its columns are named ALIAS.NAME.
type plannedSubquery struct {
	Table
	alias       string
	value       *expr.Node   // what it selects, over those columns
	correlation []*expr.Node // the conditions of its where clause that name columns of the outer select
}

func (p *plannedSubquery) column(name string, of *expr.Node) *expr.Node {
	return &expr.Node{Op: expr.Column, Table: p.alias, Text: name, Clock: clockOf(of), Pos: of.Pos}
}

func (p *plannedSubquery) owns(n *expr.Node) bool { return n.Op == expr.Column && n.Table == p.alias }

// rewriteOuter replaces the columns of the outer select in the correlation.
func (p *plannedSubquery) rewriteOuter(replace func(*expr.Node) *expr.Node) {
	for i, condition := range p.correlation {
		p.correlation[i] = condition.Rewrite(func(n *expr.Node) *expr.Node {
			if n.Has(p.owns) {
				return nil
			}
			return replace(n)
		})
	}
}

// planSubqueries plans each subquery of the select as a table. That comes first, as it tells which columns they use.
func (s *selection) planSubqueries() {
	s.subqueries = map[expr.Part]*plannedSubquery{}
	for _, n := range partsOf[*subquery](s.expressions()...) {
		if len(s.subqueries) == maxSources {
			s.check(n.Pos.Usagef("a select can have at most %d subqueries", maxSources))
			return
		}
		s.subqueries[n.Part] = s.planSubquery(n)
	}
}

func (s *selection) planSubquery(n *expr.Node) *plannedSubquery {
	s.subqueryCount++
	sub, planned := n.Part.(*subquery), &plannedSubquery{alias: "subquery " + strconv.Itoa(s.subqueryCount)}
	if isScalar(n) && !sub.query.hasOneRowAtMost() {
		s.check(n.Pos.Usagef("a subquery that stands for a value must give one row: " +
			"select an aggregate such as max with no group by, end it with limit 1, or write a left join"))
	}
	var columns int
	if sub.query.Form == Select && sub.query.Processing == nil {
		columns = s.planSelectWithin(sub.query, planned, isScalar(n), sub.exists)
	} else {
		planned.Table = s.plan(sub.query, position{final: s.at.final})
		if columns = len(planned.Schema.Columns); columns > 0 {
			planned.value = planned.column(planned.Schema.Columns[0].Name, n)
		}
	}
	if columns != 1 && !sub.exists {
		s.check(n.Pos.Usagef("this subquery must select one column, not %d", columns))
	}
	rename := &relational.Project{Items: columnItems(planned.Schema.Names()), Typed: s.options.Script, Bound: true}
	for i, item := range rename.Items {
		rename.Items[i].Name = planned.alias + "." + item.Name
	}
	planned.Table = s.add(n.Pos, "", rename, planned.Table)
	return planned
}

func (q *Query) hasOneRowAtMost() bool {
	if q.Form == Ordered {
		return q.Limit <= 1 || q.Operands[0].hasOneRowAtMost()
	}
	return q.Form == Select && q.Processing == nil && q.aggregates() && len(q.GroupBy) == 0
}

// planSelectWithin plans a subquery whose where clause may name the columns of this select. Those conditions are left
// for the join. It returns the length of the select list.
func (s *selection) planSelectWithin(q *Query, planned *plannedSubquery, scalar, exists bool) int {
	inner := s.open(q, position{final: s.at.final})
	own := q.Where.Conjuncts()
	correlated := take(&own, func(c *expr.Node) bool {
		return c.Has(func(n *expr.Node) bool { return n.Op == expr.Column && !inner.sides.knows(n) && s.sides.knows(n) })
	})
	if !inner.bind(expr.AllOf(own)) {
		return 0
	}
	if inner.listed > 0 {
		planned.value = planned.column(inner.items[0].Name, inner.items[0].Value)
	}
	switch extended := slices.ContainsFunc(inner.results(), isExtended); {
	case len(correlated) == 0:
	case scalar && q.Having == nil && !extended:
		s.groupByCorrelation(inner, correlated, planned)
	case q.aggregates() || extended:
		s.check(correlated[0].Pos.Usagef("a subquery with groups or over cannot use the columns of the outer query"))
	default:
		if exists {
			inner.items = nil
		}
		for _, condition := range correlated {
			planned.correlation = append(planned.correlation, s.bound(condition, correlating{s.sides, inner, planned}))
		}
	}
	if s.err == nil {
		planned.Table = inner.build()
	}
	return inner.listed
}

// groupByCorrelation turns an aggregate of the rows that equal the outer row into one for each group.
func (s *selection) groupByCorrelation(inner *selection, correlated []*expr.Node, planned *plannedSubquery) {
	isInner := func(n *expr.Node) bool { return n.Op == expr.Column && inner.sides.knows(n) }
	isOuter := func(n *expr.Node) bool { return n.Op == expr.Column && !inner.sides.knows(n) }
	value := inner.items[0].Value
	inner.items = nil
	for _, c := range correlated {
		at := slices.IndexFunc(c.Args, func(arg *expr.Node) bool { return !arg.Has(isOuter) })
		if c.Op != expr.Comparison || c.Text != "=" || at < 0 || c.Args[1-at].Has(isInner) {
			s.check(c.Pos.Usagef("an aggregate in a subquery can be tied to the outer query only by equalities"))
			return
		}
		key, outer := s.bound(c.Args[at], inner.sides), s.bound(c.Args[1-at], s.sides)
		if s.err != nil {
			return
		}
		inner.keys = append(inner.keys, key)
		planned.correlation = append(planned.correlation, comparison("=", outer, inner.carried(key, planned)))
	}
	planned.value = value.Rewrite(func(n *expr.Node) *expr.Node {
		switch {
		case n.Op == expr.Summary && n.Text == "count": // where no group matches, the count is not null
			zero := &expr.Node{Op: expr.NumberLiteral, Text: "0", Pos: n.Pos}
			return &expr.Node{Op: expr.Call, Text: "coalesce", Args: []*expr.Node{inner.carried(n, planned), zero}, Pos: n.Pos}
		case n.Op == expr.Summary || n.Op == expr.Column:
			return inner.carried(n, planned)
		}
		return nil
	})
}

// carried makes an expression part of a subquery's result, and returns its column there.
func (s *selection) carried(n *expr.Node, planned *plannedSubquery) *expr.Node {
	at := s.carry(n)
	return planned.column(s.items[at].Name, n)
}

// correlating is the namespace of a subquery's condition that names columns of the outer select.
type correlating struct {
	scope
	inner   *selection
	planned *plannedSubquery
}

// Resolve implements expr.Namespace.
func (c correlating) Resolve(column *expr.Node) (*expr.Node, error) {
	if !c.inner.sides.knows(column) {
		return c.scope.Resolve(column)
	}
	resolved, err := c.inner.sides.Resolve(column)
	if err != nil {
		return nil, err
	}
	return c.inner.carried(resolved, c.planned), nil
}

// filterBySubqueries applies the conditions that have subqueries. One that is just a test needs only a semi or anti join.
func (s *selection) filterBySubqueries(t Table) Table {
	for _, condition := range s.nested {
		n, kind := condition, relational.Semi
		if n.Op == expr.Not {
			n, kind = n.Args[0], relational.Anti
		}
		if _, is := n.Part.(*subquery); !is || isScalar(n) {
			t = s.attachSubqueries(t, condition)
			t = s.filter(s.valued(condition).Conjuncts(), t)
			continue
		}
		t = s.attachSubqueries(t, n.Args...)
		t = s.joinTables(s.test(n, kind, kind == relational.Anti), t, s.subqueries[n.Part].Table)
	}
	return t
}

// test returns the join that tests for exists or in. With unknowns, it takes note of rows that might be equal, but for
// a null: a correlated one counts those as matches.
func (s *selection) test(n *expr.Node, kind relational.JoinKind, unknowns bool) *relational.Join {
	planned := s.subqueries[n.Part]
	join, conditions := &relational.Join{Kind: kind}, slices.Clone(planned.correlation)
	if len(n.Args) > 0 {
		equal := comparison("=", s.valued(n.Args[0]), planned.value)
		join.In = unknowns && len(conditions) == 0
		if unknowns && !join.In {
			equal = &expr.Node{Op: expr.Call, Text: "coalesce", Args: []*expr.Node{equal, truthNode("true")}, Pos: n.Pos}
		}
		conditions = append(conditions, equal)
	}
	join.Condition = expr.AllOf(conditions)
	return join
}

func truthNode(text string) *expr.Node { return &expr.Node{Op: expr.BooleanLiteral, Text: text} }

// attachSubqueries joins the rows with each subquery in some expressions, so that its value is a column.
func (s *selection) attachSubqueries(t Table, nodes ...*expr.Node) Table {
	for _, n := range partsOf[*subquery](nodes...) {
		planned := s.subqueries[n.Part]
		mark := func(name string, unknowns bool) *expr.Node {
			join, column := s.test(n, relational.Mark, unknowns), planned.column(name, n)
			join.Column = column.ColumnName()
			t = s.joinTables(join, t, planned.Table)
			return comparison("=", column, truthNode("true")) // so that it is a condition, and not text
		}
		switch {
		case s.values[n.Part] != nil:
		case isScalar(n):
			join := &relational.Join{Kind: relational.Left, Condition: expr.AllOf(planned.correlation)}
			t, s.values[n.Part] = s.joinTables(join, t, planned.Table), planned.value
		case len(n.Args) == 0 || len(planned.correlation) == 0:
			s.values[n.Part] = mark("(found)", true)
		default:
			s.values[n.Part] = &expr.Node{Op: expr.Case, Pos: n.Pos, Args: []*expr.Node{
				mark("(found)", false), truthNode("true"), mark("(possible)", true), {Op: expr.NullLiteral}, truthNode("false"),
			}}
		}
	}
	return t
}

// attachBeforeGroups attaches the subqueries in the keys and in the arguments of aggregates.
func (s *selection) attachBeforeGroups(t Table) Table {
	early := slices.Clone(s.keys)
	for _, result := range s.results() {
		result.Walk(func(n *expr.Node) bool {
			if n.Op == expr.Summary {
				early = append(early, n)
			}
			return true
		})
	}
	t = s.attachSubqueries(t, early...)
	for i, key := range s.keys {
		s.keys[i] = s.valued(key)
	}
	s.rewriteResults(s.valueOf)
	return t
}

// valueOf gives what stands for a subquery or an over that has been attached, or nil.
func (s *selection) valueOf(n *expr.Node) *expr.Node { return s.values[n.Part] }

func (s *selection) valued(n *expr.Node) *expr.Node { return n.Rewrite(s.valueOf) }
