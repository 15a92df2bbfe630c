package expr

import (
	"math"
	"time"

	"orbpipe/pipe"
)

// calendar gives an interval of some months and some seconds.
func calendar(months, seconds func(*Tuple) Number) *Expr {
	return &Expr{Kind: NumberKind, number: seconds, months: months, duration: true}
}

// calendarArithmetic builds an operation of which an operand has months.
func (c *Compiler) calendarArithmetic(symbol string, a, b *Expr) *Expr {
	if symbol == "+" && !b.duration || symbol == "*" && b.duration {
		a, b = b, a
	}
	sum, operate := symbol == "+" || symbol == "-", operators[symbol]
	switch {
	case sum && a.duration && b.duration:
		months := converted([]*Expr{a, b}, func(e *Expr) func(*Tuple) Number {
			if e.months == nil {
				return constant(Number{})
			}
			return e.months
		})
		return calendar(combined(operate, months[0], months[1]), combined(operate, a.number, b.number))
	case sum && !a.duration:
		if symbol == "-" {
			b = c.negate(b)
		}
		from := c.Time(a)
		return temporal(a.timeClock(), func(t *Tuple) pipe.Time {
			months := b.months(t)
			if months.Float != math.Trunc(months.Float) && !months.IsNull() {
				t.refuse(a.node, months.Append(nil), "a whole number of months")
			}
			return shift(monthsLater(from(t), months), b.number(t))
		})
	case (symbol == "*" || symbol == "/") && !b.duration:
		// The months are always evaluated before the seconds, so they can bring the factor up to date.
		b, refresh := cached(b)
		factor := c.Number(b)
		months := combined(operate, a.months, factor)
		return calendar(func(t *Tuple) Number { refresh(t); return months(t) }, combined(operate, a.number, factor))
	}
	if a.months == nil {
		a = b
	}
	c.Failf(a.node, noFixedLength)
	return &Expr{}
}

// monthsLater keeps the day and the time of day. Where the month is too short, it takes the last day.
func monthsLater(from pipe.Time, months Number) pipe.Time {
	if from == pipe.NoTime || !(math.Abs(months.Float) <= 4*mostYears*12) {
		return pipe.NoTime
	}
	if months.Float == 0 {
		return from // which may be in a leap second
	}
	utc := from.UTC()
	last := time.Date(utc.Year(), utc.Month()+time.Month(months.Float)+1, 0, 0, 0, 0, 0, time.UTC)
	later, _ := pipe.Date(last.Year(), int(last.Month()), min(utc.Day(), last.Day()),
		utc.Hour(), utc.Minute(), utc.Second(), utc.Nanosecond()) // NoTime out of range
	return later
}

// monthBucket gives the latest multiple of some months, counted from 1970, at or before a time.
func (c *Compiler) monthBucket(width int, e *Expr) *Expr {
	return c.floored(e, func(t time.Time) time.Time {
		months := (t.Year()-1970)*12 + int(t.Month()) - 1
		return time.Date(1970, time.Month(1+months-(months%width+width)%width), 1, 0, 0, 0, 0, time.UTC)
	})
}
