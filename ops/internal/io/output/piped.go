package output

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"orbpipe/formats"
	"orbpipe/ops/internal/io/shell"
	"orbpipe/ops/internal/io/spill"
	"orbpipe/pipe"
)

// AfterPipe suits a sink to the kind of stream that the run reads from a shell pipe, which shows only once that has
// begun. A sink that cannot take rows back gets them only when they count. A file keeps the results of earlier
// unattended runs.
func AfterPipe(sink pipe.Sink, kind func() shell.Kind, warn func(string)) pipe.Sink {
	return &afterPipe{inner: sink, kind: kind, warn: warn}
}

type afterPipe struct {
	inner  pipe.Sink
	kind   func() shell.Kind
	warn   func(string)
	schema *pipe.Schema

	rows  spill.Rows
	marks []heldMark

	written bool // inner has had rows
	keeping bool // inner is the one that keepEarlier chose
}

// heldMark is a mark that follows the held rows up to a position.
type heldMark struct {
	pipe.Mark
	after int64
}

func (a *afterPipe) Reopens() bool { return reopens(a.inner) }

func (a *afterPipe) WaitUntil(ctx context.Context) {
	if waiter, ok := a.inner.(pipe.Waiter); ok {
		waiter.WaitUntil(ctx)
	}
}

func (a *afterPipe) Screen(schema pipe.Schema) pipe.Screen { return screenOf(a.inner, schema) }

func (a *afterPipe) Open(schema pipe.Schema) error {
	if err := a.release(); err != nil {
		return err
	}
	a.schema = &schema
	if chosen, err := a.keepEarlier(); chosen || err != nil {
		return err
	}
	return a.inner.Open(schema)
}

// keepEarlier replaces the sink of a file, if the stream is unattended, by an open one that loses no rows. The source
// has recorded its files as done, so it is too late to refuse.
func (a *afterPipe) keepEarlier() (chosen bool, err error) {
	if a.keeping || a.written || a.schema == nil || a.kind() < shell.Unattended {
		return false, nil
	}
	var path string
	var options formats.WriteOptions
	switch sink := a.inner.(type) {
	case *file:
		path, options = sink.path, sink.options
		sink.discard()
		if sink.keeps = true; sink.messageFiles() != nil {
			a.keeping = true
			return true, sink.Open(*a.schema)
		}
	case *appender:
		path, options = sink.path, sink.options
	default:
		return false, nil
	}
	a.keeping = true
	for number := 1; ; number++ {
		name := numbered(path, number)
		var fits bool
		if a.inner, fits, err = openKeeping(name, options, *a.schema); fits || err != nil {
			if number > 1 {
				a.warn(fmt.Sprintf("this run's rows cannot be added to %s, so any go to %s", path, name))
			}
			return true, err
		}
	}
}

// openKeeping opens a sink that adds to a file, or makes a new one. It does not fit a file that cannot take the rows.
func openKeeping(path string, options formats.WriteOptions, schema pipe.Schema) (_ pipe.Sink, fits bool, err error) {
	if formats.CheckAppender(path, options) != nil {
		sink := &file{path: path, options: options}
		if _, err := os.Stat(path); err == nil {
			return sink, false, nil
		}
		return sink, true, sink.Open(schema)
	}
	sink := &appender{path: path, options: options}
	if err = sink.Open(schema); errors.Is(err, errOtherHeader) || isDataError(err) {
		return sink, false, nil
	}
	return sink, sink.mapping.screen == nil, err
}

// numbered gives all.csv.gz for 1, all.2.csv.gz for 2, and so on.
func numbered(path string, number int) string {
	if number == 1 {
		return path
	}
	folder, name := filepath.Split(path)
	end := len(name)
	if dot := strings.IndexByte(name[1:], '.'); dot >= 0 {
		end = 1 + dot
	}
	return folder + name[:end] + "." + strconv.Itoa(number) + name[end:]
}

// holds tells whether the rows that come do not count yet.
func (a *afterPipe) holds() bool {
	switch a.inner.(type) {
	case *Stream, *device: // the next reader is told of a failure
		return false
	case *file:
		return a.kind() == shell.UnattendedInputs
	default:
		return a.kind() == shell.UnattendedInputs || a.kind() == shell.Batch
	}
}

func (a *afterPipe) Write(batch *pipe.Batch) error {
	if _, err := a.keepEarlier(); err != nil {
		return err
	}
	if a.holds() {
		return a.rows.Add(batch)
	}
	if err := a.release(); err != nil {
		return err
	}
	return a.write(batch)
}

func (a *afterPipe) write(batch *pipe.Batch) error {
	a.written = a.written || batch.Len() > 0
	return a.inner.Write(batch)
}

func (a *afterPipe) Mark(mark pipe.Mark) error {
	a.marks = append(a.marks, heldMark{mark, a.rows.End()})
	if a.holds() && (a.kind() == shell.Batch || mark.Quiet) {
		return nil
	}
	return a.release()
}

// release passes on all that is held.
func (a *afterPipe) release() error {
	marks, from := a.marks, int64(0)
	a.marks = a.marks[:0]
	defer a.rows.Reset()
	for _, mark := range marks {
		if err := a.passRows(from, mark.after); err != nil {
			return err
		}
		if err := a.inner.Mark(mark.Mark); err != nil {
			return err
		}
		from = mark.after
	}
	return a.passRows(from, a.rows.End())
}

func (a *afterPipe) passRows(from, to int64) error {
	if from == to {
		return nil
	}
	return eachBatch(a.rows.Section(from, to), a.write)
}

func eachBatch(held *spill.Section, take func(*pipe.Batch) error) error {
	for batch := new(pipe.Batch); ; batch.Reset() {
		if err := held.Next(batch); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		if err := take(batch); err != nil {
			return err
		}
	}
}

func (a *afterPipe) Flush() error {
	if !a.holds() {
		if err := a.release(); err != nil {
			return err
		}
	} else if a.kind() == shell.Batch {
		return nil
	}
	return a.inner.Flush()
}

// Idle also passes on the rows of a stream that has proved a feed by pausing.
func (a *afterPipe) Idle(silence time.Duration) error {
	if a.holds() && a.kind() == shell.Batch {
		return nil
	}
	if a.rows.End() > 0 || len(a.marks) > 0 {
		if err := a.Flush(); err != nil {
			return err
		}
	}
	if sink, ok := a.inner.(pipe.IdleSink); ok {
		return sink.Idle(silence)
	}
	return nil
}

func (a *afterPipe) Commit() error {
	if _, err := a.keepEarlier(); err != nil {
		return err
	}
	if err := a.release(); err != nil {
		return err
	}
	return a.inner.Commit()
}

// Close keeps, after a failure, the rows of an unattended stream that already count, since no run gives them again.
func (a *afterPipe) Close(failure error) error {
	a.rows.Reset()
	if a.kind() < shell.Unattended {
		return a.inner.Close(failure)
	}
	switch sink := a.inner.(type) {
	case *file:
		if a.keeping && !a.written {
			sink.discard()
		} else if a.keeping {
			failure = nil
		}
	case *appender, *Stream:
		if failure != nil && a.written {
			return errors.Join(sink.Commit(), sink.Close(failure))
		}
	}
	return a.inner.Close(failure)
}
