package output

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
)

const (
	ledgerHeader = "orbpipe-append 1"
	// Each crash can leave the IDs of inputs that never come again, so only the newest are kept.
	maxLedgerIDs = 8192
)

// appendTarget is a file that is open and locked for appending, with any interrupted append cut off.
//
// Its ledger is a hidden file beside it. While bytes are being added, that says where they start,
// so that they can be cut off again. Afterwards it lists the inputs whose rows they are, until the
// source has recorded those as done. An empty ledger is removed.
type appendTarget struct {
	file       *os.File
	path       string
	ledgerPath string
	size       int64
	inode      uint64
	ids        []string
}

// addition is the part of a file that an unfinished append may have written.
type addition struct {
	from, to int64
	inode    uint64
}

func ledgerPath(path string) string {
	folder, name := filepath.Split(followLinks(path))
	return filepath.Join(folder, "."+name+".append")
}

// withAppendTarget opens the file anew each time, so that it can be rotated, and shared by several runs.
func withAppendTarget(path string, use func(*appendTarget) error) (err error) {
	g := &appendTarget{path: path, ledgerPath: ledgerPath(path)}
	if g.file, err = os.OpenFile(path, os.O_RDWR|os.O_CREATE|os.O_APPEND, 0o666); err != nil {
		return WriteError(path, err)
	}
	defer func() { err = errors.Join(err, WriteError(path, g.file.Close())) }()
	if err := lock(g.file, syscall.LOCK_EX); err != nil {
		return fmt.Errorf("cannot lock %s: %w", path, err)
	}
	info, err := g.file.Stat()
	if err != nil {
		return WriteError(path, err)
	}
	g.size, g.inode = info.Size(), Inode(info)
	if err := g.undoInterrupted(); err != nil {
		return err
	}
	return use(g)
}

// Inode gives the number that tells a file from another of the same name.
func Inode(info fs.FileInfo) uint64 {
	if stat, ok := info.Sys().(*syscall.Stat_t); ok {
		return stat.Ino
	}
	return 0
}

func (g *appendTarget) undoInterrupted() error {
	text, err := os.ReadFile(g.ledgerPath)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	var unfinished *addition
	if g.ids, unfinished, err = parseLedger(string(text)); err != nil {
		return fmt.Errorf("%s: %w", g.ledgerPath, err)
	}
	switch {
	case unfinished == nil:
		return nil
	case g.size == 0 || g.size == unfinished.from:
	case unfinished.inode != g.inode || g.size < unfinished.from || g.size > unfinished.to:
		return fmt.Errorf("%s has changed since an append to it was interrupted: "+
			"take out what lay between its bytes %d and %d, and remove %s",
			g.path, unfinished.from, unfinished.to, g.ledgerPath)
	default:
		if err := g.truncate(unfinished.from); err != nil {
			return err
		}
	}
	return g.writeLedger(g.ids, nil)
}

func parseLedger(text string) (ids []string, unfinished *addition, err error) {
	lines := strings.Split(strings.TrimSuffix(text, "\n"), "\n")
	if lines[0] != ledgerHeader {
		return nil, nil, fmt.Errorf("it does not start with %q: it is damaged, or from a later version", ledgerHeader)
	}
	for i, line := range lines[1:] {
		if id, ok := strings.CutPrefix(line, "input "); ok {
			ids = append(ids, id)
			continue
		}
		a := new(addition)
		if _, err := fmt.Sscanf(line, "adding %d %d %d", &a.from, &a.to, &a.inode); err != nil || a.from < 0 {
			return nil, nil, fmt.Errorf("line %d is damaged", i+2)
		}
		unfinished = a
	}
	return ids, unfinished, nil
}

func (g *appendTarget) truncate(size int64) error {
	if err := g.file.Truncate(size); err != nil {
		return WriteError(g.path, err)
	}
	g.size = size
	return WriteError(g.path, g.file.Sync())
}

// writeLedger replaces the ledger.
func (g *appendTarget) writeLedger(ids []string, unfinished *addition) error {
	if len(ids) == 0 && unfinished == nil {
		if err := os.Remove(g.ledgerPath); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return WriteError(g.ledgerPath, err)
		}
		return SyncFolder(filepath.Dir(g.ledgerPath))
	}
	text := []byte(ledgerHeader + "\n")
	if unfinished != nil {
		text = fmt.Appendf(text, "adding %d %d %d\n", unfinished.from, unfinished.to, unfinished.inode)
	}
	for _, id := range ids[max(0, len(ids)-maxLedgerIDs):] {
		text = fmt.Appendf(text, "input %s\n", id)
	}
	return ReplaceFile(g.ledgerPath, text)
}

// add appends content. The ledger first records the range of bytes, so that the next run can cut off a part.
func (g *appendTarget) add(content io.Reader, length int64, ids []string) error {
	if err := g.writeLedger(g.ids, &addition{g.size, g.size + length, g.inode}); err != nil {
		return err
	}
	_, err := io.Copy(g.file, content)
	if err == nil {
		err = g.file.Sync()
	}
	if err == nil {
		return g.writeLedger(ids, nil)
	}
	if g.truncate(g.size) == nil {
		_ = g.writeLedger(g.ids, nil) // if either fails, the next run does it
	}
	return WriteError(g.path, err)
}

// startsWith tells whether the file is empty or starts with a header.
func (g *appendTarget) startsWith(header []byte) bool {
	start := make([]byte, len(header))
	n, _ := g.file.ReadAt(start, 0) // a short read is no match
	return g.size == 0 || string(start[:n]) == string(header)
}

// endsLine tells whether the file, which is not empty, ends with a newline.
func (g *appendTarget) endsLine() (bool, error) {
	var last [1]byte
	_, err := g.file.ReadAt(last[:], g.size-1)
	return last[0] == '\n', err
}
