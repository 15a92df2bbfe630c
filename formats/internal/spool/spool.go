// Package spool holds bytes in memory while they are few, and in a temporary file beyond that.
package spool

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
)

const defaultMemory = 4 << 20

// Buffer is a buffer of any size. The zero value is empty.
type Buffer struct {
	// Memory is how many bytes may stay in memory. Zero means 4 MiB.
	Memory int

	file   *os.File // has no name, so that not even a kill leaves it behind
	onDisk int64
	tail   []byte
}

// Len gives the number of bytes written.
func (b *Buffer) Len() int64 { return b.onDisk + int64(len(b.tail)) }

// Write implements io.Writer.
func (b *Buffer) Write(p []byte) (int, error) {
	if len(b.tail)+len(p) > cmp.Or(b.Memory, defaultMemory) {
		if err := b.moveToDisk(); err != nil {
			return 0, fmt.Errorf("no room for a temporary file in %s (TMPDIR names another folder): %w",
				os.TempDir(), err)
		}
	}
	b.tail = append(b.tail, p...)
	return len(p), nil
}

func (b *Buffer) moveToDisk() (err error) {
	if b.file == nil {
		if b.file, err = os.CreateTemp("", "orbpipe-"); err != nil {
			return errors.Unwrap(err)
		}
		if err := os.Remove(b.file.Name()); err != nil {
			return err
		}
	}
	if _, err := b.file.WriteAt(b.tail, b.onDisk); err != nil {
		return errors.Unwrap(err) // the file's name means nothing to the user
	}
	b.onDisk, b.tail = b.Len(), b.tail[:0]
	return nil
}

// ReadAt implements io.ReaderAt.
func (b *Buffer) ReadAt(p []byte, offset int64) (n int, err error) {
	if offset < b.onDisk {
		n, err = b.file.ReadAt(p[:min(int64(len(p)), b.onDisk-offset)], offset)
		if err != nil || n == len(p) {
			return n, err
		}
	}
	inMemory, err := bytes.NewReader(b.tail).ReadAt(p[n:], offset+int64(n)-b.onDisk)
	return n + inMemory, err
}

// Section reads from one offset up to another. It is valid until Reset.
func (b *Buffer) Section(from, to int64) *io.SectionReader {
	return io.NewSectionReader(b, from, to-from)
}

// Reset empties the buffer and gives its disk space back.
func (b *Buffer) Reset() {
	if b.file != nil {
		_ = b.file.Close() // its content is no longer wanted
	}
	*b = Buffer{Memory: b.Memory, tail: b.tail[:0]}
}
