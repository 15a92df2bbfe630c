package output

import (
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
)

// A temporary file is locked for as long as its writer lives, so one that is not was left by a crash.
const temporaryPrefix, temporarySuffix = ".orbpipe-", ".tmp"

// Atomic is a file that appears whole or not at all.
type Atomic struct {
	spool
	path string   // in messages, and where Publish puts the file
	file *os.File // nil once published or discarded
}

// CreateAtomic starts a file that will replace the one at path, and keep its permissions.
func CreateAtomic(path string) (*Atomic, error) {
	return createIn(filepath.Dir(followLinks(path)), path)
}

func createIn(folder, path string) (*Atomic, error) {
	for {
		name := filepath.Join(folder, temporaryPrefix+rand.Text()+temporarySuffix)
		file, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
		if err != nil {
			return nil, WriteError(path, err)
		}
		_ = lock(file, syscall.LOCK_EX) // where there are no locks, Sweep removes nothing
		if _, err := os.Lstat(name); errors.Is(err, fs.ErrNotExist) {
			_ = file.Close() // another run swept it away before it was locked
			continue
		}
		a := &Atomic{spool{to: file}, path, file}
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
func Sweep(path string) {
	folder, err := os.Open(path)
	if err != nil {
		return
	}
	names, _ := folder.Readdirnames(0) // what it misses only takes up room
	_ = folder.Close()
	for _, name := range names {
		if !strings.HasPrefix(name, temporaryPrefix) || !strings.HasSuffix(name, temporarySuffix) {
			continue
		}
		if file, err := os.OpenFile(filepath.Join(path, name), os.O_WRONLY|syscall.O_NOFOLLOW|syscall.O_NONBLOCK, 0); err == nil {
			if lock(file, syscall.LOCK_EX|syscall.LOCK_NB) == nil {
				_ = os.Remove(file.Name())
			}
			_ = file.Close()
		}
	}
}

// followLinks also follows a link whose target does not exist yet.
func followLinks(path string) string {
	const mostLinks = 40
	for range mostLinks {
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
	if err := a.Flush(); err != nil {
		return WriteError(a.path, err)
	}
	return WriteError(a.path, a.file.Sync())
}

// Resemble gives the file, once it is all written, the permissions and the time of another.
func (a *Atomic) Resemble(other fs.FileInfo) error {
	if err := a.Flush(); err != nil {
		return WriteError(a.path, err)
	}
	_ = a.file.Chmod(other.Mode().Perm()) // some file systems have none
	return WriteError(a.path, os.Chtimes(a.file.Name(), other.ModTime(), other.ModTime()))
}

// ReplaceFile writes a small file whole or not at all, to stay through a power cut.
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

// Publish puts the file in its place, to stay there through a power cut.
func (a *Atomic) Publish() error {
	defer a.Discard()
	if err := a.Sync(); err != nil {
		return err
	}
	target := followLinks(a.path)
	if err := a.rename(target); err != nil {
		return err
	}
	return WriteError(a.path, SyncFolder(filepath.Dir(target)))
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
		_, _ = os.Remove(a.file.Name()), a.file.Close() // at worst it stays until the next Sweep
		a.file = nil
	}
}

// MakeFolder makes a folder and those above it, to stay through a power cut.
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
	return WriteError(path, SyncFolder(filepath.Dir(path)))
}

// SyncFolder puts a folder's list of names on the disk, where its file system has a way to.
func SyncFolder(path string) error {
	folder, err := os.Open(path)
	if err != nil {
		return err
	}
	if err = folder.Sync(); errors.Is(err, syscall.EINVAL) || errors.Is(err, errors.ErrUnsupported) {
		err = nil
	}
	return errors.Join(err, folder.Close())
}
