package expr

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"orbpipe/pipe"
)

// Parser is a recursive-descent parser of expressions, which the CQL grammar also builds on. After its first fault it
// sees only the end of the text, so rules need not check for errors; End reports the fault.
type Parser struct {
	Grammar Grammar

	tokens   []Token
	next     int
	depth    int
	repeated int // nodes that stand in the tree more than once
	err      error
}

// MostTokens bounds the length of one text, and so the time and memory that it can take.
const MostTokens = 50_000

const deepest = 200

// NewParser reads the part of a source from one offset up to another.
func NewParser(source *Source, offset, end int) *Parser {
	tokens, err := lex(source, offset, end)
	p := &Parser{tokens: tokens, err: err}
	p.Grammar = plain{p}
	if len(tokens) > MostTokens {
		p.Failf(tokens[MostTokens].Pos, "the text is too long: it has more than %d words and symbols", MostTokens)
	}
	return p
}

// ParseWith reads all of a text by one rule. A fault is a pipe.UsageError.
func ParseWith[T any](text string, rule func(*Parser) T) (T, error) {
	p := NewParser(&Source{Text: text}, 0, len(text))
	result := rule(p)
	return result, p.End()
}

// Parse reads one expression.
func Parse(text string) (*Node, error) { return ParseWith(text, (*Parser).Expression) }

// ParseList reads: expression {"," expression}.
func ParseList(text string) ([]*Node, error) {
	return ParseWith(text, func(p *Parser) []*Node { return CommaList(p, p.Expression) })
}

// End expects the end of the text, and gives the first fault as a pipe.UsageError.
func (p *Parser) End() error {
	if token := p.Peek(0); token.Kind != EndToken {
		p.Failf(token.Pos, "did not expect %s here", token)
	}
	if p.err != nil {
		return &pipe.UsageError{Cause: p.err}
	}
	return nil
}

// Failf records a fault, unless there is one already.
func (p *Parser) Failf(pos Pos, format string, args ...any) {
	if p.err == nil {
		p.err = pos.Errorf(format, args...)
	}
	p.next = len(p.tokens) - 1
}

// Expected records that the next token is not what the grammar needs.
func (p *Parser) Expected(what string) {
	p.Failf(p.Peek(0).Pos, "expected %s, not %s", what, p.Peek(0))
}

// Peek gives the next token, or one further ahead.
func (p *Parser) Peek(ahead int) Token { return p.tokens[min(p.next+ahead, len(p.tokens)-1)] }

// Take gives the next token and moves past it.
func (p *Parser) Take() Token {
	token := p.Peek(0)
	p.next = min(p.next+1, len(p.tokens)-1)
	return token
}

// Accept takes these keywords or symbols, if all of them come next.
func (p *Parser) Accept(texts ...string) bool {
	for i, text := range texts {
		if !p.Peek(i).Is(text) {
			return false
		}
	}
	p.next += len(texts)
	return true
}

// Expect takes a keyword or symbol that must come next.
func (p *Parser) Expect(text string) {
	if !p.Accept(text) {
		p.Expected(`"` + text + `"`)
	}
}

// At tells whether one of these keywords or symbols comes next.
func (p *Parser) At(texts ...string) bool { return slices.ContainsFunc(texts, p.Peek(0).Is) }

// AtName tells whether a name comes next.
func (p *Parser) AtName() bool {
	token := p.Peek(0)
	return token.Kind == NameToken || token.Kind == WordToken && !isReserved(token.Text)
}

// Name takes a name. What describes it in the error.
func (p *Parser) Name(what string) Token {
	if !p.AtName() || p.Peek(0).Text == "" {
		p.Expected(what)
	}
	return p.Take()
}

// Nest bounds the depth of a recursive rule, which starts with: defer p.Nest()().
func (p *Parser) Nest() (leave func()) {
	p.depth++
	if p.depth > deepest {
		p.Failf(p.Peek(0).Pos, "this is nested too deeply")
	}
	return func() { p.depth-- }
}

// CommaList reads: rule {"," rule}.
func CommaList[T any](p *Parser, rule func() T) []T {
	list := []T{rule()}
	for p.Accept(",") {
		list = append(list, rule())
	}
	return list
}

// reserved lists the words that need backticks to be names. They are few, so range, set and end can be columns.
var reserved = strings.Fields("and or not as case when then else null true false select distinct from where having")

func isReserved(word string) bool { return slices.Contains(reserved, strings.ToLower(word)) }

// chain reads: operand {symbol operand}.
func (p *Parser) chain(op Op, operand func() *Node, symbols ...string) *Node {
	left := operand()
	for p.At(symbols...) {
		token := p.Take()
		left = &Node{Op: op, Args: []*Node{left, operand()}, Pos: token.Pos}
		if token.Kind == SymbolToken {
			left.Text = token.Text
		}
	}
	return left
}

// Expression reads: conjunction {"or" conjunction}.
func (p *Parser) Expression() *Node {
	defer p.Nest()()
	return p.chain(Or, p.conjunction, "or")
}

// conjunction = negation {"and" negation}.
func (p *Parser) conjunction() *Node { return p.chain(And, p.negation, "and") }

// negation = "not" negation | comparison.
func (p *Parser) negation() *Node {
	pos := p.Peek(0).Pos
	if !p.Accept("not") {
		return p.comparison()
	}
	defer p.Nest()()
	return &Node{Op: Not, Args: []*Node{p.negation()}, Pos: pos}
}

// comparison = concatenation [comparator concatenation | "is" ["not"] test | ["not"] membership].
func (p *Parser) comparison() *Node {
	comparators := []string{"=", "==", "<>", "!=", "<", "<=", ">", ">="}
	left := p.concatenation()
	pos := p.Peek(0).Pos
	var n *Node
	negated := false
	switch {
	case p.At(comparators...):
		symbol := strings.NewReplacer("==", "=", "!=", "<>").Replace(p.Take().Text)
		n = &Node{Op: Comparison, Text: symbol, Args: []*Node{left, p.concatenation()}}
		if p.At(comparators...) {
			p.Failf(p.Peek(0).Pos, "comparisons do not chain; join them with and, or use between")
		}
	case p.Accept("is"):
		negated = p.Accept("not")
		n = p.test(left, pos)
	case p.At("not", "between", "in", "like", "ilike"):
		negated = p.Accept("not")
		n = p.membership(left)
	default:
		return left
	}
	n.Pos = pos
	if negated {
		return &Node{Op: Not, Args: []*Node{n}, Pos: pos}
	}
	return n
}

// membership = "between" concatenation "and" concatenation | "in" "(" expression {"," expression} ")"
// | ("like" | "ilike") concatenation ["escape" concatenation].
func (p *Parser) membership(left *Node) *Node {
	n := &Node{Args: []*Node{left}}
	switch {
	case p.Accept("between"):
		n.Op, n.Args = Between, append(n.Args, p.concatenation())
		p.Expect("and")
		n.Args = append(n.Args, p.concatenation())
	case p.Accept("in"):
		if among := p.Grammar.Among(left); among != nil {
			return among
		}
		p.Expect("(")
		n.Op, n.Args = In, append(n.Args, CommaList(p, p.Expression)...)
		p.Expect(")")
	case p.At("like", "ilike"):
		n.Op, n.Text = Like, strings.ToLower(p.Take().Text)
		n.Args = append(n.Args, p.concatenation())
		if p.Accept("escape") {
			n.Args = append(n.Args, p.concatenation())
		}
	default:
		p.Expected("between, in or like")
	}
	return n
}

// concatenation = sum {"||" sum}.
func (p *Parser) concatenation() *Node { return p.chain(Concatenate, p.sum, "||") }

// sum = product {("+" | "-") product}.
func (p *Parser) sum() *Node { return p.chain(Arithmetic, p.product, "+", "-") }

// product = signed {("*" | "/" | "%") signed}.
func (p *Parser) product() *Node { return p.chain(Arithmetic, p.signed, "*", "/", "%") }

// signed = ("-" | "+") signed | power.
func (p *Parser) signed() *Node {
	if !p.At("-", "+") {
		return p.power()
	}
	defer p.Nest()()
	sign := p.Take()
	if sign.Is("+") {
		return p.signed()
	}
	return &Node{Op: Negate, Args: []*Node{p.signed()}, Pos: sign.Pos}
}

// power = primary {"::" target} ["^" signed].
func (p *Parser) power() *Node {
	base := p.primary()
	for p.Accept("::") {
		base = p.target(base)
	}
	pos := p.Peek(0).Pos
	if !p.Accept("^") {
		return base
	}
	defer p.Nest()()
	return &Node{Op: Arithmetic, Text: "^", Args: []*Node{base, p.signed()}, Pos: pos}
}

// primary = "(" expression ")" | literal | case | "cast" "(" expression "as" target ")"
// | "extract" "(" name "from" expression ")" | call | column.
func (p *Parser) primary() *Node {
	pos := p.Peek(0).Pos
	if n := p.Grammar.Primary(); n != nil {
		return n
	}
	if p.Accept("(") {
		return p.closed(p.Expression())
	}
	n := p.literal()
	switch {
	case n != nil:
	case p.Accept("case"):
		n = p.caseOf()
	case p.Accept("cast", "("):
		value := p.Expression()
		p.Expect("as")
		n = p.closed(p.target(value))
	case p.Accept("extract", "("):
		field := p.Name("a field such as hour")
		p.Expect("from")
		n = p.closed(p.checkedCall(field, []*Node{p.Expression()}))
	case p.AtName() && p.Peek(0).Kind == WordToken && p.Peek(1).Is("("):
		n = p.call()
	case p.AtName():
		n = p.Column()
	default:
		p.Expected("a column or a value")
		return &Node{Pos: pos}
	}
	n.Pos = pos
	return n
}

// closed takes the parenthesis that ends a node.
func (p *Parser) closed(n *Node) *Node {
	p.Expect(")")
	return n
}

// Column reads: [name "."] name.
func (p *Parser) Column() *Node {
	first := p.Name("a column")
	if p.Accept(".") {
		return &Node{Op: Column, Table: first.Text, Text: p.Name("a column").Text, Pos: first.Pos}
	}
	return &Node{Op: Column, Text: first.Text, Pos: first.Pos}
}

// case = "case" [expression] "when" expression "then" expression {…} ["else" expression] "end".
func (p *Parser) caseOf() *Node {
	n := &Node{Op: Case}
	var subject *Node
	if !p.At("when") {
		subject = p.Expression()
	}
	p.Expect("when")
	for more := true; more; more = p.Accept("when") {
		condition := p.Expression()
		if subject != nil {
			subject = p.again(subject)
			condition = &Node{Op: Comparison, Text: "=", Args: []*Node{subject, condition}, Pos: condition.Pos}
		}
		p.Expect("then")
		n.Args = append(n.Args, condition, p.Expression())
	}
	otherwise := &Node{Op: NullLiteral}
	if p.Accept("else") {
		otherwise = p.Expression()
	}
	p.Expect("end")
	n.Args = append(n.Args, otherwise)
	return n
}

// Type reads: "integer" | "float" | "double" | "byte" | "char" ["(" number ")"], or one of their synonyms.
func (p *Parser) Type() pipe.Type {
	switch {
	case p.Accept("integer"), p.Accept("int"), p.Accept("bigint"), p.Accept("smallint"):
		return pipe.Integer
	case p.Accept("float"), p.Accept("real"):
		return pipe.Float
	case p.Accept("double"):
		p.Accept("precision")
		return pipe.Double
	case p.Accept("char"), p.Accept("varchar"), p.Accept("text"), p.Accept("string"), p.Accept("byte"):
		if p.Accept("(") {
			p.Count("a length")
			p.Expect(")")
		}
		return pipe.Text
	default:
		p.Expected("a type: integer, float, double, byte, char(N) or text")
		return pipe.Untyped
	}
}

// TypeName gives the word for a type.
func TypeName(t pipe.Type) string {
	return [...]string{"untyped", "integer", "float", "double", "text"}[t]
}

// call = name "(" ["*" | ["distinct"] expression {"," expression}] ")".
func (p *Parser) call() *Node {
	name := p.Take()
	p.Expect("(")
	if name.Is("count") && p.Accept("*", ")") {
		return p.filtered(&Node{Op: Summary, Text: "count"})
	}
	special := p.keywordCall(name)
	if special != nil && special.Op == Summary {
		return p.filtered(p.closed(special))
	} else if special != nil {
		return p.closed(special)
	}
	distinct := p.Accept("distinct")
	var args []*Node
	if !p.At(")") {
		args = CommaList(p, p.Expression)
	}
	p.Expect(")")
	n := p.checkedCall(name, args)
	n.Distinct = distinct
	if distinct && n.Op != Summary {
		p.Failf(name.Pos, "only an aggregate function takes distinct")
	}
	if n.Op == Summary {
		return p.filtered(n)
	}
	return n
}

func (p *Parser) checkedCall(name Token, args []*Node) *Node {
	written := strings.ToLower(name.Text)
	n := &Node{Op: Call, Text: cmp.Or(synonyms[written], written), Args: args}
	f, known := functions[n.Text]
	switch {
	case !known:
		nearest := strings.Join(pipe.Nearest(n.Text, slices.Sorted(maps.Keys(functions))), ", ")
		p.Failf(name.Pos, "there is no function %q; nearest: %s", name.Text, nearest)
	case n.Text == "log" && len(args) == 1:
		p.Failf(name.Pos, "write ln(x), log10(x) or log(base, x): tools disagree on what log(x) means")
	case len(args) < f.least || len(args) > f.most:
		p.Failf(name.Pos, "%s takes %s, not %d", n.Text, f.arity(), len(args))
	case f.build == nil:
		n.Op = Summary
	}
	return n
}
