package pipe

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

// Options are the settings of one run. The zero value is ready for use.
type Options struct {
	// Log takes warnings and progress. Nil discards them.
	Log *slog.Logger
	// Meter, if set, measures the run.
	Meter *Meter
	// MaxWaiting, if not zero, bounds the bytes of tuples that wait for an operator's other inputs. Beyond it the run
	// fails.
	MaxWaiting int
}

// Summary says what a run left out.
type Summary struct {
	RowsSetAside, InputsSetAside, RowsDropped int
	// Writers counts the graph's committers. After a failure, all of them are left unfinished.
	Writers int
}

// run is the state of a running graph.
type run struct {
	graph  *Graph
	log    *slog.Logger
	meter  *Meter
	shared bool // some source has Traits.Shared

	abort         context.Context // done once the run has failed
	cancel        context.CancelCauseFunc
	waiterContext context.Context // for each Waiter
	wakeUp        chan struct{}
	workers       sync.WaitGroup

	state graphState

	inputsSetAside atomic.Int64
	rowsDropped    atomic.Int64
	warningsMutex  sync.Mutex
	warned         map[string]bool

	// The rest belongs to the goroutine that called Run.
	err                 error
	current             *feeder   // the source whose tuples are being passed on
	arrival             time.Time // when those tuples arrived, if the run is measured
	unflushed           bool
	opening             *Opening // of the input at hand, if its source has called Begin
	written             bool     // a sink has had tuples since the last such input
	rowsSetAside        int
	rejected            Batch
	waiting, maxWaiting int // bytes in aligners
}

// Run runs the graph until its sources end or something fails, and then closes its writers.
// Cancelling the context stops a graph with a Stoppable source cleanly, and fails any other.
func (g *Graph) Run(ctx context.Context, options Options) (Summary, error) {
	r := &run{graph: g, meter: options.Meter, maxWaiting: options.MaxWaiting, warned: map[string]bool{}}
	r.log, r.wakeUp = cmp.Or(options.Log, slog.New(slog.DiscardHandler)), make(chan struct{}, 1)
	r.state.pending, r.state.unsaved = map[string][]byte{}, map[string][]byte{}
	r.undoWithoutStore()
	r.abort, r.cancel = context.WithCancelCause(context.WithoutCancel(ctx))
	r.shared = slices.ContainsFunc(g.feeders, func(f *feeder) bool { return f.traits.Shared })
	reading, stopReading := context.WithCancel(r.abort)
	defer stopReading()
	for _, n := range g.nodes {
		n.run = r
	}
	r.waiterContext = context.WithValue(reading, interruptionKey{}, ctx.Done())
	r.startWaiters(g.nodes)
	r.findOrigins()

	// A source that is not stoppable may be stuck in a read, so the run does not wait for it.
	var stoppable sync.WaitGroup
	interrupt := func() { r.cancel(ErrInterrupted) }
	for _, f := range g.feeders {
		if f.traits.Stoppable {
			interrupt = func() { stopReading(); signal(r.wakeUp) }
			stoppable.Go(func() { f.read(reading) })
		} else {
			go f.read(r.abort)
		}
	}
	defer context.AfterFunc(ctx, interrupt)()

	err := Guard(func() error {
		r.schedule(reading)
		r.commit()
		return r.err
	})
	r.cancel(err)
	r.workers.Wait()
	stoppable.Wait()
	summary := Summary{r.rowsSetAside, int(r.inputsSetAside.Load()), int(r.rowsDropped.Load()), 0}
	for _, sinks := range [...]bool{true, false} {
		for _, n := range g.nodes {
			if committer := n.committer(); committer != nil && sinks == (n.sink != nil) {
				summary.Writers++
				err = cmp.Or(err, Guard(func() error { return committer.Close(err) }))
			}
		}
	}
	return summary, err
}

func (r *run) startWaiters(nodes []*node) {
	for _, n := range nodes {
		if waiter, ok := n.sink.(Waiter); ok {
			waiter.WaitUntil(r.waiterContext)
		}
	}
}

func (f *feeder) read(ctx context.Context) {
	err := Guard(func() error { return f.source.Run(ctx, &Feed{feeder: f}) })
	_ = f.send(event{ended: true, err: err}) // it fails only if the run already has
}

// findOrigins finds the sources upstream of each inlet, and attaches the meter. It is repeated whenever the graph
// grows.
func (r *run) findOrigins() {
	for _, n := range r.graph.nodes {
		for _, in := range n.inlets {
			in.origins = nil
		}
	}
	for _, f := range r.graph.feeders {
		f.node.addOrigin(f)
	}
	if r.meter != nil {
		r.meter.attach(r.graph)
	}
}

// addOrigin records a source in every inlet downstream of the node.
func (n *node) addOrigin(f *feeder) {
	for _, in := range n.readers {
		if !slices.Contains(in.origins, f) {
			in.origins = append(in.origins, f)
			in.node.addOrigin(f)
		}
	}
}

// fail ends the run, unless err is nil. The first error stands.
func (r *run) fail(err error) {
	if r.err == nil && err != nil {
		r.err = err
		r.cancel(err)
	}
}

// failInput handles a fault in the data. It fails only the current input if its source can carry on, or else the run.
func (r *run) failInput(err error) {
	f := r.current
	// A tuple that waited in an aligner can be released by another source's event.
	if fault, ok := errors.AsType[*DataError](err); ok && f != nil && !f.traits.Acknowledges {
		for _, other := range r.graph.feeders {
			if other.traits.Acknowledges && other.header.File == fault.Place.File {
				f = other
			}
		}
	}
	acknowledges := f != nil && f.traits.Acknowledges
	switch {
	case r.err != nil || r.aborted() != nil || !acknowledges && !r.shared:
		r.fail(err)
	case !acknowledges:
		r.warn(err.Error())
	case f.ending != nil:
		f.ending.Failure = cmp.Or(f.ending.Failure, err)
	default:
		f.failure = cmp.Or(f.failure, err)
	}
}

func (r *run) aborted() error {
	if r.abort.Err() == nil {
		return nil
	}
	return context.Cause(r.abort)
}

// signal wakes the receiver of a channel of capacity one, without blocking.
func signal(wake chan<- struct{}) {
	select {
	case wake <- struct{}{}:
	default:
	}
}

func (r *run) warn(message string) { r.warnOnce(message, message) }

func (r *run) warnOnce(topic, message string) {
	const remembered = 4096 // bounds the memory of a run that lasts for years
	r.warningsMutex.Lock()
	defer r.warningsMutex.Unlock()
	if r.warned[topic] {
		return
	}
	if len(r.warned) == remembered {
		clear(r.warned)
	}
	r.warned[topic] = true
	r.log.Warn(message)
}

func (r *run) commit() {
	for _, n := range r.graph.nodes {
		if committer := n.committer(); committer != nil && r.err == nil {
			r.fail(committer.Commit())
		}
	}
}

// rejection is a refused row, as text.
type rejection struct {
	fault *DataError
	row   string
}

func (r *run) setsAside() bool { return r.graph.rejects != nil || r.shared }

func (r *run) setAside(rejected *rejection) {
	if r.repeats(rejected.fault.Place) {
		return
	}
	r.rowsSetAside++
	fault, row := rejected.fault, &r.rejected
	if r.graph.rejects == nil {
		r.warnOnce("rows of "+fault.Place.File,
			fault.Error()+" (this input's faulty rows are left out; --bad-rows FILE keeps them)")
		return
	}
	row.Reset()
	row.AppendString(fault.Place.File)
	row.AppendNumber(float64(fault.Place.Line))
	row.AppendString(fault.Column)
	row.AppendString(fault.Cause.Error())
	row.AppendString(rejected.row)
	row.EndRow(Stamp{Time: NoTime, Place: fault.Place})
	r.graph.rejects.deliver(emission{batch: row})
}
