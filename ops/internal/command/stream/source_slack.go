package stream

import (
	"fmt"
	"time"

	"orbpipe/ops/internal/io/timequeue"
	"orbpipe/pipe"
)

// minSilence keeps a pause in a pipe from being taken for a quiet feed.
const minSilence = time.Second

// slack puts tuples in time order. It holds each until a tuple or mark comes that is later by the time allowed.
type slack struct {
	allowed time.Duration
	shared  bool // inputs are interleaved, so tuples may be held when the columns change
	schema  pipe.Schema
	held    timequeue.Queue[heldRow]
	// The latest time that has come in, and that has gone out, in the input at hand.
	latest, given pipe.Time
}

func (s *slack) Reopens() bool { return !s.shared }

func (s *slack) Open(inputs []pipe.Schema) ([]pipe.Schema, error) {
	s.schema = inputs[0]
	if s.schema.Clock == pipe.NoClock {
		return nil, pipe.ErrNoTimestamp
	}
	s.latest, s.given = pipe.NoTime, pipe.NoTime
	return inputs, nil
}

func (s *slack) Push(_ int, batch *pipe.Batch, out *pipe.Output) error {
	for i := range batch.Len() {
		row, stamp := batch.Row(i), batch.Stamp(i)
		if fault := s.check(row, stamp); fault != nil {
			if err := out.Reject(row, fault); err != nil {
				return err
			}
			continue
		}
		s.held.Add(stamp.Time, heldRow{row.Clone(), stamp})
		s.latest = max(s.latest, stamp.Time)
		s.release(s.latest.Add(-s.allowed), out)
	}
	return nil
}

func (s *slack) check(row pipe.Row, stamp pipe.Stamp) *pipe.DataError {
	switch {
	case stamp.Time == pipe.NoTime:
		return s.schema.TimeError(row, stamp)
	case stamp.Time < s.given:
		clock := s.schema.Clock
		return &pipe.DataError{Place: stamp.Place, Column: s.schema.Timestamp, Cause: fmt.Errorf(
			"%s is out of order, %v behind %s, and too late for --slack %v; allow more, or use --sort",
			clock.Append(nil, stamp.Time), s.latest.Sub(stamp.Time), clock.Append(nil, s.latest), s.allowed)}
	default:
		return nil
	}
}

func (s *slack) release(until pipe.Time, out *pipe.Output) {
	for s.held.Len() > 0 && s.held.Earliest() <= until {
		first := s.held.Pop()
		s.given = first.stamp.Time
		out.Next().AppendRow(first.row, first.stamp)
	}
}

func (s *slack) Advance(mark pipe.Mark, out *pipe.Output) error {
	mark.Time = mark.Time.Add(-s.allowed)
	s.release(mark.Time, out)
	out.Mark(mark)
	return nil
}

func (s *slack) Idle(silence time.Duration, out *pipe.Output) error {
	if silence >= s.allowed+minSilence {
		s.release(pipe.Forever, out)
	}
	return nil
}

func (s *slack) EndInput(input *pipe.Input, out *pipe.Output) error {
	if input.Failure == nil {
		s.release(pipe.Forever, out)
	}
	s.held, s.latest, s.given = timequeue.Queue[heldRow]{}, pipe.NoTime, pipe.NoTime
	return nil
}

func (s *slack) Finish(out *pipe.Output) error {
	s.release(pipe.Forever, out)
	return nil
}

func (s *slack) Checkpoint(c *pipe.Codec) {
	pipe.CodeInt(c, &s.latest, &s.given)
	s.held.Checkpoint(c, func(held *heldRow) {
		c.Row(&held.row)
		c.Stamp(&held.stamp)
		if c.Decoding() {
			held.row = held.row.Clone()
		}
	})
}

type heldRow struct {
	row   pipe.Row
	stamp pipe.Stamp
}
