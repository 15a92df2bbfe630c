package output

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"orbpipe/formats"
	"orbpipe/pipe"
)

// NewFile gives a sink that replaces a file once the run has succeeded, and leaves it alone if the
// run fails or its input has not even a header. A device or a named pipe is written as it goes, and
// "" and "-" are standard output. A folder gets a file for each CCSDS message.
func NewFile(path string, options formats.WriteOptions) (pipe.Sink, error) {
	if messages, _ := formats.WritesMessages("", options); messages && isFolder(path) {
		return &file{path: path, options: options, isFolder: true}, nil
	}
	if stream, err := streamOrCheck(path, options); stream != nil || err != nil {
		return stream, err
	}
	return &file{path: path, options: options}, nil
}

// NewSideFile is NewFile for the file of a flag. It replaces only what the flag could have written.
func NewSideFile(flag, path string, options formats.WriteOptions) (pipe.Sink, error) {
	if stream, err := streamOrCheck(path, options); stream != nil || err != nil {
		return stream, err
	}
	return &file{path: path, options: options, flag: flag}, nil
}

// CheckSideFile refuses to replace a file that lacks any of the columns that a flag writes. It is most likely an
// input, which a glob or a forgotten name has put after the flag.
func CheckSideFile(flag, path string, columns ...string) error {
	has, holdsData := Columns(path)
	if holdsData && slices.ContainsFunc(columns, func(name string) bool { return !slices.Contains(has, name) }) {
		return pipe.Usagef("%s would replace %s, which holds other data; name another file, or remove it", flag, path)
	}
	return nil
}

// Columns gives the columns of a regular file, or none if it cannot be read as a table.
func Columns(path string) (names []string, holdsData bool) {
	if IsStream(path) {
		return nil, false
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, false
	}
	defer func() { _ = file.Close() }() // it was only read
	reader, err := formats.NewReader(file, formats.Origin{Name: path})
	if err != nil {
		return nil, !errors.Is(err, io.EOF)
	}
	return reader.Schema().Names(), true
}

// IsStandard tells whether a path stands for standard output.
func IsStandard(path string) bool { return path == "" || path == "-" || path == "/dev/stdout" }

// IsStream tells whether a path is written as it goes, and so holds no earlier results.
func IsStream(path string) bool {
	info, err := os.Stat(path)
	return IsStandard(path) || path == "/dev/stderr" || err == nil && !info.IsDir() && !info.Mode().IsRegular()
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return !IsStandard(path) && err == nil && info.IsDir() || strings.HasSuffix(path, "/")
}

// streamOrCheck gives a sink if the path is a stream, an error if no file can be written there, and otherwise two nils.
func streamOrCheck(path string, options formats.WriteOptions) (pipe.Sink, error) {
	if err := formats.CheckWriter(path, options); err != nil {
		return nil, err
	}
	switch {
	case IsStandard(path):
		return NewStream(os.Stdout, options), nil
	case path == "/dev/stderr":
		return NewStream(os.Stderr, options), nil
	case IsStream(path):
		return &device{Stream: Stream{options: options}, path: path}, nil
	case isFolder(path):
		return nil, pipe.Usagef("%s is a folder, not a file; sink writes a folder with --dir, "+
			"or with the --format of an OPM, OEM, OMM or CDM", path)
	}
	if _, err := os.Stat(filepath.Dir(path)); errors.Is(err, os.ErrNotExist) {
		return nil, fmt.Errorf("cannot write %s: there is no folder %s", path, filepath.Dir(path))
	}
	return nil, nil
}

// pending is an output that appears only when it is published.
type pending interface {
	io.Writer
	Sync() error
	Publish() error
	Discard()
}

type file struct {
	path     string
	options  formats.WriteOptions
	flag     string // that names it, if it is a side file
	isFolder bool   // of messages
	keeps    bool   // earlier results must stay
	atomic   pending
	writer   formats.Writer
}

func (f *file) Open(schema pipe.Schema) (err error) {
	f.discard() // the format refused the columns of an earlier input
	// A format with a screen has columns of its own.
	if f.flag != "" && f.Screen(schema) == nil {
		if err := CheckSideFile(f.flag, f.path, schema.Names()...); err != nil {
			return err
		}
	}
	options := f.options
	if messages := f.messageFiles(); messages != nil {
		Sweep(messages.folder)
		f.atomic, options.EndFile = messages, messages.endFile
	} else {
		Sweep(filepath.Dir(followLinks(f.path)))
		atomic, err := CreateAtomic(f.path)
		if err != nil {
			return err
		}
		f.atomic = atomic
	}
	f.writer, err = formats.NewWriter(f.atomic, f.path, schema, options)
	return WriteError(f.path, err)
}

// messageFiles gives the output of a sink that writes a file for each message, and nil for any other. A sink that keeps
// results does so where one file cannot hold them, since it is too late to refuse.
func (f *file) messageFiles() *messageFiles {
	m := &messageFiles{keeps: f.keeps, note: f.options.Note}
	switch _, oneInFile := formats.WritesMessages(f.path, f.options); {
	case f.isFolder:
		m.folder, m.approaches = f.path, formats.WritesApproaches(f.options)
		m.extension, _ = formats.Extension(f.options) // NewFile has found the format
		m.name = func(object string, n int) string { return inSeries(safeName(object), n, m.extension) }
	case f.keeps && oneInFile:
		m.folder = filepath.Dir(f.path)
		m.name = func(_ string, n int) string { return numbered(filepath.Base(f.path), n) }
	default:
		return nil
	}
	return m
}

func (f *file) discard() {
	if f.atomic != nil {
		f.atomic.Discard()
		f.atomic, f.writer = nil, nil
	}
}

func (f *file) Write(batch *pipe.Batch) error { return WriteError(f.path, f.writer.Write(batch)) }
func (*file) Mark(pipe.Mark) error            { return nil }
func (*file) Flush() error                    { return nil }

// Commit syncs the file, so that a full disk shows before any of the run's files is replaced.
func (f *file) Commit() error {
	if f.writer == nil {
		return nil
	}
	return f.atomic.Sync()
}

func (f *file) Close(failure error) error {
	if f.atomic == nil {
		return nil
	}
	defer f.atomic.Discard()
	if failure != nil || f.writer == nil {
		return nil
	}
	if err := f.writer.Close(); err != nil {
		return WriteError(f.path, err)
	}
	return f.atomic.Publish()
}

// device is a Stream that opens its target only when there is something to write.
type device struct {
	Stream
	path    string
	waiting context.Context
}

func (d *device) WaitUntil(ctx context.Context) { d.waiting = ctx }

func (d *device) Open(schema pipe.Schema) error {
	to, err := os.OpenFile(d.path, os.O_WRONLY, 0)
	if err != nil {
		return WriteError(d.path, err)
	}
	d.to, d.buffer.to = to, to
	if d.waiting != nil {
		d.Stream.WaitUntil(d.waiting)
	}
	return d.Stream.Open(schema)
}

func (d *device) Close(failure error) error {
	if d.to == nil {
		return nil
	}
	return errors.Join(d.Stream.Close(failure), d.to.Close())
}
