package cql

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"orbpipe/ops/internal/query/expr"
)

// parser extends the expression grammar.
type parser struct {
	*expr.Parser
	views map[string]*Query // those of the with clause, by name in lower case
}

// maxSources bounds the number of inputs of a join.
const maxSources = 32

// Parse reads: [with] query [";"]. A fault is a pipe.UsageError that shows its place.
func Parse(text string) (*Query, error) { return expr.ParseWith(text, Rule) }

// Rule parses a query that is part of a larger text, such as a script.
func Rule(p *expr.Parser) *Query {
	grammar := parser{p, map[string]*Query{}}
	grammar.with()
	q := grammar.query()
	if p.At("order", "limit") {
		p.Failf(p.Peek(0).Pos, "a continuous query has no %s, as its result never ends", p.Peek(0).Text)
	}
	p.Accept(";")
	return q
}

// with = "with" name "as" "(" query ")" {"," name "as" "(" query ")"}.
func (p parser) with() {
	for more := p.Accept("with"); more; more = p.Accept(",") {
		name := p.Name("a name for the query")
		p.Expect("as")
		p.views[strings.ToLower(name.Text)] = p.parenthesized()
	}
}

// named returns the view with this name, or else a reference to an input. A view is planned again wherever it is read,
// so each use counts against the limit on a query's size.
func (p parser) named(name expr.Token) *Query {
	view, found := p.views[strings.ToLower(name.Text)]
	if !found {
		return &Query{Form: Named, Name: name.Text, Pos: name.Pos}
	}
	view.Walk(func(q *Query) { p.Repeat(name.Pos, q.size()) })
	return view
}

// query = term {("union" | "except") ["all" | "distinct"] term}.
func (p parser) query() *Query {
	defer p.Nest()()
	return p.chain(p.term, Union, Except)
}

// term = operand {"intersect" ["all" | "distinct"] operand}.
func (p parser) term() *Query { return p.chain(p.operand, Intersect) }

func (p parser) chain(operand func() *Query, forms ...Form) *Query {
	left := operand()
	for {
		pos := p.Peek(0).Pos
		form := p.form(forms...)
		if form == Named {
			return left
		}
		distinct := !p.Accept("all") && p.Accept("distinct")
		left = &Query{Form: form, Pos: pos, Distinct: distinct, Operands: []*Query{left, operand()}}
	}
}

// form accepts the keyword of one of these forms. It returns Named if none comes next.
func (p parser) form(forms ...Form) Form {
	for _, form := range forms {
		if p.Accept(form.String()) {
			return form
		}
	}
	return Named
}

// operand = select | ("istream" | "dstream" | "rstream") "(" query ")" | "(" query ")" | name.
func (p parser) operand() *Query {
	pos := p.Peek(0).Pos
	if p.Accept("select") {
		return p.selection(pos)
	}
	form := p.form(Istream, Dstream, Rstream)
	if form != Named {
		return &Query{Form: form, Pos: pos, Operands: []*Query{p.parenthesized()}}
	}
	if p.At("(") {
		return p.parenthesized()
	}
	afterName := []string{"union", "except", "intersect", ")", ";"}
	if next := p.Peek(1); next.Kind != expr.EndToken && !slices.ContainsFunc(afterName, next.Is) {
		p.Expected(`"select", istream, dstream or rstream`)
	}
	return p.named(p.Name(`"select" or the name of an input`))
}

func (p parser) parenthesized() *Query {
	p.Expect("(")
	q := p.query()
	p.Expect(")")
	return q
}

// select = "select" [("istream" | "dstream" | "rstream") "("] ["all" | "distinct" | processing] item {"," item} [")"]
// "from" sources ["where" expression] ["group" "by" expression {"," expression}] ["having" expression].
func (p parser) selection(pos expr.Pos) *Query {
	q := &Query{Form: Select, Pos: pos}
	result := q
	form := p.form(Istream, Dstream, Rstream)
	if form != Named {
		p.Expect("(")
		result = &Query{Form: form, Pos: pos, Operands: []*Query{q}}
	}
	// "all" and "processing" are keywords only where they cannot be the names of columns.
	if p.At("all") && (p.Peek(1).Is("*") && p.Peek(2).Is("from") || p.wordFollows()) {
		p.Take()
	}
	q.Distinct = p.Accept("distinct")
	if p.At("processing") && p.wordFollows() {
		q.Processing = p.processing()
	}
	q.Items = expr.CommaList(p.Parser, p.item)
	if result != q {
		p.Expect(")")
	}
	p.Expect("from")
	conditions := p.sources(q)
	if p.Accept("where") {
		conditions = append(conditions, p.Expression())
	}
	q.Where = expr.AllOf(conditions)
	if p.Accept("group") {
		p.Expect("by")
		q.GroupBy = expr.CommaList(p.Parser, p.Expression)
	}
	if p.Accept("having") {
		q.Having = p.Expression()
	}
	return result
}

// wordFollows reports whether the token after the next is a word other than "from" and "as".
func (p parser) wordFollows() bool {
	return p.Peek(1).Kind == expr.WordToken && !p.Peek(1).Is("from") && !p.Peek(1).Is("as")
}

// item is an item of the select list, whose "as" may be left out.
func (p parser) item() expr.Item {
	item := p.Item()
	ends := slices.ContainsFunc([]string{",", "from", ")"}, p.Peek(1).Is)
	if item.Value != nil && item.Name == "" && p.AtName() && ends {
		item.Name = p.Take().Text
	}
	return item
}

// processing = "processing" name ["(" option {"," option} ")"].
func (p parser) processing() *Call {
	p.Take()
	name := p.Take()
	call := &Call{Name: strings.ToLower(name.Text), Pos: name.Pos}
	if p.At("(") && (p.Peek(1).Kind == expr.StringToken || p.Peek(2).Is("=")) {
		p.Take()
		call.Args = expr.CommaList(p.Parser, p.option)
		p.Expect(")")
	}
	return call
}

// option = string | name "=" (string | ["-"] number | name), which is an argument or a flag.
func (p parser) option() string {
	if p.Peek(0).Kind == expr.StringToken {
		return p.Take().Text
	}
	flag := "--" + strings.ReplaceAll(strings.ToLower(p.Name("a flag's name").Text), "_", "-") + "="
	p.Expect("=")
	if p.Accept("-") {
		flag += "-"
	}
	if kind := p.Peek(0).Kind; kind == expr.SymbolToken || kind == expr.EndToken {
		p.Expected("the flag's value")
	}
	return flag + p.Take().Text
}

// sources = source {("," | "cross" "join") source | ["inner"] "join" source "on" expression}. It returns the conditions
// of the "on" clauses.
func (p parser) sources(q *Query) (conditions []*expr.Node) {
	q.From = []Source{p.source()}
	for {
		switch pos := p.Peek(0).Pos; {
		case len(q.From) > maxSources:
			p.Failf(pos, "a join can have at most %d sides", maxSources)
			return nil
		case p.Accept(","), p.Accept("cross", "join"):
			q.From = append(q.From, p.source())
		case p.Accept("join"), p.Accept("inner", "join"):
			q.From = append(q.From, p.source())
			if p.At("using") {
				p.Failf(p.Peek(0).Pos, "there is no using: write on a.k = b.k")
			}
			p.Expect("on")
			conditions = append(conditions, p.Expression())
		case p.At("left", "right", "full", "outer", "natural"):
			p.Failf(pos, "only inner joins exist: write join … on")
		default:
			return conditions
		}
	}
}

// source = (name | "(" query ")" | a query that starts with istream, dstream or rstream) [window] [alias], or with the
// alias first.
func (p parser) source() Source {
	var s Source
	if p.At("(", "istream", "dstream", "rstream") {
		s.Query = p.operand()
	} else {
		name := p.Name("the name of an input")
		s.Query, s.Alias = p.named(name), name.Text
	}
	s.Window = p.window()
	s.Alias = cmp.Or(s.Alias, s.Query.Name)
	follows := []string{"group", "union", "except", "intersect", "join", "inner", "cross", "left", "right", "full",
		"outer", "natural", "on", "using", "order", "limit"}
	if p.Accept("as") || p.AtName() && !p.At(follows...) {
		s.Alias = p.Name("an alias").Text
	}
	if s.Window == nil {
		s.Window = p.window()
	}
	return s
}

// window = "[" ["partition" "by" expression {"," expression}] extent "]". It returns nil if no window comes next.
func (p parser) window() *Window {
	w := &Window{Pos: p.Peek(0).Pos}
	if !p.Accept("[") {
		return nil
	}
	if p.Accept("partition") {
		p.Expect("by")
		w.Partition = []*expr.Node{p.Expression()}
		for p.Accept(",") && (!p.At("rows", "range") || p.Peek(1).Kind != expr.NumberToken) {
			w.Partition = append(w.Partition, p.Expression())
		}
	}
	p.extent(w)
	p.Expect("]")
	return w
}

// extent = "now" | ["range" | "rows"] "unbounded" | "rows" count [slide count] | "range" duration [slide duration].
func (p parser) extent(w *Window) {
	switch {
	case p.Accept("now"):
		w.Now = true
	case p.Accept("unbounded"), p.Accept("range", "unbounded"), p.Accept("rows", "unbounded"):
	case p.Accept("rows"):
		w.Rows = p.Count("a number of rows")
		if p.acceptSlide() {
			w.RowSlide = p.Count("a number of rows")
			if len(w.Partition) > 0 {
				p.Failf(w.Pos, "the rows of a partition cannot slide")
			}
		}
	case p.Accept("range"):
		w.Range = p.length()
		if p.acceptSlide() {
			w.Slide = p.length()
		}
	default:
		p.Expected("range, rows, partition by or now")
	}
}

// slide = [","] "slide".
func (p parser) acceptSlide() bool { return p.Accept("slide") || p.Accept(",", "slide") }

func (p parser) length() time.Duration {
	pos := p.Peek(0).Pos
	length := p.Interval()
	if length <= 0 {
		p.Failf(pos, "this must be longer than zero; [now] holds one instant")
	}
	return length
}
