package relational

import (
	"slices"
	"time"

	"orbpipe/ops/internal/query/expr"
	"orbpipe/pipe"
)

// Emission selects what an Aggregate emits of its result relation.
type Emission uint8

const (
	// AllChanges emits the insertions and deletions of the relation, as signed tuples.
	AllChanges Emission = iota
	// Insertions emits only the new tuples, as a stream. That equals istream if no two groups can have equal rows.
	Insertions
	// LastState emits the relation as it stands when the input ends. The input need not be in timestamp order.
	LastState
)

// Aggregate maintains one row for each non-empty group, or without keys one row from the first instant on. A row changes
// at most once per instant. For input without timestamps, it emits only the last state.
type Aggregate struct {
	// Keys, Items and Having are bound to the input's columns, and the items are named.
	Keys   []*expr.Node
	Items  []expr.Item
	Having *expr.Node
	Emit   Emission
	// A window has no result before it first slides. Slide says that the input changes only at multiples of it, and
	// RowSlide that it begins with its first tuple.
	Slide    time.Duration
	RowSlide bool
	Typed    bool // as for expr.NewCompiler; as in STREAM, there is then no row of no tuples

	state
	instants
	keys      []expr.Key
	keyCells  cells
	summaries []summary
	store     store
	// A group's slots are its keys, followed by the values of its aggregate functions. Having and the items are
	// compiled as expressions over the slots.
	having func(*expr.Tuple) expr.Truth
	cells  cells // nil where the items are the slots
	width  int   // of the result
	signed bool
	clock  pipe.Clock
	whole  bool // its only group has a row even when it is empty

	groups     table[group]
	changed    []*entry[group]
	latest     *entry[group] // the previous tuple's group, which saves a lookup if the next has the same key
	key        []byte
	tuple      expr.Tuple
	slots      pipe.Batch
	result     pipe.Batch
	slotted    expr.Tuple
	rejections rejections
}

type group struct {
	count        int
	keys         pipe.Row
	accumulators []accumulator
	place        pipe.Place // of the latest tuple
	changed      bool
	hasRow       bool     // the relation holds a row for this group
	emitted      pipe.Row // that row
	texts        int      // bytes of text charged to the budget
}

// Open implements pipe.Operator.
func (a *Aggregate) Open(inputs []pipe.Schema) ([]pipe.Schema, error) {
	in := inputs[0]
	a.instants, a.store.state, a.clock = newInstants(in, a.emitChanged), &a.state, in.Clock
	a.onlyLast, a.rejections.relation, a.whole = a.Emit == LastState, in.Relation, len(a.Keys) == 0 && !a.Typed

	slots := slotBinder{operator: a, compiler: expr.NewCompiler(in, a.Typed), input: in}
	slots.addKeys()
	items := slices.Clone(a.Items)
	for i := range items {
		items[i].Value = slots.rewrite(items[i].Value)
	}
	having := slots.rewrite(a.Having)
	if err := slots.compiler.Err(); err != nil {
		return nil, err
	}

	out := pipe.Schema{Clock: in.Clock, Relation: a.Emit == AllChanges && !a.untimed}
	a.signed = out.Relation
	if a.onlyLast {
		out.Clock = pipe.NoClock
	}
	c := expr.NewCompiler(slots.schema, a.Typed)
	a.cells, out.Columns = compileCells(c, items)
	a.width = len(out.Columns)
	if having != nil {
		a.having = c.Condition(having)
	}
	if len(a.cells) == 1 && a.cells[0] == (span{end: len(slots.nodes)}) {
		a.cells = nil
	}
	return []pipe.Schema{out}, c.Err()
}

// EmitsOnlyAtEnd tells, after Open, whether nothing comes before Finish.
func (a *Aggregate) EmitsOnlyAtEnd() bool { return a.onlyLast || a.untimed }

// slotBinder assigns a slot to each grouping key and each call of an aggregate function.
type slotBinder struct {
	operator *Aggregate
	compiler *expr.Compiler
	input    pipe.Schema
	nodes    []*expr.Node // what each slot holds
	columns  []*expr.Node // a reference to each
	schema   pipe.Schema
}

func (s *slotBinder) add(n *expr.Node, declared pipe.Type, clock pipe.Clock) {
	name := n.String()
	s.nodes = append(s.nodes, n)
	s.columns = append(s.columns, &expr.Node{Op: expr.Column, Text: name, Clock: clock, Pos: n.Pos})
	s.schema.Columns = append(s.schema.Columns, pipe.Column{Name: name, Type: declared})
}

func (s *slotBinder) addKeys() {
	a := s.operator
	items := make([]expr.Item, len(a.Keys))
	for i, key := range a.Keys {
		e := s.compiler.Compile(key)
		s.add(key, e.Type(), e.Clock)
		items[i].Value = key
	}
	a.keys, a.summaries = compileKeys(s.compiler, a.Keys), nil
	a.keyCells, _ = compileCells(s.compiler, items)
}

// rewrite turns an expression over the input into one over the slots.
func (s *slotBinder) rewrite(n *expr.Node) *expr.Node {
	return n.Rewrite(func(below *expr.Node) *expr.Node {
		if i := slices.IndexFunc(s.nodes, below.Equal); i >= 0 {
			return s.columns[i]
		}
		switch a := s.operator; below.Op {
		case expr.Summary:
			compiled := summaries{s.compiler, &a.store, len(s.input.Columns), s.input.Relation, a.Typed}.compile(below)
			a.summaries = append(a.summaries, compiled)
			s.add(below, compiled.declared, compiled.clock)
			return s.columns[len(s.columns)-1]
		case expr.Column:
			s.compiler.Failf(below,
				"%s has many values in a group: group by it, or put it in a function such as max or last", below)
		}
		return nil
	})
}

// Push implements pipe.Operator.
func (a *Aggregate) Push(_ int, batch *pipe.Batch, out *pipe.Output) error {
	for i := range batch.Len() {
		ok, err := a.admit(batch, i, out)
		if ok {
			a.tuple.Load(batch, i)
			err = a.apply(&a.tuple, out)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (a *Aggregate) apply(t *expr.Tuple, out *pipe.Output) error {
	a.key = appendKeys(a.key[:0], a.keys, t)
	for i := range a.summaries {
		a.summaries[i].read(t, &a.summaries[i].operand)
	}
	if fault := t.Fault(); fault != nil {
		return a.rejections.reject(t, fault, out)
	}
	g, sign := a.groupOf(t), signOf(t.Stamp)
	if g.count+sign < 0 {
		return rejectUnmatched(t.Row, t.Stamp, out)
	}
	g.count, g.place = g.count+sign, t.Stamp.Place
	for i, accumulator := range g.accumulators {
		if x := &a.summaries[i].operand; !x.null && !accumulator.change(sign, x) {
			return unmatchedError(t.Stamp) // the group is partly updated, so the row cannot be set aside
		}
	}
	a.charge(g)
	return a.withinBudget(out)
}

// charge counts the text that a group holds against the budget. One row can add a long text, so it runs for each row.
func (a *Aggregate) charge(g *group) {
	if a.budget == nil {
		return
	}
	before := g.texts
	g.texts = 0
	if g.hasRow {
		g.texts = g.emitted.Size()
	}
	for _, accumulator := range g.accumulators {
		if b, ok := accumulator.(*best); ok && g.count > 0 {
			g.texts += len(b.value.Text)
		}
	}
	a.grow(g.texts - before)
}

// groupOf returns the group of a.key, and marks it as changed in this instant.
func (a *Aggregate) groupOf(t *expr.Tuple) *group {
	if a.latest == nil || string(a.latest.key) != string(a.key) {
		var added bool
		a.latest, added = a.groups.obtain(a.key)
		if added {
			a.start(&a.latest.value, t)
		}
	}
	g := &a.latest.value
	if !g.changed {
		g.changed, a.changed = true, append(a.changed, a.latest)
	}
	return g
}

func (a *Aggregate) start(g *group, t *expr.Tuple) {
	a.slots.Reset()
	for i := range a.keyCells {
		// One cell at a time, so that the limit on a row's size cannot leave a key out.
		a.keyCells[i:i+1].append(&a.slots, t)
	}
	g.keys = a.slots.Pending().CloneInto(g.keys)
	a.equip(g)
}

// equip gives a new group its accumulators.
func (a *Aggregate) equip(g *group) {
	g.accumulators = slices.Grow(g.accumulators, len(a.summaries)-len(g.accumulators))
	for _, s := range a.summaries[len(g.accumulators):] {
		g.accumulators = append(g.accumulators, s.start())
	}
	a.holdGroup(1, g)
}

func (a *Aggregate) holdGroup(sign int, g *group) {
	a.hold(sign, 3*g.keys.Size()+overhead*len(a.summaries))
}

// Advance implements pipe.Advancer.
func (a *Aggregate) Advance(mark pipe.Mark, out *pipe.Output) error {
	if a.Slide > 0 && a.now == pipe.NoTime && !a.onlyLast {
		a.now = a.clock.Ceil(mark.Time, a.Slide)
	}
	return a.instants.Advance(mark, out)
}

// begun tells whether an input that has had no tuple counts as empty by now.
func (a *Aggregate) begun() bool {
	return a.EmitsOnlyAtEnd() || !a.RowSlide && a.now != pipe.NoTime && a.now <= a.order.Now()
}

func (a *Aggregate) emitChanged(out *pipe.Output) error {
	if a.whole && a.groups.count == 0 && a.begun() {
		a.key = a.key[:0]
		a.groupOf(&a.tuple)
	}
	for _, e := range a.changed {
		g := &e.value
		g.changed = false
		if err := a.emitGroup(g, out); err != nil {
			return err
		}
		if g.count > 0 {
			continue
		}
		for _, accumulator := range g.accumulators {
			accumulator.reset()
		}
		if !a.whole {
			a.holdGroup(-1, g)
			a.groups.remove(e)
			a.latest = nil
		}
	}
	a.changed = a.changed[:0]
	return nil
}

// emitGroup replaces the group's row in the result, if the row has changed.
func (a *Aggregate) emitGroup(g *group, out *pipe.Output) error {
	row, visible := a.rowOf(g)
	if fault := a.slotted.Fault(); fault != nil {
		if err := out.Reject(a.slotted.Row, fault); err != nil {
			return err
		}
		visible = false
	}
	if visible && g.hasRow && row.Equal(g.emitted) {
		return nil
	}
	if g.hasRow && a.signed {
		out.Next().AppendRow(g.emitted, pipe.Stamp{Time: a.now, Retract: true, Place: g.place})
	}
	if g.hasRow = visible && !a.onlyLast; g.hasRow {
		g.emitted = row.CloneInto(g.emitted)
	}
	if visible {
		out.Next().AppendRow(row, pipe.Stamp{Time: a.now, Place: g.place})
	}
	a.charge(g)
	return a.withinBudget(out)
}

func (a *Aggregate) rowOf(g *group) (row pipe.Row, visible bool) {
	if g.count == 0 && !a.whole {
		return row, false
	}
	a.slots.Reset()
	a.slots.AppendCells(g.keys, 0, g.keys.Len())
	for _, accumulator := range g.accumulators {
		a.slots.EndCell(accumulator.append(a.slots.BeginCell()))
	}
	t := &a.slotted
	t.Row, t.Stamp.Place = a.slots.Pending(), g.place
	switch {
	case a.having != nil && a.having(t) != expr.True:
		return row, false
	case a.cells == nil:
		return t.Row, true
	}
	a.result.Reset()
	a.cells.append(&a.result, t)
	return a.result.Pending(), true
}

// Checkpoint implements pipe.Stateful.
func (a *Aggregate) Checkpoint(c *pipe.Codec) {
	a.begin(c)
	a.checkpointInstants(c)
	a.latest = nil
	a.groups.checkpoint(c, func(e *entry[group]) {
		g := &e.value
		pipe.CodeInt(c, &g.count)
		codeOwnRow(c, &g.keys, len(a.Keys))
		codePlace(c, &g.place)
		c.Bool(&g.hasRow)
		if g.hasRow {
			codeOwnRow(c, &g.emitted, a.width)
		}
		if c.Decoding() {
			a.equip(g)
		}
		for _, accumulator := range g.accumulators {
			accumulator.checkpoint(c)
		}
		a.charge(g)
	})
	codeChanged(c, &a.changed, &a.groups, func(g *group) *bool { return &g.changed })
}
