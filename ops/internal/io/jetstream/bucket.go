package jetstream

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/nats-io/nats.go"
	js "github.com/nats-io/nats.go/jetstream"
)

// bucket is the key-value bucket in which the groups of a stream keep their state. It is used through the stream that
// backs it, so that the leader answers every read, and a deleted key leaves no marker behind.
type bucket struct {
	client *client
	name   string
	stream js.Stream
}

// errSuperseded says that another worker has changed a partition's state since this one read it.
var errSuperseded = errors.New("another worker has taken the partition")

// findBucket gives nil if the stream has no bucket.
func (c *client) findBucket(ctx context.Context) (*bucket, error) {
	b := &bucket{client: c, name: c.bucketName()}
	err := c.retry(ctx, "open the state of", func(ctx context.Context) (err error) {
		b.stream, err = c.api.Stream(ctx, "KV_"+b.name)
		return err
	})
	if errors.Is(err, js.ErrStreamNotFound) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	b.stream.CachedInfo().Config.AllowDirect = false
	return b, nil
}

func (a Address) bucketName() string { return "orbpipe-" + a.Stream }

// findOrCreateBucket gives a bucket that has the stream's replicas if it is new, and checks that it may be written.
func (c *client) findOrCreateBucket(ctx context.Context, group string) (*bucket, error) {
	like := c.stream.CachedInfo().Config
	config := js.KeyValueConfig{Bucket: c.bucketName(), Replicas: like.Replicas, Placement: like.Placement}
	b, err := c.findBucket(ctx)
	for b == nil && err == nil {
		err = c.retry(ctx, "make a bucket for the state of", func(ctx context.Context) error {
			_, err := c.api.CreateKeyValue(ctx, config)
			return err
		})
		if err == nil || errors.Is(err, js.ErrBucketExists) {
			b, err = c.findBucket(ctx)
		}
	}
	if err == nil {
		_, err = b.put(ctx, group+".probe", nil)
	}
	if errors.Is(err, nats.ErrPermissionViolation) {
		err = fmt.Errorf("%w; a worker whose stages remember must be allowed to publish on $KV.%s.> and $JS.API.>",
			err, config.Bucket)
	}
	return b, err
}

func (b *bucket) subject(key string) string { return "$KV." + b.name + "." + key }

// get gives a key's value and revision, which is zero if there is no such key.
func (b *bucket) get(ctx context.Context, key string) (value []byte, revision uint64, err error) {
	m, err := b.client.get(ctx, func(ctx context.Context) (*js.RawStreamMsg, error) {
		return b.stream.GetLastMsgForSubject(ctx, b.subject(key))
	})
	if m == nil {
		return nil, 0, err
	}
	return m.body, m.sequence, nil
}

// put sets a key. If an option expects another revision than the key has, the error is errSuperseded. That is also so
// if only the answer to an earlier attempt was lost.
func (b *bucket) put(ctx context.Context, key string, value []byte, options ...js.PublishOpt) (revision uint64, err error) {
	err = b.client.retry(ctx, "save the state of", func(ctx context.Context) error {
		ack, err := b.client.api.Publish(ctx, b.subject(key), value, append(options, js.WithRetryAttempts(0))...)
		if err == nil {
			revision = ack.Sequence
		}
		return err
	})
	if codeOf(err) == js.JSErrCodeStreamWrongLastSequence {
		return 0, errSuperseded
	}
	return revision, err
}

// keys lists what follows a prefix in the keys that have it. The prefix ends in a dot.
func (b *bucket) keys(ctx context.Context, prefix string) (found []string, err error) {
	err = b.client.retry(ctx, "list the state of", func(ctx context.Context) error {
		// Info replaces what a handle has cached, so it gets one of its own.
		stream, err := b.client.api.Stream(ctx, "KV_"+b.name)
		if err != nil {
			return err
		}
		info, err := stream.Info(ctx, js.WithSubjectFilter(b.subject(prefix+">")))
		if err == nil {
			found = slices.Collect(maps.Keys(info.State.Subjects))
		}
		return err
	})
	for i, subject := range found {
		found[i] = subject[len(b.subject(prefix)):]
	}
	return found, err
}

// purge deletes the keys with a prefix that ends in a dot.
func (b *bucket) purge(ctx context.Context, prefix string) error {
	return b.client.retry(ctx, "delete old state of", func(ctx context.Context) error {
		return b.stream.Purge(ctx, js.WithPurgeSubject(b.subject(prefix+">")))
	})
}
