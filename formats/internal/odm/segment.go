package odm

import (
	"cmp"
	"slices"
	"strings"

	"orbpipe/formats/internal/ccsds"
	"orbpipe/pipe"
)

// mostStates bounds a segment, which is held whole since its covariances come after its states.
const mostStates = 10_000_000

var (
	metadataKeywords = strings.Fields(`OBJECT_NAME OBJECT_ID CENTER_NAME REF_FRAME REF_FRAME_EPOCH TIME_SYSTEM
		START_TIME STOP_TIME USEABLE_START_TIME USEABLE_STOP_TIME`)
	// unusedKeywords are in the standard, but an orbit row does not need them.
	unusedKeywords = strings.Fields(`CREATION_DATE ORIGINATOR MESSAGE_ID CLASSIFICATION INTERPOLATION INTERPOLATION_DEGREE
		SEMI_MAJOR_AXIS ECCENTRICITY INCLINATION RA_OF_ASC_NODE ARG_OF_PERICENTER TRUE_ANOMALY MEAN_ANOMALY GM
		X_DDOT Y_DDOT Z_DDOT MAN_DELTA_MASS MAN_REF_FRAME MAN_DV_1 MAN_DV_2 MAN_DV_3`)
	dragElements = []element{{keyword: "DRAG_COEFF"}, {keyword: "DRAG_AREA", unit: "m**2"}, {keyword: "MASS", unit: "kg"}}
)

// segment is an OPM, or one segment of an OEM.
type segment struct {
	label
	metadata fields
	settled  bool // the metadata have been checked
	system   ccsds.TimeSystem
	states   []state
	matrices []matrix
}

// matrix is a covariance as the message gives it.
type matrix struct {
	epoch  pipe.Time
	frame  string
	values triangle
	place  pipe.Place
}

// note takes a comment that stands for a column.
func (s *segment) note(comment string) {
	name, value, _ := strings.Cut(comment, "=")
	if column, ours := strings.CutPrefix(strings.TrimSpace(name), notePrefix); ours {
		if i := slices.Index(noteColumns[:], column); i >= 0 {
			s.notes[i] = strings.TrimSpace(value)
		}
	}
}

// readMetadata checks the metadata, once.
func (s *segment) readMetadata() error {
	if s.settled {
		return nil
	}
	var events [3]ccsds.Event
	for i, keyword := range [...]string{"CENTER_NAME", "REF_FRAME", "TIME_SYSTEM"} {
		var err error
		if events[i], err = s.metadata.need(keyword); err != nil {
			return err
		}
	}
	centre, frame, system := events[0], events[1], events[2]
	if !strings.EqualFold(centre.Value, "EARTH") {
		return centre.Errorf("CENTER_NAME is %.40q, but only orbits about the EARTH can be read", centre.Value)
	}
	var err error
	if s.frame, err = frameOf(frame.Value); err != nil {
		return frame.Errorf("REF_FRAME: %w", err)
	}
	if s.system, err = ccsds.ParseTimeSystem(system.Value); err != nil {
		return system.Errorf("%w", err)
	}
	s.object, s.name = ccsds.Known(s.metadata.text("OBJECT_ID")), ccsds.Known(s.metadata.text("OBJECT_NAME"))
	s.settled = true
	return nil
}

func (s *segment) addState(f *fields) (err error) {
	next := state{line: f.start.Place.Line}
	if next.epoch, err = f.time("EPOCH", s.system); err != nil {
		return err
	}
	if err := f.numbers(stateElements[:], next.vector[:]); err != nil {
		return err
	}
	s.states = append(s.states, next)
	return nil
}

// addLine takes an OEM's line: an epoch, a state, and perhaps an acceleration.
func (s *segment) addLine(e ccsds.Event) error {
	words := strings.Fields(e.Value)
	if len(words) != 7 && len(words) != 10 {
		return e.Errorf("%.40q is not an epoch with 6 or 9 numbers", e.Value)
	}
	epoch, err := s.system.Parse(words[0])
	if err != nil {
		return e.Errorf("%w", err)
	}
	values, err := parseNumbers(e, words[1:])
	if err == nil {
		s.states = append(s.states, state{epoch: epoch, vector: [6]float64(values), line: e.Place.Line})
	}
	return err
}

// addMatrix takes a covariance from numbers without keywords, as KVN has them in an OEM, or else from the fields.
func (s *segment) addMatrix(f *fields, bare []float64) (err error) {
	m := matrix{frame: f.text("COV_REF_FRAME"), place: f.start.Place}
	if m.epoch, err = f.time("EPOCH", s.system); err != nil {
		return err
	}
	copy(m.values[:], bare)
	if len(bare) == 0 {
		err = f.numbers(covarianceElements, m.values[:])
	} else if len(bare) != len(m.values) {
		err = f.start.Errorf("the covariance does not have %d numbers", len(m.values))
	}
	if err == nil {
		s.matrices = append(s.matrices, m)
	}
	return err
}

// finish gives the states their covariances, and drops the states outside the useable times.
func (s *segment) finish(skipped *ccsds.Skipped) error {
	if err := s.checkFrameEpoch(); err != nil {
		return err
	}
	byEpoch := func(a, b state) int { return cmp.Compare(a.epoch, b.epoch) }
	slices.SortStableFunc(s.states, byEpoch)
	for _, m := range s.matrices {
		i, found := slices.BinarySearchFunc(s.states, state{epoch: m.epoch}, byEpoch)
		if !found {
			skipped.Add("a covariance at a time that has no state", m.place)
			continue
		}
		s.states[i].covariance = m.values.inFrame(m.frame, s.frame, s.states[i].vector)
		if s.states[i].covariance == nil {
			skipped.Add("a covariance in "+m.frame+" of a state in "+s.frame, m.place)
		}
	}
	span := [2]pipe.Time{pipe.NoTime, pipe.Forever}
	for i, keyword := range [...]string{"USEABLE_START_TIME", "USEABLE_STOP_TIME"} {
		if _, given := s.metadata.get(keyword); given {
			var err error
			if span[i], err = s.metadata.time(keyword, s.system); err != nil {
				return err
			}
		}
	}
	s.states = slices.DeleteFunc(s.states, func(a state) bool {
		outside := a.epoch < span[0] || a.epoch > span[1]
		if outside {
			skipped.Add("a state outside the useable times", pipe.Place{Line: a.line})
		}
		return outside
	})
	return nil
}

// checkFrameEpoch refuses a TEME that is frozen at another date, which would be wrong by 5 m for each day between.
func (s *segment) checkFrameEpoch() error {
	e, given := s.metadata.get("REF_FRAME_EPOCH")
	if !given || s.frame != "TEME" {
		return nil
	}
	frozen, err := s.metadata.time(e.Name, s.system)
	if err == nil && slices.ContainsFunc(s.states, func(a state) bool { return a.epoch != frozen }) {
		return e.Errorf("REF_FRAME_EPOCH fixes TEME at another date, but only TEME of each state's own date can be read")
	}
	return err
}
