package relational

import (
	"bytes"
	"slices"
	"time"

	"orbpipe/pipe"
)

// OrderCheck is the first operator of a plan that depends on time. It rejects tuples that are out of order, and sends a
// quiet time mark (a heartbeat) before the first tuple and after each batch, so that time begins and advances even
// after a filter that drops every tuple.
type OrderCheck struct {
	// Aligned says that the runner has merged the stream with others by time, and so already sends the heartbeats.
	Aligned bool
	// Burst, if not zero, cuts batches to so many tuples, each with a heartbeat. That bounds what waits in a plan which
	// reads the stream many times.
	Burst int
	// Off passes everything on as it is. A planner sets it on finding that no operator needs the order after all.
	Off bool

	order pipe.Order
}

// Open implements pipe.Operator.
func (s *OrderCheck) Open(inputs []pipe.Schema) ([]pipe.Schema, error) {
	s.order = pipe.NewOrder(inputs[0])
	return inputs, nil
}

// Push implements pipe.Operator.
func (s *OrderCheck) Push(_ int, batch *pipe.Batch, out *pipe.Output) error {
	if s.Off {
		out.Forward(0, batch)
		return nil
	}
	first, begun := 0, s.Now() != pipe.NoTime
	for i := range batch.Len() {
		switch _, fault := s.order.Admit(batch, i); {
		case fault != nil:
			out.Pass(0, batch, first, i)
			first = i + 1
			if err := out.Reject(batch.Row(i), fault); err != nil {
				return err
			}
		case !begun:
			begun = true
			s.beat(out)
		case s.Burst > 0 && i+1-first >= s.Burst:
			out.Pass(0, batch, first, i+1)
			first = i + 1
			s.beat(out)
		}
	}
	out.Pass(0, batch, first, batch.Len())
	if begun && !s.Aligned {
		s.beat(out)
	}
	return nil
}

func (s *OrderCheck) beat(out *pipe.Output) {
	out.Mark(pipe.Mark{Kind: pipe.TimeMark, Time: s.Now(), Quiet: true})
}

// Advance implements pipe.Advancer.
func (s *OrderCheck) Advance(mark pipe.Mark, out *pipe.Output) error {
	s.order.Advance(mark.Time)
	out.Mark(mark)
	return nil
}

// Now returns the latest time that the stream has reached.
func (s *OrderCheck) Now() pipe.Time { return s.order.Now() }

// Checkpoint implements pipe.Stateful.
func (s *OrderCheck) Checkpoint(c *pipe.Codec) { c.Order(&s.order) }

// Timestamp writes each tuple's time into its timestamp column. It adds that column in front if there is none.
type Timestamp struct {
	// Name and Clock are those of the column. By default it is the input's own timestamp column, or else time or ts.
	Name  string
	Clock pipe.Clock

	column int // in the input, or −1
	clock  pipe.Clock
}

// mjdStep is the interval whose multiples survive being written as an MJD and read back.
const mjdStep = pipe.Time(10 * time.Microsecond)

// Open implements pipe.Operator.
func (s *Timestamp) Open(inputs []pipe.Schema) ([]pipe.Schema, error) {
	schema := inputs[0]
	switch {
	case s.Name != "":
		schema.Timestamp, schema.Clock = s.Name, s.Clock
	case schema.Timestamp != "" || schema.Clock == pipe.NoClock:
	case schema.Clock == pipe.Seconds:
		schema.Timestamp = "ts"
	default:
		schema.Timestamp, schema.Clock = "time", pipe.ISO
	}
	s.column, s.clock = schema.TimeIndex(), schema.Clock
	if s.column < 0 && s.clock != pipe.NoClock {
		schema.Columns = slices.Insert(slices.Clone(schema.Columns), 0, pipe.Column{Name: schema.Timestamp})
	}
	return []pipe.Schema{schema}, nil
}

// Push implements pipe.Operator.
func (s *Timestamp) Push(_ int, batch *pipe.Batch, out *pipe.Output) error {
	if s.clock == pipe.NoClock {
		out.Forward(0, batch)
		return nil
	}
	before := max(s.column, 0)
	for i := range batch.Len() {
		row, stamp, to := batch.Row(i), batch.Stamp(i), out.Next()
		if s.column >= 0 {
			if t, _ := s.clock.Parse(row.Cell(s.column)); t == stamp.Time {
				to.AppendRow(row, stamp)
				continue
			}
		}
		to.AppendCells(row, 0, before)
		to.AppendTime(s.clock, stamp.Time)
		// An MJD is coarser than a stamp, and shows a leap second as midnight. Make the stamp agree with the cell.
		if s.clock == pipe.MJD && (stamp.Time%mjdStep != 0 || bytes.HasSuffix(to.BeginCell(), []byte("00000,"))) {
			stamp.Time, _ = s.clock.Parse(to.Pending().Cell(before))
		}
		to.AppendCells(row, s.column+1, row.Len())
		to.EndRow(stamp)
	}
	return nil
}
