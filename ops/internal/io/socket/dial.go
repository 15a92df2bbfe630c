package socket

import (
	"context"
	"fmt"
	"log/slog"
	"net"
	"time"

	"orbpipe/ops/internal/io/socket/tcp"
)

// Forever is the patience of one who never gives up.
const Forever time.Duration = -1

// Backoff spaces the tries at something that may fail for a while, with pauses that double up to a second.
type Backoff struct {
	start           time.Time
	patience, pause time.Duration
}

// NewBackoff starts the clock. A negative patience never runs out.
func NewBackoff(patience time.Duration) *Backoff {
	return &Backoff{start: time.Now(), patience: patience, pause: tcp.FirstPause}
}

// Wait pauses before the next try.
func (b *Backoff) Wait(ctx context.Context) {
	tcp.Sleep(ctx, b.pause)
	b.pause = min(2*b.pause, time.Second)
}

// Exhausted tells whether the context is done or the patience has run out.
func (b *Backoff) Exhausted(ctx context.Context) bool {
	return ctx.Err() != nil || b.patience >= 0 && time.Since(b.start) >= b.patience
}

// Overdue tells whether it is time to warn the user. A restart, or a NATS cluster's election, takes less.
func (b *Backoff) Overdue() bool { return time.Since(b.start) >= 3*time.Second }

func dial(ctx context.Context, address string, patience time.Duration, log *slog.Logger) (*net.TCPConn, error) {
	for backoff, warned := NewBackoff(patience), false; ; backoff.Wait(ctx) {
		conn, err := (&net.Dialer{Timeout: tcp.DialTimeout}).DialContext(ctx, "tcp", address)
		switch {
		case err == nil:
			return conn.(*net.TCPConn), nil
		case backoff.Exhausted(ctx):
			return nil, fmt.Errorf("cannot reach %s%s: %w", Scheme, address, err)
		case backoff.Overdue() && !warned:
			log.Warn(fmt.Sprintf("cannot reach %s%s, and still trying: %v", Scheme, address, err))
			warned = true
		}
	}
}
