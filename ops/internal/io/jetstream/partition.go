package jetstream

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"sync/atomic"
	"time"

	js "github.com/nats-io/nats.go/jetstream"

	"orbpipe/ops/internal/io/socket/tcp"
)

// partition is a group's durable consumer of one partition. The servers let it have only one message
// unacknowledged, which keeps the order through any redelivery, and keeps other workers out meanwhile.
type partition struct {
	number   int
	subjects []string
	consumer js.Consumer
	mine     atomic.Bool

	// The rest belongs to the worker's own goroutine.
	lane  *lane
	store *store // the lane's
	// done is the sequence number of the last message that this worker finished, and delivered is the consumer's count
	// of deliveries at that message. A gap in the count shows that another worker has had messages since.
	done, delivered uint64
	drained         bool
}

// delivery is a message that this worker is to finish or give back.
type delivery struct {
	*message
	from     *partition
	raw      js.Msg
	count    uint64 // of the consumer's deliveries
	repeated bool
	released chan struct{}
}

func (w *workerRun) openPartition(ctx context.Context, number int) (*partition, error) {
	p := &partition{number: number, subjects: []string{w.rowSubject(number, "*")}}
	config := js.ConsumerConfig{
		Durable: w.Group + "-" + strconv.Itoa(number), FilterSubject: p.subjects[0],
		AckPolicy: js.AckExplicitPolicy, AckWait: w.AckWait, MaxAckPending: 1,
	}
	if w.Copy != nil {
		p.subjects = append(p.subjects, w.drainSubject(number, "*"))
		config.FilterSubject, config.FilterSubjects = "", p.subjects
	}
	return p, w.client.retry(ctx, "join the group on", func(ctx context.Context) (err error) {
		p.consumer, err = w.client.api.CreateOrUpdateConsumer(ctx, w.Stream, config)
		if errors.Is(err, js.ErrConsumerMultipleFilterSubjectsNotSupported) {
			// A server's first answer after a restart describes the consumer as it was before the update.
			p.consumer, err = w.client.api.CreateOrUpdateConsumer(ctx, w.Stream, config)
		}
		return err
	})
}

// pull brings the partition's messages to the worker for as long as the partition is its own.
func (w *workerRun) pull(ctx context.Context, p *partition) error {
	// A fetch is never cancelled but left to expire, since a message that is sent to a cancelled one is delivered again
	// only after the ack wait.
	wait := time.Second
	if w.Once {
		wait = pollInterval
	}
	for failures := 0; ctx.Err() == nil; {
		if !p.mine.Load() {
			tcp.Sleep(ctx, pollInterval)
			continue
		}
		batch, err := p.consumer.Fetch(1, js.FetchMaxWait(wait))
		if err == nil {
			for raw := range batch.Messages() {
				w.hold(ctx, p, raw)
			}
			err = batch.Error()
		}
		if err == nil {
			failures = 0
			continue
		}
		failures++
		tcp.Sleep(ctx, 2*pollInterval)
		// A leader election fails a few fetches. After more, check that the consumer still exists.
		if failures%10 == 0 {
			if _, err := w.inspect(ctx, p); err != nil && ctx.Err() == nil {
				return err
			}
		}
	}
	return nil
}

// inspect gives the state of a partition's consumer.
func (w *workerRun) inspect(ctx context.Context, p *partition) (info *js.ConsumerInfo, err error) {
	err = w.client.retry(ctx, "read", func(ctx context.Context) (err error) {
		info, err = p.consumer.Info(ctx)
		return err
	})
	if errors.Is(err, js.ErrConsumerNotFound) || errors.Is(err, js.ErrStreamNotFound) {
		err = fmt.Errorf("%s, or its group %s, has been deleted", w.Address, w.Group)
	}
	return info, err
}

// hold offers a message to the worker, and tells the servers that it is in hand until the worker releases it.
func (w *workerRun) hold(ctx context.Context, p *partition, raw js.Msg) {
	meta, err := raw.Metadata()
	if err != nil {
		return // it is not a message of the stream
	}
	d := &delivery{
		message: &message{
			stream: w.Stream, subject: raw.Subject(), sequence: meta.Sequence.Stream, stored: meta.Timestamp,
			header: raw.Headers(), body: raw.Data(),
		},
		from: p, raw: raw, count: meta.Sequence.Consumer, repeated: meta.NumDelivered > 1, released: make(chan struct{}),
	}
	ticker := time.NewTicker(w.heartbeat())
	defer ticker.Stop()
	for offer := w.deliveries; ; {
		select {
		case offer <- d:
			offer = nil
		case <-ticker.C:
			_ = raw.InProgress() // at worst another worker does the same work
		case <-d.released:
			return
		case <-ctx.Done():
			_ = raw.Nak() // at worst the ack wait gives it back
			return
		}
	}
}

func (d *delivery) nak() {
	_ = d.raw.Nak() // at worst the ack wait does it
	close(d.released)
}

// acknowledge returns once the servers have recorded a message as done.
func (w *workerRun) acknowledge(ctx context.Context, d *delivery) error {
	err := w.client.retry(ctx, "acknowledge a message of", d.raw.DoubleAck)
	if err == nil {
		close(d.released)
	}
	return err
}
