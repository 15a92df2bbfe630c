package ccsds

import (
	"bufio"
	"cmp"
	"errors"
	"io"
	"slices"
	"strings"

	"orbpipe/formats/internal/codec"
	"orbpipe/pipe"
)

// Limits that keep a damaged file from filling memory.
const (
	longestItem = 1 << 20  // bytes in a line or an XML token
	longestText = 16 << 10 // bytes kept of a message that is set aside
	deepest     = 32       // XML elements inside each other
)

// Row appends its cells to the tuple being built, and gives its line in the file.
type Row interface{ AppendTo(*pipe.Batch) (line int) }

// Parts gives a message's rows a part at a time, so that they need not all be in memory, and then io.EOF. A part is valid
// until the next call, and may be empty.
type Parts[R Row] func() ([]R, error)

// OnePart gives the rows of a message that has been read whole.
func OnePart[R Row](rows ...R) Parts[R] {
	return func() ([]R, error) {
		part := rows
		if rows = nil; part == nil {
			return nil, io.EOF
		}
		return part, nil
	}
}

// Hold appends to a list that may get very long. It grows in a few large steps, since the many copies that append leaves
// behind would take four times the memory of the list.
func Hold[T any](list []T, item T) []T {
	if len(list) == cap(list) {
		list = append(make([]T, 0, max(1, 4*len(list))), list...)
	}
	return append(list, item)
}

// Table says how the messages of some types become rows.
type Table[R Row] struct {
	Name           string // in messages, such as "a TDM"
	Types, Columns []string
	// Parse reads the rest of the message that starts with an event, or leaves some of that to the parts.
	Parse func(m *Messages, start Event) (Parts[R], error)
	// Needs, if set, names what makes a row. It is then an error if all that the input holds is skipped.
	Needs string
}

// NewReader reads the input, in either syntax.
func (t Table[R]) NewReader(in *codec.Input) (codec.Reader, error) {
	rows, err := codec.FixedRows(in, t.Name, t.Columns)
	r := &tableReader[R]{Rows: rows, table: t, messages: Messages{In: in, names: exactNames{}}}
	r.messages.events, r.messages.Syntax = newEvents(in.Bytes, in.Origin)
	return r, err
}

type tableReader[R Row] struct {
	*codec.Rows
	table    Table[R]
	messages Messages
	parts    Parts[R] // nil between messages
	ready    []R
	used     bool // some message has made a row
}

func (r *tableReader[R]) Read(batch *pipe.Batch) (mark pipe.Mark, err error) {
	in := r.messages.In
	for err == nil && !batch.Full() && (len(r.ready) > 0 || batch.Len() == 0 || !in.Live) {
		if len(r.ready) == 0 {
			err = r.readPart()
			continue
		}
		if fault := r.End(batch, in.Place(r.ready[0].AppendTo(batch))); fault != nil {
			return mark, fault
		}
		r.ready, r.used = r.ready[1:], true
	}
	return mark, err
}

func (r *tableReader[R]) readPart() (err error) {
	if r.parts == nil {
		return r.readMessage()
	}
	if r.ready, err = r.parts(); errors.Is(err, io.EOF) {
		r.parts, err = nil, nil
	}
	return err
}

// readMessage parses the next message if it is of the table's types. At the end it tells what was skipped.
func (r *tableReader[R]) readMessage() (err error) {
	m := &r.messages
	if !m.held {
		err = m.next()
	}
	m.held = false
	switch skipped := m.Skipped.kinds; {
	case errors.Is(err, io.EOF) && skipped != nil && !r.used && r.table.Needs != "":
		return codec.Faultf(m.In.Place(skipped[0].line), "", "there is no usable %s, only %s", r.table.Needs, &m.Skipped)
	case errors.Is(err, io.EOF) && skipped != nil:
		m.In.Warn(m.In.Name + ": skipped: " + m.Skipped.String())
	case err != nil:
	case m.Last.Kind != Message:
		m.remarks.take(m.Last)
	case slices.Contains(r.table.Types, m.Last.Name):
		r.parts, err = r.table.Parse(m, m.Last)
	default:
		m.Skipped.Add("a message of type "+m.Last.Name, m.Last.Place)
		err = m.each(func(Event) error { return nil })
		m.remarks = remarks{}
	}
	return err
}

// Messages gives a parser the events of one message at a time.
type Messages struct {
	In     *codec.Input
	Syntax Syntax
	// Last is the latest event read.
	Last Event
	// Skipped counts the messages of other types, and whatever else the parser adds.
	Skipped Skipped

	events  func() (Event, error)
	held    bool // Last starts a message that has yet to be parsed
	names   exactNames
	remarks remarks
}

// newEvents reads UTF-8 text, whose blocks must nest properly. Next gives io.EOF after the last event, and a
// *pipe.DataError for a fault in the syntax.
func newEvents(in *bufio.Reader, origin codec.Origin) (next func() (Event, error), _ Syntax) {
	// Look no further than the first character that is not a space, so that a live input is not kept waiting.
	head, err := in.Peek(1)
	for err == nil && head[len(head)-1] <= ' ' {
		head, err = in.Peek(len(head) + 1)
	}
	if syntaxOf(head) == XML {
		return newXMLReader(in, origin.Name).Next, XML
	}
	return newKVNReader(in, origin).Next, KVN
}

// ErrPause makes Each return, if the function that it calls gives it. Each goes on when it is called again.
var ErrPause = errors.New("the message goes on")

// Each hands over the rest of the message's events. It refuses a message whose comments contradict its keywords.
func (m *Messages) Each(take func(Event) error) error {
	err := m.each(take)
	if err == nil || errors.Is(err, ErrPause) {
		err = cmp.Or(m.remarks.check(), err)
	}
	if err == nil {
		m.remarks = remarks{}
	}
	return err
}

func (m *Messages) each(take func(Event) error) error {
	for {
		if err := m.next(); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		m.held = m.Last.Kind == Message
		if m.held {
			return nil
		}
		m.remarks.take(m.Last)
		// XML shows where a message ends, so a live input need not wait for the next.
		if err := take(m.Last); err != nil || m.Last.Kind == End && m.Last.Name == "body" {
			return err
		}
	}
}

// Record is Each for a message that makes one row, and so is set aside whole if take or finish finds a fault.
// Take gets only fields and comments.
func (m *Messages) Record(start Event, take func(Event) error, finish func() error) (kept bool, err error) {
	var fault error
	text := []byte("CCSDS_" + start.Name + "_VERS = " + start.Value)
	err = m.Each(func(e Event) error {
		line := ""
		switch e.Kind {
		case Data:
			line, fault = "\n"+e.Value, cmp.Or(fault, e.Errorf("%.40q is not KEYWORD = value", e.Value))
		case Field:
			line, fault = "\n"+e.Name+" = "+e.Value, cmp.Or(fault, take(e))
		case Comment:
			fault = cmp.Or(fault, take(e))
		}
		if len(text) < longestText {
			text = append(text, line...)
		}
		return nil
	})
	if err != nil {
		return false, err
	}
	if fault == nil {
		fault = finish()
	}
	return fault == nil, m.In.SetAside(strings.TrimSpace(string(text)), fault)
}

func (m *Messages) next() error {
	e, err := m.events()
	if err == nil {
		m.names.restore(&e)
		m.Last = e
	}
	return err
}
