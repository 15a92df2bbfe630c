package tle

import (
	"bytes"
	"cmp"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"

	"orbpipe/formats/internal/codec"
	"orbpipe/formats/internal/elementset"
	"orbpipe/pipe"
)

// appendSet writes a record's two lines, after a line for its name if it has one.
func appendSet(dst []byte, r *elementset.Record, place pipe.Place) ([]byte, error) {
	if name := strings.Join(strings.Fields(r[elementset.Name]), " "); name != "" {
		// The prefix keeps a name from being read as a comment, an element line or a prefix.
		if name[0] == '#' || lineNumber(name) != 0 || strings.HasPrefix(name, "0 ") {
			dst = append(dst, "0 "...)
		}
		dst = append(append(dst, name...), '\n')
	}
	for which, slots := range layout {
		line := bytes.Repeat([]byte{' '}, lineLength)
		line[0] = '1' + byte(which)
		for _, s := range slots {
			width := s.last - s.first + 1
			text, ok := s.write(r, s.field, width)
			if !ok || len(text) != width {
				return nil, codec.Faultf(place, s.field.Column(), "a TLE cannot hold %q, but an OMM can", r[s.field])
			}
			copy(line[s.first-1:], text)
		}
		line[lineLength-1] = checksum(string(line))
		dst = append(append(dst, line...), '\n')
	}
	return dst, nil
}

func writeCatalogueNumber(r *elementset.Record, f elementset.Field, _ int) (string, bool) {
	id := int(r.Number(f))
	if r[f] == "" {
		id = elementset.Unnumbered
	}
	if id/10000 >= len(alpha5) {
		return "", false
	}
	return fmt.Sprintf("%c%04d", alpha5[id/10000], id%10000), true
}

func writeClassification(r *elementset.Record, f elementset.Field, _ int) (string, bool) {
	return cmp.Or(r[f], "U"), true
}

var designatorForm = regexp.MustCompile(`^(?:19|20)(\d\d)-(\d{3}[A-Z]{0,3})$`)

// writeDesignator leaves out what is no designator, such as UNKNOWN.
func writeDesignator(r *elementset.Record, f elementset.Field, width int) (string, bool) {
	text := ""
	if parts := designatorForm.FindStringSubmatch(r[f]); parts != nil {
		text = parts[1] + parts[2]
	}
	return fmt.Sprintf("%-*s", width, text), true
}

func writeEpoch(r *elementset.Record, _ elementset.Field, _ int) (string, bool) {
	t := r.Time().UTC().Round(dayUnit)
	units := t.Sub(t.Truncate(24*time.Hour)) / dayUnit
	return fmt.Sprintf("%02d%03d.%08d", t.Year()%100, t.YearDay(), int64(units)),
		t.Year() >= firstYear && t.Year() < firstYear+100
}

func signOf(value float64) string {
	if value < 0 {
		return "-"
	}
	return " "
}

// writeSignedFraction clamps the value, as published sets do just before reentry. SGP4 does not use this field.
func writeSignedFraction(r *elementset.Record, f elementset.Field, _ int) (string, bool) {
	value := math.Round(r.Number(f) * 1e8)
	return fmt.Sprintf("%s.%08.0f", signOf(value), min(math.Abs(value), 1e8-1)), true
}

func writeFraction(r *elementset.Record, f elementset.Field, width int) (string, bool) {
	return fmt.Sprintf("%0*.0f", width, r.Number(f)*math.Pow10(width)), r.Number(f) >= 0
}

func writeExponential(r *elementset.Record, f elementset.Field, _ int) (string, bool) {
	value := r.Number(f)
	if math.Abs(value) < 1e-10 {
		if digits := math.Round(math.Abs(value) * 1e14); digits > 0 {
			return fmt.Sprintf("%s%05.0f-9", signOf(value), digits), true
		}
		return " 00000+0", true
	}
	text := strconv.FormatFloat(math.Abs(value), 'e', 4, 64) // 1.2345e-05
	exponent, _ := strconv.Atoi(text[7:])
	return fmt.Sprintf("%s%s%s%+d", signOf(value), text[:1], text[2:6], exponent+1), true
}

// writeCounter lets a count roll over, as published sets do.
func writeCounter(r *elementset.Record, f elementset.Field, width int) (string, bool) {
	return fmt.Sprintf("%*.0f", width, math.Mod(r.Number(f), math.Pow10(width))),
		f != elementset.EphemerisType || r.Number(f) < 10
}

func writeAngle(r *elementset.Record, f elementset.Field, width int) (string, bool) {
	const turn = 360e4
	units := math.Mod(math.Mod(math.Round(r.Number(f)*1e4), turn)+turn, turn)
	return fmt.Sprintf("%*.4f", width, units/1e4),
		!math.IsNaN(units) && (f != elementset.Inclination || r.Number(f) >= 0)
}

func writeMeanMotion(r *elementset.Record, f elementset.Field, width int) (string, bool) {
	return fmt.Sprintf("%*.8f", width, r.Number(f)), r.Number(f) >= 0
}
