package expr

import (
	"math"
	"math/big"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"orbpipe/ops/internal/query/timetext"
	"orbpipe/pipe"
)

// interval is a number of calendar months, and a fixed length of time besides.
type interval struct {
	months int
	length time.Duration
}

const (
	mostYears     = 200
	noFixedLength = "months and years have no fixed length, so they can only be added to a time; write days here"
)

var monthsIn = map[string]int{
	"mon": 1, "mons": 1, "month": 1, "months": 1, "quarter": 3, "quarters": 3, "year": 12, "years": 12,
}

// unitOf gives the length of a unit of time, or zero.
func unitOf(word string) time.Duration {
	unit, _ := timetext.Unit(strings.ToLower(word))
	return unit
}

func (t Token) isUnit() bool {
	return t.Kind == WordToken && (unitOf(t.Text) != 0 || monthsIn[strings.ToLower(t.Text)] != 0)
}

// Interval reads an interval without months or years.
func (p *Parser) Interval() time.Duration { return p.fixed(p.interval) }

// Duration reads: number [unit], without months or years. A bare number is of seconds.
func (p *Parser) Duration() time.Duration { return p.fixed(p.quantity) }

func (p *Parser) fixed(rule func() interval) time.Duration {
	pos := p.Peek(0).Pos
	read := rule()
	if read.months != 0 {
		p.Failf(pos, noFixedLength)
	} else if read.length < 0 {
		p.Failf(pos, "this duration must not be negative")
	}
	return read.length
}

// quantity = number [unit].
func (p *Parser) quantity() (sum interval) {
	if p.Peek(0).Kind != NumberToken {
		p.Expected("a duration such as 60 seconds")
		return sum
	}
	token, unit := p.Take(), "second"
	if p.Peek(0).isUnit() {
		unit = p.Take().Text
	}
	p.add(&sum, token.Pos, token.Text, unit)
	return sum
}

// add adds a signed decimal number of units to an interval.
func (p *Parser) add(sum *interval, pos Pos, number, unit string) {
	const year = 366 * 24 * time.Hour
	rough, ok := pipe.ParseNumber([]byte(number))
	months, length := rough*float64(monthsIn[strings.ToLower(unit)]), unitOf(unit)
	switch {
	case !ok || math.Abs(float64(sum.months)+months) > mostYears*12 ||
		math.Abs(float64(sum.length)+rough*float64(length)) > float64(mostYears*year):
		p.Failf(pos, "this duration is longer than %d years", mostYears)
	case months != math.Trunc(months):
		p.Failf(pos, "this is not a whole number of months; write days")
	case rough != 0:
		exact, _ := new(big.Rat).SetString(number) // a float64 has too few digits for a long duration's nanoseconds
		exact.Mul(exact, big.NewRat(int64(length), 1)).Add(exact, big.NewRat(int64(sum.length), 1))
		nanoseconds, _ := strconv.ParseInt(exact.FloatString(0), 10, 64) // in range, as checked
		*sum = interval{sum.months + int(months), time.Duration(nanoseconds)}
	}
}

// interval = ["interval"] (quantity | string [unit ["to" unit]]).
func (p *Parser) interval() interval {
	p.Accept("interval")
	if p.Peek(0).Kind != StringToken {
		return p.quantity()
	}
	token := p.Take()
	if !p.Peek(0).isUnit() {
		return p.terms(token.Pos, token.Text)
	}
	first := p.Take().Text
	if !p.At("to") || !p.Peek(1).isUnit() {
		return p.terms(token.Pos, token.Text+" "+first)
	}
	p.Take()
	var sum interval
	p.addFields(&sum, token.Pos, strings.TrimSpace(token.Text), first, p.Take().Text)
	return sum
}

var (
	termPattern = regexp.MustCompile(`^(?:([+-]?\d+:\d+(:\d+\.?\d*)?)|` +
		`([+-]?(?:\d+\.?\d*|\.\d+)(?:e[+-]?\d+)?) *(\pL*))\s*`)
	fieldsPattern = regexp.MustCompile(`^([+-]?)(\d+(?:[-: ]\d+)*(?:\.\d+)?)$`)
)

// terms reads a text such as 90, 1 year 2 months, or -2 days 01:30:00.
func (p *Parser) terms(pos Pos, text string) (sum interval) {
	text = strings.ToLower(strings.TrimSpace(text))
	for rest := text; ; {
		term := termPattern.FindStringSubmatch(rest)
		switch {
		case term != nil && term[2] != "":
			p.addFields(&sum, pos, term[1], "hour", "second")
		case term != nil && term[1] != "":
			p.addFields(&sum, pos, term[1], "hour", "minute")
		case term != nil && term[4] == "" && term[0] == text:
			p.add(&sum, pos, term[3], "second")
		case term != nil && (Token{Kind: WordToken, Text: term[4]}).isUnit():
			p.add(&sum, pos, term[3], term[4])
		default:
			p.Failf(pos, "expected a duration such as '5 minutes'")
			return sum
		}
		if rest = rest[len(term[0]):]; rest == "" {
			return sum
		}
	}
}

// addFields adds a text with a number for each unit from first to last, as in '1-6' year to month.
func (p *Parser) addFields(sum *interval, pos Pos, text, first, last string) {
	units := []string{"year", "month", "day", "hour", "minute", "second"}
	from, to := slices.Index(units, strings.ToLower(first)), slices.Index(units, strings.ToLower(last))
	var numbers []string
	parts := fieldsPattern.FindStringSubmatch(text)
	if parts != nil {
		numbers = strings.FieldsFunc(parts[2], func(r rune) bool { return strings.ContainsRune("-: ", r) })
	}
	if from < 0 || to <= from || len(numbers) != to-from+1 {
		p.Failf(pos, "expected a number for each unit, as in '1-6' year to month or '2 01:30' day to minute")
		return
	}
	for i, number := range numbers {
		p.add(sum, pos, parts[1]+number, units[from+i])
	}
}

// multiple = "interval" "(" expression ")" unit.
func (p *Parser) multiple() *Node {
	p.Take()
	count := p.primary()
	if !p.Peek(0).isUnit() {
		p.Expected("a unit such as days")
	}
	var one interval
	p.add(&one, count.Pos, "1", p.Take().Text)
	return apply(Arithmetic, "*", count.Pos, count, one.node(count.Pos))
}

// node gives the interval as a tree, whose literals have no sign.
func (i interval) node(pos Pos) *Node {
	signed := func(negative bool, op Op, text string) *Node {
		if negative {
			return apply(Negate, "", pos, apply(op, text, pos))
		}
		return apply(op, text, pos)
	}
	months := signed(i.months < 0, MonthsLiteral, strconv.Itoa(max(i.months, -i.months)))
	length := signed(i.length < 0, DurationLiteral, Seconds(i.length.Abs()))
	switch {
	case i.months == 0:
		return length
	case i.length == 0:
		return months
	default:
		return apply(Arithmetic, "+", pos, months, length)
	}
}

// Seconds writes a duration as an exact number of seconds.
func Seconds(length time.Duration) string { return string(pipe.Seconds.Append(nil, pipe.Time(length))) }
