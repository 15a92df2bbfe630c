package expr

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"orbpipe/pipe"
)

// Item is one entry of a select list: an expression, or a star.
type Item struct {
	Value *Node  // nil for a star
	Name  string // as given with "as", or empty
	// A star stands for the columns of one table, or of all, except those listed.
	Table  string
	Except []*Node
	Pos    Pos
}

// ParseItems reads: item {"," item}.
func ParseItems(text string) ([]Item, error) {
	return ParseWith(text, func(p *Parser) []Item { return CommaList(p, p.Item) })
}

// Item reads: [name "."] "*" [("except" | "exclude") "(" column {"," column} ")"] | expression ["as" name].
func (p *Parser) Item() Item {
	item := Item{Pos: p.Peek(0).Pos}
	if p.AtName() && p.Peek(1).Is(".") && p.Peek(2).Is("*") {
		item.Table = p.Take().Text
		p.Take()
	}
	switch {
	case p.Accept("*", "except", "("), p.Accept("*", "exclude", "("):
		item.Except = CommaList(p, p.Column)
		p.Expect(")")
	case !p.Accept("*"):
		item.Value = p.Expression()
		if !p.Accept("as") {
			break
		}
		if token := p.Peek(0); token.Kind == StringToken && token.Text != "" {
			item.Name = p.Take().Text
		} else {
			item.Name = p.Name("a name").Text
		}
	}
	return item
}

// String gives the item as it is written.
func (i Item) String() string {
	switch {
	case i.Value != nil && i.Name != "" && !i.Value.Equal(ColumnNamed(i.Name)):
		return i.Value.String() + " as " + QuoteName(i.Name)
	case i.Value != nil:
		return i.Value.String()
	}
	text := "*"
	if i.Table != "" {
		text = QuoteName(i.Table) + ".*"
	}
	if len(i.Except) > 0 {
		text += " except (" + List(i.Except) + ")"
	}
	return text
}

// Namespace says what the names in an expression refer to.
type Namespace interface {
	// Resolve gives the column that a reference means, under its exact name.
	Resolve(column *Node) (*Node, error)
	// Star gives the columns that a star stands for, resolved.
	Star(star Item) ([]*Node, error)
}

// Bind resolves every column of an expression.
func Bind(n *Node, names Namespace) (*Node, error) {
	var failure error
	bound := n.Rewrite(func(below *Node) *Node {
		if below.Op != Column {
			return nil
		}
		column, err := names.Resolve(below)
		failure = cmp.Or(failure, err)
		return column
	})
	return bound, failure
}

// BindItems resolves the columns of a select list, expands its stars and gives each item a name of
// its own. An item named with "as" takes the place of a star's column of that name.
func BindItems(items []Item, names Namespace) ([]Item, error) {
	var bound []Item
	var starred []bool
	for _, item := range items {
		expanded, err := item.expand(names)
		if err != nil {
			return nil, err
		}
		bound = append(bound, expanded...)
		starred = append(starred, slices.Repeat([]bool{item.Value == nil}, len(expanded))...)
	}
	for i := len(bound) - 1; i >= 0; i-- {
		for j := range bound {
			if starred[j] && bound[i].Name != "" && strings.EqualFold(bound[j].Value.Text, bound[i].Name) {
				bound[j], starred[j] = bound[i], false
				bound, starred = slices.Delete(bound, i, i+1), slices.Delete(starred, i, i+1)
				break
			}
		}
	}
	return bound, nameItems(bound)
}

// expand gives the bound items that an item stands for: itself, or a star's columns.
func (i Item) expand(names Namespace) (items []Item, err error) {
	if i.Value != nil {
		i.Value, err = Bind(i.Value, names)
		return []Item{i}, err
	}
	columns, err := names.Star(i)
	if err != nil {
		return nil, err
	}
	for _, left := range i.Except {
		column, err := names.Resolve(left)
		if err != nil {
			return nil, err
		}
		columns = slices.DeleteFunc(columns, column.Equal)
	}
	for _, column := range columns {
		items = append(items, Item{Value: column, Pos: i.Pos})
	}
	return items, nil
}

// nameItems names the items that have no "as". The names are plain words, which no reader of a format will change.
func nameItems(items []Item) error {
	taken, wanted, repeats := map[string]bool{}, map[string]int{}, map[string]int{}
	for _, item := range items {
		if item.Name == "" {
			wanted[defaultName(item.Value, false)]++
		} else if taken[item.Name] {
			return item.Pos.Usagef("two columns are named %q", item.Name)
		}
		taken[item.Name] = true
	}
	for i, item := range items {
		if item.Name != "" {
			continue
		}
		stem := defaultName(item.Value, false)
		stem = cmp.Or(defaultName(item.Value, wanted[stem] > 1), "column_"+strconv.Itoa(i+1))
		name := stem
		for taken[name] {
			repeats[stem]++
			name = stem + "_" + strconv.Itoa(repeats[stem]+1)
		}
		items[i].Name, taken[name] = name, true
	}
	return nil
}

// defaultName gives snr for the column snr, avg_snr for avg(snr), and nothing for what is no column or call.
func defaultName(n *Node, qualified bool) string {
	switch {
	case n.Op == Column && qualified && n.Table != "":
		return n.Table + "_" + n.Text
	case n.Op == Column || n.Op == Extension:
		return n.Text
	case n.Op != Call && n.Op != Summary:
		return ""
	case len(n.Args) > 0 && n.Args[0].Op == Column:
		return n.Text + "_" + defaultName(n.Args[0], qualified)
	default:
		return n.Text
	}
}

// Header is the namespace of one stream's columns, and of a relation's op and op_time.
type Header pipe.Schema

// Resolve finds a column in any letter case.
func (h Header) Resolve(column *Node) (*Node, error) {
	schema, name := pipe.Schema(h), column.ColumnName()
	i, err := schema.Find(name)
	switch lower := strings.ToLower(name); {
	case err == nil:
		name = schema.Columns[i].Name
	case h.Relation && (lower == pipe.OpColumn || lower == pipe.OpTimeColumn):
		name = lower
	default:
		return nil, &Error{column.Pos, err}
	}
	resolved := &Node{Op: Column, Text: name, Clock: column.Clock, Pos: column.Pos}
	if name == h.Timestamp {
		resolved.Clock = h.Clock
	}
	return resolved, nil
}

// Star gives every column.
func (h Header) Star(star Item) ([]*Node, error) {
	if star.Table != "" {
		return nil, star.Pos.Usagef("there is no table %q here; write * alone", star.Table)
	}
	columns := make([]*Node, len(h.Columns))
	for i, column := range h.Columns {
		columns[i] = &Node{Op: Column, Text: column.Name, Pos: star.Pos}
	}
	return columns, nil
}

// ColumnName gives the name in a schema of the column that a reference means: name, or table.name.
func (n *Node) ColumnName() string {
	if n.Table != "" {
		return n.Table + "." + n.Text
	}
	return n.Text
}
