// Package inbox holds the sources that go on where their last run stopped: a folder in which files keep arriving, and a
// followed file. They hand each input to the graph once, and record it as done only after every writer has committed.
package inbox

import (
	"context"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"orbpipe/formats"
	"orbpipe/ops/internal/io/input"
	"orbpipe/ops/internal/io/output"
	"orbpipe/pipe"
)

// Source reads what is new in a folder.
type Source struct {
	Path string
	input.Selection
	Options formats.ReadOptions
	Sort    bool
	Keeping
	// Done and Failed are paths, which may be empty. So may State.
	Done, Failed   string
	Watch          bool
	Settle, Rescan time.Duration
}

// Traits implements pipe.Source.
func (s *Source) Traits() pipe.Traits {
	return pipe.Traits{Live: s.Watch, Stoppable: true, Acknowledges: true, Resumes: true}
}

// run is the state of a running Source.
type run struct {
	Source
	session
	folder *input.Folder

	waiting  map[string]candidate
	group    []handled // passed to the graph, and not yet committed
	toMove   []string
	swept    string // the last folder on another disk that was cleared of unfinished copies
	copied   bool   // the folder is not the one recorded, so its files have other inodes
	progress *input.Progress
	onFolder func(path string)
}

// candidate is a file that is new or has changed.
type candidate struct {
	version version
	due     time.Time // when it will have been still for long enough
}

// Run implements pipe.Source.
func (s *Source) Run(ctx context.Context, feed *pipe.Feed) error {
	given := func(paths ...string) []string {
		return slices.DeleteFunc(paths, func(path string) bool { return path == "" })
	}
	folder, err := input.NewFolder(s.Path, s.Selection, append(given(s.State, s.Done, s.Failed), s.Host.Written()...))
	if err != nil {
		return err
	}
	root, err := statReadable(s.Path)
	if err != nil {
		return err
	}
	r := &run{Source: *s, folder: folder, waiting: map[string]candidate{}}
	r.feed, r.chain, r.clock.Delay = feed, s.Host.Outline(), s.Settle
	lock, err := r.lockState(ctx)
	if lock == nil {
		return err
	}
	defer func() { _ = lock.Close() }() // the end of the process unlocks it too
	defer r.close()
	if err := r.open(r.Keeping, folder.Real, output.Inode(root), r.chain.Remembers); err != nil {
		return err
	}
	for _, destination := range given(s.Done, s.Failed) {
		if err := output.MakeFolder(destination); err != nil {
			return err
		}
	}
	if err := r.work(ctx); err != nil {
		return err
	}
	return r.state.saveAndCompact()
}

// work first repeats what the last run has left unfinished.
func (r *run) work(ctx context.Context) error {
	drained, err := r.resumeTime()
	if err == nil {
		err = r.handleSteps(ctx, true)
	}
	switch {
	case err != nil || ctx.Err() != nil:
		return err
	case drained:
		if err := r.scan(true); err != nil || !r.Watch && len(r.waiting) == 0 {
			return err
		}
		return errOnlyDrained
	case r.Watch:
		return r.watch(ctx)
	}
	if err := r.once(ctx); err != nil || !r.Drain || ctx.Err() != nil {
		return err
	}
	if len(r.waiting) > 0 {
		return fmt.Errorf("nothing is drained, since %s is still being written",
			r.path(slices.Min(slices.Collect(maps.Keys(r.waiting)))))
	}
	return r.drain()
}

// path gives the place of a file that the state names.
func (r *run) path(name string) string {
	if strings.HasPrefix(name, inDone) {
		return filepath.Join(r.Done, name)
	}
	return r.folder.Join(name)
}

// statReadable is os.Stat that also fails for a folder which cannot be listed.
func statReadable(path string) (fs.FileInfo, error) {
	folder, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = folder.Close() }() // it was only read
	return folder.Stat()
}

// once handles the files that are there now. It waits for fresh ones to settle, and leaves those that change meanwhile
// to the next run.
func (r *run) once(ctx context.Context) error {
	if err := r.scan(true); err != nil {
		return err
	}
	var last time.Time
	for _, c := range r.waiting {
		if c.due.After(last) {
			last = c.due
		}
	}
	if !r.chain.Remembers { // otherwise the order matters
		if err := r.handleDue(ctx, time.Now()); err != nil {
			return err
		}
	}
	select {
	case <-ctx.Done():
		return nil
	case <-time.After(time.Until(last)):
		return r.handleDue(ctx, last)
	}
}

// scan looks at every file, and forgets those that are gone.
func (r *run) scan(first bool) error {
	seen := make(map[string]bool, len(r.state.files))
	root, err := os.Stat(r.Path)
	r.copied = err == nil && output.Inode(root) != r.state.inode
	r.folder.Scan(".", r.visitor(func(name string, info fs.FileInfo) {
		seen[name] = true
		r.consider(name, info, first)
	}))
	// A share that is not mounted looks like another, empty folder. Its files are not gone.
	if err == nil && (len(seen) > 0 || !r.copied) {
		r.forgetGone(seen, first)
		r.state.inode, r.state.stale, r.copied = output.Inode(root), r.state.stale || r.copied, false
	}
	if err := r.state.saveAndCompact(); err != nil {
		return err
	}
	return r.moveFinished()
}

func (r *run) visitor(file func(string, fs.FileInfo)) input.Visitor {
	return input.Visitor{Folder: r.onFolder, File: file, Fault: r.postpone}
}

// postpone warns of a fault that does not lie in a file's content, so that a later try may succeed.
func (r *run) postpone(err error) {
	r.progress.Clear()
	r.feed.Warn(fmt.Sprintf("%v; it will be tried again", err))
	r.feed.SetAside()
}

// consider starts the settling time of a file that is new or has changed. The wait counts from the file's own
// modification time only at the start of a run, since a file server's clock may be wrong.
func (r *run) consider(name string, info fs.FileInfo, trustTime bool) {
	now := versionOf(info)
	if r.isKnown(name, now) {
		delete(r.waiting, name)
		if r.destination(name, r.state.files[name]) != "" {
			r.toMove = append(r.toMove, name)
		}
		return
	}
	if c, ok := r.waiting[name]; ok && c.version == now || input.IsOwnOutput(info) {
		return
	}
	since := time.Now()
	if age := since.Sub(info.ModTime()); trustTime && age > 0 {
		since = since.Add(-min(age, r.Settle))
	}
	r.waiting[name] = candidate{now, since.Add(r.Settle)}
}

// isKnown tells whether a version of a file has been handled, and brings its entry up to date.
func (r *run) isKnown(name string, now version) bool {
	known, ok := r.state.files[name]
	switch aside := r.state.aside[name]; {
	case !ok && aside.read.length > 0 && r.Failed != "" && isGone(filepath.Join(r.Failed, name)):
		// It has been moved back, and its start was good.
		r.state.set(name, entry{outcome: failed, read: aside.read, alias: aside.alias})
	case !ok || known.version == now:
		return ok
	case known.version.like(now) && (known.version.inode == 0 || r.copied):
		if known.version = now; known.outcome == done && known.read.length == 0 {
			known.read, _ = contentOf(r.path(name), now.size) // without it, a change counts as a new file
		}
		r.state.set(name, known)
		return true
	case r.destination(name, known) != "" && known.version.inode != now.inode && known.outcome == done:
		// A crash came between moving a file and recording that, and this is the next of that name.
		r.state.set(name, entry{outcome: gone})
	}
	return false
}

// forgetGone drops the entries of files that have left. It also looks at those in --done, whose writers may go on.
func (r *run) forgetGone(seen map[string]bool, first bool) {
	for name, known := range r.state.files {
		if seen[name] {
			continue
		}
		// Another --glob, or a sub-folder that cannot be read, may hide a file that is still there.
		forget := isGone(r.path(name))
		if strings.HasPrefix(name, inDone) {
			info, err := os.Stat(r.path(name))
			forget = err != nil || r.Done == "" ||
				versionOf(info).like(known.version) && time.Since(changeTime(r.path(name))) > watchedInDone
			if !forget {
				r.consider(name, info, first)
			}
		}
		if forget {
			r.state.set(name, entry{outcome: gone})
		}
	}
	for name := range r.state.aside {
		if r.Failed == "" || isGone(filepath.Join(r.Failed, name)) {
			delete(r.state.aside, name)
		}
	}
}
