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
	// Patience is how long to try to connect. If it is negative, there is no end to that.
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
	link    *link
	// doubtful is what was written after the peer had closed its side. TCP tells only later whether it still reads.
	doubtful []byte
}

const (
	sendBytes     = 32 << 10
	doubtfulBytes = 1 << 20
	closingWait   = 2 * time.Second
)

// link is one connection.
type link struct {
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
	for start, pause := time.Now(), tcp.FirstPause; ; pause = min(2*pause, tcp.LongestPause) {
		var err error
		if s.link == nil {
			if err := s.connect(); err != nil {
				return err
			}
			rows, s.doubtful = append(s.doubtful, rows...), nil
			_, err = s.link.Write(s.header)
		}
		doubted := s.link.closedByPeer()
		if err == nil && len(rows) > 0 {
			_, err = s.link.Write(rows)
		}
		if err == nil {
			err = after()
		}
		if err == nil {
			if s.doubtful = append(s.doubtful, rows...); !doubted || len(s.doubtful) > doubtfulBytes+len(rows) {
				s.doubtful = s.doubtful[:0]
			}
			return nil
		}
		s.disconnect()
		if s.waiting.Err() != nil || s.Patience >= 0 && time.Since(start) >= s.Patience {
			return fmt.Errorf("cannot write %s%s: %w", Scheme, s.Address, err)
		}
		s.Log.Warn("the connection was lost, perhaps with rows on their way; connecting again", "url", Scheme+s.Address)
		tcp.Sleep(s.waiting, pause)
	}
}

func (s *Sink) connect() error {
	// A run that is stopping gets one more try, for its last rows.
	ctx, patience := s.waiting, s.Patience
	if ctx.Err() != nil {
		ctx, patience = context.WithoutCancel(ctx), 0
	}
	conn, err := dial(ctx, s.Address, patience, func(message string) { s.Log.Warn(message) })
	if err != nil {
		return err
	}
	// A peer that has stalled must not keep a stopping run from ending.
	release := context.AfterFunc(s.waiting, func() { _ = conn.SetWriteDeadline(time.Now().Add(tcp.DialTimeout)) })
	l := &link{conn, make(chan struct{}), release}
	go func() {
		_, _ = io.Copy(io.Discard, conn) // however it ends, the peer sends no more
		close(l.peerClosed)
	}()
	s.link = l
	return nil
}

func (l *link) closedByPeer() bool {
	select {
	case <-l.peerClosed:
		return true
	default:
		return false
	}
}

func (s *Sink) disconnect() {
	if s.link != nil {
		s.link.release()
		_ = s.link.Close() // whether the rows arrived is known by now, or never
		s.link = nil
	}
}

// Commit implements pipe.Sink. Plain TCP has no acknowledgement, so it can only send.
func (s *Sink) Commit() error { return s.Flush() }

// Close implements pipe.Sink. After a failure it resets the connection, so that the peer does not take a part for the whole.
func (s *Sink) Close(failure error) error {
	defer s.disconnect()
	if failure != nil && s.link != nil {
		return s.link.SetLinger(0)
	}
	if failure != nil || s.writer == nil {
		return nil
	}
	err := cmp.Or(s.writer.Close(), s.send(s.pending.Bytes(), func() error { return s.link.CloseWrite() }))
	if err == nil {
		select {
		case <-s.link.peerClosed:
		case <-time.After(closingWait):
		}
	}
	return err
}
