package cql

import (
	"slices"
	"strings"

	"orbpipe/ops/internal/query/expr"
	"orbpipe/pipe"
)

// side is one entry of a from clause, once planned.
type side struct {
	Source
	Table
	conditions []*expr.Node // of its join, bound and not yet applied
	merged     []merger     // the columns of its using or natural join
	hidden     bool         // its columns are out of reach, as after a semi join
}

// merger is a column that two sides of a join share, and which a name alone then means.
type merger struct{ left, right, both *expr.Node }

// header gives the side's columns. A table that was stripped of its timestamps still knows which column had them.
func (s *side) header() expr.Header {
	header := expr.Header(s.Schema)
	if s.first {
		named := pipe.NewSchema(s.Schema.Names()...)
		header.Timestamp, header.Clock = named.Timestamp, named.Clock
	}
	return header
}

func (s *side) hasAlias(name string) bool { return strings.EqualFold(s.Alias, name) }

// scope resolves names against a from clause. With several sides, each column's Table is set to its side's alias.
type scope []*side

// owners returns the side that a qualifier names, or all sides if it is empty.
func (s scope) owners(table string, pos expr.Pos) (scope, error) {
	if table == "" {
		return slices.DeleteFunc(slices.Clone(s), func(one *side) bool { return one.hidden }), nil
	}
	if i := slices.IndexFunc(s, func(one *side) bool { return one.hasAlias(table) }); i >= 0 && s[i].hidden {
		return nil, pos.Usagef("a %s gives no columns of %s, so only its on can use them", s[i].Join, table)
	} else if i >= 0 {
		return s[i : i+1], nil
	}
	var aliases []string
	for _, one := range s {
		aliases = append(aliases, one.Alias)
	}
	return nil, pos.Usagef("the from clause has no %q; it has %s", table, strings.Join(aliases, ", "))
}

// Resolve implements expr.Namespace.
func (s scope) Resolve(column *expr.Node) (*expr.Node, error) {
	owners, err := s.owners(column.Table, column.Pos)
	if err != nil {
		return nil, err
	}
	bare := &expr.Node{Op: expr.Column, Text: column.Text, Pos: column.Pos}
	var found *expr.Node
	var all pipe.Schema
	for _, owner := range owners {
		header := owner.header()
		header.Relation = len(s) == 1 && (owner.Schema.Relation || owner.Window.bounded())
		resolved, err := header.Resolve(bare)
		all.Columns = append(all.Columns, header.Columns...)
		if err != nil {
			continue
		}
		if both := owner.merging(resolved.Text); both != nil && found != nil {
			found = both
			continue
		}
		if found != nil {
			return nil, column.Pos.Usagef("both %s and %s have a column %q; write %s.%s", found.Table, owner.Alias,
				column.Text, owner.Alias, column.Text)
		}
		found = s.qualified(resolved, owner)
	}
	if found == nil {
		return expr.Header(all).Resolve(bare)
	}
	return found, nil
}

// merging returns what a name means after this side's join has merged that column, or nil.
func (s *side) merging(name string) *expr.Node {
	for _, m := range s.merged {
		if m.right.Text == name {
			return new(*m.both)
		}
	}
	return nil
}

// knows reports whether a column is meant to be one of these sides', and not one of an outer query.
func (s scope) knows(column *expr.Node) bool {
	return slices.ContainsFunc(s, func(one *side) bool {
		if column.Table != "" {
			return one.hasAlias(column.Table)
		}
		return !one.hidden && one.has(column.Text)
	})
}

func (s *side) has(name string) bool {
	return slices.ContainsFunc(s.Schema.Columns, func(c pipe.Column) bool { return strings.EqualFold(c.Name, name) })
}

func (s scope) qualified(column *expr.Node, owner *side) *expr.Node {
	if len(s) > 1 {
		column.Table = owner.Alias
	}
	return column
}

// Star implements expr.Namespace.
func (s scope) Star(star expr.Item) ([]*expr.Node, error) {
	owners, err := s.owners(star.Table, star.Pos)
	var columns []*expr.Node
	for _, owner := range owners {
		for _, column := range owner.Schema.Columns {
			if star.Table != "" || owner.merging(column.Name) == nil {
				columns = append(columns, s.qualified(&expr.Node{Op: expr.Column, Text: column.Name, Pos: star.Pos}, owner))
			}
		}
		for _, m := range owner.merged {
			if at := slices.IndexFunc(columns, m.left.Equal); at >= 0 {
				columns[at] = m.both
			}
		}
	}
	return columns, err
}

// within reports whether every column of a bound expression is one of these sides'.
func (s scope) within(n *expr.Node) bool {
	return !n.Has(func(below *expr.Node) bool {
		return below.Op == expr.Column && !slices.ContainsFunc(s, func(one *side) bool { return one.owns(below) })
	})
}

// owns reports whether a bound column is this side's. It is false of op and op_time, which exist only after a window.
func (s *side) owns(column *expr.Node) bool {
	return (column.Table == "" || column.Table == s.Alias) && s.Schema.Index(column.Text) >= 0 ||
		column.Table == s.mergedAlias()
}

// mergedAlias qualifies the columns that the side's full join merges. No query can spell it without backticks.
func (s *side) mergedAlias() string { return "using " + s.Alias }

// unqualified strips the aliases from a bound expression, so that it fits its side's own schema.
func unqualified(n *expr.Node) *expr.Node {
	return n.Rewrite(func(below *expr.Node) *expr.Node {
		if below.Op != expr.Column {
			return nil
		}
		bare := *below
		bare.Table = ""
		return &bare
	})
}

// aliased is the namespace of group by and having, where a name that is not a column may be a select item's alias.
type aliased struct {
	scope
	items    []expr.Item
	repeated int // the total size of the items reused so far
}

// reuse returns a select item's expression for use in another clause. It bounds how much reuse may expand the query.
func (a *aliased) reuse(item int, pos expr.Pos) (*expr.Node, error) {
	value := a.items[item].Value
	if a.repeated <= expr.MostTokens {
		a.repeated += value.Size()
	}
	if a.repeated > expr.MostTokens {
		return nil, pos.Usagef("this is too long to be used so many times")
	}
	return value, nil
}

// Resolve implements expr.Namespace.
func (a *aliased) Resolve(column *expr.Node) (*expr.Node, error) {
	resolved, err := a.scope.Resolve(column)
	i := slices.IndexFunc(a.items, func(item expr.Item) bool { return strings.EqualFold(item.Name, column.Text) })
	if err != nil && i >= 0 && column.Table == "" {
		return a.reuse(i, column.Pos)
	}
	return resolved, err
}
