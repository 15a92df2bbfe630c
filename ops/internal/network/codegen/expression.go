package codegen

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"orbpipe/ops/internal/network"
	"orbpipe/ops/internal/query/expr"
	"orbpipe/pipe"
)

// scope translates expressions. It takes only what can never fail on an item, and refuses the rest.
type scope struct {
	*generator
	line     int
	schema   pipe.Schema
	values   []string // the code of each column
	compiler *expr.Compiler
}

func (g *generator) newScope(line int, schema pipe.Schema, values []string) *scope {
	return &scope{g, line, schema, values, expr.NewCompiler(schema, false)}
}

func (s *scope) refuse(n *expr.Node) string {
	s.Addf(s.line, "a generated program cannot compute %.80s; make it an operation of your own, or use network run", strings.ReplaceAll(n.String(), "`", ""))
	return "nil"
}

func (s *scope) kind(n *expr.Node) expr.Kind {
	e := s.compiler.Compile(n)
	if e.IsTime() {
		return expr.TimeKind
	}
	return e.Kind
}

// stored gives an expression as the value of a field.
func (s *scope) stored(n *expr.Node, kind network.Kind) string {
	switch {
	case kind == network.Time:
		return s.as(expr.TimeKind, n)
	case kind == network.Text && s.kind(n) == expr.BooleanKind:
		return "edge.TruthText(" + s.truth(n) + ")"
	case kind == network.Text:
		return s.as(expr.TextKind, n)
	case n.Op == expr.Column:
		return s.number(n)
	default:
		return "edge.Stored(" + s.number(n) + ")"
	}
}

func (s *scope) truth(n *expr.Node) string  { return s.as(expr.BooleanKind, n) }
func (s *scope) number(n *expr.Node) string { return s.as(expr.NumberKind, n) }

func (s *scope) holds(n *expr.Node) string {
	if n.Op == expr.Not && n.Args[0].Op == expr.IsNull {
		return "!(" + s.isNull(n.Args[0].Args[0]) + ")"
	}
	return s.truth(n) + " == expr.True"
}

// operand gives the number that an aggregate function takes of an item.
func (s *scope) operand(call *expr.Node) string {
	switch {
	case call.Distinct || call.Text == "first" || call.Text == "last":
		return s.refuse(call)
	case len(call.Args) == 0:
		return "expr.Number{}"
	case call.Text == "count":
		return "edge.If(" + s.isNull(call.Args[0]) + ", expr.NullNumber(), expr.Number{})"
	case s.kind(call.Args[0]) != expr.NumberKind:
		return s.refuse(call)
	default:
		return s.number(call.Args[0])
	}
}

// as gives an expression that must be of a kind, or null.
func (s *scope) as(kind expr.Kind, n *expr.Node) string {
	const mostNodes = 100_000 // between and in repeat their subject, so code could double with each level
	own := s.kind(n)
	var code string
	switch {
	case own == expr.NullKind:
		return map[expr.Kind]string{expr.BooleanKind: "expr.Unknown", expr.NumberKind: "expr.NullNumber()", expr.TextKind: "[]byte(nil)", expr.TimeKind: "pipe.NoTime"}[kind]
	case kind == expr.TimeKind && n.Op == expr.StringLiteral, n.Op == expr.TimeLiteral && own == kind:
		return fmt.Sprintf("pipe.Time(%d)", int64(s.compiler.Time(s.compiler.Compile(n))(nil)))
	case own != kind || s.spent > mostNodes:
		return s.refuse(n)
	case n.Op == expr.Column:
		return s.values[s.schema.Index(n.Text)]
	case n.Op == expr.Case || n.Op == expr.Call && n.Text == "if":
		code = s.choice(kind, n.Args)
	case kind == expr.BooleanKind:
		code = s.condition(n)
	case kind == expr.NumberKind:
		code = s.arithmetic(n)
	case kind == expr.TextKind:
		code = s.text(n)
	}
	if s.spent += len(n.Args); code == "" {
		return s.refuse(n)
	}
	return code
}

func (s *scope) choice(kind expr.Kind, args []*expr.Node) string {
	if len(args) == 1 {
		return s.as(kind, args[0])
	}
	return fmt.Sprintf("edge.If(%s, %s, %s)", s.holds(args[0]), s.as(kind, args[1]), s.choice(kind, args[2:]))
}

// fold gives f(f(a, b), c) for the function f and the arguments a, b and c.
func fold(function string, args []*expr.Node, translate func(*expr.Node) string) string {
	code := translate(args[0])
	for _, arg := range args[1:] {
		code = function + "(" + code + ", " + translate(arg) + ")"
	}
	return code
}

func (s *scope) text(n *expr.Node) string {
	switch {
	case n.Op == expr.StringLiteral:
		if s.texts[n.Text] == "" {
			s.texts[n.Text] = "text" + strconv.Itoa(len(s.texts)+1)
			fmt.Fprintf(&s.literals, "var %s = []byte(%q)\n", s.texts[n.Text], n.Text)
		}
		return s.texts[n.Text]
	case n.Op == expr.Call && n.Text == "coalesce":
		return fold("edge.CoalesceText", n.Args, func(arg *expr.Node) string { return s.as(expr.TextKind, arg) })
	default:
		return ""
	}
}

func (s *scope) isNull(n *expr.Node) string {
	switch kind := s.kind(n); kind {
	case expr.BooleanKind:
		return s.truth(n) + " == expr.Unknown"
	case expr.TextKind:
		return "len(" + s.as(kind, n) + ") == 0"
	case expr.TimeKind:
		return s.as(kind, n) + " == pipe.NoTime"
	default:
		return s.number(n) + ".IsNull()"
	}
}

func (s *scope) condition(n *expr.Node) string {
	switch n.Op {
	case expr.BooleanLiteral:
		return map[string]string{"true": "expr.True", "false": "expr.False"}[n.Text]
	case expr.Not:
		return "edge.Not(" + s.truth(n.Args[0]) + ")"
	case expr.And:
		return fold("edge.And", n.Args, s.truth)
	case expr.Or:
		return fold("edge.Or", n.Args, s.truth)
	case expr.IsNull:
		return "edge.Truth(" + s.isNull(n.Args[0]) + ")"
	case expr.Comparison:
		return s.compare(n.Text, n.Args[0], n.Args[1])
	case expr.Between:
		return "edge.And(" + s.compare(">=", n.Args[0], n.Args[1]) + ", " + s.compare("<=", n.Args[0], n.Args[2]) + ")"
	case expr.In:
		return fold("edge.Or", n.Args[1:], func(member *expr.Node) string { return s.compare("=", n.Args[0], member) })
	default:
		return ""
	}
}

func (s *scope) compare(symbol string, a, b *expr.Node) string {
	isEmpty := func(n *expr.Node) bool { return n.Op == expr.StringLiteral && n.Text == "" }
	if (symbol == "=" || symbol == "<>") && (isEmpty(a) || isEmpty(b)) {
		both := "edge.Truth(" + s.isNull(a) + " && " + s.isNull(b) + ")"
		if symbol == "<>" {
			return "edge.Not(" + both + ")"
		}
		return both
	}
	kind := max(s.kind(a), s.kind(b))
	function := map[expr.Kind]string{expr.NullKind: "Numbers", expr.NumberKind: "Numbers", expr.TextKind: "Texts", expr.TimeKind: "Times"}[kind]
	// Text whose name has mjd in it may be compared as a time.
	dated := kind == expr.TextKind && slices.ContainsFunc([]*expr.Node{a, b}, func(n *expr.Node) bool {
		return n.Op == expr.Column && strings.Contains(strings.ToLower(n.Text), "mjd")
	})
	if function == "" || dated {
		return s.refuse(&expr.Node{Op: expr.Comparison, Text: symbol, Args: []*expr.Node{a, b}})
	}
	kind = max(kind, expr.NumberKind)
	test := map[string]string{"=": "Equal", "<>": "Unequal", "<": "Less", "<=": "AtMost", ">": "Greater", ">=": "AtLeast"}[symbol]
	return fmt.Sprintf("edge.%s(%s, %s).%s()", function, s.as(kind, a), s.as(kind, b), test)
}

func constant(n expr.Number) string {
	if whole, ok := n.Int(); ok && math.Abs(n.Float) > 1e15 {
		return fmt.Sprintf("expr.Whole(%d)", whole)
	}
	return "expr.Real(" + strconv.FormatFloat(n.Float, 'g', -1, 64) + ")"
}

func (s *scope) arithmetic(n *expr.Node) string {
	switch {
	case n.Op == expr.NumberLiteral, n.Op == expr.DurationLiteral, n.Op == expr.Call && n.Text == "pi":
		return constant(s.compiler.Number(s.compiler.Compile(n))(nil))
	case n.Op == expr.Negate:
		return s.number(n.Args[0]) + ".Negative()"
	case n.Op == expr.Cast && n.Text == "integer":
		return s.number(n.Args[0]) + ".Rounded(math.Trunc)"
	case n.Op == expr.Cast:
		return s.number(n.Args[0])
	case n.Op == expr.Call:
		return s.call(n)
	case n.Op != expr.Arithmetic:
		return ""
	case n.Text == "-" && max(s.kind(n.Args[0]), s.kind(n.Args[1])) == expr.TimeKind:
		return "expr.SecondsBetween(" + s.as(expr.TimeKind, n.Args[0]) + ", " + s.as(expr.TimeKind, n.Args[1]) + ")"
	case n.Text == "/" && s.compiler.Compile(n).Declared == pipe.Integer:
		return s.method("WholeOver", n.Args)
	default:
		return s.method(map[string]string{"+": "Plus", "-": "Minus", "*": "Times", "/": "Over", "%": "Modulo", "^": "Power"}[n.Text], n.Args)
	}
}

func (s *scope) method(name string, args []*expr.Node) string {
	return s.number(args[0]) + "." + name + "(" + s.number(args[1]) + ")"
}

func (s *scope) call(n *expr.Node) string {
	switch n.Text {
	case "abs":
		return s.number(n.Args[0]) + ".Abs()"
	case "mod":
		return s.method("Modulo", n.Args)
	case "pow", "power":
		return s.method("Power", n.Args)
	case "coalesce", "least", "greatest":
		return fold("edge."+names{}.identifier("", n.Text), n.Args, s.number)
	case "nullif":
		return fmt.Sprintf("edge.If(%s == expr.True, expr.NullNumber(), %s)", s.compare("=", n.Args[0], n.Args[1]), s.number(n.Args[0]))
	}
	if n.Text == "round" && len(n.Args) == 2 {
		return s.method("RoundedTo", n.Args)
	}
	if function := roundings[n.Text]; function != "" {
		return s.number(n.Args[0]) + ".Rounded(" + function + ")"
	}
	function := functions[n.Text]
	switch {
	case function == "":
		return ""
	case len(n.Args) == 1:
		return "expr.Real(" + function + "(" + s.number(n.Args[0]) + ".Float))"
	default:
		return "expr.Real(" + fold(function, n.Args, func(arg *expr.Node) string { return s.number(arg) + ".Float" }) + ")"
	}
}

// The Go functions behind those of the language.
var (
	roundings = map[string]string{
		"sign": "expr.Sign", "floor": "math.Floor", "ceil": "math.Ceil", "ceiling": "math.Ceil", "trunc": "math.Trunc", "round": "math.Round",
	}
	functions = map[string]string{
		"sqrt": "math.Sqrt", "cbrt": "math.Cbrt", "exp": "math.Exp", "ln": "math.Log", "log2": "math.Log2", "log10": "expr.Log10",
		"log": "expr.Logarithm", "hypot": "math.Hypot", "radians": "expr.Radians", "degrees": "expr.Degrees",
		"sin": "math.Sin", "cos": "math.Cos", "tan": "math.Tan", "asin": "math.Asin", "acos": "math.Acos", "atan": "math.Atan", "atan2": "math.Atan2",
		"sind": "expr.SinDegrees", "cosd": "expr.CosDegrees", "tand": "expr.TanDegrees",
		"asind": "expr.AsinDegrees", "acosd": "expr.AcosDegrees", "atand": "expr.AtanDegrees", "atan2d": "expr.Atan2Degrees",
	}
)
