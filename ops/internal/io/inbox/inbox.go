// Package inbox is the source of a folder in which files keep arriving. It hands each file to the
// graph once, and records it as done only after every writer has committed.
package inbox

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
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
	// State, Done and Failed are paths, each of which may be empty.
	State, Done, Failed string
	Watch               bool
	Settle, Rescan      time.Duration
	Host                input.Host
}

// Traits implements pipe.Source.
func (s *Source) Traits() pipe.Traits {
	return pipe.Traits{Live: s.Watch, Stoppable: true, Acknowledges: true}
}

// run is the state of a running Source.
type run struct {
	*Source
	feed   *pipe.Feed
	folder *input.Folder
	state  *state
	clock  input.LiveClock

	waiting  map[string]candidate
	group    []handled // passed to the graph, and not yet committed
	toMove   []string
	swept    string // the last folder on another disk that was cleared of unfinished copies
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
	r := &run{Source: s, feed: feed, folder: folder, waiting: map[string]candidate{}}
	r.clock.Delay = s.Settle
	if r.state, err = openState(s.State, folder, output.Inode(root)); err != nil {
		return err
	}
	defer r.state.close()
	for _, destination := range given(s.Done, s.Failed) {
		if err := output.MakeFolder(destination); err != nil {
			return err
		}
	}
	if s.Watch {
		err = r.watch(ctx)
	} else {
		err = r.once(ctx)
	}
	if err != nil {
		return err
	}
	return r.state.saveAndCompact()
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
	if err := r.handleDue(ctx, time.Now()); err != nil {
		return err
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
	r.folder.Scan(".", r.visitor(func(name string, info fs.FileInfo) {
		seen[name] = true
		r.consider(name, info, first)
	}))
	if err := r.forgetGone(seen); err != nil {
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
	if known, ok := r.state.files[name]; ok && known.version == now {
		delete(r.waiting, name)
		if r.destination(known) != "" {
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

func (r *run) forgetGone(seen map[string]bool) error {
	// A share that is not mounted looks like another, empty folder. Its files are not gone.
	root, err := os.Stat(r.Path)
	if err != nil || len(seen) == 0 && output.Inode(root) != r.state.inode {
		return nil
	}
	for name := range r.state.files {
		// Another --glob, or a sub-folder that cannot be read, may hide a file that is still there.
		if !seen[name] && isGone(r.folder.Join(name)) {
			r.state.set(name, entry{outcome: gone})
		}
	}
	for name := range r.state.aside {
		if r.Failed == "" || isGone(filepath.Join(r.Failed, name)) {
			delete(r.state.aside, name)
		}
	}
	if output.Inode(root) != r.state.inode {
		r.state.inode = output.Inode(root)
		return r.state.rewrite()
	}
	return r.state.saveAndCompact()
}
