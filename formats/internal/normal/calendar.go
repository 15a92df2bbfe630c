package normal

import (
	"errors"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"orbpipe/pipe"
)

// calendar is a date as it was written.
type calendar struct {
	year, month, day                 int // month is 0 where day is the day of the year
	hour, minute, second, nanosecond int
	zone                             time.Duration
	hasZone                          bool
	// unordered holds the three numbers of a date, such as 03/04/2013, whose form does not show their order.
	unordered [3]int
	ambiguous bool
	shortYear bool // and none of them has four digits
}

// instant converts the date. The zone, east of Greenwich, is used if the date has none of its own.
func (c *calendar) instant(zone time.Duration) (pipe.Time, error) {
	if c.hasZone {
		zone = c.zone
	}
	year, month, day := c.year, c.month, c.day
	if month == 0 {
		date := time.Date(year, 1, day, 0, 0, 0, 0, time.UTC)
		if date.Year() != year {
			return pipe.NoTime, errors.New("the year has no such day")
		}
		month, day = int(date.Month()), date.Day()
	}
	// A leap second is at 23:59 only in UTC, so the seconds are added after the zone is applied.
	hour := c.hour
	if hour == 24 && c.minute|c.second|c.nanosecond == 0 { // the end of the day, in ISO 8601
		hour, zone = 0, zone-24*time.Hour
	}
	minute, err := pipe.Date(year, month, day, hour, c.minute, 0, 0)
	if err != nil {
		return pipe.NoTime, err
	}
	utc := minute.UTC().Add(-zone)
	return pipe.Date(utc.Year(), int(utc.Month()), utc.Day(), utc.Hour(), utc.Minute(), c.second, c.nanosecond)
}

// scanner reads the parts of a date. Once one is wrong, it stays failed.
type scanner struct {
	rest   string
	failed bool
}

func (s *scanner) number(least, most int) (value int) {
	n := 0
	for ; n < most && n < len(s.rest) && isDigit(s.rest[n]); n++ {
		value = value*10 + int(s.rest[n]-'0')
	}
	s.rest, s.failed = s.rest[n:], s.failed || n < least
	return value
}

// skip passes over a word in any letter case, and tells whether it was there.
func (s *scanner) skip(word string) bool {
	found := len(s.rest) >= len(word) && strings.EqualFold(s.rest[:len(word)], word)
	if found {
		s.rest = s.rest[len(word):]
	}
	return found
}

func (s *scanner) skipSpaces() { s.rest = strings.TrimLeftFunc(s.rest, unicode.IsSpace) }

func (s *scanner) done() bool { return !s.failed && s.rest == "" }

// decimals reads digits as nanoseconds.
func (s *scanner) decimals() (nanoseconds int) {
	for scale := int(time.Second / 10); s.rest != "" && isDigit(s.rest[0]); scale /= 10 {
		nanoseconds += scale * s.number(1, 1)
	}
	return nanoseconds
}

func (s *scanner) seconds(c *calendar) {
	c.second = s.number(1, 2)
	if s.skip(".") || s.skip(",") {
		c.nanosecond = s.decimals()
	}
}

func (s *scanner) halfOfDay(c *calendar) {
	s.skipSpaces()
	am, pm := s.skip("AM"), s.skip("PM")
	if am || pm {
		s.failed = s.failed || c.hour > 12 || am == pm
		c.hour %= 12
		if pm {
			c.hour += 12
		}
	}
}

// zone reads Z, UTC, +01:00, UTC+1 and the like, if one is there.
func (s *scanner) zone(c *calendar) {
	s.skipSpaces()
	c.hasZone = s.skip("Z") || s.skip("UTC") || s.skip("GMT") || s.skip("UT")
	east := s.skip("+")
	if !east && !s.skip("-") && !s.skip("−") {
		return
	}
	hours := s.number(1, 2)
	s.skip(":")
	minutes := s.number(0, 2)
	c.zone, c.hasZone = time.Duration(hours*60+minutes)*time.Minute, true
	s.failed = s.failed || hours > 14 || minutes > 59
	if !east {
		c.zone = -c.zone
	}
	if s.skip(" ") {
		s.rest = strings.TrimLeftFunc(s.rest, unicode.IsUpper) // the zone's name, after its offset
	}
}

// scanDate reads the usual ways to write a date, with or without a time of day.
func scanDate(text string) (c calendar, ok bool) {
	if len(text) < 6 || len(text) > 64 {
		return c, false
	}
	if len(text) > 9 && text[4] == ':' && text[8] == ':' { // 2013:326:09:23:58
		text = text[:4] + "-" + text[5:8] + "T" + text[9:]
	}
	colon := strings.IndexByte(text, ':')
	if colon < 0 {
		if c, ok = scanCompact(text); ok {
			return c, true
		}
		c = calendar{}
		return c, c.scanDay(text)
	}
	day := strings.TrimRight(text[:colon], "0123456789")
	s := scanner{rest: text[len(day):]}
	c.hour = s.number(1, 2)
	s.failed = s.failed || !s.skip(":")
	c.minute = s.number(2, 2)
	if s.skip(":") {
		s.seconds(&c)
	}
	s.halfOfDay(&c)
	s.zone(&c)
	if last := len(day) - 1; last > 0 && day[last]|0x20 == 't' && isDigit(day[last-1]) {
		day = day[:last]
	}
	return c, s.done() && c.scanDay(day)
}

// scanCompact reads 20131122T092358.5Z, with _, a space or nothing for the T.
func scanCompact(text string) (c calendar, ok bool) {
	s := scanner{rest: text}
	c.year, c.month, c.day = s.number(4, 4), s.number(2, 2), s.number(2, 2)
	_ = s.skip("T") || s.skip("_") || s.skip(" ") || s.skip("-")
	c.hour, c.minute = s.number(2, 2), s.number(2, 2)
	s.failed = s.failed || leadingDigits([]byte(s.rest)) != 2
	s.seconds(&c)
	s.zone(&c)
	return c, s.done() && c.month > 0
}

// named gives the number of the month or weekday that a word, or its first three letters or more, names; or −1.
func named[T interface {
	~int
	String() string
}](word string, first, last T) int {
	for n := first; n <= last && len(word) >= 3; n++ {
		if name := n.String(); len(word) <= len(name) && strings.EqualFold(word, name[:len(word)]) {
			return int(n)
		}
	}
	return -1
}

func (c *calendar) scanDay(text string) bool {
	var numbers, sizes []int
	for _, part := range strings.FieldsFunc(text, func(c rune) bool { return strings.ContainsRune(" -/.,_", c) }) {
		if n, err := strconv.Atoi(part); err == nil && isDigit(part[0]) && len(part) <= 4 {
			numbers, sizes = append(numbers, n), append(sizes, len(part))
		} else if month := named(part, time.January, time.December); month > 0 && c.month == 0 {
			c.month = month
		} else if named(part, time.Sunday, time.Saturday) < 0 {
			return false
		}
	}
	year := slices.Index(sizes, 4)
	switch {
	case c.month > 0:
		if len(numbers) != 2 || year < 0 {
			return false
		}
		c.year, c.day = numbers[year], numbers[1-year]
	case len(numbers) == 2 && year == 0 && sizes[1] == 3 && text[4] != '.' && text[4] != ',':
		c.year, c.day = numbers[0], numbers[1]
	case len(numbers) != 3 || year == 1:
		return false
	case year == 0:
		c.year, c.month, c.day = numbers[0], numbers[1], numbers[2]
		return c.month > 0
	case year == 2 && strings.Count(text, ".") >= 2:
		c.day, c.month, c.year = numbers[0], numbers[1], numbers[2]
		return c.month > 0
	default:
		c.unordered, c.ambiguous, c.shortYear = [3]int(numbers), true, year < 0
	}
	return true
}

// arrange puts the numbers of an ambiguous date in an order such as dmy.
func (c *calendar) arrange(order string) bool {
	at := func(letter byte) int { return c.unordered[strings.IndexByte(order, letter)] }
	c.year, c.month, c.day = at('y'), at('m'), at('d')
	if c.shortYear {
		c.year = fullYear(c.year)
	}
	return c.month > 0
}

// fullYear puts a year of two digits between 1957 and 2056, as element sets do.
func fullYear(short int) int { return 1957 + (short+43)%100 }

// scanPattern reads a date by a pattern in the manner of strptime.
func scanPattern(text, pattern string) (c calendar, ok bool) {
	s := scanner{rest: text}
	for i := 0; i < len(pattern); i++ {
		switch {
		case pattern[i] == ' ':
			s.skipSpaces()
		case pattern[i] != '%' || i+1 == len(pattern):
			s.failed = s.failed || !s.skip(pattern[i:i+1])
		default:
			i++
			s.directive(&c, pattern[i], strings.Contains(pattern[i:], "%f"))
		}
	}
	if s.rest != "" && !c.hasZone {
		s.zone(&c) // which the pattern may leave out
	}
	return c, s.done()
}

func (s *scanner) directive(c *calendar, letter byte, decimalsFollow bool) {
	switch letter {
	case 'Y':
		c.year = s.number(4, 4)
	case 'y':
		c.year = fullYear(s.number(2, 2))
	case 'm':
		c.month = s.number(1, 2)
		s.failed = s.failed || c.month == 0
	case 'b', 'B':
		after := strings.TrimLeftFunc(s.rest, unicode.IsLetter)
		c.month = named(strings.TrimSuffix(s.rest, after), time.January, time.December)
		s.rest, s.failed = after, s.failed || c.month < 0
	case 'a', 'A':
		s.rest = strings.TrimLeftFunc(s.rest, unicode.IsLetter)
	case 'd', 'e':
		c.day = s.number(1, 2)
	case 'j':
		c.day = s.number(1, 3)
	case 'H', 'I':
		c.hour = s.number(1, 2)
	case 'M':
		c.minute = s.number(1, 2)
	case 'S':
		if decimalsFollow {
			c.second = s.number(1, 2)
		} else {
			s.seconds(c)
		}
	case 'f':
		c.nanosecond = s.decimals()
	case 'p':
		s.halfOfDay(c)
	case 'z', 'Z':
		s.zone(c)
	default:
		s.failed = s.failed || !s.skip("%")
	}
}
