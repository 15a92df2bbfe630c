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
func (s *segment) readMetadata() (err error) {
	f := &s.metadata
	if s.frame != "" {
		return f.err
	}
	centre, frame, system := f.need("CENTER_NAME"), f.need("REF_FRAME"), f.need("TIME_SYSTEM")
	if !strings.EqualFold(centre.Value, "EARTH") {
		f.failf(centre, "CENTER_NAME is %.40q, but only orbits about the EARTH can be read", centre.Value)
	}
	if s.frame, err = frameOf(frame.Value); err != nil {
		f.failf(frame, "REF_FRAME: %w", err)
	}
	if s.system, err = ccsds.ParseTimeSystem(system.Value); err != nil {
		f.failf(system, "%w", err)
	}
	s.object, s.name = ccsds.Known(f.text("OBJECT_ID")), ccsds.Known(f.text("OBJECT_NAME"))
	return f.err
}

func (s *segment) addState(f *fields) {
	epoch, vector := f.time("EPOCH", s.system), [6]float64(f.numbers(stateElements[:]...))
	if f.err == nil {
		s.states = append(s.states, state{epoch: epoch, vector: vector, line: f.start.Place.Line})
	}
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
func (s *segment) addMatrix(f *fields, values []float64) {
	epoch := f.time("EPOCH", s.system)
	if len(values) == 0 {
		values = f.numbers(covarianceElements...)
	} else if len(values) != len(triangle{}) {
		f.failf(f.start, "the covariance does not have %d numbers", len(triangle{}))
	}
	if f.err == nil {
		s.matrices = append(s.matrices, matrix{epoch, f.text("COV_REF_FRAME"), triangle(values), f.start.Place})
	}
}

// orbits gives the states within the useable times, with their covariances.
func (s *segment) orbits(skipped *ccsds.Skipped) (rows []orbit, err error) {
	if err := s.checkFrameEpoch(); err != nil {
		return nil, err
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
	first, last := s.timeOr("USEABLE_START_TIME", pipe.NoTime), s.timeOr("USEABLE_STOP_TIME", pipe.Forever)
	if s.metadata.err != nil {
		return nil, s.metadata.err
	}
	for i, a := range s.states {
		if a.epoch < first || a.epoch > last {
			skipped.Add("a state outside the useable times", pipe.Place{Line: a.line})
		} else {
			rows = append(rows, orbit{&s.label, &s.states[i]})
		}
	}
	return rows, nil
}

// timeOr reads an optional time of the metadata.
func (s *segment) timeOr(keyword string, otherwise pipe.Time) pipe.Time {
	if s.metadata.text(keyword) == "" {
		return otherwise
	}
	return s.metadata.time(keyword, s.system)
}

// checkFrameEpoch refuses a TEME that is frozen at another date, which would be wrong by 5 m for each day between.
func (s *segment) checkFrameEpoch() error {
	if e := s.metadata.events["REF_FRAME_EPOCH"]; e.Value != "" && s.frame == "TEME" {
		frozen := s.metadata.time(e.Name, s.system)
		if slices.ContainsFunc(s.states, func(a state) bool { return a.epoch != frozen }) {
			s.metadata.failf(e,
				"REF_FRAME_EPOCH fixes TEME at another date, but only TEME of each state's own date can be read")
		}
	}
	return s.metadata.err
}
