package standalone

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"sync"
	"syscall"
	"time"

	"orbpipe/formats"
	"orbpipe/ops/internal/io/socket"
	"orbpipe/ops/internal/network"
	"orbpipe/pipe"
)

var errClosedOutput = errors.New("standard output was closed")

func (p *program) sink(to network.Endpoint) (pipe.Sink, error) {
	p.outputs++
	info, err := os.Stat(to.File)
	switch {
	case to.Address != "" && p.network.Endless():
		return &socket.Sink{Address: to.Address, Patience: -1, Log: slog.Default()}, nil
	case to.Address != "":
		return &socket.Sink{Address: to.Address, Patience: time.Minute, Log: slog.Default()}, nil
	case to.IsStandard():
		return &stream{file: os.Stdout}, nil
	case err == nil && !info.Mode().IsRegular():
		device, err := os.OpenFile(to.File, os.O_WRONLY, 0)
		return &stream{file: device}, err
	case p.network.Endless():
		file, err := os.OpenFile(to.File, os.O_RDWR|os.O_CREATE|os.O_APPEND, 0o666)
		return &appender{stream{file: file}}, err
	default:
		return &replacement{path: to.File}, nil
	}
}

// stream is a sink that writes CSV as it goes, and never part of a row.
type stream struct {
	file    *os.File
	writer  formats.Writer // into pending; nil until the stream has a header
	pending bytes.Buffer
	begun   bool // the file has been written to
}

func (s *stream) Open(schema pipe.Schema) (err error) {
	s.writer, err = formats.NewWriter(&s.pending, "", schema, formats.WriteOptions{})
	return err
}

func (s *stream) Write(batch *pipe.Batch) error {
	const flushBytes = 32 << 10
	if err := s.writer.Write(batch); err != nil || s.pending.Len() < flushBytes {
		return err
	}
	return s.Flush()
}

func (s *stream) Flush() error {
	s.begun = s.begun || s.pending.Len() > 0
	_, err := s.pending.WriteTo(s.file)
	if errors.Is(err, syscall.EPIPE) && s.file == os.Stdout {
		return errClosedOutput
	}
	return err
}

func (*stream) Mark(pipe.Mark) error { return nil }
func (s *stream) Commit() error      { return s.Flush() }

// Close writes nothing after a failure, unless the output has begun.
func (s *stream) Close(failure error) error {
	if failure != nil && !s.begun {
		return nil
	}
	return s.Flush()
}

// replacement writes a temporary file, which takes the place of the one at path if the run succeeds.
type replacement struct {
	stream
	path string
}

func (r *replacement) Open(schema pipe.Schema) (err error) {
	if linked, err := filepath.EvalSymlinks(r.path); err == nil {
		r.path = linked
	}
	temporary := filepath.Join(filepath.Dir(r.path), fmt.Sprintf(".%s.%d.tmp", filepath.Base(r.path), os.Getpid()))
	r.file, err = os.OpenFile(temporary, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if old, statErr := os.Stat(r.path); err == nil && statErr == nil {
		err = r.file.Chmod(old.Mode().Perm())
	}
	return cmp.Or(err, r.stream.Open(schema))
}

func (r *replacement) Close(failure error) error {
	if r.file == nil {
		return nil
	}
	if err := cmp.Or(failure, r.Flush(), r.file.Sync(), r.file.Close()); err != nil {
		return cmp.Or(err, os.Remove(r.file.Name()))
	}
	return os.Rename(r.file.Name(), r.path)
}

// appender adds to a file that is empty or has the same header.
type appender struct{ stream }

func (a *appender) Open(schema pipe.Schema) error {
	info, err := a.file.Stat()
	if err := cmp.Or(err, a.stream.Open(schema)); err != nil || info.Size() == 0 {
		return err
	}
	defer a.pending.Reset() // which holds the header
	header, last := make([]byte, a.pending.Len()), make([]byte, 1)
	_, headerErr := a.file.ReadAt(header, 0)
	_, lastErr := a.file.ReadAt(last, info.Size()-1)
	if headerErr != nil || lastErr != nil || !bytes.Equal(header, a.pending.Bytes()) || last[0] != '\n' {
		return fmt.Errorf("cannot add to %s: it has other columns, or ends in the middle of a row", a.file.Name())
	}
	return nil
}

func (a *appender) Close(error) error { return cmp.Or(a.Flush(), a.file.Sync(), a.file.Close()) }

// sharedSink lets the graphs of all stages write their faulty rows to one sink, which the program closes at the end.
type sharedSink struct {
	sink  pipe.Sink
	open  sync.Once
	mutex sync.Mutex
}

func (s *sharedSink) Open(schema pipe.Schema) (err error) {
	s.open.Do(func() { err = s.sink.Open(schema) })
	return err
}

func (s *sharedSink) Write(batch *pipe.Batch) error {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return cmp.Or(s.sink.Write(batch), s.sink.Flush())
}

func (*sharedSink) Mark(pipe.Mark) error { return nil }
func (*sharedSink) Flush() error         { return nil }
func (*sharedSink) Commit() error        { return nil }
func (*sharedSink) Close(error) error    { return nil }
