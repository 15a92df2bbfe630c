package inbox

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/fsnotify/fsnotify"
)

const (
	// tick is how often the files that events have named are looked at.
	tick     = 50 * time.Millisecond
	idleTick = 250 * time.Millisecond
	// The pause between scans is at least this many times as long as a scan takes.
	scanPauseFactor = 20
)

// watch handles files as they come. Events only say where to look soon; the timed scan finds what they miss.
func (r *run) watch(ctx context.Context) error {
	events := r.newEvents()
	defer events.close()
	var nextScan time.Time
	for first := true; ctx.Err() == nil; first = false {
		if began := time.Now(); events.lost || !began.Before(nextScan) {
			events.lost = false
			if err := r.scan(first); err != nil {
				return err
			}
			nextScan = time.Now().Add(max(r.Rescan, scanPauseFactor*time.Since(began)))
		}
		if first {
			r.feed.Log().Info("watching", "folder", r.Path)
		}
		for path := range events.named {
			r.checkPath(path)
		}
		clear(events.named)
		if err := r.handleDue(ctx, time.Now()); err != nil {
			return err
		}
		patience := tick
		if len(r.waiting) == 0 { // the clock must not pass the rows of a file that is still settling
			if err := r.tick(0); err != nil {
				return err
			}
			patience = idleTick
		}
		events.collect(ctx, patience)
	}
	return nil
}

// checkPath considers a path that an event has named.
func (r *run) checkPath(path string) {
	name, err := filepath.Rel(r.Path, path)
	if err != nil || name == "." || r.folder.Skips(name) {
		return
	}
	consider := func(name string, info fs.FileInfo) { r.consider(name, info, false) }
	if info, err := os.Lstat(path); err == nil && info.IsDir() {
		if r.Recursive {
			r.folder.Scan(name, r.visitor(consider))
		}
	} else if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() && r.folder.Matches(name) {
		consider(name, info)
	}
}

// events collects what the system says has changed.
type events struct {
	watcher *fsnotify.Watcher // nil where there can be none
	named   map[string]bool
	lost    bool
}

func (r *run) newEvents() *events {
	warn := func(err error) {
		r.feed.Warn(fmt.Sprintf("the system will not report changes in %s (%v), so files are found only every %v",
			r.Path, err, r.Rescan))
	}
	watcher, err := fsnotify.NewWatcher()
	if err != nil {
		warn(err)
		return &events{}
	}
	r.onFolder = func(path string) {
		if err := watcher.Add(path); err != nil && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, fs.ErrPermission) {
			warn(err)
		}
	}
	return &events{watcher: watcher, named: map[string]bool{}}
}

func (e *events) close() {
	if e.watcher != nil {
		_ = e.watcher.Close() // the run is over
	}
}

// collect collects events for some time. The first event shortens the wait to one tick.
func (e *events) collect(ctx context.Context, patience time.Duration) {
	var changes <-chan fsnotify.Event
	var faults <-chan error
	if e.watcher != nil {
		changes, faults = e.watcher.Events, e.watcher.Errors
	}
	timer := time.NewTimer(patience)
	defer timer.Stop()
	for {
		select {
		case event := <-changes:
			if len(e.named) == 0 && patience > tick {
				timer.Reset(tick)
			}
			e.named[event.Name] = true
		case fault := <-faults:
			e.lost = e.lost || fault != nil // as a rule the queue has overflowed
		case <-timer.C:
			return
		case <-ctx.Done():
			return
		}
	}
}
