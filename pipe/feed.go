package pipe

import (
	"log/slog"
	"sync/atomic"
	"time"
)

// Feed is how a source sends to the graph. Its methods block while the graph is behind, and return an error once the
// run has failed. Only one goroutine at a time may use it.
type Feed struct {
	feeder *feeder
	tap    Tap
}

// Tap stands between a source and its feed, to change or pace what is sent.
type Tap interface {
	Open(schema Schema, header Place) error
	// Send takes tuples. The batch is valid only during the call.
	Send(batch *Batch) error
	Mark(mark Mark) error
}

// Through returns a feed that hands its schemas, tuples and marks to tap, which is to pass them on to f.
func (f *Feed) Through(tap Tap) *Feed { return &Feed{f.feeder, tap} }

// feeder is the runner's side of a source.
type feeder struct {
	node   *node
	source Source
	traits Traits
	events chan event
	spare  chan *Batch
	// Waking a goroutine costs a tenth of a batch's work. So for a bulk source (neither live nor stoppable), source and
	// runner wake each other only every few batches. The runner signals on drained when the queue is nearly empty.
	bulk    bool
	drained chan struct{}
	due     time.Time // belongs to the source's goroutine
	ahead   atomic.Bool
	backlog atomic.Int64

	// The rest belongs to the runner's goroutine.
	header  Place
	failure error    // of the input being read
	ending  *Input   // the input whose end is being passed on
	request *request // the one that the source waits for
	// The latest schema announced, unless its input has failed, and the one in the checkpoint.
	schema, savedSchema *Schema
	announced           bool
	endsHeld            int // its EndMarks that wait in aligners
	held, needed        bool
	ended               bool
}

// event is one thing that a source sends. One of its parts is set.
type event struct {
	emission
	schema  *Schema
	header  Place
	request *request
	do      func(*scheduler)
	ended   bool
	err     error

	arrival time.Time // set only if the run is measured
}

// With a full queue, a bulk source sleeps until lowLevel events are left. It wakes the runner at highLevel.
const sourceQueue, lowLevel, highLevel = 8, 1, 6

func newFeeder(n *node, source Source) *feeder {
	traits := source.Traits()
	return &feeder{
		node: n, source: source, traits: traits, bulk: !traits.Live && !traits.Stoppable,
		events: make(chan event, sourceQueue), spare: make(chan *Batch, sourceQueue+2), drained: make(chan struct{}, 1),
	}
}

func (f *feeder) send(e event) error {
	r := f.node.run
	if g := f.node.gauge; g != nil {
		if e.arrival = f.due; e.arrival.IsZero() {
			e.arrival = time.Now()
		}
		g.read(e.emission)
		f.measureQueue()
	}
	for full := f.bulk && len(f.events) == sourceQueue; full; {
		select {
		case <-f.drained:
			full = len(f.events) > lowLevel
		case <-r.abort.Done():
			full = false
		}
	}
	select {
	case f.events <- e:
		if !f.bulk || e.batch == nil || len(f.events) >= highLevel {
			signal(r.wakeUp)
		}
	case <-r.abort.Done():
	}
	return r.aborted()
}

// Open announces the schema of the tuples that follow, and where their header was read. It may be called again after
// the end of an input.
func (f *Feed) Open(schema Schema, header Place) error {
	if f.tap != nil {
		return f.tap.Open(schema, header)
	}
	return f.feeder.send(event{schema: &schema, header: header})
}

// Batch returns an empty batch to fill and Send.
func (f *Feed) Batch() *Batch {
	select {
	case batch := <-f.feeder.spare:
		return batch
	default:
		return new(Batch)
	}
}

// Send passes a batch to the graph, which owns it from then on.
func (f *Feed) Send(batch *Batch) error {
	if batch.Len() == 0 {
		f.feeder.recycle(batch)
		return nil
	}
	if f.tap != nil {
		defer f.feeder.recycle(batch)
		return f.tap.Send(batch)
	}
	return f.feeder.send(event{emission: emission{batch: batch}})
}

func (f *feeder) recycle(batch *Batch) {
	batch.Reset()
	select {
	case f.spare <- batch:
	default:
	}
}

// Mark sends a mark. An acknowledging source that cannot read an input ends it with a Failure.
func (f *Feed) Mark(mark Mark) error {
	if f.tap != nil {
		return f.tap.Mark(mark)
	}
	if mark.Kind == EndMark {
		mark.Input.origin = f.feeder
	}
	return f.feeder.send(event{emission: emission{mark: mark}})
}

// Reject refuses a record that cannot be parsed, as Output.Reject refuses a tuple.
func (f *Feed) Reject(record []byte, fault *DataError) error {
	if !f.feeder.node.run.setsAside() {
		return fault
	}
	return f.feeder.send(event{emission: emission{rejected: &rejection{fault, string(record)}}})
}

// Commit waits until every input ended so far has passed through the graph and every writer has
// committed. The Failure of each of those inputs is then final.
func (f *Feed) Commit() error { return f.feeder.await(new(request)) }

// Ahead tells a Paced source, after a Commit, that many of its tuples wait for other sources.
func (f *Feed) Ahead() bool { return f.feeder.ahead.Load() }

// SetAside counts an input that the source has given up for good, in the run's Summary.
func (f *Feed) SetAside() { f.feeder.node.run.inputsSetAside.Add(1) }

// Drop counts tuples that the source has thrown away because the graph was too slow for them.
func (f *Feed) Drop(count int) {
	n := f.feeder.node
	n.run.rowsDropped.Add(int64(count))
	n.gauge.update(func() { n.gauge.reading.Dropped += int64(count) })
}

// SetClock supplies the current stream time, against which lags are measured. Any goroutine may call now.
func (f *Feed) SetClock(now func() Time) {
	g := f.feeder.node.gauge
	g.update(func() { g.meter.clock = now })
}

// SetBacklog counts inputs that wait in the source as part of its queue, in metrics. Any goroutine may call it.
func (f *Feed) SetBacklog(inputs int) {
	f.feeder.backlog.Store(int64(inputs))
	f.feeder.measureQueue()
}

func (f *feeder) measureQueue() {
	f.node.gauge.queued(len(f.events)+int(f.backlog.Load()), sourceQueue)
}

// SetDue sets the wall-clock time at which the next tuples count as having arrived. Delays are measured from it.
func (f *Feed) SetDue(due time.Time) { f.feeder.due = due }

// Warn logs a warning. Repeats of the same message are dropped.
func (f *Feed) Warn(message string) { f.feeder.node.run.warn(message) }

// Log returns the run's logger.
func (f *Feed) Log() *slog.Logger { return f.feeder.node.run.log }
