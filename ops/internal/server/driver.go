package server

import (
	"context"
	"slices"
	"time"

	"orbpipe/ops/internal/io/input"
	"orbpipe/pipe"
)

const (
	// saveEvery is how often a query that is behind saves a checkpoint. One that has caught up saves at once.
	saveEvery = 100 * time.Millisecond
	// saveLinger is how long a checkpoint waits to share its commit with a post.
	saveLinger = 2 * time.Millisecond
	tickEvery  = 250 * time.Millisecond
)

// driver feeds a query's graph from its queues, and saves its checkpoints. It feeds all the streams from one goroutine,
// so that a checkpoint has one position in each.
type driver struct {
	*query
	sources []*source
	done    chan struct{}

	lead   lead
	unread *source     // the one whose latest events the graph may not have read yet
	passed []*delivery // since the last checkpoint
	fed    bool        // a part of a post has been sent since then
	ticked bool        // or a heartbeat
}

// source is a stream in a query's graph.
type source struct {
	*postQueue
	driver *driver
	handed chan *pipe.Feed
	clock  input.LiveClock
	streamProgress
}

func (d *driver) add(in *postQueue) {
	s := &source{postQueue: in, driver: d, handed: make(chan *pipe.Feed, 1)}
	s.reached = pipe.NoTime
	d.sources = append(d.sources, s)
}

func (*source) Traits() pipe.Traits { return pipe.Traits{Live: true, Resumes: true, Paced: true} }

// Run hands the feed to the driver, which runs in the goroutine of the first source.
func (s *source) Run(ctx context.Context, feed *pipe.Feed) error {
	s.handed <- feed
	if s != s.driver.sources[0] {
		select {
		case <-s.driver.done:
		case <-ctx.Done():
		}
		return context.Cause(ctx)
	}
	if err := s.driver.open(ctx); err != nil {
		return err
	}
	if err := s.driver.run(ctx); err != nil {
		return err
	}
	s.query.results.freeze()
	close(s.driver.done)
	return nil
}

func (d *driver) open(ctx context.Context) error {
	for _, s := range d.sources {
		s.attach(<-s.handed)
		if err := s.feed.Restore(graphStore{d.query}); err != nil {
			return err
		}
	}
	for _, s := range d.sources {
		if err := s.feed.Open(s.stream.schema, pipe.Place{File: s.stream.Name}); err != nil {
			return err
		}
		if err := s.feed.Commit(); err != nil {
			return err
		}
	}
	select {
	case <-d.enrolled:
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	for _, s := range d.sources {
		if s.reached != pipe.NoTime {
			d.lead.reach(s.reached)
		}
		if s.hasRows {
			s.resumeClock()
		}
	}
	return nil
}

// resumeClock goes on as if the last delivery had just come. Time must not pass while the server is down, or the rows
// that senders have held back would all be behind it.
func (s *source) resumeClock() {
	var delivery pipe.Batch
	for _, t := range []pipe.Time{s.reached.Add(-s.span), s.reached} {
		delivery.Append(nil)
		delivery.EndRow(pipe.Stamp{Time: t})
	}
	_ = s.clock.Arrive(&delivery) // it never fails
	s.clock.Due(time.Time{})      // to end the delivery
}

func (d *driver) run(ctx context.Context) error {
	ticker := time.NewTicker(tickEvery)
	defer ticker.Stop()
	for last := false; ; {
		more, err := d.work()
		if err == nil && (d.fed || d.results.hasUnsent() || last && d.ticked) {
			err = d.save(ctx)
		}
		if err != nil || last && !more {
			return err
		} else if more {
			continue
		}
		select {
		case <-d.wake:
		case <-ticker.C:
		case <-d.draining:
			last = true
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

// work passes posts on until a checkpoint is due or none can go, and then heartbeats. It tells whether to go on at once.
func (d *driver) work() (more bool, err error) {
	for until := time.Now().Add(saveEvery); !more; more = time.Now().After(until) {
		if err := d.settle(); err != nil {
			return false, err
		}
		s, first := d.next()
		if s == nil {
			break
		}
		if err := s.pass(first); err != nil {
			return false, err
		}
	}
	for _, s := range d.sources {
		if d.waits(s) {
			s.releaseFirst(s.part)
		} else if s.first() == nil {
			sent, err := s.heartbeat()
			if more = more || sent; err != nil {
				return false, err
			}
		}
	}
	return more, nil
}

// settle waits until the graph of several streams has read what was sent, so that it takes their events in the order of
// sending, and knows which stream is ahead.
func (d *driver) settle() error {
	s := d.unread
	if d.unread = nil; s == nil || len(d.sources) == 1 {
		return nil
	}
	return s.feed.Commit()
}

// waits tells whether a stream is far ahead of another. Its posts then stay in the journal, where they cost nothing.
func (d *driver) waits(s *source) bool {
	return s.feed.Ahead() && slices.ContainsFunc(d.sources, func(other *source) bool { return !other.feed.Ahead() })
}

// next finds the oldest post of the streams that need not wait.
func (d *driver) next() (from *source, oldest *delivery) {
	for _, s := range d.sources {
		if first := s.first(); first != nil && !d.waits(s) && (oldest == nil || first.post.number < oldest.post.number) {
			from, oldest = s, first
		}
	}
	return from, oldest
}

// pass sends the next part of a post.
func (s *source) pass(first *delivery) error {
	d, p := s.driver, first.post
	if s.post != p.number {
		s.position = position{p.number, 0}
	}
	part := p.parts[s.part]
	if s.part++; s.part == len(p.parts) {
		s.position, d.passed = position{p.number + 1, 0}, append(d.passed, first)
		s.pop()
	}
	d.unread, d.fed = s, true
	s.feed.SetDue(first.arrival)
	defer s.feed.SetDue(time.Time{})
	if count := part.batch.Len(); count > 0 {
		_ = s.clock.Arrive(part.batch) // it never fails
		last := part.batch.Stamp(count - 1).Time
		s.hasRows, s.reached, s.span = true, max(s.reached, last), p.latest.Sub(p.earliest)
		d.lead.reach(last)
		own := s.feed.Batch()
		own.AppendRows(part.batch, 0, count)
		if err := s.feed.Send(own); err != nil {
			return err
		}
	}
	mark := part.mark
	if mark.Kind == pipe.NoMark {
		return nil
	}
	if mark.Kind == pipe.EndMark {
		mark.Input = new(*mark.Input) // the graph writes to it
	}
	return s.feed.Mark(mark)
}

// heartbeat sends a time mark on a quiet stream. It follows the stream's own clock or, before the stream's first row,
// that of the query's other streams.
func (s *source) heartbeat() (sent bool, err error) {
	d := s.driver
	if d.hub.journal.failing.Load() {
		return false, nil // the stream is not quiet: its posts are being refused
	}
	mark, due := s.clock.Due(time.Now())
	if !s.hasRows {
		mark = pipe.Mark{Kind: pipe.TimeMark, Time: d.lead.after(d.Patience)}
		if due = mark.Time > s.reached; due {
			s.feed.Warn("the query no longer waits for the stream " + s.stream.Name +
				" (--patience): its rows will enter no earlier than the other streams' time")
		}
	}
	if !due {
		return false, nil
	}
	if err := d.settle(); err != nil {
		return false, err
	}
	s.reached, d.unread, d.ticked = max(s.reached, mark.Time), s, true
	return true, s.feed.Mark(mark)
}

// save writes a checkpoint, and then lets subscribers have the results in it. On a full disk it waits.
func (d *driver) save(ctx context.Context) error {
	if err := d.settle(); err != nil {
		return err
	}
	changes, err := d.sources[0].feed.Checkpoint()
	if err != nil {
		return err
	}
	for _, passed := range d.passed {
		passed.release()
	}
	d.passed, d.fed, d.ticked = nil, false, false
	e, end := d.checkpoint(changes)
	for d.hub.submit(new(e), saveLinger) != nil {
		d.results.stall()
		select {
		case <-time.After(tickEvery):
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
	d.results.publish(end)
	return nil
}

// lead is the latest time that any of a query's streams has reached.
type lead struct {
	time         pipe.Time
	first, moved time.Time
}

func (l *lead) reach(t pipe.Time) {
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
	if l.first.IsZero() || time.Since(l.first) < patience {
		return pipe.NoTime
	}
	return l.time.Add(time.Since(l.moved).Truncate(time.Second))
}
