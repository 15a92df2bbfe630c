package expr

import (
	"math/big"
	"strconv"
	"strings"
	"time"

	"orbpipe/ops/internal/query/timetext"
	"orbpipe/pipe"
)

// literal = "null" | "true" | "false" | string | time | ("timestamp" | "time" | "date") string
// | number ["d"] | ["interval"] duration. It gives nil where none comes next.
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
		return durationNode(p.Interval())
	case token.Kind != NumberToken:
		return nil
	case second.isUnit() && !second.Is("d"):
		return durationNode(p.Duration())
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

// Interval reads: ["interval"] (string [unit] | duration), where the string holds a duration.
func (p *Parser) Interval() time.Duration {
	p.Accept("interval")
	if p.Peek(0).Kind != StringToken {
		return p.Duration()
	}
	token := p.Take()
	text := token.Text
	if p.Peek(0).isUnit() {
		text += " " + p.Take().Text
	}
	length, err := ParseWith(text, (*Parser).Duration)
	if err != nil {
		p.Failf(token.Pos, "expected a duration such as '5 minutes'")
	}
	return length
}

// Duration reads: number [unit]. A bare number is of seconds.
func (p *Parser) Duration() time.Duration {
	if p.Peek(0).Kind != NumberToken {
		p.Expected("a duration such as 60 seconds")
		return 0
	}
	token, unit := p.Take(), time.Second
	if p.Peek(0).isUnit() {
		unit = unitOf(p.Take().Text)
	}
	const longest = 200 * 366 * 24 * time.Hour
	rough, ok := pipe.ParseNumber([]byte(token.Text))
	if !ok || rough*float64(unit) > float64(longest) {
		p.Failf(token.Pos, "this duration is longer than 200 years")
		return 0
	}
	exact := new(big.Rat) // a float64 has too few digits for the nanoseconds of a long duration
	if rough > 0 {
		exact.SetString(token.Text)
	}
	exact.Mul(exact, big.NewRat(int64(unit), 1))
	nanoseconds, _ := strconv.ParseInt(exact.FloatString(0), 10, 64) // in range, as checked
	return time.Duration(nanoseconds)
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

func durationNode(length time.Duration) *Node {
	return &Node{Op: DurationLiteral, Text: Seconds(length)}
}

// Seconds writes a duration as an exact number of seconds.
func Seconds(length time.Duration) string { return string(pipe.Seconds.Append(nil, pipe.Time(length))) }

// unitOf gives the length of a unit of time, or zero.
func unitOf(word string) time.Duration {
	unit, _ := timetext.Unit(strings.ToLower(word))
	return unit
}

func (t Token) isUnit() bool { return t.Kind == WordToken && unitOf(t.Text) != 0 }
