package relational

import (
	"slices"

	"orbpipe/ops/internal/query/expr"
	"orbpipe/pipe"
)

// Join gives each pair of a left and a right tuple that meets a condition. It hashes on the
// condition's equalities between the sides. The join of two streams is a stream.
type Join struct {
	// Condition is over the columns of both sides, whose names differ. Nil pairs all with all.
	Condition *expr.Node
	Typed     bool // as for expr.NewCompiler

	state
	sides [2]joinSide
	rest  func(*expr.Tuple) expr.Truth // what hashing does not settle, or nil
	store store
	grows bool // a side is held for good

	// The left's new tuples wait until the right has let go of those that leave at that instant, so
	// that no pair appears only to vanish again.
	patient bool
	waiting pipe.Batch

	buckets     table[[2]list]
	key         []byte
	tuple, pair expr.Tuple
	refusals    refusals
}

type joinSide struct {
	keys []expr.Key
	held bool
}

// Open implements pipe.Operator.
func (j *Join) Open(inputs []pipe.Schema) ([]pipe.Schema, error) {
	left, right := inputs[0], inputs[1]
	schema := pipe.Schema{Columns: slices.Concat(left.Columns, right.Columns), Clock: clockOfBoth(left, right), Relation: left.Relation || right.Relation}
	j.store.state, j.grows, j.patient = &j.state, false, right.Relation && left.Clock != pipe.NoClock
	for i, in := range inputs {
		// A side without a clock is complete before the other starts, which then need not be remembered.
		j.sides[i] = joinSide{held: in.Clock == pipe.NoClock || inputs[1-i].Clock != pipe.NoClock}
		j.grows = j.grows || j.sides[i].held && !in.Relation && in.Clock != pipe.NoClock
	}
	c := expr.NewCompiler(schema, j.Typed)
	var rest []*expr.Node
	for _, part := range j.Condition.Conjuncts() {
		if c.Condition(part); !j.hashOn(part, inputs) {
			rest = append(rest, part)
		}
	}
	if j.rest = nil; len(rest) > 0 {
		j.rest = c.Condition(expr.AllOf(rest))
	}
	return []pipe.Schema{schema}, c.Err()
}

// hashOn makes a condition part of the key, if it equates something of the left with something of the right.
func (j *Join) hashOn(condition *expr.Node, inputs []pipe.Schema) bool {
	if condition.Op != expr.Comparison || condition.Text != "=" || condition.Args[0].Find(expr.Column) == nil || condition.Args[1].Find(expr.Column) == nil {
		return false
	}
	for first := range 2 {
		left, right := expr.NewCompiler(inputs[0], j.Typed), expr.NewCompiler(inputs[1], j.Typed)
		a, b := left.Compile(condition.Args[first]), right.Compile(condition.Args[1-first])
		if left.Err() == nil && right.Err() == nil {
			j.sides[0].keys, j.sides[1].keys = append(j.sides[0].keys, left.KeyBeside(a, b)), append(j.sides[1].keys, right.KeyBeside(b, a))
			return true
		}
	}
	return false
}

// Push implements pipe.Operator.
func (j *Join) Push(input int, batch *pipe.Batch, out *pipe.Output) error {
	if j.grows {
		j.grows = false
		out.Warn("a join holds every row of a stream without a window, so its memory will grow; give each side a window")
	}
	for i := range batch.Len() {
		row, stamp := batch.Row(i), batch.Stamp(i)
		if j.waiting.Len() > 0 && (stamp.Time > j.waiting.Stamp(0).Time || input == 1 && !stamp.Retract || j.waiting.Full()) {
			if err := j.Finish(out); err != nil {
				return err
			}
		}
		if input == 0 && j.patient && (!stamp.Retract || j.waiting.Len() > 0) {
			j.waiting.AppendRow(row, stamp)
		} else if err := j.take(input, row, stamp, out); err != nil {
			return err
		}
	}
	return nil
}

// Advance implements pipe.Advancer.
func (j *Join) Advance(mark pipe.Mark, out *pipe.Output) (err error) {
	if j.waiting.Len() > 0 && mark.Time > j.waiting.Stamp(0).Time {
		err = j.Finish(out)
	}
	out.Mark(mark)
	return err
}

// EndInput implements pipe.InputEnder.
func (j *Join) EndInput(input *pipe.Input, out *pipe.Output) error {
	warnIfFailed(input, out)
	return j.Finish(out)
}

// Finish implements pipe.Finisher. It takes the tuples that wait.
func (j *Join) Finish(out *pipe.Output) error {
	defer j.waiting.Reset()
	for i := range j.waiting.Len() {
		if err := j.take(0, j.waiting.Row(i), j.waiting.Stamp(i), out); err != nil {
			return err
		}
	}
	return nil
}

// makeKey gives false for a key with a null, which equals nothing.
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

func (j *Join) take(input int, row pipe.Row, stamp pipe.Stamp, out *pipe.Output) error {
	j.tuple.Row, j.tuple.Stamp = row, stamp
	valued := j.makeKey(j.sides[input].keys)
	if fault := j.tuple.Fault(); fault != nil {
		return j.refusals.reject(&j.tuple, fault, out)
	}
	if !valued {
		return nil
	}
	var bucket *entry[[2]list]
	switch held := j.sides[input].held; {
	case held && !stamp.Retract:
		bucket, _ = j.buckets.obtain(j.key)
		j.store.add(&bucket.value[input], row, stamp.Place)
		if err := j.withinBudget(); err != nil { // before the pairs go on to further joins
			return err
		}
	case held:
		if bucket = j.buckets.find(j.key); bucket == nil || !j.store.remove(&bucket.value[input], row) {
			return rejectStray(row, stamp, out)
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
	return j.pairUp(input, bucket.value[1-input].first, out)
}

// pairUp pairs the tuple at hand with a list of the other side's.
func (j *Join) pairUp(input int, others *member, out *pipe.Output) error {
	var rows [2]pipe.Row
	rows[input] = j.tuple.Row
	count := 0
	for m := others; m != nil; m = m.next {
		rows[1-input] = m.row
		to := out.Next()
		to.AppendCells(rows[0], 0, rows[0].Len())
		to.AppendCells(rows[1], 0, rows[1].Len())
		if count++; j.rest == nil {
			to.EndRow(j.tuple.Stamp)
		} else if err := j.endIfMatch(to, out); err != nil {
			return err
		}
	}
	if count > 64 { // long enough to be worth interrupting
		return out.Err()
	}
	return nil
}

func (j *Join) endIfMatch(to *pipe.Batch, out *pipe.Output) error {
	t := &j.pair
	t.Row, t.Stamp = to.Pending(), j.tuple.Stamp
	truth, fault := j.rest(t), t.Fault()
	if truth == expr.True && fault == nil {
		to.EndRow(t.Stamp)
		return nil
	}
	if to.DropPending(); fault != nil {
		return j.refusals.reject(t, fault, out)
	}
	return nil
}
