package server

import (
	"context"
	"fmt"
	"sync"
	"time"

	"orbpipe/ops/internal/io/input"
	"orbpipe/pipe"
)

// intake is the queue of one stream's posts for one query, and the source that reads it.
type intake struct {
	stream *stream
	query  *query
	wake   chan struct{}

	mutex  sync.Mutex
	queue  []*delivery
	weight int

	// The rest belongs to the source's goroutine.
	clock input.LiveClock
	heard bool      // the stream has brought a row
	told  pipe.Time // its latest mark, until then
}

// delivery is a post on its way to one query.
type delivery struct {
	post    *post
	arrival time.Time
	taken   chan struct{}
	dropped <-chan struct{}
}

func (d *delivery) await(ctx context.Context) {
	select {
	case <-d.taken:
	case <-d.dropped:
	case <-ctx.Done():
	}
}

// offer never waits. A query whose queue is full fails, since its results would be wrong without the post.
func (in *intake) offer(p *post) *delivery {
	q := in.query
	in.mutex.Lock()
	defer in.mutex.Unlock()
	if q.alive.Err() != nil {
		return nil
	}
	if in.weight+p.weight > q.MaxQueue {
		q.fail(fmt.Errorf("the query fell more than %s behind the stream %s (--max-queue); posts with ?wait go at its pace", inBytes(q.MaxQueue), in.stream.Name))
		return nil
	}
	d := &delivery{p, time.Now(), make(chan struct{}), q.alive.Done()}
	in.queue, in.weight = append(in.queue, d), in.weight+p.weight
	signal(in.wake)
	return d
}

func signal(wake chan<- struct{}) {
	select {
	case wake <- struct{}{}:
	default:
	}
}

func (in *intake) next() *delivery {
	in.mutex.Lock()
	defer in.mutex.Unlock()
	if len(in.queue) == 0 {
		return nil
	}
	d := in.queue[0]
	in.queue[0], in.queue, in.weight = nil, in.queue[1:], in.weight-d.post.weight
	return d
}

func (in *intake) queued() int {
	in.mutex.Lock()
	defer in.mutex.Unlock()
	return in.weight
}

// discard lets go of what a query that has ended will never read.
func (in *intake) discard() {
	in.mutex.Lock()
	defer in.mutex.Unlock()
	in.queue, in.weight = nil, 0
}

// Traits implements pipe.Source.
func (*intake) Traits() pipe.Traits { return pipe.Traits{Live: true} }

// Run implements pipe.Source.
func (in *intake) Run(ctx context.Context, feed *pipe.Feed) error {
	if err := feed.Open(in.stream.schema, pipe.Place{File: in.stream.Name}); err != nil {
		return err
	}
	ticker := time.NewTicker(250 * time.Millisecond)
	defer ticker.Stop()
	for last := false; ; {
		for d := in.next(); d != nil; d = in.next() {
			if err := in.pass(d, feed); err != nil {
				return err
			}
		}
		if err := in.keepTime(feed); err != nil || last {
			return err
		}
		select {
		case <-in.wake:
		case <-ticker.C:
		case <-in.query.draining:
			last = true
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

func (in *intake) pass(d *delivery, feed *pipe.Feed) error {
	feed.SetDue(d.arrival)
	defer feed.SetDue(time.Time{})
	for _, part := range d.post.parts {
		if count := part.batch.Len(); count > 0 {
			in.heard = true
			_ = in.clock.Arrive(part.batch) // it never fails
			in.query.lead.reach(part.batch.Stamp(count - 1).Time)
			own := feed.Batch()
			own.AppendRows(part.batch, 0, count)
			if err := feed.Send(own); err != nil {
				return err
			}
		}
		mark := part.mark
		if mark.Kind == pipe.NoMark {
			continue
		}
		if mark.Kind == pipe.EndMark {
			mark.Input = new(*mark.Input) // the graph writes to it
		}
		if err := feed.Mark(mark); err != nil {
			return err
		}
	}
	close(d.taken)
	return nil
}

// keepTime lets time pass on a quiet stream: by its own clock, or until it has one, by the query's other streams.
func (in *intake) keepTime(feed *pipe.Feed) error {
	if in.heard {
		return in.clock.Tick(feed)
	}
	if t := in.query.lead.after(in.query.Patience); t > in.told {
		in.told = t
		feed.Warn("the query no longer waits for the stream " + in.stream.Name + " (--patience): its rows will enter no earlier than the other streams' time")
		return feed.Mark(pipe.Mark{Kind: pipe.TimeMark, Time: t})
	}
	return nil
}

// lead is the latest time that any of a query's streams has brought.
type lead struct {
	mutex        sync.Mutex
	time         pipe.Time
	first, moved time.Time
}

func (l *lead) reach(t pipe.Time) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if l.first.IsZero() {
		l.first, l.time = time.Now(), pipe.NoTime
	}
	if t > l.time {
		l.time, l.moved = t, time.Now()
	}
}

// after gives the lead, run on by the wall clock, once the first row is older than patience. Until then it gives NoTime.
func (l *lead) after(patience time.Duration) pipe.Time {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if l.first.IsZero() || time.Since(l.first) < patience {
		return pipe.NoTime
	}
	return l.time.Add(time.Since(l.moved).Truncate(time.Second))
}
