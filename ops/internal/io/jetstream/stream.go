package jetstream

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	js "github.com/nats-io/nats.go/jetstream"

	"orbpipe/ops/internal/io/socket"
	"orbpipe/pipe"
)

// Layout is how a new stream is made. A zero stands for the default.
type Layout struct {
	// Key names the columns that choose a row's partition.
	Key                  []string
	Partitions, Replicas int
	// Keep is how long the servers keep a message.
	Keep time.Duration
}

// MaxPartitions bounds the consumers of a group, each of which the servers replicate on its own.
const MaxPartitions = 1024

const (
	keyedPartitions = 16
	clusterReplicas = 3

	metaPartitions = "orbpipe.partitions"
	metaKey        = "orbpipe.key"
)

// find looks the stream up. Its error is js.ErrStreamNotFound where there is none.
func (c *client) find(ctx context.Context) error {
	err := c.retry(ctx, "open", func(ctx context.Context) (err error) {
		c.stream, err = c.api.Stream(ctx, c.Stream)
		return err
	})
	if err != nil {
		return err
	}
	config := &c.stream.CachedInfo().Config
	config.AllowDirect = false // so that the leader answers: a replica may not yet have the latest message
	c.partitions, err = strconv.Atoi(cmp.Or(config.Metadata[metaPartitions], "1"))
	switch {
	case !slices.Contains(config.Subjects, c.subject(">")) || config.Retention != js.LimitsPolicy:
		return fmt.Errorf("%s was not made for orbpipe: it needs the subjects %s and retention by limits",
			c.Address, c.subject(">"))
	case err != nil || c.partitions < 1 || c.partitions > MaxPartitions:
		return fmt.Errorf("%s: its %s must be from 1 to %d", c.Address, metaPartitions, MaxPartitions)
	}
	return nil
}

// await looks the stream up for a reader. With stay, it waits until a writer has made the stream.
func (c *client) await(ctx context.Context, stay bool) error {
	for backoff := socket.NewBackoff(socket.Forever); ; backoff.Wait(ctx) {
		if err := c.find(ctx); !errors.Is(err, js.ErrStreamNotFound) {
			return err
		}
		if !stay {
			return fmt.Errorf("there is no stream %s; the first sink to write it makes it", c.Address)
		}
		if backoff.Overdue() {
			c.warn(fmt.Sprintf("there is no stream %s yet; waiting for a sink to make it", c.Address))
		}
	}
}

// findOrCreate looks the stream up for a writer, makes it if there is none, and checks it against the layout.
func (c *client) findOrCreate(ctx context.Context, layout Layout) error {
	err := c.find(ctx)
	if errors.Is(err, js.ErrStreamNotFound) {
		err = c.create(ctx, layout)
	}
	if err != nil {
		return err
	}
	config, key := c.stream.CachedInfo().Config, strings.Join(layout.Key, ",")
	switch made := config.Metadata[metaKey]; {
	case made == "" && key != "":
		return pipe.Usagef("%s was made without --key, and rows cannot change partition; write another stream", c.Address)
	case !strings.EqualFold(made, key):
		return pipe.Usagef("%s was made with --key %s, so every sink needs that", c.Address, made)
	case layout.Partitions != 0 && layout.Partitions != c.partitions:
		return pipe.Usagef("%s has %d partitions, and rows cannot change partition; write another stream",
			c.Address, c.partitions)
	case layout.Replicas != 0 && layout.Replicas != config.Replicas || layout.Keep != 0 && layout.Keep != config.MaxAge:
		c.Log.Warn(fmt.Sprintf("%s exists, so --replicas and --keep change nothing; use nats stream edit", c.Address))
	}
	return nil
}

func (c *client) create(ctx context.Context, layout Layout) error {
	partitions, replicas := 1, 1
	if len(layout.Key) > 0 {
		partitions = cmp.Or(layout.Partitions, keyedPartitions)
	}
	if c.conn.ConnectedClusterName() != "" {
		replicas = clusterReplicas
	}
	config := js.StreamConfig{
		Name: c.Stream, Subjects: []string{c.subject(">")}, Storage: js.FileStorage,
		Replicas: cmp.Or(layout.Replicas, replicas), MaxAge: layout.Keep,
		Discard:  js.DiscardNew, // a full stream holds writers back, and loses nothing
		Metadata: map[string]string{metaPartitions: strconv.Itoa(partitions), metaKey: strings.Join(layout.Key, ",")},
	}
	for backoff := socket.NewBackoff(socket.Forever); ; backoff.Wait(ctx) {
		err := c.retry(ctx, "make", func(ctx context.Context) error {
			_, err := c.api.CreateStream(ctx, config)
			return err
		})
		if err != nil && !errors.Is(err, js.ErrStreamNameAlreadyInUse) {
			return err
		}
		// Another writer may have been first, and the servers may not all know yet.
		if err := c.find(ctx); !errors.Is(err, js.ErrStreamNotFound) {
			return err
		}
	}
}

// next gives the first message on some subjects from a sequence number on, or nil if there is none yet.
func (c *client) next(ctx context.Context, subjects string, from uint64) (*message, error) {
	return c.get(ctx, func(ctx context.Context) (*js.RawStreamMsg, error) {
		return c.stream.GetMsg(ctx, from, js.WithGetMsgSubject(subjects))
	})
}

// latest gives the last message on a subject, or nil.
func (c *client) latest(ctx context.Context, subject string) (*message, error) {
	return c.get(ctx, func(ctx context.Context) (*js.RawStreamMsg, error) {
		return c.stream.GetLastMsgForSubject(ctx, subject)
	})
}

func (c *client) get(ctx context.Context, request func(context.Context) (*js.RawStreamMsg, error)) (m *message, err error) {
	err = c.retry(ctx, "read", func(ctx context.Context) error {
		raw, err := request(ctx)
		if err == nil {
			m = &message{stream: c.Stream, subject: raw.Subject, sequence: raw.Sequence, stored: raw.Time}
			m.header, m.body = raw.Header, raw.Data
		} else if errors.Is(err, js.ErrMsgNotFound) {
			return nil
		}
		return err
	})
	return m, err
}
