package relational

import (
	"slices"

	"orbpipe/ops/internal/query/expr"
	"orbpipe/pipe"
)

// Join is a symmetric hash join. It emits each pair of a left and a right tuple that meets a condition, and hashes on
// the condition's equalities between the sides. The join of two streams is a stream.
type Join struct {
	// Condition is over the columns of both sides, whose names must differ. Nil makes a cross product.
	Condition *expr.Node
	Typed     bool // as for expr.NewCompiler

	state
	sides     [2]joinSide
	residual  func(*expr.Tuple) expr.Truth // the conditions other than the hashed equalities, or nil
	store     store
	signed    bool // the result is a relation
	unbounded bool // a side has no window, so its state grows without bound

	// If defersLeft, the left's insertions wait until the right's deletions of the same instant are done. Otherwise a
	// pair could be inserted and deleted within one instant.
	defersLeft bool
	deferred   pipe.Batch

	buckets     table[[2]list]
	key         []byte
	tuple, pair expr.Tuple
	rejections  rejections
}

type joinSide struct {
	keys  []expr.Key
	width int
	held  bool // its tuples are stored, for later tuples of the other side to find
}

// Open implements pipe.Operator.
func (j *Join) Open(inputs []pipe.Schema) ([]pipe.Schema, error) {
	left, right := inputs[0], inputs[1]
	schema := binarySchema(slices.Concat(left.Columns, right.Columns), left, right)
	j.store.state, j.unbounded, j.defersLeft = &j.state, false, right.Relation && left.Clock != pipe.NoClock
	for i, in := range inputs {
		// A side without timestamps is complete before the other starts, so the other need not be stored.
		j.sides[i] = joinSide{width: len(in.Columns), held: in.Clock == pipe.NoClock || inputs[1-i].Clock != pipe.NoClock}
		j.unbounded = j.unbounded || j.sides[i].held && !in.Relation && in.Clock != pipe.NoClock
	}
	j.signed, j.rejections.relation = schema.Relation, schema.Relation
	c := expr.NewCompiler(schema, j.Typed)
	var residual []*expr.Node
	for _, part := range j.Condition.Conjuncts() {
		c.Condition(part) // only to report its faults
		if !j.hashOn(part, inputs) {
			residual = append(residual, part)
		}
	}
	j.residual = nil
	if len(residual) > 0 {
		j.residual = c.Condition(expr.AllOf(residual))
	}
	return []pipe.Schema{schema}, c.Err()
}

// hashOn adds a condition to the hash key, if it equates an expression of the left with one of the right.
func (j *Join) hashOn(condition *expr.Node, inputs []pipe.Schema) bool {
	if condition.Op != expr.Comparison || condition.Text != "=" ||
		condition.Args[0].Find(expr.Column) == nil || condition.Args[1].Find(expr.Column) == nil {
		return false
	}
	for first := range 2 {
		left, right := expr.NewCompiler(inputs[0], j.Typed), expr.NewCompiler(inputs[1], j.Typed)
		a, b := left.Compile(condition.Args[first]), right.Compile(condition.Args[1-first])
		if left.Err() == nil && right.Err() == nil {
			j.sides[0].keys = append(j.sides[0].keys, left.KeyBeside(a, b))
			j.sides[1].keys = append(j.sides[1].keys, right.KeyBeside(b, a))
			return true
		}
	}
	return false
}

// Push implements pipe.Operator.
func (j *Join) Push(input int, batch *pipe.Batch, out *pipe.Output) error {
	if j.unbounded {
		j.unbounded = false
		out.Warn("a join holds every row of a stream without a window, so its memory will grow; give each side a window")
	}
	for i := range batch.Len() {
		row, stamp := batch.Row(i), batch.Stamp(i)
		if j.deferred.Len() > 0 &&
			(stamp.Time > j.deferred.Stamp(0).Time || input == 1 && !stamp.Retract || j.deferred.Full()) {
			if err := j.Finish(out); err != nil {
				return err
			}
		}
		if input == 0 && j.defersLeft && (!stamp.Retract || j.deferred.Len() > 0) {
			j.deferred.AppendRow(row, stamp)
		} else if err := j.apply(input, row, stamp, out); err != nil {
			return err
		}
	}
	return nil
}

// Advance implements pipe.Advancer.
func (j *Join) Advance(mark pipe.Mark, out *pipe.Output) (err error) {
	if j.deferred.Len() > 0 && mark.Time > j.deferred.Stamp(0).Time {
		err = j.Finish(out)
	}
	out.Mark(mark)
	return err
}

// EndInput implements pipe.InputEnder.
func (j *Join) EndInput(_ *pipe.Input, out *pipe.Output) error { return j.Finish(out) }

// Finish implements pipe.Finisher. It joins the deferred tuples.
func (j *Join) Finish(out *pipe.Output) error {
	defer j.deferred.Reset()
	for i := range j.deferred.Len() {
		if err := j.apply(0, j.deferred.Row(i), j.deferred.Stamp(i), out); err != nil {
			return err
		}
	}
	return nil
}

// makeKey computes j.key. It returns false if a part is null, since null equals nothing.
func (j *Join) makeKey(keys []expr.Key) bool {
	j.key = j.key[:0]
	for _, part := range keys {
		start := len(j.key)
		if j.key = part(j.key, &j.tuple); expr.IsNullKey(j.key[start:]) {
			return false
		}
	}
	return true
}

func (j *Join) apply(input int, row pipe.Row, stamp pipe.Stamp, out *pipe.Output) error {
	j.tuple.Row, j.tuple.Stamp = row, stamp
	hasKey := j.makeKey(j.sides[input].keys)
	if fault := j.tuple.Fault(); fault != nil {
		return j.rejections.reject(&j.tuple, fault, out)
	}
	if !hasKey {
		return nil
	}
	var bucket *entry[[2]list]
	switch held := j.sides[input].held; {
	case held && !stamp.Retract:
		bucket, _ = j.buckets.obtain(j.key)
		j.store.add(&bucket.value[input], row, stamp.Place)
		if err := j.withinBudget(out); err != nil { // before the pairs go on to further joins
			return err
		}
	case held:
		bucket = j.buckets.find(j.key)
		if bucket == nil || !j.store.remove(&bucket.value[input], row) {
			return rejectUnmatched(row, stamp, out)
		}
		if bucket.value[0].first == nil && bucket.value[1].first == nil {
			bucket.value = [2]list{}
			j.buckets.remove(bucket)
		}
	default:
		if bucket = j.buckets.find(j.key); bucket == nil {
			return nil
		}
	}
	return j.probe(input, bucket.value[1-input].first, out)
}

// probe joins the current tuple with the other side's tuples of the same key.
func (j *Join) probe(input int, others *member, out *pipe.Output) error {
	var rows [2]pipe.Row
	rows[input] = j.tuple.Row
	count := 0
	for m := others; m != nil; m = m.next {
		rows[1-input] = m.row
		to := out.Next()
		to.AppendCells(rows[0], 0, rows[0].Len())
		to.AppendCells(rows[1], 0, rows[1].Len())
		count++
		if j.residual == nil {
			to.EndRow(j.tuple.Stamp)
		} else if err := j.endIfMatch(to, out); err != nil {
			return err
		}
	}
	if count > 64 { // check for interruption only after a long list
		return out.Err()
	}
	return nil
}

func (j *Join) endIfMatch(to *pipe.Batch, out *pipe.Output) error {
	t := &j.pair
	t.Row, t.Stamp = to.Pending(), j.tuple.Stamp
	truth, fault := j.residual(t), t.Fault()
	if truth == expr.True && fault == nil {
		to.EndRow(t.Stamp)
		return nil
	}
	to.DropPending()
	if fault != nil {
		return j.rejections.reject(t, fault, out)
	}
	return nil
}

// Checkpoint implements pipe.Stateful.
func (j *Join) Checkpoint(c *pipe.Codec) {
	j.begin(c)
	codeBatch(c, &j.deferred, j.sides[0].width)
	j.buckets.checkpoint(c, func(e *entry[[2]list]) {
		for i, side := range j.sides {
			j.store.checkpoint(c, &e.value[i], side.width)
		}
	})
}

// HoldOnly implements pipe.Lookup. The table of a relation must not change, or a deletion would differ from its
// insertion.
func (j *Join) HoldOnly(table int) bool {
	if !j.signed {
		j.sides[1-table].held = false
	}
	return !j.signed
}
