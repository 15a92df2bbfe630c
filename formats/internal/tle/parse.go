package tle

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"orbpipe/formats/internal/elementset"
	"orbpipe/pipe"
)

// wideBStar matches a line 1 whose B* has a sign, five digits and an exponent of two, which is one more character than
// fits. The sign then takes the blank before the field, or the rest of the line moves to the right.
var wideBStar = regexp.MustCompile(`^(1[ -~]{51}) ?([-+ ])(\d{5}-\d\d .*)$`)

// parseLine reads line 1 (which = 0) or line 2 (which = 1) into the record. What follows the checksum is ignored.
func parseLine(r *elementset.Record, which int, line string, verify bool) error {
	var wide []string
	if which == 0 && len(line) > 61 && (line[58] == '-' || line[61] != ' ') { // spares most lines the slow match
		wide = wideBStar.FindStringSubmatch(line)
	}
	if wide != nil {
		line = wide[1] + wide[2] + wide[3]
	}
	if err := checkLine(line, verify); err != nil {
		return err
	}
	sign := ""
	if wide != nil {
		line, sign = wide[1]+" "+wide[3], strings.TrimSpace(wide[2])
	}
	id, next := r[elementset.ObjectID], 2
	for _, s := range layout[which] {
		if strings.TrimSpace(line[next-1:s.first-1]) != "" {
			return fmt.Errorf("column %d should be blank: the fields of a TLE have fixed columns", s.first-1)
		}
		text := line[s.first-1 : s.last]
		value, ok := s.read(text)
		if s.field == elementset.BStar {
			value = sign + value
		}
		if !ok || r.Set(s.field, value) != nil {
			return fmt.Errorf("columns %d to %d hold %q, which is not a TLE's %s", s.first, s.last, text, s.field.Column())
		}
		next = s.last + 1
	}
	if which == 1 && id != r[elementset.ObjectID] {
		return fmt.Errorf("line 2 is of object %s, but line 1 is of %s", r[elementset.ObjectID], id)
	}
	return nil
}

func checkLine(line string, verify bool) error {
	switch {
	case len(line) < lineLength-1:
		return fmt.Errorf("the line has %d characters, not %d: it is cut short, or has lost spaces", len(line), lineLength)
	case !verify:
		return nil
	case len(line) < lineLength:
		return fmt.Errorf("the line has no checksum in column %d (--no-checksum reads it anyway)", lineLength)
	case line[lineLength-1] != checksum(line):
		return fmt.Errorf("the checksum is %q, but the line adds up to %c (--no-checksum reads it anyway)",
			line[lineLength-1:lineLength], checksum(line))
	}
	return nil
}

func allDigits(text string) bool { return strings.Trim(text, "0123456789") == "" }

// zeroFilled reads leading blanks as zeros.
func zeroFilled(text string) string {
	rest := strings.TrimLeft(text, " ")
	return strings.Repeat("0", len(text)-len(rest)) + rest
}

func asItIs(text string) (string, bool) { return text, true }

// readDecimal insists on the point, since the checksum does not notice its loss.
func readDecimal(text string) (string, bool) {
	whole, fraction, ok := strings.Cut(strings.TrimSpace(text), ".")
	return text, ok && allDigits(whole) && allDigits(fraction)
}

func readFraction(text string) (string, bool) {
	digits := zeroFilled(text)
	return "0." + digits, allDigits(digits) && strings.TrimSpace(text) != ""
}

// readExponential reads -11606-4 as −0.11606e−4. Blanks are zero, and so may a plus sign be blank.
// An exponent of two digits takes the place of the sign or of a digit, as in 87000-10 and -8700-10.
func readExponential(text string) (string, bool) {
	if text[5] == '-' && allDigits(text[6:]) {
		digits := strings.TrimLeft(text[:1], "+- ") + text[1:5]
		return strings.Trim(text[:1], " 0123456789") + "0." + digits + "e" + text[5:], allDigits(digits)
	}
	sign, digits, exponent := text[:1], zeroFilled(text[1:6]), text[6:]
	if strings.TrimSpace(text) == "" {
		return "0", true
	}
	if sign == "0" || sign == " " {
		sign = ""
	}
	return sign + "0." + digits + "e" + strings.TrimLeft(exponent, " "),
		allDigits(digits) && strings.Trim(sign, "+-") == "" && strings.Trim(exponent[:1], "+- 0") == ""
}

func readCatalogueNumber(text string) (string, bool) {
	text = zeroFilled(text)
	high := strings.IndexByte(alpha5, text[0])
	return strconv.Itoa(high) + text[1:], high >= 0 && allDigits(text[1:])
}

// Number reads a catalogue number of five characters, in either case: W0001 is 300001, and 00005 is 5.
func Number(text string) (number string, ok bool) {
	if text = strings.ToUpper(text); len(text) != 5 {
		return "", false
	}
	number, ok = readCatalogueNumber(text)
	return strings.TrimLeft(number, "0"), ok
}

func fullYear(twoDigits string) int {
	year, _ := strconv.Atoi(twoDigits)
	return firstYear + (year+100-firstYear%100)%100
}

// readDesignator reads 98067A as 1998-067A. Whatever else stands there is kept as it is.
func readDesignator(text string) (string, bool) {
	year, launch, piece := text[:2], zeroFilled(text[2:5]), strings.TrimSpace(text[5:])
	if !allDigits(year) || !allDigits(launch) {
		return text, true
	}
	return strconv.Itoa(fullYear(year)) + "-" + launch + piece, true
}

// dayUnit is the last digit of an epoch.
const dayUnit = 24 * time.Hour / 1e8

// readEpoch reads the year, and the day of the year with eight decimals.
func readEpoch(text string) (string, bool) {
	year, day, fraction := zeroFilled(text[:2]), zeroFilled(text[2:5]), text[6:]
	days, _ := strconv.Atoi(day)
	units, _ := strconv.Atoi(fraction)
	// Day 0, and day 366 of a common year, are found in sets made at the turn of the year.
	midnight := time.Date(fullYear(year), 1, days, 0, 0, 0, 0, time.UTC)
	return pipe.FromUTC(midnight.Add(time.Duration(units) * dayUnit)).String(),
		allDigits(year+day+fraction) && text[5] == '.' && days <= 366
}
