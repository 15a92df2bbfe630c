package relational

import (
	"slices"
	"time"

	"orbpipe/pipe"
)

// Rstream emits the whole relation at each instant at which it changes, and at each multiple of its periods. A tuple of
// any further input counts as a change.
type Rstream struct {
	Periods []time.Duration
	// Periodic leaves out the instants of change.
	Periodic bool
	// Until, if set, gives the latest time of the input. The output ends there, even though windows drain after it.
	Until func() pipe.Time
	// Allow, if set, may refuse to report so often over so long a time.
	Allow func(period, length time.Duration) error

	synopsis
	instants
	clock   pipe.Clock
	changed bool
	due     pipe.Time // the next multiple of a period
}

// RstreamEvery returns an Rstream that emits only at each multiple of a period.
func RstreamEvery(period time.Duration) *Rstream {
	return &Rstream{Periods: []time.Duration{period}, Periodic: true}
}

// Open implements pipe.Operator.
func (r *Rstream) Open(inputs []pipe.Schema) ([]pipe.Schema, error) {
	schema := inputs[0]
	if schema.Clock == pipe.NoClock && len(r.Periods) > 0 {
		return nil, pipe.ErrNoTimestamp
	}
	r.open(schema)
	r.instants, r.clock, r.due = newInstants(schema, r.emitIfChanged), schema.Clock, pipe.NoTime
	schema.Relation = false
	return []pipe.Schema{schema}, nil
}

// Push implements pipe.Operator.
func (r *Rstream) Push(input int, batch *pipe.Batch, out *pipe.Output) error {
	for i := range batch.Len() {
		ok, err := r.admit(batch, i, out)
		if ok {
			r.changed, err = true, r.emitBefore(r.now, out)
		}
		if ok && err == nil && input == 0 {
			err = r.apply(batch.Row(i), batch.Stamp(i), out)
		}
		if err != nil {
			return err
		}
	}
	return r.withinBudget(out)
}

func (r *Rstream) emitIfChanged(out *pipe.Output) error {
	if r.changed && !r.Periodic && (len(r.Periods) == 0 || r.due != r.now) {
		r.emitAt(r.now, out)
	}
	r.changed = false
	return out.Err()
}

func (r *Rstream) emitAt(t pipe.Time, out *pipe.Output) {
	for m := r.rows.first; m != nil; m = m.next {
		out.Next().AppendRow(m.row, pipe.Stamp{Time: t, Place: m.place})
	}
}

// emitBefore emits the relation at each multiple of a period that is due before t.
func (r *Rstream) emitBefore(t pipe.Time, out *pipe.Output) error {
	if len(r.Periods) == 0 || t <= r.due {
		return nil
	}
	end := t
	if r.Until != nil {
		end = min(t, r.Until().Add(Instant))
	}
	if r.Allow != nil && r.rows.first != nil && !out.Replaying() {
		if err := r.Allow(slices.Min(r.Periods), end.Sub(r.due)); err != nil {
			return err
		}
	}
	for ; r.rows.first != nil && r.due < end; r.due = r.firstDue(r.due.Add(Instant)) {
		r.emitAt(r.due, out)
		if out.Err() != nil {
			return out.Err()
		}
	}
	r.due = max(r.due, r.firstDue(t))
	return nil
}

func (r *Rstream) firstDue(from pipe.Time) pipe.Time {
	due := pipe.Forever
	for _, period := range r.Periods {
		due = min(due, r.clock.Ceil(from, period))
	}
	return due
}

// Advance implements pipe.Advancer.
func (r *Rstream) Advance(mark pipe.Mark, out *pipe.Output) error {
	if len(r.Periods) > 0 {
		if err := r.reach(mark.Time, out); err != nil {
			return err
		}
		if err := r.emitBefore(mark.Time, out); err != nil {
			return err
		}
	}
	return r.instants.Advance(mark, out)
}

// Finish implements pipe.Finisher.
func (r *Rstream) Finish(out *pipe.Output) error {
	if err := r.emitIfChanged(out); err != nil || r.now == pipe.NoTime {
		return err
	}
	return r.emitBefore(r.now.Add(Instant), out)
}

// Checkpoint implements pipe.Stateful.
func (r *Rstream) Checkpoint(c *pipe.Codec) {
	r.synopsis.Checkpoint(c)
	r.checkpointInstants(c)
	c.Bool(&r.changed)
	pipe.CodeInt(c, &r.due)
}
