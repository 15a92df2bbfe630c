package input

import (
	"cmp"
	"hash/crc32"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
)

// Bookmark lets a later run find the file that a Tail is reading, whatever its name by then, and read it the same way.
type Bookmark struct {
	// Length bytes have been read, and Sum is their CRC-32.
	Inode, Length, Sum int64
	// Header and Cut are what the file's start may lack. Separators counts those in a whole line.
	Header, Cut string
	Separators  int64
}

// Bookmark describes the file being read.
func (t *Tail) Bookmark() Bookmark {
	b := t.joined
	b.Length, b.Sum, b.Header = t.offset, int64(t.sum), string(t.header)
	if info, err := t.file.Stat(); err == nil {
		b.Inode = inodeOf(info)
	}
	return b
}

func inodeOf(info fs.FileInfo) int64 {
	if stat, ok := info.Sys().(*syscall.Stat_t); ok {
		return int64(stat.Ino)
	}
	return 0
}

// UseHeader supplies the header for a file that has none.
func (t *Tail) UseHeader(header string) { t.header = []byte(header) }

// Find makes the bookmark's file the next, followed by those that have been rotated since. It looks in the folder of
// the followed file, and tells whether it is there.
func (t *Tail) Find(b Bookmark) bool {
	t.UseHeader(b.Header)
	current, _ := os.Stat(t.path) // nil is the same as no file
	relatives := t.relatives(b.Inode)
	candidates := slices.Clone(relatives)
	rank := func(r relative) int {
		return slices.Index([]bool{inodeOf(r) == b.Inode, os.SameFile(r.FileInfo, current), true}, true)
	}
	slices.SortStableFunc(candidates, func(a, b relative) int { return rank(a) - rank(b) })
	at := slices.IndexFunc(candidates, func(r relative) bool { return t.queue(r.path, &b) })
	if at < 0 {
		return false
	}
	t.cutLine, t.separators = []byte(b.Cut), int(b.Separators)
	found := candidates[at]
	if os.SameFile(found.FileInfo, current) {
		return true
	}
	for _, r := range relatives {
		if compareAge(r, found) <= 0 || os.SameFile(r.FileInfo, current) {
			continue
		}
		if !isRotated(filepath.Base(RealPath(t.path)), r.Name()) || !t.queue(r.path, nil) {
			t.warn(r.path + " is left out; if it is a rotation of " + t.path + ", read it by hand")
		}
	}
	return true
}

type relative struct {
	fs.FileInfo
	path string
}

// compareAge puts the older file first. Where the times are equal, log.2 is older than log.1, but dates count up.
func compareAge(a, b relative) int {
	const longestCount = len(".999")
	byName := cmp.Or(len(a.path)-len(b.path), strings.Compare(a.path, b.path))
	if len(filepath.Ext(a.path)) <= longestCount && len(filepath.Ext(b.path)) <= longestCount {
		byName = -byName
	}
	return cmp.Or(a.ModTime().Compare(b.ModTime()), byName)
}

// relatives lists, oldest first, the followed file, those named as its rotations, packed or not, and that of an inode.
func (t *Tail) relatives(inode int64) (relatives []relative) {
	folder, own := filepath.Split(RealPath(t.path))
	entries, _ := os.ReadDir(folder) // the caller warns if its file is not found
	for _, entry := range entries {
		name := entry.Name()
		unpacked := name
		if slices.Contains([]string{".gz", ".zst", ".xz", ".bz2"}, filepath.Ext(name)) {
			unpacked = strings.TrimSuffix(name, filepath.Ext(name))
		}
		info, err := entry.Info()
		if err == nil && info.Mode().IsRegular() && (name == own || isRotated(own, unpacked) || inodeOf(info) == inode) {
			relatives = append(relatives, relative{info, folder + name})
		}
	}
	slices.SortStableFunc(relatives, compareAge)
	return relatives
}

// isRotated tells whether a name is another with a number or a date after it, such as log.csv.1 or log.csv-20230210.
func isRotated(own, name string) bool {
	suffix, ok := strings.CutPrefix(name, own)
	return ok && len(suffix) > 1 && strings.ContainsAny(suffix[:1], ".-_") && strings.Trim(suffix, "0123456789.-_T") == ""
}

// queue adds a file to those to be read, if it starts as the bookmark says.
func (t *Tail) queue(path string, b *Bookmark) bool {
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	if b != nil {
		sum := crc32.NewIEEE()
		if n, _ := io.CopyN(sum, file, b.Length); n != b.Length || int64(sum.Sum32()) != b.Sum {
			_ = file.Close() // it was only read
			return false
		}
	}
	t.rotated = append(t.rotated, file)
	return true
}
