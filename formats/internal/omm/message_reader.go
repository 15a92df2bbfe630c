package omm

import (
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
}

func parse(in *ccsds.Messages, start ccsds.Event) ([]*message, error) {
	m := &message{place: start.Place}
	take := func(e ccsds.Event) error { return at(e.Place, m.set(e)) }
	kept, err := in.Record(start, take, func() error { return at(m.place, checkComplete(&m.record)) })
	if !kept {
		return nil, err
	}
	return []*message{m}, nil
}

// at gives a fault its place. It gives nil for none.
func at(place pipe.Place, cause error) error {
	if cause == nil {
		return nil
	}
	return codec.Fault(place, cause)
}

func (m *message) set(event ccsds.Event) error {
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

func (m *message) AppendTo(batch *pipe.Batch) (line int) {
	m.record.AppendTo(batch)
	return m.place.Line
}
