package cdm

import (
	"cmp"
	"math"
	"regexp"
	"slices"
	"strings"
	"sync"

	"gonum.org/v1/gonum/spatial/r3"

	"orbpipe/formats/internal/ccsds"
	"orbpipe/formats/internal/codec"
	"orbpipe/formats/internal/rtn"
	"orbpipe/pipe"
)

var (
	relativeKeywords = strings.Fields(`CREATION_DATE MESSAGE_ID TCA MISS_DISTANCE RELATIVE_SPEED RELATIVE_POSITION_R
		RELATIVE_POSITION_T RELATIVE_POSITION_N COLLISION_PROBABILITY COLLISION_PROBABILITY_METHOD`)
	objectKeywords = strings.Fields(`OBJECT_DESIGNATOR CATALOG_NAME OBJECT_NAME INTERNATIONAL_DESIGNATOR COVARIANCE_METHOD
		ORBIT_CENTER REF_FRAME AREA_PC HBR X Y Z X_DOT Y_DOT Z_DOT`)
	// unusedKeywords are in the standard, but a row does not need them.
	unusedKeywords = strings.Fields(`ORIGINATOR MESSAGE_FOR RELATIVE_VELOCITY_R RELATIVE_VELOCITY_T RELATIVE_VELOCITY_N
		START_SCREEN_PERIOD STOP_SCREEN_PERIOD SCREEN_VOLUME_FRAME SCREEN_VOLUME_SHAPE SCREEN_VOLUME_X SCREEN_VOLUME_Y
		SCREEN_VOLUME_Z SCREEN_ENTRY_TIME SCREEN_EXIT_TIME OBJECT_TYPE OPERATOR_CONTACT_POSITION OPERATOR_ORGANIZATION
		OPERATOR_PHONE OPERATOR_EMAIL EPHEMERIS_NAME MANEUVERABLE GRAVITY_MODEL ATMOSPHERIC_MODEL N_BODY_PERTURBATIONS
		SOLAR_RAD_PRESSURE EARTH_TIDES INTRACK_THRUST TIME_LASTOB_START TIME_LASTOB_END RECOMMENDED_OD_SPAN ACTUAL_OD_SPAN
		OBS_AVAILABLE OBS_USED TRACKS_AVAILABLE TRACKS_USED RESIDUALS_ACCEPTED WEIGHTED_RMS AREA_DRG AREA_SRP MASS
		CD_AREA_OVER_MASS CR_AREA_OVER_MASS THRUST_ACCELERATION SEDR`)
	// unusedRows start the keywords of the covariance's rows for drag, radiation and thrust.
	unusedRows = []string{"CDRG", "CSRP", "CTHR"}
)

// radiusComment matches the comments in which NASA gives the hard-body radius of both objects together, and the US
// Space Force that of each. Its groups are the latter's name, a value after a sign or a number without one, and the unit.
var radiusComment = sync.OnceValue(func() *regexp.Regexp {
	const name = `(?:(?:COMBINED[ _])?(?:HBR|HARD[ _-]?BODY[ _]RADIUS)|(EXCLUSION[ _]VOLUME[ _]RADIUS))`
	const value, unit = `(?:\s*[=:]\s*(.*?)|\s+(\d[\d.]*))`, `[\[(]?\s*(km|m|meters?|metres?)?\s*[\])]?`
	return regexp.MustCompile(`(?i)^[=\s]*` + name + value + `\s*` + unit + `$`)
})

func newReader(in *codec.Input) (codec.Reader, error) {
	first, second := objectColumns(0), objectColumns(1)
	columns := []string{"time", first[idAt], second[idAt]}
	for _, e := range geometryElements {
		columns = append(columns, e.Column)
	}
	columns = slices.Concat(columns, []string{probabilityElement.Column, "method", "radius"}, noteColumns[:],
		[]string{"message_id", "creation_date"}, first[nameAt:], second[nameAt:])
	return ccsds.Table[*approach]{Name: "a CDM", Types: []string{"CDM"}, Parse: parse, Columns: columns}.NewReader(in)
}

// AppendTo implements ccsds.Row.
func (a *approach) AppendTo(batch *pipe.Batch) (line int) {
	batch.AppendTime(pipe.ISO, a.time)
	batch.AppendStrings(a.objects[0].id, a.objects[1].id)
	for _, value := range a.geometry {
		batch.AppendNumber(value)
	}
	batch.AppendNumber(a.probability)
	batch.AppendString(a.method)
	batch.AppendNumber(a.radius)
	batch.AppendStrings(a.notes[:]...)
	batch.AppendString(a.messageID)
	batch.AppendTime(pipe.ISO, a.created)
	for _, o := range &a.objects {
		batch.AppendStrings(o.name, o.designator, o.catalog, o.frame)
		batch.AppendNumber(o.size)
		for _, value := range o.vector {
			batch.AppendNumber(value)
		}
		for i := range covarianceElements {
			if o.covariance == nil {
				batch.Append(nil)
			} else {
				batch.AppendNumber(o.covariance[i])
			}
		}
	}
	return a.line
}

// message gathers a CDM. KVN does not delimit its blocks, so the keyword OBJECT says whose the next keywords are.
type message struct {
	approach
	common    ccsds.Fields
	segments  [2]ccsds.Fields
	current   int // the segment, or −1
	exclusion [2]float64
	skipped   *ccsds.Skipped
	// radiusInSegment says that the radius stood among one object's keywords. If the other has one too, each is its own.
	radiusInSegment bool
}

func parse(in *ccsds.Messages, start ccsds.Event) (ccsds.Parts[*approach], error) {
	m := &message{current: -1, skipped: &in.Skipped}
	m.common = ccsds.Fields{Start: start, Events: map[string]ccsds.Event{}}
	m.line, m.radius, m.notes[noteStatus] = start.Place.Line, math.NaN(), "ok"
	if kept, err := in.Record(start, m.take, m.complete); !kept {
		return ccsds.OnePart[*approach](), err
	}
	return ccsds.OnePart(&m.approach), nil
}

func (m *message) take(e ccsds.Event) error {
	row, _, _ := strings.Cut(e.Name, "_")
	switch {
	case e.Kind == ccsds.Comment:
		return m.comment(e)
	case e.Name == "OBJECT":
		if m.current = slices.Index([]string{"OBJECT1", "OBJECT2"}, strings.ToUpper(e.Value)); m.current < 0 {
			return e.Errorf("OBJECT is %.40q, but must be OBJECT1 or OBJECT2", e.Value)
		}
		return m.segments[m.current].Set(e)
	case slices.Contains(relativeKeywords, e.Name):
		return m.common.Set(e)
	case slices.Contains(objectKeywords, e.Name),
		slices.ContainsFunc(covarianceElements, func(c ccsds.Element) bool { return c.Keyword == e.Name }):
		if m.current < 0 {
			return e.Errorf("%s comes before any OBJECT", e.Name)
		}
		return m.segments[m.current].Set(e)
	case slices.Contains(unusedKeywords, e.Name), slices.Contains(unusedRows, row):
		return nil
	}
	return m.skipped.Keyword(e.Name, e)
}

func (m *message) comment(e ccsds.Event) error {
	name, value := e.Note()
	if i := slices.Index(noteColumns[:], name); i >= 0 {
		m.notes[i] = value
	}
	found := radiusComment().FindStringSubmatch(e.Value)
	if found == nil {
		return nil
	}
	isExclusion, number, unit := found[1] != "", found[2]+found[3], found[4]
	radius, ok := pipe.ParseNumber([]byte(number))
	if !strings.EqualFold(unit, "km") {
		radius = shifted(radius, -3)
	}
	switch {
	case isBlank(number):
	case isExclusion:
		if ok && m.current >= 0 {
			m.exclusion[m.current] = radius
		}
	case !ok || radius < 0:
		return e.Errorf("the comment %.60q does not give a radius, as HBR = 20 [m] would", e.Value)
	case m.radius > 0 && (m.radius != radius || m.radiusInSegment):
		return e.Errorf("the comment %.60q gives a second radius; give one, for both objects together", e.Value)
	case radius > 0 && math.IsNaN(m.radius):
		m.radius, m.radiusInSegment = radius, m.current >= 0
	}
	return nil
}

// isBlank tells the ways in which programs fill in an optional number that they do not know.
func isBlank(value string) bool {
	value, _, _ = strings.Cut(value, "[")
	return slices.Contains([]string{"", "NAN", "N/A", "NULL"}, strings.ToUpper(strings.TrimSpace(value)))
}

func optional(f *ccsds.Fields, e ccsds.Element) float64 {
	if isBlank(f.Text(e.Keyword)) {
		return math.NaN()
	}
	return f.Numbers(e)[0]
}

func (m *message) complete() error {
	f := &m.common
	m.time, m.created = f.Time("TCA", ccsds.UTC), pipe.NoTime
	if f.Text("CREATION_DATE") != "" {
		m.created = f.Time("CREATION_DATE", ccsds.UTC)
	}
	for i, e := range geometryElements {
		m.geometry[i] = shifted(optional(f, e), -3)
	}
	m.probability = optional(f, probabilityElement)
	m.method, m.messageID = f.Text("COLLISION_PROBABILITY_METHOD"), f.Text("MESSAGE_ID")
	for i := range m.segments {
		if m.segments[i].Events == nil {
			f.Failf(f.Start, "the message has no OBJECT%d", i+1)
			continue
		}
		m.objects[i] = m.readObject(&m.segments[i])
		f.Err = cmp.Or(f.Err, m.segments[i].Err)
	}
	if m.objects[0].frame != m.objects[1].frame {
		f.Failf(m.segments[1].Events["REF_FRAME"], "the objects have different REF_FRAMEs, which the standard forbids")
	}
	if math.IsNaN(m.radius) && min(m.exclusion[0], m.exclusion[1]) > 0 {
		m.radius = math.Round((m.exclusion[0]+m.exclusion[1])*1e9) / 1e9
	}
	m.doubtMiss()
	m.fillGeometry()
	return f.Err
}

// doubtMiss makes a message poor if its states, which alone give a probability, contradict its MISS_DISTANCE. That may be
// cut to whole metres, and may be the miss at the true closest approach while the states are at a rounded TCA.
func (m *message) doubtMiss() {
	const reason, slack, share = "the message's states do not give its MISS_DISTANCE", 0.002, 0.01 // slack is in km
	position, velocity := m.relative()
	stated, now := m.geometry[0], r3.Norm(position)
	least := r3.Norm(r3.Cross(position, r3.Unit(velocity)))
	if tolerance := slack + share*stated; stated > now+tolerance || stated < least-tolerance {
		m.notes[noteStatus] = "poor"
		if !strings.Contains(m.notes[noteReason], reason) {
			m.notes[noteReason] = strings.TrimPrefix(m.notes[noteReason]+"; "+reason, "; ")
		}
	}
}

func (m *message) readObject(f *ccsds.Fields) object {
	o := object{
		id: ccsds.Known(f.Text("OBJECT_DESIGNATOR")), name: ccsds.Known(f.Text("OBJECT_NAME")),
		designator: ccsds.Known(f.Text("INTERNATIONAL_DESIGNATOR")), catalog: ccsds.Known(f.Text("CATALOG_NAME")),
	}
	if strings.EqualFold(o.catalog, "SATCAT") && strings.Trim(o.id, "0123456789") == "" {
		o.id = cmp.Or(strings.TrimLeft(o.id, "0"), o.id) // as element sets have it
	}
	if centre := f.Events["ORBIT_CENTER"]; centre.Value != "" && !strings.EqualFold(centre.Value, "EARTH") {
		f.Failf(centre, "ORBIT_CENTER is %.40q, but only orbits about the EARTH can be read", centre.Value)
	}
	frame := f.Need("REF_FRAME")
	var err error
	if o.frame, err = ccsds.ParseFrame(frame.Value); err != nil {
		f.Failf(frame, "REF_FRAME: %w", err)
	}
	// Version 2 gives each object a radius.
	if o.size = 2 * optional(f, ccsds.Element{Keyword: "HBR", Unit: "m"}); !(o.size > 0) {
		o.size = math.Round(2e6*math.Sqrt(optional(f, areaElement)/math.Pi)) / 1e6
	}
	if o.size == 0 {
		o.size = math.NaN()
	}
	o.vector = [6]float64(f.Numbers(ccsds.StateElements[:]...))
	switch local := rtn.Triangle(f.Numbers(covarianceElements...)); {
	case local == rtn.Triangle{}:
	case strings.EqualFold(f.Text("COVARIANCE_METHOD"), "DEFAULT"):
		m.skipped.Add("a DEFAULT covariance, which says nothing of the orbit", f.Start.Place)
	default:
		if o.covariance = scaled(local.InFrame("RTN", o.frame, o.vector), 1e-6); o.covariance == nil {
			f.Failf(f.Start, "the state has no orbital plane, and so no RTN axes")
		}
	}
	return o
}
