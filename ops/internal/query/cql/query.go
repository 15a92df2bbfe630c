// Package cql parses the Continuous Query Language and plans it onto the relational operators. It touches no file.
package cql

import (
	"slices"
	"strings"
	"time"

	"orbpipe/ops/internal/query/expr"
	"orbpipe/pipe"
)

// Form says what a Query is.
type Form uint8

// The forms of query.
const (
	Named  Form = iota // an input or a view
	Select             // select … from …
	Union              // of Operands[0] and Operands[1], as are the two that follow
	Except
	Intersect
	Istream // of Operands[0], as are the two that follow
	Dstream
	Rstream
)

func (f Form) String() string {
	return [...]string{"name", "select", "union", "except", "intersect", "istream", "dstream", "rstream"}[f]
}

// Query is the syntax tree of a query. The fields from Items on belong to a Select.
type Query struct {
	Form     Form
	Pos      expr.Pos
	Name     string
	Operands []*Query
	Distinct bool

	Items   []expr.Item
	From    []Source
	Where   *expr.Node // with the conditions of every "on"
	GroupBy []*expr.Node
	Having  *expr.Node
	// Processing, if set, names an operator that reads the selected rows. Its output is the query's result.
	Processing *Call
}

// Source is one entry of a from clause.
type Source struct {
	Query  *Query
	Alias  string // or the name of a Named query
	Window *Window
}

// Window is a window specification, in square brackets. With neither Range, Rows nor Now it is unbounded.
type Window struct {
	Now          bool
	Range, Slide time.Duration
	Rows         int
	RowSlide     int
	Partition    []*expr.Node
	Pos          expr.Pos
}

func (w *Window) bounded() bool { return w != nil && (w.Now || w.Range > 0 || w.Rows > 0) }

// Call names a processing operator, with the words of its command line.
type Call struct {
	Name string
	Args []string
	Pos  expr.Pos
}

// Walk visits the query and every query within it.
func (q *Query) Walk(visit func(*Query)) {
	visit(q)
	for _, operand := range q.Operands {
		operand.Walk(visit)
	}
	for _, source := range q.From {
		source.Query.Walk(visit)
	}
}

// contains reports whether the query, or any query within it, matches.
func (q *Query) contains(match func(*Query) bool) (found bool) {
	q.Walk(func(inner *Query) { found = found || match(inner) })
	return found
}

// Reads reports whether the query names an input, in any letter case.
func (q *Query) Reads(name string) bool {
	return q.contains(func(inner *Query) bool { return inner.Form == Named && strings.EqualFold(inner.Name, name) })
}

// HasRstream reports whether the query uses rstream, to which Options.Every applies.
func (q *Query) HasRstream() bool {
	return q.contains(func(inner *Query) bool { return inner.Form == Rstream })
}

// expressions lists the expressions of one select, but not those of its subqueries.
func (q *Query) expressions() []*expr.Node {
	nodes := append(slices.Clone(q.GroupBy), q.Where, q.Having)
	for _, item := range q.Items {
		nodes = append(append(nodes, item.Value), item.Except...)
	}
	for _, source := range q.From {
		if source.Window != nil {
			nodes = append(nodes, source.Window.Partition...)
		}
	}
	return nodes
}

// size estimates the number of tokens in one query, without its subqueries.
func (q *Query) size() int {
	size := 4 // for the keywords
	for _, n := range q.expressions() {
		size += n.Size()
	}
	return size
}

func (q *Query) aggregates() bool {
	return len(q.GroupBy) > 0 || q.Having != nil ||
		slices.ContainsFunc(q.Items, func(item expr.Item) bool { return item.Value.Find(expr.Summary) != nil })
}

func (q *Query) windowed() bool {
	return slices.ContainsFunc(q.From, func(s Source) bool { return s.Window.bounded() })
}

// Stateful reports whether a result can depend on earlier tuples.
func (q *Query) Stateful() bool {
	return q.contains(func(inner *Query) bool {
		return inner.Distinct || inner.aggregates() || inner.windowed() || len(inner.From) > 1 ||
			inner.Form != Named && inner.Form != Select
	})
}

// AssumeSchemas invents a schema for each input that is missing from known, whose keys are names in lower case. It has
// a timestamp and the columns that the query seems to read from that input. So explain works without data.
func (q *Query) AssumeSchemas(known map[string]pipe.Schema) {
	columns := map[string][]string{}
	q.Walk(func(inner *Query) {
		if name := strings.ToLower(inner.Name); inner.Form == Named && columns[name] == nil {
			columns[name] = []string{}
		}
		for _, node := range inner.expressions() {
			node.Walk(func(n *expr.Node) bool {
				if owner := inner.likelyOwner(n, known); owner != "" && !slices.Contains(columns[owner], n.Text) {
					columns[owner] = append(columns[owner], n.Text)
				}
				return true
			})
		}
	})
	timestamp := "time"
	for _, schema := range known {
		if schema.Clock == pipe.Seconds {
			timestamp = "ts"
		}
	}
	for name, names := range columns {
		if pipe.NewSchema(names...).Timestamp == "" {
			names = append([]string{timestamp}, names...)
		}
		if _, ok := known[name]; !ok {
			known[name] = pipe.NewSchema(names...)
		}
	}
}

// likelyOwner guesses which input a column of this select comes from, and returns its name in lower case.
func (q *Query) likelyOwner(n *expr.Node, known map[string]pipe.Schema) string {
	if n.Op != expr.Column {
		return ""
	}
	at := slices.IndexFunc(q.From, func(s Source) bool {
		return n.Table != "" && strings.EqualFold(s.Alias, n.Table) ||
			n.Table == "" && known[strings.ToLower(s.Query.Name)].Index(n.Text) >= 0
	})
	if at < 0 {
		at = slices.IndexFunc(q.From, func(s Source) bool { return known[strings.ToLower(s.Query.Name)].Columns == nil })
	}
	owner := q.From[max(at, 0)].Query
	for len(owner.Operands) > 0 {
		owner = owner.Operands[0]
	}
	if owner.Form == Select && slices.ContainsFunc(owner.Items, func(item expr.Item) bool { return item.Value == nil }) {
		return owner.likelyOwner(expr.ColumnNamed(n.Text), known)
	}
	return strings.ToLower(owner.Name)
}
