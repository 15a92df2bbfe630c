package expr

import (
	"math"
	"strings"
	"time"

	"orbpipe/pipe"
)

func (c *Compiler) negate(e *Expr) *Expr {
	value := c.Number(e)
	result := numeric(func(t *Tuple) Number { return value(t).Negative() }).typedLike(e)
	result.duration = e.duration
	if e.months != nil {
		result.months = func(t *Tuple) Number { return e.months(t).Negative() }
	}
	if e.spelling != nil && e.spelling[0] != '-' {
		result.spell(append([]byte("-"), e.spelling...))
	}
	return result
}

var operators = map[string]func(a, b Number) Number{
	"+": Number.Plus, "-": Number.Minus, "*": Number.Times, "/": Number.Over, "%": Number.Modulo, "^": Number.Power,
}

func combined(operate func(a, b Number) Number, x, y func(*Tuple) Number) func(*Tuple) Number {
	return func(t *Tuple) Number { return operate(x(t), y(t)) }
}

func (c *Compiler) arithmetic(symbol string, a, b *Expr) *Expr {
	if a.months != nil || b.months != nil {
		return c.calendarArithmetic(symbol, a, b)
	}
	if symbol == "+" || symbol == "-" {
		if e := c.timeArithmetic(symbol == "-", a, b); e != nil {
			return e
		}
	}
	x, y, operate := c.Number(a), c.Number(b), operators[symbol]
	e := numeric(func(t *Tuple) Number { return operate(x(t), y(t)) }).typedLike(a, b)
	e.duration = symbol != "^" && (a.duration && (symbol != "/" || !b.duration) || b.duration && symbol != "/")
	switch {
	case symbol == "/" && e.Declared == pipe.Integer:
		operate = Number.WholeOver
	case symbol == "/" || symbol == "^":
		e.fractional()
	}
	return e
}

// timeArithmetic builds a sum or difference that may involve times, or gives nil for one of numbers.
func (c *Compiler) timeArithmetic(minus bool, a, b *Expr) *Expr {
	if !minus && (b.IsTime() || b.namesTime() || a.duration && !b.duration) {
		a, b = b, a
	}
	dated := a.IsTime() || a.namesTime()
	undecided := func(e *Expr) bool { return e.Kind == CellKind && e.Clock == pipe.NoClock }
	switch {
	case minus && (b.IsTime() || b.namesTime() || dated && b.timeClock() == pipe.MJD):
		x, y := c.Time(a), c.Time(b)
		return numeric(func(t *Tuple) Number { return secondsBetween(x(t), y(t)) })
	case minus && dated && undecided(b):
		return c.timeMinusCell(a, b)
	case dated || b.duration && a.timeClock() == pipe.MJD:
		if b.node.Op == NumberLiteral && strings.HasSuffix(b.node.Text, "d") {
			c.Failf(b.node, "%s is a double, so that would be seconds; write %s days",
				b.node, strings.TrimSuffix(b.node.Text, "d"))
		}
		x, y := c.Time(a), c.signed(minus, b)
		return temporal(a.timeClock(), func(t *Tuple) pipe.Time { return shift(x(t), y(t)) })
	case (undecided(a) || a.Kind == TextKind && a.node.Op == Call) && b.duration:
		return c.cellPlusSeconds(a, c.signed(minus, b))
	case minus && undecided(a) && undecided(b):
		return c.cellMinusCell(a, b)
	default:
		return nil
	}
}

func (c *Compiler) signed(minus bool, e *Expr) func(*Tuple) Number {
	if minus {
		return c.negate(e).number
	}
	return c.Number(e)
}

// shift gives an instant some seconds later, or NoTime if that is out of range.
func shift(from pipe.Time, seconds Number) pipe.Time {
	const longest = 9e9 // seconds; a time.Duration holds 9.2e9
	if from == pipe.NoTime || seconds.IsNull() || math.Abs(seconds.Float) > longest {
		return pipe.NoTime
	}
	whole, part := math.Modf(seconds.Float)
	shifted := from.Add(time.Duration(whole)*time.Second + time.Duration(math.Round(part*1e9)))
	if shifted != pipe.Forever {
		return shifted
	}
	return pipe.NoTime
}

// The three that follow decide for each tuple whether an untyped cell is a time or a number.

func (c *Compiler) cellMinusCell(a, b *Expr) *Expr {
	a, refreshA := cached(a)
	b, refreshB := cached(b)
	x, y, earlier := c.Number(a), c.Number(b), c.Time(b)
	return numeric(func(t *Tuple) Number {
		refreshA(t)
		refreshB(t)
		first := a.text(t)
		if later, ok := cellTime(first); ok {
			return secondsBetween(later, earlier(t))
		}
		if _, ok := cellTime(b.text(t)); ok && len(first) == 0 {
			return NullNumber()
		}
		return x(t).Minus(y(t))
	})
}

func (c *Compiler) timeMinusCell(a, b *Expr) *Expr {
	b, refresh := cached(b)
	x, y, clock := c.Time(a), c.Number(b), a.timeClock()
	var buffer []byte
	return &Expr{Kind: CellKind, text: func(t *Tuple) []byte {
		refresh(t)
		if earlier, ok := cellTime(b.text(t)); ok {
			buffer = secondsBetween(x(t), earlier).Append(buffer[:0])
		} else {
			buffer = clock.Append(buffer[:0], shift(x(t), y(t).Negative()))
		}
		return buffer
	}}
}

func (c *Compiler) cellPlusSeconds(a *Expr, seconds func(*Tuple) Number) *Expr {
	a, refresh := cached(a)
	x := c.Number(a)
	var buffer []byte
	return &Expr{Kind: CellKind, text: func(t *Tuple) []byte {
		refresh(t)
		from, ok := cellTime(a.text(t))
		if !ok {
			from, ok = cellDate(a.text(t))
		}
		if ok {
			buffer = pipe.ISO.Append(buffer[:0], shift(from, seconds(t)))
		} else {
			buffer = x(t).Plus(seconds(t)).Append(buffer[:0])
		}
		return buffer
	}}
}
