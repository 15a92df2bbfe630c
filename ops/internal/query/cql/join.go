package cql

import (
	"slices"
	"strings"

	"orbpipe/ops/internal/query/expr"
	"orbpipe/ops/internal/query/relational"
	"orbpipe/pipe"
)

func (s *selection) allPlain() bool {
	return !slices.ContainsFunc(s.sides, func(one *side) bool { return !one.Plain() })
}

// paddedLater reports whether a join after a side's may put nulls in place of the rows so far.
func (s *selection) paddedLater(at int) bool {
	return slices.ContainsFunc(s.sides[at+1:], func(one *side) bool { return one.Join.Preserves(1) })
}

// bindJoins resolves the condition of each join. Those of inner joins go to the where clause, if that means the same.
func (s *selection) bindJoins() {
	for at, one := range s.sides {
		names := s.sides[:at+1]
		if s.allPlain() {
			names = s.sides
		}
		one.conditions = s.bound(one.On, names).Conjuncts()
		s.merge(at)
		if one.AsOf && s.err == nil {
			s.findNearest(at)
		}
		if one.Join == relational.Inner && !one.AsOf && !s.paddedLater(at) {
			s.conditions, one.conditions = append(s.conditions, one.conditions...), nil
		}
		one.hidden = one.Join > relational.Full
	}
}

// merge makes conditions of the columns of a using or a natural join.
func (s *selection) merge(at int) {
	one, before := s.sides[at], s.sides[:at]
	shared := one.Using
	for _, name := range one.Schema.Names() {
		if column := (&expr.Node{Op: expr.Column, Text: name, Pos: one.Query.Pos}); one.Natural && before.knows(column) {
			shared = append(shared, column)
		}
	}
	for i, column := range shared {
		left, right := s.bound(column, before), s.bound(column, scope{one})
		if s.err != nil {
			return
		}
		right.Table = one.Alias
		if at == 1 {
			left.Table = before[0].Alias
		}
		m := merger{left, right, left}
		switch one.Join {
		case relational.Right:
			m.both = right
		case relational.Full:
			m.both = &expr.Node{Op: expr.Column, Table: one.mergedAlias(), Text: left.Text, Clock: left.Clock}
		}
		symbol := "="
		if one.AsOf && i == len(shared)-1 {
			symbol = ">="
			if i == 0 && left.Clock == pipe.NoClock && right.Clock == pipe.NoClock {
				s.check(column.Pos.Usagef("in an asof join, the last column of using is the time; add that, or write on"))
			}
		}
		one.merged, one.conditions = append(one.merged, m), append(one.conditions, comparison(symbol, left, right))
	}
}

func comparison(symbol string, a, b *expr.Node) *expr.Node {
	return &expr.Node{Op: expr.Comparison, Text: symbol, Args: []*expr.Node{a, b}, Pos: a.Pos}
}

// findNearest puts the inequality of an as-of join first among its conditions, with the left's expression first.
// Without one, it compares the timestamps.
func (s *selection) findNearest(at int) {
	one := s.sides[at]
	ofRight := func(n *expr.Node) bool { return n.Find(expr.Column) != nil && scope{one}.within(n) }
	ofLeft := func(n *expr.Node) bool {
		return n.Find(expr.Column) != nil && !n.Has(func(c *expr.Node) bool { return c.Op == expr.Column && one.owns(c) })
	}
	found := take(&one.conditions, func(c *expr.Node) bool {
		return c.Op == expr.Comparison && c.Text != "=" && c.Text != "<>" &&
			(ofLeft(c.Args[0]) && ofRight(c.Args[1]) || ofRight(c.Args[0]) && ofLeft(c.Args[1]))
	})
	left, right := s.timestampOf(s.sides[0]), s.timestampOf(one)
	switch {
	case len(found) > 1:
		s.check(found[1].Pos.Usagef("an asof join takes one inequality between its sides; put the others in where"))
	case len(found) == 1 && ofRight(found[0].Args[0]):
		flipped := strings.NewReplacer("<", ">", ">", "<").Replace(found[0].Text)
		found[0] = comparison(flipped, found[0].Args[1], found[0].Args[0])
	case len(found) == 1:
	case left == nil || right == nil:
		s.check(one.Query.Pos.Usagef("a side has no timestamp, so this asof join needs an inequality, such as a.t >= b.t"))
	default:
		found = []*expr.Node{comparison(">=", left, right)}
	}
	one.conditions = append(found, one.conditions...)
}

// timestampOf gives a side's timestamp column, or nil.
func (s *selection) timestampOf(one *side) *expr.Node {
	header := one.header()
	if header.Timestamp == "" {
		return nil
	}
	return &expr.Node{Op: expr.Column, Table: one.Alias, Text: header.Timestamp, Clock: header.Clock, Pos: one.Query.Pos}
}

// join returns the rows of the from clause that meet the conditions of the where clause that have no subquery.
func (s *selection) join() Table {
	joined, rest := s.sides[:1:1], slices.Clone(s.sides[1:])
	t := s.prepare(joined[0], s.takeConditions(0, joined))
	ownTimes := true // the stamps of the rows so far are still those of the first side
	for len(rest) > 0 && s.err == nil {
		next, at := 0, len(joined)
		if s.allPlain() {
			// Prefer a side that has an equality with those joined so far, to avoid a needless cross product.
			next = max(0, slices.IndexFunc(rest, func(one *side) bool { return s.hasEquijoin(joined, one) }))
		}
		one := rest[next]
		joined, rest = append(joined, one), slices.Delete(rest, next, next+1)
		right := s.prepare(one, s.ownConditions(at, one))
		if one.AsOf {
			t = s.joinAsOf(one, t, right, ownTimes)
		} else {
			if one.Join == relational.Inner {
				one.conditions = append(one.conditions, s.takeConditions(at, joined)...)
			}
			t = s.joinTables(&relational.Join{Kind: one.Join, Condition: expr.AllOf(one.conditions)}, t, right)
		}
		ownTimes = ownTimes && (one.AsOf || !right.timed())
		t = s.filter(s.takeConditions(at, joined), s.addMerged(one, t))
	}
	return s.filter(s.conditions, t)
}

// takeConditions removes and returns the conditions that need only these sides, to push them down the plan. The last of
// those is at an index in the from clause.
func (s *selection) takeConditions(at int, sides scope) []*expr.Node {
	if s.paddedLater(at) {
		return nil
	}
	return take(&s.conditions, sides.within)
}

// ownConditions removes and returns the conditions that can filter a side before its join.
func (s *selection) ownConditions(at int, one *side) (own []*expr.Node) {
	if !one.Join.Preserves(1) {
		own = take(&one.conditions, scope{one}.within)
	}
	if !one.Join.Preserves(0) && !one.AsOf {
		own = append(own, s.takeConditions(at, scope{one})...)
	}
	return own
}

func (s *selection) hasEquijoin(joined scope, one *side) bool {
	return slices.ContainsFunc(s.conditions, func(c *expr.Node) bool {
		return c.Op == expr.Comparison && c.Text == "=" && !scope{one}.within(c) && append(scope{one}, joined...).within(c)
	})
}

// looksUp reports whether the rows of a stream or relation need only be looked up in a table that is complete.
func looksUp(rows, table Table) bool {
	return !table.timed() && (rows.timed() && !table.late || rows.afterFirst && table.first)
}

func (s *selection) joinTables(join *relational.Join, left, right Table) Table {
	kind, name := join.Kind, join.Kind.String()
	if join.Condition != nil {
		name += " on " + join.Condition.String()
	}
	// Whether a row stands alone is known at once only if the other side is complete.
	follows := kind.Preserves(0) && !looksUp(left, right) || kind.Preserves(1) && (!right.timed() || !looksUp(right, left))
	left, right = s.meeting(s.query.Pos, left, right, s.at.final, follows)
	join.Typed, join.Lookup = s.options.Script, !kind.Preserves(1) && left.afterFirst && right.first
	t := s.add(s.query.Pos, name, join, left, right)
	t.Relation, t.afterFirst = t.Relation || follows, t.afterFirst || join.Lookup
	return t
}

func (s *selection) joinAsOf(one *side, left, right Table, ownTimes bool) Table {
	join := &relational.AsOf{
		Nearest: one.conditions[0], Equal: expr.AllOf(one.conditions[1:]), Outer: one.Join == relational.Left,
		Typed: s.options.Script, Lookup: left.afterFirst && right.first,
	}
	isTimestamp := func(n *expr.Node, of *side) bool {
		timestamp := s.timestampOf(of)
		return timestamp != nil && timestamp.Equal(n)
	}
	isStream := func(t Table) bool { return t.timed() && !t.Schema.Relation }
	join.Timely = ownTimes && isStream(left) && isStream(right) && join.Nearest.Text[0] == '>' &&
		isTimestamp(join.Nearest.Args[0], s.sides[0]) && isTimestamp(join.Nearest.Args[1], one)
	follows := !join.Timely && !looksUp(left, right)
	left, right = s.meeting(s.query.Pos, left, right, s.at.final, follows)
	t := s.add(s.query.Pos, "asof "+one.Join.String()+" on "+expr.AllOf(one.conditions).String(), join, left, right)
	t.Relation, t.afterFirst = t.Relation || follows, t.afterFirst || join.Lookup
	return t
}

// addMerged adds the columns that a full join merges. Each has the value of whichever side is there.
func (s *selection) addMerged(one *side, t Table) Table {
	if one.Join != relational.Full || len(one.merged) == 0 {
		return t
	}
	items := columnItems(t.Schema.Names())
	for _, m := range one.merged {
		either := &expr.Node{Op: expr.Call, Text: "coalesce", Args: []*expr.Node{m.left, m.right}}
		items = append(items, expr.Item{Value: either, Name: m.both.ColumnName()})
	}
	return s.project(s.query.Pos, items, false, t)
}

// columnItems gives the items that select some columns as they are.
func columnItems(names []string) []expr.Item {
	items := make([]expr.Item, len(names))
	for i, name := range names {
		items[i] = expr.Item{Value: expr.ColumnNamed(name), Name: name}
	}
	return items
}
