// Package spill holds bytes and tuples in memory while they are few, and in a temporary file beyond that.
package spill

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
)

const memoryBytes = 4 << 20

// Bytes is a buffer of any size. The zero value is empty.
type Bytes struct {
	file   *os.File // has no name, so that not even a kill leaves it behind
	onDisk int64
	tail   []byte
}

// Len gives the number of bytes written.
func (b *Bytes) Len() int64 { return b.onDisk + int64(len(b.tail)) }

// Write implements io.Writer.
func (b *Bytes) Write(p []byte) (int, error) {
	if len(b.tail)+len(p) > memoryBytes {
		if err := b.moveToDisk(); err != nil {
			return 0, fmt.Errorf("no room for a temporary file in %s (TMPDIR names another folder): %w", os.TempDir(), err)
		}
	}
	b.tail = append(b.tail, p...)
	return len(p), nil
}

func (b *Bytes) moveToDisk() (err error) {
	if b.file == nil {
		if b.file, err = os.CreateTemp("", "orbpipe-"); err != nil {
			return err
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

// Section reads from one offset up to another. It is valid until the next Write or Reset.
func (b *Bytes) Section(from, to int64) io.Reader {
	inMemory := bytes.NewReader(b.tail[max(0, from-b.onDisk):max(0, to-b.onDisk)])
	if from >= b.onDisk {
		return inMemory
	}
	return io.MultiReader(io.NewSectionReader(b.file, from, min(to, b.onDisk)-from), inMemory)
}

// Reset empties the buffer and gives its disk space back.
func (b *Bytes) Reset() {
	if b.file != nil {
		_ = b.file.Close() // its content is no longer wanted
	}
	*b = Bytes{tail: b.tail[:0]}
}
