package input

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"orbpipe/pipe"
)

// InFolder starts the name of an input that was found in a sub-folder. It tells sink --dir, even across a pipe,
// to keep the sub-folders in the name of its output. Of a file that the user listed, only the base name is kept.
const InFolder = "./"

// ErrWithdrawn is the failure of an input that is not at fault, and will be read again.
var ErrWithdrawn = errors.New("the file will be read again")

// NameInFolder gives the name of an input from its path below the folder that was read.
func NameInFolder(below string) string {
	if strings.Contains(below, "/") {
		return InFolder + below
	}
	return below
}

// Selection says which files of a folder are inputs.
type Selection struct {
	Glob []string `placeholder:"PATTERN" sep:"none" help:"Read only names, or with a / paths, that match. Repeatable."`

	Recursive bool `help:"Read sub-folders too."`
}

// Check refuses a pattern that is malformed.
func (s Selection) Check() error {
	for _, pattern := range s.Glob {
		if _, err := path.Match(pattern, ""); err != nil {
			return pipe.Usagef("--glob %s: %w", pattern, err)
		}
	}
	return nil
}

// Folder finds the inputs in a folder. Their names are paths below it.
type Folder struct {
	Path string
	Selection
	// Real is Path with every link followed.
	Real string
	own  map[string]bool
}

// NewFolder takes the paths that the run itself writes, which are never inputs.
func NewFolder(root string, selection Selection, written []string) (*Folder, error) {
	f := &Folder{Path: root, Selection: selection, Real: RealPath(root), own: map[string]bool{}}
	for _, name := range written {
		link := filepath.Join(RealPath(filepath.Dir(name)), filepath.Base(name))
		for _, place := range []string{RealPath(name), link} {
			below, err := filepath.Rel(f.Real, place)
			if below == "." {
				return nil, pipe.Usagef("%s is the folder being read, so what is put there would be read again; "+
					"choose another, which may lie inside it", name)
			}
			if err == nil && filepath.IsLocal(below) {
				for _, companion := range []string{"", ".lock", ".checkpoint", "-wal", "-shm", "-journal"} {
					f.own[below+companion] = true
				}
			}
		}
	}
	return f, nil
}

// RealPath gives an absolute path without links, even to something that does not exist yet.
func RealPath(name string) string {
	if absolute, err := filepath.Abs(name); err == nil {
		name = absolute
	}
	if resolved, err := filepath.EvalSymlinks(name); err == nil {
		return resolved
	}
	if parent := filepath.Dir(name); parent != name {
		return filepath.Join(RealPath(parent), filepath.Base(name))
	}
	return name
}

// Join gives the path of a name below the folder.
func (f *Folder) Join(name string) string { return filepath.Join(f.Path, name) }

// Skips tells whether a file or sub-folder is hidden, is still being copied, or is the run's own.
func (f *Folder) Skips(name string) bool {
	unfinished := []string{".tmp", ".part", ".partial", ".filepart", ".crdownload"}
	base := path.Base(name)
	return base[0] == '.' || strings.HasPrefix(base, "~$") || // Excel's lock on an open workbook
		slices.Contains(unfinished, strings.ToLower(path.Ext(name))) || f.own[name]
}

// Matches tells whether a file's name is among those asked for.
func (f *Folder) Matches(name string) bool {
	return len(f.Glob) == 0 || slices.ContainsFunc(f.Glob, func(pattern string) bool {
		subject := name
		if !strings.Contains(pattern, "/") {
			subject = path.Base(name)
		}
		matches, _ := path.Match(pattern, subject) // Check has seen the pattern
		return matches
	})
}

// Visitor takes what a scan finds.
type Visitor struct {
	// Folder, if set, is called before a folder is listed.
	Folder func(path string)
	File   func(name string, info fs.FileInfo)
	// Fault takes a folder or a file that cannot be looked at.
	Fault func(err error)
}

// Scan visits, in no order, the inputs at or below a name, which is "." for the whole folder.
// It follows links to files, but not to folders.
func (f *Folder) Scan(below string, visit Visitor) {
	if visit.Folder != nil {
		visit.Folder(f.Join(below))
	}
	folder, err := os.Open(f.Join(below))
	var entries []fs.DirEntry
	if err == nil {
		entries, err = folder.ReadDir(0)
		_ = folder.Close() // it was only read
	}
	if err != nil && (below == "." || !errors.Is(err, fs.ErrNotExist)) {
		visit.Fault(plainError(f.Join(below), err))
	}
	// Joining paths the usual way would be a good part of the time of a scan.
	namePrefix, pathPrefix := strings.TrimPrefix(below+"/", "./"), f.Join(below)+"/"
	for _, entry := range entries {
		switch name := namePrefix + entry.Name(); {
		case f.Skips(name):
		case entry.IsDir():
			if f.Recursive {
				f.Scan(name, visit)
			}
		case f.Matches(name):
			if info, err := os.Stat(pathPrefix + entry.Name()); err == nil && info.Mode().IsRegular() {
				visit.File(name, info)
			} else if err != nil && !errors.Is(err, fs.ErrNotExist) {
				visit.Fault(plainError(f.Join(name), err))
			}
		}
	}
}

// IsOwnOutput tells whether the shell has sent standard output or standard error to this file.
func IsOwnOutput(info fs.FileInfo) bool {
	return slices.ContainsFunc([]*os.File{os.Stdout, os.Stderr}, func(stream *os.File) bool {
		own, err := stream.Stat()
		return err == nil && os.SameFile(own, info)
	})
}
