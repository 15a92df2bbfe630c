package cql

import (
	"slices"
	"strconv"
	"strings"

	"orbpipe/ops/internal/query/expr"
	"orbpipe/ops/internal/query/relational"
)

// parser extends the expression grammar.
type parser struct {
	*expr.Parser
	views   map[string]*Query   // those of the with clause, by name in lower case
	windows map[string]overSpec // those of the current query's window clause, likewise
	// unresolved has the calls whose over names a window that no window clause has defined so far.
	unresolved []*expr.Node
}

// Parse reads: [with] query [";"]. A fault is a pipe.UsageError that shows its place.
func Parse(text string) (*Query, error) { return expr.ParseWith(text, Rule) }

// Rule parses a query that is part of a larger text, such as a script.
func Rule(p *expr.Parser) *Query {
	grammar := &parser{Parser: p, views: map[string]*Query{}}
	p.Grammar = grammar
	grammar.with()
	q := grammar.query()
	for _, call := range grammar.unresolved {
		name := call.Part.(*over).base
		p.Failf(name.Pos, "there is no window %s", name)
	}
	p.Accept(";")
	return q
}

// with = "with" name "as" "(" query ")" {"," name "as" "(" query ")"}.
func (p *parser) with() {
	for more := p.Accept("with"); more; more = p.Accept(",") {
		name := p.Name("a name for the query")
		p.Expect("as")
		p.views[strings.ToLower(name.Text)] = p.parenthesized()
	}
}

// named returns the view with this name, or else a reference to an input. A view is planned again wherever it is read,
// so each use counts against the limit on a query's size.
func (p *parser) named(name expr.Token) *Query {
	view, found := p.views[strings.ToLower(name.Text)]
	if !found {
		return &Query{Form: Named, Name: name.Text, Pos: name.Pos}
	}
	view.Walk(func(q *Query) { p.Repeat(name.Pos, q.size()) })
	return view
}

// query = term {("union" | "except") ["all" | "distinct"] term} ordering.
func (p *parser) query() *Query {
	defer p.Nest()()
	inline, before := p.At("select"), len(p.unresolved)
	defer func(outer map[string]overSpec) { p.windows = outer }(p.windows)
	p.windows = map[string]overSpec{}
	q := p.chain(p.term, Union, Except)
	if inline && len(q.Operands) == 1 { // in "select rstream(…) from …", all that follows is within the rstream
		q.Operands[0] = p.ordering(q.Operands[0])
	} else {
		q = p.ordering(q)
	}
	p.resolveWindows(before)
	return q
}

// ordering = ["order" "by" order {"," order}] ["limit" (rows | "all")] ["offset" rows ["rows"]]
// ["fetch" ("first" | "next") [rows] "rows" "only"].
func (p *parser) ordering(of *Query) *Query {
	if !p.At("order", "limit", "offset", "fetch") {
		return of
	}
	q := &Query{Form: Ordered, Pos: p.Peek(0).Pos, Operands: []*Query{of}, Limit: relational.NoLimit}
	if p.Accept("order") {
		p.Expect("by")
		q.OrderBy = expr.CommaList(p.Parser, p.Order)
	}
	limited := p.acceptLimit(q)
	if p.Accept("offset") {
		q.Offset = p.rows()
		p.acceptRows()
	}
	if !limited && !p.acceptLimit(q) && (p.Accept("fetch", "first") || p.Accept("fetch", "next")) {
		q.Limit = 1
		if !p.At("row", "rows") {
			q.Limit = p.rows()
		}
		p.acceptRows()
		p.Expect("only")
	}
	return q
}

func (p *parser) acceptLimit(q *Query) bool {
	if !p.Accept("limit") {
		return false
	}
	if !p.Accept("all") {
		q.Limit = p.rows()
	}
	return true
}

func (p *parser) acceptRows() {
	if !p.Accept("rows") {
		p.Accept("row")
	}
}

// rows reads a whole number, which may be zero.
func (p *parser) rows() int {
	n, err := strconv.Atoi(p.Peek(0).Text)
	if p.Peek(0).Kind != expr.NumberToken || err != nil {
		p.Expected("a number of rows")
	}
	p.Take()
	return min(n, relational.NoLimit)
}

// term = operand {"intersect" ["all" | "distinct"] operand}.
func (p *parser) term() *Query { return p.chain(p.operand, Intersect) }

func (p *parser) chain(operand func() *Query, forms ...Form) *Query {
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
func (p *parser) form(forms ...Form) Form {
	for _, form := range forms {
		if p.Accept(form.String()) {
			return form
		}
	}
	return Named
}

// operand = select | ("istream" | "dstream" | "rstream") "(" query ")" | "(" query ")" | name.
func (p *parser) operand() *Query {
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
	afterName := []string{"union", "except", "intersect", "order", "limit", ")", ";"}
	if next := p.Peek(1); next.Kind != expr.EndToken && !slices.ContainsFunc(afterName, next.Is) {
		p.Expected(`"select", istream, dstream or rstream`)
	}
	return p.named(p.Name(`"select" or the name of an input`))
}

func (p *parser) parenthesized() *Query {
	p.Expect("(")
	q := p.query()
	p.Expect(")")
	return q
}

// select = "select" [("istream" | "dstream" | "rstream") "("] ["all" | "distinct" | processing] item {"," item} [")"]
// "from" sources ["where" expression] ["group" "by" expression {"," expression}] ["having" expression]
// [windows] ["qualify" expression].
func (p *parser) selection(pos expr.Pos) *Query {
	q := &Query{Form: Select, Pos: pos}
	result, unresolved := q, len(p.unresolved)
	clear(p.windows)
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
	q.From = p.sources()
	if p.Accept("where") {
		q.Where = p.Expression()
	}
	if p.Accept("group") {
		p.Expect("by")
		q.GroupBy = expr.CommaList(p.Parser, p.Expression)
	}
	if p.Accept("having") {
		q.Having = p.Expression()
	}
	p.namedWindows()
	if p.Accept("qualify") {
		q.Qualify = p.Expression()
	}
	p.resolveWindows(unresolved)
	return result
}

// wordFollows reports whether the token after the next is a word other than "from" and "as".
func (p *parser) wordFollows() bool {
	return p.Peek(1).Kind == expr.WordToken && !p.Peek(1).Is("from") && !p.Peek(1).Is("as")
}

// item is an item of the select list, whose "as" may be left out.
func (p *parser) item() expr.Item {
	item := p.Item()
	ends := slices.ContainsFunc([]string{",", "from", ")"}, p.Peek(1).Is)
	if item.Value != nil && item.Name == "" && p.AtName() && !p.At("isnull", "notnull", "over") && ends {
		item.Name = p.Take().Text
	}
	return item
}

// processing = "processing" name ["(" option {"," option} ")"].
func (p *parser) processing() *Call {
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
func (p *parser) option() string {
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
