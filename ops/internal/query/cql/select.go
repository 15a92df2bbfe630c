package cql

import (
	"cmp"
	"fmt"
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
	query      *Query
	sides      scope
	items      []expr.Item
	conditions []*expr.Node // of the where clause, not yet applied
	keys       []*expr.Node
	having     *expr.Node
	keepsTime  bool // the result keeps the timestamp column of the only side
}

func (p *Planner) selection(q *Query, at position) Table {
	s := &selection{Planner: p, query: q}
	for i, source := range q.From {
		source.Alias = cmp.Or(source.Alias, source.Query.Name, "query_"+strconv.Itoa(i+1))
		if slices.ContainsFunc(s.sides, func(earlier *side) bool { return earlier.hasAlias(source.Alias) }) {
			return p.fail(q.Pos, source.Query.Pos.Usagef("%s is in this from clause twice; give one an alias, with as",
				source.Alias))
		}
		t := p.standalone(source.Query, false)
		if t.headerless {
			return t
		}
		s.sides = append(s.sides, &side{source, t})
	}
	if err := s.bind(); err != nil {
		return p.fail(q.Pos, err)
	}
	s.keepsTime = at.standalone && len(s.sides) == 1 && !q.aggregates() && s.canKeepTime()
	t := s.join()
	if q.aggregates() {
		t = s.aggregate(t, at)
	} else {
		t = p.project(q.Pos, s.items, s.keepsTime, t)
	}
	if q.Distinct {
		return p.distinct(q.Pos, t)
	}
	return t
}

// canKeepTime reports whether the timestamp column can be kept. Under distinct it cannot, if the select list
// names it, and so compares it, or if the input is a relation.
func (s *selection) canKeepTime() bool {
	only := s.sides[0]
	isTimestamp := func(item expr.Item) bool { return strings.EqualFold(item.Name, only.Schema.Timestamp) }
	return !s.query.Distinct || !slices.ContainsFunc(s.items, isTimestamp) && !only.Relation && only.Window == nil
}

func (s *selection) bind() (err error) {
	q := s.query
	relation := q.aggregates() ||
		slices.ContainsFunc(s.sides, func(one *side) bool { return one.Relation || one.Window != nil })
	if s.items, err = relational.BindItems(q.Items, s.sides, relation && !s.options.Script); err != nil {
		return err
	}
	where, err := expr.Bind(q.Where, s.sides)
	if err != nil {
		return err
	}
	s.conditions = where.Conjuncts()
	names := &aliased{scope: s.sides, items: s.items}
	for _, key := range q.GroupBy {
		switch position, notWhole := strconv.Atoi(key.Text); {
		case key.Op != expr.NumberLiteral || notWhole != nil:
			key, err = expr.Bind(key, names)
		case position < 1 || position > len(s.items):
			err = key.Pos.Usagef("the select list has no item %d", position)
		default:
			key, err = names.reuse(position-1, key.Pos)
		}
		if err != nil {
			return err
		}
		s.keys = append(s.keys, key)
	}
	s.having, err = expr.Bind(q.Having, names)
	return err
}

// takeConditions removes and returns the conditions that need only these sides, to push them down the plan.
func (s *selection) takeConditions(sides scope) []*expr.Node {
	taken := slices.DeleteFunc(slices.Clone(s.conditions), func(c *expr.Node) bool { return !sides.within(c) })
	s.conditions = slices.DeleteFunc(s.conditions, sides.within)
	return taken
}

func (s *selection) filter(conditions []*expr.Node, t Table) Table {
	if len(conditions) == 0 {
		return t
	}
	condition := expr.AllOf(conditions)
	filter := &relational.Filter{Condition: condition, Typed: s.options.Script}
	return s.add(condition.Pos, "filter "+condition.String(), filter, t)
}

// join returns the rows of the from clause that meet the where clause.
func (s *selection) join() Table {
	joined, rest := s.sides[:1:1], slices.Clone(s.sides[1:])
	t := s.prepare(joined[0])
	for len(rest) > 0 {
		// Prefer a side that has an equality with those joined so far, to avoid a needless cross product.
		next := max(0, slices.IndexFunc(rest, func(one *side) bool { return s.hasEquijoin(joined, one) }))
		right := s.prepare(rest[next])
		joined, rest = append(joined, rest[next]), slices.Delete(rest, next, next+1)
		condition, name := expr.AllOf(s.takeConditions(joined)), "join"
		if condition != nil {
			name += " on " + condition.String()
		}
		t = s.add(s.query.Pos, name, &relational.Join{Condition: condition, Typed: s.options.Script}, t, right)
	}
	return s.filter(s.conditions, t)
}

func (s *selection) hasEquijoin(joined scope, one *side) bool {
	return slices.ContainsFunc(s.conditions, func(c *expr.Node) bool {
		return c.Op == expr.Comparison && c.Text == "=" && !scope{one}.within(c) && append(scope{one}, joined...).within(c)
	})
}

// prepare plans one side before the joins: its own filters, a projection to the columns still needed, and its window.
func (s *selection) prepare(one *side) Table {
	t := one.Table
	if one.Window != nil && t.Relation {
		return s.fail(one.Window.Pos, &pipe.UsageError{Cause: relational.ErrWindowOnRelation})
	}
	window, name := s.window(one)
	// Which rows are the latest N depends on all of them, so a filter cannot go before such a window.
	if window == nil || window.Rows == 0 {
		own := s.takeConditions(scope{one})
		for i := range own {
			own[i] = unqualified(own[i])
		}
		t = s.filter(own, t)
	}
	if window != nil || len(s.sides) > 1 {
		t = s.pruneColumns(one, window, t)
	}
	if window != nil {
		t = s.add(one.Window.Pos, name, window, t)
	}
	t.Relation = t.Relation || one.Window != nil
	return s.filter(s.takeConditions(scope{one}), t)
}

// window returns the operator of a side's window and its name in the plan, or nil if the window is unbounded.
func (s *selection) window(one *side) (*relational.Window, string) {
	w := one.Window
	if !w.bounded() {
		return nil, ""
	}
	window := &relational.Window{
		Range: w.Range, Slide: w.Slide, Rows: w.Rows, RowSlide: w.RowSlide,
		NoDrain: s.options.NoDrain || s.options.Final, Typed: s.options.Script,
	}
	for _, key := range w.Partition {
		bound, err := expr.Bind(key, partitionScope{s.sides, one})
		if err != nil {
			s.fail(w.Pos, err)
		}
		window.Partition = append(window.Partition, bound)
	}
	switch {
	case w.Rows > 0 && len(w.Partition) > 0:
		return window, fmt.Sprintf("window partition by %s rows %d", expr.List(window.Partition), w.Rows)
	case w.RowSlide > 0:
		return window, fmt.Sprintf("window rows %d slide %d", w.Rows, w.RowSlide)
	case w.Rows > 0:
		return window, fmt.Sprintf("window rows %d", w.Rows)
	}
	window.Partition = nil // every partition has the same range
	name := "window range " + expr.Seconds(w.Range) + " s"
	if w.Slide > 0 {
		name += " slide " + expr.Seconds(w.Slide) + " s"
	}
	if w.Now && s.options.Script {
		name, window.Range = "window now", tick
	} else if w.Now {
		name, window.Range = "window now", relational.Instant
	}
	return window, name
}

// partitionScope is the namespace inside a window's brackets: its own side, by alias or by name.
type partitionScope struct {
	scope
	own *side
}

// Resolve implements expr.Namespace.
func (p partitionScope) Resolve(column *expr.Node) (*expr.Node, error) {
	if column.Table != "" && !p.own.hasAlias(column.Table) && !strings.EqualFold(column.Table, p.own.Query.Name) {
		return nil, column.Pos.Usagef("a window can be partitioned only by the columns of %s", p.own.Alias)
	}
	resolved, err := expr.Header(p.own.Schema).Resolve(unqualified(column))
	if err != nil {
		return nil, err
	}
	return p.qualified(resolved, p.own), nil
}

// pruneColumns adds a projection to the columns of a side that later operators use, under their qualified names.
func (s *selection) pruneColumns(one *side, window *relational.Window, t Table) Table {
	users := slices.Concat(s.conditions, s.keys, []*expr.Node{s.having})
	for _, item := range s.items {
		users = append(users, item.Value)
	}
	if window != nil {
		users = append(users, window.Partition...)
	}
	fifo := window != nil && len(window.Partition) == 0 && len(s.sides) == 1
	used, everything := map[string]bool{}, false
	for _, user := range users {
		user.Walk(func(n *expr.Node) bool {
			if n.Op == expr.Column && one.owns(n) {
				used[n.Text] = true
			}
			// If tuples can leave out of order, first and last need every column to tell which tuple has left.
			everything = everything || n.Op == expr.Summary && (n.Text == "first" || n.Text == "last") && !fifo
			return true
		})
	}
	var items []expr.Item
	var values []*expr.Node
	for _, column := range one.Schema.Columns {
		if everything || used[column.Name] || s.keepsTime && column.Name == one.Schema.Timestamp {
			value, name := expr.ColumnNamed(column.Name), s.sides.qualified(expr.ColumnNamed(column.Name), one).ColumnName()
			items, values = append(items, expr.Item{Value: value, Name: name}), append(values, value)
		}
	}
	if len(s.sides) == 1 && len(items) == len(one.Schema.Columns) {
		return t
	}
	project := &relational.Project{Items: items, Typed: s.options.Script, Bound: !s.keepsTime}
	return s.add(one.Query.Pos, "project "+cmp.Or(expr.List(values), "no columns"), project, t)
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

func (s *selection) aggregate(t Table, at position) Table {
	aggregate := &relational.Aggregate{Keys: s.keys, Items: s.items, Having: s.having, Typed: s.options.Script}
	name := "aggregate " + expr.List(s.items)
	if len(s.keys) > 0 {
		name += " by " + expr.List(s.keys)
	}
	if s.having != nil {
		name += " having " + s.having.String()
	}
	// With every key among the items, no two groups have equal rows, so nothing is left for istream to cancel.
	unique := !slices.ContainsFunc(s.keys, func(key *expr.Node) bool {
		return !slices.ContainsFunc(s.items, func(item expr.Item) bool { return item.Value.Equal(key) })
	})
	switch {
	case s.query.Distinct:
	case at.final:
		aggregate.Emit, name = relational.LastState, "final of "+name
	case at.inserted && unique:
		aggregate.Emit, name = relational.Insertions, "istream of "+name
	}
	t = s.add(s.query.Pos, name, aggregate, t)
	t.Relation = true
	return t
}
