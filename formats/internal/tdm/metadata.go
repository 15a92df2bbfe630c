package tdm

import (
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"orbpipe/formats/internal/ccsds"
)

// The standard's metadata keywords, without the numbers that some end in.
var (
	textKeywords = strings.Fields(`TRACK_ID DATA_TYPES TIME_SYSTEM START_TIME STOP_TIME PARTICIPANT MODE PATH EPHEMERIS_NAME
		TRANSMIT_BAND RECEIVE_BAND TIMETAG_REF INTEGRATION_REF RANGE_MODE RANGE_UNITS ANGLE_TYPE REFERENCE_FRAME
		INTERPOLATION DOPPLER_COUNT_ROLLOVER DATA_QUALITY CORRECTIONS_APPLIED`)
	numberKeywords = strings.Fields(`TURNAROUND_NUMERATOR TURNAROUND_DENOMINATOR INTEGRATION_INTERVAL FREQ_OFFSET
		RANGE_MODULUS INTERPOLATION_DEGREE DOPPLER_COUNT_BIAS DOPPLER_COUNT_SCALE TRANSMIT_DELAY RECEIVE_DELAY
		CORRECTION_ANGLE CORRECTION_DOPPLER CORRECTION_MAG CORRECTION_RANGE CORRECTION_RCS CORRECTION_RECEIVE
		CORRECTION_TRANSMIT CORRECTION_ABERRATION_YEARLY CORRECTION_ABERRATION_DIURNAL`)
	choices = map[string][]string{
		"TIMETAG_REF":         {"RECEIVE", "TRANSMIT"},
		"INTEGRATION_REF":     {"START", "MIDDLE", "END"},
		"CORRECTIONS_APPLIED": {"YES", "NO"},
	}
)

// metadata holds a segment's keywords.
type metadata map[string]ccsds.Event

// set checks a keyword's value and keeps it. It tells whether the standard has the keyword.
func (m metadata) set(e ccsds.Event) (known bool, err error) {
	stem := e.Name
	if n := len(stem) - 2; n > 0 && stem[n] == '_' && stem[n+1] >= '1' && stem[n+1] <= '9' {
		stem = stem[:n]
	}
	numeric := slices.Contains(numberKeywords, stem)
	if !numeric && !slices.Contains(textKeywords, stem) {
		return false, nil
	}
	if e.Value == "" {
		return true, nil
	}
	if earlier, twice := m[e.Name]; twice && earlier.Value != e.Value {
		return true, e.Errorf("%s has two values in one segment", e.Name)
	}
	m[e.Name] = e
	if allowed := choices[e.Name]; allowed != nil && !slices.Contains(allowed, m.word(e.Name)) {
		return true, e.Errorf("%s is %.40q, which is not one of %s", e.Name, e.Value, strings.Join(allowed, ", "))
	}
	inSeconds := stem == "INTEGRATION_INTERVAL" || strings.HasSuffix(stem, "_DELAY")
	if inSeconds && e.Unit != "" && !strings.EqualFold(e.Unit, "s") {
		return true, e.Errorf("%s is in %.20q, but must be in s", e.Name, e.Unit)
	}
	if numeric {
		_, err = e.Number()
	}
	return true, err
}

func (m metadata) word(keyword string) string { return strings.ToUpper(m[keyword].Value) }

func (m metadata) number(keyword string) float64 {
	value, _ := m[keyword].Number() // checked by set, and 0 where absent
	return value
}

// rule turns one data keyword's values into records.
type rule struct {
	kind kind
	// A record's value is (value + correction) × scale, at its time + shift.
	correction, scale float64
	shift             time.Duration
	// unit is what the values are in, for a record that says so itself.
	unit string
	// unusable says why the values cannot be used, if so.
	unusable string
	// warnings are given only if the rule is ever used.
	warnings []error
}

func (r *rule) warnf(at ccsds.Event, format string, args ...any) {
	r.warnings = append(r.warnings, at.Errorf(format, args...))
}

func (r *rule) apply(value float64) float64 {
	converted := (value + r.correction) * r.scale
	if r.kind == azimuth && converted < 0 {
		converted += 360
	}
	if converted != value && math.Abs(converted) < 1e6 {
		return math.Round(converted*1e9) / 1e9 // rounding hides the noise of binary arithmetic
	}
	return converted
}

// segment is what a segment's metadata mean for its records.
type segment struct {
	identity
	system ccsds.TimeSystem
	legs   uint8
	rules  map[string]*rule
}

// interpret reads the metadata that end at the given event.
func (m metadata) interpret(end ccsds.Event, roundTrip bool) (*segment, error) {
	for _, keyword := range [...]string{"TIME_SYSTEM", "PARTICIPANT_1"} {
		if m[keyword].Value == "" {
			return nil, end.Errorf("the segment's metadata have no %s", keyword)
		}
	}
	system, err := ccsds.ParseTimeSystem(m["TIME_SYSTEM"].Value)
	if err != nil {
		return nil, m["TIME_SYSTEM"].Errorf("%w", err)
	}
	path, err := m.path()
	if err != nil {
		return nil, err
	}
	s := &segment{system: system, rules: map[string]*rule{
		"RANGE":                 m.rangeRule(roundTrip),
		"ANGLE_1":               m.angleRule(azimuth),
		"ANGLE_2":               m.angleRule(elevation),
		"DOPPLER_INSTANTANEOUS": {kind: rangeRate, scale: 1, unit: "km/s"},
		"DOPPLER_INTEGRATED":    m.integratedRule(),
		"RCS":                   {kind: crossSection, scale: 1, unit: "m**2"},
	}}
	s.identity = identity{m["TRACK_ID"].Value, m.participant(path[len(path)-1]), m.participant(path[len(path)-2])}
	if m.word("TIMETAG_REF") == "TRANSMIT" {
		s.legs = uint8(len(path) - 1)
	}
	for _, r := range s.rules {
		m.restrict(r, path, end)
	}
	return s, m.correct(s.rules)
}

func (m metadata) participant(number string) string {
	return ccsds.Known(strings.Trim(m["PARTICIPANT_"+number].Value, `'"‘’“”`))
}

// path gives the numbers of the participants that the signal visits, of which the last is the station.
func (m metadata) path() ([]string, error) {
	e, given := m["PATH"]
	if !given {
		return []string{"1", "2", "1"}, nil
	}
	path := strings.Fields(strings.ReplaceAll(e.Value, ",", " "))
	for _, number := range path {
		if _, named := m["PARTICIPANT_"+number]; !named {
			return nil, e.Errorf("PATH is %.40q, but there is no PARTICIPANT_%.10s", e.Value, number)
		}
	}
	if len(path) < 2 {
		return nil, e.Errorf("PATH is %.40q, but a signal needs two participants", e.Value)
	}
	return path, nil
}

// restrict applies what the signal's path and the data's quality mean for a rule.
func (m metadata) restrict(r *rule, path []string, end ccsds.Event) {
	switch mode := m.word("MODE"); {
	case mode != "" && mode != "SEQUENTIAL":
		r.unusable = "with MODE = " + mode
	case len(path) > 3:
		r.unusable = "through a relay, PATH = " + m["PATH"].Value
	case len(path) == 3 && path[0] != path[2] && (r.kind == distance || r.kind == rangeRate):
		r.unusable = "between two stations, PATH = " + m["PATH"].Value
	}
	if m.word("PATH") == "" && m.word("PARTICIPANT_2") != "" {
		r.warnf(end, "there is no PATH, so PARTICIPANT_1 is taken as the station")
	}
	if m.word("DATA_QUALITY") == "DEGRADED" {
		r.warnf(m["DATA_QUALITY"], "the data are marked as DEGRADED")
	}
}

func (m metadata) correct(rules map[string]*rule) error {
	for _, pair := range [...][2]string{
		{"RANGE", "RANGE"}, {"ANGLE_1", "ANGLE_1"}, {"ANGLE_2", "ANGLE_2"}, {"RCS", "RCS"},
		{"DOPPLER_INSTANTANEOUS", "DOPPLER"}, {"DOPPLER_INTEGRATED", "DOPPLER"},
	} {
		keyword := "CORRECTION_" + pair[1]
		r, e := rules[pair[0]], m[keyword]
		switch applied := m.word("CORRECTIONS_APPLIED"); {
		case m.number(keyword) == 0 || applied == "YES" || r.unusable != "":
		case applied == "":
			return e.Errorf("there is a %s, but no CORRECTIONS_APPLIED to say whether the data include it", keyword)
		case e.Unit != "" && !strings.EqualFold(e.Unit, r.unit):
			return e.Errorf("%s is in %.20q, but its data are in %s", keyword, e.Unit, r.unit)
		default:
			r.correction = m.number(keyword)
		}
	}
	return nil
}

func (m metadata) rangeRule(roundTrip bool) *rule {
	r := &rule{kind: distance, unit: m["RANGE_UNITS"].Value}
	switch m.word("RANGE_UNITS") {
	case "", "KM":
		r.scale, r.unit = 1, "km"
	case "M":
		r.scale = 1e-3
	case "S":
		r.scale = lightSpeed
	default:
		r.unusable = "with RANGE_UNITS = " + r.unit
	}
	if roundTrip {
		r.scale /= 2
	}
	const beyondGeostationary = 50_000 // km
	if modulus := m.number("RANGE_MODULUS") * r.scale; modulus > 0 && modulus < beyondGeostationary {
		r.warnf(m["RANGE_MODULUS"], "ranges are known only modulo %g km, and are taken as they stand", modulus)
	}
	for n := 1; n <= 9; n++ {
		for _, stem := range [...]string{"TRANSMIT_DELAY_", "RECEIVE_DELAY_"} {
			if keyword := stem + strconv.Itoa(n); m.number(keyword) != 0 {
				r.warnf(m[keyword], "%s is not taken off the ranges; if they include it, "+
					"add %.4f km to the station's bias_range", keyword, m.number(keyword)*lightSpeed/2)
			}
		}
	}
	return r
}

func (m metadata) angleRule(k kind) *rule {
	r := &rule{kind: k, scale: 1, unit: "deg"}
	switch angles := m.word("ANGLE_TYPE"); angles {
	case "AZEL":
	case "":
		r.unusable = "with no ANGLE_TYPE"
	default:
		r.unusable = "with ANGLE_TYPE = " + angles
	}
	return r
}

// integratedRule takes a mean range rate as the rate at the middle of its interval. Over a second, in the
// lowest orbits, the two differ by up to 0.15 m/s, and that grows with the square of the interval.
func (m metadata) integratedRule() *rule {
	r := &rule{kind: rangeRate, scale: 1, unit: "km/s"}
	interval := m.number("INTEGRATION_INTERVAL")
	if interval <= 0 || interval > 1 || m.word("INTEGRATION_REF") == "" {
		r.unusable = "without an INTEGRATION_REF and an INTEGRATION_INTERVAL of at most 1 s"
		return r
	}
	switch half := time.Duration(interval * float64(time.Second) / 2); m.word("INTEGRATION_REF") {
	case "START":
		r.shift = half
	case "END":
		r.shift = -half
	}
	return r
}
