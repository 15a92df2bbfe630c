package ccsds

import (
	"errors"
	"io"
	"slices"

	"orbpipe/formats/internal/codec"
)

// Messages goes through a file's messages of some types, one at a time.
type Messages struct {
	Syntax Syntax
	// Last is the latest event read.
	Last Event
	// Skipped counts the messages of other types, and whatever else the caller adds.
	Skipped Skipped

	in     *codec.Input
	events Reader
	types  []string
	held   bool // Last starts a message that Start has yet to give
}

// NewMessages takes the types to read, such as TDM.
func NewMessages(in *codec.Input, types ...string) *Messages {
	events, syntax := NewReader(in.Bytes, in.Origin)
	return &Messages{Syntax: syntax, in: in, events: events, types: types}
}

// Warn tells the user what was skipped, if anything was.
func (m *Messages) Warn() {
	if m.Skipped.FirstLine() > 0 {
		m.in.Warn(m.in.Name + ": skipped: " + m.Skipped.String())
	}
}

// Start gives the event that starts the next message, or io.EOF.
func (m *Messages) Start() (Event, error) {
	for {
		if !m.held {
			if err := m.next(); err != nil {
				return m.Last, err
			}
		}
		m.held = false
		if m.Last.Kind != Message {
			continue
		}
		if slices.Contains(m.types, m.Last.Name) {
			return m.Last, nil
		}
		m.Skipped.Add("a message of type "+m.Last.Name, m.Last.Place)
	}
}

// Each hands over the rest of the message's events.
func (m *Messages) Each(take func(Event) error) error {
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
		// XML shows where a message ends, so a live input need not wait for the next.
		if err := take(m.Last); err != nil || m.Last.Kind == End && m.Last.Name == "body" {
			return err
		}
	}
}

func (m *Messages) next() error {
	e, err := m.events.Next()
	if err == nil {
		m.Last = e
	}
	return err
}
