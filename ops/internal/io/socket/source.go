package socket

import (
	"context"
	"net"
	"sync"
	"time"

	"orbpipe/formats"
	"orbpipe/ops/internal/io/socket/tcp"
	"orbpipe/pipe"
)

// Source reads connections, each as an input of its own with its own header, until it is stopped.
type Source struct {
	Address string
	// Listen takes many senders at once. Otherwise the source connects, and does so again when the peer has closed.
	Listen bool
	// Once ends the source with its first connection, and fails it if that breaks.
	Once bool
	// Patience is how long to try to connect, or Forever.
	Patience time.Duration
	Options  formats.ReadOptions
}

// Traits implements pipe.Source.
func (*Source) Traits() pipe.Traits { return pipe.Traits{Live: true, Stoppable: true, Shared: true} }

// Run implements pipe.Source.
func (s *Source) Run(ctx context.Context, feed *pipe.Feed) error {
	senders := NewSenders(feed)
	var clock sync.WaitGroup
	defer clock.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	clock.Go(func() { senders.KeepTime(ctx) })
	if s.Listen {
		return s.listen(ctx, feed, senders)
	}
	for backoff := NewBackoff(Forever); ; backoff.Wait(ctx) {
		conn, err := dial(ctx, s.Address, s.Patience, feed.Log())
		if ctx.Err() != nil && err != nil {
			return nil
		} else if err != nil {
			return err
		}
		start := time.Now()
		if s.Once {
			return s.read(ctx, feed, senders, conn)
		}
		s.serve(ctx, feed, senders, conn)
		if time.Since(start) > tcp.LongestPause {
			backoff.pause = tcp.FirstPause
		}
	}
}

func (s *Source) listen(ctx context.Context, feed *pipe.Feed, senders *Senders) error {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", s.Address)
	if err != nil {
		return err
	}
	feed.Log().Info("listening", "url", Scheme+listener.Addr().String())
	read := func(conn net.Conn) { s.serve(ctx, feed, senders, conn) }
	if s.Once {
		read = func(conn net.Conn) { err = s.read(ctx, feed, senders, conn) }
	}
	tcp.Serve(ctx, listener, s.Once, feed.Warn, read)
	return err
}

// serve reads one connection of many, whose failure must not end the run.
func (s *Source) serve(ctx context.Context, feed *pipe.Feed, senders *Senders, conn net.Conn) {
	if err := s.read(ctx, feed, senders, conn); err != nil {
		feed.SetAside()
		feed.Log().Warn("a sender was cut off: " + err.Error())
	}
}

func (s *Source) read(ctx context.Context, feed *pipe.Feed, senders *Senders, conn net.Conn) error {
	closeConn := func() { _ = conn.Close() } // it was only read
	defer closeConn()
	defer context.AfterFunc(ctx, closeConn)()
	name := Scheme + conn.RemoteAddr().String()
	feed.Log().Info("connected", "sender", name)
	if err := senders.Read(conn, name, s.Options); err != nil && ctx.Err() == nil {
		return err
	}
	feed.Log().Info("closed", "sender", name)
	return nil
}
