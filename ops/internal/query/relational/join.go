package relational

import (
	"slices"

	"orbpipe/ops/internal/query/expr"
	"orbpipe/pipe"
)

// JoinKind says what a Join emits.
type JoinKind uint8

// The kinds of join. Those up to Full emit pairs.
const (
	Inner JoinKind = iota
	Left           // also each left tuple that has no match, beside nulls
	Right          // also each such right tuple
	Full           // both
	Semi           // the left tuples that have a match
	Anti           // the left tuples that have none
	Mark           // each left tuple, and a column that tells whether it has a match
)

func (k JoinKind) String() string {
	return [...]string{"join", "left join", "right join", "full join", "semi join", "anti join", "mark join"}[k]
}

// Preserves tells whether a tuple of an input can be in the result on its own.
func (k JoinKind) Preserves(input int) bool {
	return k == Full || k != Inner && (k == Right) == (input == 1)
}

// Join is a symmetric hash join. It matches each left tuple with the right tuples that meet a condition, and hashes on
// the condition's equalities between the sides. An inner join of two streams is a stream. The other kinds are
// relations, unless they only look tuples up in a table.
type Join struct {
	Kind JoinKind
	// Condition is over the columns of both sides, whose names must differ. Nil makes a cross product.
	Condition *expr.Node
	// In says that the condition is one equality, left = right, which stands for SQL's "left in (select right …)".
	// Without a match, a null on either side then leaves the outcome unknown.
	In bool
	// Lookup promises that the right input has no timestamps, and comes whole before the left.
	Lookup bool
	Column string // the name of the column that Mark adds
	Typed  bool   // as for expr.NewCompiler

	pairing
	held      [2]bool                      // the side's tuples are stored, for later tuples of the other side to find
	queued    int                          // the side whose tuples wait until the other has ended, or −1
	residual  func(*expr.Tuple) expr.Truth // the conditions other than the hashed equalities, or nil
	store     store
	signed    bool // the result is a relation
	unbounded bool // a side has no window, so its state grows without bound

	// If defersLeft, the left's insertions wait until the right's deletions of the same instant are done. Otherwise a
	// pair could be inserted and deleted within one instant.
	defersLeft bool
	deferred   pipe.Batch

	buckets table[[2]list]
	standings
	pair    expr.Tuple
	scratch pipe.Batch
}

// Open implements pipe.Operator.
func (j *Join) Open(inputs []pipe.Schema) ([]pipe.Schema, error) {
	left, right := inputs[0], inputs[1]
	schema := binarySchema(slices.Concat(left.Columns, right.Columns), left, right)
	c := expr.NewCompiler(schema, j.Typed)
	j.open(inputs)
	j.compile(c, inputs)
	j.store.state, j.defersLeft = &j.state, right.Relation && left.Clock != pipe.NoClock
	j.chooseHeld(inputs)
	schema.Relation = schema.Relation || !j.untimed && (j.tracks(0) || j.tracks(1))
	j.signed, j.rejections.relation = schema.Relation, schema.Relation
	if j.Kind > Full {
		schema.Columns = slices.Clone(left.Columns)
	}
	if j.Kind == Mark {
		schema.Columns = append(schema.Columns, pipe.Column{Name: j.Column})
	}
	schema.Timestamp = left.Timestamp
	return []pipe.Schema{schema}, c.Err()
}

func (j *Join) compile(c *expr.Compiler, inputs []pipe.Schema) {
	var residual []*expr.Node
	for _, part := range j.Condition.Conjuncts() {
		c.Condition(part) // only to report its faults
		if j.In {
			j.equate(part.Args[0], part.Args[1], inputs, j.Typed)
		} else if !j.hashOn(part, inputs, j.Typed) {
			residual = append(residual, part)
		}
	}
	j.residual = nil
	if len(residual) > 0 {
		j.residual = c.Condition(expr.AllOf(residual))
	}
}

func (j *Join) chooseHeld(inputs []pipe.Schema) {
	j.unbounded, j.queued = false, -1
	for i, in := range inputs {
		// A side without timestamps is complete before the other starts, so the other need not be stored.
		j.held[i] = in.Clock == pipe.NoClock || inputs[1-i].Clock != pipe.NoClock
		j.unbounded = j.unbounded || j.held[i] && !in.Relation && in.Clock != pipe.NoClock
	}
	switch {
	case j.Lookup:
		j.held[0] = false
	case j.untimed && j.Kind == Right:
		j.held[1], j.queued = false, 1
	case j.untimed && j.Kind != Inner:
		j.held[0], j.queued = false, 0
	}
}

// Push implements pipe.Operator.
func (j *Join) Push(input int, batch *pipe.Batch, out *pipe.Output) (err error) {
	if j.unbounded {
		j.unbounded = false
		out.Warn(growthWarning)
	}
	for i := 0; i < batch.Len() && err == nil; i++ {
		row, stamp := batch.Row(i), batch.Stamp(i)
		switch over := j.ends(stamp.Time); {
		case over && j.Kind != Inner:
			err = j.Finish(out)
		case j.deferred.Len() > 0 && (over || input == 1 && !stamp.Retract || j.deferred.Full()):
			err = j.applyDeferred(out)
		}
		j.reach(stamp.Time)
		switch {
		case err != nil:
		case input == j.queued:
			err = j.wait(row, stamp, out)
		case input == 0 && j.defersLeft && (!stamp.Retract || j.deferred.Len() > 0):
			j.deferred.AppendRow(row, stamp)
		default:
			err = j.apply(input, row, stamp, out)
		}
	}
	return err
}

// Advance implements pipe.Advancer.
func (j *Join) Advance(mark pipe.Mark, out *pipe.Output) (err error) {
	if j.ends(mark.Time) {
		err = j.Finish(out)
	}
	j.reach(mark.Time)
	out.Mark(mark)
	return err
}

// EndInput implements pipe.InputEnder.
func (j *Join) EndInput(_ *pipe.Input, out *pipe.Output) error {
	if j.untimed {
		return nil
	}
	return j.Finish(out)
}

// Finish implements pipe.Finisher. It ends the current instant.
func (j *Join) Finish(out *pipe.Output) (err error) {
	if j.deferred.Len() > 0 {
		err = j.applyDeferred(out)
	} else if j.waiting.count > 0 {
		err = j.release(func(row pipe.Row, stamp pipe.Stamp) error { return j.apply(j.queued, row, stamp, out) })
	}
	if err == nil && len(j.changed) > 0 && j.begun() {
		j.settle(out)
	}
	return err
}

func (j *Join) applyDeferred(out *pipe.Output) (err error) {
	for i := 0; i < j.deferred.Len() && err == nil; i++ {
		err = j.apply(0, j.deferred.Row(i), j.deferred.Stamp(i), out)
	}
	j.deferred.Reset()
	return err
}

func (j *Join) apply(input int, row pipe.Row, stamp pipe.Stamp, out *pipe.Output) (err error) {
	j.tuple.Row, j.tuple.Stamp = row, stamp
	hasKey := j.makeKey(input)
	if fault := j.tuple.Fault(); fault != nil {
		return j.rejections.reject(&j.tuple, fault, out)
	}
	var bucket *entry[[2]list]
	var added *member
	switch held := j.held[input] && (hasKey || j.In || j.Kind.Preserves(input)); {
	case held && !stamp.Retract:
		bucket, _ = j.buckets.obtain(j.key)
		added = j.store.add(&bucket.value[input], row, stamp.Place)
		if err := j.withinBudget(out); err != nil { // before the pairs go on to further joins
			return err
		}
	case held:
		if bucket = j.buckets.find(j.key); bucket == nil || !j.remove(bucket, input, out) {
			return rejectUnmatched(row, stamp, out)
		}
	default:
		bucket = j.buckets.find(j.key)
	}
	matches := 0
	if hasKey && bucket != nil && bucket.value[1-input].count > 0 {
		matches, err = j.probe(input, &bucket.value, out)
	}
	if j.Kind != Inner {
		j.account(input, added, standing{matches: matches, keyless: !hasKey}, out)
	}
	return err
}

// remove takes the current tuple out of a bucket, or returns false if it is not there.
func (j *Join) remove(bucket *entry[[2]list], input int, out *pipe.Output) bool {
	m := j.store.take(&bucket.value[input], j.tuple.Row)
	if m == nil {
		return false
	}
	if j.tracks(input) {
		j.withdraw(m, out)
		m.standing.changed = false
	}
	j.store.unlink(&bucket.value[input], m)
	if bucket.value[0].first == nil && bucket.value[1].first == nil {
		bucket.value = [2]list{}
		j.buckets.remove(bucket)
	}
	return true
}

// probe matches the current tuple with the other side's tuples of the same key, and counts the matches.
func (j *Join) probe(input int, bucket *[2]list, out *pipe.Output) (matches int, err error) {
	if j.Kind > Full && j.residual == nil && j.held[1] {
		return j.probeForAny(input, bucket, out), nil
	}
	var rows [2]pipe.Row
	rows[input] = j.tuple.Row
	others, tracked := &bucket[1-input], j.tracks(1-input)
	for m := others.first; m != nil; m = m.next {
		rows[1-input] = m.row
		if j.residual != nil {
			meets, err := j.meetsResidual(&rows, out)
			if err != nil {
				return matches, err
			}
			if !meets {
				continue
			}
		}
		matches++
		if tracked {
			j.recount(m, out)
		}
		if j.Kind <= Full {
			to := out.Next()
			to.AppendCells(rows[0], 0, rows[0].Len())
			to.AppendCells(rows[1], 0, rows[1].Len())
			to.EndRow(j.tuple.Stamp)
		} else if input == 0 && !j.held[0] {
			break // one match is enough, as none can leave
		}
	}
	if others.count > 64 { // check for interruption only after a long list
		return matches, out.Err()
	}
	return matches, nil
}

// probeForAny is probe where no pair is emitted and the whole bucket matches. Its right tuples count as one match.
func (j *Join) probeForAny(input int, bucket *[2]list, out *pipe.Output) int {
	if input == 1 && isFirstOrLast(bucket[1].count, j.tuple.Stamp) {
		for m := bucket[0].first; m != nil; m = m.next {
			j.recount(m, out)
		}
	}
	return min(bucket[1-input].count, 1)
}

// isFirstOrLast tells, from a count after a tuple has entered or left, whether that was the only one.
func isFirstOrLast(count int, stamp pipe.Stamp) bool { return count == max(signOf(stamp), 0) }

func (j *Join) meetsResidual(rows *[2]pipe.Row, out *pipe.Output) (bool, error) {
	j.scratch.Reset()
	j.scratch.AppendCells(rows[0], 0, rows[0].Len())
	j.scratch.AppendCells(rows[1], 0, rows[1].Len())
	t := &j.pair
	t.Row, t.Stamp = j.scratch.Pending(), j.tuple.Stamp
	truth := j.residual(t)
	if fault := t.Fault(); fault != nil {
		return false, j.rejections.reject(t, fault, out)
	}
	return truth == expr.True, nil
}

// Checkpoint implements pipe.Stateful.
func (j *Join) Checkpoint(c *pipe.Codec) {
	j.begin(c)
	pipe.CodeInt(c, &j.now)
	codeBatch(c, &j.deferred, j.widths[0])
	j.waiting.checkpoint(c, j.widths[max(j.queued, 0)], &j.state)
	c.Check(j.queued >= 0 || j.waiting.count == 0)
	j.checkpointCounts(c)
	j.buckets.checkpoint(c, func(e *entry[[2]list]) {
		for input, width := range j.widths {
			j.store.checkpoint(c, &e.value[input], width)
			c.Check(j.held[input] || e.value[input].count == 0)
			for m := e.value[input].first; m != nil && j.tracks(input); m = m.next {
				j.checkpointStanding(c, m, input)
			}
		}
	})
}

// HoldOnly implements pipe.Lookup. The table of a relation must not change, or a deletion would differ from its
// insertion.
func (j *Join) HoldOnly(table int) bool {
	if j.signed || j.Kind.Preserves(table) {
		return false
	}
	j.held[1-table], j.queued = false, -1
	return true
}

// EmitsOnlyAtEnd tells, after Open, whether nothing comes before Finish, even beside a table.
func (j *Join) EmitsOnlyAtEnd() bool { return j.untimed && j.Kind == Full }
