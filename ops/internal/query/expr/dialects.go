package expr

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
)

// This file parses the forms of SQL that need no node of their own, as they can be rewritten with the others.

// synonyms gives, for what other dialects call a function, its name here.
var synonyms = map[string]string{
	"ifnull": "coalesce", "nvl": "coalesce", "iif": "if",
	"len": "length", "char_length": "length", "character_length": "length",
	"btrim": "trim", "instr": "strpos", "regexp_matches": "regexp_like",
	"epoch": "unix", "doy": "day_of_year", "dayofyear": "day_of_year", "dayofmonth": "day",
	"mean": "avg", "std": "stddev", "stdev": "stddev", "var": "variance", "quantile_cont": "quantile",
}

func apply(op Op, text string, pos Pos, args ...*Node) *Node {
	return &Node{Op: op, Text: text, Args: args, Pos: pos}
}

// Repeat counts nodes that a rewrite uses once more. It fails beyond a bound, as nesting makes them grow exponentially.
func (p *Parser) Repeat(pos Pos, nodes int) {
	p.repeated += nodes
	if p.repeated > MostTokens {
		p.Failf(pos, "this is too long to be compared or read so many times")
	}
}

// again gives a subtree for use in a second place, and counts it with Repeat.
func (p *Parser) again(n *Node) *Node {
	p.Repeat(n.Pos, n.Size())
	if p.err != nil {
		return &Node{}
	}
	return n
}

// test = "null" | "unknown" | "true" | "false" | "distinct" "from" concatenation, after "is" ["not"].
func (p *Parser) test(left *Node, pos Pos) *Node {
	holds := func(condition *Node) *Node {
		return apply(Case, "", pos, condition, apply(BooleanLiteral, "true", pos), apply(BooleanLiteral, "false", pos))
	}
	switch {
	case p.Accept("true"):
		return holds(left)
	case p.Accept("false"):
		return holds(apply(Not, "", pos, left))
	case p.Accept("distinct", "from"):
		right := p.concatenation()
		leftIsNull, rightIsNull := apply(IsNull, "", pos, p.again(left)), apply(IsNull, "", pos, p.again(right))
		oneIsNull := apply(Comparison, "<>", pos, leftIsNull, rightIsNull)
		return apply(Call, "coalesce", pos, apply(Comparison, "<>", pos, left, right), oneIsNull)
	case !p.Accept("null") && !p.Accept("unknown"):
		p.Expected("null, true, false or distinct from")
	}
	return apply(IsNull, "", pos, left)
}

// target = type | "timestamp" | "date" | "boolean" | ("decimal" | "numeric") ["(" digits ["," places] ")"].
// It gives the cast to it.
func (p *Parser) target(value *Node) *Node {
	switch pos := value.Pos; {
	case p.Accept("timestamp"):
		return apply(Cast, "timestamp", pos, value)
	case p.Accept("boolean"), p.Accept("bool"):
		return apply(Cast, "boolean", pos, value)
	case p.Accept("date"):
		return apply(Call, "date", pos, value)
	case p.Accept("decimal"), p.Accept("numeric"):
		n := apply(Cast, "double", pos, value)
		if !p.Accept("(") {
			return n
		}
		places := 0
		p.Count("a number of digits")
		if p.Accept(",") {
			if p.Peek(0).Text == "0" {
				p.Take()
			} else {
				places = p.Count("a number of places")
			}
		}
		return p.closed(apply(Call, "round", pos, n, apply(NumberLiteral, strconv.Itoa(places), pos)))
	default:
		return apply(Cast, TypeName(p.Type()), pos, value)
	}
}

// keywordCall reads the arguments of position(part in text), substring(text from first [for count]),
// trim, date_part('field', time) or count_if(condition). It gives nil for any other call.
func (p *Parser) keywordCall(name Token) *Node {
	switch {
	case name.Is("position"):
		defer p.Nest()()
		part := p.concatenation()
		p.Expect("in")
		return apply(Call, "strpos", name.Pos, p.Expression(), part)
	case name.Is("trim"):
		return p.trim(name)
	case name.Is("date_part"):
		if p.Peek(0).Kind != StringToken {
			p.Expected("a field such as 'hour'")
		}
		field := p.Take()
		p.Expect(",")
		return p.checkedCall(field, []*Node{p.Expression()})
	case name.Is("count_if"):
		return apply(Summary, "count", name.Pos, onlyWhere(p.Expression(), apply(NumberLiteral, "1", name.Pos)))
	case name.Is("substring"):
		args := CommaList(p, p.Expression)
		if len(args) == 1 && p.Accept("from") {
			args = append(args, p.Expression())
			if p.Accept("for") {
				args = append(args, p.Expression())
			}
		}
		return p.checkedCall(name, args)
	default:
		return nil
	}
}

// trim = [["leading" | "trailing" | "both"] [characters] "from"] text | text "," characters.
func (p *Parser) trim(name Token) *Node {
	if p.At("leading", "trailing", "both") && !p.Peek(1).Is(")") && !p.Peek(1).Is(",") {
		sides := map[string]string{"leading": "ltrim", "trailing": "rtrim", "both": "trim"}
		name.Text = sides[strings.ToLower(p.Take().Text)]
	}
	var args []*Node
	if !p.At("from") {
		args = CommaList(p, p.Expression)
	}
	if p.Accept("from") {
		args = slices.Insert(args, 0, p.Expression())
	}
	return p.checkedCall(name, args)
}

func onlyWhere(condition, value *Node) *Node {
	return apply(Case, "", condition.Pos, condition, value, &Node{Op: NullLiteral})
}

// filtered = ["filter" "(" "where" expression ")"], after an aggregate. It makes the argument null where the
// condition fails, and aggregates skip nulls.
func (p *Parser) filtered(n *Node) *Node {
	if p.Accept("filter", "(", "where") {
		if len(n.Args) == 0 {
			n.Args = []*Node{apply(NumberLiteral, "1", p.Peek(0).Pos)}
		}
		n.Args[0] = onlyWhere(p.Expression(), n.Args[0])
		p.Expect(")")
	}
	return cmp.Or(p.Grammar.Over(n), n)
}

// refuseQuotedColumn refuses a test such as "k" = 'a'. In SQL that names a column, but here it would compare two
// strings, with the same outcome for every row.
func (c *Compiler) refuseQuotedColumn(n *Node) {
	if !slices.Contains([]Op{Comparison, IsNull, Between, In, Like}, n.Op) || n.Find(Column) != nil {
		return
	}
	for _, arg := range n.Args {
		pos := arg.Pos
		quoted := arg.Op == StringLiteral && pos.Source != nil && strings.HasPrefix(pos.Source.Text[pos.Offset:], `"`)
		if quoted && c.schema.Index(arg.Text) >= 0 {
			c.Failf(arg, "%q is text here, so this tests no column; a column's name goes bare or in backticks", arg.Text)
		}
	}
}
