package socket

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"log/slog"
	"net"
	"time"

	"orbpipe/formats"
	"orbpipe/ops/internal/io/socket/tcp"
	"orbpipe/pipe"
)

// Sink writes a stream to a peer that listens. When the connection is lost it makes another, and
// sends the header again and then whatever the peer cannot have received.
type Sink struct {
	Address string
	// Patience is how long to try to connect, or Forever.
	Patience time.Duration
	// Marks sends the marks too, as on the wire.
	Marks   bool
	Options formats.WriteOptions
	Log     *slog.Logger

	waiting context.Context
	writer  formats.Writer
	clock   pipe.Clock
	header  []byte
	pending bytes.Buffer // whole rows
	conn    *connection
	// unconfirmed is what was written after the peer had closed its sending side. TCP tells only later whether the peer
	// still reads, so these bytes are sent again on the next connection.
	unconfirmed []byte
}

const (
	sendBytes           = 32 << 10
	maxUnconfirmedBytes = 1 << 20
	closingWait         = 2 * time.Second
)

// connection is one connection.
type connection struct {
	*net.TCPConn
	peerClosed chan struct{}
	release    func() bool
}

// WaitUntil implements pipe.Waiter.
func (s *Sink) WaitUntil(ctx context.Context) { s.waiting = ctx }

// Open implements pipe.Sink.
func (s *Sink) Open(schema pipe.Schema) (err error) {
	s.clock = schema.Clock
	if s.Marks {
		s.writer = formats.NewWire(&s.pending, schema)
	} else if s.writer, err = formats.NewWriter(&s.pending, "", schema, s.Options); err != nil {
		return err
	}
	err = s.writer.Flush()
	s.header = bytes.Clone(s.pending.Bytes())
	s.pending.Reset()
	return err
}

// Write implements pipe.Sink.
func (s *Sink) Write(batch *pipe.Batch) error {
	if err := s.writer.Write(batch); err != nil || s.pending.Len() < sendBytes {
		return err
	}
	return s.Flush()
}

// Mark implements pipe.Sink.
func (s *Sink) Mark(mark pipe.Mark) error {
	if !s.Marks || s.writer == nil {
		return nil
	}
	err := s.writer.Flush() // so that the mark does not overtake rows
	s.pending.Write(formats.AppendMark(nil, mark, s.clock))
	return err
}

// Flush implements pipe.Sink.
func (s *Sink) Flush() error {
	if s.writer == nil {
		return nil
	}
	if err := s.writer.Flush(); err != nil {
		return err
	}
	defer s.pending.Reset()
	return s.send(s.pending.Bytes(), func() error { return nil })
}

// send writes rows and then calls after, on as many connections as it takes.
func (s *Sink) send(rows []byte, after func() error) error {
	for backoff := NewBackoff(s.Patience); ; backoff.Wait(s.waiting) {
		var err error
		if s.conn == nil {
			if err := s.connect(); err != nil {
				return err
			}
			rows, s.unconfirmed = append(s.unconfirmed, rows...), nil
			_, err = s.conn.Write(s.header)
		}
		halfClosed := s.conn.closedByPeer()
		if err == nil && len(rows) > 0 {
			_, err = s.conn.Write(rows)
		}
		if err == nil {
			err = after()
		}
		if err == nil {
			s.unconfirmed = append(s.unconfirmed, rows...)
			if !halfClosed || len(s.unconfirmed) > maxUnconfirmedBytes+len(rows) {
				s.unconfirmed = s.unconfirmed[:0]
			}
			return nil
		}
		s.disconnect()
		if backoff.Exhausted(s.waiting) {
			return fmt.Errorf("cannot write %s%s: %w", Scheme, s.Address, err)
		}
		s.Log.Warn("the connection was lost, perhaps with rows on their way; connecting again", "url", Scheme+s.Address)
	}
}

func (s *Sink) connect() error {
	// A run that is stopping gets one more try, for its last rows.
	ctx, patience := s.waiting, s.Patience
	if ctx.Err() != nil {
		ctx, patience = context.WithoutCancel(ctx), 0
	}
	conn, err := dial(ctx, s.Address, patience, s.Log)
	if err != nil {
		return err
	}
	// A peer that has stalled must not keep a stopping run from ending.
	release := context.AfterFunc(s.waiting, func() { _ = conn.SetWriteDeadline(time.Now().Add(tcp.DialTimeout)) })
	l := &connection{conn, make(chan struct{}), release}
	go func() {
		_, _ = io.Copy(io.Discard, conn) // however it ends, the peer sends no more
		close(l.peerClosed)
	}()
	s.conn = l
	return nil
}

func (l *connection) closedByPeer() bool {
	select {
	case <-l.peerClosed:
		return true
	default:
		return false
	}
}

func (s *Sink) disconnect() {
	if s.conn != nil {
		s.conn.release()
		_ = s.conn.Close() // no error here would say whether the rows arrived
		s.conn = nil
	}
}

// Commit implements pipe.Sink. Plain TCP has no acknowledgement, so it can only send.
func (s *Sink) Commit() error { return s.Flush() }

// Close implements pipe.Sink. After a failure it resets the connection, so that the peer does not take a part for the
// whole.
func (s *Sink) Close(failure error) error {
	defer s.disconnect()
	if failure != nil && s.conn != nil {
		return s.conn.SetLinger(0)
	}
	if failure != nil || s.writer == nil {
		return nil
	}
	err := cmp.Or(s.writer.Close(), s.send(s.pending.Bytes(), func() error { return s.conn.CloseWrite() }))
	if err == nil {
		select {
		case <-s.conn.peerClosed:
		case <-time.After(closingWait):
		}
	}
	return err
}
