package inbox

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"syscall"

	"orbpipe/ops/internal/io/output"
)

// destination gives the folder that a handled file is to go to, if any. A file of no bytes stays:
// most likely its writer has it open, and has yet to write.
func (r *run) destination(e entry) string {
	switch {
	case e.version.size == 0:
		return ""
	case e.outcome == failed:
		return r.Failed
	default:
		return r.Done
	}
}

// moveFinished moves files that are recorded, and forgets them once the moves are on the disk.
func (r *run) moveFinished() error {
	changed := map[string]bool{}
	for _, name := range r.toMove {
		e, from := r.state.files[name], r.folder.Join(name)
		info, err := os.Stat(from)
		if err != nil || versionOf(info) != e.version {
			continue
		}
		folder := r.destination(e)
		there := freeName(folder, name, e.version)
		to := filepath.Join(folder, there)
		if err := r.move(from, to, info); err != nil {
			r.postpone(fmt.Errorf("cannot move %s to %s: %w", from, folder, err))
			continue
		}
		changed[filepath.Dir(from)], changed[filepath.Dir(to)] = true, true
		if e.outcome == failed {
			r.state.set(there, entry{moved, e.version, e.reason})
		}
		r.state.set(name, entry{outcome: gone})
	}
	r.toMove = nil
	for folder := range changed {
		if err := output.SyncFolder(folder); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return r.state.save()
}

// freeName gives a name that is free in a folder, with a number added if need be. A file of the same version counts as
// free, since it is the copy that an interrupted move to another disk has left.
func freeName(folder, name string, own version) string {
	for n, free := 2, name; ; n, free = n+1, name+"."+strconv.Itoa(n) {
		if info, err := os.Lstat(filepath.Join(folder, free)); err != nil || versionOf(info) == own {
			return free
		}
	}
}

func (r *run) move(from, to string, info fs.FileInfo) error {
	if err := output.MakeFolder(filepath.Dir(to)); err != nil {
		return err
	}
	err := os.Rename(from, to)
	if !errors.Is(err, syscall.EXDEV) {
		return errors.Unwrap(err)
	}
	if folder := filepath.Dir(to); folder != r.swept {
		output.Sweep(folder)
		r.swept = folder
	}
	if err := copyFile(from, to, info); err != nil {
		return err
	}
	return os.Remove(from)
}

func copyFile(from, to string, info fs.FileInfo) error {
	original, err := os.Open(from)
	if err != nil {
		return err
	}
	defer func() { _ = original.Close() }() // it was only read
	duplicate, err := output.CreateAtomic(to)
	if err != nil {
		return err
	}
	defer duplicate.Discard()
	if _, err := io.Copy(duplicate, original); err != nil {
		return output.WriteError(to, err)
	}
	if err := duplicate.CopyMetadata(info); err != nil {
		return err
	}
	return duplicate.Publish()
}
