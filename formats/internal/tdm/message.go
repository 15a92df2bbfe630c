package tdm

import (
	"math"
	"strings"

	"orbpipe/formats/internal/ccsds"
)

// Limits on what is in memory. A message's records may come in any order, so they wait in a spool until its end.
const (
	mostRecords = 4_000_000 // of a segment, and of the tracklets that are under way at one time
	mostPasses  = 500_000
	mostNames   = 64 << 20 // bytes, in the names of all segments
)

// message gathers the records of one message from its events.
type message struct {
	*ccsds.Messages
	warned warnings

	metadata metadata // nil outside that block
	segment  *segment // nil until the metadata end, and after the data
	inData   bool
	// observation holds the fields read so far of the open <observation> element.
	observation []ccsds.Event
	records     []record // of the open segment

	store    store
	passes   []*track // of the segments that have ended
	segments int
	names    int
}

func (m *message) take(e ccsds.Event) error {
	switch {
	case len(m.records) > mostRecords:
		return e.Errorf("the segment has more than the limit of %d records; give each pass a segment", mostRecords)
	case e.Kind == ccsds.Begin:
		return m.begin(e)
	case e.Kind == ccsds.End:
		return m.end(e)
	case e.Kind == ccsds.Comment:
	case e.Kind == ccsds.Data && m.inData:
		return m.In.SetAside(e.Value, e.Errorf("%.40q is not KEYWORD = time value", e.Value))
	case e.Kind == ccsds.Data:
		return e.Errorf("%.40q is not KEYWORD = value", e.Value)
	case m.metadata != nil:
		known, err := m.metadata.set(e)
		if !known {
			return m.Skipped.Keyword("the unknown keyword "+e.Name, e)
		}
		return err
	case m.inData && m.Syntax == ccsds.XML:
		m.observation = append(m.observation[:min(len(m.observation), 2)], e) // a third is enough to show the fault
	case m.inData:
		return m.In.SetAside(e.Name+" = "+e.Value, m.line(e))
	case m.segment != nil || m.segments > 0:
		return e.Errorf("%s stands outside the metadata and the data", e.Name)
	case e.Name != "CREATION_DATE" && e.Name != "ORIGINATOR" && e.Name != "MESSAGE_ID":
		return m.Skipped.Keyword(e.Name+" in the header", e)
	}
	return nil
}

func (m *message) begin(e ccsds.Event) error {
	switch e.Name {
	case "metadata":
		if m.inData {
			return e.Errorf("the metadata stand inside the data")
		}
		m.metadata, m.segment = metadata{}, nil
	case "data":
		if m.segment == nil {
			return e.Errorf("the data have no metadata before them")
		}
		m.inData = true
		m.segments++
	}
	return nil
}

func (m *message) end(e ccsds.Event) (err error) {
	switch {
	case e.Name == "metadata":
		m.segment, err = m.metadata.interpret(e, m.In.Options.RoundTripRange)
		m.metadata, m.inData = nil, false
	case m.inData && (e.Name == "observation" || len(m.observation) > 0):
		err = m.endObservation(e)
	}
	if e.Name == "data" && m.inData && err == nil {
		err = m.endSegment(e)
	}
	return err
}

// endSegment moves the segment's records to the store, a pass at a time.
func (m *message) endSegment(end ccsds.Event) error {
	id := m.segment.identity
	for records := range passes(m.records, id.track != "") {
		pass, err := m.store.add(id, records)
		if err != nil {
			return err
		}
		m.passes = append(m.passes, pass)
		if len(m.passes) > mostPasses {
			return end.Errorf("the message has more than the limit of %d passes; split it into several", mostPasses)
		}
	}
	m.names += len(id.track) + len(id.station) + len(id.object)
	m.segment, m.inData, m.records = nil, false, m.records[:0]
	if m.names > mostNames {
		return end.Errorf("the names of the message's tracks are longer than the limit of %d MiB", mostNames>>20)
	}
	return nil
}

func (m *message) endObservation(end ccsds.Event) error {
	fields := m.observation
	m.observation = fields[:0]
	if len(fields) == 2 && fields[1].Name == "EPOCH" {
		fields[0], fields[1] = fields[1], fields[0]
	}
	var fault error
	if len(fields) == 2 && fields[0].Name == "EPOCH" && fields[1].Name != "EPOCH" {
		fault = m.add(fields[0].Value, fields[1])
	} else {
		fault = end.Errorf("an observation must hold an EPOCH and one measurement")
	}
	if fault == nil {
		return nil
	}
	var text []string
	for _, e := range fields {
		text = append(text, e.Name+" = "+e.Value)
	}
	return m.In.SetAside(strings.Join(text, " "), fault)
}

// line takes a KVN record, whose value is a time, a number and perhaps a unit.
func (m *message) line(e ccsds.Event) error {
	words := strings.Fields(e.Value)
	if n := len(words) - 1; n == 2 && strings.HasPrefix(words[n], "[") && strings.HasSuffix(words[n], "]") {
		words, e.Unit = words[:n], strings.Trim(words[n], "[]")
	}
	if len(words) != 2 {
		return e.Errorf("%s is %.80q, but must be a time and one number", e.Name, e.Value)
	}
	e.Value = words[1]
	return m.add(words[0], e)
}

func (m *message) add(date string, e ccsds.Event) error {
	t, err := m.segment.system.Parse(date)
	if err != nil {
		return e.Errorf("%w", err)
	}
	value, err := e.Number()
	if err != nil {
		return err
	}
	r := m.segment.rules[e.Name]
	switch {
	case r == nil:
		m.Skipped.Add(e.Name, e.Place)
		return nil
	case r.unusable != "":
		m.Skipped.Add(e.Name+" "+r.unusable, e.Place)
		return nil
	case e.Unit != "" && !strings.EqualFold(e.Unit, r.unit):
		return e.Errorf("%s is in %.20q, but the segment's is in %s", e.Name, e.Unit, r.unit)
	}
	for _, warning := range r.warnings {
		m.warned.give(m.In, warning)
	}
	r.warnings = nil
	value = r.apply(value)
	if math.IsInf(value, 0) {
		return e.Errorf("%s is too large", e.Name)
	}
	m.records = ccsds.Hold(m.records, record{t.Add(r.shift), value, int32(e.Place.Line), r.kind, m.segment.legs})
	return nil
}
