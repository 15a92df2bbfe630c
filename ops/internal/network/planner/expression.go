package planner

import (
	"cmp"
	"errors"
	"slices"
	"strconv"
	"strings"

	"orbpipe/ops/internal/network"
	"orbpipe/ops/internal/network/document"
	"orbpipe/ops/internal/query/expr"
	"orbpipe/pipe"
)

// unit is a stream, or a part of the expression that is computed in one go and may be materialized.
type unit struct {
	stream   *Stream // set for a stream
	node     *expr.Node
	field    network.Field
	inputs   []*unit
	streams  []*unit  // those that it depends on
	holder   *element // the container of its latest value
	window   *element // of a stream, for aggregate functions
	itemType string   // the name of a stream's type
}

// feeds tells whether another unit is computed from this one, directly or not.
func (u *unit) feeds(other *unit) bool {
	return slices.Contains(other.inputs, u) || slices.ContainsFunc(other.inputs, u.feeds)
}

// formula plans an expression. It binds columns to STREAM.FIELD, and aggregate calls to their units' fields.
type formula struct {
	draft
	find    Streams
	streams []*unit
	parts   []*unit
	fields  network.Type
	err     error
}

// Expression plans an expression in which a stream stands for its latest item. It gives a result for each
// item, once every stream has had one.
func Expression(text string, streams Streams) (*document.Element, error) {
	item, err := expr.ParseWith(text, (*expr.Parser).Item)
	if err != nil {
		return nil, err
	}
	if item.Value.Find(expr.Column) == nil {
		return nil, errors.New("the expression names no stream")
	}
	f := &formula{draft: draft{taken: map[string]bool{}}, find: streams}
	bound, err := expr.Bind(item.Value, f)
	if err != nil {
		return nil, err
	}
	root := f.unitOf(bound)
	if f.err != nil {
		return nil, f.err
	}
	for _, s := range f.streams {
		f.pathOf(s, root, cmp.Or(item.Name, "result"))
	}
	return f.network(text), nil
}

// Star implements expr.Namespace.
func (*formula) Star(expr.Item) ([]*expr.Node, error) { return nil, nil }

// Resolve implements expr.Namespace: x.range is a field of the stream x, and x alone its one value.
func (f *formula) Resolve(column *expr.Node) (*expr.Node, error) {
	u, err := f.streamNamed(cmp.Or(column.Table, column.Text))
	if err != nil {
		return nil, &expr.Error{Pos: column.Pos, Cause: err}
	}
	own, name := &network.Type{Fields: u.stream.Fields}, column.Text
	if column.Table == "" {
		values := slices.DeleteFunc(own.Names(), func(name string) bool { return name == own.Wire().Timestamp })
		switch {
		case len(values) == 1:
			name = values[0]
		case own.Index(name) < 0 && own.Index("value") >= 0:
			name = "value"
		case own.Index(name) < 0:
			last := own.Fields[len(own.Fields)-1]
			return nil, column.Pos.Errorf("say which field of %s is meant, as in %[1]s.%s", name, last.Name)
		}
	}
	bound, err := own.Resolve(&expr.Node{Op: expr.Column, Text: name, Pos: column.Pos})
	if err == nil {
		bound.Table = u.stream.Name
	}
	return bound, err
}

func (f *formula) streamNamed(name string) (*unit, error) {
	for _, u := range f.streams {
		if strings.EqualFold(u.stream.Name, name) {
			return u, nil
		}
	}
	s, err := f.find(name)
	if err != nil {
		return nil, err
	}
	u := &unit{stream: s, itemType: f.dataType(s.Name+"_item", s.Fields)}
	u.streams, u.holder = []*unit{u}, f.container("WINDOW", "w_"+s.Name, u.itemType, "ROWS", "1")
	if s.Rows > 0 {
		u.window = f.container("WINDOW", "last_"+s.Name, u.itemType, "ROWS", strconv.Itoa(s.Rows))
	}
	for _, field := range s.Fields {
		f.fields.Fields = append(f.fields.Fields, network.Field{Name: s.Name + "." + field.Name, Kind: field.Kind})
		f.name(field.Name) // no part may take its name
	}
	f.streams = append(f.streams, u)
	return u, nil
}

// streamsOf lists the streams that a bound expression reads.
func (f *formula) streamsOf(n *expr.Node) []*unit {
	return slices.DeleteFunc(slices.Clone(f.streams), func(u *unit) bool {
		return !n.Has(func(below *expr.Node) bool { return below.Op == expr.Column && below.Table == u.stream.Name })
	})
}

// typeOf gives the kind of an expression, and whether its value can pass through a field without changing the result.
func (f *formula) typeOf(n *expr.Node) (kind network.Kind, storable bool) {
	n = n.Rewrite(func(below *expr.Node) *expr.Node {
		if below.Op != expr.Summary {
			return nil
		}
		return (&network.Type{Fields: []network.Field{f.unitOf(below).field}}).Column(0)
	})
	c := expr.NewCompiler(f.fields.Schema(), false)
	e := c.Compile(n)
	f.err = cmp.Or(f.err, c.Err())
	return network.KindOf(n, e), e.Kind == expr.NumberKind && e.Declared != pipe.Untyped
}

// unitOf gives the unit that computes a node. Equal nodes share one.
func (f *formula) unitOf(n *expr.Node) *unit {
	if i := slices.IndexFunc(f.parts, func(u *unit) bool { return u.node.Equal(n) }); i >= 0 {
		return f.parts[i]
	}
	u := &unit{node: n, streams: f.streamsOf(n)}
	if n.Op == expr.Summary {
		f.summary(u)
	} else {
		u.field.Kind, _ = f.typeOf(n)
		f.findInputs(u)
	}
	u.field.Name = f.name("m" + strconv.Itoa(len(f.parts)+1))
	dataType := f.dataType(u.field.Name+"_item", []network.Field{u.field})
	u.holder = f.container("MATERIALIZATION", "w_"+u.field.Name, dataType, "KEEP", "latest")
	u.holder.Add(document.Comments(n.String()))
	f.parts, f.fields.Fields = append(f.parts, u), append(f.fields.Fields, u.field)
	return u
}

func (f *formula) summary(u *unit) {
	u.field.Kind = network.Double
	switch n := u.node; {
	case len(u.streams) != 1 || n.Args[0].Find(expr.Summary) != nil:
		f.err = cmp.Or(f.err, n.Pos.Errorf("%s takes the items of one stream, as in %[1]s(x)", n.Text))
	case u.streams[0].window == nil:
		f.err = cmp.Or(f.err, n.Pos.Errorf("%s needs a window: add --rows %s=N", n.Text, u.streams[0].stream.Name))
	default:
		kind, _ := f.typeOf(n.Args[0])
		u.field.Kind, u.inputs = network.SummaryKind(n.Text, kind), u.streams
	}
}

// findInputs makes units of a node's operands. A part that depends on only one stream is not split further.
func (f *formula) findInputs(u *unit) {
	u.node.Walk(func(n *expr.Node) bool {
		var input *unit
		switch {
		case n.Op == expr.Column:
			input = f.streamsOf(n)[0]
		case n.Op == expr.Summary:
			input = f.unitOf(n)
		case n != u.node && len(u.streams) > 1 && n.Find(expr.Column) != nil:
			if _, storable := f.typeOf(n); storable {
				input = f.unitOf(n)
			}
		}
		if input != nil && !slices.Contains(u.inputs, input) {
			u.inputs = append(u.inputs, input)
		}
		return input == nil
	})
}

// reaction collects the operations that an item of one stream causes.
type reaction struct {
	stream    *unit
	done      map[*unit]bool
	sequences [][]*element
}

// sequence is a list of operations, with the units whose values the item carries as fields after them.
type sequence struct {
	operations []*element
	carries    []*unit
}

func (f *formula) pathOf(s, root *unit, name string) {
	path := f.port(s.stream, s.itemType).Add(write(s.holder))
	if s.window != nil {
		path.Add(write(s.window))
	}
	r := &reaction{stream: s, done: map[*unit]bool{s: true}}
	last := r.compute(root).operations
	result := root.field.Name + " as " + expr.QuoteName(name)
	last = append(last, operation("project", "SELECT", result), document.New("OUTPUT"))
	f.fork(path, append(r.sequences, last))
}

// compute gives the sequence that ends in a unit. Of the inputs that change, the item carries the last,
// and the others are brought up to date first, by sequences of their own.
func (r *reaction) compute(u *unit) sequence {
	var own sequence
	for _, input := range u.inputs {
		// An input that another one needs is computed on the way to that.
		if r.done[input] || !slices.Contains(input.streams, r.stream) || slices.ContainsFunc(u.inputs, input.feeds) {
			continue
		}
		if own.operations != nil {
			r.sequences = append(r.sequences, own.operations)
		}
		own = r.compute(input)
	}
	own.operations = append(append(own.operations, r.operations(u, own.carries)...), write(u.holder))
	own.carries, r.done[u] = append(own.carries, u), true
	return own
}

// operations computes a unit from the item and its inputs' containers. As an operation reads at
// most one, the values of all but the last are first added to the item.
func (r *reaction) operations(u *unit, carried []*unit) []*element {
	held := slices.DeleteFunc(slices.Clone(u.inputs), func(input *unit) bool {
		return input == r.stream || slices.Contains(carried, input)
	})
	fetched := map[*unit][]expr.Item{}
	rewrite := func(n *expr.Node) *expr.Node {
		i := slices.IndexFunc(u.inputs, func(input *unit) bool {
			return input.stream != nil && n.Op == expr.Column && n.Table == input.stream.Name ||
				input.stream == nil && input.node.Equal(n)
		})
		if i < 0 {
			return nil
		}
		input := u.inputs[i]
		column := expr.ColumnNamed(cmp.Or(input.field.Name, n.Text))
		at := slices.Index(held, input)
		if at >= 0 {
			column.Table = input.holder.Get("NAME")
		}
		if at < 0 || at == len(held)-1 {
			return column
		}
		item := expr.Item{Value: column, Name: u.field.Name + "_" + column.Table + "_" + column.Text}
		if !slices.ContainsFunc(fetched[input], func(other expr.Item) bool { return other.Name == item.Name }) {
			fetched[input] = append(fetched[input], item)
		}
		return expr.ColumnNamed(item.Name)
	}
	compute := expr.Item{Value: u.node.Rewrite(rewrite), Name: u.field.Name}.String()
	switch {
	case u.node.Op == expr.Summary:
		return []*element{operation("aggregate", "COMPUTE", compute).Add(get(r.stream.window))}
	case len(held) == 0:
		return []*element{operation("arithmetic", "COMPUTE", compute)}
	}
	var operations []*element
	for _, input := range held {
		list := cmp.Or(expr.List(fetched[input]), compute)
		operations = append(operations, operation("arithmetic", "COMPUTE", list).Add(get(input.holder)))
	}
	return operations
}
