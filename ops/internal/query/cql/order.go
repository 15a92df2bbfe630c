package cql

import (
	"slices"
	"strconv"
	"strings"

	"orbpipe/ops/internal/query/expr"
	"orbpipe/ops/internal/query/relational"
)

// ordered plans order by, limit and offset.
func (p *Planner) ordered(q *Query, at position) Table {
	t, order, hidden := p.orderedOperand(q, position{standalone: at.standalone, final: at.final})
	if t.headerless || p.err != nil {
		return t
	}
	if at.final && (len(order) > 0 || t.Schema.Relation) {
		t = p.atEnd(q.Pos, t)
	}
	var words []string
	if len(order) > 0 {
		words = append(words, "order by "+expr.List(order))
	}
	if q.Limit < relational.NoLimit {
		words = append(words, "limit "+strconv.Itoa(q.Limit))
	}
	if q.Offset > 0 {
		words = append(words, "offset "+strconv.Itoa(q.Offset))
	}
	switch name, whole := strings.Join(words, " "), q.Limit == relational.NoLimit && q.Offset == 0; {
	case len(order) == 0 && !t.Schema.Relation:
		return p.add(q.Pos, name, &relational.Head{Offset: q.Offset, Count: q.Limit}, t)
	case whole && t.timed() && !at.reported:
		return p.fail(q.Pos, q.Pos.Usagef("rows that keep changing have no order: add a limit, rstream(…) or --final"))
	case whole && at.final && p.options.Sort != nil:
		t = p.add(q.Pos, name, p.options.Sort(order), t)
		t.late = true
	default:
		top := &relational.Top{Order: order, Offset: q.Offset, Count: q.Limit, Restate: at.reported, Typed: p.options.Script}
		t = p.add(q.Pos, name, top, t)
	}
	t.Relation = true
	if hidden == 0 || p.err != nil {
		return t
	}
	names := t.Schema.Names()
	return p.project(q.Pos, columnItems(names[:len(names)-hidden]), t.Schema.Timestamp != "", t)
}

// orderedOperand plans what is to be ordered. It returns the keys over its columns, and how many of the last columns are
// there only for them.
func (p *Planner) orderedOperand(q *Query, at position) (t Table, order []expr.Order, hidden int) {
	operand, order := q.Operands[0], slices.Clone(q.OrderBy)
	if operand.Form == Named {
		operand = selectAll(operand)
	}
	if operand.Form == Select && operand.Processing == nil {
		s := p.open(operand, at)
		if !s.bind(operand.Where) {
			return s.nothing(), nil, 0
		}
		for i, names := 0, s.aliases(); i < len(order) && p.err == nil; i++ {
			order[i].Value = s.orderKey(order[i].Value, names)
		}
		if p.err != nil {
			return s.nothing(), nil, 0
		}
		return s.build(), order, len(s.items) - s.listed
	}
	t = p.plan(operand, at)
	if t.headerless {
		return t, nil, 0
	}
	for i, key := range order {
		if at := p.position(key.Value, len(t.Schema.Columns)); at >= 0 {
			order[i].Value = expr.ColumnNamed(t.Schema.Columns[at].Name)
		}
		p.refuseConstant(order[i].Value)
	}
	if at.standalone {
		t = p.stamped(q.Pos, t)
	}
	return t, order, 0
}

// orderKey returns the column of the result that a key stands for, and adds one if need be. A name alone is first
// sought among those of the select list.
func (s *selection) orderKey(key *expr.Node, names *aliased) *expr.Node {
	at := s.position(key, s.listed)
	if key.Op == expr.Column && key.Table == "" {
		at = slices.IndexFunc(s.items, func(item expr.Item) bool { return strings.EqualFold(item.Name, key.Text) })
	}
	if at < 0 {
		s.refuseConstant(key)
		bound := s.bound(key, names)
		if s.err != nil {
			return key
		}
		at = s.carry(bound)
		if at >= s.listed && s.query.Distinct {
			s.check(key.Pos.Usagef("under distinct, what the rows are ordered by must be in the select list"))
		}
	}
	return &expr.Node{Op: expr.Column, Text: s.items[at].Name, Clock: clockOf(s.items[at].Value), Pos: key.Pos}
}

// refuseConstant refuses a key such as "snr", which in SQL names a column, but here would leave the rows as they are.
func (p *Planner) refuseConstant(key *expr.Node) {
	if !key.Has(func(n *expr.Node) bool { return n.Op == expr.Column || n.Op == expr.Summary || n.Op == expr.Extension }) {
		p.check(key.Pos.Usagef("this is the same for every row; a column's name goes bare or in backticks"))
	}
}
