package jetstream

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"orbpipe/formats"
	"orbpipe/ops/internal/io/socket/tcp"
	"orbpipe/pipe"
)

// Worker reads its share of a stream's partitions for a group. Each message is one input, and is
// acknowledged once every writer of the chain has committed what was made of it.
type Worker struct {
	Link
	Group string
	// Once ends the source when the group has finished the messages that were there when it started.
	Once bool
	// AckWait is how long a worker may be silent before others take its work.
	AckWait time.Duration
	Options formats.ReadOptions

	// Copy, where the chain has stages that remember, builds those anew for one partition.
	Copy func(pipe.Source, pipe.Sink) (*pipe.Graph, error)
	// Recall is how far back a partition is read again, to give such a copy its state.
	Recall time.Duration
	// SetsRowsAside says that the chain has --bad-rows.
	SetsRowsAside bool
}

const (
	// introductions is how long a new worker listens for others before it takes a share.
	introductions = 100 * time.Millisecond
	// commitTime bounds the work that one commit covers.
	commitTime = time.Second
)

// working is a run of a Worker.
type working struct {
	*Worker
	feed       *pipe.Feed
	client     *client
	members    *members
	workers    []string // as of the last sharing
	partitions []*partition
	deliveries chan *delivery
	passed     []passed // and not yet committed
}

// passed is a message that the graph has been given.
type passed struct {
	*delivery
	input *pipe.Input
}

// Traits implements pipe.Source.
func (*Worker) Traits() pipe.Traits {
	return pipe.Traits{Live: true, Stoppable: true, Acknowledges: true}
}

func (w *Worker) heartbeat() time.Duration { return min(w.AckWait/5, time.Second) }

// Run implements pipe.Source.
func (w *Worker) Run(ctx context.Context, feed *pipe.Feed) error {
	run := &working{Worker: w, feed: feed, deliveries: make(chan *delivery)}
	// A writer that cannot work should say so before any message is taken.
	err := feed.Commit()
	if err == nil {
		run.client, err = connect(ctx, w.Link)
	}
	if err == nil {
		defer run.client.conn.Close()
		err = run.start(ctx)
	}
	switch {
	case ctx.Err() != nil:
		return nil
	case err != nil:
		return err
	default:
		return run.serve(ctx)
	}
}

func (w *working) start(ctx context.Context) (err error) {
	if err := w.client.await(ctx, !w.Once); err != nil {
		return err
	}
	w.partitions = make([]*partition, w.client.partitions)
	err = together(len(w.partitions), func(i int) (err error) {
		w.partitions[i], err = w.openPartition(ctx, i)
		return err
	})
	if err != nil {
		return err
	}
	w.members, err = join(w.client, w.Group, w.AckWait)
	tcp.Sleep(ctx, introductions)
	return err
}

// together makes some calls at once, and gives the first one's error.
func together(count int, call func(i int) error) error {
	errs := make([]error, count)
	var calls sync.WaitGroup
	for i := range count {
		calls.Go(func() { errs[i] = call(i) })
	}
	calls.Wait()
	return cmp.Or(errs...)
}

func (w *working) serve(stop context.Context) error {
	// Messages stay in hand while a stopping run finishes them.
	holding, release := context.WithCancelCause(context.WithoutCancel(stop))
	var helpers sync.WaitGroup
	for _, p := range w.partitions {
		helpers.Go(func() {
			if err := w.pull(holding, p); err != nil {
				release(err)
			}
		})
	}
	helpers.Go(func() {
		for ; holding.Err() == nil; tcp.Sleep(holding, w.heartbeat()) {
			w.members.say("here")
		}
		w.members.say("gone")
	})
	err := w.work(stop, holding)
	release(nil)
	helpers.Wait()
	for _, p := range w.partitions {
		p.closeLane()
	}
	_ = w.client.conn.FlushTimeout(firstTimeout) // what was given back would otherwise wait out the ack wait
	return err
}

func (w *working) work(stop, holding context.Context) error {
	ctx, cancel := lingering(stop)
	defer cancel()
	ticker := time.NewTicker(pollInterval / 2)
	defer ticker.Stop()
	for stop.Err() == nil {
		w.reshare()
		select {
		case d := <-w.deliveries:
			if err := w.handleReady(stop, ctx, d); err != nil {
				return err
			}
		case <-ticker.C:
			if drained, err := w.isDrained(stop); drained || err != nil && stop.Err() == nil {
				return err
			}
		case <-holding.Done():
			return context.Cause(holding)
		case <-stop.Done():
		}
	}
	return nil
}

func (w *working) reshare() {
	workers := w.members.alive()
	if slices.Equal(workers, w.workers) {
		return
	}
	w.workers = workers
	var mine []int
	for i, owner := range share(len(w.partitions), workers) {
		p := w.partitions[i]
		if p.mine.Store(owner == w.members.self); p.mine.Load() {
			mine = append(mine, i)
		} else {
			p.closeLane()
		}
	}
	w.Log.Info("sharing", "workers", len(workers), "partitions", mine)
}

// isDrained looks at the others' partitions too, since their workers may die.
func (w *working) isDrained(ctx context.Context) (bool, error) {
	if !w.Once {
		return false, nil
	}
	last := w.client.stream.CachedInfo().State.LastSeq
	for _, p := range w.partitions {
		if p.drained {
			continue
		}
		info, err := w.inspect(ctx, p)
		if err != nil {
			return false, err
		}
		if cluster := w.client.stream.CachedInfo().Cluster; cluster != nil && cluster.RaftGroup != "" && (info.Cluster == nil || info.Cluster.Leader == "") {
			return false, nil // without a leader, the counts mean nothing
		}
		if p.drained = info.AckFloor.Stream >= last || info.NumPending == 0 && info.NumAckPending == 0; !p.drained {
			return false, nil
		}
	}
	return true, nil
}

// handleReady handles a message and those that wait behind it, and commits them together.
func (w *working) handleReady(stop, ctx context.Context, d *delivery) error {
	for began := time.Now(); d != nil; {
		if err := w.handle(stop, ctx, d); errors.Is(err, errStopped) {
			break
		} else if err != nil {
			return err
		}
		if d = nil; stop.Err() == nil && time.Since(began) < commitTime {
			select {
			case d = <-w.deliveries:
			default:
			}
		}
	}
	return w.commit(ctx)
}

var errStopped = errors.New("the run is stopping")

func (w *working) handle(stop, ctx context.Context, d *delivery) error {
	if p := d.from; d.sequence == p.done {
		p.delivered = 0
		return w.acknowledge(ctx, d) // it was sent again before the acknowledgement arrived
	}
	if w.Copy != nil && !d.from.mine.Load() {
		d.giveBack() // it was asked for before the partition moved, and its state is gone
		return nil
	}
	err := w.client.complete(stop, d.message)
	if err == nil && w.Copy != nil {
		err = w.catchUp(stop, d)
	}
	switch {
	case stop.Err() != nil:
		return errStopped
	case err != nil:
		return err
	case d.repeated:
		return w.handleSuspect(ctx, d)
	default:
		return w.pass(d)
	}
}

// pass gives a message to the graph.
func (w *working) pass(d *delivery) error {
	input := d.input(w.Group)
	w.passed = append(w.passed, passed{d, input})
	var mark pipe.Mark
	gave := !d.isTimeMark()
	if d.from.lane == nil {
		mark, input.Failure = d.send(w.feed, w.Options)
	} else {
		result, err := d.from.lane.pass(d.message, input, w.feed)
		if err != nil {
			return err
		}
		mark, gave = result.mark, gave || result.rows
	}
	if usage := new(pipe.UsageError); errors.As(input.Failure, &usage) {
		return input.Failure
	}
	if gave || input.Failure != nil {
		if err := w.feed.Mark(pipe.Mark{Kind: pipe.EndMark, Input: input}); err != nil {
			return err
		}
	}
	// One partition's time says nothing of another's.
	if mark.Kind == pipe.NoMark || len(w.partitions) > 1 {
		return nil
	}
	return w.feed.Mark(mark)
}

// commit has the writers make the results safe, and only then acknowledges their messages.
func (w *working) commit(ctx context.Context) error {
	if len(w.passed) == 0 {
		return nil
	}
	if err := w.feed.Commit(); err != nil {
		return err
	}
	finished := w.passed
	w.passed = nil
	for _, p := range finished {
		if p.input.Failure == nil {
			w.Log.Info("done", "message", p.place())
		} else if err := w.setAside(ctx, p.delivery, kindFault, p.input.Failure); err != nil {
			return err
		}
		p.from.done, p.from.delivered = p.sequence, p.count
	}
	return together(len(finished), func(i int) error { return w.acknowledge(ctx, finished[i].delivery) })
}
