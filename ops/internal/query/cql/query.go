// Package cql parses the Continuous Query Language and plans it onto the relational operators. It touches no file.
package cql

import (
	"slices"
	"strings"
	"time"

	"orbpipe/ops/internal/query/expr"
	"orbpipe/ops/internal/query/relational"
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
	Ordered // Operands[0], with order by, limit or offset
)

func (f Form) String() string {
	return [...]string{"name", "select", "union", "except", "intersect", "istream", "dstream", "rstream", "order"}[f]
}

// Query is the syntax tree of a query. The fields from Items on belong to a Select.
type Query struct {
	Form     Form
	Pos      expr.Pos
	Name     string
	Operands []*Query
	Distinct bool

	// These belong to an Ordered.
	OrderBy       []expr.Order
	Offset, Limit int

	Items   []expr.Item
	From    []Source
	Where   *expr.Node
	GroupBy []*expr.Node
	Having  *expr.Node
	Qualify *expr.Node
	// Processing, if set, names an operator that reads the selected rows. Its output is the query's result.
	Processing *Call
}

// Source is one entry of a from clause, and says how it is joined with those before it.
type Source struct {
	Query  *Query
	Alias  string // or the name of a Named query
	Window *Window

	Join    relational.JoinKind
	AsOf    bool // with Inner or Left
	On      *expr.Node
	Using   []*expr.Node // columns
	Natural bool
}

// Plain reports whether the source has an inner join, whose condition might as well stand in the where clause.
func (s Source) Plain() bool {
	return s.Join == relational.Inner && !s.AsOf && !s.Natural && len(s.Using) == 0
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
	for _, inner := range q.children() {
		inner.Walk(visit)
	}
}

func (q *Query) children() []*Query {
	children := slices.Clone(q.Operands)
	for _, source := range q.From {
		children = append(children, source.Query)
	}
	for _, n := range partsOf[*subquery](q.expressions()...) {
		children = append(children, n.Part.(*subquery).query)
	}
	return children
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

// CountsRows reports whether an input is read under a window of rows.
func (q *Query) CountsRows(name string) bool {
	return q.contains(func(inner *Query) bool {
		return slices.ContainsFunc(inner.From, func(s Source) bool {
			return s.Window != nil && s.Window.Rows > 0 && s.Query.Reads(name)
		})
	})
}

// HasRstream reports whether the query uses rstream, to which Options.Every applies.
func (q *Query) HasRstream() bool {
	return q.contains(func(inner *Query) bool { return inner.Form == Rstream })
}

// expressions lists the expressions of one query, but not those of its subqueries.
func (q *Query) expressions() []*expr.Node {
	nodes := append(slices.Clone(q.GroupBy), q.Where, q.Having, q.Qualify)
	for _, order := range q.OrderBy {
		nodes = append(nodes, order.Value)
	}
	for _, item := range q.Items {
		nodes = append(append(nodes, item.Value), item.Except...)
	}
	for _, source := range q.From {
		nodes = append(append(nodes, source.On), source.Using...)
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

// Extended reports whether the query's own expressions have a subquery or an over.
func (q *Query) Extended() bool { return slices.ContainsFunc(q.expressions(), isExtended) }

func (q *Query) windowed() bool {
	return slices.ContainsFunc(q.From, func(s Source) bool { return s.Window.bounded() })
}

// Stateful reports whether a result can depend on earlier tuples.
func (q *Query) Stateful() bool {
	return q.contains(func(inner *Query) bool {
		return inner.Distinct || inner.aggregates() || inner.windowed() || len(inner.From) > 1 ||
			inner.Form != Named && inner.Form != Select || inner.Extended()
	})
}
