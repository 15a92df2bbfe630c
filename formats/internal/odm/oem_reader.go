package odm

import (
	"cmp"
	"errors"
	"io"
	"slices"
	"strings"
	"time"

	"orbpipe/formats/internal/ccsds"
	"orbpipe/formats/internal/rtn"
)

// ephemeris gathers the segments of an OEM.
type ephemeris struct {
	*ccsds.Messages
	rows        []orbit // of the segment that has just ended
	ended       bool
	open        *segment
	covariances bool // the open segment has had one
	// block names the innermost open block. Its keywords so far are pending, and its numbers without keywords bare.
	block   string
	pending ccsds.Fields
	bare    []float64
}

// next implements ccsds.Parts, with a part for each segment.
func (m *ephemeris) next() ([]orbit, error) {
	if m.ended {
		return nil, io.EOF
	}
	m.rows = nil
	switch err := m.Each(m.take); {
	case errors.Is(err, ccsds.ErrPause):
		return m.rows, nil
	case err != nil:
		return nil, err
	case m.open == nil:
		return nil, m.Last.Errorf("the message ends before its metadata")
	}
	m.ended = true
	err := m.endSegment()
	return m.rows, err
}

func (m *ephemeris) take(e ccsds.Event) (err error) {
	switch {
	case e.Kind == ccsds.Begin && e.Name == "metadata":
		if m.open != nil {
			err = cmp.Or(m.endSegment(), ccsds.ErrPause)
		}
		m.open, m.covariances = &segment{metadata: ccsds.Fields{Start: e}, skipped: &m.Skipped}, false
		m.block, m.pending, m.bare = e.Name, ccsds.Fields{}, nil
		return err
	case m.open == nil && e.Kind == ccsds.Data:
		return e.Errorf("%.40q comes before any metadata", e.Value)
	case m.open == nil && e.Kind == ccsds.Field:
		return e.CheckUnread()
	case m.open == nil:
	case len(m.open.states) > mostStates:
		return e.Errorf("the segment has more than the limit of %d states; split it into several", mostStates)
	case m.covariances && !m.open.sorted:
		return e.Errorf("a state that is out of time order comes after a covariance")
	case e.Kind == ccsds.Comment:
		m.open.note(e)
	case e.Kind == ccsds.Begin:
		m.block, m.pending, m.bare = e.Name, ccsds.Fields{Start: e}, nil
	case e.Kind == ccsds.End:
		err := m.endItem()
		m.block = ""
		return err
	case e.Kind == ccsds.Field:
		return m.field(e)
	case m.block == "covariance":
		values, err := parseNumbers(e, strings.Fields(e.Value))
		m.bare = append(m.bare[:min(len(m.bare), len(rtn.Triangle{}))], values...) // one extra shows the fault
		return err
	case m.block == "":
		return m.In.SetAside(e.Value, m.open.addLine(e))
	default:
		return e.Errorf("%.40q is not KEYWORD = value", e.Value)
	}
	return nil
}

func (m *ephemeris) field(e ccsds.Event) error {
	switch {
	case slices.Contains(unusedKeywords, e.Name):
	case m.block == "metadata" && slices.Contains(metadataKeywords, e.Name):
		return m.open.metadata.Set(e)
	case m.block == "":
		return e.Errorf("%s stands outside the metadata and the covariances", e.Name)
	case m.block == "covariance" && e.Name == "EPOCH":
		if err := m.endItem(); err != nil {
			return err
		}
		return m.pending.Set(e)
	case isStateKeyword(e.Name) || isElement(covarianceElements, e.Name):
		return m.pending.Set(e)
	default:
		return m.Skipped.Keyword(e.Name, e)
	}
	return nil
}

// endItem takes the metadata, state or covariance that has just ended.
func (m *ephemeris) endItem() error {
	if err := m.open.readMetadata(); err != nil {
		return err
	}
	f, bare := m.pending, m.bare
	m.pending, m.bare = ccsds.Fields{Start: f.Start}, nil
	switch {
	case len(f.Events) == 0 && len(bare) == 0:
	case m.block == "stateVector":
		m.open.addState(&f)
	case m.block == "covariance" || m.block == "covarianceMatrix":
		m.open.addMatrix(&f, bare)
		m.covariances = f.Err == nil || m.covariances
	default:
		f.Failf(f.Start, "%s stands outside the states and the covariances", f.Start.Name)
	}
	return m.In.SetAside("EPOCH = "+f.Text("EPOCH"), f.Err)
}

func (m *ephemeris) endSegment() error {
	s := m.open
	if len(s.states) == 0 {
		return s.metadata.Start.Errorf("the segment has no states")
	}
	// KVN has no mark at the end of the states, so only this shows that a file was cut short.
	s.sort()
	last := s.states[len(s.states)-1]
	stop, err := s.system.Parse(s.metadata.Text("STOP_TIME"))
	if err == nil && stop.Sub(last.epoch) > time.Second {
		m.In.Warn(m.In.Place(last.line).String() + ": the states end before STOP_TIME; the file may have been cut short")
	}
	m.rows, err = s.orbits()
	return err
}
