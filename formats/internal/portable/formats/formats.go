// Package formats takes the place of orbpipe's package formats in a generated network program. It knows only CSV in
// UTF-8, and so needs only the standard library.
package formats

import (
	"bufio"
	"errors"
	"io"
	"strings"

	"orbpipe/formats/internal/codec"
	"orbpipe/formats/internal/csv"
	"orbpipe/pipe"
)

type (
	// Writer writes tuples.
	Writer = codec.Writer
	// Origin is where an input comes from, and what is to be done about its faults.
	Origin = codec.Origin
	// ReadOptions settle what a reader cannot tell from its input.
	ReadOptions = codec.ReadOptions
	// WriteOptions say how to write.
	WriteOptions = codec.WriteOptions
)

// These write the lines that stand between the rows on a pipe.
var (
	AppendMark    = csv.AppendMark
	AppendFailure = csv.AppendFailure
)

// NewReader reads the header, after any byte-order mark. It gives io.EOF if there is no header.
func NewReader(r io.Reader, origin Origin) (codec.Reader, error) {
	const byteOrderMark = "\ufeff"
	in := &codec.Input{Origin: origin, Bytes: bufio.NewReader(r)}
	if codec.StartsWith(in.Bytes, byteOrderMark) {
		_, _ = in.Bytes.Discard(len(byteOrderMark)) // cannot fail: the bytes are in the buffer
	}
	reader, err := csv.Format.NewReader(in)
	if err == nil && strings.Contains(strings.Join(reader.Schema().Names(), ""), "\r") {
		return nil, in.Fault(1, errors.New("lines must end in LF or CRLF, and not in CR alone"))
	}
	return reader, err
}

// NewWriter writes CSV, whatever the file is named.
func NewWriter(w io.Writer, _ string, schema pipe.Schema, options WriteOptions) (Writer, error) {
	return csv.Format.NewWriter(w, schema, options)
}

// NewWire writes CSV for orbpipe to read from a pipe. The header always asks that no name or cell be changed.
func NewWire(w io.Writer, schema pipe.Schema) Writer {
	return csv.NewWire(w, schema, func([]byte) (codec.Reader, error) { return nil, errors.ErrUnsupported })
}
