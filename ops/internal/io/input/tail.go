package input

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"os"
	"slices"
	"time"
)

const (
	pollInterval = 50 * time.Millisecond
	chunkBytes   = 64 << 10
	// A line longer than this is passed on unfinished, for the reader of its format to refuse.
	longestHeldLine = 32 << 20
	recentBytes     = 256
)

// Tail reads whole lines from a file that grows. It gives io.EOF when the file has been rotated or
// truncated, or the run is to stop; after Restart it reads the file that then has the name.
type Tail struct {
	// ToEnd makes it stop where it would wait for more. AtEnd says that it has.
	ToEnd, AtEnd bool

	ctx   context.Context
	path  string
	warn  func(string)
	quiet func() error // is called while there is nothing to read

	rotated []*os.File // to be read before the file that has the name
	file    *os.File
	sum     uint32 // of the bytes before offset
	offset  int64
	recent  []byte // the last bytes before offset; if the file has others there, it was rewritten
	chunk   []byte
	partial []byte // a line whose end has not come
	ready   []byte
	ended   bool

	// A new file may lack the header, and may start with the rest of the old one's last line.
	header     []byte
	inHeader   bool
	fresh      bool // no line of this file has been seen
	cutLine    []byte
	separators int      // in the last whole line
	joined     Bookmark // with the cut line that this file has completed
}

// NewTail takes a function to call while there is nothing to read. Call Restart before each file.
func NewTail(ctx context.Context, path string, warn func(string), quiet func() error) *Tail {
	return &Tail{ctx: ctx, path: path, warn: warn, quiet: quiet}
}

// Close closes its files.
func (t *Tail) Close() {
	for _, file := range t.rotated {
		_ = file.Close() // it was only read
	}
	t.close()
}

func (t *Tail) close() {
	if t.file != nil {
		_ = t.file.Close() // it was only read
		t.file = nil
	}
}

// Restart turns to the start of the next file.
func (t *Tail) Restart() {
	t.close()
	if len(t.partial) > 0 {
		t.cutLine = t.partial
	}
	t.sum, t.joined = 0, Bookmark{}
	t.offset, t.recent, t.partial, t.ready, t.ended, t.fresh = 0, nil, nil, nil, false, true
}

func (t *Tail) Read(p []byte) (int, error) {
	for len(t.ready) == 0 {
		if t.ended || t.ctx.Err() != nil {
			return 0, io.EOF
		}
		progressed, err := t.poll()
		if err != nil {
			return 0, err
		} else if progressed {
			continue
		}
		if t.AtEnd = t.ToEnd; t.AtEnd {
			return 0, io.EOF
		}
		if err := t.quiet(); err != nil {
			return 0, err
		}
		select {
		case <-t.ctx.Done():
		case <-time.After(pollInterval):
		}
	}
	n := copy(p, t.ready)
	t.ready = t.ready[n:]
	return n, nil
}

func (t *Tail) poll() (progressed bool, err error) {
	if t.file == nil && len(t.rotated) > 0 {
		t.file, t.rotated = t.rotated[0], t.rotated[1:]
	} else if t.file == nil {
		if t.file, err = os.Open(t.path); errors.Is(err, fs.ErrNotExist) {
			t.warn(t.path + " does not exist; waiting for it")
			return false, nil
		} else if err != nil {
			return false, errors.Unwrap(err)
		}
	}
	// Look before reading, so that the old file is read to its end after the writer has left it.
	replaced := len(t.rotated) > 0 || t.replaced()
	known := len(t.recent)
	t.chunk = slices.Grow(t.chunk[:0], known+chunkBytes)[:known+chunkBytes]
	n, err := t.file.ReadAt(t.chunk, t.offset-int64(known))
	if err != nil && !errors.Is(err, io.EOF) {
		return false, errors.Unwrap(err)
	}
	if truncated := !bytes.HasPrefix(t.chunk[:n], t.recent); truncated || n == known {
		t.ended = truncated || replaced
		return t.ended, nil
	}
	t.offset, t.sum = t.offset+int64(n-known), crc32.Update(t.sum, crc32.IEEETable, t.chunk[known:n])
	t.recent = append(t.recent[:0], t.chunk[max(0, n-recentBytes):n]...)
	t.take(t.chunk[known:n])
	return true, nil
}

// replaced tells whether another file has the name, and the writer has begun on it.
func (t *Tail) replaced() bool {
	named, err := os.Stat(t.path)
	own, _ := t.file.Stat() // with no answer it counts as replaced, and is opened again
	return err == nil && named.Size() > 0 && !os.SameFile(named, own)
}

func (t *Tail) take(text []byte) {
	if t.fresh && len(t.partial) == 0 {
		text = bytes.TrimLeft(text, "\x00") // the hole left by a writer that kept its place in a truncated file
	}
	end := bytes.LastIndexByte(text, '\n') + 1
	if end == 0 && len(t.partial) < longestHeldLine {
		t.partial = append(t.partial, text...)
		return
	}
	lines := slices.Concat(t.partial, text[:end])
	t.partial = bytes.Clone(text[end:])
	if t.fresh {
		t.fresh, lines = false, t.resume(lines)
	}
	for line := range bytes.Lines(lines) {
		t.inHeader = t.inHeader && !isData(line) && len(t.header) < chunkBytes
		if !t.inHeader {
			break
		}
		t.header = append(t.header, line...)
	}
	t.separators = countSeparators(lines[bytes.LastIndexByte(lines[:len(lines)-1], '\n')+1:])
	t.ready = lines
}

// resume completes the first lines of a file with what they need from the file before it.
func (t *Tail) resume(lines []byte) []byte {
	first, _, _ := bytes.Cut(lines, []byte{'\n'})
	cut := t.cutLine
	t.cutLine = nil
	completesCut := len(cut) > 0 && countSeparators(cut)+countSeparators(first) == t.separators
	repeatsHeader := bytes.HasPrefix(t.header, lines[:min(len(lines), len(first)+1)])
	if completesCut && !repeatsHeader && (countSeparators(first) < t.separators || isData(first)) {
		t.joined = Bookmark{Cut: string(cut), Separators: int64(t.separators)}
		return t.withHeader(slices.Concat(cut, lines))
	}
	if len(cut) > 0 {
		t.warn(fmt.Sprintf("%s was rotated in the middle of a line, which is left out: %.200q", t.path, cut))
	}
	if isData(first) {
		return t.withHeader(lines)
	}
	t.header, t.inHeader = nil, true
	return lines
}

func (t *Tail) withHeader(lines []byte) []byte {
	t.inHeader = false
	return slices.Concat(t.header, lines)
}

func countSeparators(line []byte) int {
	return max(bytes.Count(line, []byte{','}), bytes.Count(line, []byte{';'}), bytes.Count(line, []byte{'\t'}))
}

// isData tells a row from a header or a comment: it is JSON, or has a cell that starts as a number or a date does.
func isData(line []byte) bool {
	if len(line) == 0 || line[0] == '#' && (len(line) == 1 || line[1] < '0' || line[1] > '9') { // #1 is an id
		return false
	}
	cells := bytes.FieldsFunc(line, func(r rune) bool { return r == ',' || r == ';' || r == '\t' })
	return line[0] == '{' || slices.ContainsFunc(cells, func(cell []byte) bool {
		cell = bytes.TrimLeft(cell, ` "+-.#`)
		return len(cell) > 0 && '0' <= cell[0] && cell[0] <= '9'
	})
}
