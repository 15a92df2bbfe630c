package relational

import (
	"errors"
	"time"

	"orbpipe/ops/internal/query/expr"
	"orbpipe/pipe"
)

// ErrWindowOnRelation is the error of a window whose input is already a relation.
var ErrWindowOnRelation = errors.New("a window needs a stream, but this is a relation; " +
	"turn it into a stream first, with istream, dstream or rstream")

// Instant is the range of a window that holds only the present instant.
const Instant = time.Nanosecond

// Window is CQL's stream-to-relation operator. With neither Range nor Rows it is unbounded.
type Window struct {
	// Range keeps a tuple of time t from t until t+Range.
	Range time.Duration
	// Slide, if not zero, moves a Range only at multiples of it.
	Slide time.Duration
	// Rows keeps that many of the latest tuples, of each Partition if there is one.
	Rows      int
	Partition []*expr.Node
	// RowSlide, if not zero, moves Rows without a Partition only at each multiple of that many tuples.
	RowSlide int
	// NoDrain stops the clock when the input ends. Otherwise time runs on until the window is empty.
	NoDrain bool
	Typed   bool // as for expr.NewCompiler

	state
	order   pipe.Order
	clock   pipe.Clock
	width   int
	counted pipe.Time // for a stream without timestamps, whose tuples count as a second apart

	held       queue // the window's tuples, stamped with the times at which they expire
	waiting    queue // tuples that enter at the next slide, with their own times
	arrived    int   // since the last slide of Rows
	keys       []expr.Key
	partitions table[ring[heldRow]]
	key        []byte
	tuple      expr.Tuple
}

type heldRow struct {
	row   pipe.Row
	place pipe.Place
}

// Open implements pipe.Operator.
func (w *Window) Open(inputs []pipe.Schema) ([]pipe.Schema, error) {
	schema := inputs[0]
	switch {
	case schema.Relation:
		return nil, ErrWindowOnRelation
	case schema.Clock == pipe.NoClock && w.Range > 0:
		return nil, pipe.ErrNoTimestamp
	case !w.Typed && (schema.Index(pipe.OpColumn) >= 0 || schema.Index(pipe.OpTimeColumn) >= 0):
		return nil, errors.New("a relation has columns op and op_time of its own; rename or drop those of the input first")
	}
	c := expr.NewCompiler(schema, w.Typed)
	w.order, w.clock, w.keys = pipe.NewOrder(schema), schema.Clock, compileKeys(c, w.Partition)
	w.width, schema.Relation = len(schema.Columns), true
	if schema.Clock == pipe.NoClock {
		schema.Clock = pipe.Seconds
	}
	return []pipe.Schema{schema}, c.Err()
}

func compileKeys(c *expr.Compiler, nodes []*expr.Node) []expr.Key {
	keys := make([]expr.Key, len(nodes))
	for i, n := range nodes {
		keys[i] = c.Key(c.Compile(n))
	}
	return keys
}

func appendKeys(key []byte, keys []expr.Key, t *expr.Tuple) []byte {
	for _, part := range keys {
		key = part(key, t)
	}
	return key
}

// Push implements pipe.Operator.
func (w *Window) Push(_ int, batch *pipe.Batch, out *pipe.Output) error {
	for i := range batch.Len() {
		row, stamp := batch.Row(i), batch.Stamp(i)
		var fault *pipe.DataError
		if w.clock == pipe.NoClock {
			w.counted = w.counted.Add(time.Second)
			stamp.Time = w.counted
		} else {
			stamp.Time, fault = w.order.Admit(batch, i)
		}
		if fault == nil {
			fault = w.enter(row, stamp, out)
		}
		if fault != nil {
			if err := out.Reject(row, fault); err != nil {
				return err
			}
		} else if err := w.withinBudget(out); err != nil {
			return err
		}
	}
	return nil
}

func (w *Window) enter(row pipe.Row, stamp pipe.Stamp, out *pipe.Output) *pipe.DataError {
	switch {
	case len(w.keys) > 0:
		return w.enterPartition(row, stamp, out)
	case w.Slide > 0:
		w.waiting.push(row, stamp)
		w.holdRow(1, row)
		w.advance(stamp.Time, out)
		return nil
	case w.RowSlide > 0:
		w.slideRows(row, stamp, out)
		return nil
	case w.Range > 0:
		w.expire(stamp.Time, out)
		w.keep(row, stamp, stamp.Time.Add(w.Range))
	case w.Rows > 0:
		w.keepLatest(row, stamp, out)
	}
	out.Next().AppendRow(row, stamp)
	return nil
}

func (w *Window) keepLatest(row pipe.Row, stamp pipe.Stamp, out *pipe.Output) {
	if w.held.count == w.Rows {
		w.withdraw(stamp.Time, out)
	}
	w.keep(row, stamp, pipe.Forever)
}

// slideRows collects tuples, and moves them into the window after each RowSlide of them.
func (w *Window) slideRows(row pipe.Row, stamp pipe.Stamp, out *pipe.Output) {
	if w.arrived++; w.arrived > w.RowSlide-w.Rows { // or else it falls between two windows
		w.waiting.push(row, stamp)
		w.holdRow(1, row)
	}
	if w.arrived < w.RowSlide {
		return
	}
	for w.arrived = 0; w.waiting.count > 0; {
		next, own := w.waiting.pop()
		w.holdRow(-1, next)
		own.Time = stamp.Time
		w.keepLatest(next, own, out)
		out.Next().AppendRow(next, own)
	}
}

func (w *Window) keep(row pipe.Row, stamp pipe.Stamp, until pipe.Time) {
	w.held.push(row, pipe.Stamp{Time: until, Retract: true, Place: stamp.Place})
	w.holdRow(1, row)
}

// withdraw emits the deletion of the oldest tuple.
func (w *Window) withdraw(at pipe.Time, out *pipe.Output) {
	row, stamp := w.held.pop()
	stamp.Time = at
	out.Next().AppendRow(row, stamp)
	w.holdRow(-1, row)
}

func (w *Window) expire(now pipe.Time, out *pipe.Output) {
	for at := w.held.frontTime(); at <= now && at != pipe.Forever; at = w.held.frontTime() {
		w.withdraw(at, out)
	}
}

// advance makes every change that is due by now.
func (w *Window) advance(now pipe.Time, out *pipe.Output) {
	for w.Slide > 0 && w.waiting.count > 0 {
		enters := w.clock.Ceil(w.waiting.frontTime(), w.Slide)
		if enters > now {
			break
		}
		w.expire(enters, out)
		row, stamp := w.waiting.pop()
		w.holdRow(-1, row)
		leaves := stamp.Time.Add(w.Range)
		if leaves <= enters {
			continue // it falls between two windows
		}
		if leaves != pipe.Forever {
			leaves = w.clock.Ceil(leaves, w.Slide)
		}
		stamp.Time = enters
		w.keep(row, stamp, leaves)
		out.Next().AppendRow(row, stamp)
	}
	w.expire(now, out)
}

func (w *Window) enterPartition(row pipe.Row, stamp pipe.Stamp, out *pipe.Output) *pipe.DataError {
	w.tuple.Row, w.tuple.Stamp = row, stamp
	w.key = appendKeys(w.key[:0], w.keys, &w.tuple)
	if fault := w.tuple.Fault(); fault != nil {
		return fault
	}
	e, added := w.partitions.obtain(w.key)
	if added {
		w.grow(len(w.key))
	}
	latest := &e.value
	if latest.count == w.Rows {
		oldest := latest.at(0)
		out.Next().AppendRow(oldest.row, pipe.Stamp{Time: stamp.Time, Retract: true, Place: oldest.place})
		w.holdRow(-1, oldest.row)
		latest.popFront()
	}
	slot := latest.push()
	slot.row, slot.place = row.CloneInto(slot.row), stamp.Place
	w.holdRow(1, row)
	out.Next().AppendRow(row, stamp)
	return nil
}

// Advance implements pipe.Advancer.
func (w *Window) Advance(mark pipe.Mark, out *pipe.Output) error {
	if w.clock != pipe.NoClock {
		w.order.Advance(mark.Time)
		w.advance(mark.Time, out)
		out.Mark(mark)
	}
	return nil
}

// Finish implements pipe.Finisher.
func (w *Window) Finish(out *pipe.Output) error {
	if !w.NoDrain {
		w.advance(pipe.Forever, out)
	}
	return nil
}

// Checkpoint implements pipe.Stateful.
func (w *Window) Checkpoint(c *pipe.Codec) {
	w.begin(c)
	c.Order(&w.order)
	pipe.CodeInt(c, &w.counted)
	pipe.CodeInt(c, &w.arrived)
	w.held.checkpoint(c, w.width, &w.state)
	w.waiting.checkpoint(c, w.width, &w.state)
	w.partitions.checkpoint(c, func(e *entry[ring[heldRow]]) {
		if c.Decoding() {
			w.grow(len(e.key))
		}
		e.value.checkpoint(c, func(held *heldRow) {
			codeOwnRow(c, &held.row, w.width)
			codePlace(c, &held.place)
			if c.Decoding() {
				w.holdRow(1, held.row)
			}
		})
	})
}
