// Package codec holds what the formats share: their interfaces, their options and the building of rows.
package codec

import (
	"bufio"
	"errors"
	"fmt"
	"io"

	"orbpipe/pipe"
)

// Format is one row of the table of formats.
type Format struct {
	// Name is what --format calls it.
	Name string
	// Extensions, each with its dot, make a sink choose it.
	Extensions []string
	// SavedAs is the usual extension, where that does not choose the format.
	SavedAs string
	// Magic is how a binary format starts. Such input is not decoded as text.
	Magic string
	// Detect tells from its first bytes whether an input has this format. On live input, head may be one line.
	Detect func(head []byte) bool
	// NewReader reads the header. It gives io.EOF if the input is empty.
	NewReader func(in *Input) (Reader, error)
	// NewWriter writes the header.
	NewWriter NewWriter
	// NewAppender continues an earlier writer's output. It is nil for a format that cannot be appended to.
	NewAppender NewWriter
	// Messages says how many CCSDS messages a file holds, for a format that can give each a file by EndFile.
	Messages MessagesInFile
	// Approaches says that each message is about a close approach. What EndFile is told is then the two objects, an
	// underscore, and the time as ApproachTime has it.
	Approaches bool
}

// ApproachTime is the layout of the time, in UTC, in the name of a close approach.
const ApproachTime = "20060102T150405"

// MessagesInFile is how many messages a file may hold.
type MessagesInFile uint8

// The zero value is for a format that does not write a message for each object.
const (
	OneMessage MessagesInFile = iota + 1
	ManyMessages
)

// NewWriter starts an output.
type NewWriter func(w io.Writer, schema pipe.Schema, options WriteOptions) (Writer, error)

// Reader gives the tuples of one input.
type Reader interface {
	Schema() pipe.Schema
	// Read adds tuples to the batch until it is full, a mark follows them, or more would mean
	// waiting for live input. It gives io.EOF, perhaps with the last tuples, at the end.
	Read(batch *pipe.Batch) (pipe.Mark, error)
}

// Writer writes tuples. It hands whole rows to its io.Writer, which does the buffering.
type Writer interface {
	Write(batch *pipe.Batch) error
	// Flush writes the rows that are held back, as far as the format allows.
	Flush() error
	// Close ends the output, and leaves the io.Writer open.
	Close() error
}

// Screener is a Writer that cannot write every row. Its Screen is a pipe.Screen.
type Screener interface {
	Screen(row pipe.Row, stamp pipe.Stamp) *pipe.DataError
}

// AsFault gives the fault that an error, which may be nil, finds with a row.
func AsFault(place pipe.Place, err error) *pipe.DataError {
	if fault, ok := errors.AsType[*pipe.DataError](err); ok || err == nil {
		return fault
	}
	return Fault(place, err)
}

// Origin names an input, and says how to read it and what to do with its faulty records.
type Origin struct {
	// Name is the input's name in messages.
	Name string
	// Live input can go quiet, so a reader must give what it has rather than wait for more.
	Live bool
	// EndsLines says that a last line without its end was cut off, as when a socket's sender dies.
	EndsLines bool
	Options   ReadOptions
	// Reject takes a faulty record, and gives nil if reading is to go on. If it is nil, every fault is an error.
	Reject func(record []byte, fault *pipe.DataError) error
	// Warn tells the user something. It may be nil.
	Warn func(message string)
}

// Input is what a format reads.
type Input struct {
	Origin
	// Bytes are unpacked and, for a format without Magic, in UTF-8.
	Bytes *bufio.Reader
	// Again gives the same text from its start. It is nil where the input cannot be read twice.
	Again func() (*bufio.Reader, error)
	// File has the same bytes at any offset, for a binary format. It is nil where they must be read in order.
	File *io.SectionReader
}

// StartsWith looks at the next bytes without taking them. It waits for no more of them than it must.
func StartsWith(r *bufio.Reader, magic string) bool {
	for n := 1; n <= len(magic); n++ {
		if head, _ := r.Peek(n); string(head) != magic[:n] {
			return false
		}
	}
	return true
}

// Place gives a line of the input.
func (in *Input) Place(line int) pipe.Place { return pipe.Place{File: in.Name, Line: line} }

// Fault gives an error that names a line of the input.
func (in *Input) Fault(line int, cause error) *pipe.DataError {
	return Fault(in.Place(line), cause)
}

// Fault gives an error at a place. Bad bytes are reported at their own line, which may lie ahead of the parser.
func Fault(place pipe.Place, cause error) *pipe.DataError {
	if bad, ok := errors.AsType[*EncodingError](cause); ok {
		place.Line, cause = bad.Line, bad.Cause
	}
	return &pipe.DataError{Place: place, Cause: cause}
}

// Faultf gives an error at a place, and in a column unless that is empty.
func Faultf(place pipe.Place, column, format string, args ...any) *pipe.DataError {
	return &pipe.DataError{Place: place, Column: column, Cause: fmt.Errorf(format, args...)}
}

// EncodingError reports bytes that are not text in the input's encoding.
type EncodingError struct {
	Line  int
	Cause error
}

func (e *EncodingError) Error() string { return fmt.Sprintf("line %d: %v", e.Line, e.Cause) }

// SetAside rejects a record if err is a fault in it. Any other error, or none, is given back.
func (in *Input) SetAside(record string, err error) error {
	if fault, ok := errors.AsType[*pipe.DataError](err); ok {
		return in.Reject([]byte(record), fault)
	}
	return err
}

// Limits on input. They are far above real use, and keep a damaged file from filling memory.
const (
	MaxLineBytes = 16 << 20
	MaxColumns   = 10_000
)
