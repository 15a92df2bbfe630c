// Package tcp accepts connections, and holds the pauses between tries to connect.
package tcp

import (
	"context"
	"errors"
	"fmt"
	"net"
	"sync"
	"time"
)

// The pause between tries doubles from FirstPause to LongestPause. One try takes at most DialTimeout.
const (
	FirstPause   = 20 * time.Millisecond
	LongestPause = 2 * time.Second
	DialTimeout  = 10 * time.Second
)

// mostSenders bounds the connections that are open at once, and so the memory and the file descriptors in use.
const mostSenders = 1000

// Serve reads each connection in a goroutine of its own, until the context is done. With once, it reads only the
// first. It closes the listener, and returns when all reads have ended.
func Serve(ctx context.Context, listener net.Listener, once bool, warn func(string), read func(net.Conn)) {
	closeListener := func() { _ = listener.Close() } // it holds no data
	defer context.AfterFunc(ctx, closeListener)()
	var readers sync.WaitGroup
	defer readers.Wait()
	defer closeListener()
	places := make(chan struct{}, mostSenders)
	for {
		conn, err := listener.Accept()
		if errors.Is(err, net.ErrClosed) {
			return
		} else if err != nil {
			warn(err.Error()) // most likely too many open files, which ends as senders leave
			Sleep(ctx, LongestPause)
			continue
		}
		if once {
			closeListener()
			read(conn)
			return
		}
		select {
		case places <- struct{}{}:
			readers.Go(func() { read(conn); <-places })
		default:
			warn(fmt.Sprintf("a sender was turned away, as %d are connected", mostSenders))
			_ = conn.Close() // nothing was read
		}
	}
}

// Sleep ends early once the context is done.
func Sleep(ctx context.Context, pause time.Duration) {
	select {
	case <-time.After(pause):
	case <-ctx.Done():
	}
}
