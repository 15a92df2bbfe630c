package expr

import (
	"math"
	"strings"
	"time"

	"orbpipe/pipe"
)

// ofTime builds a function from an instant to a number.
func ofTime(f func(pipe.Time) float64) builder {
	return func(c *Compiler, args []*Expr) *Expr {
		value := c.Time(args[0])
		e := numeric(func(t *Tuple) Number {
			if instant := value(t); instant != pipe.NoTime {
				return Real(f(instant))
			}
			return NullNumber()
		})
		if c.typed {
			e.Declared = pipe.Double
		}
		return e
	}
}

func field(f func(time.Time) int) builder {
	return ofTime(func(t pipe.Time) float64 { return float64(f(t.UTC())) })
}

func isoWeek(t time.Time) int {
	_, week := t.ISOWeek()
	return week
}

// secondOfMinute reaches 60 in a leap second.
func secondOfMinute(t pipe.Time) float64 {
	return float64(t.Sub(pipe.FromUTC(t.UTC().Truncate(time.Minute)))) / 1e9
}

func unixSeconds(t pipe.Time) float64 {
	utc := t.UTC()
	return float64(utc.Unix()) + float64(utc.Nanosecond())/1e9
}

func modifiedJulianDate(t pipe.Time) float64 {
	var buffer [24]byte
	mjd, _ := pipe.ParseNumber(pipe.MJD.Append(buffer[:0], t))
	return mjd
}

func date(c *Compiler, args []*Expr) *Expr {
	iso := temporal(pipe.ISO, c.Time(args[0])).Text()
	return textual(func(t *Tuple) []byte {
		text := iso(t)
		return text[:min(len(text), len(time.DateOnly))]
	})
}

// fromNumber builds from_mjd, or from_unix for the Seconds clock.
func fromNumber(clock pipe.Clock) builder {
	return func(c *Compiler, args []*Expr) *Expr {
		c.Number(args[0]) // only to refuse what cannot be a number
		text := args[0].Text()
		return temporal(pipe.ISO, func(t *Tuple) pipe.Time {
			cell := text(t)
			instant, err := clock.Parse(cell)
			switch {
			case err != nil && len(cell) > 0:
				t.refuse(args[0].node, cell, "a time in that form")
			case err == nil && clock == pipe.Seconds:
				return pipe.FromUTC(time.Unix(0, int64(instant)))
			}
			return instant
		})
	}
}

// floored compiles a function that rounds a time down on the UTC calendar.
func (c *Compiler) floored(e *Expr, floor func(time.Time) time.Time) *Expr {
	value := c.Time(e)
	return temporal(e.timeClock(), func(t *Tuple) pipe.Time {
		if instant := value(t); instant != pipe.NoTime {
			return pipe.FromUTC(floor(instant.UTC()))
		}
		return pipe.NoTime
	})
}

func dateTrunc(c *Compiler, args []*Expr) *Expr {
	unit := strings.ToLower(c.quoted(args[0], "the unit"))
	switch {
	case monthsIn[unit] > 0:
		return c.monthBucket(monthsIn[unit], args[1])
	case unitOf(unit) == 7*24*time.Hour:
		return c.floored(args[1], func(t time.Time) time.Time {
			sinceMonday := int(t.Weekday()+6) % 7 // weeks start on Monday, as in ISO 8601
			return time.Date(t.Year(), t.Month(), t.Day()-sinceMonday, 0, 0, 0, 0, time.UTC)
		})
	case unitOf(unit) == 0:
		c.Failf(args[0].node, "the unit must be year, quarter, month, week, day, hour, minute, second or millisecond")
		return &Expr{}
	default:
		return c.bucket(unitOf(unit), args[1])
	}
}

func timeBucket(c *Compiler, args []*Expr) *Expr {
	given := args[0].node
	var width interval
	var err error
	switch given.Op {
	case StringLiteral, NumberLiteral, DurationLiteral, MonthsLiteral:
		width, err = ParseWith(given.String(), (*Parser).interval)
	}
	switch {
	case err == nil && width.months > 0 && width.length == 0:
		return c.monthBucket(width.months, args[1])
	case err == nil && width.months == 0 && width.length > 0:
		return c.bucket(width.length, args[1])
	}
	c.Failf(given, "the width must be a duration such as 10 seconds")
	return &Expr{}
}

// bucket gives the latest multiple of width, counted from 1970 or from zero, at or before a time.
func (c *Compiler) bucket(width time.Duration, e *Expr) *Expr {
	floor := func(nanoseconds int64) int64 {
		return nanoseconds - (nanoseconds%int64(width)+int64(width))%int64(width)
	}
	if e.Clock != pipe.Seconds && (e.Kind != NumberKind || e.timeClock() == pipe.MJD) {
		return c.floored(e, func(t time.Time) time.Time { return time.Unix(0, floor(t.UnixNano())) })
	}
	seconds := c.Number(e)
	return numeric(func(t *Tuple) Number {
		instant := shift(0, seconds(t))
		if instant == pipe.NoTime {
			return Real(math.NaN())
		}
		return secondsBetween(pipe.Time(floor(int64(instant))), 0)
	})
}

// secondsBetween gives later − earlier, or null if either is NoTime.
func secondsBetween(later, earlier pipe.Time) Number {
	if later == pipe.NoTime || earlier == pipe.NoTime {
		return NullNumber()
	}
	return Real(float64(later.Sub(earlier)) / 1e9)
}
