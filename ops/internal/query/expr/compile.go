package expr

import (
	"cmp"
	"fmt"
	"math"
	"strings"

	"orbpipe/ops/internal/query/timetext"
	"orbpipe/pipe"
)

// Tuple is what an expression is evaluated on.
type Tuple struct {
	Row   pipe.Row
	Stamp pipe.Stamp
	fault *pipe.DataError
	built int // bytes by which the buffers of text functions have grown
}

// Load sets the tuple to one of a batch.
func (t *Tuple) Load(batch *pipe.Batch, i int) {
	t.Row = batch.Row(i)
	t.Stamp = batch.Stamp(i)
}

// Fault gives and clears the first error since the last call. If there is one, the results since then are not valid.
func (t *Tuple) Fault() *pipe.DataError {
	fault := t.fault
	if fault != nil {
		t.fault = nil
	}
	return fault
}

// refuse records that the value of an expression is not what its use needs.
func (t *Tuple) refuse(n *Node, value []byte, needed string) {
	if t.fault != nil {
		return
	}
	t.fault = &pipe.DataError{Place: t.Stamp.Place, Cause: fmt.Errorf("%.60q is not %s", value, needed)}
	if column := n.Find(Column); column != nil {
		t.fault.Column = column.Text
	}
}

// Fail records a fault of the whole tuple, unless it has one already.
func (t *Tuple) Fail(cause error) {
	if t.fault == nil {
		t.fault = &pipe.DataError{Place: t.Stamp.Place, Cause: cause}
	}
}

// Truth is a value of SQL's three-valued logic. In this order, "and" is the minimum and "or" the maximum.
type Truth uint8

// The three truth values.
const (
	False Truth = iota
	Unknown
	True
)

func truthOf(holds bool) Truth {
	if holds {
		return True
	}
	return False
}

// Kind is what an expression gives.
type Kind uint8

// The kinds of value.
const (
	NullKind Kind = iota
	BooleanKind
	NumberKind
	TextKind
	TimeKind
	CellKind // the bytes of an untyped column, parsed as a number or a time where one is needed
)

// Expr is a compiled expression. It has buffers of its own, so only one goroutine may evaluate it.
type Expr struct {
	Kind Kind
	// Declared is the type that follows from declared columns, and otherwise Untyped.
	Declared pipe.Type
	// Clock is the form of a time, or of a cell that is known to hold one.
	Clock pipe.Clock
	// Column is the column's position if the expression is just a column, and otherwise −1.
	Column int

	node     *Node
	whole    bool // made of whole literals and declared integers alone
	duration bool // a number of seconds that was written with a unit

	identifier bool   // a cell of the type Identifier
	spelling   []byte // of a number literal, with its sign

	// The function that suits Kind is set. A declared column also has text, and so does an integer literal that is
	// too long for a Number.
	truth   func(*Tuple) Truth
	number  func(*Tuple) Number
	text    func(*Tuple) []byte
	instant func(*Tuple) pipe.Time
	// An interval with months has them here, and its seconds in number. Only arithmetic takes one.
	months func(*Tuple) Number
}

// Compiler compiles expressions against one schema. After a fault it gives placeholders, and Err reports it.
type Compiler struct {
	schema pipe.Schema
	typed  bool
	err    error
}

// NewCompiler gives a compiler. Typed is for STREAM's scripts, in which literals and results have
// declared types as columns do, so that 7/2 is 3.
func NewCompiler(schema pipe.Schema, typed bool) *Compiler {
	return &Compiler{schema: schema, typed: typed}
}

// Err gives the first fault.
func (c *Compiler) Err() error { return c.err }

// Failf records a fault in what the user wrote.
func (c *Compiler) Failf(n *Node, format string, args ...any) {
	if c.err == nil {
		c.err = n.Pos.Usagef(format, args...)
	}
}

// Condition compiles an expression that is true or false.
func (c *Compiler) Condition(n *Node) func(*Tuple) Truth { return c.Truth(c.Compile(n)) }

// Compile compiles an expression.
func (c *Compiler) Compile(n *Node) *Expr {
	e := c.compile(n)
	if e.months != nil {
		c.Failf(n, noFixedLength)
	}
	return e
}

// compile also takes an interval with months.
func (c *Compiler) compile(n *Node) *Expr {
	args := make([]*Expr, len(n.Args))
	for i, arg := range n.Args {
		if n.Op == Arithmetic || n.Op == Negate || n.Op == Call && n.Text == "time_bucket" && i == 0 {
			args[i] = c.compile(arg)
		} else {
			args[i] = c.Compile(arg)
		}
	}
	c.refuseQuotedColumn(n)
	e := c.build(n, args)
	e.node = n
	if n.Op != Column {
		e.Column = -1
	}
	if c.typed && e.Declared == pipe.Untyped {
		switch {
		case e.whole:
			e.Declared = pipe.Integer
		case e.Kind == NumberKind:
			e.Declared = pipe.Float
		case e.Kind == TextKind && n.Op != StringLiteral:
			e.Declared = pipe.Text
		}
	}
	return e
}

func (c *Compiler) build(n *Node, args []*Expr) *Expr {
	switch n.Op {
	case Column:
		return c.column(n)
	case Negate:
		return c.negate(args[0])
	case Arithmetic:
		return c.arithmetic(n.Text, args[0], args[1])
	case Concatenate:
		return c.concatenate(args, true)
	case Comparison:
		return boolean(c.comparison(n.Text, args[0], args[1]))
	case Not, And, Or, IsNull, Between, In:
		return boolean(c.logic(n.Op, args))
	case Like:
		return boolean(c.like(n.Text == "ilike", args))
	case Case:
		return c.caseOf(args)
	case Cast:
		return c.cast(n.Text, args[0])
	case Call:
		return functions[n.Text].build(c, args)
	case Summary:
		c.Failf(n, "%s sums up many rows, so it belongs in aggregate, or in a query's select or having, "+
			"and not inside another such function", n.Text)
		return &Expr{}
	case Extension:
		c.Failf(n, "%s cannot be used here; give it a name in the select list of a subquery, and use that", n)
		return &Expr{}
	default:
		return literal(n)
	}
}

func boolean(f func(*Tuple) Truth) *Expr { return &Expr{Kind: BooleanKind, truth: f} }

func numeric(f func(*Tuple) Number) *Expr { return &Expr{Kind: NumberKind, number: f} }

func textual(f func(*Tuple) []byte) *Expr { return &Expr{Kind: TextKind, text: f} }

func temporal(clock pipe.Clock, f func(*Tuple) pipe.Time) *Expr {
	if clock != pipe.MJD {
		clock = pipe.ISO
	}
	return &Expr{Kind: TimeKind, Clock: clock, instant: f}
}

func constant[T any](value T) func(*Tuple) T { return func(*Tuple) T { return value } }

func literal(n *Node) *Expr {
	switch n.Op {
	case BooleanLiteral:
		return boolean(constant(truthOf(n.Text == "true")))
	case StringLiteral:
		return textual(constant([]byte(n.Text)))
	case TimeLiteral:
		t, _ := timetext.Parse(n.Text) // the parser wrote it
		return temporal(pipe.ISO, constant(t))
	case MonthsLiteral:
		months, _ := ParseNumber([]byte(n.Text)) // the parser wrote it
		return calendar(constant(months), constant(Number{}))
	case NumberLiteral, DurationLiteral:
		digits, double := strings.CutSuffix(n.Text, "d")
		value, _ := ParseNumber([]byte(digits)) // the parser checked it
		e := numeric(constant(value))
		e.duration = n.Op == DurationLiteral
		e.whole = !double && !e.duration && isDigits([]byte(digits))
		if double {
			e.Declared = pipe.Double
		} else if !e.duration {
			e.spell([]byte(digits))
		}
		return e
	default:
		return &Expr{}
	}
}

// spell records how a number literal is written.
func (e *Expr) spell(spelling []byte) {
	e.spelling = spelling
	if n := e.number(nil); isDigits(spelling) && math.Abs(n.Float) >= longFrom {
		e.text = constant(spelling)
	}
}

func (e *Expr) isLongInteger() bool { return e.spelling != nil && e.text != nil }

func (c *Compiler) column(n *Node) *Expr {
	resolved, err := Header(c.schema).Resolve(n)
	if err != nil {
		c.err = cmp.Or(c.err, err)
		return &Expr{Column: -1}
	}
	i := c.schema.Index(resolved.Text)
	if i < 0 {
		return stampColumn(resolved.Text, c.schema.Clock.Exact())
	}
	e := &Expr{Kind: CellKind, Declared: TypeOf(c.schema.Columns[i]), Clock: resolved.Clock, Column: i, node: n}
	e.text = func(t *Tuple) []byte { return t.Row.Cell(i) }
	switch {
	case e.Declared == Identifier:
		e.Declared, e.identifier = pipe.Untyped, e.Clock == pipe.NoClock
	case e.Declared == pipe.Untyped || e.Clock == pipe.ISO:
	case e.Declared == pipe.Text:
		e.Kind = TextKind
	default:
		e.Kind, e.number, e.whole = NumberKind, c.Number(e), e.Declared == pipe.Integer
	}
	return e
}

// stampColumn gives a relation's op or op_time.
func stampColumn(name string, clock pipe.Clock) *Expr {
	if name == pipe.OpColumn {
		plus, minus := []byte("+"), []byte("-")
		return &Expr{Kind: TextKind, Column: -1, text: func(t *Tuple) []byte {
			if t.Stamp.Retract {
				return minus
			}
			return plus
		}}
	}
	var buffer []byte
	return &Expr{Kind: CellKind, Clock: clock, Column: -1, text: func(t *Tuple) []byte {
		buffer = clock.Append(buffer[:0], t.Stamp.Time)
		return buffer
	}}
}
