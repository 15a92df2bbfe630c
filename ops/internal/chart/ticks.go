package chart

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
)

// span is a range of values. It is empty while low is above high.
type span struct{ low, high float64 }

func noSpan() span { return span{math.Inf(1), math.Inf(-1)} }

func (s span) with(low, high float64) span { return span{min(s.low, low), max(s.high, high)} }
func (s span) empty() bool                 { return s.low > s.high }
func (s span) length() float64             { return s.high - s.low }

// fraction gives how far along the span a value is, from 0 to 1.
func (s span) fraction(value float64) float64 { return min(max((value-s.low)/s.length(), 0), 1) }

// widened gives a span with the same middle, and at least a length.
func (s span) widened(length float64) span {
	middle := (s.low + s.high) / 2
	return s.with(middle-length/2, middle+length/2)
}

type tick struct {
	at    float64
	label string
}

// fittedAxis is an axis with a range and ticks that suit its data.
type fittedAxis struct {
	span
	ticks []tick
	label string
}

// fit chooses the range and up to about most ticks. The margin at each end is a fraction of the data's span.
// There are at least two ticks, since one gives no scale.
func (a Axis) fit(data span, most, margin float64) fittedAxis {
	const finer, tries = 1.25, 12
	most = max(most, 2)
	r := a.fitTicks(data, most, margin)
	for try := 0; try < tries && len(r.ticks) < 2 && !data.empty(); try++ {
		most *= finer
		r = a.fitTicks(data, most, margin)
	}
	return r
}

func (a Axis) fitTicks(data span, most, margin float64) fittedAxis {
	if data.empty() {
		return fittedAxis{span: span{0, 1}, label: a.Label}
	}
	if a.Zero && data == (span{}) {
		data.high = 1 // or a count of nothing would get an axis below zero
	} else if a.Zero {
		data = data.with(0, 0)
	}
	switch {
	case a.Scale == Log:
		return a.fitLog(data, most)
	case a.Scale == Time:
		return a.fitTime(padded(data, 1, 1e-4, margin), most)
	case a.Scale == Angle && data.length() > 300 && data.low >= 0 && data.high <= 360:
		data = span{0, 360}
	}
	size := max(-data.low, data.high)
	r := fittedAxis{span: padded(data, cmp.Or(size/100, 1), max(size*1e-12, 1e-290), margin), label: a.Label}
	step := roundStep(r.length() / most)
	if a.Scale == Angle && step >= 20 && step <= 200 {
		step = firstAtLeast(r.length()/most, 30, 45, 90, 180, 360)
	}
	for _, at := range multiples(step, 0, r.span) {
		r.ticks = append(r.ticks, tick{at, formatTick(at, step, max(-r.low, r.high))})
	}
	return r
}

// padded adds the margins. Data that span less than least count as constant, and get room on each side instead.
func padded(data span, room, least, margin float64) span {
	if data.length() < least {
		room = max(room, least)
		return span{data.low - room, data.high + room}
	}
	return span{data.low - margin*data.length(), data.high + margin*data.length()}
}

// roundStep rounds up to 1, 2 or 5 times a power of ten.
func roundStep(least float64) float64 {
	power := math.Pow(10, math.Floor(math.Log10(least)))
	return power * firstAtLeast(least/power, 1, 2, 5, 10)
}

// firstAtLeast gives the first of the rising choices that reaches least, or else the last.
func firstAtLeast(least float64, choices ...float64) float64 {
	i, _ := slices.BinarySearch(choices[:len(choices)-1], least)
	return choices[i]
}

// multiples gives the values offset + n·step that lie within a span.
func multiples(step, offset float64, within span) (values []float64) {
	first := math.Ceil((within.low - offset) / step)
	for i := range int(math.Floor((within.high-offset)/step)-first) + 1 {
		values = append(values, (first+float64(i))*step+offset)
	}
	return values
}

// formatTick gives just the digits that tell ticks a step apart, on an axis whose values reach size.
func formatTick(value, step, size float64) string {
	power := func(v float64) int { return int(math.Floor(math.Log10(v) + 1e-9)) }
	text := strconv.FormatFloat(value, 'f', max(0, -power(step)), 64)
	switch {
	case value == 0:
		return "0"
	case size >= 1e8 || size < 1e-4:
		text = strconv.FormatFloat(value, 'e', max(0, power(math.Abs(value))-power(step)), 64)
		text = strings.NewReplacer("e+0", "e", "e+", "e", "e-0", "e-").Replace(text)
	}
	return strings.ReplaceAll(text, "-", "−")
}

// fitLog fits an axis of whole decades. The data are already logarithms.
func (a Axis) fitLog(data span, most float64) fittedAxis {
	decades := span{math.Floor(data.low + 1e-9), math.Ceil(data.high - 1e-9)}
	decades.high = max(decades.high, decades.low+1)
	r := fittedAxis{span: padded(decades, 0, 0, 0.04), label: a.Label}
	for _, at := range multiples(math.Ceil(decades.length()/most), decades.low, decades) {
		value := math.Pow(10, at)
		label := formatTick(value, value, value)
		if value <= a.Floor*1.001 {
			label = "≤ " + label
		}
		r.ticks = append(r.ticks, tick{at, label})
	}
	return r
}

const minute, hour, day = 60, 3600, 86400 // seconds

func utc(seconds float64) time.Time { return time.UnixMicro(int64(math.Round(seconds * 1e6))).UTC() }

// fitTime fits an axis of UTC. Where the ticks show only the time of day, the label gives the date.
func (a Axis) fitTime(within span, most float64) fittedAxis {
	r := fittedAxis{span: within}
	least := within.length() / most
	step := firstAtLeast(least, 1, 2, 5, 10, 15, 30, minute, 2*minute, 5*minute, 10*minute, 15*minute, 30*minute,
		hour, 2*hour, 3*hour, 6*hour, 12*hour, day, 2*day, 7*day, 14*day)
	layout := "15:04"
	switch {
	case least < 0.5:
		step = roundStep(least)
		layout = "15:04:05." + strings.Repeat("0", max(1, int(math.Ceil(-math.Log10(step)-1e-9))))
	case step < minute:
		layout = time.TimeOnly
	case step >= day:
		layout = time.DateOnly
	}
	if least > step {
		r.ticks = monthTicks(within, least)
	} else {
		for _, at := range multiples(step, 0, within) {
			label := utc(at).Format(layout)
			if step < day && math.Mod(at, day) == 0 && len(r.ticks) > 0 {
				label = utc(at).Format("Jan 2")
			}
			r.ticks = append(r.ticks, tick{at, label})
		}
	}
	r.label = a.Label + " (UTC)"
	if step < day && len(r.ticks) > 0 {
		word := " on "
		if math.Floor(within.high/day) != math.Floor(r.ticks[0].at/day) {
			word = " from "
		}
		r.label += word + utc(r.ticks[0].at).Format(time.DateOnly)
	}
	return r
}

// monthTicks gives ticks on the first days of months, about least seconds apart or more.
func monthTicks(within span, least float64) (ticks []tick) {
	months := int(firstAtLeast(least/(30.4*day), 1, 2, 3, 6, 12, 24, 60, 120, 240, 600, 1200, 2400))
	layout := "2006-01"
	if months >= 12 {
		layout = "2006"
	}
	for n := utc(within.low).Year() * 12 / months * months; ; n += months {
		date := time.Date(n/12, time.Month(n%12+1), 1, 0, 0, 0, 0, time.UTC)
		if at := float64(date.Unix()); at > within.high {
			return ticks
		} else if at >= within.low {
			ticks = append(ticks, tick{at, date.Format(layout)})
		}
	}
}
