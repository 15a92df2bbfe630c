package relational

import (
	"bytes"
	"math"

	"orbpipe/ops/internal/query/expr"
	"orbpipe/pipe"
)

// NoLimit is a number of rows that no input reaches.
const NoLimit = math.MaxInt / 4

// Top is SQL's order by with limit and offset. It maintains the tuples at those ranks, with ties in order of arrival.
// For input without timestamps, it emits them once, in order.
type Top struct {
	Order         []expr.Order
	Offset, Count int
	// Restate withdraws and emits all the tuples whenever one changes, so that a later operator holds them in order.
	Restate bool
	Typed   bool // as for expr.NewCompiler

	state
	instants
	sortKey    expr.Key
	shelf      shelf
	rows       sortedList
	visible    []*sortedRow // as of the last instant
	changed    bool
	key        []byte
	tuple      expr.Tuple
	rejections rejections
}

// Open implements pipe.Operator.
func (t *Top) Open(inputs []pipe.Schema) ([]pipe.Schema, error) {
	schema := inputs[0]
	c := expr.NewCompiler(schema, t.Typed)
	t.instants, t.sortKey, t.rejections.relation = newInstants(schema, t.emitChanged), c.SortKey(t.Order), schema.Relation
	t.shelf.open(&t.state, schema)
	schema.Relation = !t.untimed
	return []pipe.Schema{schema}, c.Err()
}

// EmitsOnlyAtEnd tells, after Open, whether nothing comes before Finish.
func (t *Top) EmitsOnlyAtEnd() bool { return t.untimed }

// Push implements pipe.Operator.
func (t *Top) Push(_ int, batch *pipe.Batch, out *pipe.Output) error {
	for i := range batch.Len() {
		ok, err := t.admit(batch, i, out)
		if ok {
			t.tuple.Load(batch, i)
			err = t.apply(t.tuple.Row, t.tuple.Stamp, out)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (t *Top) apply(row pipe.Row, stamp pipe.Stamp, out *pipe.Output) error {
	t.key = t.sortKey(t.key[:0], &t.tuple)
	if fault := t.tuple.Fault(); fault != nil {
		return t.rejections.reject(&t.tuple, fault, out)
	}
	if stamp.Retract {
		removed := t.shelf.take(&t.rows, row)
		if removed == nil {
			return rejectUnmatched(row, stamp, out)
		}
		t.noteChange(removed)
		removed.show(false, t.now, out)
		return nil
	}
	// Nothing leaves a stream, so a tuple that is past the limit stays there.
	if !t.shelf.relation && t.rows.count >= t.Offset+t.Count {
		if t.rows.count == 0 || bytes.Compare(t.key, t.rows.last().sortKey()) >= 0 {
			return nil
		}
		last := t.rows.last()
		t.shelf.drop(&t.rows, last)
		last.show(false, t.now, out)
	}
	t.noteChange(t.shelf.add(&t.rows, t.key, row, stamp.Place))
	return t.withinBudget(out)
}

// noteChange takes a tuple that has entered or left. One that is past the limit changes nothing.
func (t *Top) noteChange(r *sortedRow) {
	t.changed = t.changed || t.Count > 0 &&
		(len(t.visible) < t.Count || bytes.Compare(r.key, t.visible[t.Count-1].key) <= 0)
}

func (t *Top) emitChanged(out *pipe.Output) error {
	if !t.changed {
		return nil
	}
	before, rank := t.visible, 0
	t.visible, t.changed = make([]*sortedRow, 0, len(before)+1), false
	for r := range t.rows.from(nil) {
		rank++
		if rank > t.Offset+t.Count {
			break
		}
		if rank > t.Offset {
			r.changed, t.visible = true, append(t.visible, r) // the flag tells the next loop that it stays
		}
	}
	for _, r := range before {
		if !r.changed || t.Restate {
			r.show(false, t.now, out)
		}
	}
	for _, r := range t.visible {
		r.changed = false
		r.show(true, t.now, out)
	}
	return out.Err()
}

// Checkpoint implements pipe.Stateful.
func (t *Top) Checkpoint(c *pipe.Codec) {
	t.begin(c)
	t.checkpointInstants(c)
	c.Bool(&t.changed)
	t.shelf.begin(c)
	t.shelf.checkpoint(c, &t.rows, 0)
	if !c.Decoding() {
		return
	}
	t.visible = nil
	for r := range t.rows.from(nil) {
		if r.shown {
			t.visible = append(t.visible, r)
		}
	}
}

// Head is limit and offset on a stream. It passes on some of the first tuples.
type Head struct {
	Offset, Count int

	seen int
}

// Open implements pipe.Operator.
func (*Head) Open(inputs []pipe.Schema) ([]pipe.Schema, error) { return inputs, nil }

// Push implements pipe.Operator.
func (h *Head) Push(_ int, batch *pipe.Batch, out *pipe.Output) error {
	out.Pass(0, batch, max(h.Offset-h.seen, 0), min(h.Offset+h.Count-h.seen, batch.Len()))
	h.seen += batch.Len()
	return nil
}

// Checkpoint implements pipe.Stateful.
func (h *Head) Checkpoint(c *pipe.Codec) {
	pipe.CodeInt(c, &h.seen)
	c.Check(h.seen >= 0 && h.seen < NoLimit)
}
