package normal

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"orbpipe/formats/internal/ccsds"
	"orbpipe/pipe"
)

// dateReader brings the cells of one column to ISO 8601 UTC.
type dateReader struct {
	pattern string
	order   string // of a date such as 03/04/2013: dmy, mdy or ymd, once it is known
	count   string // what a number counts, such as mjd, once it is known
	seconds bool   // the header says that numbers are seconds, or parts of them
	stamps  bool   // the column is the timestamp
	strict  bool   // --time-format was given, so a cell that does not fit is a fault
	zone    time.Duration
	scale   ccsds.TimeSystem
}

var (
	orders = []string{"dmy", "mdy", "ymd"}
	counts = []string{"mjd", "jd", "unix", "unix-ms", "unix-us", "unix-ns", "excel", "gps"}
)

// notDates is the count of a column whose numbers are left alone.
const notDates = "none"

// setFormat applies --time-format.
func (d *dateReader) setFormat(format string) error {
	d.strict = true
	switch lower := strings.ToLower(format); {
	case lower == "iso":
	case slices.Contains(orders, lower):
		d.order = lower
	case slices.Contains(counts, lower), lower == "%s" && format != "%S":
		d.count = strings.Replace(lower, "%s", "unix", 1)
	case strings.Contains(format, "%"):
		d.pattern = strings.NewReplacer("%F", "%Y-%m-%d", "%T", "%H:%M:%S").Replace(format)
		return checkPattern(d.pattern)
	default:
		return pipe.Usagef("--time-format: %q is not one of iso, %s, or a pattern such as '%%d/%%m/%%Y %%H:%%M:%%S'",
			format, strings.Join(slices.Concat(orders, counts), ", "))
	}
	return nil
}

var directives = regexp.MustCompile(`(?s)%.?`)

func checkPattern(pattern string) error {
	const known = "YymbBaAdejHIMSfpzZ%"
	found := directives.FindAllString(pattern, -1)
	letters := strings.Join(found, "")
	if len(letters) != 2*len(found) || strings.Trim(letters, known) != "" {
		return pipe.Usagef("--time-format: each %% must be followed by one of %s", known)
	}
	has := func(oneOf string) bool { return strings.ContainsAny(letters, oneOf) }
	if !has("Yy") || has("j") == has("mbB") || has("j") == has("de") || has("I") != has("p") {
		return pipe.Usagef("--time-format: a pattern needs a year, and either a month and a day or %%j; %%I goes with %%p")
	}
	return nil
}

// setUnit applies a zone, time scale or form from the header or --unit. It gives false if the text is none of them.
func (d *dateReader) setUnit(unit string) bool {
	key := nameKey(unit)
	var c calendar
	s := scanner{rest: unit}
	s.zone(&c)
	if s.done() {
		d.zone = c.zone
		return true
	}
	if scale, ok := scaleNames[key]; ok {
		d.scale = scale
		return true
	}
	switch key = strings.TrimSuffix(strings.TrimPrefix(key, "utc"), "utc"); key {
	case "", "g", "time", "iso", "iso8601", "hhmmss", "hhmmsssss", "yyyymmdd", "yyyymmddhhmmss",
		"yyyymmddthhmmss", "yyyymmddthhmmssz", "yyyymmddhhmmsssss":
	case "mjd", "jd":
		d.count = key
	case "s", "sec", "seconds", "ms", "us", "ns", "unix", "unixs", "unixms", "posix":
		d.seconds = true
	case "ddmmyyyy", "ddmmyyyyhhmmss":
		d.order = "dmy"
	case "mmddyyyy", "mmddyyyyhhmmss":
		d.order = "mdy"
	default:
		return false
	}
	return true
}

// shifts tells whether even a date in the standard form must be rewritten.
func (d *dateReader) shifts() bool { return d.zone != 0 || d.scale != ccsds.UTC || d.pattern != "" }

// learnOrder takes the order from a date that fits only one.
func (d *dateReader) learnOrder(c calendar) {
	switch {
	case d.order != "" || !c.ambiguous || c.shortYear:
	case c.unordered[0] > 12 && c.unordered[1] <= 12:
		d.order = "dmy"
	case c.unordered[1] > 12 && c.unordered[0] <= 12:
		d.order = "mdy"
	}
}

var errNotDate = errors.New("it is in no known form, or does not fit --time-format")

// ambiguity is the fault of a date that could be read in several ways. Unlike other faults, it is never passed over.
type ambiguity struct{ error }

func ambiguous(text, problem, formats string) error {
	return ambiguity{fmt.Errorf("%s %s; give --time-format %s", text, problem, formats)}
}

// read gives the instant of a cell that is not a number.
func (d *dateReader) read(text string) (pipe.Time, error) {
	c, ok := calendar{}, false
	if d.pattern != "" {
		c, ok = scanPattern(text, d.pattern)
	} else {
		c, ok = scanDate(text)
	}
	if ok && c.ambiguous {
		d.learnOrder(c)
		switch {
		case d.order != "":
			ok = c.arrange(d.order)
		case c.shortYear:
			return pipe.NoTime, ambiguous(strconv.Quote(text), "does not show which number is the year", "dmy, mdy or ymd")
		case c.unordered[0] == c.unordered[1]:
			ok = c.arrange("dmy")
		default:
			return pipe.NoTime, ambiguous(strconv.Quote(text),
				"could have the day or the month first", "dmy or --time-format mdy")
		}
	}
	if !ok {
		return pipe.NoTime, errNotDate
	}
	t, err := c.instant(d.zone)
	if err != nil {
		return t, err
	}
	return d.toUTC(t)
}

// toUTC corrects an instant that was read as UTC but is in the column's time scale.
func (d *dateReader) toUTC(t pipe.Time) (pipe.Time, error) {
	if d.scale == ccsds.UTC {
		return t, nil
	}
	return d.scale.Parse(t.String())
}

// The numbers that can be told apart by their size: dates from 2000 to 2050 or so. An earlier MJD
// could be a spreadsheet's day number, and an earlier Unix time could be seconds since 2000.
const (
	firstMJD, lastMJD   = 51544, 70000
	firstUnix, lastUnix = 946684800, 2.6e9
	leastDayNumber      = 20000 // 1954 in a spreadsheet
	mjdZero             = 2400000.5
)

// packedDay is the pattern of 2013326092358, which as Unix time in ms would be in 2033.
const packedDay = "%Y%j%H%M%S"

func isPackedDay(number []byte) bool {
	const size = len("2013326092358")
	if leadingDigits(number) < size {
		return false
	}
	c, ok := scanPattern(string(number[:size]), packedDay)
	_, err := c.instant(0)
	return ok && err == nil && c.year >= 1957 && c.year < 2057
}

// gpsZero is when GPS time began, equal to UTC.
var gpsZero = time.Date(1980, 1, 6, 0, 0, 0, 0, time.UTC)

// guessCount tells what a number counts. Step is the least gap between the column's first numbers.
func (d *dateReader) guessCount(number []byte, step float64, k kind) (string, error) {
	value, _ := pipe.ParseNumber(number)
	if isPackedDay(number) {
		return "", ambiguous(string(number), "could be Unix time, or a year with its day and time", "unix-ms or '"+packedDay+"'")
	}
	for i, count := range counts[2:6] {
		seconds := value / math.Pow(1000, float64(i))
		if seconds >= firstUnix && seconds < lastUnix && d.scale == ccsds.UTC {
			return count, nil
		}
	}
	_, decimals, _ := bytes.Cut(number, []byte("."))
	// Seconds of the day can be as large as an MJD, but MJDs of detections have many decimals and lie close together.
	const mostDaysApart = 0.005
	likeDays := k == orbits || k == elements || len(decimals) >= 4 && step < mostDaysApart
	switch {
	case !d.seconds && value >= firstMJD && value < lastMJD && likeDays:
		return "mjd", nil
	case !d.seconds && value >= mjdZero+30000 && value < mjdZero+lastMJD && (k != unrelated || len(decimals) > 0):
		return "jd", nil
	case k == unrelated || !d.stamps || value < leastDayNumber:
		return notDates, nil
	default:
		return "", ambiguous(string(number), "does not show what it counts",
			strings.Join(counts, ", ")+", or name plain seconds with --column ts=COLUMN")
	}
}

// readCount gives the instant of a number.
func (d *dateReader) readCount(number []byte) (pipe.Time, error) {
	const excelZero, fixedWidth = 15018, 400 // 1899-12-30 as an MJD; enough for any float64 without an exponent
	value, _ := pipe.ParseNumber(number)
	if bytes.ContainsAny(number, "eE") {
		number = strconv.AppendFloat(make([]byte, 0, fixedWidth), value, 'f', -1, 64)
	}
	whole, decimals, _ := bytes.Cut(number, []byte("."))
	var t pipe.Time
	var err error
	switch d.count {
	case "mjd":
		t, err = pipe.MJD.Parse(number)
	case "excel":
		t, err = pipe.MJD.Parse(pipe.AppendNumber(nil, value+excelZero))
	case "gps":
		if t, err = pipe.Seconds.Parse(number); err != nil || value < 0 {
			return pipe.NoTime, errNotDate
		}
		return pipe.FromUTC(gpsZero).Add(time.Duration(t)), nil
	case "jd":
		// A float64 holds a Julian date only to 40 µs, so the days are taken off first.
		days, _ := pipe.ParseNumber(whole)
		part, _ := pipe.ParseNumber(append([]byte("0."), decimals...))
		t, err = pipe.MJD.Parse(pipe.AppendNumber(nil, days-mjdZero+part))
	default:
		exponent := 3 * slices.Index(counts[2:], d.count)
		if exponent > 0 && value > 0 {
			whole = append(bytes.Repeat([]byte("0"), exponent), bytes.TrimPrefix(whole, []byte("+"))...)
			number = slices.Concat(whole[:len(whole)-exponent], []byte("."), whole[len(whole)-exponent:], decimals)
		}
		if t, err = pipe.Seconds.Parse(number); err != nil || value < 0 {
			return pipe.NoTime, errNotDate
		}
		return d.toUTC(pipe.FromUTC(time.Unix(0, int64(t))))
	}
	if err != nil {
		return pipe.NoTime, errNotDate
	}
	return d.toUTC(pipe.FromUTC(t.UTC().Add(-d.zone)))
}

// appendDate writes a cell in the standard form. Without --time-format it leaves one that is no
// date as it is, for whoever needs its value to refuse.
func (t *Table) appendDate(dst []byte, c *column, row pipe.Row, at int) ([]byte, error) {
	d := c.dates
	text, adds := c.parts.text(row, at), c.parts.adds()
	_, err := pipe.ISO.Parse(text)
	saysUTC := d.scale == ccsds.UTC && d.pattern == "" && bytes.HasSuffix(text, []byte("Z"))
	if len(text) == 0 || err == nil && !adds && (saysUTC || !d.shifts()) {
		return append(dst, text...), nil
	}
	instant, err := t.readDate(d, text)
	if err == nil && adds {
		instant, err = d.addCounts(instant, c.parts, row)
	}
	switch {
	case err == nil:
		return pipe.ISO.Append(dst, instant), nil
	case errors.As(err, new(ambiguity)):
		return dst, err
	case d.strict || d.shifts():
		return dst, fmt.Errorf("%q is not a time: %w", text, err)
	default:
		return append(dst, cellOf(row, at)...), nil
	}
}

func (t *Table) readDate(d *dateReader, text []byte) (pipe.Time, error) {
	n, numeric := scanNumeral(text)
	numeric = numeric && len(n.rest) == 0 && d.pattern == ""
	if numeric && d.count == "" {
		_, compact := scanCompact(string(text))
		numeric = !compact || text[0] > '2' || text[0] == '1' && text[1] != '9'
	}
	if !numeric {
		return d.read(string(text))
	}
	number := n.appendPlain(nil)
	if d.count == "" {
		var err error
		if d.count, err = d.guessCount(number, t.timeStep, t.kind); err != nil {
			return pipe.NoTime, err
		}
	}
	if d.count == notDates {
		return pipe.NoTime, errNotDate
	}
	return d.readCount(number)
}
