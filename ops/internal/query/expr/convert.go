package expr

import (
	"bytes"
	"math"
	"strings"

	"orbpipe/ops/internal/query/timetext"
	"orbpipe/pipe"
)

func (c *Compiler) mismatch(e *Expr, needed string) {
	what := [...]string{"null", "a condition", "a number", "text", "a time", "a time"}[e.Kind]
	if e.Clock == pipe.Seconds {
		what = "plain seconds"
	}
	c.Failf(e.node, "%s is needed here, but %s is %s", needed, e.node, what)
}

// Number gives the expression as a number. A cell that is not one is a fault of its tuple.
func (c *Compiler) Number(e *Expr) func(*Tuple) Number {
	switch {
	case e.Kind == NumberKind:
		return e.number
	case e.Kind == NullKind:
		return constant(NullNumber())
	case e.Kind == BooleanKind:
		values := [...]Number{False: {}, Unknown: NullNumber(), True: {Float: 1}}
		return func(t *Tuple) Number { return values[e.truth(t)] }
	case e.IsTime() || e.Declared == pipe.Text && e.Column >= 0:
		c.mismatch(e, "a number")
	case e.node.Op == StringLiteral:
		if _, ok := pipe.ParseNumber([]byte(e.node.Text)); !ok {
			c.Failf(e.node, "%s is text, not a number; a column's name goes bare or in backticks", e.node)
		}
	}
	return parsed(e)
}

// parsed reads the text of an expression as a number. It must not be inlined, because the Go compiler does not inline
// the calls within a closure that it has copied.
//
//go:noinline
func parsed(e *Expr) func(*Tuple) Number {
	return func(t *Tuple) Number {
		var cell []byte
		if e.Column >= 0 {
			cell = t.Row.Cell(e.Column)
		} else {
			cell = e.text(t)
		}
		value, ok := pipe.ParseNumber(cell)
		switch {
		case ok && math.Abs(value) < exactBelow:
			return Number{Float: value}
		case ok:
			large, _ := ParseNumber(cell)
			return large
		case len(cell) > 0:
			t.refuse(e.node, cell, "a number")
		}
		return NullNumber()
	}
}

// Truth gives the expression as a condition. A cell may hold true or false, or 1 or 0.
func (c *Compiler) Truth(e *Expr) func(*Tuple) Truth {
	switch {
	case e.Kind == BooleanKind:
		return e.truth
	case e.Kind == NullKind:
		return constant(Unknown)
	case e.Column < 0 && e.Kind != CellKind || e.IsTime():
		c.mismatch(e, "a condition")
	}
	yes, no := []byte("true"), []byte("false")
	return func(t *Tuple) Truth {
		cell := e.text(t)
		switch {
		case bytes.EqualFold(cell, yes) || string(cell) == "1":
			return True
		case bytes.EqualFold(cell, no) || string(cell) == "0":
			return False
		case len(cell) > 0:
			t.refuse(e.node, cell, "true or false")
		}
		return Unknown
	}
}

// IsTime tells whether the expression is a time, or a cell of an ISO timestamp.
func (e *Expr) IsTime() bool { return e.Kind == TimeKind || e.Clock == pipe.ISO }

// timeClock gives the form in which the expression is read where a time is needed.
func (e *Expr) timeClock() pipe.Clock {
	switch {
	case e.Clock != pipe.NoClock:
		return e.Clock
	case e.node.Op == Column && strings.Contains(strings.ToLower(e.node.Text), "mjd"):
		return pipe.MJD
	default:
		return pipe.ISO
	}
}

// Time gives the expression as an instant, with NoTime for null.
func (c *Compiler) Time(e *Expr) func(*Tuple) pipe.Time {
	clock := e.timeClock()
	switch {
	case e.Kind == TimeKind:
		return e.instant
	case e.Kind == NullKind:
		return constant(pipe.NoTime)
	case e.node.Op == StringLiteral:
		instant, err := timetext.Parse(e.node.Text)
		if err != nil {
			c.Failf(e.node, "%s is not a time: %w", e.node, err)
		}
		return constant(instant)
	case e.Kind == BooleanKind || clock == pipe.Seconds || e.Kind == NumberKind && clock != pipe.MJD:
		c.mismatch(e, "a time")
	}
	text := e.Text()
	return func(t *Tuple) pipe.Time {
		cell := text(t)
		instant, err := clock.Parse(cell)
		if err != nil && len(cell) > 0 {
			instant, err = timetext.Parse(string(cell))
			if err != nil {
				t.refuse(e.node, cell, "a time")
			}
		}
		return instant
	}
}

// Text gives the expression as the bytes of a cell, which are valid until it is next evaluated.
func (e *Expr) Text() func(*Tuple) []byte {
	if e.text != nil {
		return e.text
	}
	var buffer []byte
	return func(t *Tuple) []byte {
		buffer = e.Append(buffer[:0], t)
		return buffer
	}
}

// Append writes the expression's value as a cell.
func (e *Expr) Append(dst []byte, t *Tuple) []byte {
	switch {
	case e.text != nil:
		return append(dst, e.text(t)...)
	case e.Kind == NumberKind:
		return e.number(t).Append(dst)
	case e.Kind == TimeKind:
		return e.Clock.Append(dst, e.instant(t))
	case e.Kind == BooleanKind:
		return append(dst, [...]string{False: "false", True: "true"}[e.truth(t)]...)
	default:
		return dst
	}
}

// Null gives a test of whether the expression is null.
func (e *Expr) Null() func(*Tuple) bool {
	switch {
	case e.text != nil:
		return func(t *Tuple) bool { return len(e.text(t)) == 0 }
	case e.Kind == NumberKind:
		return func(t *Tuple) bool { return e.number(t).IsNull() }
	case e.Kind == TimeKind:
		return func(t *Tuple) bool { return e.instant(t) == pipe.NoTime }
	case e.Kind == BooleanKind:
		return func(t *Tuple) bool { return e.truth(t) == Unknown }
	default:
		return constant(true)
	}
}

func (c *Compiler) cast(to string, e *Expr) *Expr {
	switch to {
	case "timestamp":
		return temporal(pipe.ISO, c.Time(e))
	case "text":
		return textual(e.Text())
	case "boolean":
		return c.toBoolean(e)
	}
	var value func(*Tuple) Number
	if e.Kind == TextKind {
		value = parsed(e)
	} else {
		value = c.Number(e)
	}
	result := numeric(value)
	switch to {
	case "integer":
		result.whole = true
		result.number = func(t *Tuple) Number {
			n := value(t)
			return Number{math.Trunc(n.Float), n.Rest}
		}
	case "double":
		result.Declared = pipe.Double
	}
	return result
}

// toBoolean takes true or false, or any number, of which only zero is false.
func (c *Compiler) toBoolean(e *Expr) *Expr {
	text, refresh := cached(&Expr{Kind: CellKind, Clock: e.Clock, Column: -1, node: e.node, text: e.Text()})
	word := c.Truth(text)
	return boolean(func(t *Tuple) Truth {
		refresh(t)
		if value, ok := pipe.ParseNumber(text.text(t)); ok {
			return truthOf(value != 0)
		}
		return word(t)
	})
}
