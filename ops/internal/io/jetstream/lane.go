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

// errRecalled makes the writers within a lane drop what they have written before.
var errRecalled = errors.New("the message is read again only for the state that it leaves")

func (w *working) newLane() (*lane, error) {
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

// closeLane drops the state without draining it, since the partition goes on elsewhere or later.
func (p *partition) closeLane() {
	if p.lane != nil {
		p.lane.cancel()
		<-p.lane.ended
		p.lane = nil
	}
}

// catchUp gives the partition's lane the messages before this one that it has not seen.
func (w *working) catchUp(ctx context.Context, d *delivery) (err error) {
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
	crashers, err := w.crashers(ctx, from)
	for count := 0; err == nil; {
		var m *message
		if m, err = w.client.next(ctx, p.subjects, from); m == nil || m.sequence >= d.sequence {
			if count > 0 {
				w.Log.Info("recalled", "messages", count, "before", d.place())
			}
			break
		}
		if from = m.sequence + 1; crashers[m.sequence] {
			continue
		}
		count++
		if err = w.client.complete(ctx, m); err == nil {
			_, err = p.lane.pass(m, m.input(w.Group), nil)
		}
	}
	return err
}

// pass takes a message through the lane, and sends what comes of it to a feed, or nowhere. A fault becomes the input's Failure.
func (l *lane) pass(m *message, input *pipe.Input, to *pipe.Feed) (laneResult, error) {
	l.mutex.Lock()
	l.to, l.result = to, laneResult{}
	l.mutex.Unlock()
	inner := &pipe.Input{Name: input.Name, ID: input.ID, Fragment: input.Fragment}
	mark, failure := m.send(l.feed, l.options)
	if inner.Failure = failure; mark.Kind != pipe.NoMark {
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

// laneSource lends its feed to the worker.
type laneSource struct{ *lane }

func (laneSource) Traits() pipe.Traits { return pipe.Traits{Acknowledges: true} }

func (s laneSource) Run(ctx context.Context, feed *pipe.Feed) error {
	s.feed = feed
	close(s.opened)
	<-ctx.Done()
	return context.Cause(ctx)
}

// laneSink is a sink that does nothing.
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
		err = s.to.Reject(row.Cell(text), &pipe.DataError{Place: batch.Stamp(i).Place, Column: string(row.Cell(column)), Cause: errors.New(string(row.Cell(reason)))})
	}
	return err
}
