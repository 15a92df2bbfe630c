package inbox

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"

	"orbpipe/ops/internal/io/output"
)

// watchedInDone is how long a file is watched for growth after it was moved.
const watchedInDone = 24 * time.Hour

// destination gives the folder that a handled file is to go to, if any. A file of no bytes stays:
// most likely its writer has it open, and has yet to write.
func (r *run) destination(name string, e entry) string {
	switch {
	case e.version.size == 0 || strings.HasPrefix(name, inDone):
		return ""
	case e.outcome == failed:
		return r.Failed
	default:
		return r.Done
	}
}

// moveFinished moves files that are recorded, and records the moves once they are on the disk.
func (r *run) moveFinished() error {
	changed := map[string]bool{}
	for _, name := range r.toMove {
		e, from := r.state.files[name], r.folder.Join(name)
		info, err := os.Stat(from)
		if err != nil || versionOf(info) != e.version || isOpenForWriting(from) {
			continue
		}
		folder := r.destination(name, e)
		there := freeName(folder, name, from, info)
		to := filepath.Join(folder, there)
		if err := r.move(from, to, info); err != nil {
			r.postpone(fmt.Errorf("cannot move %s to %s: %w", from, folder, err))
			continue
		}
		changed[filepath.Dir(from)], changed[filepath.Dir(to)] = true, true
		r.recordMove(name, there, to, e)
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

func (r *run) recordMove(name, there, to string, e entry) {
	if e.outcome == failed {
		e.outcome = moved
		r.state.set(there, e)
		return
	}
	e.alias = cmp.Or(e.alias, name)
	if info, err := os.Stat(to); err == nil && versionOf(info).like(e.version) {
		e.version = versionOf(info)
	} else if grown, _ := e.read.starts(to); !grown {
		e = entry{outcome: done} // the sender replaced it just before the move, so it is yet to be read
	}
	r.state.set(inDone+there, e)
}

// freeName gives a name that is free in a folder, with a number added if need be. An interrupted move to another disk
// leaves a copy there that is newer than the file's arrival, and that counts as free.
func freeName(folder, name, from string, own fs.FileInfo) string {
	return numbered(name, firstFree(func(n int) bool {
		path := filepath.Join(folder, numbered(name, n))
		info, err := os.Lstat(path)
		return err == nil && (!versionOf(info).like(versionOf(own)) || !changeTime(path).After(changeTime(from)))
	}))
}

func numbered(name string, n int) string {
	if n == 1 {
		return name
	}
	return name + "." + strconv.Itoa(n)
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
