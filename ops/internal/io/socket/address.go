// Package socket reads and writes streams over TCP.
package socket

import (
	"context"
	"fmt"
	"net"
	"strings"
	"time"

	"orbpipe/ops/internal/io/socket/tcp"
	"orbpipe/pipe"
)

// Scheme starts the name of a socket.
const Scheme = "tcp://"

// Address gives the HOST:PORT of tcp://HOST:PORT. Without a host it is loopback.
func Address(url string) (string, error) {
	host, port, err := net.SplitHostPort(strings.TrimSuffix(strings.TrimPrefix(url, Scheme), "/"))
	if err == nil {
		_, err = net.LookupPort("tcp", port)
	}
	if err != nil || port == "" {
		return "", pipe.Usagef("%s is not of the form tcp://HOST:PORT", url)
	}
	if host == "" {
		host = "127.0.0.1"
	}
	return net.JoinHostPort(host, port), nil
}

// dial tries until it connects, the context is done, or patience, unless that is negative, has run out.
func dial(ctx context.Context, address string, patience time.Duration, warn func(string)) (*net.TCPConn, error) {
	start := time.Now()
	for pause := tcp.FirstPause; ; pause = min(2*pause, tcp.LongestPause) {
		conn, err := (&net.Dialer{Timeout: tcp.DialTimeout}).DialContext(ctx, "tcp", address)
		if err == nil {
			return conn.(*net.TCPConn), nil
		}
		if patience >= 0 && time.Since(start) >= patience || ctx.Err() != nil {
			return nil, fmt.Errorf("cannot reach %s%s: %w", Scheme, address, err)
		}
		if pause < tcp.LongestPause && 2*pause >= tcp.LongestPause {
			warn(fmt.Sprintf("cannot reach %s%s, and still trying: %v", Scheme, address, err))
		}
		tcp.Sleep(ctx, pause)
	}
}
