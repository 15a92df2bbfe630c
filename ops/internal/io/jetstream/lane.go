package jetstream

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"time"

	"orbpipe/formats"
	inputs "orbpipe/ops/internal/io/input"
	"orbpipe/pipe"
)

// lane is one partition's own copy of the stages that remember.
type lane struct {
	options formats.ReadOptions
	maxGap  time.Duration
	feed    *pipe.Feed
	opened  chan struct{} // closed once feed is set
	cancel  context.CancelFunc
	ended   chan struct{}

	mutex  sync.Mutex
	to     *pipe.Feed // the worker's; nil between messages
	schema pipe.Schema
	result laneResult
}

// laneResult is what a lane gave for one message.
type laneResult struct {
	rows   bool
	mark   pipe.Mark
	update update
}

// newLane starts a lane from a saved state. A muted one writes nothing.
func (w *workerRun) newLane(store pipe.Store, muted bool) (*lane, error) {
	l := &lane{options: w.Options, maxGap: w.MaxGap, opened: make(chan struct{}), ended: make(chan struct{})}
	graph, err := w.Copy(laneSource{l}, laneRows{laneSink{l}})
	if err != nil {
		return nil, err
	}
	if w.SetsRowsAside {
		graph.Sink("", laneRejects{laneSink{l}}, graph.Rejects())
	}
	if muted {
		graph.Mute()
	}
	ctx, cancel := context.WithCancel(context.Background())
	l.cancel = cancel
	go func() {
		defer close(l.ended)
		_, _ = graph.Run(ctx, pipe.Options{Log: w.Log}) // the feed gives its error too
	}()
	<-l.opened
	return l, l.feed.Restore(store)
}

// closeLane ends the lane without draining its windows, since the partition goes on elsewhere or later.
func (p *partition) closeLane() {
	if p.lane != nil {
		p.lane.cancel()
		<-p.lane.ended
		p.lane = nil
	}
}

// pass takes a message through the partition's lane, and sends the results to a feed. A fault in the message becomes
// the input's Failure.
func (p *partition) pass(m *message, input *pipe.Input, to *pipe.Feed) (laneResult, error) {
	l := p.lane
	l.mutex.Lock()
	l.to, l.result = to, laneResult{}
	l.mutex.Unlock()
	inner := &pipe.Input{Name: input.Name, ID: input.ID, Fragment: input.Fragment}
	horizon := inputs.Horizon{MaxGap: l.maxGap, Latest: p.store.latest}
	changes, err := l.take(m, inner, &horizon)
	if inner.Failure != nil {
		horizon.Latest = p.store.latest
	}
	if m.isDrain() || err != nil {
		p.closeLane()
	}
	input.Failure = inner.Failure
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.to, l.result.update = nil, update{changes, horizon.Latest}
	return l.result, err
}

func (l *lane) take(m *message, input *pipe.Input, horizon *inputs.Horizon) ([]pipe.Change, error) {
	if m.isDrain() {
		horizon.Latest = pipe.NoTime
		changes, err := l.feed.Drain(input)
		if fault, ok := errors.AsType[*pipe.DataError](err); ok {
			input.Failure, err = fault, nil // or the partition would never get past this message
		}
		return changes, err
	}
	var mark pipe.Mark
	mark, input.Failure = m.send(l.feed, l.options, horizon)
	if mark.Kind != pipe.NoMark {
		if err := l.feed.Mark(mark); err != nil {
			return nil, err
		}
	}
	if err := l.feed.Mark(pipe.Mark{Kind: pipe.EndMark, Input: input}); err != nil {
		return nil, err
	}
	return l.feed.Checkpoint()
}

// laneSource is the source of a lane's graph. It only exposes its feed, which pass fills.
type laneSource struct{ *lane }

func (laneSource) Traits() pipe.Traits { return pipe.Traits{Acknowledges: true, Resumes: true} }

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
	if mark.Kind == pipe.TimeMark && !mark.Quiet {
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
