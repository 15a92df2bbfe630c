package omm

import (
	"cmp"
	"fmt"
	"strings"

	"orbpipe/formats/internal/ccsds"
	"orbpipe/formats/internal/codec"
	"orbpipe/formats/internal/elementset"
	"orbpipe/pipe"
)

var messages = ccsds.Table[*message]{Name: "an OMM", Types: []string{"OMM"}, Columns: elementset.Columns(), Parse: parse}

type message struct {
	place  pipe.Place
	record elementset.Record
	seen   [elementset.Fields]bool

	frameEpoch string
	unnumbered bool
}

func parse(in *ccsds.Messages, start ccsds.Event) (ccsds.Parts[*message], error) {
	m := &message{place: start.Place}
	kept, err := in.Record(start, m.take, m.complete)
	if !kept {
		return nil, err
	}
	return ccsds.OnePart(m), nil
}

func (m *message) take(e ccsds.Event) error {
	f, isField := elementset.ByKeyword(e.Name)
	switch i := assumptionOf(e.Name); {
	case e.Kind == ccsds.Comment:
		name, value := e.Note()
		m.unnumbered = m.unnumbered || name == numberNote && value == ""
	case isField:
		return at(e.Place, m.set(f, e))
	case i >= 0:
		return at(e.Place, assumptions[i].check(e.Value))
	case e.Name == frameEpochKeyword:
		m.frameEpoch = e.Value
	case e.Name != "COV_REF_FRAME":
		return e.CheckUnread()
	}
	return nil
}

func (m *message) complete() error {
	if m.unnumbered && m.record.Number(elementset.ObjectID) == elementset.Unnumbered {
		m.record[elementset.ObjectID] = ""
	}
	return at(m.place, cmp.Or(checkComplete(&m.record), checkFrameEpoch(&m.record, m.frameEpoch)))
}

// at gives a fault its place. It gives nil for none.
func at(place pipe.Place, cause error) error {
	if cause == nil {
		return nil
	}
	return codec.Fault(place, cause)
}

func (m *message) set(f elementset.Field, event ccsds.Event) error {
	switch {
	case m.seen[f]:
		return fmt.Errorf("%s comes twice in one message", event.Name)
	case event.Unit != "" && f.Unit() != "" && !strings.EqualFold(event.Unit, f.Unit()):
		return fmt.Errorf("%s is in %.40q, but an OMM's is in %s", event.Name, event.Unit, f.Unit())
	}
	m.seen[f] = true
	return setField(&m.record, f, event.Value)
}

func (m *message) AppendTo(batch *pipe.Batch) (line int) {
	m.record.AppendTo(batch)
	return m.place.Line
}
