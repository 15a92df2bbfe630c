package cql

import (
	"cmp"
	"fmt"
	"strings"

	"orbpipe/ops/internal/query/expr"
	"orbpipe/ops/internal/query/relational"
	"orbpipe/pipe"
)

// prepare plans one side before the joins: the conditions that need no other, a projection to the columns still needed,
// and its window.
func (s *selection) prepare(one *side, own []*expr.Node) Table {
	t := one.Table
	if one.Window != nil && t.Relation {
		return s.fail(one.Window.Pos, &pipe.UsageError{Cause: relational.ErrWindowOnRelation})
	}
	window, name := s.window(one)
	// Which rows are the latest N depends on all of them, so a filter cannot go before such a window.
	if window == nil || window.Rows == 0 {
		for i := range own {
			own[i] = unqualified(own[i])
		}
		t, own = s.filter(own, t), nil
	}
	if window != nil || len(s.sides) > 1 || s.extended {
		t = s.pruneColumns(one, window, own, t)
	}
	if window != nil {
		counted := !t.timed()
		t = s.add(one.Window.Pos, name, window, t)
		t.counted, t.pace = t.counted || counted, paceOf(window, t)
	}
	t.Relation = t.Relation || one.Window != nil
	return s.filter(own, t)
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
func (s *selection) pruneColumns(one *side, window *relational.Window, filters []*expr.Node, t Table) Table {
	users := append(s.expressions(), filters...)
	for _, other := range s.sides {
		users = append(users, other.conditions...)
	}
	for _, planned := range s.subqueries {
		users = append(users, planned.correlation...)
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
