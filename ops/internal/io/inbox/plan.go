package inbox

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"sort"
	"strconv"
	"strings"
	"time"
)

const (
	// longestHeldBack is how long a file waits for one before it, where their order matters.
	longestHeldBack = time.Minute
	// longestPause is how long a file may be open and still without a warning.
	longestPause = 10 * time.Minute
)

// due lists, in the order of their names, the files that have been still for long enough and have no writer.
func (r *run) due(now time.Time) (due []string) {
	behind := false
	for _, name := range slices.Sorted(maps.Keys(r.waiting)) {
		c := r.waiting[name]
		switch {
		case c.due.After(now):
			behind = r.chain.Remembers
		case isOpenForWriting(r.path(name)):
			behind = r.chain.Remembers
			if time.Since(time.Unix(0, c.version.modified)) > longestPause {
				r.feed.Warn(r.path(name) + " is left until its writer closes it; for a file that stays open, use --follow")
			}
		case !behind || time.Since(changeTime(r.path(name))).Abs() > longestHeldBack:
			due = append(due, name)
		}
	}
	return due
}

// plan makes a step of a waiting file, unless it has nothing new. It gives the bytes that it has read.
func (r *run) plan(name string, first bool) int64 {
	next := step{kind: fileStep, name: name, version: r.waiting[name].version}
	delete(r.waiting, name)
	known, where := r.state.files[name], r.path(name)
	grown, err := known.read.starts(where)
	if err == nil {
		next.content, err = contentOf(where, next.version.size)
	}
	if grown || next.version.size == 0 { // an emptied file may be about to get the same content again
		next.old = known.read
	}
	replaced := !grown && next.version.size > 0 && known.read.length > 0 ||
		known.outcome == done && known.read.length == 0 && known.version.size > 0
	switch {
	case r.recheckChanged(name, next.version) || errors.Is(err, fs.ErrNotExist):
	case err != nil:
		r.postpone(fmt.Errorf("%s: %w", where, errors.Unwrap(err)))
	case strings.HasPrefix(name, inDone) && !grown: // whoever edits a finished file is not its sender
		r.state.set(name, entry{outcome: gone})
	case known.read.length > 0 && next.content == known.read && !r.remakes(name, known, next.version):
		r.finish(name, entry{outcome: done, version: next.version, read: known.read, alias: known.alias})
	default:
		next.alias = cmp.Or(known.alias, name)
		if next.old.length == 0 && (!replaced || r.Done != "" || !r.replacesOutputs()) {
			next.alias = r.freeAlias(name)
		}
		if replaced && r.Done == "" && !r.replacesOutputs() {
			r.feed.Warn(where + " has other content than when it was read, so all its rows count as new")
		}
		// The ID in a state's first steps is that of version 1, which a writer may have from an interrupted run.
		next.id = r.newID("%d %d %s", next.version.size, next.version.modified, name)
		if !first {
			next.id = r.newID("step %d", r.state.planned()+1)
		}
		r.state.plan(next)
		if next.alias != name {
			r.state.aliases[next.alias] = true
		}
	}
	return next.content.length
}

// replacesOutputs tells whether sink --dir can make a file's output again from the whole file, as nothing remembers it.
func (r *run) replacesOutputs() bool {
	return len(r.chain.Replacers) > 0 && !r.chain.Remembers && !r.chain.Stores
}

// remakes tells whether the output of a file with the same content is to be made again, as touch asks.
func (r *run) remakes(name string, known entry, now version) bool {
	return r.replacesOutputs() && !known.version.like(now) && !strings.HasPrefix(name, inDone)
}

// freeAlias gives the name that writers are to know a new file by: its own, or if an earlier file has had that,
// pass.2.csv, pass.3.csv and so on.
func (r *run) freeAlias(name string) string {
	own, arrived := strings.TrimPrefix(name, inDone), changeTime(r.path(name))
	alias := func(n int) string {
		if n == 1 {
			return own
		}
		return beforeExtension(own, "."+strconv.Itoa(n))
	}
	return alias(firstFree(func(n int) bool {
		if r.state.aliases[alias(n)] || n > 1 && !isGone(r.path(alias(n))) ||
			r.Done != "" && !isGone(filepath.Join(r.Done, numbered(own, n))) {
			return true
		}
		for _, replacer := range r.chain.Replacers {
			// An output that was written while the file was there is its own, from a state that has been removed.
			if written, exists := replacer.Written(alias(n)); exists && (n > 1 || !written.After(arrived)) {
				return true
			}
		}
		return false
	}))
}

func beforeExtension(name, insert string) string {
	extension := path.Ext(name)
	return strings.TrimSuffix(name, extension) + insert + extension
}

// firstFree finds a number that is not taken, and follows one that is. It asks about few, however many are taken.
func firstFree(taken func(n int) bool) int {
	high := 1
	for taken(high) {
		high *= 2
	}
	low := high/2 + 1
	return low + sort.Search(high-low, func(i int) bool { return !taken(low + i) })
}

// recheckChanged tells whether a file differs from the version that was seen, and then waits for it again. A file that
// has vanished has not changed, since what was read of it is all there will be.
func (r *run) recheckChanged(name string, seen version) bool {
	info, err := os.Stat(r.path(name))
	if err != nil || versionOf(info) == seen {
		return false
	}
	r.feed.Log().Info("still changing", "file", r.path(name))
	if info.Mode().IsRegular() {
		r.consider(name, info, false)
	}
	return true
}
