// Package output holds the sinks that write standard output and files.
package output

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"sync/atomic"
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
	buffer  rowBuffer
	writer  formats.Writer
	clock   pipe.Clock
	begun   bool // by a row or a mark
}

// NewStream writes a format, without marks.
func NewStream(to *os.File, options formats.WriteOptions) *Stream {
	return &Stream{to: to, options: options, buffer: rowBuffer{to: to}}
}

// NewWire writes CSV with marks, for another command to read.
func NewWire(to *os.File) *Stream { return &Stream{to: to, wire: true, buffer: rowBuffer{to: to}} }

// WaitUntil implements pipe.Waiter.
func (s *Stream) WaitUntil(ctx context.Context) {
	if isPipe(s.to) {
		s.buffer.to = &stallGuard{to: s.to, interrupted: pipe.Interruption(ctx), written: make(chan error, 1)}
	}
}

// Open implements pipe.Sink.
func (s *Stream) Open(schema pipe.Schema) (err error) {
	s.clock = schema.Clock
	if s.wire {
		s.writer = formats.NewWire(&s.buffer, schema)
		return nil
	}
	s.writer, err = formats.NewWriter(&s.buffer, "", schema, s.options)
	return s.wrapError(err)
}

// Write implements pipe.Sink.
func (s *Stream) Write(batch *pipe.Batch) error {
	s.begun = s.begun || batch.Len() > 0
	return s.wrapError(s.writer.Write(batch))
}

// Mark implements pipe.Sink.
func (s *Stream) Mark(mark pipe.Mark) error {
	if !s.wire || s.writer == nil || mark.Quiet {
		return nil
	}
	s.begun = true
	if err := s.writer.Flush(); err != nil {
		return s.wrapError(err)
	}
	_, err := s.buffer.Write(formats.AppendMark(nil, mark, s.clock))
	return s.wrapError(err)
}

// Flush implements pipe.Sink. A wire's header depends on its first row, so a mere pause must not send it.
func (s *Stream) Flush() error {
	if s.writer == nil || s.wire && !s.begun {
		return nil
	}
	return s.wrapError(errors.Join(s.writer.Flush(), s.buffer.Flush()))
}

// Commit implements pipe.Sink.
func (s *Stream) Commit() error { return s.Flush() }

// Close implements pipe.Sink. After a failure, a stream that has written nothing stays empty. One that has begun tells
// the next command of a pipe about the failure, or that would take a part for the whole.
func (s *Stream) Close(failure error) error {
	switch {
	case s.writer == nil:
		return nil
	case failure == nil:
		return s.wrapError(errors.Join(s.writer.Close(), s.buffer.Flush()))
	case s.buffer.begun:
		if isPipe(s.to) && s.to != os.Stderr {
			s.buffer.buffer = formats.AppendFailureIn(s.options, s.buffer.buffer, failure)
		}
		if s.to == os.Stdout {
			failureTold.Store(true)
		}
		return s.buffer.Flush()
	default:
		return nil
	}
}

// failureTold says that a Stream has ended standard output with a failure.
var failureTold atomic.Bool

// TellFailure writes a failure to standard output, if that is a pipe and has not been told.
func TellFailure(failure error) {
	if info, err := os.Stdout.Stat(); err == nil && info.Mode()&os.ModeNamedPipe != 0 && !failureTold.Load() {
		_, _ = os.Stdout.Write(formats.AppendFailure(nil, failure)) // the reader may have gone
	}
}

func (s *Stream) wrapError(err error) error {
	if errors.Is(err, syscall.EPIPE) && s.to == os.Stdout {
		return ErrClosedPipe
	}
	return WriteError(s.to.Name(), err)
}

// WriteError rewrites a system error to name the file that the user knows, in place of a system call and a temporary
// file. Other errors, and nil, pass unchanged.
func WriteError(name string, err error) error {
	if errno, ok := errors.AsType[syscall.Errno](err); ok {
		return fmt.Errorf("cannot write %s: %w", name, errno)
	}
	return err
}

// rowBuffer buffers writes without ever splitting one, so that a reader never waits on half a row.
type rowBuffer struct {
	to     io.Writer
	buffer []byte
	begun  bool
}

const bufferBytes = 32 << 10

func (s *rowBuffer) Write(p []byte) (int, error) {
	if len(s.buffer)+len(p) > bufferBytes {
		if err := s.Flush(); err != nil {
			return 0, err
		}
	}
	if len(p) > bufferBytes {
		s.begun = true
		return s.to.Write(p)
	}
	s.buffer = append(s.buffer, p...)
	return len(p), nil
}

func (s *rowBuffer) Flush() error {
	if len(s.buffer) == 0 {
		return nil
	}
	_, err := s.to.Write(s.buffer)
	s.buffer, s.begun = s.buffer[:0], true
	if err != nil {
		s.buffer = nil // a write that was given up may still be reading it
	}
	return err
}
