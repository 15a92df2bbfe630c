package output

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"syscall"

	"github.com/google/renameio/v2"
)

// temporaryName matches the temporary files of this release and of earlier ones. Each is locked for as long as its
// writer lives, so one that is not locked was left by a crash.
var temporaryName = regexp.MustCompile(`^\.orbpipe-(tmp-\d+|\w+\.tmp)$`)

// Atomic is a file that appears whole or not at all.
//
// It does not use renameio's CloseAtomicallyReplace, which needs the final name from the start, makes the temporary
// name longer than that, and gives up the lock before it renames.
type Atomic struct {
	rowBuffer
	path string                // in messages, and where Publish puts the file
	file *renameio.PendingFile // nil once published or discarded
}

// CreateAtomic starts a file that will replace the one at path, and keep its permissions.
func CreateAtomic(path string) (*Atomic, error) {
	return createIn(filepath.Dir(followLinks(path)), path)
}

func createIn(folder, path string) (*Atomic, error) {
	for {
		file, err := renameio.NewPendingFile("orbpipe-tmp-", renameio.WithTempDir(folder), renameio.WithPermissions(0o666))
		if err != nil {
			return nil, WriteError(path, err)
		}
		_ = lock(file.File, syscall.LOCK_EX) // where there are no locks, Sweep removes nothing
		if _, err := os.Lstat(file.Name()); errors.Is(err, fs.ErrNotExist) {
			_ = file.Close() // another run's Sweep removed it before it was locked
			continue
		}
		a := &Atomic{rowBuffer{to: file}, path, file}
		a.inheritPermissions()
		return a, nil
	}
}

func (a *Atomic) inheritPermissions() {
	if old, err := os.Stat(a.path); err == nil && old.Mode().IsRegular() {
		_ = a.file.Chmod(old.Mode().Perm()) // some file systems have none
	}
}

func lock(file *os.File, how int) error {
	for {
		if err := syscall.Flock(int(file.Fd()), how); !errors.Is(err, syscall.EINTR) {
			return err
		}
	}
}

// Sweep removes the temporary files that killed runs have left in a folder.
func Sweep(folder string) {
	entries, _ := os.ReadDir(folder) // a file that is missed only takes up room
	for _, entry := range entries {
		if !entry.Type().IsRegular() && !entry.IsDir() || !temporaryName.MatchString(entry.Name()) {
			continue
		}
		access := os.O_WRONLY
		if entry.IsDir() { // of a fileSet
			access = os.O_RDONLY
		}
		file, err := os.OpenFile(filepath.Join(folder, entry.Name()), access|syscall.O_NOFOLLOW|syscall.O_NONBLOCK, 0)
		if err != nil {
			continue
		}
		if err := lock(file, syscall.LOCK_EX|syscall.LOCK_NB); err == nil {
			_ = os.RemoveAll(file.Name())
		}
		_ = file.Close()
	}
}

// followLinks resolves symbolic links in a path's last element, also where the target does not exist yet.
func followLinks(path string) string {
	const maxLinks = 40
	for range maxLinks {
		next, err := os.Readlink(path)
		if err != nil {
			break
		}
		if !filepath.IsAbs(next) {
			next = filepath.Join(filepath.Dir(path), next)
		}
		path = next
	}
	return path
}

// Sync puts what has been written on the disk, still under its temporary name.
func (a *Atomic) Sync() error {
	return WriteError(a.path, cmp.Or(a.Flush(), a.file.Sync()))
}

// CopyMetadata gives the file the permissions and modification time of another. Call it after the last write.
func (a *Atomic) CopyMetadata(other fs.FileInfo) error {
	if err := a.Flush(); err != nil {
		return WriteError(a.path, err)
	}
	_ = a.file.Chmod(other.Mode().Perm()) // some file systems have none
	return WriteError(a.path, os.Chtimes(a.file.Name(), other.ModTime(), other.ModTime()))
}

// ReplaceFile writes a small file whole or not at all, and syncs it so that it survives a power cut.
func ReplaceFile(path string, content []byte) error {
	file, err := CreateAtomic(path)
	if err != nil {
		return err
	}
	defer file.Discard()
	if _, err := file.Write(content); err != nil {
		return WriteError(path, err)
	}
	return file.Publish()
}

// Publish syncs the file, gives it its name, and syncs the folder.
func (a *Atomic) Publish() error {
	defer a.Discard()
	if err := a.Sync(); err != nil {
		return err
	}
	target := followLinks(a.path)
	if err := a.rename(target); err != nil {
		return err
	}
	return SyncFolder(filepath.Dir(target))
}

func (a *Atomic) rename(target string) error {
	if err := os.Rename(a.file.Name(), target); err != nil {
		return WriteError(a.path, err)
	}
	file := a.file
	a.file = nil
	return WriteError(a.path, file.Close())
}

// Discard removes the file, unless it has been published.
func (a *Atomic) Discard() {
	if a.file != nil {
		_ = a.file.Cleanup() // at worst it stays until the next Sweep
		a.file = nil
	}
}

// MakeFolder makes a folder and those above it, and syncs each so that it survives a power cut.
func MakeFolder(path string) error {
	path = filepath.Clean(path)
	info, err := os.Stat(path)
	switch {
	case err == nil && !info.IsDir():
		return WriteError(path, syscall.ENOTDIR)
	case !errors.Is(err, fs.ErrNotExist) || path == filepath.Dir(path):
		return WriteError(path, err)
	}
	if err := MakeFolder(filepath.Dir(path)); err != nil {
		return err
	}
	if err := os.Mkdir(path, 0o777); err != nil && !errors.Is(err, fs.ErrExist) {
		return WriteError(path, err)
	}
	return SyncFolder(filepath.Dir(path))
}

// SyncFolder puts a folder's list of names on the disk, where its file system has a way to.
func SyncFolder(path string) error {
	folder, err := os.Open(path)
	if err != nil {
		return WriteError(path, err)
	}
	err = folder.Sync()
	if errors.Is(err, syscall.EINVAL) || errors.Is(err, errors.ErrUnsupported) {
		err = nil
	}
	return WriteError(path, errors.Join(err, folder.Close()))
}
