package jetstream

import (
	"cmp"
	"context"
	"errors"
	"sync"

	"orbpipe/formats"
	"orbpipe/pipe"
)

// lane is one partition's own copy of the stages that remember. What it gives depends only on that
// partition's messages, so any worker can rebuild it by reading them again.
type lane struct {
	options formats.ReadOptions
	feed    *pipe.Feed
	opened  chan struct{} // closed once feed is set
	cancel  context.CancelFunc
	ended   chan struct{}

	mutex  sync.Mutex
	to     *pipe.Feed // the worker's; nil while messages are read again
	schema pipe.Schema
	result laneResult
}

// laneResult is what a lane gave for one message.
type laneResult struct {
	rows bool
	mark pipe.Mark
}

// errRecalled makes the writers within a lane drop the output of a message that is read again, since they have written
// it before.
var errRecalled = errors.New("the message is read again only for the state that it leaves")

func (w *workerRun) newLane() (*lane, error) {
	l := &lane{options: w.Options, opened: make(chan struct{}), ended: make(chan struct{})}
	graph, err := w.Copy(laneSource{l}, laneRows{laneSink{l}})
	if err != nil {
		return nil, err
	}
	if w.SetsRowsAside {
		graph.Sink("", laneRejects{laneSink{l}}, graph.Rejects())
	}
	ctx, cancel := context.WithCancel(context.Background())
	l.cancel = cancel
	go func() {
		defer close(l.ended)
		_, _ = graph.Run(ctx, pipe.Options{Log: w.Log}) // the feed gives its error too
	}()
	<-l.opened
	return l, nil
}

// closeLane drops the lane's state without draining its windows, since the partition goes on elsewhere or later.
func (p *partition) closeLane() {
	if p.lane != nil {
		p.lane.cancel()
		<-p.lane.ended
		p.lane = nil
	}
}

// catchUpLane gives the partition's lane the messages before this one that it has not seen.
func (w *workerRun) catchUpLane(ctx context.Context, d *delivery) (err error) {
	p, from := d.from, d.from.done+1
	if p.lane == nil {
		if p.lane, err = w.newLane(); err != nil {
			return err
		}
		from, err = w.client.firstSince(ctx, p.subjects, d.stored.Add(-w.Recall), d.sequence)
	} else if d.count == p.delivered+1 && !d.repeated {
		return nil
	}
	if err != nil || from >= d.sequence {
		return err
	}
	return w.recall(ctx, d, from)
}

// recall passes a partition's messages from a sequence number up to a delivery through its lane, and drops the results.
func (w *workerRun) recall(ctx context.Context, d *delivery, from uint64) error {
	crashing, err := w.crashingMessages(ctx, from)
	if err != nil {
		return err
	}
	for count := 0; ; {
		m, err := w.client.next(ctx, d.from.subjects, from)
		if m == nil || m.sequence >= d.sequence {
			if count > 0 {
				w.Log.Info("recalled", "messages", count, "before", d.place())
			}
			return err
		}
		from = m.sequence + 1
		if crashing[m.sequence] {
			continue
		}
		count++
		if err := w.client.reassemble(ctx, m); err != nil {
			return err
		}
		if _, err := d.from.lane.pass(m, m.input(w.Group), nil); err != nil {
			return err
		}
	}
}

// pass takes a message through the lane, and sends the results to a feed unless that is nil. A fault in the message
// becomes the input's Failure.
func (l *lane) pass(m *message, input *pipe.Input, to *pipe.Feed) (laneResult, error) {
	l.mutex.Lock()
	l.to, l.result = to, laneResult{}
	l.mutex.Unlock()
	inner := &pipe.Input{Name: input.Name, ID: input.ID, Fragment: input.Fragment}
	mark, failure := m.send(l.feed, l.options)
	inner.Failure = failure
	if mark.Kind != pipe.NoMark {
		if err := l.feed.Mark(mark); err != nil {
			return laneResult{}, err
		}
	}
	if err := cmp.Or(l.feed.Mark(pipe.Mark{Kind: pipe.EndMark, Input: inner}), l.feed.Commit()); err != nil {
		return laneResult{}, err
	}
	input.Failure = inner.Failure
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.to = nil
	return l.result, nil
}

// laneSource is the source of a lane's graph. It only exposes its feed, which pass fills.
type laneSource struct{ *lane }

func (laneSource) Traits() pipe.Traits { return pipe.Traits{Acknowledges: true} }

func (s laneSource) Run(ctx context.Context, feed *pipe.Feed) error {
	s.feed = feed
	close(s.opened)
	<-ctx.Done()
	return context.Cause(ctx)
}

// laneSink supplies the methods of pipe.Sink that a lane has no use for.
type laneSink struct{ *lane }

func (laneSink) Reopens() bool          { return true }
func (laneSink) Open(pipe.Schema) error { return nil }
func (laneSink) Mark(pipe.Mark) error   { return nil }
func (laneSink) Flush() error           { return nil }
func (laneSink) Commit() error          { return nil }
func (laneSink) Close(error) error      { return nil }

// laneRows passes a lane's output to the rest of the chain.
type laneRows struct{ laneSink }

func (s laneRows) Open(schema pipe.Schema) error {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.schema = schema
	return nil
}

func (s laneRows) Write(batch *pipe.Batch) error {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.to == nil {
		return nil
	}
	s.result.rows = true
	copied := s.to.Batch()
	copied.AppendRows(batch, 0, batch.Len())
	return cmp.Or(s.to.Open(s.schema, pipe.Place{File: batch.Stamp(0).Place.File}), s.to.Send(copied))
}

func (s laneRows) Mark(mark pipe.Mark) error {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	switch {
	case mark.Kind == pipe.EndMark && s.to == nil:
		mark.Input.Failure = errRecalled
	case mark.Kind == pipe.TimeMark && !mark.Quiet:
		s.result.mark = mark
	}
	return nil
}

// laneRejects passes the rows that a lane refuses to the chain's --bad-rows.
type laneRejects struct{ laneSink }

func (s laneRejects) Write(batch *pipe.Batch) (err error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	for i := 0; i < batch.Len() && s.to != nil && err == nil; i++ {
		const column, reason, text = 2, 3, 4
		row := batch.Row(i)
		err = s.to.Reject(row.Cell(text), &pipe.DataError{
			Place: batch.Stamp(i).Place, Column: string(row.Cell(column)), Cause: errors.New(string(row.Cell(reason))),
		})
	}
	return err
}
