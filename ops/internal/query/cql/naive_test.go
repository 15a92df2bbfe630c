package cql_test

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
)

// The naive evaluator follows the definitions of CQL (Arasu, Babu and Widom, 2006), and shares no
// code with the engine. A random query is made together with its meaning: a function that computes
// from scratch what the query holds at one instant. Every table has the two columns x and y.

type tuple [2]float64 // NaN is null

func (t tuple) String() string {
	cell := func(v float64) string {
		if math.IsNaN(v) {
			return ""
		}
		return strconv.FormatFloat(math.Round(v*1e6)/1e6+0, 'f', -1, 64)
	}
	return cell(t[0]) + "," + cell(t[1])
}

// model is a query. For a stream, at gives the tuples stamped t; for a relation, its contents at t.
type model struct {
	text    string
	stream  bool
	ordered bool // at gives tuples in an order that the language defines
	at      func(t int) []tuple
}

// remembered saves each instant's result, which only spares nested queries exponential time.
func remembered(m model) model {
	compute, known := m.at, map[int][]tuple{}
	m.at = func(t int) []tuple {
		if _, ok := known[t]; !ok && t >= 0 {
			known[t] = slices.Clip(compute(t))
		}
		return known[t]
	}
	return m
}

// between gives a stream's tuples after one instant and up to another.
func (m model) between(after, upTo int) (all []tuple) {
	for t := after + 1; t <= upTo; t++ {
		all = append(all, m.at(t)...)
	}
	return all
}

// contents takes a stream as an unbounded relation.
func (m model) contents(t int) []tuple {
	if m.stream {
		return m.between(-1, t)
	}
	return m.at(t)
}

// derived makes the model of a function of contents. If that only ever grows, its stream is what it gains.
func derived(text string, stream bool, contents func(t int) []tuple) model {
	m := remembered(model{text: text, at: contents})
	if !stream {
		return m
	}
	return remembered(model{text: text, stream: true, at: func(t int) []tuple { return minus(m.at(t), m.at(t-1)) }})
}

func counts(tuples []tuple) map[string]int {
	n := map[string]int{}
	for _, t := range tuples {
		n[t.String()]++
	}
	return n
}

func keep(tuples []tuple, wanted func(tuple) bool) (kept []tuple) {
	for _, t := range tuples {
		if wanted(t) {
			kept = append(kept, t)
		}
	}
	return kept
}

func minus(a, b []tuple) []tuple {
	n := counts(b)
	return keep(a, func(t tuple) bool { n[t.String()]--; return n[t.String()] < 0 })
}

func distinct(a []tuple) []tuple {
	n := map[string]int{}
	return keep(a, func(t tuple) bool { n[t.String()]++; return n[t.String()] == 1 })
}

func same(a, b float64) bool { return a == b || math.IsNaN(a) && math.IsNaN(b) }

type generator struct {
	*rand.Rand
	inputs []model
}

func pick[T any](g generator, choices ...T) T { return choices[g.IntN(len(choices))] }

func (g generator) query(depth int) model {
	if depth == 0 {
		return pick(g, g.inputs...)
	}
	return pick(g, g.selection, g.selection, g.join, g.outerJoin, g.membership, g.ranks, g.grouping,
		g.grouping, g.setOperation, g.toStream)(depth - 1)
}

// side gives an entry of a from clause, with a window on most streams.
func (g generator) side(depth int) model {
	m := g.query(g.IntN(depth + 1))
	text := m.text
	if len(text) > 1 {
		text = "(" + text + ")"
	}
	n, slide := 1+g.IntN(12), 1+g.IntN(5)
	window := model{ordered: m.ordered}
	switch kind := g.IntN(7); {
	case !m.stream || kind == 0:
		m.text = text
		return m
	case kind == 1 && m.ordered:
		window.text, window.at = fmt.Sprintf("[rows %d]", n), func(t int) []tuple {
			all := m.contents(t)
			return all[max(0, len(all)-n):]
		}
	case kind == 2 && m.ordered:
		column := g.IntN(2)
		window.text, window.at = fmt.Sprintf("[partition by %c rows %d]", "xy"[column], slide), func(t int) []tuple {
			all, i := m.contents(t), 0
			return keep(all, func(a tuple) bool {
				i++
				return len(keep(all[i:], func(b tuple) bool { return same(a[column], b[column]) })) < slide
			})
		}
	case kind == 4 && m.ordered:
		window.text, window.at = fmt.Sprintf("[rows %d slide %d]", n, slide), func(t int) []tuple {
			all := m.contents(t)
			end := len(all) / slide * slide
			return all[max(0, end-n):end]
		}
	case kind == 3:
		window.text, window.at = fmt.Sprintf("[range %d slide %d]", n, slide), func(t int) []tuple {
			return m.between(t/slide*slide-n, t/slide*slide)
		}
	default:
		window.text, window.at = fmt.Sprintf("[range %d seconds]", n), func(t int) []tuple { return m.between(t-n, t) }
	}
	window.text = text + " " + window.text
	return remembered(window)
}

type condition struct {
	text  string
	holds func(tuple) bool
}

// condition is over two cells, of which a comparison with NaN is false, as an unknown one is dropped.
func (g generator) condition(x, y string) condition {
	n := float64(g.IntN(6))
	return pick(g,
		condition{"true", func(tuple) bool { return true }},
		condition{fmt.Sprint(y, " > ", n), func(t tuple) bool { return t[1] > n }},
		condition{fmt.Sprint("not ", x, " >= ", y), func(t tuple) bool { return t[0] < t[1] }},
		condition{fmt.Sprint(x, " is null or ", y, " <= ", n), func(t tuple) bool { return math.IsNaN(t[0]) || t[1] <= n }},
		condition{fmt.Sprint(x, " + 1 = ", y), func(t tuple) bool { return t[0]+1 == t[1] }},
		condition{fmt.Sprint(x, " = ", y), func(t tuple) bool { return t[0] == t[1] }},
	)
}

func (g generator) selection(depth int) model {
	from, where, unique, halved := g.side(depth), g.condition("x", "y"), g.IntN(3) == 0, g.IntN(2) == 0
	text := "x, y"
	if halved {
		text = "y as x, floor(x / 2) as y"
	}
	if unique {
		text = "distinct " + text
	}
	return derived(fmt.Sprintf("select %s from %s where %s", text, from.text, where.text), from.stream,
		func(t int) []tuple {
			rows := keep(from.contents(t), where.holds)
			for i := 0; halved && i < len(rows); i++ {
				rows[i] = tuple{rows[i][1], math.Floor(rows[i][0] / 2)}
			}
			if unique {
				return distinct(rows)
			}
			return rows
		})
}

func (g generator) join(depth int) model {
	left, right := g.side(depth), g.side(min(depth, 1))
	on, where := g.condition("l.x", "r.x"), g.condition("l.y", "r.y")
	text := fmt.Sprintf("select l.x as x, r.y as y from %s as l join %s r on %s where (%s) and l.y < 3", left.text,
		right.text, on.text, where.text)
	return derived(text, left.stream && right.stream, func(t int) (rows []tuple) {
		others := right.contents(t)
		for _, l := range left.contents(t) {
			for _, r := range others {
				if on.holds(tuple{l[0], r[0]}) && where.holds(tuple{l[1], r[1]}) && l[1] < 3 {
					rows = append(rows, tuple{l[0], r[1]})
				}
			}
			if len(rows) > 2000 {
				panic(errTooLarge)
			}
		}
		return rows
	})
}

func (g generator) outerJoin(depth int) model {
	left, right, on := g.side(depth), g.side(min(depth, 1)), g.condition("l.x", "r.x")
	kind, null := pick(g, "left", "right", "full", "semi", "anti"), math.NaN()
	pairs := kind != "semi" && kind != "anti"
	text := fmt.Sprintf("select l.x as x, %s.y as y from %s l %s join %s r on %s",
		map[bool]string{true: "r", false: "l"}[pairs], left.text, kind, right.text, on.text)
	return derived(text, false, func(t int) (rows []tuple) {
		lefts, rights := left.contents(t), right.contents(t)
		if len(lefts)*len(rights) > 2000 {
			panic(errTooLarge)
		}
		for _, l := range lefts {
			matches := keep(rights, func(r tuple) bool { return on.holds(tuple{l[0], r[0]}) })
			for i := 0; pairs && i < len(matches); i++ {
				rows = append(rows, tuple{l[0], matches[i][1]})
			}
			if alone := len(matches) == 0; kind == "semi" && !alone || kind == "anti" && alone {
				rows = append(rows, l)
			} else if alone && (kind == "left" || kind == "full") {
				rows = append(rows, tuple{l[0], null})
			}
		}
		for _, r := range rights {
			matched := slices.ContainsFunc(lefts, func(l tuple) bool { return on.holds(tuple{l[0], r[0]}) })
			if !matched && (kind == "right" || kind == "full") {
				rows = append(rows, tuple{null, r[1]})
			}
		}
		return rows
	})
}

func (g generator) membership(depth int) model {
	from, among := g.side(depth), g.side(min(depth, 1))
	text := fmt.Sprintf("select x, y from %s where x not in (select y from %s)", from.text, among.text)
	return derived(text, false, func(t int) []tuple {
		return keep(from.contents(t), func(a tuple) bool {
			return !slices.ContainsFunc(among.contents(t), func(b tuple) bool { return a[0] == b[1] || math.IsNaN(a[0]+b[1]) })
		})
	})
}

// ranks gives order by with a limit, a window function, or an as-of join.
func (g generator) ranks(depth int) model {
	from, limit := g.side(depth), 1+g.IntN(4)
	ascending := func(a, b tuple) int { return cmp.Or(cmp.Compare(a[1], b[1]), cmp.Compare(a[0], b[0])) } // NaN is least
	sorted := func(t int) []tuple { return slices.SortedFunc(slices.Values(from.contents(t)), ascending) }
	const order = "order by y nulls first, x nulls first"
	switch g.IntN(3) {
	case 0:
		text := fmt.Sprintf("(select x, y from %s %s limit %d)", from.text, order, limit)
		return derived(text, false, func(t int) []tuple { return sorted(t)[:min(limit, len(from.contents(t)))] })
	case 1:
		return derived(fmt.Sprintf("select x, lag(y) over (%s) as y from %s", order, from.text), false, func(t int) []tuple {
			rows, previous := sorted(t), math.NaN()
			for i := range rows {
				rows[i][1], previous = previous, rows[i][1]
			}
			return rows
		})
	}
	left := g.side(min(depth, 1))
	text := fmt.Sprintf("select l.y as x, r.y as y from %s l asof join %s r on l.x = r.x and l.y > r.y",
		left.text, from.text)
	return derived(text, false, func(t int) (rows []tuple) {
		for _, l := range left.contents(t) {
			if below := keep(sorted(t), func(r tuple) bool { return l[0] == r[0] && l[1] > r[1] }); len(below) > 0 {
				rows = append(rows, tuple{l[1], below[len(below)-1][1]})
			}
		}
		return rows
	})
}

var errTooLarge = errors.New("too large for the naive evaluator")

type summary struct {
	text string
	of   func(values []float64) float64 // of at least one, without nulls
	none float64
}

func sum(values []float64) (total float64) {
	for _, v := range values {
		total += v
	}
	return total
}

func quantile(p float64) func([]float64) float64 {
	return func(values []float64) float64 {
		sorted, rank := slices.Sorted(slices.Values(values)), p*float64(len(values)-1)
		low, high := sorted[int(math.Floor(rank))], sorted[int(math.Ceil(rank))]
		return low + (high-low)*(rank-math.Floor(rank))
	}
}

func (g generator) summary(ordered bool) summary {
	null := math.NaN()
	mean := func(v []float64) float64 { return sum(v) / float64(len(v)) }
	choices := []summary{
		{"count(y)", func(v []float64) float64 { return float64(len(v)) }, 0},
		{"count(distinct y)", func(v []float64) float64 {
			return float64(len(slices.Compact(slices.Sorted(slices.Values(v)))))
		}, 0},
		{"sum(y)", sum, null},
		{"floor(avg(y * 4))", func(v []float64) float64 { return math.Floor(4 * sum(v) / float64(len(v))) }, null},
		{"min(y)", slices.Min[[]float64], null},
		{"max(y)", slices.Max[[]float64], null},
		{"median(y)", quantile(0.5), null},
		{"percentile(y, 25)", quantile(0.25), null},
		{"floor(stddev(y) * 3.1415926)", func(v []float64) (squares float64) {
			for _, value := range v {
				squares += (value - mean(v)) * (value - mean(v))
			}
			return math.Floor(math.Sqrt(squares/float64(len(v)-1)) * 3.1415926)
		}, null},
	}
	if ordered {
		choices = append(choices, summary{"first(y)", func(v []float64) float64 { return v[0] }, null},
			summary{"last(y)", func(v []float64) float64 { return v[len(v)-1] }, null})
	}
	return pick(g, choices...)
}

func (g generator) grouping(depth int) model {
	from, where, least, shape := g.side(depth), g.condition("x", "y"), g.IntN(3), g.IntN(3)
	// Which of two equal rows leaves is not defined.
	f := g.summary(from.ordered && !strings.Contains(from.text, "partition by y"))
	first, by := [...]string{"x", "count(*)", "count(*)"}[shape], [...]string{"group by x", "group by x", ""}[shape]
	text := fmt.Sprintf("select %s as x, %s as y from %s where %s %s having count(*) > %d", first, f.text, from.text,
		where.text, by, least)
	return derived(text, false, func(t int) (rows []tuple) {
		for rest := keep(from.contents(t), where.holds); len(rest) > 0; {
			key := rest[0][0]
			group := keep(rest, func(a tuple) bool { return by == "" || same(a[0], key) })
			rest = keep(rest, func(a tuple) bool { return by != "" && !same(a[0], key) })
			row := tuple{key, f.over(group)}
			if shape > 0 {
				row[0] = float64(len(group))
			}
			if len(group) > least {
				rows = append(rows, row)
			}
		}
		return rows
	})
}

func (f summary) over(group []tuple) float64 {
	var values []float64
	for _, a := range keep(group, func(a tuple) bool { return !math.IsNaN(a[1]) }) {
		values = append(values, a[1])
	}
	if len(values) == 0 {
		return f.none
	}
	return f.of(values)
}

// operand gives a query of exactly the two columns, without the timestamp that an input has.
func (g generator) operand(depth int) model {
	m := g.side(depth)
	m.text = "select x, y from " + m.text
	return m
}

func (g generator) setOperation(depth int) model {
	a, b, word := g.operand(depth), g.operand(depth),
		pick(g, "union", "union distinct", "except", "except distinct", "intersect")
	stream := a.stream && b.stream && !strings.HasPrefix(word, "except")
	return derived(a.text+" "+word+" "+b.text, stream, func(t int) []tuple {
		left, right := a.contents(t), b.contents(t)
		switch word {
		case "union":
			return slices.Concat(left, right)
		case "union distinct":
			return distinct(slices.Concat(left, right))
		case "except":
			return minus(left, right)
		case "except distinct":
			return minus(distinct(left), right)
		default:
			return minus(left, minus(left, right))
		}
	})
}

func (g generator) toStream(depth int) model {
	of, word := pick(g, g.operand, g.grouping)(depth), pick(g, "istream", "dstream")
	return remembered(model{text: word + "(" + of.text + ")", stream: true, at: func(t int) []tuple {
		if word == "istream" {
			return minus(of.contents(t), of.contents(t-1))
		}
		return minus(of.contents(t-1), of.contents(t))
	}})
}
