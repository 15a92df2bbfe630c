// Package timetext reads times and units of time as people type them, in flags and in expressions.
package timetext

import (
	"cmp"
	"errors"
	"regexp"
	"slices"
	"time"

	"orbpipe/pipe"
)

var form = regexp.MustCompile(`^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d)(:\d\d(?:\.\d+)?)?(?:Z|([+-]\d\d):?(\d\d))?)?\b`)

// Prefix gives the start of a text if that has the form of a time, and otherwise nothing.
func Prefix(text string) string { return form.FindString(text) }

// Parse reads an ISO 8601 date, then perhaps a time of day, then perhaps a zone offset. Without one it is UTC.
func Parse(text string) (pipe.Time, error) {
	parts := form.FindStringSubmatch(text)
	if parts == nil || parts[0] != text {
		return pipe.NoTime, errors.New("expected a time such as 2013-11-22T09:30:49Z or 2013-11-22")
	}
	minute := parts[1] + "T" + cmp.Or(parts[2], "00:00")
	if offset, err := time.ParseDuration(parts[4] + "h" + parts[5] + "m"); err == nil {
		// Only the minute moves, so that a leap second stays one.
		local, err := pipe.ISO.Parse([]byte(minute + ":00"))
		if err != nil {
			return pipe.NoTime, err
		}
		minute = local.UTC().Add(-offset).Format("2006-01-02T15:04")
	}
	return pipe.ISO.Parse([]byte(minute + cmp.Or(parts[3], ":00")))
}

var unitNames = map[time.Duration][]string{
	time.Nanosecond:    {"ns", "nanosecond", "nanoseconds"},
	time.Microsecond:   {"us", "µs", "microsecond", "microseconds"},
	time.Millisecond:   {"ms", "millisecond", "milliseconds"},
	time.Second:        {"s", "sec", "secs", "second", "seconds"},
	time.Minute:        {"m", "min", "mins", "minute", "minutes"},
	time.Hour:          {"h", "hr", "hour", "hours"},
	24 * time.Hour:     {"d", "day", "days"},
	7 * 24 * time.Hour: {"w", "week", "weeks"},
}

// Unit gives the length of a unit of time, named in lower case.
func Unit(name string) (time.Duration, bool) {
	for length, names := range unitNames {
		if slices.Contains(names, name) {
			return length, true
		}
	}
	return 0, false
}
