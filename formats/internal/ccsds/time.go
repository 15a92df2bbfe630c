package ccsds

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"orbpipe/pipe"
)

// TimeSystem is the scale of a message's dates. The zero value is UTC.
type TimeSystem uint8

// The systems that follow from atomic time without a table of the Earth's rotation or a mission's clock.
const (
	UTC TimeSystem = iota
	TAI
	GPS
	TT
	TDB
	TCG
)

var timeSystemNames = [...]string{UTC: "UTC", TAI: "TAI", GPS: "GPS", TT: "TT", TDB: "TDB", TCG: "TCG"}

// ParseTimeSystem reads the value of TIME_SYSTEM.
func ParseTimeSystem(name string) (TimeSystem, error) {
	for system, known := range timeSystemNames {
		if strings.EqualFold(name, known) {
			return TimeSystem(system), nil
		}
	}
	return UTC, fmt.Errorf("the time system %.40q is not one of UTC, TAI, GPS, TT, TDB and TCG", name)
}

// Parse reads a date as 2013-11-22T09:30:49.5 or 2013-326T09:30:49.5, with or without a Z.
func (s TimeSystem) Parse(text string) (pipe.Time, error) {
	t, err := pipe.ISO.Parse([]byte(calendarForm(text)))
	if err != nil {
		return t, fmt.Errorf("the date %.40q: %w", text, err)
	}
	if s == UTC {
		return t, nil
	}
	calendar := t.UTC()
	if pipe.FromUTC(calendar) != t {
		return pipe.NoTime, fmt.Errorf("the date %.40q: only UTC has leap seconds", text)
	}
	return pipe.Time(calendar.UnixNano()).Add(-s.aheadOfTAI(calendar)), nil
}

// calendarForm turns a day of the year into a month and day. It leaves alone what it cannot read.
func calendarForm(text string) string {
	if len(text) > 10 && text[10] == ' ' {
		return text[:10] + "T" + text[11:]
	}
	if len(text) < 9 || text[4] != '-' || text[8] != 'T' {
		return text
	}
	year, _ := strconv.Atoi(text[:4])
	day, _ := strconv.Atoi(text[5:8])
	if date := time.Date(year, 1, day, 0, 0, 0, 0, time.UTC); date.Year() == year {
		return date.Format(time.DateOnly) + text[8:]
	}
	return text
}

// aheadOfTAI follows IERS Conventions 2010, chapter 10. TDB has its two largest terms, good to 40 µs.
func (s TimeSystem) aheadOfTAI(calendar time.Time) time.Duration {
	const tt = 32184 * time.Millisecond
	switch s {
	case GPS:
		return -19 * time.Second
	case TT:
		return tt
	case TDB:
		days := calendar.Sub(time.Date(2000, 1, 1, 12, 0, 0, 0, time.UTC)).Hours() / 24
		anomaly := (357.53 + 0.98560028*days) * math.Pi / 180
		return tt + time.Duration(1657e3*math.Sin(anomaly)+14e3*math.Sin(2*anomaly))
	case TCG:
		const rate = 6.969290134e-10
		return tt + time.Duration(rate*float64(calendar.Sub(time.Date(1977, 1, 1, 0, 0, 0, int(tt), time.UTC))))
	default:
		return 0
	}
}

// FormatTime writes t in UTC, without the Z that some readers refuse.
func FormatTime(t pipe.Time) string { return strings.TrimSuffix(t.String(), "Z") }
