package inbox

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"orbpipe/ops/internal/io/checkpoint"
	"orbpipe/ops/internal/io/input"
	"orbpipe/ops/internal/io/output"
	"orbpipe/pipe"
)

// state remembers how far a source has come. Its file grows by lines, and is rewritten when too many are obsolete.
//
// What the graph remembers lies in a checkpoint file beside it, once there is any. A commit goes there first, together
// with its lines, and the state file catches up from there after a crash.
type state struct {
	*journal
	path    string
	store   *checkpoint.File
	unsaved []byte
}

// lastCommit is the checkpoint's copy of the lines of its latest commit.
type lastCommit struct {
	id, lines            string
	checkpoint, finished int64
}

const lastCommitKey = "state"

func (l *lastCommit) describe(c *pipe.Codec) {
	c.String(&l.id, &l.lines)
	pipe.CodeInt(c, &l.checkpoint, &l.finished)
}

func checkpointPath(state string) string { return input.RealPath(state) + ".checkpoint" }

// openState takes the real path of the folder or the followed file. The caller holds the lock.
func openState(path, folder string, inode uint64) (s *state, err error) {
	s = &state{journal: newJournal(0), path: path}
	text, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	if len(text) == 0 {
		s.id, s.folder, s.inode, s.stale = rand.Text(), folder, inode, true
		if err := os.Remove(checkpointPath(path)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
	} else if s.journal, err = parseJournal(string(text)); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	if s.folder != folder && isOtherFolder(s.folder, folder) {
		return nil, fmt.Errorf("%s is the state of %s; give each folder a state file of its own", path, s.folder)
	}
	s.stale, s.folder = s.stale || s.folder != folder, folder
	if s.store, err = checkpoint.Open(checkpointPath(path)); err != nil {
		return nil, fmt.Errorf("%w; %s", err, s.afresh())
	}
	if err := s.catchUp(); err != nil {
		return nil, errors.Join(err, s.store.Close())
	}
	return s, nil
}

func (s *state) afresh() string {
	return fmt.Sprintf("to start afresh, remove %s, and all that is there will be read again", s.path)
}

// catchUp checks that the state file and the checkpoint belong together, and takes over a commit that only the
// checkpoint has.
func (s *state) catchUp() error {
	saved, err := s.store.Get(lastCommitKey)
	last := lastCommit{id: s.id}
	if saved != nil {
		err = pipe.Decode(saved, last.describe)
	}
	switch {
	case err != nil:
		return fmt.Errorf("%w; %s", err, s.afresh())
	case last.id == s.id && last.checkpoint == s.checkpoint:
		return nil
	case last.id == s.id && last.checkpoint == s.checkpoint+1 && last.finished <= s.planned():
		s.stale = true
		return s.parseLines(last.lines)
	}
	fault := "is not from the same moment as"
	if saved == nil {
		fault = "is missing, and holds what the chain remembers of the files in"
	}
	return fmt.Errorf("%s %s %s; restore the two together, or, %s", checkpointPath(s.path), fault, s.path, s.afresh())
}

// isOtherFolder tells whether the old path still names a folder other than the current one. If it does not, the folder
// has only been moved.
func isOtherFolder(old, current string) bool {
	before, err := os.Stat(old)
	now, _ := os.Stat(current)
	return err == nil && !os.SameFile(before, now)
}

// adopt makes the state that of a chain, unless it holds what another chain remembers.
func (s *state) adopt(chain maker) error {
	keys, err := s.store.Keys("")
	if err != nil {
		return err
	}
	if s.chain != chain && s.chain.remembers != 0 && slices.ContainsFunc(keys, pipe.HoldsData) {
		return pipe.Usagef("%s holds what another chain remembers; go back to that one, or, %s\n  was: %s\n  is:  %s",
			s.path, s.afresh(), s.chain.text, chain.text)
	}
	changed := s.chain != chain
	if s.chain = chain; !changed || len(keys) == 0 {
		s.stale = s.stale || changed
		return s.save()
	}
	s.unsaved = appendFields(append(s.unsaved, "chain"...), chain.fields())
	var changes []pipe.Change
	for _, key := range keys {
		changes = append(changes, pipe.Change{Key: key})
	}
	next := s.progress
	next.clock = ""
	return s.commit(next, changes)
}

func (s *state) set(name string, e entry) {
	s.apply(name, e)
	s.unsaved = appendEntry(s.unsaved, name, e)
}

// plan gives a step the next number, and records it with the next save.
func (s *state) plan(next step) step {
	next.number = s.planned() + 1
	s.steps, s.lines = append(s.steps, next), s.lines+1
	s.unsaved = appendFields(append(s.unsaved, "next"...), next.fields())
	return next
}

// commit records, in one atomic step, the entries that have been set, the progress and the graph's changes.
func (s *state) commit(next progress, changes []pipe.Change) error {
	if s.checkpoint > 0 || len(changes) > 0 {
		next.checkpoint++
	}
	s.advance(next)
	s.unsaved = appendFields(append(s.unsaved, "commit"...), next.fields())
	if s.checkpoint > 0 {
		last := lastCommit{s.id, string(s.unsaved), s.checkpoint, s.finished}
		changes = append(changes, pipe.Change{Key: lastCommitKey, Value: pipe.Encode(nil, last.describe)})
	}
	if err := s.store.Apply(changes); err != nil {
		return err
	}
	return s.save()
}

// obsoleteLines gives the number of lines that later ones have overridden.
func (s *state) obsoleteLines() int { return s.lines - s.liveLines() }

func (s *state) liveLines() int { return len(s.files) + len(s.aside) + len(s.steps) + 1 }

// save appends the new lines to the file, and syncs it.
func (s *state) save() error {
	const minObsolete = 1024 // so that a small state is not rewritten at every file
	if s.stale || len(s.unsaved) > 0 && s.obsoleteLines() > max(minObsolete, s.lines/2) {
		return s.rewrite()
	}
	if len(s.unsaved) == 0 {
		return nil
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
	s.stale = s.stale || s.obsoleteLines() > s.lines/8
	return s.save()
}

func (s *state) rewrite() error {
	s.lines, s.stale, s.unsaved = s.liveLines(), false, nil
	output.Sweep(filepath.Dir(input.RealPath(s.path)))
	return output.ReplaceFile(s.path, s.marshal())
}
