package cql

import (
	"cmp"
	"strings"
	"time"

	"orbpipe/ops/internal/query/expr"
	"orbpipe/ops/internal/query/relational"
)

// maxSources bounds the number of inputs of a join, and the subqueries and the different overs of a select.
const maxSources = 32

// sources = source {"," source | "cross" "join" source | ["natural"] kind "join" source [condition]}.
func (p *parser) sources() []Source {
	from, listed := []Source{p.source(Source{})}, false
	for {
		switch pos := p.Peek(0).Pos; {
		case len(from) > maxSources:
			p.Failf(pos, "a join can have at most %d sides", maxSources)
			return from
		case p.Accept(","):
			from, listed = append(from, p.source(Source{})), true
		case p.Accept("cross", "join"):
			from = append(from, p.source(Source{}))
		case p.At(joinWords...):
			s := p.source(p.joinKind())
			if listed && s.Join.Preserves(1) {
				p.Failf(pos, "tools differ on what a %s takes in after a comma; write cross join for the comma", s.Join)
			}
			from = append(from, p.joinCondition(s))
		default:
			return from
		}
	}
}

var joinWords = strings.Fields("join natural inner left right full outer semi anti asof")

// kind = ["asof"] ["inner" | "left" ["outer"]] | ("right" | "full") ["outer"] | ["left"] ("semi" | "anti").
func (p *parser) joinKind() Source {
	pos := p.Peek(0).Pos
	s := Source{Natural: p.Accept("natural"), AsOf: p.Accept("asof")}
	switch {
	case p.Accept("semi"), p.Accept("left", "semi"):
		s.Join = relational.Semi
	case p.Accept("anti"), p.Accept("left", "anti"):
		s.Join = relational.Anti
	case p.Accept("left", "outer"), p.Accept("left"):
		s.Join = relational.Left
	case p.Accept("right", "outer"), p.Accept("right"):
		s.Join = relational.Right
	case p.Accept("full", "outer"), p.Accept("full"):
		s.Join = relational.Full
	case p.At("outer"):
		p.Failf(pos, "say which rows to keep: write left join, right join or full join")
	default:
		p.Accept("inner")
	}
	s.AsOf = s.AsOf || p.Accept("asof")
	if s.AsOf && (s.Join > relational.Left || s.Natural) {
		p.Failf(pos, "there are only asof join and asof left join")
	}
	p.Expect("join")
	return s
}

// condition = "on" expression | "using" "(" column {"," column} ")".
func (p *parser) joinCondition(s Source) Source {
	switch {
	case s.Natural:
	case p.Accept("using"):
		p.Expect("(")
		s.Using = expr.CommaList(p.Parser, func() *expr.Node {
			name := p.Name("a column")
			return &expr.Node{Op: expr.Column, Text: name.Text, Pos: name.Pos}
		})
		p.Expect(")")
	case p.Accept("on"):
		s.On = p.Expression()
	case !s.AsOf:
		p.Expected(`"on" or "using"`)
	}
	return s
}

// notAliases lists the words that some dialect of SQL gives a meaning after a table. Only after "as" are they aliases.
var notAliases = append(strings.Fields(`cross on using group order limit offset fetch qualify window union except
	intersect minus lateral apply positional paste straight_join any all some array global match_condition
	match_recognize pivot unpivot sample tablesample final prewhere for into with`), joinWords...)

// source = (name | "(" query ")" | a query that starts with istream, dstream or rstream) [window] [alias], or with the
// alias first.
func (p *parser) source(s Source) Source {
	switch {
	case p.At("(", "istream", "dstream", "rstream"):
		s.Query = p.operand()
	case p.At("lateral") && p.Peek(1).Is("("):
		p.Failf(p.Peek(0).Pos, "there is no lateral; use asof join, exists (…) or row_number() over (…)")
		s.Query = new(Query)
	default:
		name := p.Name("the name of an input")
		s.Query, s.Alias = p.named(name), name.Text
	}
	s.Window = p.window()
	s.Alias = cmp.Or(s.Alias, s.Query.Name)
	if p.Accept("as") || p.AtName() && !p.At(notAliases...) {
		s.Alias = p.Name("an alias").Text
	}
	if s.Window == nil {
		s.Window = p.window()
	}
	return s
}

// window = "[" ["partition" "by" expression {"," expression}] extent "]". It returns nil if no window comes next.
func (p *parser) window() *Window {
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
func (p *parser) extent(w *Window) {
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
func (p *parser) acceptSlide() bool { return p.Accept("slide") || p.Accept(",", "slide") }

func (p *parser) length() time.Duration {
	pos := p.Peek(0).Pos
	length := p.Interval()
	if length <= 0 {
		p.Failf(pos, "this must be longer than zero; [now] holds one instant")
	}
	return length
}
