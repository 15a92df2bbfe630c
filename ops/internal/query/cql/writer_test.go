package cql_test

import (
	"fmt"
	"strings"
)

// writer makes random queries of two columns, x and y, over the inputs a, b and c. Where the dialects differ it writes
// ‹CQL¦SQLite›. No result depends on an order that SQL leaves open.
type writer struct {
	generator
	timed   [3]bool
	leaves  int // how many more subqueries it may write
	aliases int
}

const inCQL, inSQLite = 0, 1

func dialect(text string, which int) string {
	var kept strings.Builder
	unwanted := 0 // how many of the open choices are in the other dialect's part
	for _, r := range text {
		switch r {
		case '‹':
			unwanted += which
		case '¦':
			unwanted += 1 - 2*which
		case '›':
			unwanted -= 1 - which
		default:
			if unwanted == 0 {
				kept.WriteRune(r)
			}
		}
	}
	return kept.String()
}

func (w *writer) one(choices ...string) string { return pick(w.generator, choices...) }

func (w *writer) alias() string {
	w.aliases++
	return fmt.Sprint("t", w.aliases)
}

func (w *writer) query(depth int) string {
	return pick(w.generator, w.selection, w.selection, w.join, w.join, w.join, w.using, w.asOf, w.grouping, w.over,
		w.limited, w.setOperation)(depth - 1)
}

// source gives an entry of a from clause, without its alias.
func (w *writer) source(depth int) string {
	if w.leaves--; depth > 0 && w.leaves > 0 && w.IntN(3) > 0 {
		return "(" + w.query(depth) + ")"
	}
	name, rows := w.one("a", "b", "c"), 1+w.IntN(4)
	switch w.IntN(10) {
	case 0:
		return fmt.Sprintf("‹%s [rows %d]¦(select * from %[1]s order by rowid desc limit %[2]d)›", name, rows)
	case 1:
		return fmt.Sprintf("‹%s [partition by x rows %d]¦(select * from (select *, row_number() over "+
			"(partition by x order by rowid desc) age from %[1]s) where age <= %[2]d)›", name, rows)
	default:
		return name
	}
}

func (w *writer) value(tables ...string) string {
	column := func() string { return w.one(tables...) + w.one(".x", ".y") }
	return w.one(column(), column(), column(), column(), column()+" + 1",
		"coalesce("+column()+", 2)", column()+" * "+column())
}

func (w *writer) simple(tables ...string) string {
	a, b := w.value(tables...), w.value(tables...)
	return w.one(a+w.one(" = ", " <> ", " < ", " >= ")+w.one(b, "1", "2"), a+" is null", a+" is not null",
		a+w.one(" in", " not in")+w.one(" (1, 2)", " (0, null)"), "("+a+" = 1 or "+b+" > 1)", "1 = 1")
}

// nested gives a condition with a subquery.
func (w *writer) nested(depth int, tables ...string) string {
	t, from := w.alias(), w.source(depth)
	tie := w.one(w.value(t)+" = "+w.value(tables...), w.value(t)+" < "+w.value(tables...), w.simple(t))
	rest := fmt.Sprintf(" from %s %s%s)", from, t, w.one("", "", " where "+w.simple(t), " where "+tie))
	switch w.IntN(6) {
	case 0:
		return w.one("", "not ") + "exists (select " + w.one("*", "1") + fmt.Sprintf(" from %s %s where %s)", from, t, tie)
	case 1:
		where := w.one("", " where "+t+".x = "+w.value(tables...))
		return fmt.Sprintf("%s %s (select %s from %s %s%s)", w.value(tables...), w.one("=", "<", ">="),
			w.summary(t), from, t, where)
	default:
		return w.one(w.value(tables...), w.value(tables...), "1") + w.one(" in", " not in") + " (select " + w.value(t) + rest
	}
}

func (w *writer) where(depth int, tables ...string) string {
	switch kind := w.IntN(8); {
	case kind < 3:
		return ""
	case kind < 5 || w.leaves <= 0:
		return " where " + w.simple(tables...)
	case kind < 7:
		return " where " + w.nested(depth, tables...) + w.one("", " and "+w.simple(tables...))
	default:
		return " where " + fmt.Sprintf(w.one("%s or %s", "not (%s and %s)", "(%s) is null and %s"),
			w.nested(depth, tables...), w.simple(tables...))
	}
}

func (w *writer) list(tables ...string) string {
	return "select " + w.one("", "", "", "distinct ") + w.value(tables...) + " as x, " + w.value(tables...) + " as y"
}

func (w *writer) selection(depth int) string {
	t, from := w.alias(), w.source(depth)
	list := w.list(t)
	if w.IntN(4) == 0 {
		list = fmt.Sprintf("select %s.x as x, cast(%s as integer) as y", t, w.nested(depth, t))
	}
	return fmt.Sprintf("%s from %s %s%s", list, from, t, w.where(depth, t))
}

func (w *writer) on(t string, earlier []string) string {
	equal := w.value(earlier...) + " = " + w.value(t)
	both := w.simple(append([]string{t}, earlier...)...)
	return w.one(equal, equal, equal+" and "+both, equal+" and "+w.simple(t), both)
}

func (w *writer) join(depth int) string {
	tables := []string{w.alias()}
	from, tests := w.source(depth)+" "+tables[0], ""
	for range pick(w.generator, 1, 1, 2) {
		t, source := w.alias(), w.source(depth)
		// SQLite has no semi or anti join, and its test in the where clause would see the nulls of a later outer join.
		kinds := []string{"join", "left join", "left outer join", "cross join", "semi join", "anti join",
			"right join", "full join"}
		if tests != "" {
			kinds = kinds[:len(kinds)-2]
		}
		switch kind, on := w.one(kinds...), w.on(t, tables); kind {
		case "semi join", "anti join":
			from += fmt.Sprintf("‹ %s %s %s on %s¦›", kind, source, t, on)
			tests += fmt.Sprintf(" and %sexists (select 1 from %s %s where %s)", map[string]string{"anti join": "not "}[kind],
				source, t, on)
		case "cross join":
			from, tables = from+" cross join "+source+" "+t, append(tables, t)
		default:
			from, tables = fmt.Sprintf("%s %s %s %s on %s", from, kind, source, t, on), append(tables, t)
		}
	}
	where := strings.TrimPrefix(w.where(depth, tables...), " where ")
	if where == "" {
		where = "1 = 1"
	}
	return fmt.Sprintf("%s from %s where (%s)‹¦%s›", w.list(tables...), from, where, tests)
}

func (w *writer) using(depth int) string {
	tables := []string{w.alias()}
	from := w.source(depth) + " " + tables[0]
	for range pick(w.generator, 1, 1, 2) {
		t := w.alias()
		from += fmt.Sprintf(" %s join %s %s using (x)", w.one("inner", "left", "right", "full"), w.source(depth), t)
		tables = append(tables, t)
	}
	return fmt.Sprintf("select x, %s as y from %s%s", w.value(tables...), from,
		w.one("", " where x > 0", " where x is null"))
}

func (w *writer) asOf(depth int) string {
	l, r, outer, symbol := w.alias(), w.alias(), w.one("", "left "), w.one(">=", ">=", ">", "<=", "<")
	left, right, column, picked, newest := w.source(depth), w.source(depth), "y", "y", ""
	if a, b := w.IntN(3), w.IntN(3); w.timed[a] && w.timed[b] && w.IntN(2) == 0 {
		left, right, column, picked, newest = string(rune('a'+a)), string(rune('a'+b)), "ts", w.one("x", "y"), ", rowid desc"
	}
	on := w.one("", l+".x = "+r+".x and ") + fmt.Sprintf("%s.%s %s %s.%[2]s", l, column, symbol, r)
	order := map[byte]string{'>': " desc"}[symbol[0]]
	rows := fmt.Sprintf("from %s %s where %s", right, r, on)
	return fmt.Sprintf("select %s.y as x, ‹%s.%s¦(select %[2]s.%[3]s %s order by %[2]s.%[5]s%s%s limit 1)› "+
		"as y from %s %[1]s ‹asof %[9]sjoin %s %[2]s on %[11]s¦where %t or exists (select 1 %[4]s)›",
		l, r, picked, rows, column, order, newest, left, outer, right, on, outer != "")
}

func (w *writer) summary(t string) string {
	y := w.value(t)
	return w.one("count(*)", "count("+y+")", "count(distinct "+y+")", "sum("+y+")", "min("+y+")", "max("+y+")",
		"count(*) + coalesce(max("+y+"), 7)", "sum("+y+") filter (where "+w.simple(t)+")")
}

func (w *writer) grouping(depth int) string {
	t, from := w.alias(), w.source(depth)
	rest := fmt.Sprintf(" from %s %s%s", from, t, w.where(depth, t))
	having := w.one("", "", " having count(*) <> 1")
	switch other := w.alias(); w.IntN(6) {
	case 0, 1:
		return fmt.Sprintf("select %s as x, %s as y%s%s", w.summary(t), w.summary(t), rest, having)
	case 2:
		return fmt.Sprintf("select %s.x as x, rank() over (order by %s‹¦ nulls last›) as y%s group by %[1]s.x%[4]s",
			t, w.summary(t), rest, having)
	case 3:
		having = fmt.Sprintf(" having %s in (select %s.y from %s %[2]s%[4]s)", w.summary(t), other, w.source(depth),
			w.one("", " where "+other+".x = "+t+".x"))
	}
	return fmt.Sprintf("select %s%s.x as x, %s as y%s group by %[2]s.x%[5]s",
		w.one("", "", "distinct "), t, w.summary(t), rest, having)
}

func (w *writer) direction() string {
	return w.one("", " desc") + w.one("‹¦ nulls last›", "‹¦ nulls last›", " nulls last", " nulls first")
}

func (w *writer) over(depth int) string {
	t, from := w.alias(), w.source(depth)
	partition, some := w.one("", "partition by "+t+".x "), "order by "+w.value(t)+w.direction()
	// Rows that tie in this order are equal.
	total := fmt.Sprintf("order by %s.y%s, %[1]s.x%[3]s", t, w.direction(), w.direction())
	if input := w.IntN(6); input < 3 {
		from, total = string(rune('a'+input)), "‹¦order by "+t+".rowid›"
		if w.timed[input] && w.IntN(2) == 0 {
			total = "order by " + t + ".ts‹¦, " + t + ".rowid›"
		}
	}
	y := w.value(t)
	summary := w.one("count(*)", "count("+y+")", "sum("+y+")", "min("+y+")", "max("+y+")")
	frame := w.one(" rows 1 preceding", " rows between 1 preceding and 2 following", " rows unbounded preceding",
		" rows between 1 following and unbounded following", " rows between 3 preceding and 2 preceding")
	call := w.one("row_number()", "lag("+y+")", "lag("+y+", 2, -5)", "lead("+y+")",
		"lag("+y+", 0)", "ntile(3)")
	call += " over (" + partition + total + ")"
	call = w.one(call, call, call, call,
		"cast(100.5 * "+w.one("percent_rank()", "cume_dist()")+" over ("+partition+some+") as integer)",
		w.one("rank()", "dense_rank()", summary)+" over ("+partition+some+")",
		summary+" over ("+partition+w.one("", some+" range between current row and unbounded following")+")",
		w.one(summary, "first_value("+y+")", "last_value("+y+")")+" over ("+partition+total+frame+")")
	rest := fmt.Sprintf(" from %s %s%s", from, t, w.one("", " where "+w.simple(t)))
	if w.IntN(4) == 0 {
		return fmt.Sprintf("‹select %s.y as x, %s as y%s qualify %[2]s <= 2¦"+
			"select * from (select %[1]s.y as x, %[2]s as y%[3]s) where y <= 2›", t, call, rest)
	}
	return fmt.Sprintf("select %s.y as x, %s as y%s", t, call, rest)
}

// ordering orders by all columns, and perhaps first by something else.
func (w *writer) ordering() string {
	return " order by " + w.one("", "", "x - y"+w.direction()+", ") + w.one("y", "2") + w.direction() + ", x" + w.direction() +
		w.one("", " limit 0", " limit 1", " limit 3", " limit 3", " limit 2 offset 1", " limit 2 offset 3")
}

func (w *writer) limited(depth int) string {
	return "select x, y from " + w.source(depth) + " " + w.alias() + w.ordering()
}

func (w *writer) setOperation(depth int) string {
	operand := func() string { return "select x, y from " + w.source(depth) + " " + w.alias() }
	word := func() string { return w.one(" union all ", " union‹ distinct¦› ", " except‹ distinct¦› ") }
	// SQLite gives intersect no precedence, so it can come only first.
	text := operand() + w.one(word(), word(), " intersect‹ distinct¦› ") + operand()
	for range pick(w.generator, 0, 0, 1, 3) {
		text += word() + operand()
	}
	return text
}
