package normal

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"orbpipe/formats/internal/ccsds"
	"orbpipe/pipe"
)

// role is the part of a date that a column holds. From dayFraction on they are ever finer.
type role uint8

const (
	noRole role = iota
	wholeDay
	year
	month
	dayOfMonth
	dayOfYear
	gpsWeek
	timeOfDay
	dayFraction
	hour
	minute
	second
	millisecond
	microsecond
	nanosecond
	roles
)

var roleNames = [roles]map[string]bool{
	wholeDay:    setOf("date datum obsdate"),
	year:        setOf("year yr yyyy yy jahr"),
	month:       setOf("month mon mo mm monat"),
	dayOfMonth:  setOf("day dd dy dayofmonth tag"),
	dayOfYear:   setOf("doy dayofyear yday ddd"),
	gpsWeek:     setOf("week wn weeknumber"),
	timeOfDay:   setOf("time timeofday tod clock hms hhmmss zeit uhrzeit"),
	dayFraction: setOf("fr frac fraction dayfraction fractionofday jdfrac jdfraction"),
	hour:        setOf("hour hours hr hrs hh h stunde"),
	minute:      setOf("minute minutes min mins mi mn mm m"),
	second: setOf("second seconds sec secs ss s sekunde sod secofday secondofday secondsofday " +
		"secondssincemidnight secondsfrommidnight ssm tow sow timeofweek secondsofweek"),
	millisecond: setOf("millisecond milliseconds millis millisec msec ms"),
	microsecond: setOf("microsecond microseconds micros microsec usec"),
	nanosecond:  setOf("nanosecond nanoseconds nanos nanosec nsec"),
}

var roleSizes = [roles]time.Duration{
	dayFraction: 24 * time.Hour, hour: time.Hour, minute: time.Minute, second: time.Second,
	millisecond: time.Millisecond, microsecond: time.Microsecond, nanosecond: time.Nanosecond,
}

// part is a column that holds a part of a date.
type part struct {
	at    int
	given string
	zone  string        // as its name states it
	size  time.Duration // of one count
	isMJD bool
}

// dateParts are the other columns that complete a column of dates, by role. A nil one has none.
type dateParts struct {
	of     [roles]*part
	gapped bool // the hours or minutes are in a column whose name is not known
	packed bool // the column's own cells are times of day such as 092358
}

// findParts lists the columns that have no other meaning, by the role that their names suggest.
func (t *Table) findParts(sample *pipe.Batch) (found dateParts) {
	for i := range t.columns {
		c := &t.columns[i]
		rest, zone, bracketed := cutZone(c.given)
		key, p := strings.Join(rest, ""), &part{at: i, given: c.given, zone: zone, isMJD: c.name == "mjd"}
		r := noRole
		if found.of[hour] != nil && found.of[hour].at == i-1 && key == "mm" {
			r = minute // and not the month
		}
		for r < roles && (!roleNames[r][key] || found.of[r] != nil) {
			r++
		}
		switch first := firstCell(sample, i); {
		case r == dayOfMonth && !isNumeral(first), (c.name == "mjd" || c.name == "epoch") && finest(sample, i) == wholeDay:
			r = wholeDay
		case (key == "" || key == "time") && isClock(first):
			r = timeOfDay
		case r == roles || c.field != nil || r == gpsWeek && scaleNames[zone] != ccsds.GPS && key != "wn":
			continue
		}
		p.size = roleSizes[r]
		if u := interval.unit(bracketed); u != nil && r == second {
			p.size = time.Duration(math.Pow10(9 + u.power))
		}
		if found.of[r] == nil {
			found.of[r] = p
		}
	}
	return found
}

// IsDayName tells the name of a column that may have the day, beside one with the time of day.
func IsDayName(name string) bool {
	rest, _, _ := cutZone(name)
	key := strings.Join(rest, "")
	return roleNames[wholeDay][key] || key == "day"
}

func isClock(cell []byte) bool {
	digits := leadingDigits(cell)
	return digits > 0 && digits <= 2 && digits < len(cell) && cell[digits] == ':'
}

// finest gives the finest part that the sampled dates of a column show. Programs write a bare day as its midnight.
func finest(sample *pipe.Batch, column int) role {
	found := noRole
	for i := 0; i < sample.Len() && found != nanosecond; i++ {
		cell := wholeNumber(bytes.TrimSpace(cellOf(sample.Row(i), column)))
		c, isDate := scanDate(string(cell))
		_, clock, _ := bytes.Cut(cell, []byte(":"))
		switch digits := leadingDigits(cell); {
		case len(cell) == 0:
		case digits == len(cell) && digits <= len("20131122"), digits == len("2456618") && string(cell[digits:]) == ".5",
			isDate && c.hour|c.minute|c.second|c.nanosecond == 0:
			found = max(found, wholeDay)
		case bytes.ContainsAny(clock, ".,") || len(clock) == 0 && digits != len("1385112238"):
			found = nanosecond
		case len(clock) > 0 && (len(clock) < 3 || clock[2] != ':'):
			found = max(found, minute)
		default:
			found = max(found, second)
		}
	}
	return found
}

// hasDay tells whether the parts name a day.
func (p *dateParts) hasDay() bool {
	has := func(r role) bool { return p.of[r] != nil }
	return has(wholeDay) || has(gpsWeek) || has(year) && (has(dayOfYear) || has(month) && has(dayOfMonth))
}

// planParts joins the dates that are spread over several columns. It adds a timestamp to a table that has only parts.
func (t *Table) planParts(sample *pipe.Batch) {
	if t.kind == stations {
		return
	}
	found := t.findParts(sample)
	if t.kind != unrelated && t.stampColumn() < 0 && found.hasDay() {
		name := "epoch"
		if t.kind == detections {
			name = "time"
		}
		t.columns = append(t.columns, column{given: name, name: name, field: fieldNamed(name)})
	}
	stamp := t.stampColumn()
	for i := range t.columns {
		c := &t.columns[i]
		c.isTime = c.quantity() == date || c.quantity() == dayNumber ||
			i == stamp && (c.name != "ts" || t.options.TimeFormat != "")
		if c.isTime && (i == stamp || c.name != "mjd") {
			c.parts = t.partsOf(i, found, sample)
		}
	}
}

// partsOf keeps those parts that a column's own cells lack.
func (t *Table) partsOf(i int, p dateParts, sample *pipe.Batch) *dateParts {
	first, own := firstCell(sample, i), finest(sample, i)
	p.packed = strings.HasPrefix(nameKey(t.columns[i].stated), "hhmmss") && isNumeral(first)
	switch {
	case i >= t.width:
		own = wholeDay
	case p.packed:
		own = nanosecond
	case own == noRole:
		own = nanosecond // the cells to come may be times of day
	case !isClock(first):
		clear(p.of[:timeOfDay])
	}
	if !p.hasDay() {
		clear(p.of[:timeOfDay])
	}
	if clock := p.of[timeOfDay]; clock != nil && own == wholeDay && clock.at != i {
		own = max(minute, finest(sample, clock.at))
	} else {
		p.of[timeOfDay] = nil
	}
	if t.kind == unrelated {
		own, p.of[timeOfDay] = nanosecond, nil
	}
	clear(p.of[dayFraction:max(dayFraction, own+1)])
	p.gapped = p.of[minute] != nil && p.of[hour] == nil || p.of[hour] != nil && p.of[minute] == nil && p.of[second] != nil
	if p.of == [roles]*part{} {
		return nil
	}
	return &p
}

// adds tells whether other columns have a part of the time of day, so that even a date in the standard form changes.
func (p *dateParts) adds() bool {
	return p != nil && slices.ContainsFunc(p.of[timeOfDay:], func(p *part) bool { return p != nil })
}

// statements gives the zones that the names of the parts state.
func (p *dateParts) statements() (all []statement) {
	for r := wholeDay; p != nil && r < roles; r++ {
		if part := p.of[r]; part != nil && r == gpsWeek {
			all = append(all, statement{subject: aboutTime, value: "GPS", weight: specific, column: part.given})
		} else if part != nil && part.zone != "" {
			all = append(all, statement{subject: aboutTime, value: part.zone, weight: specific, column: part.given})
		}
	}
	return all
}

func (p *dateParts) cell(row pipe.Row, r role) []byte {
	return bytes.TrimSpace(cellOf(row, p.of[r].at))
}

// text gives a row's date as far as it is text: the column's own cell, with the day or the time of day that it lacks.
func (p *dateParts) text(row pipe.Row, column int) []byte {
	cell := bytes.TrimSpace(cellOf(row, column))
	if p == nil {
		return cell
	}
	if p.packed {
		cell = withColons(cell)
	}
	switch {
	case column >= row.Len():
		cell = p.day(row)
	case isClock(cell) && p.hasDay():
		return slices.Concat(p.day(row), []byte(" "), cell)
	case p.adds() && (len(cell) != len("56618") || p.of[timeOfDay] != nil):
		cell = plainDay(cell, len(wholeNumber(cell)) == len("56618"))
	}
	if p.of[timeOfDay] != nil && len(cell) > 0 {
		return slices.Concat(cell, []byte(" "), p.cell(row, timeOfDay))
	}
	return cell
}

// withColons turns 92358.5 into 09:23:58.5.
func withColons(cell []byte) []byte {
	digits := leadingDigits(cell)
	if digits == 0 || digits > len("hhmmss") {
		return cell
	}
	cell = append(bytes.Repeat([]byte("0"), len("hhmmss")-digits), cell...)
	return slices.Concat(cell[:2], []byte(":"), cell[2:4], []byte(":"), cell[4:])
}

func (p *dateParts) day(row pipe.Row) []byte {
	number := func(r role) int {
		n, _ := strconv.Atoi(string(wholeNumber(p.cell(row, r)))) // a zero makes no date
		return n
	}
	const rollover = 1024 // a smaller week may be counted from 1980, 1999 or 2019
	switch {
	case p.of[wholeDay] != nil:
		return plainDay(p.cell(row, wholeDay), p.of[wholeDay].isMJD)
	case p.of[gpsWeek] != nil && number(gpsWeek) < rollover:
		return p.cell(row, gpsWeek)
	case p.of[gpsWeek] != nil:
		return gpsZero.AddDate(0, 0, 7*number(gpsWeek)).AppendFormat(nil, time.DateOnly)
	case len(p.cell(row, year)) == 0:
		return nil
	}
	y := number(year)
	if digits := wholeNumber(p.cell(row, year)); len(digits) <= 2 && leadingDigits(digits) == len(digits) {
		y = fullYear(y)
	}
	if p.of[month] == nil || p.of[dayOfMonth] == nil {
		return fmt.Appendf(nil, "%04d-%03d", y, number(dayOfYear))
	}
	return fmt.Appendf(nil, "%04d-%s-%02d", y, wholeNumber(p.cell(row, month)), number(dayOfMonth))
}

// plainDay brings a day to a form that a time of day can follow.
func plainDay(cell []byte, isMJD bool) []byte {
	cell = wholeNumber(cell)
	if t, err := pipe.MJD.Parse(cell); isMJD && err == nil {
		return t.UTC().AppendFormat(nil, time.DateOnly)
	}
	if len(cell) == len("20131122") && leadingDigits(cell) == len(cell) {
		return slices.Concat(cell[:4], []byte("-"), cell[4:6], []byte("-"), cell[6:])
	}
	if at := bytes.Index(cell, []byte("00:00:00")); at > 0 && len(bytes.Trim(cell[at:], "0:.Z")) == 0 {
		return cell[:at-1]
	}
	return cell
}

// addCounts adds the hours, minutes and seconds that other columns have.
func (d *dateReader) addCounts(instant pipe.Time, p *dateParts, row pipe.Row) (pipe.Time, error) {
	most := 48 * time.Hour // a pass that runs over midnight may keep its day
	if p.of[gpsWeek] != nil {
		most = 8 * 24 * time.Hour
	}
	if p.gapped {
		return instant, errors.New("the columns of its time of day must be named hour, minute and second")
	}
	for r := dayFraction; r < roles; r++ {
		part := p.of[r]
		if part == nil {
			continue
		}
		cell := p.cell(row, r)
		count, ok := pipe.ParseNumber(bytes.Replace(cell, []byte(","), []byte("."), 1))
		span := math.Round(count * float64(part.size))
		if !ok || span < 0 || span > float64(most) {
			return instant, errors.New("column " + strconv.Quote(part.given) + " has " + strconv.Quote(string(cell)))
		}
		if r <= minute && d.scale == ccsds.UTC { // the hours of a clock skip a leap second
			instant = pipe.FromUTC(instant.UTC().Add(time.Duration(span)))
		} else {
			instant = instant.Add(time.Duration(span))
		}
		most = roleSizes[r] + roleSizes[r]/60 // with room for a leap second
	}
	return instant, nil
}
