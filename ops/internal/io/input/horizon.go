package input

import (
	"fmt"
	"time"

	"orbpipe/formats"
	"orbpipe/pipe"
)

// Horizon refuses rows whose time lies implausibly far ahead, since every row after one would be out of order.
type Horizon struct {
	MaxGap time.Duration
	// Latest is the stream's latest good time, or NoTime. The first dates are measured against the wall clock.
	Latest pipe.Time
}

// Admit moves the horizon to a tuple's time, or returns its fault.
func (h *Horizon) Admit(schema pipe.Schema, stamp pipe.Stamp) *pipe.DataError {
	from, what := h.Latest, "the latest time"
	if from == pipe.NoTime && schema.Clock != pipe.Seconds {
		from, what = pipe.FromUTC(time.Now().Truncate(time.Second)), "the present"
	}
	if from == pipe.NoTime || stamp.Time <= from || stamp.Time.Sub(from) <= h.MaxGap {
		h.Latest = max(h.Latest, stamp.Time)
		return nil
	}
	return &pipe.DataError{Place: stamp.Place, Column: schema.Timestamp, Cause: fmt.Errorf(
		"%s lies more than %.4g days after %s, %s; if that is right, allow it with --max-gap D",
		schema.Clock.Append(nil, stamp.Time), h.MaxGap.Hours()/24, what, schema.Clock.Append(nil, from))}
}

// Guard gives the tuples of a reader that the horizon admits, and passes the others to reject.
func (h *Horizon) Guard(reader formats.Reader, reject func([]byte, *pipe.DataError) error) formats.Reader {
	schema := reader.Schema()
	return Filter(reader, func(row pipe.Row, stamp pipe.Stamp) (bool, error) {
		if fault := h.Admit(schema, stamp); fault != nil {
			return false, reject(row.AppendCSV(nil), fault)
		}
		return true, nil
	})
}
