package ccsds

import (
	"bytes"
	"cmp"
	"encoding/xml"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode"

	"orbpipe/formats/internal/codec"
)

// namespaces are the attributes that the root element must have (505.0-B, section 4).
const namespaces = ` xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance" xmlns:ndm="urn:ccsds:schema:ndmxml"`

// Writer writes messages of one type, in either syntax. It holds the text until Flush or the end of a message.
//
// A file holds one message, unless it is XML, where several make a combined NDM. So the first message waits until it
// is known whether others follow. With the option EndFile, each message is a file of its own.
type Writer struct {
	out           io.Writer
	syntax        Syntax
	kind, version string
	options       codec.WriteOptions

	text    bytes.Buffer
	open    []block
	notesAt int    // where in the text the innermost block takes comments
	object  string // what the open message is about

	messages, expected int
	begun              bool // some of the present file has been written out
}

type block struct{ element, delimiter string }

// NewWriter takes the type of the messages, such as OMM, and the version of its standard.
func NewWriter(out io.Writer, syntax Syntax, kind, version string, options codec.WriteOptions) *Writer {
	return &Writer{out: out, syntax: syntax, kind: kind, version: version, options: options}
}

// Syntax gives the syntax that is written.
func (w *Writer) Syntax() Syntax { return w.syntax }

// Expect says how many messages there will be, so that a long one need not be held. It may be called again with more,
// until the first Flush. It fails if the output cannot hold so many.
func (w *Writer) Expect(messages int) error {
	w.expected = max(w.expected, messages)
	if messages > 1 && w.syntax == KVN && w.options.EndFile == nil {
		return fmt.Errorf("these rows make more than one %s, but a KVN file may hold only one: "+
			"sink DIR/ --format %s writes a file for each, and --format %[2]s-xml writes them all in one",
			w.kind, strings.ToLower(w.kind))
	}
	return nil
}

// BeginMessage starts a message about an object, and opens its header for any further keywords. The date is one from the
// data, not from the clock, so that the same input gives the same bytes.
func (w *Writer) BeginMessage(object, date string) error {
	w.object, w.messages = object, w.messages+1
	if w.messages > 1 {
		if err := w.Expect(w.messages); err != nil {
			return err
		}
	}
	if w.syntax == XML {
		fmt.Fprintf(&w.text, "<%s id=\"CCSDS_%s_VERS\" version=%q>\n", strings.ToLower(w.kind), w.kind, w.version)
	} else {
		w.Field("CCSDS_"+w.kind+"_VERS", w.version, "")
	}
	w.open = append(w.open, block{element: strings.ToLower(w.kind)})
	w.Begin("header", "")
	w.Field("CREATION_DATE", date, "")
	w.Text("ORIGINATOR", cmp.Or(strings.TrimSpace(w.options.Originator), "orbpipe"))
	return nil
}

// BeginBody closes the header and opens the body.
func (w *Writer) BeginBody() {
	w.End()
	w.Begin("body", "")
}

// Begin opens a block. XML names it by element. KVN shows it only if it has a delimiter, such as META.
func (w *Writer) Begin(element, delimiter string) {
	if w.syntax == XML {
		w.indent()
		fmt.Fprintf(&w.text, "<%s>\n", element)
	} else if delimiter != "" {
		fmt.Fprintf(&w.text, "\n%s_START\n", delimiter)
	}
	w.open, w.notesAt = append(w.open, block{element, delimiter}), w.text.Len()
}

// End closes the innermost block.
func (w *Writer) End() {
	last := w.open[len(w.open)-1]
	w.open = w.open[:len(w.open)-1]
	if w.syntax == XML {
		w.indent()
		fmt.Fprintf(&w.text, "</%s>\n", last.element)
	} else if last.delimiter != "" {
		fmt.Fprintf(&w.text, "%s_STOP\n", last.delimiter)
	}
}

// EndMessage closes every open block, and the message.
func (w *Writer) EndMessage() error {
	for len(w.open) > 0 {
		w.End()
	}
	if err := w.Flush(); err != nil || w.options.EndFile == nil {
		return err
	}
	w.begun = false
	return w.options.EndFile(w.object)
}

// Field writes a keyword's value, and its unit unless that is empty. A user's text goes by Text.
func (w *Writer) Field(keyword, value, unit string) {
	if w.syntax == KVN {
		if unit != "" {
			value += " [" + unit + "]"
		}
		w.Data(keyword + " = " + value)
		return
	}
	w.indent()
	attributes := ""
	if parameter, ok := strings.CutPrefix(keyword, "USER_DEFINED_"); ok {
		keyword, attributes = "USER_DEFINED", ` parameter="`+parameter+`"`
	} else if unit != "" {
		attributes = ` units="` + unit + `"`
	}
	fmt.Fprintf(&w.text, "<%s%s>", keyword, attributes)
	_ = xml.EscapeText(&w.text, []byte(oneLine(value))) // a bytes.Buffer does not fail
	fmt.Fprintf(&w.text, "</%s>\n", keyword)
}

// Text writes a name. One that KVN cannot hold gets a stand-in, and a note from which the reader restores it.
func (w *Writer) Text(keyword, name string) {
	name = strings.TrimSpace(oneLine(name))
	if plain := standIn(name); w.syntax == KVN && plain != name {
		rest := bytes.Clone(w.text.Bytes()[w.notesAt:])
		w.text.Truncate(w.notesAt)
		w.Note(keyword, name)
		w.text.Write(rest)
		name = plain
	}
	w.Field(keyword, name, "")
}

// Comment writes a comment. The standards allow one only at the start of a block.
func (w *Writer) Comment(text string) {
	if w.syntax == XML {
		w.Field("COMMENT", text, "")
	} else {
		w.Data("COMMENT " + text)
	}
}

// Data writes a KVN line that has no keyword.
func (w *Writer) Data(line string) {
	w.text.WriteString(strings.TrimRight(oneLine(line), " "))
	w.text.WriteByte('\n')
}

// Flush writes out the text so far, unless the start of the file still depends on how many messages follow.
func (w *Writer) Flush() error {
	if w.expected == 0 && w.options.EndFile == nil {
		return nil
	}
	return w.flush()
}

// FlushSome is Flush for the loop of a long message. It waits until there is enough text for a large write.
func (w *Writer) FlushSome() error {
	const enough = 64 << 10
	if w.text.Len() < enough {
		return nil
	}
	return w.Flush()
}

func (w *Writer) flush() error {
	text := w.text.Bytes()
	switch {
	case w.syntax == KVN || w.begun:
	case w.combined():
		text = slices.Concat([]byte(xml.Header+"<ndm"+namespaces+">\n"), text)
	default:
		text = slices.Concat([]byte(xml.Header), bytes.Replace(text, []byte(" "), []byte(namespaces+" "), 1))
	}
	_, err := w.out.Write(text)
	w.text.Reset()
	w.begun, w.notesAt = true, 0
	return err
}

func (w *Writer) combined() bool {
	return w.syntax == XML && w.options.EndFile == nil && max(w.messages, w.expected) != 1
}

// Close ends the file, after the last message has ended. It does not close the destination.
func (w *Writer) Close() error {
	if w.options.EndFile != nil {
		return nil
	}
	if w.combined() {
		w.text.WriteString("</ndm>\n")
	}
	return w.flush()
}

func (w *Writer) indent() {
	for range w.open {
		w.text.WriteString("  ")
	}
}

// oneLine keeps a user's text from starting a line of its own.
func oneLine(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return ' '
		}
		return r
	}, text)
}
