package network

import (
	"fmt"
	"slices"
	"strings"

	"orbpipe/ops/internal/query/expr"
	"orbpipe/pipe"
)

// Kind is the type of a field.
type Kind string

// The kinds of field.
const (
	Double  Kind = "double"
	Integer Kind = "integer"
	Text    Kind = "text"
	Time    Kind = "time"
)

// IsNumber tells whether the kind is Double or Integer.
func (k Kind) IsNumber() bool { return k == Double || k == Integer }

// Field is one part of an item.
type Field struct {
	Name string
	Kind Kind
}

func (f Field) String() string { return "(" + f.Name + " " + string(f.Kind) + ")" }

// Type is the list of an item's fields. The type of an operation's result has no name.
type Type struct {
	Name, Comment string
	Fields        []Field
}

// Names lists the names of the fields.
func (t *Type) Names() []string {
	names := make([]string, len(t.Fields))
	for i, field := range t.Fields {
		names[i] = field.Name
	}
	return names
}

// Index gives the position of the field with exactly this name, or −1.
func (t *Type) Index(name string) int {
	return slices.IndexFunc(t.Fields, func(f Field) bool { return f.Name == name })
}

// Wire gives the schema that the items have as a stream, which names their timestamp.
func (t *Type) Wire() pipe.Schema { return pipe.NewSchema(t.Names()...) }

// Schema gives the fields as declared columns.
func (t *Type) Schema() pipe.Schema {
	declared := map[Kind]pipe.Type{Double: pipe.Double, Integer: pipe.Integer, Text: pipe.Text}
	var schema pipe.Schema
	for _, field := range t.Fields {
		schema.Columns = append(schema.Columns, pipe.Column{Name: field.Name, Type: declared[field.Kind]})
	}
	return schema
}

// Column gives a bound reference to field i.
func (t *Type) Column(i int) *expr.Node {
	column := expr.ColumnNamed(t.Fields[i].Name)
	if t.Fields[i].Kind == Time {
		column.Clock = pipe.ISO
	}
	return column
}

// Resolve implements expr.Namespace.
func (t *Type) Resolve(column *expr.Node) (*expr.Node, error) {
	name := column.ColumnName()
	i, err := t.Schema().Find(name)
	if err != nil {
		return nil, column.Pos.Errorf("there is no field %q%s", name, nearest(name, t.Names()))
	}
	bound := t.Column(i)
	bound.Pos = column.Pos
	return bound, nil
}

// Star implements expr.Namespace. A bare star leaves out a container's fields, which are named CONTAINER.FIELD.
func (t *Type) Star(star expr.Item) ([]*expr.Node, error) {
	var columns []*expr.Node
	for i, field := range t.Fields {
		table, _, qualified := strings.Cut(field.Name, ".")
		if qualified && strings.EqualFold(table, star.Table) || !qualified && star.Table == "" {
			columns = append(columns, t.Column(i))
		}
	}
	if len(columns) == 0 {
		return nil, star.Pos.Errorf("there is no container %q here", star.Table)
	}
	return columns, nil
}

// beside gives the fields of t, followed by those of other as NAME.FIELD.
func (t *Type) beside(name string, other *Type) *Type {
	both := &Type{Fields: slices.Clone(t.Fields)}
	for _, field := range other.Fields {
		both.Fields = append(both.Fields, Field{name + "." + field.Name, field.Kind})
	}
	return both
}

// pick gives the position in t of each field of to, or nil if they have the same fields.
func (t *Type) pick(to *Type) ([]int, error) {
	if slices.Equal(t.Fields, to.Fields) {
		return nil, nil
	}
	positions := make([]int, len(to.Fields))
	for i, wanted := range to.Fields {
		at := t.Index(wanted.Name)
		if at < 0 {
			return nil, fmt.Errorf("the item has no field %s, only %s", wanted.Name, strings.Join(t.Names(), ", "))
		}
		if kind := t.Fields[at].Kind; kind != wanted.Kind && (kind != Integer || wanted.Kind != Double) {
			return nil, fmt.Errorf("the item's %s is %s, not %s", wanted.Name, kind, wanted.Kind)
		}
		positions[i] = at
	}
	return positions, nil
}

// KindOf gives the kind of field that holds the value of a compiled expression. A condition is held as text.
func KindOf(n *expr.Node, e *expr.Expr) Kind {
	switch {
	case e.IsTime():
		return Time
	case e.Kind != expr.NumberKind && e.Kind != expr.NullKind:
		return Text
	case e.Declared == pipe.Integer, n.Op == expr.Cast && n.Text == "integer",
		n.Op == expr.NumberLiteral && !strings.ContainsAny(n.Text, ".eEd"):
		return Integer
	default:
		return Double
	}
}

// SummaryKind gives the kind of an aggregate function's result, given that of its argument.
func SummaryKind(function string, argument Kind) Kind {
	switch function {
	case "count":
		return Integer
	case "sum", "min", "max", "first", "last":
		return argument
	default:
		return Double
	}
}
