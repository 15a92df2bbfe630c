// Package input reads files and standard input into a graph.
package input

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"orbpipe/formats"
	"orbpipe/ops/internal/io/shell"
	"orbpipe/pipe"
)

// Stdin is the file name that stands for standard input.
const Stdin = "-"

const stdinName = "(standard input)"

// File is an open input whose header has been read.
type File struct {
	formats.Reader
	Name string
	file *os.File
}

// Open reads the header of a file. It gives io.EOF if the file is empty. It fills in the origin's Name and Live.
func Open(path string, origin formats.Origin) (*File, error) { return open(path, origin, nil) }

// open also tells a host, unless that is nil, the kind of a pipe.
func open(path string, origin formats.Origin, host Host) (*File, error) {
	f := &File{Name: stdinName, file: os.Stdin}
	var err error
	if path != Stdin {
		if f.file, err = os.Open(path); err != nil {
			return nil, plainError(path, err)
		}
		f.Name = path
	}
	info, err := f.file.Stat()
	switch {
	case err != nil:
		err = plainError(f.Name, err)
	case info.IsDir():
		err = fmt.Errorf("%s is a folder, not a file", f.Name)
	default:
		origin.Name, origin.Live = f.Name, !info.Mode().IsRegular()
		f.Reader, err = formats.NewReader(Bytes(f.file, host), origin)
	}
	if err != nil {
		f.Close()
		return nil, err
	}
	return f, nil
}

// Bytes reads a file. If that is a pipe, it fails where the writer did not finish, and tells the host, which may be nil,
// the kind of stream.
func Bytes(file *os.File, host Host) io.Reader {
	if host == nil {
		return shell.NewReader(file, nil)
	}
	return shell.NewReader(file, host.Heard)
}

// Close closes the file, unless it is standard input.
func (f *File) Close() {
	if f.file != os.Stdin {
		_ = f.file.Close() // it was only read
	}
}

// position gives how many bytes have been taken from the file, where that can be told.
func (f *File) position() int64 {
	offset, _ := f.file.Seek(0, io.SeekCurrent)
	return offset
}

// plainError leaves out the name of the system call.
func plainError(path string, err error) error {
	if pathError, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathError.Err
	}
	return fmt.Errorf("%s: %w", path, err)
}

// isLive tells whether a file can go quiet, and cannot be read twice.
func isLive(path string) bool {
	info, err := os.Stat(path)
	if path == Stdin {
		info, err = os.Stdin.Stat()
	}
	return err == nil && !info.Mode().IsRegular() && !info.IsDir()
}

// FeedOrigin is the origin of an input whose faults and warnings go to a feed.
func FeedOrigin(feed *pipe.Feed, options formats.ReadOptions) formats.Origin {
	return formats.Origin{Options: options, Reject: feed.Reject, Warn: feed.Warn}
}

// Copy sends a reader's tuples to the feed, and its marks to onMark.
func Copy(feed *pipe.Feed, reader formats.Reader, onMark func(pipe.Mark) error) error {
	for {
		batch := feed.Batch()
		mark, readErr := reader.Read(batch)
		if err := feed.Send(batch); err != nil {
			return err
		}
		if errors.Is(readErr, io.EOF) {
			return nil
		} else if readErr != nil {
			return readErr
		}
		if mark.Kind != pipe.NoMark {
			if err := onMark(mark); err != nil {
				return err
			}
		}
	}
}

// SkipMark is for Copy, where the marks within an input mean nothing.
func SkipMark(pipe.Mark) error { return nil }

// Observe shows each batch that a reader fills to a function, whose error ends the reading.
func Observe(reader formats.Reader, see func(*pipe.Batch) error) formats.Reader {
	return readerFunc{reader.Schema(), func(batch *pipe.Batch) (pipe.Mark, error) {
		mark, err := reader.Read(batch)
		return mark, cmp.Or(see(batch), err)
	}}
}

// Filter gives the tuples of a reader that keep accepts. An error from keep ends the reading.
func Filter(reader formats.Reader, keep func(pipe.Row, pipe.Stamp) (bool, error)) formats.Reader {
	var read pipe.Batch
	return readerFunc{reader.Schema(), func(batch *pipe.Batch) (pipe.Mark, error) {
		read.Reset()
		mark, readErr := reader.Read(&read)
		first := 0
		for i := range read.Len() {
			if kept, err := keep(read.Row(i), read.Stamp(i)); err != nil {
				return pipe.Mark{}, err
			} else if !kept {
				batch.AppendRows(&read, first, i)
				first = i + 1
			}
		}
		batch.AppendRows(&read, first, read.Len())
		return mark, readErr
	}}
}

// readerFunc makes a formats.Reader of a function.
type readerFunc struct {
	schema pipe.Schema
	read   func(*pipe.Batch) (pipe.Mark, error)
}

func (r readerFunc) Schema() pipe.Schema                       { return r.schema }
func (r readerFunc) Read(batch *pipe.Batch) (pipe.Mark, error) { return r.read(batch) }

// EachRow reads a whole file outside a graph. It calls open with
// the schema, unless the file is empty, and then each with every tuple.
func EachRow(path string, origin formats.Origin,
	open func(pipe.Schema) error, each func(pipe.Row, pipe.Stamp) error) error {
	file, err := Open(path, origin)
	if errors.Is(err, io.EOF) {
		return nil
	} else if err != nil {
		return err
	}
	defer file.Close()
	if err := open(file.Schema()); err != nil {
		return &pipe.DataError{Place: pipe.Place{File: file.Name}, Cause: err}
	}
	return EachBatch(file, func(batch *pipe.Batch) error {
		for i := range batch.Len() {
			if err := each(batch.Row(i), batch.Stamp(i)); err != nil {
				return err
			}
		}
		return nil
	})
}

// EachBatch reads to the end, without marks. It uses one batch again and again.
func EachBatch(reader formats.Reader, take func(*pipe.Batch) error) error {
	var batch pipe.Batch
	for {
		batch.Reset()
		_, readErr := reader.Read(&batch)
		if err := take(&batch); err != nil || errors.Is(readErr, io.EOF) {
			return err
		}
		if readErr != nil {
			return readErr
		}
	}
}
