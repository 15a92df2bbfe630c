package inbox

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"orbpipe/ops/internal/io/input"
	"orbpipe/pipe"
)

// Files are committed in groups, since each commit waits for the disk several times.
const (
	groupFiles = 256
	groupTime  = time.Second
)

const maxReasonLength = 1000

// errEmpty makes writers drop an input that has not even a header. The file still counts as done.
var errEmpty = errors.New("the file is empty")

// handled is a file that has been passed to the graph.
type handled struct {
	name    string
	version version
	input   *pipe.Input
	times   input.LiveClock
}

// handleDue handles, in the order of their names, the files that have been still for long enough.
func (r *run) handleDue(ctx context.Context, now time.Time) error {
	var due []string
	for name, c := range r.waiting {
		if !c.due.After(now) {
			due = append(due, name)
		}
	}
	slices.Sort(due)
	r.progress = input.NewProgress(r.Host, int64(len(due)), false)
	defer r.progress.Clear()
	began := time.Now()
	for i, name := range due {
		if ctx.Err() != nil {
			break
		}
		r.progress.Set(int64(i))
		if err := r.handle(ctx, name); err != nil {
			return err
		}
		if len(r.group) >= groupFiles || time.Since(began) >= groupTime {
			if err := r.commit(); err != nil {
				return err
			}
			began = time.Now()
		}
	}
	return r.commit()
}

func (r *run) handle(ctx context.Context, name string) error {
	h := handled{name: name, version: r.waiting[name].version}
	delete(r.waiting, name)
	changed := r.recheckChanged(h)
	if changed || isGone(r.folder.Join(name)) {
		return nil
	}
	id := sha256.Sum256(fmt.Appendf(nil, "%s %d %d %s", r.state.id, h.version.size, h.version.modified, name))
	h.input = &pipe.Input{Name: input.NameInFolder(name), ID: fmt.Sprintf("%x", id[:16])}
	h.input.Failure = pipe.Guard(func() error { return r.read(ctx, &h) })
	var usage *pipe.UsageError
	var system syscall.Errno
	switch failure := h.input.Failure; {
	case errors.As(failure, &usage):
		return failure
	case r.recheckChanged(h) || errors.Is(failure, fs.ErrNotExist) || errors.Is(failure, context.Canceled):
		h.input.Failure = input.ErrWithdrawn
	case errors.As(failure, &system):
		r.postpone(failure)
		h.input.Failure = input.ErrWithdrawn
	}
	r.group = append(r.group, h)
	return r.feed.Mark(pipe.Mark{Kind: pipe.EndMark, Input: h.input})
}

// recheckChanged tells whether a file differs from the version that was read. A watcher then waits for it again. A file
// that has vanished has not changed, since what was read of it is all there will be.
func (r *run) recheckChanged(h handled) bool {
	info, err := os.Stat(r.folder.Join(h.name))
	if err != nil || versionOf(info) == h.version {
		return false
	}
	r.feed.Log().Info("still changing", "file", r.folder.Join(h.name))
	if r.Watch && info.Mode().IsRegular() {
		r.consider(h.name, info, false)
	}
	return true
}

func isGone(path string) bool {
	_, err := os.Stat(path)
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)
}

// read sends a file's tuples. A file is one input whatever it holds, so its own marks are left out.
func (r *run) read(ctx context.Context, h *handled) error {
	file, err := input.Open(r.folder.Join(h.name), input.FeedOrigin(r.feed, r.Options))
	if errors.Is(err, io.EOF) {
		return errEmpty
	} else if err != nil {
		return err
	}
	defer file.Close()
	if err := r.feed.Open(file.Schema(), pipe.Place{File: file.Name}); err != nil {
		return err
	}
	reader := input.Observe(file, func(batch *pipe.Batch) error { return errors.Join(h.times.Arrive(batch), ctx.Err()) })
	if r.Sort {
		sorter := input.NewSorter(file.Schema(), r.feed.Reject)
		defer sorter.Close()
		if err := sorter.Add(reader); err != nil {
			return err
		}
		reader = input.Observe(sorter.Sorted(), func(*pipe.Batch) error { return ctx.Err() })
	}
	return input.Copy(r.feed, reader, input.SkipMark)
}

// commit makes the writers put the group's results on the disk, then records its files as handled, and then moves them.
// In this order no crash loses a file.
func (r *run) commit() error {
	if len(r.group) == 0 {
		return nil
	}
	if err := r.feed.Commit(); err != nil {
		return err
	}
	for _, h := range r.group {
		r.record(h)
	}
	r.group = nil
	if err := r.state.save(); err != nil {
		return err
	}
	return r.moveFinished()
}

func (r *run) record(h handled) {
	path, e := r.folder.Join(h.name), entry{outcome: done, version: h.version}
	switch failure := h.input.Failure; {
	case errors.Is(failure, input.ErrWithdrawn):
		return
	case errors.Is(failure, errEmpty):
		r.feed.Log().Info("empty", "file", path)
	case failure == nil:
		r.feed.Log().Info("done", "file", path)
		r.clock.Adopt(h.times)
	case r.recheckChanged(h):
		return // the failure may be due to a file that was still being written
	default:
		e.outcome, e.reason = failed, fmt.Sprintf("%.*s", maxReasonLength, failure.Error())
		r.progress.Clear()
		r.feed.Log().Warn(setAsideMessage(path, e.reason))
		r.feed.SetAside()
	}
	r.state.set(h.name, e)
	if r.destination(e) != "" {
		r.toMove = append(r.toMove, h.name)
	}
}

// setAsideMessage words the warning about a bad file. It adds the path unless the reason names the file already.
func setAsideMessage(path, reason string) string {
	first, _, _ := strings.Cut(reason, "\n")
	message := first + "; the file is set aside" + reason[len(first):]
	if !strings.Contains(first, filepath.Base(path)+":") {
		message = path + ": " + message
	}
	return message
}
