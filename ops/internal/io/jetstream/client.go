package jetstream

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"
	js "github.com/nats-io/nats.go/jetstream"

	"orbpipe/ops/internal/io/socket"
)

// Link says where a stream is, and how long to wait for it.
type Link struct {
	Address
	// Patience is how long to try while the servers are away, or socket.Forever.
	Patience time.Duration
	Log      *slog.Logger
}

// client is a connection, and the one stream that it serves.
type client struct {
	Link
	conn       *nats.Conn
	api        js.JetStream
	stream     js.Stream
	partitions int

	denied   atomic.Pointer[error] // the server reports a missing permission asynchronously
	warnedAt atomic.Int64          // Unix seconds
}

const (
	reconnectWait = 250 * time.Millisecond
	firstTimeout  = 2 * time.Second
	maxTimeout    = time.Minute
	gracePeriod   = 10 * time.Second // for the work in hand, once a run is stopping
)

// Codes of JetStream's errors that the client library has no name for.
const (
	codeNoPeers        js.ErrorCode = 10005
	codeStreamOffline  js.ErrorCode = 10118
	codeOffline        js.ErrorCode = 10119
	codeSubjectPending js.ErrorCode = 10164 // a message on the subject is being replicated, and may yet be lost
)

func connect(ctx context.Context, link Link) (*client, error) {
	options, err := link.credentials()
	if err != nil {
		return nil, err
	}
	c := &client{Link: link}
	options = append(options, nats.Name("orbpipe"), nats.MaxReconnects(-1), nats.ReconnectWait(reconnectWait),
		nats.ReconnectBufSize(-1), // requests are repeated here, so none need wait in a buffer
		nats.PingInterval(5*time.Second), nats.MaxPingsOutstanding(3),
		nats.ReconnectHandler(func(conn *nats.Conn) { c.Log.Info("connected again", "server", conn.ConnectedAddr()) }),
		nats.ErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) {
			if errors.Is(err, nats.ErrPermissionViolation) {
				c.denied.Store(&err)
			}
		}))
	err = c.retry(ctx, "reach", func(context.Context) (err error) {
		c.conn, err = nats.Connect(strings.Join(link.servers, ","), options...)
		return err
	})
	if err != nil {
		return nil, err
	}
	c.api, err = js.New(c.conn)
	return c, err
}

// retry repeats a request until it succeeds, fails for good, or the patience or the context runs out. The request must be
// idempotent.
func (c *client) retry(ctx context.Context, verb string, request func(context.Context) error) error {
	timeout := firstTimeout
	for backoff := socket.NewBackoff(c.Patience); ; backoff.Wait(ctx) {
		attempt, cancel := context.WithTimeout(ctx, timeout)
		err := request(attempt)
		cancel()
		if err == nil {
			return nil
		}
		if errors.Is(err, context.DeadlineExceeded) {
			err, timeout = nats.ErrTimeout, min(timeout*3/2, maxTimeout)
		}
		if denied := c.denied.Load(); denied != nil {
			err = *denied
		} else if errors.Is(err, nats.ErrConnectionClosed) && c.conn != nil && c.conn.LastError() != nil {
			err = c.conn.LastError()
		}
		if !isTransient(err) || backoff.Exhausted(ctx) {
			return fmt.Errorf("cannot %s %s: %w", verb, c.Address, err)
		}
		if backoff.Overdue() {
			c.warn(fmt.Sprintf("cannot %s %s, and still trying: %v", verb, c.Address, err))
		}
	}
}

// warn logs at most once a minute, since an outage stops many requests at once.
func (c *client) warn(message string) {
	now, last := time.Now().Unix(), c.warnedAt.Load()
	if now-last >= 60 && c.warnedAt.CompareAndSwap(last, now) {
		c.Log.Warn(message)
	}
}

// isTransient tells whether an error is of the kind that an outage, an election or a full disk gives.
func isTransient(err error) bool {
	switch code := codeOf(err); code {
	case js.JSErrCodeJetStreamNotEnabled, js.JSErrCodeJetStreamNotEnabledForAccount:
		return false
	case codeNoPeers, codeStreamOffline, codeOffline, codeSubjectPending:
		return true
	}
	if refusal, ok := errors.AsType[*js.APIError](err); ok {
		return refusal.Code == http.StatusServiceUnavailable || refusal.Code == http.StatusTooManyRequests
	}
	if network, ok := errors.AsType[*net.OpError](err); ok {
		return network.Op != "remote error" // a TLS alert
	}
	return slices.ContainsFunc([]error{
		nats.ErrTimeout, nats.ErrNoServers, nats.ErrNoResponders, nats.ErrReconnectBufExceeded,
		nats.ErrConnectionReconnecting, nats.ErrDisconnected, js.ErrNoStreamResponse, io.EOF,
	}, func(transient error) bool { return errors.Is(err, transient) })
}

func codeOf(err error) js.ErrorCode {
	if refusal, ok := errors.AsType[*js.APIError](err); ok {
		return refusal.ErrorCode
	}
	return 0
}

// withGracePeriod gives a context that ends gracePeriod after its parent, so that work in hand can finish.
func withGracePeriod(parent context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(context.WithoutCancel(parent))
	context.AfterFunc(parent, func() { time.AfterFunc(gracePeriod, cancel) })
	return ctx, cancel
}
