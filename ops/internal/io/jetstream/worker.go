package jetstream

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"orbpipe/formats"
	inputs "orbpipe/ops/internal/io/input"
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
	// Outline describes the stages, so that no others take up their state.
	Outline func() inputs.Chain
	// MaxGap is how far a row may lie past the latest time of its partition, where the chain remembers.
	MaxGap time.Duration
	// Drain ends the windows after the messages that are there at the start.
	Drain bool
	// SetsRowsAside says that the chain has --bad-rows.
	SetsRowsAside bool
}

const (
	// discoveryTime is how long a new worker listens for others before it takes a share.
	discoveryTime = 100 * time.Millisecond
	// commitTime bounds the work that one commit covers.
	commitTime = time.Second
)

// workerRun is a run of a Worker.
type workerRun struct {
	*Worker
	feed       *pipe.Feed
	client     *client
	bucket     *bucket
	chain      string
	members    *members
	workers    []string // as of the last sharing
	partitions []*partition
	deliveries chan *delivery
	passed     []passed // and not yet committed
}

// passed is a message that the graph has been given.
type passed struct {
	*delivery
	input    *pipe.Input
	update   update
	accepted bool // its lane found no fault
}

// Traits implements pipe.Source.
func (*Worker) Traits() pipe.Traits {
	return pipe.Traits{Live: true, Stoppable: true, Acknowledges: true}
}

func (w *Worker) heartbeat() time.Duration { return min(w.AckWait/5, time.Second) }

// Run implements pipe.Source.
func (w *Worker) Run(ctx context.Context, feed *pipe.Feed) error {
	run := &workerRun{Worker: w, feed: feed, chain: w.Outline().Text, deliveries: make(chan *delivery)}
	// An empty commit makes a broken writer fail before any message is taken.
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

func (w *workerRun) start(ctx context.Context) (err error) {
	if err := w.client.await(ctx, !w.Once); err != nil {
		return err
	}
	w.partitions = make([]*partition, w.client.partitions)
	var opening errgroup.Group
	for i := range w.partitions {
		opening.Go(func() (err error) {
			w.partitions[i], err = w.openPartition(ctx, i)
			return err
		})
	}
	if err := opening.Wait(); err != nil {
		return err
	}
	if err := w.openState(ctx); err != nil {
		return err
	}
	if w.Drain && w.Copy != nil {
		if err := w.requestDrain(ctx); err != nil {
			return err
		}
	}
	w.members, err = join(w.client, w.Group, w.AckWait)
	tcp.Sleep(ctx, discoveryTime)
	return err
}

func (w *workerRun) serve(stop context.Context) error {
	// This context outlives stop, so that a stopping run keeps its messages while it finishes them.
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
			w.members.announce("here")
		}
		w.members.announce("gone")
	})
	err := w.work(stop, holding)
	release(nil)
	helpers.Wait()
	for _, p := range w.partitions {
		p.closeLane()
	}
	_ = w.client.conn.FlushTimeout(firstTimeout) // so that the messages given back are delivered again at once
	return err
}

func (w *workerRun) work(stop, holding context.Context) error {
	ctx, cancel := withGracePeriod(stop)
	defer cancel()
	ticker := time.NewTicker(pollInterval / 2)
	defer ticker.Stop()
	for stop.Err() == nil {
		w.rebalance()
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

func (w *workerRun) rebalance() {
	workers := w.members.alive()
	if slices.Equal(workers, w.workers) {
		return
	}
	w.workers = workers
	var mine []int
	for i, owner := range assignPartitions(len(w.partitions), workers) {
		p := w.partitions[i]
		p.mine.Store(owner == w.members.self)
		if p.mine.Load() {
			mine = append(mine, i)
		} else {
			p.closeLane()
		}
	}
	w.Log.Info("sharing", "workers", len(workers), "partitions", mine)
}

// isDrained tells whether a run with Once may end. It checks the partitions of other workers too, since those may die.
func (w *workerRun) isDrained(ctx context.Context) (bool, error) {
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
		cluster := w.client.stream.CachedInfo().Cluster
		if cluster != nil && cluster.RaftGroup != "" && (info.Cluster == nil || info.Cluster.Leader == "") {
			return false, nil // without a leader, the counts mean nothing
		}
		p.drained = info.AckFloor.Stream >= last || info.NumPending == 0 && info.NumAckPending == 0
		if !p.drained {
			return false, nil
		}
	}
	return true, nil
}

// handleReady handles a message and those that wait behind it, and commits them together.
func (w *workerRun) handleReady(stop, ctx context.Context, d *delivery) error {
	for began := time.Now(); d != nil; {
		if err := w.handle(stop, ctx, d); errors.Is(err, errStopped) {
			break
		} else if err != nil {
			return err
		}
		d = nil
		if stop.Err() == nil && time.Since(began) < commitTime {
			select {
			case d = <-w.deliveries:
			default:
			}
		}
	}
	return w.commit(ctx)
}

var errStopped = errors.New("the run is stopping")

func (w *workerRun) handle(stop, ctx context.Context, d *delivery) error {
	if p := d.from; d.sequence == p.done {
		p.delivered = 0
		return w.acknowledge(ctx, d) // it was sent again before the acknowledgement arrived
	}
	if w.Copy != nil && !d.from.mine.Load() {
		d.nak() // it was asked for before the partition moved
		return nil
	}
	due, err := true, w.client.reassemble(stop, d.message)
	if err == nil && w.Copy != nil {
		due, err = w.resume(stop, ctx, d)
	}
	switch {
	case stop.Err() != nil:
		return errStopped
	case errors.Is(err, errSuperseded):
		return w.giveWay(ctx, d)
	case err != nil:
		return err
	case !due:
		return w.acknowledge(ctx, d) // its worker died between the checkpoint and the acknowledgement
	case d.repeated:
		return w.handleRedelivered(ctx, d)
	default:
		return w.pass(ctx, d)
	}
}

// pass gives a message to the graph.
func (w *workerRun) pass(ctx context.Context, d *delivery) error {
	input := d.input(w.Group)
	var result laneResult
	var err error
	if w.Copy != nil {
		result, err = d.from.pass(d.message, input, w.feed)
	} else if !d.isDrain() {
		result.mark, input.Failure = d.send(w.feed, w.Options, nil)
	}
	if errors.Is(err, errSuperseded) {
		input.Failure = inputs.ErrWithdrawn
		return cmp.Or(w.feed.Mark(pipe.Mark{Kind: pipe.EndMark, Input: input}), w.giveWay(ctx, d))
	} else if err != nil {
		return err
	}
	w.passed = append(w.passed, passed{d, input, result.update, input.Failure == nil})
	mark, gave := result.mark, result.rows || !d.isTimeMark() && !d.isDrain()
	if _, usage := errors.AsType[*pipe.UsageError](input.Failure); usage {
		return input.Failure
	}
	if gave || input.Failure != nil {
		if err := w.feed.Mark(pipe.Mark{Kind: pipe.EndMark, Input: input}); err != nil {
			return err
		}
	}
	// A time mark holds for its own partition only.
	if mark.Kind == pipe.NoMark || len(w.partitions) > 1 {
		return nil
	}
	return w.feed.Mark(mark)
}

// commit makes the writers store the results, and only then finishes their messages.
func (w *workerRun) commit(ctx context.Context) error {
	if len(w.passed) == 0 {
		return nil
	}
	if err := w.feed.Commit(); err != nil {
		return err
	}
	finished := w.passed
	w.passed = nil
	for i, p := range finished {
		if p.input.Failure == nil {
			w.Log.Info("done", "message", p.place())
			continue
		}
		if err := w.setAside(ctx, p.delivery, kindFault, p.input.Failure); err != nil {
			return err
		}
		if p.accepted && w.Copy != nil { // a writer after the lane refused it, so the lane goes back to its saved state
			p.from.closeLane()
			finished[i].update = p.from.store.unchanged()
		}
	}
	var finishing errgroup.Group
	for _, p := range finished {
		finishing.Go(func() error { return w.finish(ctx, p) })
	}
	return finishing.Wait()
}
