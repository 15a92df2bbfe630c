// Package ccsds reads and writes the two syntaxes that CCSDS navigation messages share, keyword = value
// notation (KVN) and XML, as one stream of events. It knows only the keywords that all messages have.
//
// A type of message is a package beside this one, with a Table for its rows and a user of Writer.
package ccsds

import (
	"bytes"
	"regexp"

	"orbpipe/formats/internal/codec"
	"orbpipe/pipe"
)

// Syntax is one of the two forms of a message.
type Syntax uint8

// The syntaxes.
const (
	KVN Syntax = iota
	XML
)

// Kind says what an Event is.
type Kind uint8

const (
	// Message starts a message, which runs to the next or to the end. Name is its type, such as TDM, and Value its version.
	Message Kind = iota + 1
	// Begin opens a block. Name is that of its XML element. KVN delimits only "metadata", "data" and "covariance".
	Begin
	// End closes the innermost block, which Name repeats.
	End
	// Field gives the keyword Name a Value, which may be empty, and perhaps a Unit.
	Field
	// Data is a KVN line without a keyword, such as an OEM's state. Value is the line.
	Data
	// Comment holds its text in Value.
	Comment
)

// Event is one step through a file.
type Event struct {
	Kind              Kind
	Name, Value, Unit string
	Place             pipe.Place
}

// Errorf gives a *pipe.DataError at the event's place.
func (e Event) Errorf(format string, args ...any) error {
	return codec.Faultf(e.Place, "", format, args...)
}

// Number reads a field's value as a finite number.
func (e Event) Number() (float64, error) {
	value, ok := pipe.ParseNumber([]byte(e.Value))
	if !ok {
		return 0, e.Errorf("%s is %.40q, which is not a number", e.Name, e.Value)
	}
	return value, nil
}

var (
	kvnStart = regexp.MustCompile(`^(?:\s*(?:COMMENT|#).*\n)*\s*CCSDS_([A-Z]{3})_VERS\s*=`)
	xmlStart = regexp.MustCompile(`<(?:\w+:)?(omm|opm|oem|ocm|tdm|cdm|rdm|aem|apm|acm)[\s>]`)
	emptyNDM = regexp.MustCompile(`^\s*(?:<\?xml[^>]*>)?\s*<ndm[^>]*(?:/>|>\s*</ndm>)\s*$`)
)

// IsEmpty tells whether the start of a file is a whole combined NDM that holds no message.
func IsEmpty(head []byte) bool { return syntaxOf(head) == XML && emptyNDM.Match(head) }

// Sniff gives the type of the first message in the start of a file, such as OMM, or nothing.
func Sniff(head []byte) string {
	start := kvnStart
	if syntaxOf(head) == XML {
		start = xmlStart
	}
	if found := start.FindSubmatch(head); found != nil {
		return string(bytes.ToUpper(found[1]))
	}
	return ""
}

func syntaxOf(head []byte) Syntax {
	if bytes.HasPrefix(bytes.TrimSpace(head), []byte("<")) {
		return XML
	}
	return KVN
}
