package pipe

import (
	"errors"
	"fmt"
)

// ErrNoTimestamp is the error of an operator that needs time on a stream that has none.
var ErrNoTimestamp = errors.New("the input has no timestamp: it needs a column time, mjd, ts or epoch, " +
	"or --time to name another")

// TimeError explains why a tuple has no valid timestamp.
func (s Schema) TimeError(row Row, stamp Stamp) *DataError {
	column := s.TimeIndex()
	if column < 0 {
		return &DataError{Place: stamp.Place, Cause: ErrNoTimestamp}
	}
	cause := errors.New("the time is empty")
	if cell := row.Cell(column); len(cell) > 0 {
		cause = fmt.Errorf("%q is not a time", cell)
		if _, err := s.Clock.Parse(cell); err != nil {
			cause = fmt.Errorf("%q is not a time: %w", cell, err)
			if errors.Is(err, errNotISO) {
				cause = fmt.Errorf("%w; --time-format reads other forms", cause)
			}
		}
	}
	return &DataError{stamp.Place, s.Timestamp, cause}
}

// Order checks that a stream is in timestamp order, for operators that need it.
type Order struct {
	schema      Schema
	last, clock Time
}

// NewOrder returns an Order that has seen no time yet.
func NewOrder(schema Schema) Order { return Order{schema, NoTime, NoTime} }

// Now returns the latest time that a tuple or a mark has brought.
func (o *Order) Now() Time { return o.clock }

// Advance takes a time mark.
func (o *Order) Advance(t Time) { o.clock = max(o.clock, t) }

// Admit returns the instant at which tuple i takes effect, or the fault to pass to Output.Reject. A live source's time
// marks are only estimates, so a tuple that is later than its predecessor but behind a mark takes the mark's time.
func (o *Order) Admit(batch *Batch, i int) (Time, *DataError) {
	t := batch.stamps[i].Time
	if t < o.last || t == NoTime {
		return NoTime, o.fault(batch, i)
	}
	o.last, o.clock = t, max(o.clock, t)
	return o.clock, nil
}

func (o *Order) fault(batch *Batch, i int) *DataError {
	stamp := batch.stamps[i]
	if stamp.Time == NoTime {
		return o.schema.TimeError(batch.Row(i), stamp)
	}
	column, clock := o.schema.Timestamp, o.schema.Clock
	if o.schema.Relation {
		column, clock = OpTimeColumn, clock.Exact()
	}
	return &DataError{stamp.Place, column, fmt.Errorf("%s is out of order, after %s; use source --sort or --slack D",
		clock.Append(nil, stamp.Time), clock.Append(nil, o.last))}
}
