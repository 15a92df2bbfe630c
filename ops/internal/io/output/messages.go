package output

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"unicode"
)

// messageFiles is an output with a file for each CCSDS message. None appears until all are on the disk.
type messageFiles struct {
	fileSet
	// name gives the name of the n-th file, from 1, that is about an object.
	name func(object string, n int) string
	// keeps says that no file may be replaced, so that names which are in use are passed over.
	keeps bool
	// approaches says that the files are named by approachPaths instead.
	approaches bool
	// extension is that of the files in a folder of messages, where note tells what became of earlier ones.
	extension string
	note      func(message string, facts ...any)
}

// Publish syncs the files, gives them their names, and syncs the folder.
func (m *messageFiles) Publish() error {
	defer m.Discard()
	if err := cmp.Or(MakeFolder(m.folder), m.Sync()); err != nil {
		return err
	}
	paths, replaced, err := m.paths()
	if err != nil {
		return err
	}
	for i, path := range paths {
		if err := m.rename(i, path); err != nil {
			return err
		}
	}
	if !m.keeps && m.note != nil {
		if older := m.count() - len(paths); replaced+older > 0 {
			m.note("the folder had messages already", "folder", m.folder, "written", len(paths),
				"replaced", replaced, "left", older)
		}
	}
	return SyncFolder(m.folder)
}

// paths gives each file a name of its own, also for a file system that ignores case.
func (m *messageFiles) paths() (paths []string, replaced int, err error) {
	if m.approaches {
		return m.approachPaths()
	}
	used := map[string]int{}
	for i := 0; i < len(m.objects); i = len(paths) {
		first := strings.ToLower(strings.ToUpper(m.name(m.objects[i], 1)))
		used[first]++
		path := filepath.Join(m.folder, m.name(m.objects[i], used[first]))
		switch old, err := os.Lstat(path); {
		case errors.Is(err, fs.ErrNotExist):
		case err != nil:
			return nil, 0, WriteError(path, err)
		case m.keeps:
			continue
		case !old.Mode().IsRegular():
			return nil, 0, fmt.Errorf("cannot write %s: a folder, link or device has that name", path)
		default:
			replaced++
		}
		paths = append(paths, path)
	}
	return paths, replaced, nil
}

// count gives the number of messages in the folder.
func (m *messageFiles) count() (n int) {
	entries, _ := os.ReadDir(m.folder) // it is only for a note
	for _, entry := range entries {
		if strings.HasSuffix(entry.Name(), m.extension) {
			n++
		}
	}
	return n
}

// safeName makes the stem of a file's name from a user's text. It holds no path, is not hidden, and looks like no flag.
func safeName(text string) string {
	const mostCharacters = 50 // of up to four bytes
	safe := strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) || r == '-' || r == '.' {
			return r
		}
		return '_'
	}, fmt.Sprintf("%.*s", mostCharacters, cmp.Or(text, "unknown")))
	if safe[0] == '.' || safe[0] == '-' {
		return "_" + safe
	}
	return safe
}

// inSeries gives a.opm for 1, a~2.opm for 2, and so on.
func inSeries(stem string, n int, extension string) string {
	if n == 1 {
		return stem + extension
	}
	return stem + "~" + strconv.Itoa(n) + extension
}

// overflow takes the messages of one input of sink --dir. The first goes to the input's own file.
type overflow struct {
	fileSet
	first *Atomic // nil once the first message has ended
}

func (o *overflow) Write(p []byte) (int, error) {
	if o.first != nil {
		return o.first.Write(p)
	}
	return o.fileSet.Write(p)
}

func (o *overflow) endFile(object string) error {
	if o.first != nil {
		o.first = nil
		return nil
	}
	return o.fileSet.endFile(object)
}
