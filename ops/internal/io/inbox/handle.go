package inbox

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"orbpipe/ops/internal/io/input"
	"orbpipe/pipe"
)

// Files are committed in groups, since each commit waits for the disk several times.
const (
	groupFiles = 256
	groupBytes = 256 << 20
	groupTime  = time.Second
)

const maxReasonLength = 1000

// errEmpty makes writers drop an input that has not even a header. The file still counts as done.
var errEmpty = errors.New("the file is empty")

// handled is a file that has been passed to the graph.
type handled struct {
	step
	partial bool // the file has grown since the step was planned
	stopped bool // the run was stopped while it was read
	input   *pipe.Input
	times   input.LiveClock
	horizon input.Horizon
}

// handleDue handles the files that are ready.
func (r *run) handleDue(ctx context.Context, now time.Time) error {
	due, first := r.due(now), r.state.planned() == 0
	r.progress = input.NewProgress(r.Host, int64(len(due)), false)
	defer r.progress.Clear()
	for i := 0; i < len(due) && ctx.Err() == nil; {
		r.progress.Set(int64(i))
		if err := r.saveTicks(); err != nil {
			return err
		}
		for size := int64(0); i < len(due) && len(r.state.steps) < groupFiles && size < groupBytes; i++ {
			size += r.plan(due[i], first)
		}
		if err := r.state.save(); err != nil {
			return err
		}
		if err := r.handleSteps(ctx, false); err != nil {
			return err
		}
	}
	return nil
}

// handleSteps handles the files that are planned. Those that a stop leaves stay planned.
func (r *run) handleSteps(ctx context.Context, resumed bool) error {
	began := time.Now()
	for _, next := range slices.Clone(r.state.steps) {
		if ctx.Err() != nil {
			break
		}
		if err := r.handle(ctx, next, resumed); err != nil {
			return err
		}
		if time.Since(began) >= groupTime {
			if err := r.commit(); err != nil {
				return err
			}
			began = time.Now()
		}
	}
	return r.commit()
}

func (r *run) handle(ctx context.Context, next step, resumed bool) error {
	h := handled{step: next, horizon: r.horizon}
	if last := len(r.group) - 1; last >= 0 {
		h.horizon = r.group[last].horizon
	}
	before := h.horizon
	h.input = &pipe.Input{Name: r.inputName(next), ID: next.id, Failure: input.ErrWithdrawn}
	info, err := os.Stat(r.path(next.name))
	if err == nil && resumed && versionOf(info) != next.version {
		// Writers may have this input already, so the same bytes must make it again. Any others make the next.
		h.partial, _ = next.content.starts(r.path(next.name))
	}
	if !errors.Is(err, fs.ErrNotExist) && (h.partial || !r.recheckChanged(next.name, next.version)) {
		if err := r.pass(ctx, &h, before); err != nil {
			return err
		}
	}
	if !h.stopped {
		r.group = append(r.group, h)
	}
	return nil
}

// pass sends a file and its end.
func (r *run) pass(ctx context.Context, h *handled, before input.Horizon) error {
	failure := pipe.Guard(func() error { return r.read(ctx, h) })
	var usage *pipe.UsageError
	var system syscall.Errno
	h.stopped = errors.Is(failure, context.Canceled)
	switch {
	case errors.As(failure, &usage):
		return failure
	case !h.partial && r.recheckChanged(h.name, h.version) || errors.Is(failure, fs.ErrNotExist) || h.stopped:
	case errors.As(failure, &system):
		r.postpone(failure)
	default:
		h.input.Failure = failure
	}
	if h.input.Failure != nil {
		h.horizon = before
	}
	return r.feed.Mark(pipe.Mark{Kind: pipe.EndMark, Input: h.input})
}

// inputName gives what a file has gained a name of its own, unless its output is made again from the whole.
func (r *run) inputName(next step) string {
	if next.old.length > 0 && !r.replacesOutputs() {
		return input.NameInFolder(beforeExtension(next.alias, "+"+strconv.FormatInt(next.old.length, 10)))
	}
	return input.NameInFolder(next.alias)
}

// commit makes the writers put the group's results on the disk, then records its files as handled together with what
// the graph remembers, and then moves them. In this order no crash loses a file.
func (r *run) commit() error {
	if len(r.group) == 0 {
		return r.moveFinished()
	}
	changes, err := r.feed.Checkpoint()
	if err != nil {
		return err
	}
	for _, h := range r.group {
		r.recordFile(h)
	}
	finished := r.group[len(r.group)-1].number
	r.group = nil
	if err := r.save(finished, position{}, changes); err != nil {
		return err
	}
	return r.moveFinished()
}

func (r *run) recordFile(h handled) {
	path, e := r.path(h.name), entry{outcome: done, version: h.version, read: h.old}
	if h.alias != h.name {
		e.alias = h.alias
	}
	switch failure := h.input.Failure; {
	case errors.Is(failure, input.ErrWithdrawn):
		return
	case errors.Is(failure, errEmpty):
		r.feed.Log().Info("empty", "file", path)
	case failure == nil:
		r.feed.Log().Info("done", "file", path)
		r.clock.Adopt(h.times)
		e.read, r.horizon.Latest = h.content, max(r.horizon.Latest, h.times.Latest())
	case r.recheckChanged(h.name, h.version):
		return // the failure may be due to a file that was still being written
	default:
		e.outcome, e.reason = failed, fmt.Sprintf("%.*s", maxReasonLength, failure.Error())
		r.progress.Clear()
		r.feed.Log().Warn(setAsideMessage(path, e.reason))
		r.feed.SetAside()
	}
	r.finish(h.name, e)
}

// finish records a file, and has it moved.
func (r *run) finish(name string, e entry) {
	r.state.set(name, e)
	if r.destination(name, e) != "" {
		r.toMove = append(r.toMove, name)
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
