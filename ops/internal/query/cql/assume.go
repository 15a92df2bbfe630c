package cql

import (
	"slices"
	"strings"

	"orbpipe/ops/internal/query/expr"
	"orbpipe/ops/internal/query/relational"
	"orbpipe/pipe"
)

// AssumeSchemas invents a schema for each input that is missing from known, whose keys are names in lower case. It has
// a timestamp and the columns that the query seems to read from that input. So explain works without data.
func (q *Query) AssumeSchemas(known map[string]pipe.Schema) {
	columns := q.guessColumns(known)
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

// assumeHeaders makes an empty table of each input that lacks even a header, if the query can give rows without it.
func (p *Planner) assumeHeaders(q *Query) {
	known := map[string]pipe.Schema{}
	for name, t := range p.tables {
		if !t.headerless {
			known[name] = t.Schema
		}
	}
	outer := func(s Source) bool { return s.Join != relational.Inner }
	if len(known) == len(p.tables) || !q.contains(func(inner *Query) bool {
		return slices.ContainsFunc(inner.From, outer) || inner.Extended()
	}) {
		return
	}
	columns := q.guessColumns(known)
	for _, in := range p.inputs {
		if in.headerless {
			in.Table = p.add(q.Pos, "", emptyTable(columns[strings.ToLower(in.name)]), in.Table)
		}
	}
}

// emptyTable gives the names of columns to an input that has no header.
type emptyTable []string

func (t emptyTable) Open([]pipe.Schema) ([]pipe.Schema, error) {
	return []pipe.Schema{{Columns: pipe.NewSchema(t...).Columns}}, nil
}

func (emptyTable) Push(int, *pipe.Batch, *pipe.Output) error { return nil }

// guessColumns lists the columns that the query seems to read from each input, by its name in lower case.
func (q *Query) guessColumns(known map[string]pipe.Schema) map[string][]string {
	columns := map[string][]string{}
	note := func(owner string, column *expr.Node) {
		if owner != "" && !slices.Contains(columns[owner], column.Text) {
			columns[owner] = append(columns[owner], column.Text)
		}
	}
	q.Walk(func(inner *Query) {
		if name := strings.ToLower(inner.Name); inner.Form == Named && columns[name] == nil {
			columns[name] = []string{}
		}
		for _, source := range inner.From {
			for _, column := range source.Using {
				note(inner.From[0].Query.likelyOwner(column, known), column)
				note(source.Query.likelyOwner(column, known), column)
			}
		}
		for _, node := range inner.expressions() {
			node.Walk(func(n *expr.Node) bool {
				note(inner.likelyOwner(n, known), n)
				return true
			})
		}
	})
	return columns
}

// likelyOwner guesses which input a column of this query comes from, and returns its name in lower case.
func (q *Query) likelyOwner(n *expr.Node, known map[string]pipe.Schema) string {
	switch {
	case n.Op != expr.Column:
		return ""
	case q.Form == Named:
		return strings.ToLower(q.Name)
	case q.Form != Select:
		return q.Operands[0].likelyOwner(n, known)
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
