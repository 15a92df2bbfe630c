package pipe

import (
	"bytes"
	"encoding/binary"
	"errors"
	"math"
	"strconv"
	"time"
)

// Clock is the form in which a stream writes its timestamps.
type Clock uint8

const (
	// NoClock is the clock of a stream without timestamps.
	NoClock Clock = iota
	// ISO is ISO 8601 UTC, such as 2013-11-22T09:30:49.000Z.
	ISO
	// MJD is the modified Julian date in UTC. Its fraction is of a day of 86,400 s, and rounds to 10 µs.
	MJD
	// Seconds is plain seconds from an arbitrary zero, with no calendar.
	Seconds
)

var (
	errNotISO     = errors.New("expected a UTC time such as 2013-11-22T09:30:49Z")
	errNotMJD     = errors.New("expected a modified Julian date such as 56618.396")
	errNotSeconds = errors.New("expected a number of seconds, up to 9e9")
	errNoClock    = errors.New("the stream has no timestamp")
)

const mjdStep = 10 * time.Microsecond

// Exact gives the clock that writes every instant of c without loss. Marks and op_time use it.
func (c Clock) Exact() Clock {
	if c == MJD {
		return ISO
	}
	return c
}

// Parse reads a timestamp in the clock's form. On failure it gives NoTime.
func (c Clock) Parse(text []byte) (Time, error) {
	switch c {
	case ISO:
		return parseISO(text)
	case MJD:
		return parseMJD(text)
	case Seconds:
		return parseSeconds(text)
	default:
		return NoTime, errNoClock
	}
}

// Append writes t in the clock's form. NoTime is written as nothing.
func (c Clock) Append(dst []byte, t Time) []byte {
	if t == NoTime {
		return dst
	}
	switch c {
	case ISO:
		return appendISO(dst, t)
	case MJD:
		return appendMJD(dst, t)
	case Seconds:
		return appendSeconds(dst, t)
	default:
		return dst
	}
}

// Ceil gives the first instant at or after t at which the clock shows a multiple of step. For dates those are
// multiples in UTC, so a step that holds a leap second is one second longer.
func (c Clock) Ceil(t Time, step time.Duration) Time {
	up := func(ns int64) int64 { return int64(Time(floorDiv(ns-1, int64(step)) * int64(step)).Add(step)) }
	if c != ISO && c != MJD || time.Second%step == 0 {
		return Time(up(int64(t)))
	}
	day, since := t.utcDay()
	shown := up(day*int64(oneDay) + int64(min(since, oneDay)))
	return Time(shown).Add(time.Duration(offsetOn(floorDiv(shown, int64(oneDay)))) * time.Second)
}

// parseISO reads YYYY-MM-DDThh:mm:ss[.fraction][Z]. Readers bring other dates to this form.
func parseISO(text []byte) (Time, error) {
	if len(text) < 19 || text[4] != '-' || text[7] != '-' || text[10] != 'T' || text[13] != ':' || text[16] != ':' {
		return NoTime, errNotISO
	}
	year, month, day := digits(text[:4]), digits(text[5:7]), digits(text[8:10])
	hour, minute, second := digits(text[11:13]), digits(text[14:16]), digits(text[17:19])
	nanosecond, ok := fraction(bytes.TrimSuffix(text[19:], []byte("Z")))
	if !ok || year|month|day|hour|minute|second < 0 {
		return NoTime, errNotISO
	}
	return Date(year, month, day, hour, minute, second, nanosecond)
}

// digits reads a short unsigned whole number, or gives −1.
func digits(text []byte) int {
	n := 0
	for _, c := range text {
		if c-'0' > 9 {
			return -1
		}
		n = n*10 + int(c-'0')
	}
	return n
}

// fraction reads nothing, or a point and digits, as nanoseconds. Digits past the ninth are cut off.
func fraction(text []byte) (nanoseconds int, ok bool) {
	if len(text) == 0 {
		return 0, true
	}
	scale := int(time.Second)
	for _, c := range text[1:] {
		if c-'0' > 9 {
			return 0, false
		}
		scale /= 10
		nanoseconds += int(c-'0') * scale
	}
	return nanoseconds, text[0] == '.'
}

func parseMJD(text []byte) (Time, error) {
	const firstMJD, lastMJD = -21504, 124958 // firstYear to lastYear
	const stepsPerDay = int64(oneDay / mjdStep)
	day, steps, ok := splitUsualMJD(text)
	if !ok {
		mjd, ok := ParseNumber(text)
		if !ok || mjd < firstMJD || mjd >= lastMJD {
			return NoTime, errNotMJD
		}
		whole := math.Floor(mjd)
		day, steps = int64(whole), int64((mjd-whole)*float64(stepsPerDay)+0.5)
	}
	if steps == stepsPerDay {
		day, steps = day+1, 0
	}
	return midnight(day-unixEpochMJD) + Time(steps)*Time(mjdStep), nil
}

// splitUsualMJD reads five digits, a point and eight to eleven decimals, in half the time that a float64 takes.
func splitUsualMJD(text []byte) (day, steps int64, ok bool) {
	const nanosecondsPerUnit, zeros = 864, 0x3030303030303030 // a unit is 1e-11 days; zeros is "00000000"
	if len(text) < 14 || len(text) > 17 || text[5] != '.' {
		return 0, 0, false
	}
	day, dayOK := eightDigits(binary.LittleEndian.Uint64(text)<<24 | zeros>>40)
	units, unitsOK := eightDigits(binary.LittleEndian.Uint64(text[6:]))
	units, more := addDigits(units, text[14:])
	units *= [...]int64{1000, 100, 10, 1}[more]
	return day, (units*nanosecondsPerUnit + int64(mjdStep/2)) / int64(mjdStep), dayOK && unitsOK && 14+more == len(text)
}

func parseSeconds(text []byte) (Time, error) {
	const most = 9e9
	seconds, ok := ParseNumber(text)
	if !ok || math.Abs(seconds) > most {
		return NoTime, errNotSeconds
	}
	// Read plain decimals digit by digit: a float64 has too few digits for Unix time in nanoseconds.
	plain := bytes.TrimPrefix(text, []byte("-"))
	point := bytes.IndexByte(plain, '.')
	if point < 0 {
		point = len(plain)
	}
	whole := digits(plain[:point])
	nanoseconds, ok := fraction(plain[point:])
	if whole < 0 || !ok {
		return Time(math.Round(seconds * 1e9)), nil
	}
	t := Time(whole)*Time(time.Second) + Time(nanoseconds)
	if seconds < 0 {
		t = -t
	}
	return t, nil
}

// appendISO writes three decimals, or six or nine where t needs them.
func appendISO(dst []byte, t Time) []byte {
	days, since := t.utcDay()
	year, month, day := time.Unix(days*secondsPerDay, 0).UTC().Date()
	minutes := min(int64(since/time.Minute), 24*60-1)
	since -= time.Duration(minutes) * time.Minute
	dst = append(appendPadded(dst, int64(year), 4), '-')
	dst = append(appendPadded(dst, int64(month), 2), '-')
	dst = append(appendPadded(dst, int64(day), 2), 'T')
	dst = append(appendPadded(dst, minutes/60, 2), ':')
	dst = append(appendPadded(dst, minutes%60, 2), ':')
	dst = append(appendPadded(dst, int64(since/time.Second), 2), '.')
	part, width := int64(since%time.Second), 9
	for width > 3 && part%1000 == 0 {
		part, width = part/1000, width-3
	}
	return append(appendPadded(dst, part, width), 'Z')
}

// appendMJD writes eleven decimals, which is under a microsecond. A leap second shows as the midnight after it.
func appendMJD(dst []byte, t Time) []byte {
	const unitsPerDay, nanosecondsPerUnit = 100_000_000_000, 864
	day, since := t.utcDay()
	units := (day+unixEpochMJD)*unitsPerDay + (int64(min(since, oneDay))+nanosecondsPerUnit/2)/nanosecondsPerUnit
	if units < 0 {
		dst, units = append(dst, '-'), -units
	}
	// A day of five digits and its eleven decimals fill two words of eight digits. The point goes into the first.
	if high := units / 1e8; high >= 1e7 && high < 1e8 {
		word := eightDigitWord(uint64(high))
		dst = binary.LittleEndian.AppendUint64(dst, word&(1<<40-1)|'.'<<40|word>>40<<48)
		return binary.LittleEndian.AppendUint64(append(dst, byte(word>>56)), eightDigitWord(uint64(units%1e8)))
	}
	dst = append(strconv.AppendInt(dst, units/unitsPerDay, 10), '.')
	return appendPadded(dst, units%unitsPerDay, 11)
}

func appendSeconds(dst []byte, t Time) []byte {
	if t < 0 {
		dst, t = append(dst, '-'), -t
	}
	dst = strconv.AppendInt(dst, int64(t)/int64(time.Second), 10)
	if part := int64(t) % int64(time.Second); part != 0 {
		dst = bytes.TrimRight(appendPadded(append(dst, '.'), part, 9), "0")
	}
	return dst
}

func appendPadded(dst []byte, n int64, width int) []byte {
	dst = append(dst, "00000000000"[:width]...)
	for i := len(dst) - 1; n > 0; i-- {
		dst[i] = '0' + byte(n%10)
		n /= 10
	}
	return dst
}
