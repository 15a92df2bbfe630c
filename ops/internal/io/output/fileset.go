package output

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"syscall"

	"golang.org/x/sync/errgroup"
)

// fileSet is files that are written one after another, and get their names once all are whole. They may be more than
// can be open at once, so they wait in a temporary folder, which holds the lock for them all.
type fileSet struct {
	folder  string   // that they are for
	objects []string // what each file that has ended is about

	staging *os.File // nil until the first byte
	current *os.File // nil between files
	synced  int
}

func (s *fileSet) staged(i int) string { return filepath.Join(s.staging.Name(), strconv.Itoa(i)) }

func (s *fileSet) Write(p []byte) (n int, err error) {
	if s.staging == nil {
		if s.staging, err = createStaging(s.folder); err != nil {
			return 0, err
		}
	}
	if s.current == nil {
		if s.current, err = os.Create(s.staged(len(s.objects))); err != nil {
			return 0, err
		}
	}
	return s.current.Write(p)
}

func createStaging(folder string) (*os.File, error) {
	if err := MakeFolder(folder); err != nil {
		return nil, err
	}
	for {
		path, err := os.MkdirTemp(folder, ".orbpipe-tmp-")
		if err != nil {
			return nil, err
		}
		staging, err := os.Open(path)
		if err == nil {
			_ = lock(staging, syscall.LOCK_EX) // where there are no locks, Sweep removes nothing
			if _, err = os.Lstat(path); err == nil {
				return staging, nil
			}
			_ = staging.Close() // it was only read
		}
		if !errors.Is(err, fs.ErrNotExist) { // else another run's Sweep removed it before it was locked
			return nil, err
		}
	}
}

// endFile is the EndFile of formats.WriteOptions.
func (s *fileSet) endFile(object string) error {
	file := s.current
	s.current, s.objects = nil, append(s.objects, object)
	return file.Close()
}

// Sync puts the files that have ended on the disk.
func (s *fileSet) Sync() error {
	var syncs errgroup.Group
	syncs.SetLimit(syncsAtOnce)
	for ; s.synced < len(s.objects); s.synced++ {
		path := s.staged(s.synced)
		syncs.Go(func() error {
			file, err := os.OpenFile(path, os.O_WRONLY, 0)
			if err != nil {
				return err
			}
			return cmp.Or(file.Sync(), file.Close())
		})
	}
	return WriteError(s.folder, syncs.Wait())
}

// rename puts the i-th file in place, with the permissions of any that it replaces. The caller syncs the folder.
func (s *fileSet) rename(i int, path string) error {
	if old, err := os.Stat(path); err == nil {
		_ = os.Chmod(s.staged(i), old.Mode().Perm()) // some file systems have none
	}
	return WriteError(path, os.Rename(s.staged(i), path))
}

// Discard removes the files that have not been renamed.
func (s *fileSet) Discard() {
	if s.staging != nil {
		_ = s.current.Close()              // it may be nil, and its content is not wanted
		_ = os.RemoveAll(s.staging.Name()) // at worst it stays until the next Sweep
		_ = s.staging.Close()
		s.staging, s.current = nil, nil
	}
}
