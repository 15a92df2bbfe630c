package expr

import (
	"strconv"
	"strings"

	"orbpipe/ops/internal/query/timetext"
	"orbpipe/pipe"
)

// literal = "null" | "true" | "false" | string | time | ("timestamp" | "time" | "date") string
// | number ["d"] | interval | multiple. It gives nil where none comes next.
func (p *Parser) literal() *Node {
	token, second := p.Peek(0), p.Peek(1)
	switch {
	case p.Accept("null"):
		return &Node{Op: NullLiteral}
	case p.At("true", "false"):
		return &Node{Op: BooleanLiteral, Text: strings.ToLower(p.Take().Text)}
	case token.Kind == StringToken:
		return &Node{Op: StringLiteral, Text: p.Take().Text}
	case p.At("timestamp", "time", "date") && second.Kind == StringToken:
		p.Take()
		return p.time()
	case token.Kind == TimeToken:
		return p.time()
	case p.At("interval") && (second.Kind == StringToken || second.Kind == NumberToken):
		return p.interval().node(token.Pos)
	case p.At("interval") && second.Is("("):
		return p.multiple()
	case token.Kind != NumberToken:
		return nil
	case second.isUnit() && !second.Is("d"):
		return p.quantity().node(token.Pos)
	default:
		return p.number()
	}
}

func (p *Parser) number() *Node {
	token := p.Take()
	n := &Node{Op: NumberLiteral, Text: token.Text}
	if _, ok := pipe.ParseNumber([]byte(token.Text)); !ok {
		p.Failf(token.Pos, "this number is too large")
	}
	if suffix := p.Peek(0); suffix.Kind == WordToken && suffix.Pos.Offset == token.end {
		n.Text += "d"
		if !p.Accept("d") {
			p.Failf(token.Pos, "%s%s is not a number; a column of that name needs backticks", token.Text, suffix.Text)
		}
	}
	return n
}

func (p *Parser) time() *Node {
	token := p.Take()
	t, err := timetext.Parse(token.Text)
	if err != nil {
		p.Failf(token.Pos, "%s is not a time: %w", token, err)
	}
	return &Node{Op: TimeLiteral, Text: t.String()}
}

// Count reads a whole number above zero. What describes it in the error.
func (p *Parser) Count(what string) int {
	n, err := strconv.Atoi(p.Peek(0).Text)
	if p.Peek(0).Kind != NumberToken || err != nil || n < 1 {
		p.Expected(what + " of 1 or more")
	}
	p.Take()
	return n
}
