package ccsds

import (
	"bufio"
	"io"

	"orbpipe/formats/internal/codec"
)

// Limits that keep a damaged file from filling memory.
const (
	longestItem = 1 << 20 // bytes in a line or an XML token
	deepest     = 32      // XML elements inside each other
)

// Reader gives the events of a file, whose blocks nest properly.
type Reader interface {
	// Next gives io.EOF after the last event. A fault in the syntax is a *pipe.DataError, and ends the reading.
	Next() (Event, error)
}

// NewReader reads UTF-8 text in either syntax. The origin's name goes into each event's place.
func NewReader(text io.Reader, origin codec.Origin) (Reader, Syntax) {
	in := bufio.NewReader(text)
	// Look no further than the first character that is not a space, so that a live input is not kept waiting.
	for n := 1; n <= in.Size(); n++ {
		head, err := in.Peek(n)
		if err != nil || head[n-1] > ' ' {
			if syntaxOf(head) == XML {
				return newXMLReader(in, origin.Name), XML
			}
			break
		}
	}
	return newKVNReader(in, origin), KVN
}
