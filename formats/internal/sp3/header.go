// Package sp3 reads the Standard Product 3 format of precise orbits, versions a to d (Spofford and Remondi 1994;
// Hilla 2010 and 2016).
package sp3

import (
	"fmt"
	"regexp"
	"strings"
	"time"

	"orbpipe/formats/internal/codec"
	"orbpipe/pipe"
)

// Format is SP3, which is only read.
var Format = codec.Format{Name: "sp3", Extensions: []string{".sp3"}, Detect: detect, NewReader: newReader}

// firstLine has the version, the flag for velocities and a date. The oldest files leave the first two blank.
var firstLine = regexp.MustCompile(`^\s*#[a-z ][PV ]\d{4}(?: [ \d]\d){4} `)

func detect(head []byte) bool { return firstLine.Match(head) }

// header is what the records of one file need to be understood.
type header struct {
	version byte
	frame   string
	// system is the time scale. It is empty until the line that gives it.
	system string
}

// columns gives the text in those columns, which count from 1 and include the last, without blanks at its ends.
func columns(line string, first, last int) string {
	return strings.TrimSpace(line[min(first-1, len(line)):min(last, len(line))])
}

func parseFirstLine(line string) (header, error) {
	h := header{version: line[1]}
	if h.version > 'd' {
		return h, fmt.Errorf("SP3 version %c is not one of a to d", h.version)
	}
	if h.version < 'c' {
		h.system = "GPS"
	}
	// The format is Earth-fixed, and the field names a realisation such as IGS20. Some programs write inertial states.
	switch name := strings.ToUpper(columns(line, 47, 51)); name {
	case "GCRF", "GCRS", "ICRF", "ICRS":
		h.frame = "GCRF"
	case "J2000", "EME00", "EME2K":
		h.frame = "EME2000"
	case "TEME":
		h.frame = name
	case "ECI", "INERT", "TOD", "MOD", "B1950", "M50":
		return h, fmt.Errorf("the frame %s is neither Earth-fixed nor one of GCRF, J2000 and TEME", name)
	default:
		h.frame = "ITRF"
	}
	return h, nil
}

// behindTAI has the atomic time scales. GLO, which is Russia's UTC, is within microseconds of UTC.
var behindTAI = map[string]time.Duration{
	"TAI": 0, "GPS": 19 * time.Second, "GAL": 19 * time.Second, "QZS": 19 * time.Second, "IRN": 19 * time.Second,
	"BDT": 33 * time.Second,
}

// setSystem reads the first line that starts with %c. Before version c it holds only placeholders.
func (h *header) setSystem(line string) error {
	name := columns(line, 10, 12)
	if _, atomic := behindTAI[name]; atomic || name == "UTC" || name == "GLO" {
		h.system = name
	} else if h.version >= 'c' || name != "ccc" && name != "" {
		return fmt.Errorf("the time system %q is not one of GPS, GAL, QZS, IRN, BDT, GLO, TAI and UTC", name)
	}
	return nil
}

// parseEpoch reads a line that starts with a star.
func (h *header) parseEpoch(line string) (pipe.Time, error) {
	words := strings.Fields(line[1:])
	var parts [6]float64
	good := len(words) == len(parts)
	for i := 0; good && i < len(parts); i++ {
		parts[i], good = pipe.ParseNumber([]byte(words[i]))
		good = good && parts[i] >= 0 && (i < 5 && parts[i] == float64(int16(parts[i])) || i == 5 && parts[i] < 61)
	}
	if !good {
		return pipe.NoTime, fmt.Errorf("expected year, month, day, hour, minute and second, not %.40q", line)
	}
	// The seconds are added afterwards, since some programs round them up to 60.
	minute, err := pipe.Date(int(parts[0]), int(parts[1]), int(parts[2]), int(parts[3]), int(parts[4]), 0, 0)
	if err != nil {
		return pipe.NoTime, err
	}
	if behind, atomic := behindTAI[h.system]; atomic {
		minute = pipe.Time(minute.UTC().UnixNano()).Add(behind)
	}
	return minute.Add(time.Duration(parts[5]*1e9 + 0.5)), nil
}
