package odm

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"orbpipe/formats/internal/ccsds"
	"orbpipe/formats/internal/rtn"
	"orbpipe/pipe"
)

var (
	metadataKeywords = strings.Fields(`OBJECT_NAME OBJECT_ID CENTER_NAME REF_FRAME REF_FRAME_EPOCH TIME_SYSTEM
		START_TIME STOP_TIME USEABLE_START_TIME USEABLE_STOP_TIME`)
	// unusedKeywords are in the standard, but an orbit row does not need them.
	unusedKeywords = strings.Fields(`CREATION_DATE ORIGINATOR MESSAGE_ID CLASSIFICATION INTERPOLATION INTERPOLATION_DEGREE
		SEMI_MAJOR_AXIS ECCENTRICITY INCLINATION RA_OF_ASC_NODE ARG_OF_PERICENTER TRUE_ANOMALY MEAN_ANOMALY GM
		X_DDOT Y_DDOT Z_DDOT MAN_DELTA_MASS MAN_REF_FRAME MAN_DV_1 MAN_DV_2 MAN_DV_3`)
	designatorForm = regexp.MustCompile(`^\d{4}-\d{3}[A-Z]{1,3}$`)
)

// segment is an OPM, or one segment of an OEM.
type segment struct {
	label
	metadata ccsds.Fields
	system   ccsds.TimeSystem
	states   []state
	sorted   bool // the states are in time order
	skipped  *ccsds.Skipped
	// noted tells which of the label's notes the message has, if only with an empty value.
	noted [len(noteColumns)]bool
}

// note takes a comment that stands for a column.
func (s *segment) note(comment ccsds.Event) {
	name, value := comment.Note()
	if i := slices.Index(noteColumns[:], name); i >= 0 {
		s.notes[i], s.noted[i] = value, true
	} else if name == objectColumn {
		s.object = value
	}
}

// readMetadata checks the metadata, once.
func (s *segment) readMetadata() (err error) {
	f := &s.metadata
	if s.frame != "" {
		return f.Err
	}
	centre, frame, system := f.Need("CENTER_NAME"), f.Need("REF_FRAME"), f.Need("TIME_SYSTEM")
	if !strings.EqualFold(centre.Value, "EARTH") {
		f.Failf(centre, "CENTER_NAME is %.40q, but only orbits about the EARTH can be read", centre.Value)
	}
	if s.frame, err = ccsds.ParseFrame(frame.Value); err != nil {
		f.Failf(frame, "REF_FRAME: %w", err)
	}
	if s.system, err = ccsds.ParseTimeSystem(system.Value); err != nil {
		f.Failf(system, "%w", err)
	}
	id := ccsds.Known(f.Text("OBJECT_ID"))
	if s.object != "" || designatorForm.MatchString(id) {
		s.designator = id
	}
	s.object, s.name = cmp.Or(s.object, id), ccsds.Known(f.Text("OBJECT_NAME"))
	return f.Err
}

func (s *segment) add(a state) {
	s.sorted = len(s.states) == 0 || s.sorted && a.epoch >= s.states[len(s.states)-1].epoch
	s.states = ccsds.Hold(s.states, a)
}

func byEpoch(a, b state) int { return cmp.Compare(a.epoch, b.epoch) }

func (s *segment) sort() {
	if !s.sorted {
		slices.SortStableFunc(s.states, byEpoch)
		s.sorted = true
	}
}

func (s *segment) addState(f *ccsds.Fields) {
	epoch, vector := f.Time("EPOCH", s.system), [6]float64(f.Numbers(ccsds.StateElements[:]...))
	if f.Err == nil {
		s.add(state{epoch: epoch, vector: vector, line: f.Start.Place.Line})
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
		s.add(state{epoch: epoch, vector: [6]float64(values), line: e.Place.Line})
	}
	return err
}

// addMatrix gives a state its covariance, from numbers without keywords, as KVN has them in an OEM, or from the fields.
func (s *segment) addMatrix(f *ccsds.Fields, values []float64) {
	epoch := f.Time("EPOCH", s.system)
	if len(values) == 0 {
		values = f.Numbers(covarianceElements...)
	} else if len(values) != len(rtn.Triangle{}) {
		f.Failf(f.Start, "the covariance does not have %d numbers", len(rtn.Triangle{}))
	}
	if f.Err != nil {
		return
	}
	s.sort()
	i, found := slices.BinarySearchFunc(s.states, state{epoch: epoch}, byEpoch)
	if !found {
		s.skipped.Add("a covariance at a time that has no state", f.Start.Place)
		return
	}
	matrix, frame := rtn.Triangle(values), f.Text("COV_REF_FRAME")
	s.states[i].covariance = matrix.InFrame(frame, s.frame, s.states[i].vector)
	if s.states[i].covariance == nil {
		s.skipped.Add("a covariance in "+frame+" of a state in "+s.frame, f.Start.Place)
	}
}

// orbits gives the states within the useable times.
func (s *segment) orbits() ([]orbit, error) {
	if err := s.checkFrameEpoch(); err != nil {
		return nil, err
	}
	s.sort()
	first, last := s.timeOr("USEABLE_START_TIME", pipe.NoTime), s.timeOr("USEABLE_STOP_TIME", pipe.Forever)
	if s.metadata.Err != nil {
		return nil, s.metadata.Err
	}
	rows := make([]orbit, 0, len(s.states))
	for i, a := range s.states {
		if a.epoch < first || a.epoch > last {
			s.skipped.Add("a state outside the useable times", pipe.Place{Line: a.line})
		} else {
			rows = append(rows, orbit{&s.label, &s.states[i]})
		}
	}
	return rows, nil
}

// timeOr reads an optional time of the metadata.
func (s *segment) timeOr(keyword string, otherwise pipe.Time) pipe.Time {
	if s.metadata.Text(keyword) == "" {
		return otherwise
	}
	return s.metadata.Time(keyword, s.system)
}

// checkFrameEpoch refuses a TEME that is frozen at another date, which would be wrong by 5 m for each day between.
func (s *segment) checkFrameEpoch() error {
	if e := s.metadata.Events["REF_FRAME_EPOCH"]; e.Value != "" && s.frame == "TEME" {
		frozen := s.metadata.Time(e.Name, s.system)
		if slices.ContainsFunc(s.states, func(a state) bool { return a.epoch != frozen }) {
			s.metadata.Failf(e,
				"REF_FRAME_EPOCH fixes TEME at another date, but only TEME of each state's own date can be read")
		}
	}
	return s.metadata.Err
}
