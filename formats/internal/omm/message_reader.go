package omm

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"orbpipe/formats/internal/ccsds"
	"orbpipe/formats/internal/codec"
	"orbpipe/formats/internal/elementset"
	"orbpipe/pipe"
)

type messageReader struct {
	*codec.Rows
	in       *codec.Input
	messages *ccsds.Messages
}

type message struct {
	place  pipe.Place
	record elementset.Record
	seen   [elementset.Fields]bool
	text   []byte          // its keywords, for a message that is set aside
	fault  *pipe.DataError // the first
}

// longestText bounds what is kept of a faulty message.
const longestText = 16 << 10

func newMessageReader(in *codec.Input) (codec.Reader, error) {
	rows, err := codec.FixedRows(in, "an OMM", elementset.Columns())
	return &messageReader{Rows: rows, in: in, messages: ccsds.NewMessages(in, "OMM")}, err
}

func (r *messageReader) Read(batch *pipe.Batch) (pipe.Mark, error) {
	for !batch.Full() && (batch.Len() == 0 || !r.in.Live) {
		start, err := r.messages.Start()
		if errors.Is(err, io.EOF) {
			r.messages.Warn()
		}
		if err != nil {
			return pipe.Mark{}, err
		}
		m := &message{place: start.Place, text: []byte("CCSDS_OMM_VERS = " + start.Value)}
		if err := r.messages.Each(m.take); err != nil {
			return pipe.Mark{}, err
		}
		if err := r.finish(m, batch); err != nil {
			return pipe.Mark{}, err
		}
	}
	return pipe.Mark{}, nil
}

func (m *message) take(event ccsds.Event) error {
	if event.Kind != ccsds.Field && event.Kind != ccsds.Data {
		return nil
	}
	if len(m.text) < longestText {
		m.text = fmt.Appendf(m.text, "\n%s = %s", event.Name, event.Value)
	}
	if err := m.set(event); err != nil && m.fault == nil {
		m.fault = &pipe.DataError{Place: event.Place, Cause: err}
	}
	return nil
}

func (m *message) set(event ccsds.Event) error {
	if event.Kind == ccsds.Data {
		return fmt.Errorf("%.40q is not KEYWORD = value", event.Value)
	}
	if i := assumptionOf(event.Name); i >= 0 {
		return assumptions[i].check(event.Value)
	}
	f, known := elementset.ByKeyword(event.Name)
	switch {
	case !known:
		return nil
	case m.seen[f]:
		return fmt.Errorf("%s comes twice in one message", event.Name)
	case event.Unit != "" && f.Unit() != "" && !strings.EqualFold(event.Unit, f.Unit()):
		return fmt.Errorf("%s is in %.40q, but an OMM's is in %s", event.Name, event.Unit, f.Unit())
	}
	m.seen[f] = true
	return setField(&m.record, f, event.Value)
}

func (r *messageReader) finish(m *message, batch *pipe.Batch) error {
	if err := checkComplete(&m.record); err != nil && m.fault == nil {
		m.fault = &pipe.DataError{Place: m.place, Cause: err}
	}
	if m.fault == nil {
		m.record.AppendTo(batch)
		m.fault = r.End(batch, m.place)
	}
	if m.fault != nil {
		return r.in.Reject(m.text, m.fault)
	}
	return nil
}
