package cql

import (
	"slices"
	"strings"

	"orbpipe/ops/internal/query/expr"
	"orbpipe/ops/internal/query/relational"
)

// This file adds subqueries and window functions to the grammar of expressions.

// subquery is a query within an expression. If it follows "in", the value before that is its node's only operand.
type subquery struct {
	query  *Query
	exists bool
}

// Format implements expr.Part.
func (s *subquery) Format(n *expr.Node) string {
	switch {
	case s.exists:
		return "exists (select …)"
	case len(n.Args) > 0:
		return "(" + n.Args[0].String() + " in (select …))"
	default:
		return "(select …)"
	}
}

// isScalar reports whether a node is a subquery that stands for a value.
func isScalar(n *expr.Node) bool {
	sub, is := n.Part.(*subquery)
	return is && !sub.exists && len(n.Args) == 0
}

// over is the call of a window function. Its node's operands are the arguments, the partition and the order.
type over struct {
	call *expr.Node // without arguments
	args int
	overSpec
}

// overSpec is what stands in the parentheses after over.
type overSpec struct {
	base      expr.Token // the name of the window that it extends, if any
	partition []*expr.Node
	order     []expr.Order
	frame     *relational.Frame
}

// operands takes apart the operands of the call's node, which a planner may have rewritten.
func (o *over) operands(n *expr.Node) (call *expr.Node, partition []*expr.Node, order []expr.Order) {
	call, order = new(*o.call), slices.Clone(o.order)
	rest := n.Args[o.args:]
	call.Args, partition = n.Args[:o.args], rest[:len(rest)-len(order)]
	for i := range order {
		order[i].Value = rest[len(partition)+i]
	}
	return call, partition, order
}

// Format implements expr.Part.
func (o *over) Format(n *expr.Node) string {
	call, partition, order := o.operands(n)
	return call.String() + " " + formatOver(partition, order)
}

func formatOver(partition []*expr.Node, order []expr.Order) string {
	var clauses []string
	if len(partition) > 0 {
		clauses = append(clauses, "partition by "+expr.List(partition))
	}
	if len(order) > 0 {
		clauses = append(clauses, "order by "+expr.List(order))
	}
	return "over (" + strings.Join(clauses, " ") + ")"
}

func isExtended(n *expr.Node) bool { return n.Find(expr.Extension) != nil }

// partsOf lists the subqueries or the overs of some expressions, each once, and after those within its operands.
func partsOf[T expr.Part](nodes ...*expr.Node) (found []*expr.Node) {
	seen := map[expr.Part]bool{}
	var visit func(n *expr.Node)
	visit = func(n *expr.Node) {
		for _, arg := range n.Args {
			visit(arg)
		}
		if _, is := n.Part.(T); is && !seen[n.Part] {
			found, seen[n.Part] = append(found, n), true
		}
	}
	for _, n := range nodes {
		if n != nil {
			visit(n)
		}
	}
	return found
}

// windowFunctions gives the least and the most arguments of each function that needs an over.
var windowFunctions = map[string][2]int{
	"row_number": {0, 0}, "rank": {0, 0}, "dense_rank": {0, 0}, "percent_rank": {0, 0}, "cume_dist": {0, 0},
	"ntile": {1, 1}, "lag": {1, 3}, "lead": {1, 3}, "first_value": {1, 1}, "last_value": {1, 1},
}

// Primary implements expr.Grammar: primary = ["exists"] "(" query ")" | name "(" [arguments] ")" "over" over.
func (p *parser) Primary() *expr.Node {
	token := p.Peek(0)
	name := strings.ToLower(token.Text)
	arity, isFunction := windowFunctions[name]
	switch {
	case p.atSubquery(0):
		return p.subquery(token.Pos, "", false)
	case p.At("exists") && p.atSubquery(1):
		p.Take()
		return p.subquery(token.Pos, name, true)
	case p.At("any", "all", "some") && p.atSubquery(1):
		p.Failf(token.Pos, "there is no %s (select …); use in, exists, or a subquery with min or max", name)
	case isFunction && token.Kind == expr.WordToken && p.Accept(name, "("):
		call := &expr.Node{Op: expr.Call, Text: name, Pos: token.Pos}
		if arity[0] > 0 {
			call.Args = expr.CommaList(p.Parser, p.Expression)
		}
		if len(call.Args) > arity[1] {
			p.Failf(token.Pos, "%s has too many arguments", name)
		}
		p.Expect(")")
		p.Expect("over")
		return p.over(call)
	}
	return nil
}

// Among implements expr.Grammar.
func (p *parser) Among(value *expr.Node) *expr.Node {
	if !p.atSubquery(0) {
		return nil
	}
	n := p.subquery(value.Pos, "", false)
	n.Args = []*expr.Node{value}
	return n
}

// Over implements expr.Grammar.
func (p *parser) Over(call *expr.Node) *expr.Node {
	if !p.Accept("over") {
		return nil
	}
	return p.over(call)
}

func (p *parser) atSubquery(ahead int) bool {
	word := p.Peek(ahead + 1)
	return p.Peek(ahead).Is("(") && (word.Is("select") ||
		slices.ContainsFunc([]string{"istream", "dstream", "rstream"}, word.Is) && p.Peek(ahead+2).Is("("))
}

func (p *parser) subquery(pos expr.Pos, name string, exists bool) *expr.Node {
	return &expr.Node{Op: expr.Extension, Text: name, Part: &subquery{p.parenthesized(), exists}, Pos: pos}
}

// over = name | specification.
func (p *parser) over(call *expr.Node) *expr.Node {
	o := &over{call: new(*call), args: len(call.Args)}
	n := &expr.Node{Op: expr.Extension, Text: call.Text, Args: slices.Clone(call.Args), Part: o, Pos: p.Peek(0).Pos}
	o.call.Args, o.call.Pos = nil, n.Pos
	if len(call.Args) > 0 && call.Args[0].Op == expr.Column {
		n.Text += "_" + call.Args[0].Text
	}
	if p.At("(") {
		o.overSpec = p.specification()
	} else {
		o.base = p.Name(`"(" or the name of a window`)
	}
	if o.base.Text != "" {
		p.unresolved = append(p.unresolved, n)
	}
	o.setOperands(n)
	return n
}

func (o *over) setOperands(n *expr.Node) {
	n.Args = slices.Concat(n.Args[:o.args], o.partition)
	for _, order := range o.order {
		n.Args = append(n.Args, order.Value)
	}
}

// specification = "(" [name] ["partition" "by" expressions] ["order" "by" order {"," order}] [frame] ")".
func (p *parser) specification() (spec overSpec) {
	p.Expect("(")
	if p.AtName() && !p.At("partition", "order", "rows", "range", "groups") {
		spec.base = p.Take()
	}
	if p.Accept("partition", "by") {
		spec.partition = expr.CommaList(p.Parser, p.Expression)
	}
	if p.Accept("order", "by") {
		spec.order = expr.CommaList(p.Parser, p.Order)
	}
	if p.At("rows", "range") {
		spec.frame = p.frame()
	}
	p.Expect(")")
	return spec
}

// frame = ("rows" | "range") (bound | "between" bound "and" bound).
func (p *parser) frame() *relational.Frame {
	unit := p.Take()
	frame := &relational.Frame{Peers: unit.Is("range")}
	between := p.Accept("between")
	frame.Start = p.frameBound(frame.Peers)
	if between {
		p.Expect("and")
		frame.End = p.frameBound(frame.Peers)
	}
	if frame.Start > frame.End || frame.Start == relational.NoLimit || frame.End == -relational.NoLimit {
		p.Failf(unit.Pos, "this frame ends before it starts")
	}
	return frame
}

// bound = "current" "row" | ("unbounded" | rows) ("preceding" | "following").
func (p *parser) frameBound(peers bool) int {
	distance := relational.NoLimit
	switch {
	case p.Accept("current", "row"):
		return 0
	case p.Accept("unbounded"):
	case peers:
		p.Failf(p.Peek(0).Pos, "a range in over can only be unbounded; count rows, or write from input [range 60 seconds]")
	default:
		distance = p.rows()
	}
	if p.Accept("following") {
		return distance
	}
	p.Expect("preceding")
	return -distance
}

// windows = "window" name "as" specification {"," name "as" specification}.
func (p *parser) namedWindows() {
	for more := p.Accept("window"); more; more = p.Accept(",") {
		name := p.Name("a name for the window")
		p.Expect("as")
		before := len(p.unresolved)
		spec := p.specification()
		if spec.base.Text != "" && !p.extend(&spec) {
			p.Failf(spec.base.Pos, "there is no window %s", spec.base)
		}
		if len(p.unresolved) > before {
			p.Failf(name.Pos, "a window cannot be defined by a window function")
		}
		p.windows[strings.ToLower(name.Text)] = spec
	}
}

// extend fills a specification in from the window that it names. It reports whether that is defined.
func (p *parser) extend(spec *overSpec) bool {
	base, defined := p.windows[strings.ToLower(spec.base.Text)]
	if !defined {
		return false
	}
	if spec.partition != nil || spec.order != nil && base.order != nil || spec.frame != nil && base.frame != nil {
		p.Failf(spec.base.Pos, "this says again what the window %s defines", spec.base)
	}
	for _, n := range base.partition {
		p.Repeat(spec.base.Pos, n.Size())
	}
	for _, order := range base.order {
		p.Repeat(spec.base.Pos, order.Value.Size())
	}
	spec.partition, spec.order = base.partition, slices.Concat(base.order, spec.order)
	if spec.frame == nil {
		spec.frame = base.frame
	}
	return true
}

// resolveWindows completes the unresolved calls from an index on, as far as their windows are defined.
func (p *parser) resolveWindows(from int) {
	rest := slices.DeleteFunc(p.unresolved[from:], func(n *expr.Node) bool {
		o := n.Part.(*over)
		defined := p.extend(&o.overSpec)
		o.setOperands(n)
		return defined
	})
	p.unresolved = p.unresolved[:from+len(rest)]
}
