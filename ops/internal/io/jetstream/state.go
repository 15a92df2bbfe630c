package jetstream

import (
	"context"
	"errors"
	"fmt"
	"strconv"

	"golang.org/x/sync/errgroup"

	"orbpipe/pipe"
)

// openState finds the bucket, and refuses a changed chain before it takes any message. A chain that does not remember
// is checked too, since the state would miss the messages that it took.
func (w *workerRun) openState(ctx context.Context) (err error) {
	if w.Copy != nil {
		w.bucket, err = w.client.findOrCreateBucket(ctx, w.Group)
	} else {
		w.bucket, err = w.client.findBucket(ctx)
	}
	if err != nil || w.bucket == nil {
		return err
	}
	var checking errgroup.Group
	for _, p := range w.partitions {
		checking.Go(func() error {
			s, err := w.bucket.openStore(ctx, w.Group, p.number)
			if err != nil {
				return err
			}
			refusal := s.adopt(w.chain)
			if refusal == nil {
				return nil
			}
			info, err := w.inspect(ctx, p)
			if err != nil || info.Delivered.Consumer == 0 {
				return err // the state is that of a deleted group of the same name
			}
			return refusal
		})
	}
	return checking.Wait()
}

// resume gives a delivery's partition a lane with the state that all earlier messages left. It gives false if the
// state covers the delivery too. Only ctx bounds the lane's life.
func (w *workerRun) resume(stop, ctx context.Context, d *delivery) (due bool, err error) {
	p := d.from
	if p.lane != nil && d.count == p.delivered+1 && !d.repeated {
		return true, nil
	}
	p.closeLane()
	if p.store, err = w.openStore(stop, d); err != nil || d.sequence <= p.store.done {
		return false, err
	}
	if err := p.store.loadIndex(stop); err != nil {
		return false, err
	}
	if err := w.rebuild(stop, d); err != nil {
		return false, err
	}
	p.lane, err = w.newLane(storeReader{ctx, p.store}, false)
	w.Log.Info("restored", "partition", p.number, "after", p.store.done)
	return true, err
}

// openStore opens the state of a delivery's partition. A consumer that has never had an acknowledgement starts empty,
// whatever a deleted group or stream of the same name has left.
func (w *workerRun) openStore(ctx context.Context, d *delivery) (*store, error) {
	s, err := w.bucket.openStore(ctx, w.Group, d.from.number)
	if err != nil {
		return nil, err
	} else if s.revision == 0 {
		return s, s.adopt(w.chain)
	}
	info, err := w.inspect(ctx, d.from)
	switch {
	case err != nil:
		return nil, err
	case info.Delivered.Consumer < d.count:
		return nil, errSuperseded // the consumer has no leader, or is not the one that sent the message
	case info.AckFloor.Consumer == 0:
		s.head = head{latest: pipe.NoTime}
	}
	return s, s.adopt(w.chain)
}

// rebuild brings the state up to a delivery, if the group has finished messages that it lacks. That is so after workers
// that save no state, and after a purge. The results are dropped, since they have been written.
func (w *workerRun) rebuild(ctx context.Context, d *delivery) error {
	p := d.from
	m, err := w.nextOf(ctx, p, p.store.done+1)
	if m == nil || m.sequence >= d.sequence {
		return err
	}
	w.Log.Warn(fmt.Sprintf("the group %s has no saved state for some finished messages of partition %d; "+
		"rebuilding it from %s on", w.Group, p.number, m.place()))
	setAside, err := w.messagesSetAside(ctx, m.sequence)
	defer p.closeLane()
	for err == nil && m != nil && m.sequence < d.sequence {
		if !setAside[m.sequence] {
			if err := w.reread(ctx, p, m); err != nil {
				return err
			}
		}
		m, err = w.nextOf(ctx, p, m.sequence+1)
	}
	return err
}

func (w *workerRun) reread(ctx context.Context, p *partition, m *message) (err error) {
	if p.lane == nil {
		if p.lane, err = w.newLane(storeReader{ctx, p.store}, true); err != nil {
			return err
		}
	}
	if err := w.client.reassemble(ctx, m); err != nil {
		return err
	}
	result, err := p.pass(m, m.input(w.Group), nil)
	if err != nil {
		return err
	}
	return p.store.commit(ctx, m.sequence, result.update)
}

// nextOf gives a partition's first message from a sequence number on, or nil.
func (w *workerRun) nextOf(ctx context.Context, p *partition, from uint64) (first *message, err error) {
	for _, subjects := range p.subjects {
		m, err := w.client.next(ctx, subjects, from)
		if err != nil {
			return nil, err
		} else if m != nil && (first == nil || m.sequence < first.sequence) {
			first = m
		}
	}
	return first, nil
}

// finish saves what a message has done to its partition's state, and only then acknowledges it.
func (w *workerRun) finish(ctx context.Context, m passed) error {
	p := m.from
	if w.Copy != nil {
		err := p.store.commit(ctx, m.sequence, m.update)
		if errors.Is(err, errSuperseded) {
			return w.giveWay(ctx, m.delivery)
		} else if err != nil {
			return err
		}
	}
	p.done, p.delivered = m.sequence, m.count
	return w.acknowledge(ctx, m.delivery)
}

// giveWay drops a message and a state that another worker has overtaken, and deletes what this one wrote in vain.
func (w *workerRun) giveWay(ctx context.Context, d *delivery) error {
	w.Log.Info("overtaken", "message", d.place())
	d.from.closeLane()
	d.nak()
	s, err := w.bucket.openStore(ctx, w.Group, d.from.number)
	if err != nil {
		return err
	}
	return s.sweep(ctx)
}

func (w *workerRun) drainSubject(partition int, id string) string {
	return w.client.subject(drainToken, w.Group, strconv.Itoa(partition), id)
}

// requestDrain adds a message to each partition, for this group alone, that ends its windows. As a message it has a
// place in the partition's order, and is handled once however many workers ask or die.
func (w *workerRun) requestDrain(ctx context.Context) error {
	var asking errgroup.Group
	for _, p := range w.partitions {
		asking.Go(func() error {
			// A drain is due again after new rows, and after a failure, which may have been that of a drain.
			var after uint64
			for _, subjects := range []string{w.rowSubject(p.number, "*"), w.client.subject("failed", w.Group, ">")} {
				last, err := w.client.latest(ctx, subjects)
				if err != nil {
					return err
				} else if last != nil {
					after = max(after, last.sequence)
				}
			}
			subject := w.drainSubject(p.number, strconv.FormatUint(after, 10))
			_, err := w.client.publishOnce(ctx, subject, newHeader("", false), nil)
			return err
		})
	}
	if err := asking.Wait(); err != nil {
		return err
	}
	return w.client.find(ctx) // so that the run waits for those messages too
}
