package cql

import (
	"cmp"
	"maps"
	"slices"
	"strconv"

	"orbpipe/ops/internal/query/expr"
	"orbpipe/ops/internal/query/relational"
	"orbpipe/pipe"
)

// overGroup is the window functions that one operator computes.
type overGroup struct {
	partition []*expr.Node
	order     []expr.Order
	trails    bool // they need only the earlier rows of a stream
	calls     []relational.Analytic
}

// attachOvers adds a column for each window function in the results.
func (s *selection) attachOvers(t Table) Table {
	var groups []*overGroup
	values := map[expr.Part]*expr.Node{}
	for i, n := range partsOf[*over](s.results()...) {
		n = s.valued(n)
		o := n.Part.(*over)
		call, partition, order := o.operands(n)
		group := &overGroup{partition: partition, order: order, trails: s.trails(n, t)}
		if at := slices.IndexFunc(groups, group.equal); at >= 0 {
			group = groups[at]
		} else {
			groups = append(groups, group)
		}
		frame := cmp.Or(o.frame, &relational.Frame{Start: -relational.NoLimit, Peers: true})
		alias := "over " + strconv.Itoa(i+1)
		column := &expr.Node{Op: expr.Column, Table: alias, Text: n.Text, Clock: clockOf(call), Pos: n.Pos}
		group.calls = append(group.calls, relational.Analytic{Call: call, Frame: *frame, Name: column.ColumnName()})
		values[o] = column
	}
	if len(groups) > maxSources {
		return s.fail(s.query.Pos, pipe.Usagef("a select can have at most %d different overs", maxSources))
	}
	// A row that an operator restates arrives anew at the next, so those that go by arrival come first.
	slices.SortStableFunc(groups, func(a, b *overGroup) int { return cmp.Compare(a.turn(), b.turn()) })
	for _, group := range groups {
		t = s.addOver(group, t)
	}
	maps.Copy(s.values, values)
	return t
}

func (g *overGroup) equal(other *overGroup) bool {
	sameOrder := func(a, b expr.Order) bool {
		return a.Value.Equal(b.Value) && a.Descending == b.Descending && a.NullsFirst == b.NullsFirst
	}
	return g.trails == other.trails && slices.EqualFunc(g.partition, other.partition, (*expr.Node).Equal) &&
		slices.EqualFunc(g.order, other.order, sameOrder)
}

func (g *overGroup) turn() int {
	switch {
	case g.trails:
		return 0
	case len(g.order) == 0 && slices.ContainsFunc(g.calls, func(c relational.Analytic) bool {
		return c.Call.Op != expr.Summary || !c.Frame.Peers
	}):
		return 1
	default:
		return 2
	}
}

// trails reports whether a window function can be computed as the rows come. Where only the last state is wanted, an
// order by time is left to a sort, so that the input may be in any order.
func (s *selection) trails(n *expr.Node, t Table) bool {
	_, _, order := n.Part.(*over).operands(n)
	if t.Schema.Relation || len(order) == 0 {
		return !t.Schema.Relation && trails(n, "")
	}
	first := s.sides[0]
	ownTimes := !slices.ContainsFunc(s.sides[1:], func(one *side) bool { return one.timed() && !one.AsOf })
	return !s.at.final && t.timed() && ownTimes && trails(n, first.Schema.Timestamp) && first.owns(order[0].Value)
}

func (s *selection) addOver(group *overGroup, t Table) Table {
	var calls []*expr.Node
	for _, call := range group.calls {
		calls = append(calls, call.Call)
	}
	name := expr.List(calls) + " " + formatOver(group.partition, group.order)
	if group.trails {
		s.needsOrder = s.needsOrder || len(group.order) > 0
		trailing := &relational.Trailing{Partition: group.partition, Calls: group.calls, Typed: s.options.Script}
		return s.add(calls[0].Pos, name, trailing, t)
	}
	if s.at.final {
		t = s.atEnd(calls[0].Pos, t)
	}
	whole := &relational.Over{Partition: group.partition, Order: group.order, Calls: group.calls, Typed: s.options.Script}
	t = s.add(calls[0].Pos, name, whole, t)
	t.Relation = true
	return t
}
