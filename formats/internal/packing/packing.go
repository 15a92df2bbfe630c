// Package packing reads and writes gzip and zstd.
package packing

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"

	"orbpipe/formats/internal/codec"
)

const (
	bufferBytes = 8 << 10
	// mostWindow is what the zstd program itself accepts unasked.
	mostWindow = 128 << 20
)

// Unpack gives the content of r, and tells whether it was packed.
func Unpack(r io.Reader) (content *bufio.Reader, packed bool, err error) {
	raw := bufio.NewReaderSize(&stickyReader{from: r}, bufferBytes)
	unpacker := new(stickyReader)
	switch {
	case codec.StartsWith(raw, "\x1f\x8b"):
		unpacker.packing = "gzip"
		unpacker.from, err = gzip.NewReader(raw)
	case codec.StartsWith(raw, "\x28\xb5\x2f\xfd"), codec.StartsWith(raw, "\x50\x2a\x4d\x18"): // a frame, or pzstd's index
		// With a concurrency of 1 the decoder has no goroutine, and need not be closed.
		unpacker.packing = "zstd"
		unpacker.from, err = zstd.NewReader(raw, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(mostWindow))
	default:
		return raw, false, nil
	}
	return bufio.NewReaderSize(unpacker, bufferBytes), true, unpacker.explain(err)
}

// stickyReader repeats its first error. A bufio.Reader reports an error only once, so a Peek would swallow it.
type stickyReader struct {
	from    io.Reader
	packing string
	err     error
}

func (s *stickyReader) Read(p []byte) (n int, err error) {
	if s.err == nil {
		n, err = s.from.Read(p)
		s.err = s.explain(err)
	}
	return n, s.err
}

func (s *stickyReader) explain(err error) error {
	switch {
	case err == nil || s.packing == "" || errors.Is(err, io.EOF):
		return err
	case errors.Is(err, io.ErrUnexpectedEOF):
		return fmt.Errorf("the %s data are cut short", s.packing)
	default:
		return fmt.Errorf("the %s data cannot be unpacked: %w", s.packing, err)
	}
}

// Cut splits a name in lower case into the rest and the extension that asks for packing, if it has one.
func Cut(name string) (rest, extension string) {
	for _, extension := range [...]string{".gz", ".zst", ".zstd"} {
		if rest, ok := strings.CutSuffix(name, extension); ok {
			return rest, extension
		}
	}
	return name, ""
}

// Packer packs what is written to it. Close leaves the destination open.
type Packer interface {
	io.WriteCloser
	Flush() error
}

// NewPacker takes an extension from Cut.
func NewPacker(w io.Writer, extension string) (Packer, error) {
	if extension == ".gz" {
		return gzip.NewWriter(w), nil
	}
	return zstd.NewWriter(w, zstd.WithEncoderConcurrency(1), zstd.WithZeroFrames(true))
}
