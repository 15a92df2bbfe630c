package jetstream

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"strings"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"
	js "github.com/nats-io/nats.go/jetstream"

	"orbpipe/ops/internal/io/socket/tcp"
)

// Link says where a stream is, and how long to wait for it.
type Link struct {
	Address
	// Patience is how long to try while the servers are away. If it is negative, there is no end to that.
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

	denied   atomic.Pointer[error] // the server tells of a missing permission apart from the request
	warnedAt atomic.Int64          // Unix seconds
}

const (
	firstPause     = 20 * time.Millisecond
	longestPause   = time.Second
	firstTimeout   = 2 * time.Second
	longestTimeout = time.Minute
	quietTrying    = 3 * time.Second  // about as long as the servers take to choose a leader
	lastChance     = 10 * time.Second // for the work in hand, once a run is stopping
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
	options = append(options, nats.Name("orbpipe"), nats.MaxReconnects(-1), nats.ReconnectWait(longestPause/4),
		nats.ReconnectBufSize(-1), // requests are repeated here, so none need wait in a buffer
		nats.PingInterval(5*time.Second), nats.MaxPingsOutstanding(3),
		nats.ReconnectHandler(func(conn *nats.Conn) { c.Log.Info("connected again", "server", conn.ConnectedAddr()) }),
		nats.ErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) {
			if errors.Is(err, nats.ErrPermissionViolation) {
				c.denied.Store(&err)
			}
		}))
	err = c.try(ctx, "reach", func(context.Context) (err error) {
		c.conn, err = nats.Connect(strings.Join(link.servers, ","), options...)
		return err
	})
	if err != nil {
		return nil, err
	}
	c.api, err = js.New(c.conn)
	return c, err
}

// try repeats a request until it succeeds, fails for good, or patience or the context runs out. The request must be safe to repeat.
func (c *client) try(ctx context.Context, verb string, request func(context.Context) error) error {
	start, timeout := time.Now(), firstTimeout
	for pause := firstPause; ; pause = min(2*pause, longestPause) {
		attempt, cancel := context.WithTimeout(ctx, timeout)
		err := request(attempt)
		cancel()
		if err == nil {
			return nil
		}
		if errors.Is(err, context.DeadlineExceeded) {
			err, timeout = nats.ErrTimeout, min(timeout*3/2, longestTimeout)
		}
		if denied := c.denied.Load(); denied != nil {
			err = *denied
		} else if errors.Is(err, nats.ErrConnectionClosed) && c.conn != nil && c.conn.LastError() != nil {
			err = c.conn.LastError()
		}
		if !mayPass(err) || ctx.Err() != nil || c.Patience >= 0 && time.Since(start) >= c.Patience {
			return fmt.Errorf("cannot %s %s: %w", verb, c.Address, err)
		}
		if time.Since(start) >= quietTrying {
			c.warn(fmt.Sprintf("cannot %s %s, and still trying: %v", verb, c.Address, err))
		}
		tcp.Sleep(ctx, pause)
	}
}

// warn speaks at most once a minute, since an outage stops many requests at once.
func (c *client) warn(message string) {
	if now, last := time.Now().Unix(), c.warnedAt.Load(); now-last >= 60 && c.warnedAt.CompareAndSwap(last, now) {
		c.Log.Warn(message)
	}
}

// mayPass tells whether an error is of the kind that an outage, an election or a full disk gives.
func mayPass(err error) bool {
	switch code := codeOf(err); code {
	case js.JSErrCodeJetStreamNotEnabled, js.JSErrCodeJetStreamNotEnabledForAccount:
		return false
	case codeNoPeers, codeStreamOffline, codeOffline, codeSubjectPending:
		return true
	}
	var refusal *js.APIError
	if errors.As(err, &refusal) {
		return refusal.Code == http.StatusServiceUnavailable || refusal.Code == http.StatusTooManyRequests
	}
	var network *net.OpError
	if errors.As(err, &network) {
		return network.Op != "remote error" // a TLS alert
	}
	for _, passing := range [...]error{
		nats.ErrTimeout, nats.ErrNoServers, nats.ErrNoResponders, nats.ErrReconnectBufExceeded, nats.ErrConnectionReconnecting,
		nats.ErrDisconnected, js.ErrNoStreamResponse, io.EOF,
	} {
		if errors.Is(err, passing) {
			return true
		}
	}
	return false
}

func codeOf(err error) js.ErrorCode {
	var refusal *js.APIError
	if errors.As(err, &refusal) {
		return refusal.ErrorCode
	}
	return 0
}

// lingering gives a context that lasts a little longer than its parent.
func lingering(parent context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(context.WithoutCancel(parent))
	context.AfterFunc(parent, func() { time.AfterFunc(lastChance, cancel) })
	return ctx, cancel
}
