package cql

import (
	"slices"
	"strings"
	"time"

	"orbpipe/ops/internal/query/expr"
	"orbpipe/ops/internal/query/relational"
	"orbpipe/pipe"
)

// timing says when a table's rows come. Operators take a table without timestamps to be complete before the first row
// that has one, and these tell where that needs help.
type timing struct {
	first      bool // it is one of Options.Tables, perhaps filtered or projected
	afterFirst bool // its rows come only once all of those are complete
	late       bool // it has no timestamps, but its rows may come last, as it is the last state of a relation
	counted    bool // its times are the row numbers of an input without timestamps
	pace
}

// asynchronous reports whether the rows cannot be merged with others by time.
func (t timing) asynchronous() bool { return t.late || t.counted }

// pace says when the windows under a relation move, since rstream reports then even if the rows stay the same.
type pace struct {
	slides     []time.Duration
	onlySlides bool    // it changes at no other instants
	rowSlides  []Table // the windows that slide by rows
}

func paceOf(window *relational.Window, t Table) pace {
	switch {
	case window.Slide > 0:
		return pace{slides: []time.Duration{window.Slide}, onlySlides: true}
	case window.RowSlide > 0:
		return pace{rowSlides: []Table{t}}
	default:
		return pace{}
	}
}

// timingAfter gives the timing of an operator's result.
func timingAfter(operator pipe.Operator, inputs []Table) timing {
	t := timing{afterFirst: true, pace: pace{onlySlides: true}}
	for _, in := range inputs {
		t.afterFirst, t.late, t.counted = t.afterFirst && in.afterFirst, t.late || in.late, t.counted || in.counted
		t.slides, t.rowSlides = append(t.slides, in.slides...), append(t.rowSlides, in.rowSlides...)
		t.onlySlides = t.onlySlides && (in.onlySlides || !in.timed())
	}
	slices.Sort(t.slides)
	t.slides, t.onlySlides = slices.Compact(t.slides), t.onlySlides && len(t.slides) > 0
	switch operator.(type) {
	case *relational.Filter, *relational.Project:
		t.first = inputs[0].first
	}
	return t
}

// atEnd turns a stream or a relation into a table without timestamps, which has its last state.
func (p *Planner) atEnd(pos expr.Pos, t Table) Table {
	if !t.timed() {
		return t
	}
	t = p.add(pos, "final", &relational.Final{Untimed: true}, t)
	t.Relation, t.late, t.counted, t.pace = true, true, false, pace{}
	return t
}

// meeting prepares the inputs of a join or a set operation. Where only the last state is wanted, it turns both into
// tables if they cannot be merged by time, or if the caller finds that simpler than to follow every change.
func (p *Planner) meeting(pos expr.Pos, left, right Table, final, simpler bool) (Table, Table) {
	if final && (simpler || left.asynchronous() || right.asynchronous()) {
		return p.atEnd(pos, left), p.atEnd(pos, right)
	}
	if left.counted && !right.timed() && right.Relation || right.counted && !left.timed() && left.Relation {
		p.check(pos.Usagef("a window on rows without timestamps moves before the other side is complete; add --final"))
	}
	return left, right
}

// answeredAtEnd reports whether a query asks about all of its input, and so means little until that has ended. It does
// if it has no window, and sorts rows, or compares them with later ones or with an aggregate of a stream.
func (p *Planner) answeredAtEnd(top *Query) bool {
	windowed := func(q *Query) bool { return q.windowed() || q.Form == Named && p.input(q).Schema.Relation }
	streams := p.readsTime(top) // beside which a table is complete anyway
	whole := func(q *Query) bool { return p.asksOfAll(q) && (!streams || p.readsTime(q)) }
	return top.containsDirectly(whole) && !top.containsDirectly(windowed)
}

// containsDirectly is contains, without the queries whose results pass through a processing operator or become streams.
func (q *Query) containsDirectly(match func(*Query) bool) bool {
	if q.Processing != nil || q.Form >= Istream && q.Form <= Rstream {
		return false
	}
	return match(q) || slices.ContainsFunc(q.children(), func(inner *Query) bool { return inner.containsDirectly(match) })
}

func (p *Planner) asksOfAll(q *Query) bool {
	overs := partsOf[*over](q.expressions()...)
	isValueOfStream := func(n *expr.Node) bool { return isScalar(n) && p.readsTime(n.Part.(*subquery).query) }
	return len(q.OrderBy) > 0 || slices.ContainsFunc(partsOf[*subquery](q.expressions()...), isValueOfStream) ||
		slices.ContainsFunc(overs, p.looksAhead) || len(overs) > 0 && q.containsDirectly(p.mixesTimes)
}

// mixesTimes reports whether a query makes its rows from several rows of streams, so that they may come in any order or
// be withdrawn.
func (p *Planner) mixesTimes(q *Query) bool {
	joinsStream := func(s Source) bool { return s.Join.Preserves(1) || !s.AsOf && p.readsTime(s.Query) }
	return (q.aggregates() || q.Form == Except) && p.readsTime(q) || p.asksOfStream(q) ||
		len(q.From) > 1 && slices.ContainsFunc(q.From[1:], joinsStream)
}

// asksOfStream reports whether a select has a subquery that reads a stream.
func (p *Planner) asksOfStream(q *Query) bool {
	return slices.ContainsFunc(partsOf[*subquery](q.expressions()...), func(n *expr.Node) bool {
		return p.readsTime(n.Part.(*subquery).query)
	})
}

// looksAhead reports whether a window function needs later rows of a stream.
func (p *Planner) looksAhead(n *expr.Node) bool {
	return !slices.ContainsFunc(p.inputs, func(in *named) bool { return trails(n, in.Schema.Timestamp) })
}

// trails reports whether a window function needs only earlier rows of a stream with this timestamp column.
func trails(n *expr.Node, timestamp string) bool {
	call, _, order := n.Part.(*over).operands(n)
	byTime := len(order) == 1 && !order[0].Descending &&
		order[0].Value.Op == expr.Column && strings.EqualFold(order[0].Value.Text, timestamp)
	return (call.Text == "lag" || call.Text == "row_number") && (len(order) == 0 || byTime)
}

func (p *Planner) readsTime(q *Query) bool {
	return q.contains(func(inner *Query) bool { return inner.Form == Named && p.input(inner).timed() })
}

// needsTime reports whether the result may depend on timestamp order. If not, the input may come in any order.
func (p *Planner) needsTime(top *Query) bool {
	needs, clocked, relation := false, 0, false
	top.Walk(func(q *Query) {
		if in := p.input(q); in != nil && in.timed() {
			clocked, relation = clocked+1, relation || in.Schema.Relation
		}
		needs = needs || q.Form != Named && q.Form != Select || q.windowed() || p.watchesStream(q) ||
			q.aggregates() && (q != top || !p.final || q.Processing != nil)
	})
	return needs || clocked > 1 || relation && top.Stateful()
}

// watchesStream reports whether a select has rows whose fate depends on other rows of a stream.
func (p *Planner) watchesStream(q *Query) bool {
	return len(partsOf[*over](q.expressions()...)) > 0 || p.asksOfStream(q) ||
		slices.ContainsFunc(q.From, func(s Source) bool {
			return s.Join.Preserves(1) || (s.AsOf || s.Join != relational.Inner) && p.readsTime(s.Query)
		})
}
