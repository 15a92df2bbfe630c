package network

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"orbpipe/ops/internal/network/document"
	"orbpipe/ops/internal/query/expr"
	"orbpipe/ops/internal/query/relational"
)

// operation is one row of the table of elementary operations.
type operation struct {
	op           Op
	needs, takes string // the names of its required and optional attributes and children
	outputs      int
	build        func(b *binding) error
}

func operations() map[string]operation {
	return map[string]operation{
		"copy":       {Copy, "", "", 1, func(*binding) error { return nil }},
		"write":      {Write, "STORE", "RETRACT", 1, (*binding).write},
		"swrite":     {SortedWrite, "STORE", "", 1, (*binding).sorted},
		"find":       {Find, "GET", "", 2, (*binding).sorted},
		"max":        {Extreme, "GET BY", "", 2, func(b *binding) error { return b.compare(b.e.Get("BY"), ">") }},
		"min":        {Extreme, "GET BY", "", 2, func(b *binding) error { return b.compare(b.e.Get("BY"), "<") }},
		"filter":     {Filter, "WHERE", "GET", 2, (*binding).condition},
		"project":    {Compute, "SELECT", "", 1, func(b *binding) error { return b.selected(b.e.Get("SELECT"), true) }},
		"arithmetic": {Compute, "COMPUTE", "GET", 1, (*binding).arithmetic},
		"join":       {Compute, "GET", "WHERE SELECT", 1, (*binding).join},
		"read":       {Compute, "GET", "", 1, (*binding).read},
		"aggregate":  {Aggregate, "GET COMPUTE", "", 1, (*binding).aggregate},
	}
}

// binding binds the expressions of one step.
type binding struct {
	*Step
	e     *document.Element
	alias string // the container's name in the expressions
	names *Type  // the item's fields, then the container's
}

func (w *walk) elementary(e *document.Element) {
	row := operations()[e.Get("NAME")]
	if e.Get("USER") == "true" {
		row = operation{User, "", "GET TYPE", 2, func(*binding) error { return nil }}
	}
	w.only(e, row.needs+" "+row.takes)
	b := &binding{Step: w.add(row.op, e), e: e, names: w.item}
	b.Out = w.resultType(e)
	w.item = nil
	if !w.complete(b, row) || b.Out == nil {
		return
	}
	b.Schema = b.names.Schema()
	if err := row.build(b); err != nil {
		w.Addf(e.Line, "%s: %v", b.Name, err)
		return
	}
	w.item = b.Out
	if b.Items != nil {
		w.checkFields(b.Out, e.Line)
	}
	if e.Get("RETRACT") == "true" {
		b.Container.Retracts = &Branch{Path: w.split(e, b.Container.Type)}
		b.Passed = []*Branch{w.branch(b.In, w.path, e.Line)}
		b.Step = w.add(Copy, e)
	}
	w.branches(b.Step, e, row.outputs)
}

// complete finds the step's container, and tells whether the element has all that its operation needs.
func (w *walk) complete(b *binding, row operation) bool {
	for _, name := range strings.Fields(row.needs) {
		if b.e.Get(name) == "" && len(b.e.All(name)) == 0 {
			w.Addf(b.Line, "%s needs %s", b.Name, name)
			return false
		}
	}
	uses := slices.Concat(b.e.All("GET"), b.e.All("STORE"))
	if len(uses) == 0 {
		return true
	}
	if len(uses) > 1 {
		w.Addf(uses[1].Line, "an operation takes at most one container")
		return false
	}
	b.Container = find(w.compiler, w.scope.containers, "container", uses[0], "NAME")
	if b.Container == nil {
		return false
	}
	b.alias = uses[0].Get("NAME")
	b.names = b.In.beside(b.alias, b.Container.Type)
	return true
}

func (b *binding) write() (err error) {
	if b.Op == Write && b.Container.sortedBy != "" {
		return fmt.Errorf("%s is sorted, so it is written with swrite", b.alias)
	}
	if b.e.Get("RETRACT") == "true" && !b.Container.Window {
		return fmt.Errorf("RETRACT is for the items that leave a window, and %s is a materialization", b.alias)
	}
	if b.Fields, err = b.In.pick(b.Container.Type); err != nil {
		return fmt.Errorf("wrong type for %s: %w", b.alias, err)
	}
	return nil
}

func (b *binding) sorted() error {
	if b.Container.sortedBy == "" {
		return fmt.Errorf("%s is not sorted: give it LARGEST or SMALLEST", b.alias)
	}
	if err := b.compare(b.Container.sortedBy, b.Container.better); err != nil || b.Op == Find {
		return err
	}
	return b.write()
}

// compare sets Where to a comparison of one field of the item with the same of the container.
func (b *binding) compare(field, symbol string) (err error) {
	own := expr.ColumnNamed(field)
	held := &expr.Node{Op: expr.Column, Table: b.alias, Text: field}
	b.Where, err = b.bound(&expr.Node{Op: expr.Comparison, Text: symbol, Args: []*expr.Node{own, held}})
	if err == nil {
		b.Guard = &expr.Node{Op: expr.Not, Args: []*expr.Node{{Op: expr.IsNull, Args: b.Where.Args[:1]}}}
	}
	return err
}

func (b *binding) bound(condition *expr.Node) (*expr.Node, error) {
	condition, err := expr.Bind(condition, b.names)
	if err != nil {
		return nil, err
	}
	c := expr.NewCompiler(b.Schema, false)
	c.Condition(condition)
	return condition, c.Err()
}

func (b *binding) condition() (err error) {
	if b.Where, err = expr.Parse(b.e.Get("WHERE")); err != nil {
		return err
	}
	if b.Where, err = b.bound(b.Where); err != nil {
		return err
	}
	// An equality between a field of the item and one of the container becomes a key of a hash index.
	for _, part := range b.Where.Conjuncts() {
		isEquality := part.Op == expr.Comparison && part.Text == "="
		if !isEquality || part.Args[0].Op != expr.Column || part.Args[1].Op != expr.Column {
			continue
		}
		i, j, width := b.names.Index(part.Args[0].Text), b.names.Index(part.Args[1].Text), len(b.In.Fields)
		left, right := b.names.Fields[i].Kind, b.names.Fields[j].Kind
		if min(i, j) < width && max(i, j) >= width && (left == right || left.IsNumber() && right.IsNumber()) {
			b.Keys = append(b.Keys, [2]int{min(i, j), max(i, j) - width})
		}
	}
	return nil
}

func (b *binding) selected(list string, stamped bool) error {
	items, err := expr.ParseItems(list)
	if err != nil {
		return err
	}
	return b.give(items, stamped)
}

// give binds the step's select list. If stamped, the item's timestamp is added to a list that has none.
func (b *binding) give(items []expr.Item, stamped bool) (err error) {
	if b.Items, err = expr.BindItems(items, b.names); err != nil {
		return err
	}
	b.Out = new(Type)
	c := expr.NewCompiler(b.Schema, false)
	for _, item := range b.Items {
		// A container's field keeps its own name, unless that is taken.
		name := strings.TrimPrefix(item.Name, b.alias+".")
		if slices.ContainsFunc(b.Items, func(other expr.Item) bool { return strings.EqualFold(other.Name, name) }) {
			name = item.Name
		}
		kind := KindOf(item.Value, c.Compile(item.Value))
		b.Out.Fields = append(b.Out.Fields, Field{strings.ReplaceAll(name, ".", "_"), kind})
	}
	if at := b.In.Wire().TimeIndex(); stamped && at >= 0 && b.Out.Wire().Timestamp == "" {
		b.Items = slices.Insert(b.Items, 0, expr.Item{Value: b.In.Column(at)})
		b.Out.Fields = slices.Insert(b.Out.Fields, 0, b.In.Fields[at])
	}
	if len(b.Items) == 0 {
		return errors.New("no field is left")
	}
	return c.Err()
}

// computed gives the item's fields, with those of COMPUTE after them or in their place.
func (b *binding) computed() ([]expr.Item, error) {
	items, err := expr.ParseItems(b.e.Get("COMPUTE"))
	if err == nil && slices.ContainsFunc(items, func(item expr.Item) bool { return item.Name == "" }) {
		err = errors.New("name each result, as in a * b as c")
	}
	return slices.Insert(items, 0, expr.Item{}), err
}

func (b *binding) arithmetic() error {
	items, err := b.computed()
	if err != nil {
		return err
	}
	return b.give(items, false)
}

func (b *binding) join() error {
	if b.e.Get("WHERE") != "" {
		if err := b.condition(); err != nil {
			return err
		}
	}
	return b.selected(cmp.Or(b.e.Get("SELECT"), "*, "+expr.QuoteName(b.alias)+".*"), false)
}

func (b *binding) read() error { return b.give([]expr.Item{{Table: b.alias}}, true) }

func (b *binding) aggregate() error {
	items, err := b.computed()
	if err != nil {
		return err
	}
	held := b.Container.Type
	c := expr.NewCompiler(held.Schema(), false)
	b.names = &Type{Fields: slices.Clone(b.In.Fields)}
	for i := range items {
		items[i].Value = items[i].Value.Rewrite(func(n *expr.Node) *expr.Node {
			if n.Op != expr.Summary || err != nil {
				return nil
			}
			var call *expr.Node
			if call, err = expr.Bind(b.unqualified(n), held); err != nil {
				return nil
			}
			relational.NewRunning(c, call) // only to record its faults in c
			kind := Integer
			if len(call.Args) > 0 {
				kind = SummaryKind(call.Text, KindOf(call.Args[0], c.Compile(call.Args[0])))
			}
			b.Summaries = append(b.Summaries, call)
			b.names.Fields = append(b.names.Fields, Field{fmt.Sprintf("%s.%d", b.alias, len(b.Summaries)), kind})
			return b.names.Column(len(b.names.Fields) - 1)
		})
	}
	if err = cmp.Or(err, c.Err()); err != nil {
		return err
	}
	b.Schema = b.names.Schema()
	return b.give(items, false)
}

// unqualified drops the container's name from the columns in an aggregate call, which all belong to the container.
func (b *binding) unqualified(call *expr.Node) *expr.Node {
	return call.Rewrite(func(n *expr.Node) *expr.Node {
		if n.Op != expr.Column || !strings.EqualFold(n.Table, b.alias) {
			return nil
		}
		return &expr.Node{Op: expr.Column, Text: n.Text, Pos: n.Pos}
	})
}
