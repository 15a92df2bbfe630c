package relational

import (
	"bytes"
	"slices"

	"orbpipe/ops/internal/query/expr"
	"orbpipe/pipe"
)

// AsOf is an as-of join. It pairs each left tuple with one right tuple of the same key: the nearest that meets an
// inequality, and of several that are as near, the newest.
type AsOf struct {
	// Equal has the equalities between the sides, or is nil. Nearest is the inequality, with the left's expression first.
	Equal, Nearest *expr.Node
	// Outer keeps the left tuples that have no partner, beside nulls.
	Outer bool
	// Timely promises that the inputs are streams, and that Nearest is > or >= between their timestamps. A partner can
	// then never change, so the result is a stream, and only the latest right tuples of each key are held.
	Timely bool
	Lookup bool // as for Join
	Typed  bool // as for expr.NewCompiler

	pairing
	order     [2]expr.Key
	reversed  bool    // the partner is the least of those above, so the keys are inverted
	tieBreaks [2]byte // follow the keys, so that a left tuple's partner is the right tuple just before it
	holdsLeft bool
	leftWaits bool
	signed    bool
	unbounded bool

	shelves [2]shelf
	groups  table[[2]sortedList]
	changed []asOfChange
	nulls   pipe.Row
	sortKey []byte
}

// asOfChange is a left tuple whose partner may have changed, and where to look for that.
type asOfChange struct {
	left   *sortedRow
	rights *sortedList
}

// Open implements pipe.Operator.
func (a *AsOf) Open(inputs []pipe.Schema) ([]pipe.Schema, error) {
	left, right := inputs[0], inputs[1]
	schema := binarySchema(slices.Concat(left.Columns, right.Columns), left, right)
	a.open(inputs)
	c := expr.NewCompiler(schema, a.Typed)
	c.Condition(a.Nearest) // only to report its faults
	for _, part := range a.Equal.Conjuncts() {
		c.Condition(part)
		if !a.hashOn(part, inputs, a.Typed) {
			c.Failf(part, "an asof join takes equalities between its sides, and one inequality; put this in where")
		}
	}
	a.compileOrder(inputs)
	a.holdsLeft = right.Clock != pipe.NoClock && !a.Timely
	a.leftWaits = a.Timely || a.untimed && !a.Lookup
	a.unbounded = a.holdsLeft && (!right.Relation || !left.Relation && left.Clock != pipe.NoClock)
	schema.Relation = schema.Relation || a.holdsLeft
	a.signed, a.rejections.relation = schema.Relation, schema.Relation
	var nulls pipe.Batch
	appendNulls(&nulls, a.widths[1])
	a.nulls = nulls.Pending()
	return []pipe.Schema{schema}, c.Err()
}

func (a *AsOf) compileOrder(inputs []pipe.Schema) {
	var compilers [2]*expr.Compiler
	var values [2]*expr.Expr
	for i, in := range inputs {
		compilers[i] = expr.NewCompiler(in, a.Typed)
		values[i] = compilers[i].Compile(a.Nearest.Args[i])
		a.shelves[i].open(&a.state, in)
	}
	for i, c := range compilers {
		a.order[i] = c.AscendingBeside(values[i], values[1-i])
	}
	a.reversed, a.tieBreaks = a.Nearest.Text[0] == '<', [2]byte{2, 1}
	if len(a.Nearest.Text) == 1 {
		a.tieBreaks[0] = 0
	}
}

// Push implements pipe.Operator.
func (a *AsOf) Push(input int, batch *pipe.Batch, out *pipe.Output) (err error) {
	if a.unbounded {
		a.unbounded = false
		out.Warn(growthWarning)
	}
	for i := 0; i < batch.Len() && err == nil; i++ {
		row, stamp := batch.Row(i), batch.Stamp(i)
		if a.ends(stamp.Time) {
			err = a.Finish(out)
		}
		a.reach(stamp.Time)
		switch {
		case err != nil:
		case input == 0 && a.leftWaits:
			err = a.wait(row, stamp, out)
		default:
			err = a.apply(input, row, stamp, out)
		}
	}
	return err
}

// Advance implements pipe.Advancer.
func (a *AsOf) Advance(mark pipe.Mark, out *pipe.Output) (err error) {
	if a.ends(mark.Time) {
		err = a.Finish(out)
	}
	a.reach(mark.Time)
	out.Mark(mark)
	return err
}

// EndInput implements pipe.InputEnder.
func (a *AsOf) EndInput(_ *pipe.Input, out *pipe.Output) error {
	if a.untimed {
		return nil
	}
	return a.Finish(out)
}

// Finish implements pipe.Finisher. It ends the current instant.
func (a *AsOf) Finish(out *pipe.Output) error {
	if !a.begun() {
		return nil
	}
	slices.SortFunc(a.changed, func(x, y asOfChange) int { return byArrival(x.left, y.left) })
	for _, change := range a.changed {
		if left := change.left; left.changed {
			partner, shown := a.partnerOf(left.key, change.rights)
			if left.shown && (!shown || !partner.Equal(left.added)) {
				left.show(false, a.now, out)
			}
			left.added, left.changed = partner, false
			left.show(shown, a.now, out)
		}
	}
	a.changed = a.changed[:0]
	return a.release(func(row pipe.Row, stamp pipe.Stamp) error { return a.apply(0, row, stamp, out) })
}

// partnerOf gives the cells that follow a left tuple in the result, or false if that is left out.
func (a *AsOf) partnerOf(key []byte, rights *sortedList) (pipe.Row, bool) {
	if partner := rights.before(key); partner != nil {
		return partner.row, true
	}
	return a.nulls, a.Outer
}

// makeKeys computes a.key and a.sortKey for the current tuple. It returns false if that can have no partner.
func (a *AsOf) makeKeys(input int) bool {
	a.sortKey = a.order[input](a.sortKey[:0], &a.tuple)
	if len(a.sortKey) == 0 {
		return a.noKey()
	}
	for i := 0; a.reversed && i < len(a.sortKey); i++ {
		a.sortKey[i] = ^a.sortKey[i]
	}
	a.sortKey = append(a.sortKey, a.tieBreaks[input])
	return a.makeKey(input)
}

func (a *AsOf) apply(input int, row pipe.Row, stamp pipe.Stamp, out *pipe.Output) error {
	a.tuple.Row, a.tuple.Stamp = row, stamp
	hasKey := a.makeKeys(input)
	switch fault := a.tuple.Fault(); {
	case fault != nil:
		return a.rejections.reject(&a.tuple, fault, out)
	case !hasKey && (input == 1 || !a.Outer):
		return nil
	case input == 0 && !a.holdsLeft:
		a.lookUp(row, stamp, out)
		return nil
	case stamp.Retract:
		return a.remove(input, row, stamp, out)
	}
	group, _ := a.groups.obtain(a.key)
	added := a.shelves[input].add(&group.value[input], a.sortKey, row, stamp.Place)
	if input == 0 {
		a.touch(added, &group.value)
	} else {
		a.touchFollowers(added, &group.value)
		a.dropSuperseded(added, &group.value[1])
	}
	return a.withinBudget(out)
}

func (a *AsOf) lookUp(row pipe.Row, stamp pipe.Stamp, out *pipe.Output) {
	partner, shown := a.nulls, a.Outer
	if group := a.groups.find(a.key); group != nil {
		partner, shown = a.partnerOf(a.sortKey, &group.value[1])
	}
	if shown {
		to := out.Next()
		to.AppendCells(row, 0, row.Len())
		to.AppendCells(partner, 0, partner.Len())
		to.EndRow(stamp)
	}
}

func (a *AsOf) remove(input int, row pipe.Row, stamp pipe.Stamp, out *pipe.Output) error {
	group := a.groups.find(a.key)
	if group == nil {
		return rejectUnmatched(row, stamp, out)
	}
	switch removed := a.shelves[input].take(&group.value[input], row); {
	case removed == nil:
		return rejectUnmatched(row, stamp, out)
	case input == 0:
		removed.show(false, a.now, out)
	default:
		a.touchFollowers(removed, &group.value)
	}
	if group.value[0].count+group.value[1].count == 0 {
		a.groups.remove(group)
	}
	return nil
}

func (a *AsOf) touch(left *sortedRow, group *[2]sortedList) {
	if !left.changed {
		left.changed, a.changed = true, append(a.changed, asOfChange{left, &group[1]})
	}
}

// touchFollowers marks the left tuples that lie between a right tuple and the next.
func (a *AsOf) touchFollowers(right *sortedRow, group *[2]sortedList) {
	var end []byte
	for next := range group[1].from(right.key) {
		if next != right {
			end = next.key
			break
		}
	}
	for left := range group[0].from(right.key) {
		if end != nil && bytes.Compare(left.key, end) > 0 {
			break
		}
		a.touch(left, group)
	}
}

// dropSuperseded forgets the right tuples of a Timely join that no left tuple can need any more. Those of this instant
// need the newest, or under > the one before its time.
func (a *AsOf) dropSuperseded(newest *sortedRow, rights *sortedList) {
	if !a.Timely {
		return
	}
	old := rights.before(newest.key)
	if old != nil && !bytes.Equal(old.sortKey(), newest.sortKey()) {
		old = rights.before(old.key)
	}
	if old != nil {
		a.shelves[1].drop(rights, old)
	}
}

// Checkpoint implements pipe.Stateful.
func (a *AsOf) Checkpoint(c *pipe.Codec) {
	a.begin(c)
	pipe.CodeInt(c, &a.now)
	a.waiting.checkpoint(c, a.widths[0], &a.state)
	a.shelves[0].begin(c)
	a.shelves[1].begin(c)
	if c.Decoding() {
		a.changed = nil
	}
	a.groups.checkpoint(c, func(e *entry[[2]sortedList]) {
		a.shelves[0].checkpoint(c, &e.value[0], a.widths[1])
		a.shelves[1].checkpoint(c, &e.value[1], 0)
		for left := range e.value[0].from(nil) {
			if left.changed && c.Decoding() {
				a.changed = append(a.changed, asOfChange{left, &e.value[1]})
			}
		}
	})
}

// HoldOnly implements pipe.Lookup.
func (a *AsOf) HoldOnly(table int) bool {
	if a.signed || table == 0 {
		return false
	}
	a.leftWaits = false
	return true
}
