package expr

import (
	"bytes"
	"cmp"
	"errors"

	"orbpipe/ops/internal/query/timetext"
	"orbpipe/pipe"
)

// domain is what two values are compared as.
type domain uint8

const (
	asNumbers domain = iota
	asTimes
	asText
	asCells
	asIdentifiers
)

// namesTime tells whether the expression is a string literal that can be read as a time.
func (e *Expr) namesTime() bool {
	if e.node.Op != StringLiteral {
		return false
	}
	_, err := timetext.Parse(e.node.Text)
	return err == nil
}

func domainOf(a, b *Expr) domain {
	either := func(holds func(a, b *Expr) bool) bool { return holds(a, b) || holds(b, a) }
	switch {
	case either(func(a, b *Expr) bool {
		return a.IsTime() || a.namesTime() && (b.Kind == CellKind || b.timeClock() == pipe.MJD)
	}):
		return asTimes
	case either(func(a, _ *Expr) bool { return a.Kind == NumberKind || a.Kind == BooleanKind }):
		return asNumbers
	case a.Kind == TextKind || b.Kind == TextKind:
		return asText
	case a.identifier || b.identifier:
		return asIdentifiers
	default:
		return asCells
	}
}

// numberBeside gives e as a number to compare with other. If other is a condition, a cell is read as true or false.
func (c *Compiler) numberBeside(e, other *Expr) func(*Tuple) Number {
	if other.Kind == BooleanKind && e.Kind == CellKind {
		return c.Number(boolean(c.Truth(e)))
	}
	return c.Number(e)
}

// ordering gives a function that compares two expressions; known is false if one is null. With equality, the order
// only tells equal (0) from unequal.
func (c *Compiler) ordering(a, b *Expr, equality bool) func(*Tuple) (order int, known bool) {
	compare := bytes.Compare
	switch domainOf(a, b) {
	case asNumbers:
		if (a.isLongInteger() || b.isLongInteger()) && a.text != nil && b.text != nil {
			return c.exactOrdering(a, b)
		}
		x, y := c.numberBeside(a, b), c.numberBeside(b, a)
		return func(t *Tuple) (int, bool) {
			left, right := x(t), y(t)
			return left.Compare(right), !left.IsNull() && !right.IsNull()
		}
	case asTimes:
		x, y := c.Time(a), c.Time(b)
		return func(t *Tuple) (int, bool) {
			left, right := x(t), y(t)
			return cmp.Compare(left, right), left != pipe.NoTime && right != pipe.NoTime
		}
	case asIdentifiers:
		if !equality {
			compare = compareIdentifiers
		}
	case asCells:
		compare = compareCells
		if equality {
			compare = func(a, b []byte) int { return int(True - truthOf(equalCells(a, b))) }
		}
	}
	x, y := a.Text(), b.Text()
	firstEmpty, secondEmpty := a.isEmptyString(), b.isEmptyString()
	return func(t *Tuple) (int, bool) {
		left, right := x(t), y(t)
		if len(left) == 0 && !firstEmpty || len(right) == 0 && !secondEmpty {
			return 0, false
		}
		return min(compare(left, right), 1), true
	}
}

// exactOrdering is ordering for two numbers whose digits are at hand, and may be more than a Number holds.
func (c *Compiler) exactOrdering(a, b *Expr) func(*Tuple) (int, bool) {
	a, refreshA := cached(a)
	b, refreshB := cached(b)
	x, y := c.Number(a), c.Number(b)
	return func(t *Tuple) (int, bool) {
		refreshA(t)
		refreshB(t)
		left, right := Value{Number: x(t), Text: a.text(t)}, Value{Number: y(t), Text: b.text(t)}
		return left.compareValue(&right), !left.Number.IsNull() && !right.Number.IsNull()
	}
}

func (e *Expr) isEmptyString() bool { return e.node.Op == StringLiteral && e.node.Text == "" }

func (c *Compiler) comparison(symbol string, a, b *Expr) func(*Tuple) Truth {
	// The outcomes where a is less than, equal to and greater than b.
	outcomes := map[string][3]Truth{
		"=": {False, True, False}, "<>": {True, False, True},
		"<": {True, False, False}, "<=": {True, True, False},
		">": {False, False, True}, ">=": {False, True, True},
	}[symbol]
	equality := symbol == "=" || symbol == "<>"
	if equality && (a.isEmptyString() || b.isEmptyString()) {
		// An empty cell is null, so x = '' could otherwise never hold.
		x, y := a.Null(), b.Null()
		return func(t *Tuple) Truth { return truthOf((x(t) && y(t)) == (symbol == "=")) }
	}
	if equality && b.identifier {
		a, b = b, a
	}
	if equality && a.identifier && b.spelling != nil {
		named := isNamed(a, b)
		if symbol == "=" {
			return named
		}
		return func(t *Tuple) Truth { return True - named(t) }
	}
	if b.node.Op == NumberLiteral && !b.isLongInteger() && domainOf(a, b) == asNumbers {
		// A comparison with a constant is the commonest test, so it has a path with fewer calls.
		x, y := c.Number(a), literal(b.node).number(nil)
		return func(t *Tuple) Truth {
			if value := x(t); !value.IsNull() {
				return outcomes[value.Compare(y)+1]
			}
			return Unknown
		}
	}
	order := c.ordering(a, b, equality)
	return func(t *Tuple) Truth {
		if sign, known := order(t); known {
			return outcomes[sign+1]
		}
		return Unknown
	}
}

// Key adds a value to a hash key.
type Key func(key []byte, t *Tuple) []byte

// Key gives a key that is the same for values that are equal to each other, and for nulls.
func (c *Compiler) Key(e *Expr) Key { return c.KeyBeside(e, e) }

// KeyBeside gives the key of e for the test e = other, where other may be of another compiler.
func (c *Compiler) KeyBeside(e, other *Expr) Key {
	declared := pipe.Untyped
	switch domainOf(e, other) {
	case asNumbers:
		value := c.numberBeside(e, other)
		return func(key []byte, t *Tuple) []byte { return appendNumberKey(key, value(t)) }
	case asTimes:
		value := c.Time(e)
		return func(key []byte, t *Tuple) []byte { return appendTimeKey(key, value(t)) }
	case asText, asIdentifiers:
		declared = pipe.Text
	}
	text := e.Text()
	return func(key []byte, t *Tuple) []byte { return AppendCellKey(key, t.keyPart(key, text(t)), declared) }
}

var errLongKey = errors.New("the row's key is over the limit of 16 MiB")

// keyPart gives a cell to add to a key, or null once that is too long, as it is if it repeats a long cell many times.
func (t *Tuple) keyPart(key, cell []byte) []byte {
	if len(key) > 16<<20 {
		t.Fail(errLongKey)
		return nil
	}
	return cell
}

func (c *Compiler) logic(op Op, args []*Expr) func(*Tuple) Truth {
	switch op {
	case Not:
		inner := c.Truth(args[0])
		return func(t *Tuple) Truth { return True - inner(t) }
	case And:
		return both(c.Truth(args[0]), c.Truth(args[1]))
	case Or:
		return anyOf(c.Truth(args[0]), c.Truth(args[1]))
	case IsNull:
		null := args[0].Null()
		return func(t *Tuple) Truth { return truthOf(null(t)) }
	case Between:
		subject, refresh := cached(args[0])
		test := both(c.comparison(">=", subject, args[1]), c.comparison("<=", subject, args[2]))
		return func(t *Tuple) Truth { refresh(t); return test(t) }
	default:
		subject, refresh := cached(args[0])
		test := anyOf(c.memberTests(subject, args[1:])...)
		return func(t *Tuple) Truth { refresh(t); return test(t) }
	}
}

// cached is for an expression that is used several times for each tuple. Refresh evaluates it, and value then gives
// that result at no cost.
func cached(e *Expr) (value *Expr, refresh func(*Tuple)) {
	copied := *e
	switch {
	case e.Column >= 0 || e.Kind == NullKind:
		return e, func(*Tuple) {}
	case e.Kind == BooleanKind:
		return &copied, cache(&copied.truth)
	case e.Kind == NumberKind:
		return &copied, cache(&copied.number)
	case e.Kind == TimeKind:
		return &copied, cache(&copied.instant)
	default:
		return &copied, cache(&copied.text)
	}
}

// cache replaces *f with a function that gives a stored value, and returns the function that updates that value.
func cache[T any](f *func(*Tuple) T) func(*Tuple) {
	evaluate := *f
	var value T
	*f = func(*Tuple) T { return value }
	return func(t *Tuple) { value = evaluate(t) }
}

func both(a, b func(*Tuple) Truth) func(*Tuple) Truth {
	return func(t *Tuple) Truth {
		if first := a(t); first != False {
			return min(first, b(t))
		}
		return False
	}
}

func anyOf(tests ...func(*Tuple) Truth) func(*Tuple) Truth {
	return func(t *Tuple) Truth {
		result := False
		for _, test := range tests {
			result = max(result, test(t))
			if result == True {
				break
			}
		}
		return result
	}
}
