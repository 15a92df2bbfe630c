// Package shell lets the commands at the two ends of a shell pipe tell each other what the bytes cannot: that the writer
// did not finish, and what kind of stream it writes.
//
// The writer keeps both in the pipe's mode, in bits that mean nothing for a pipe. They outlast a killed writer, hold
// for every format, and are unseen by other programs. That takes an unnamed pipe on Linux, made by the same user.
package shell

import (
	"os"
	"slices"
	"sync"
	"syscall"
)

// Kind says what a stream's rows are worth before it has ended. Of several inputs, the greatest kind holds.
type Kind uint8

// The kinds. A pipe holds the number of one, so the numbers must not change.
const (
	// None is the kind of what is no pipe, and of a pipe whose writer has not told.
	None Kind = iota
	// Batch is one result, which counts only if it is whole.
	Batch
	// several commands write the pipe, perhaps in a loop without end.
	several
	// Feed may never end, so each row counts as it comes.
	Feed
	// Unattended is a feed that continues earlier runs, and whose rows no later run gives again.
	Unattended
	// UnattendedInputs is Unattended, but a row counts only once a mark has followed it.
	UnattendedInputs
)

const (
	unfinishedBit uint32 = syscall.S_IXUSR
	failedBit     uint32 = syscall.S_ISUID // outlasts the success of another writer
)

// kindModes has the bits for each Kind.
var kindModes = []uint32{0, 0o0001, 0o0010, 0o0011, 0o1000, 0o1001}

const kindBits uint32 = 0o1011

func kindOf(mode uint32) Kind { return Kind(max(0, slices.Index(kindModes, mode&kindBits))) }

func raised(mode uint32, kind Kind) uint32 {
	return mode&^kindBits | kindModes[max(kind, kindOf(mode))]
}

// withPipe calls use if the file is an unnamed pipe. A named one would keep its mode for the next writer.
func withPipe(file *os.File, use func(fd int, mode uint32)) {
	const pipeFileSystem = 0x50495045
	conn, err := file.SyscallConn()
	if err != nil {
		return
	}
	_ = conn.Control(func(fd uintptr) { // it fails only for a closed file
		var system syscall.Statfs_t
		if syscall.Fstatfs(int(fd), &system) != nil || system.Type != pipeFileSystem {
			return
		}
		var stat syscall.Stat_t
		if syscall.Fstat(int(fd), &stat) == nil {
			use(int(fd), uint32(stat.Mode)&0o7777) //nolint:unconvert // it is narrower on macOS
		}
	})
}

var changing sync.Mutex

// change sets the mode of a pipe, and reports whether it could.
func change(file *os.File, to func(mode uint32) uint32) (changed bool) {
	changing.Lock()
	defer changing.Unlock()
	withPipe(file, func(fd int, mode uint32) { changed = syscall.Fchmod(fd, to(mode)) == nil })
	return changed
}

// Writer is a command's hold on the pipe that it writes.
type Writer struct {
	file  *os.File
	first bool // no other writer was at work, or had died
}

// Begin marks a pipe as unfinished, until End.
func Begin(file *os.File) *Writer {
	w := &Writer{file: file}
	change(file, func(mode uint32) uint32 {
		w.first = mode&unfinishedBit == 0
		if kindOf(mode) != None {
			mode = raised(mode, several)
		}
		return mode | unfinishedBit
	})
	return w
}

// End records how the command has ended. It reports whether the reader will know.
func (w *Writer) End(failed bool) (told bool) {
	return change(w.file, func(mode uint32) uint32 {
		if failed {
			return mode | failedBit
		} else if w.first {
			return mode &^ unfinishedBit
		}
		return mode
	})
}

// Tell raises the kind of a pipe. Call it before writing the rows that it concerns.
func Tell(file *os.File, kind Kind) {
	change(file, func(mode uint32) uint32 { return raised(mode, kind) })
}
