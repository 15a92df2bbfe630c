package replay

import (
	"context"
	"math"
	"time"

	"orbpipe/pipe"
)

// Paced is a source that releases another's tuples by the clock, counted from the first tuple's time.
type Paced struct {
	pipe.Source
	// Speed is the stream time that passes in a unit of wall-clock time.
	Speed float64
	// Drop throws away tuples that are over a second late, where otherwise they would wait in the input.
	Drop bool
}

const (
	maxLateness  = time.Second
	markInterval = 100 * time.Millisecond
	// Sleeping for less than this costs more than it gains; the tuples due meanwhile go as one batch.
	minSleep = time.Millisecond
)

// Traits implements pipe.Source.
func (p Paced) Traits() pipe.Traits {
	traits := p.Source.Traits()
	traits.Live = true
	return traits
}

// Run implements pipe.Source.
func (p Paced) Run(ctx context.Context, feed *pipe.Feed) error {
	return p.Source.Run(ctx, feed.Through(&pacer{Feed: feed, paced: p, done: ctx.Done(), latest: pipe.NoTime}))
}

type pacer struct {
	*pipe.Feed
	paced  Paced
	done   <-chan struct{}
	schema pipe.Schema
	start  time.Time // when the first tuple was released
	zero   pipe.Time // that tuple's time
	marked time.Time
	latest pipe.Time // of the tuples released; one that is out of order counts as due at this time
}

// maxDuration, some 146 years, leaves room to add it to a time.
const maxDuration = math.MaxInt64 / 2

// scale multiplies a duration, and saturates where that would overflow.
func scale(d time.Duration, factor float64) time.Duration {
	return time.Duration(max(-maxDuration, min(maxDuration, float64(d)*factor)))
}

// at and due convert between the wall clock and the stream's time.
func (p *pacer) at(wall time.Time) pipe.Time {
	return p.zero.Add(scale(wall.Sub(p.start), p.paced.Speed))
}

func (p *pacer) due(t pipe.Time) time.Time { return p.start.Add(scale(t.Sub(p.zero), 1/p.paced.Speed)) }

func (p *pacer) Open(schema pipe.Schema, header pipe.Place) error {
	p.schema = schema
	if schema.Clock == pipe.NoClock {
		return &pipe.DataError{Place: header, Cause: pipe.ErrNoTimestamp}
	}
	return p.Feed.Open(schema, header)
}

func (p *pacer) Mark(mark pipe.Mark) error {
	if mark.Kind == pipe.TimeMark && !p.start.IsZero() {
		if err := p.await(mark.Time); err != nil {
			return err
		}
	}
	mark.Quiet = false
	return p.Feed.Mark(mark)
}

func (p *pacer) Send(batch *pipe.Batch) error {
	for first := 0; first < batch.Len(); {
		stamp := batch.Stamp(first)
		if stamp.Time == pipe.NoTime {
			if err := p.Reject(batch.Row(first).AppendCSV(nil), p.schema.TimeError(batch.Row(first), stamp)); err != nil {
				return err
			}
			first++
			continue
		}
		if err := p.await(stamp.Time); err != nil {
			return err
		}
		var err error
		if first, err = p.release(batch, first); err != nil {
			return err
		}
	}
	return nil
}

// release sends the tuple at first and those after it that are due, and gives the position of the next.
func (p *pacer) release(batch *pipe.Batch, first int) (int, error) {
	wall := time.Now()
	now, stale := max(p.at(wall), batch.Stamp(first).Time), p.at(wall.Add(-maxLateness))
	out, end := p.Batch(), first
	for ; end < batch.Len(); end++ {
		t := batch.Stamp(end).Time
		if t > now || t == pipe.NoTime {
			break
		}
		p.latest = max(p.latest, t)
		if p.paced.Drop && p.latest < stale {
			out.AppendRows(batch, first, end)
			first = end + 1
			p.Drop(1)
		}
	}
	out.AppendRows(batch, first, end)
	p.SetDue(p.due(p.latest))
	return end, p.Feed.Send(out)
}

// await waits until t is due, and meanwhile sends time marks.
func (p *pacer) await(t pipe.Time) error {
	if p.start.IsZero() {
		p.start, p.marked, p.zero = time.Now(), time.Now(), t
		p.SetClock(func() pipe.Time { return p.at(time.Now()) })
	}
	for due := p.due(t); time.Now().Before(due); {
		select {
		case <-time.After(max(minSleep, min(time.Until(due), markInterval))):
		case <-p.done:
			return pipe.ErrInterrupted
		}
		if now := time.Now(); now.Sub(p.marked) >= markInterval {
			p.marked = now
			p.SetDue(now)
			if err := p.Feed.Mark(pipe.Mark{Kind: pipe.TimeMark, Time: min(t, p.at(now))}); err != nil {
				return err
			}
		}
	}
	return nil
}
