package stage

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"

	"orbpipe/ops/internal/query/timetext"
	"orbpipe/pipe"
)

// Duration is a flag such as 90, 500ms, 10min, 1h30m, 2d or '60 seconds'. A bare number is seconds.
type Duration struct{ time.Duration }

// UnmarshalText implements encoding.TextUnmarshaler.
func (d *Duration) UnmarshalText(text []byte) error {
	term := regexp.MustCompile(`^(\d*\.?\d+(?:e[+-]?\d+)?) *([a-zµ]*) *`)
	rest, negative := strings.CutPrefix(strings.ToLower(strings.TrimSpace(string(text))), "-")
	var total float64
	for first := true; first || rest != ""; first = false {
		parts := term.FindStringSubmatch(rest)
		if parts == nil || parts[2] == "" && (!first || len(parts[0]) < len(rest)) {
			return fmt.Errorf("%q is not a duration such as 30s, 10min, 2h or 1d", text)
		}
		unit, ok := timetext.Unit(parts[2])
		if parts[2] == "" {
			unit = time.Second
		} else if !ok {
			return fmt.Errorf("%q is not a unit of time; use ms, s, min, h or d", parts[2])
		}
		count, _ := strconv.ParseFloat(parts[1], 64) // too large a count is infinite, and refused below
		total, rest = total+count*float64(unit), rest[len(parts[0]):]
	}
	if total >= math.MaxInt64 {
		return fmt.Errorf("%q is longer than the limit of 292 years", text)
	}
	d.Duration = time.Duration(math.Round(total))
	if negative {
		d.Duration = -d.Duration
	}
	return nil
}

// Time is a flag that names an instant: an ISO 8601 date, with or without a time of day and a
// zone offset (UTC if none), or "now". Use a pointer where the flag may be absent.
type Time struct{ pipe.Time }

// UnmarshalText implements encoding.TextUnmarshaler.
func (t *Time) UnmarshalText(text []byte) error {
	if string(text) == "now" {
		t.Time = pipe.FromUTC(time.Now().Truncate(time.Second))
		return nil
	}
	var err error
	if t.Time, err = timetext.Parse(strings.TrimSpace(string(text))); err != nil {
		return fmt.Errorf("%q is not a time: %w", text, err)
	}
	return nil
}
