package cql

import (
	"slices"

	"orbpipe/ops/internal/query/expr"
	"orbpipe/ops/internal/query/relational"
)

func (p *Planner) setOperation(q *Query, final bool) Table {
	if q.Form == Union {
		return p.union(q, final)
	}
	left, right := p.plan(q.Operands[0], position{final: final}), p.plan(q.Operands[1], position{final: final})
	if q.Form == Except && q.Distinct {
		left = p.distinct(q.Pos, left)
	}
	var t Table
	switch rule := map[Form]relational.BagRule{Except: relational.Except, Intersect: relational.Intersect}[q.Form]; {
	case right.headerless && q.Form == Intersect:
		t = right
	case left.headerless || right.headerless:
		t = left
	default:
		right = p.matched(q.Operands[1], left, right)
		left, right = p.meeting(q.Pos, left, right, final, q.Form == Except && left.timed() != right.timed())
		t = p.add(q.Pos, q.Form.String(), &relational.Bag{Rule: rule}, left, right)
	}
	t.Relation = t.Relation || q.Form == Except
	if q.Distinct && q.Form == Intersect {
		return p.distinct(q.Pos, t)
	}
	return t
}

// union plans a chain of unions as a balanced tree, so that a row passes through few of them.
func (p *Planner) union(q *Query, final bool) Table {
	var operands []*Query
	first := q
	for ; first.Form == Union && (q.Distinct || !first.Distinct); first = first.Operands[0] {
		operands = append(operands, first.Operands[1])
	}
	var tables []Table
	for _, operand := range slices.Backward(append(operands, first)) {
		switch t := p.plan(operand, position{final: final}); {
		case t.headerless && (len(tables) > 0 || operand != operands[0]):
		case len(tables) == 0:
			tables = append(tables, t)
		default:
			tables = append(tables, p.matched(operand, tables[0], t))
		}
	}
	if final && slices.ContainsFunc(tables, func(t Table) bool { return !t.timed() || t.counted }) {
		for i, t := range tables {
			tables[i] = p.atEnd(q.Pos, t)
		}
	}
	t := p.merged(q.Pos, tables)
	if q.Distinct {
		return p.distinct(q.Pos, t)
	}
	return t
}

func (p *Planner) merged(pos expr.Pos, tables []Table) Table {
	if len(tables) == 1 {
		return tables[0]
	}
	half := (len(tables) + 1) / 2
	return p.add(pos, "union", relational.Union{}, p.merged(pos, tables[:half]), p.merged(pos, tables[half:]))
}

func (p *Planner) distinct(pos expr.Pos, t Table) Table {
	if t.headerless {
		return t
	}
	return p.add(pos, "distinct", &relational.Bag{Rule: relational.Distinct}, t)
}

// matched reorders the right operand's columns to match the left's, if it selects * and has the same names, since that
// order is only an accident of a file's header. Otherwise columns are matched by position, as in SQL.
func (p *Planner) matched(operand *Query, left, right Table) Table {
	names, others := left.Schema.Names(), right.Schema.Names()
	starred := operand.Form == Named || len(operand.Items) == 1 && operand.Items[0].Value == nil
	sameNames := slices.Equal(slices.Sorted(slices.Values(names)), slices.Sorted(slices.Values(others)))
	if p.options.Script || !starred || !sameNames || slices.Equal(names, others) {
		return right
	}
	return p.project(operand.Pos, columnItems(names), false, right)
}
