package relational

import (
	"bytes"
	"slices"
	"time"

	"orbpipe/pipe"
)

// Progress is how far the inputs of a plan have come. The zero value is before every instant.
type Progress struct {
	now     pipe.Time
	started bool
}

// Now gives the latest time that an input has reached.
func (p *Progress) Now() pipe.Time {
	if !p.started {
		return pipe.NoTime
	}
	return p.now
}

func (p *Progress) reach(t pipe.Time) { p.now, p.started = max(p.Now(), t), true }

// Sequence stands at the head of a plan that needs time. It refuses tuples that are out of order,
// and follows each batch with a quiet mark, so that time passes even in a branch that drops every tuple.
type Sequence struct {
	Progress *Progress
	// Aligned says that the stream has been merged with others by time, which has done both.
	Aligned bool

	order pipe.Order
}

// Open implements pipe.Operator.
func (s *Sequence) Open(inputs []pipe.Schema) ([]pipe.Schema, error) {
	s.order = pipe.NewOrder(inputs[0])
	return inputs, nil
}

// Push implements pipe.Operator.
func (s *Sequence) Push(_ int, batch *pipe.Batch, out *pipe.Output) error {
	first := 0
	for i := range batch.Len() {
		if _, fault := s.order.Admit(batch, i); fault != nil {
			out.Pass(0, batch, first, i)
			first = i + 1
			if err := out.Reject(batch.Row(i), fault); err != nil {
				return err
			}
		}
	}
	s.Progress.reach(s.order.Now())
	out.Pass(0, batch, first, batch.Len())
	if now := s.order.Now(); now != pipe.NoTime && !s.Aligned {
		out.Mark(pipe.Mark{Kind: pipe.TimeMark, Time: now, Quiet: true})
	}
	return nil
}

// Advance implements pipe.Advancer.
func (s *Sequence) Advance(mark pipe.Mark, out *pipe.Output) error {
	s.order.Advance(mark.Time)
	s.Progress.reach(mark.Time)
	out.Mark(mark)
	return nil
}

// Timestamp gives a stream a timestamp column that says what its stamps do. It writes over a cell
// that says otherwise, or adds the column in front.
type Timestamp struct {
	// Name and Clock are those of the column. Without them it is the input's own, or else time or ts.
	Name  string
	Clock pipe.Clock

	column int // in the input, or −1
	clock  pipe.Clock
}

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
	if s.column, s.clock = schema.TimeIndex(), schema.Clock; s.column < 0 && s.clock != pipe.NoClock {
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
		// An MJD is coarser than a stamp, and shows a leap second as midnight.
		if s.clock == pipe.MJD && (stamp.Time%mjdStep != 0 || bytes.HasSuffix(to.BeginCell(), []byte("00000,"))) {
			stamp.Time, _ = s.clock.Parse(to.Pending().Cell(before))
		}
		to.AppendCells(row, s.column+1, row.Len())
		to.EndRow(stamp)
	}
	return nil
}
