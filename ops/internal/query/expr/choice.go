package expr

import (
	"slices"

	"orbpipe/pipe"
)

// choice gives the value of the branch whose position pick gives. Branches of mixed kinds give a cell.
func (c *Compiler) choice(branches []*Expr, pick func(*Tuple) int) *Expr {
	valued := slices.DeleteFunc(slices.Clone(branches), func(e *Expr) bool { return e.Kind == NullKind })
	if len(valued) == 0 {
		return &Expr{}
	}
	all := func(holds func(*Expr) bool) bool {
		return !slices.ContainsFunc(valued, func(e *Expr) bool { return !holds(e) })
	}
	kind := valued[0].Kind
	switch {
	case slices.ContainsFunc(valued, (*Expr).isLongInteger):
		kind = CellKind // which keeps its digits
	case all(func(e *Expr) bool { return e.Kind == kind }):
	case slices.ContainsFunc(valued, (*Expr).IsTime) && all(func(e *Expr) bool { return e.IsTime() || e.namesTime() }):
		kind = TimeKind
	default:
		kind = CellKind
	}
	switch kind {
	case BooleanKind:
		return boolean(picked(branches, c.Truth, pick))
	case NumberKind:
		return numeric(picked(branches, c.Number, pick)).typedLike(valued...)
	case TimeKind:
		return temporal(valued[0].Clock, picked(branches, c.Time, pick))
	}
	e := &Expr{Kind: kind, text: picked(branches, (*Expr).Text, pick)}
	e.identifier = slices.ContainsFunc(valued, func(e *Expr) bool { return e.identifier })
	if all(func(e *Expr) bool { return e.Clock == valued[0].Clock }) {
		e.Clock = valued[0].Clock
	}
	return e
}

// converted applies a conversion, such as Compiler.Number, to each of some expressions.
func converted[T any](args []*Expr, convert func(*Expr) T) []T {
	results := make([]T, len(args))
	for i, arg := range args {
		results[i] = convert(arg)
	}
	return results
}

func picked[T any](branches []*Expr, convert func(*Expr) func(*Tuple) T, pick func(*Tuple) int) func(*Tuple) T {
	values := converted(branches, convert)
	return func(t *Tuple) T { return values[pick(t)](t) }
}

// cachedAll applies cached to each of several expressions.
func cachedAll(args []*Expr) (values []*Expr, refreshes []func(*Tuple)) {
	for _, arg := range args {
		value, refresh := cached(arg)
		values, refreshes = append(values, value), append(refreshes, refresh)
	}
	return values, refreshes
}

// caseOf takes pairs of condition and result, then the result otherwise.
func (c *Compiler) caseOf(args []*Expr) *Expr {
	var conditions []func(*Tuple) Truth
	var branches []*Expr
	for ; len(args) > 1; args = args[2:] {
		conditions, branches = append(conditions, c.Truth(args[0])), append(branches, args[1])
	}
	return c.choice(append(branches, args[0]), func(t *Tuple) int {
		for i, condition := range conditions {
			if condition(t) == True {
				return i
			}
		}
		return len(conditions)
	})
}

func (c *Compiler) coalesce(args []*Expr) *Expr {
	args, refreshes := cachedAll(args)
	nulls := converted(args, (*Expr).Null)
	return c.choice(args, func(t *Tuple) int {
		for i, null := range nulls {
			refreshes[i](t)
			if !null(t) {
				return i
			}
		}
		return 0
	})
}

func (c *Compiler) nullIf(args []*Expr) *Expr {
	value, refresh := cached(args[0])
	equal := c.comparison("=", value, args[1])
	return c.choice([]*Expr{value, {node: &Node{}, Column: -1}}, func(t *Tuple) int {
		refresh(t)
		return int(equal(t) / True) // 1, the null, only if they are equal
	})
}

// extreme builds least (sign −1) or greatest (sign 1). Both skip nulls.
func extreme(sign int) builder {
	return func(c *Compiler, args []*Expr) *Expr {
		args, refreshes := cachedAll(args)
		nulls := converted(args, (*Expr).Null)
		orders := make([][]func(*Tuple) (int, bool), len(args)) // of each against those before it
		for i, arg := range args {
			for _, earlier := range args[:i] {
				orders[i] = append(orders[i], c.ordering(arg, earlier, false))
			}
		}
		return c.choice(args, func(t *Tuple) int {
			best := 0
			refreshes[0](t)
			for i := 1; i < len(args); i++ {
				refreshes[i](t)
				if order, known := orders[i][best](t); known && order == sign || nulls[best](t) {
					best = i
				}
			}
			return best
		})
	}
}

// typedLike gives a number the type that arithmetic on the operands has.
func (e *Expr) typedLike(operands ...*Expr) *Expr {
	e.whole = true
	for _, operand := range operands {
		e.whole = e.whole && operand.whole
		if operand.Declared != pipe.Text {
			e.Declared = max(e.Declared, operand.Declared)
		}
	}
	if !e.whole && e.Declared == pipe.Integer {
		e.Declared = pipe.Untyped
	}
	return e
}

// fractional marks a result that need not be whole, even if its operands are.
func (e *Expr) fractional() *Expr {
	e.whole = false
	if e.Declared == pipe.Integer {
		e.Declared = pipe.Untyped
	}
	return e
}
