package server

import (
	"context"
	"fmt"
	"sync"
	"time"

	"orbpipe/ops/internal/io/input"
	"orbpipe/pipe"
)

// postQueue holds one stream's posts for one query, and is the source from which the query reads them.
type postQueue struct {
	stream *stream
	query  *query
	wake   chan struct{}

	mutex sync.Mutex
	queue []*delivery
	bytes int

	// The rest belongs to the source's goroutine.
	clock    input.LiveClock
	hasRows  bool      // a row has arrived
	lastMark pipe.Time // the latest time mark sent before the first row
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

// offer queues a post without blocking. If the queue is full the query fails, since dropping the post would make its
// results wrong.
func (in *postQueue) offer(p *post) *delivery {
	q := in.query
	in.mutex.Lock()
	defer in.mutex.Unlock()
	if in.bytes+p.bytes > q.MaxQueue {
		q.fail(fmt.Errorf("the query fell more than %s behind the stream %s (--max-queue); "+
			"posts with ?wait go at its pace", formatBytes(q.MaxQueue), in.stream.Name))
	}
	if q.alive.Err() != nil {
		return nil
	}
	d := &delivery{p, time.Now(), make(chan struct{}), q.alive.Done()}
	in.queue, in.bytes = append(in.queue, d), in.bytes+p.bytes
	signal(in.wake)
	return d
}

func signal(wake chan<- struct{}) {
	select {
	case wake <- struct{}{}:
	default:
	}
}

func (in *postQueue) next() *delivery {
	in.mutex.Lock()
	defer in.mutex.Unlock()
	if len(in.queue) == 0 {
		return nil
	}
	d := in.queue[0]
	in.queue[0], in.queue, in.bytes = nil, in.queue[1:], in.bytes-d.post.bytes
	return d
}

func (in *postQueue) queued() int {
	in.mutex.Lock()
	defer in.mutex.Unlock()
	return in.bytes
}

// discard frees the posts that a query that has ended will never read.
func (in *postQueue) discard() {
	in.mutex.Lock()
	defer in.mutex.Unlock()
	in.queue, in.bytes = nil, 0
}

func (*postQueue) Traits() pipe.Traits { return pipe.Traits{Live: true} }

func (in *postQueue) Run(ctx context.Context, feed *pipe.Feed) error {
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
		if err := in.heartbeat(feed); err != nil || last {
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

func (in *postQueue) pass(d *delivery, feed *pipe.Feed) error {
	feed.SetDue(d.arrival)
	defer feed.SetDue(time.Time{})
	for _, part := range d.post.parts {
		if count := part.batch.Len(); count > 0 {
			in.hasRows = true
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

// heartbeat sends a time mark on a quiet stream. It follows the stream's own clock or, before the stream's first row,
// that of the query's other streams.
func (in *postQueue) heartbeat(feed *pipe.Feed) error {
	if in.hasRows {
		return in.clock.Tick(feed)
	}
	if t := in.query.lead.after(in.query.Patience); t > in.lastMark {
		in.lastMark = t
		feed.Warn("the query no longer waits for the stream " + in.stream.Name +
			" (--patience): its rows will enter no earlier than the other streams' time")
		return feed.Mark(pipe.Mark{Kind: pipe.TimeMark, Time: t})
	}
	return nil
}

// lead is the latest time that any of a query's streams has reached.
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

// after returns the leading time, advanced by the wall clock since it last moved. It returns NoTime until patience has
// passed since the first row.
func (l *lead) after(patience time.Duration) pipe.Time {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if l.first.IsZero() || time.Since(l.first) < patience {
		return pipe.NoTime
	}
	return l.time.Add(time.Since(l.moved).Truncate(time.Second))
}
