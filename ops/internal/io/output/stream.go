// Package output holds the sinks that write standard output and files.
package output

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"syscall"

	"orbpipe/formats"
	"orbpipe/pipe"
)

// ErrClosedPipe is the failure of a run whose reader has gone away.
var ErrClosedPipe = errors.New("standard output was closed")

// Stream is a sink that writes as it goes, to standard output or the like.
type Stream struct {
	to      *os.File
	options formats.WriteOptions
	wire    bool
	spool   spool
	writer  formats.Writer
	clock   pipe.Clock
	begun   bool // by a row or a mark
}

// NewStream writes a format, without marks.
func NewStream(to *os.File, options formats.WriteOptions) *Stream {
	return &Stream{to: to, options: options, spool: spool{to: to}}
}

// NewWire writes CSV with marks, for another command to read.
func NewWire(to *os.File) *Stream { return &Stream{to: to, wire: true, spool: spool{to: to}} }

// WaitUntil implements pipe.Waiter.
func (s *Stream) WaitUntil(ctx context.Context) {
	if isPipe(s.to) {
		s.spool.to = &stallGuard{to: s.to, interrupted: pipe.Interruption(ctx), written: make(chan error, 1)}
	}
}

// Open implements pipe.Sink.
func (s *Stream) Open(schema pipe.Schema) (err error) {
	if s.clock = schema.Clock; s.wire {
		s.writer = formats.NewWire(&s.spool, schema)
		return nil
	}
	s.writer, err = formats.NewWriter(&s.spool, "", schema, s.options)
	return s.explain(err)
}

// Write implements pipe.Sink.
func (s *Stream) Write(batch *pipe.Batch) error {
	s.begun = s.begun || batch.Len() > 0
	return s.explain(s.writer.Write(batch))
}

// Mark implements pipe.Sink.
func (s *Stream) Mark(mark pipe.Mark) error {
	if !s.wire || s.writer == nil || mark.Quiet {
		return nil
	}
	s.begun = true
	if err := s.writer.Flush(); err != nil {
		return s.explain(err)
	}
	_, err := s.spool.Write(formats.AppendMark(nil, mark, s.clock))
	return s.explain(err)
}

// Flush implements pipe.Sink. A wire's header depends on its first row, so a mere pause must not send it.
func (s *Stream) Flush() error {
	if s.writer == nil || s.wire && !s.begun {
		return nil
	}
	return s.explain(errors.Join(s.writer.Flush(), s.spool.Flush()))
}

// Commit implements pipe.Sink.
func (s *Stream) Commit() error { return s.Flush() }

// Close implements pipe.Sink. After a failure, it writes nothing if it has written nothing yet.
// Otherwise it tells a pipe's next command, which would take what it got for the whole.
func (s *Stream) Close(failure error) error {
	switch {
	case s.writer == nil:
		return nil
	case failure == nil:
		return s.explain(errors.Join(s.writer.Close(), s.spool.Flush()))
	case s.spool.begun:
		if s.wire && isPipe(s.to) {
			s.spool.buffer = formats.AppendFailure(s.spool.buffer, failure)
		}
		return s.spool.Flush()
	default:
		return nil
	}
}

func (s *Stream) explain(err error) error {
	if errors.Is(err, syscall.EPIPE) && s.to == os.Stdout {
		return ErrClosedPipe
	}
	return WriteError(s.to.Name(), err)
}

// WriteError names the file that the user knows, in place of a system call and a temporary file.
func WriteError(name string, err error) error {
	var errno syscall.Errno
	if errors.As(err, &errno) {
		return fmt.Errorf("cannot write %s: %w", name, errno)
	}
	return err
}

// spool buffers writes without ever splitting one, so that a reader never waits on half a row.
type spool struct {
	to     io.Writer
	buffer []byte
	begun  bool
}

const spoolBytes = 32 << 10

func (s *spool) Write(p []byte) (int, error) {
	if len(s.buffer)+len(p) > spoolBytes {
		if err := s.Flush(); err != nil {
			return 0, err
		}
	}
	if len(p) > spoolBytes {
		s.begun = true
		return s.to.Write(p)
	}
	s.buffer = append(s.buffer, p...)
	return len(p), nil
}

func (s *spool) Flush() error {
	if len(s.buffer) == 0 {
		return nil
	}
	_, err := s.to.Write(s.buffer)
	if s.buffer, s.begun = s.buffer[:0], true; err != nil {
		s.buffer = nil // a write that was given up may still be reading it
	}
	return err
}
