package relational

import (
	"strings"

	"orbpipe/ops/internal/query/expr"
	"orbpipe/pipe"
)

// accumulator is the state of one aggregate function for one group. It never sees a null.
type accumulator interface {
	// change takes a value that enters (+1) or leaves (−1). It gives false if it knows that value never entered.
	change(sign int, x *operand) bool
	// append writes the result as a cell.
	append(dst []byte) []byte
	reset()
	// checkpoint codes the state. When decoding, the accumulator is new.
	checkpoint(c *pipe.Codec)
}

// operand is the argument of an aggregate function for one tuple. Only what the function needs is set.
type operand struct {
	expr.Value
	null  bool
	key   []byte
	tuple *expr.Tuple
}

// summary is a compiled call of an aggregate function.
type summary struct {
	read     func(t *expr.Tuple, into *operand)
	start    func() accumulator
	declared pipe.Type
	clock    pipe.Clock
	operand  operand
}

// summaries compiles the aggregate functions of one operator.
type summaries struct {
	compiler *expr.Compiler
	store    *store
	width    int  // of the input
	relation bool // values may leave
	typed    bool
}

func (s summaries) compile(call *expr.Node) summary {
	if len(call.Args) == 0 {
		return s.count(func(*expr.Tuple) bool { return false })
	}
	arg := s.compiler.Compile(call.Args[0])
	var compiled summary
	switch call.Text {
	case "count":
		compiled = s.count(arg.Null())
	case "min", "max", "first", "last":
		return s.pick(call.Text, arg) // distinct makes no difference to them
	default:
		compiled = s.statistic(call, arg)
	}
	if call.Distinct {
		read, start, key := compiled.read, compiled.start, s.compiler.Key(arg)
		compiled.read = func(t *expr.Tuple, into *operand) {
			read(t, into)
			into.key = key(into.key[:0], t)
		}
		compiled.start = func() accumulator { return &once{accumulator: start(), state: s.store.state} }
	}
	return compiled
}

func (s summaries) count(null func(*expr.Tuple) bool) summary {
	compiled := summary{
		read:  func(t *expr.Tuple, into *operand) { into.null = null(t) },
		start: func() accumulator { return new(tally) },
	}
	if s.typed {
		compiled.declared = pipe.Integer
	}
	return compiled
}

// statistic compiles a function of numbers.
func (s summaries) statistic(call *expr.Node, arg *expr.Expr) summary {
	number := s.compiler.Number(arg)
	compiled := summary{declared: arg.Declared, read: func(t *expr.Tuple, into *operand) {
		into.Number = number(t)
		into.null = into.Number.IsNull()
	}}
	if compiled.declared == pipe.Text || compiled.declared == pipe.Integer && call.Text != "sum" {
		compiled.declared = pipe.Float
	}
	fraction := fractionOf(s.compiler, call)
	compiled.start = func() accumulator {
		switch name := call.Text; name {
		case "sum", "avg":
			return &total{mean: name == "avg"}
		case "circular_mean":
			return new(circularMean)
		case "median", "percentile", "quantile":
			return &quantile{fraction, ranking{state: s.store.state}}
		default:
			return &variance{root: strings.HasPrefix(name, "stddev"), sample: !strings.HasSuffix(name, "_pop")}
		}
	}
	return compiled
}

// fractionOf gives the share of values below a median, a percentile or a quantile, and zero for other functions.
// Tools differ on whether a percentile is asked for as 95 or as 0.95, so both are taken.
func fractionOf(c *expr.Compiler, call *expr.Node) float64 {
	if call.Text == "median" {
		return 0.5
	}
	if len(call.Args) < 2 {
		return 0
	}
	given := call.Args[1]
	p, ok := pipe.ParseNumber([]byte(given.Text))
	ok = ok && given.Op == expr.NumberLiteral
	switch {
	case call.Text == "quantile" && (!ok || p > 1):
		c.Failf(given, "a quantile is a number from 0 to 1")
	case !ok || p > 100:
		c.Failf(given, "a percentile is a number up to 100, such as 95, or a fraction such as 0.95")
	case call.Text == "percentile" && p == 1:
		c.Failf(given, "this may mean 1%% or all: write 0.01 or 100")
	case p > 1:
		return p / 100
	}
	return p
}

// pick compiles min, max, first or last. The result is one of the input cells, byte for byte.
func (s summaries) pick(name string, arg *expr.Expr) summary {
	text, ranked := arg.Text(), (name == "min" || name == "max") && arg.Kind != expr.TextKind
	compiled := summary{declared: arg.Type(), clock: arg.Clock, read: func(t *expr.Tuple, into *operand) {
		cell := text(t)
		into.null = len(cell) == 0
		if ranked && !into.null {
			into.Read(cell)
		}
		into.Text, into.tuple = cell, t
	}}
	sign := map[string]int{"min": -1, "max": 1}[name]
	replaces := func(next, kept *expr.Value) bool { return next.Compare(kept) == sign }
	if sign == 0 {
		replaces = func(_, _ *expr.Value) bool { return name == "last" }
	}
	compiled.start = func() accumulator {
		switch {
		case !s.relation:
			return &best{replaces: replaces}
		case sign != 0:
			return &extreme{sign: sign, ranking: ranking{state: s.store.state}}
		default:
			return &endmost{last: name == "last", store: s.store, width: s.width, value: arg}
		}
	}
	return compiled
}

// tally is count.
type tally struct{ count int }

func (t *tally) change(sign int, _ *operand) bool {
	t.count += sign
	return t.count >= 0
}

func (t *tally) append(dst []byte) []byte { return expr.Whole(int64(t.count)).Append(dst) }

func (t *tally) reset() { t.count = 0 }

func (t *tally) checkpoint(c *pipe.Codec) { pipe.CodeInt(c, &t.count) }

// endmost is first or last over a relation. It holds whole tuples, as a value alone does not say which is retracted.
type endmost struct {
	last  bool
	store *store
	width int
	value *expr.Expr
	rows  list
	tuple expr.Tuple
}

func (e *endmost) change(sign int, x *operand) bool {
	if sign < 0 {
		return e.store.remove(&e.rows, x.tuple.Row)
	}
	e.store.add(&e.rows, x.tuple.Row, x.tuple.Stamp.Place)
	return true
}

func (e *endmost) append(dst []byte) []byte {
	m := e.rows.first
	if e.last {
		m = e.rows.last
	}
	if m == nil {
		return dst
	}
	e.tuple.Row = m.row
	return e.value.Append(dst, &e.tuple)
}

func (e *endmost) reset() {
	for e.rows.first != nil {
		e.store.remove(&e.rows, e.rows.first.row)
	}
}

func (e *endmost) checkpoint(c *pipe.Codec) { e.store.checkpoint(c, &e.rows, e.width) }

// once is an aggregate with distinct. It passes each value to its accumulator once, however often the group has it.
type once struct {
	accumulator
	state  *state
	counts table[int]
}

func (o *once) change(sign int, x *operand) bool {
	e, added := o.counts.obtain(x.key)
	if added {
		e.value = 0
		o.state.hold(1, len(e.key))
	}
	e.value += sign
	if e.value <= 0 {
		o.drop(e)
		return !added && o.accumulator.change(sign, x)
	}
	return !added || o.accumulator.change(sign, x)
}

func (o *once) drop(e *entry[int]) {
	o.state.hold(-1, len(e.key))
	o.counts.remove(e)
}

func (o *once) reset() {
	for o.counts.first != nil {
		o.drop(o.counts.first)
	}
	o.accumulator.reset()
}

func (o *once) checkpoint(c *pipe.Codec) {
	o.counts.checkpoint(c, func(e *entry[int]) {
		pipe.CodeInt(c, &e.value)
		if c.Decoding() {
			o.state.hold(1, len(e.key))
		}
	})
	o.accumulator.checkpoint(c)
}
