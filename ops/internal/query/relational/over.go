package relational

import (
	"bytes"
	"slices"

	"orbpipe/ops/internal/query/expr"
	"orbpipe/pipe"
)

// Over adds to each tuple the values of window functions that share a partition and an order. After each instant it
// computes anew the partitions that have changed. For input without timestamps it emits once, in order of arrival.
type Over struct {
	Partition []*expr.Node
	Order     []expr.Order // ties go in order of arrival
	Calls     []Analytic
	Typed     bool // as for expr.NewCompiler

	state
	instants
	analytics  analytics
	keys       []expr.Key
	sortKey    expr.Key
	shelf      shelf
	partitions table[partition]
	changed    []*entry[partition]
	key        []byte
	tuple      expr.Tuple
	scratch    pipe.Batch
	rejections rejections
}

type partition struct {
	rows    sortedList
	changed bool
}

// Open implements pipe.Operator.
func (o *Over) Open(inputs []pipe.Schema) ([]pipe.Schema, error) {
	schema := inputs[0]
	c := expr.NewCompiler(schema, o.Typed)
	o.instants, o.rejections.relation = newInstants(schema, o.emitChanged), schema.Relation
	o.keys, o.sortKey = compileKeys(c, o.Partition), c.SortKey(o.Order)
	o.shelf.open(&o.state, schema)
	schema.Columns, schema.Relation = o.analytics.compile(c, o.Calls, schema, o.Typed), !o.untimed
	return []pipe.Schema{schema}, c.Err()
}

// EmitsOnlyAtEnd tells, after Open, whether nothing comes before Finish.
func (o *Over) EmitsOnlyAtEnd() bool { return o.untimed }

// Push implements pipe.Operator.
func (o *Over) Push(_ int, batch *pipe.Batch, out *pipe.Output) error {
	for i := range batch.Len() {
		ok, err := o.admit(batch, i, out)
		if ok {
			o.tuple.Load(batch, i)
			err = o.apply(&o.tuple, out)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (o *Over) apply(t *expr.Tuple, out *pipe.Output) error {
	o.key = appendKeys(o.key[:0], o.keys, t)
	split := len(o.key)
	o.key = o.sortKey(o.key, t)
	if fault := o.analytics.check(t); fault != nil {
		return o.rejections.reject(t, fault, out)
	}
	e, _ := o.partitions.obtain(o.key[:split])
	if !e.value.changed {
		e.value.changed, o.changed = true, append(o.changed, e)
	}
	if !t.Stamp.Retract {
		o.shelf.add(&e.value.rows, o.key[split:], t.Row, t.Stamp.Place)
		return o.withinBudget(out)
	}
	removed := o.shelf.take(&e.value.rows, t.Row)
	if removed == nil {
		return rejectUnmatched(t.Row, t.Stamp, out)
	}
	removed.show(false, o.now, out)
	return nil
}

func (o *Over) emitChanged(out *pipe.Output) error {
	var rows, entering []*sortedRow
	for _, e := range o.changed {
		rows = slices.AppendSeq(rows[:0], e.value.rows.from(nil))
		o.compute(rows, out)
		for _, r := range rows {
			if !r.shown {
				entering = append(entering, r)
			}
		}
		e.value.changed = false
		if len(rows) == 0 {
			o.partitions.remove(e)
		}
	}
	o.changed = o.changed[:0]
	slices.SortFunc(entering, byArrival)
	for _, r := range entering {
		r.show(true, o.now, out)
	}
	return out.Err()
}

// compute sets the values of a partition's tuples, and withdraws those whose values have changed.
func (o *Over) compute(rows []*sortedRow, out *pipe.Output) {
	c := cursor{row: func(at int) pipe.Row { return rows[at].row }, count: len(rows)}
	for at, r := range rows {
		c.at = at
		if at == c.after {
			c.first, c.peerGroups = at, c.peerGroups+1
			for c.after < len(rows) && bytes.Equal(rows[c.after].sortKey(), r.sortKey()) {
				c.after++
			}
		}
		o.scratch.Reset()
		o.analytics.append(&o.scratch, &c)
		if values := o.scratch.Pending(); !r.shown || !values.Equal(r.added) {
			r.show(false, o.now, out)
			r.added = values.Clone()
		}
	}
}

// Checkpoint implements pipe.Stateful.
func (o *Over) Checkpoint(c *pipe.Codec) {
	o.begin(c)
	o.checkpointInstants(c)
	o.shelf.begin(c)
	o.partitions.checkpoint(c, func(e *entry[partition]) { o.shelf.checkpoint(c, &e.value.rows, len(o.Calls)) })
	codeChanged(c, &o.changed, &o.partitions, func(p *partition) *bool { return &p.changed })
}

// Trailing is Over for lag and row_number on a stream that comes in their order. Its result is a stream, and it holds
// only as many tuples of each partition as lag looks back.
type Trailing struct {
	Partition []*expr.Node
	Calls     []Analytic
	Typed     bool // as for expr.NewCompiler

	state
	analytics  analytics
	keys       []expr.Key
	width      int
	partitions table[trail]
	key        []byte
	tuple      expr.Tuple
}

type trail struct {
	count  int // of all the partition's tuples
	latest ring[pipe.Row]
}

// Open implements pipe.Operator.
func (t *Trailing) Open(inputs []pipe.Schema) ([]pipe.Schema, error) {
	schema := inputs[0]
	c := expr.NewCompiler(schema, t.Typed)
	t.keys, t.width = compileKeys(c, t.Partition), len(schema.Columns)
	schema.Columns = t.analytics.compile(c, t.Calls, schema, t.Typed)
	return []pipe.Schema{schema}, c.Err()
}

// Push implements pipe.Operator.
func (t *Trailing) Push(_ int, batch *pipe.Batch, out *pipe.Output) error {
	var own *trail
	c := cursor{row: func(at int) pipe.Row { return *own.latest.at(at - own.count + own.latest.count) }}
	for i := range batch.Len() {
		t.tuple.Load(batch, i)
		row := t.tuple.Row
		t.key = appendKeys(t.key[:0], t.keys, &t.tuple)
		if fault := t.analytics.check(&t.tuple); fault != nil {
			if err := out.Reject(row, fault); err != nil {
				return err
			}
			continue
		}
		own = t.extend(row)
		c.at, c.count = own.count-1, own.count
		to := out.Next()
		to.AppendCells(row, 0, row.Len())
		t.analytics.append(to, &c)
		to.EndRow(t.tuple.Stamp)
		if own.latest.count > t.analytics.reach {
			t.holdRow(-1, *own.latest.at(0))
			own.latest.popFront()
		}
	}
	return t.withinBudget(out)
}

// extend adds a tuple to the partition of t.key.
func (t *Trailing) extend(row pipe.Row) *trail {
	e, added := t.partitions.obtain(t.key)
	if added {
		t.hold(1, len(e.key))
	}
	slot := e.value.latest.push()
	*slot = row.CloneInto(*slot)
	t.holdRow(1, row)
	e.value.count++
	return &e.value
}

// Checkpoint implements pipe.Stateful.
func (t *Trailing) Checkpoint(c *pipe.Codec) {
	t.begin(c)
	t.partitions.checkpoint(c, func(e *entry[trail]) {
		own := &e.value
		pipe.CodeInt(c, &own.count)
		if c.Decoding() {
			t.hold(1, len(e.key))
		}
		own.latest.checkpoint(c, func(row *pipe.Row) {
			codeOwnRow(c, row, t.width)
			if c.Decoding() {
				t.holdRow(1, *row)
			}
		})
		c.Check(own.count < NoLimit && own.latest.count == min(own.count, t.analytics.reach))
	})
}
