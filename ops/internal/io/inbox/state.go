package inbox

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"

	"orbpipe/ops/internal/io/input"
	"orbpipe/ops/internal/io/output"
)

// state remembers which files have been handled. Its file is locked, grows by a line for each, and is rewritten when
// too many lines are obsolete. Without a path it is kept in memory only.
type state struct {
	*journal
	path    string
	lock    *flock.Flock
	unsaved []byte
}

func openState(path string, folder *input.Folder, inode uint64) (*state, error) {
	s := &state{journal: newJournal(0), path: path}
	s.id, s.folder, s.inode = folder.Real, folder.Real, inode
	if path == "" {
		return s, nil
	}
	var err error
	if s.lock, err = output.LockState(path, "another run is already using it, so this one does nothing"); err != nil {
		return nil, err
	}
	if err := s.load(); err != nil {
		s.close()
		return nil, err
	}
	return s, nil
}

func (s *state) load() error {
	text, err := os.ReadFile(s.path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if len(text) == 0 {
		s.id = rand.Text()
		return s.rewrite()
	}
	folder := s.folder
	if s.journal, err = parseJournal(string(text)); err != nil {
		return fmt.Errorf("%s: %w", s.path, err)
	}
	if s.folder != folder && isOtherFolder(s.folder, folder) {
		return fmt.Errorf("%s is the state of %s; give each folder a state file of its own", s.path, s.folder)
	}
	if s.folder != folder || s.torn {
		s.folder = folder
		return s.rewrite()
	}
	return nil
}

// isOtherFolder tells whether the old path still names a folder other than the current one. If it does not, the folder
// has only been moved.
func isOtherFolder(old, current string) bool {
	before, err := os.Stat(old)
	now, _ := os.Stat(current)
	return err == nil && !os.SameFile(before, now)
}

func (s *state) close() {
	if s.lock != nil {
		_ = s.lock.Close() // the end of the process unlocks it too
	}
}

func (s *state) set(name string, e entry) {
	s.apply(name, e)
	if s.path != "" {
		s.unsaved = appendEntry(s.unsaved, name, e)
	}
}

// obsoleteLines gives the number of lines that later ones have overridden.
func (s *state) obsoleteLines() int { return s.lines - len(s.files) - len(s.aside) }

// save appends the entries that have been set to the file, and syncs it.
func (s *state) save() error {
	const minObsolete = 1024 // so that a small state is not rewritten at every file
	if len(s.unsaved) == 0 {
		return nil
	}
	if s.obsoleteLines() > max(minObsolete, s.lines/2) {
		return s.rewrite()
	}
	file, err := os.OpenFile(s.path, os.O_WRONLY|os.O_APPEND, 0)
	if errors.Is(err, fs.ErrNotExist) {
		return s.rewrite() // it was removed under a running watcher, which still knows it all
	}
	if err == nil {
		_, err = file.Write(s.unsaved)
		err = errors.Join(err, file.Sync(), file.Close())
	}
	s.unsaved = nil
	return output.WriteError(s.path, err)
}

// saveAndCompact is save, for moments when there is time to spare: it rewrites the file at fewer obsolete lines.
func (s *state) saveAndCompact() error {
	if s.obsoleteLines() > s.lines/8 {
		return s.rewrite()
	}
	return s.save()
}

func (s *state) rewrite() error {
	s.lines, s.torn, s.unsaved = len(s.files)+len(s.aside), false, nil
	if s.path == "" {
		return nil
	}
	output.Sweep(filepath.Dir(input.RealPath(s.path)))
	return output.ReplaceFile(s.path, s.marshal())
}
