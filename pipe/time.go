package pipe

import (
	"errors"
	"fmt"
	"math"
	"time"
)

// Time is an instant, in nanoseconds on a uniform scale: a leap second is a second like any other.
// For dates it counts from 1970-01-01T00:00:00 TAI; under the Seconds clock it counts from zero.
type Time int64

const (
	// NoTime stands for a timestamp that is absent or unreadable. It is before every instant.
	NoTime Time = math.MinInt64
	// Forever is after every instant.
	Forever Time = math.MaxInt64
)

const (
	secondsPerDay = 86400
	oneDay        = secondsPerDay * time.Second
	unixEpochMJD  = 40587
	// The years that Time can hold with room left for arithmetic.
	firstYear, lastYear = 1800, 2200
)

var errYear = fmt.Errorf("the year is outside %d to %d", firstYear, lastYear)

// Date gives the instant of a UTC date and time of day. Second 60 exists only in a leap second.
func Date(year, month, day, hour, minute, second, nanosecond int) (Time, error) {
	switch {
	case year < firstYear || year > lastYear:
		return NoTime, errYear
	case month < 1 || month > 12:
		return NoTime, fmt.Errorf("there is no month %d", month)
	case day < 1 || day > 28 && int64(day) > dayOf(year, month+1, 1)-dayOf(year, month, 1):
		return NoTime, fmt.Errorf("%s %d has no day %d", time.Month(month), year, day)
	case hour < 0 || hour > 23 || minute < 0 || minute > 59 || second < 0 || second > 60 ||
		nanosecond < 0 || nanosecond > 999_999_999:
		return NoTime, errors.New("there is no such time of day")
	}
	days := dayOf(year, month, day)
	if second == 60 && (hour != 23 || minute != 59 || offsetOn(days+1) == offsetOn(days)) {
		return NoTime, errors.New("that minute has no leap second")
	}
	return midnight(days) + Time(hour*3600+minute*60+second)*Time(time.Second) + Time(nanosecond), nil
}

// FromUTC converts a time of the standard library, whose scale has no leap seconds.
func FromUTC(utc time.Time) Time {
	return Time(utc.UnixNano() + offsetOn(floorDiv(utc.Unix(), secondsPerDay))*int64(time.Second))
}

// UTC converts to the standard library's scale, on which a leap second repeats the second before it.
func (t Time) UTC() time.Time {
	day, since := t.utcDay()
	if since >= oneDay {
		since -= time.Second
	}
	return time.Unix(day*secondsPerDay, int64(since)).UTC()
}

// TAIMinusUTC gives how far atomic time is ahead of UTC at t.
func (t Time) TAIMinusUTC() time.Duration {
	day, _ := t.utcDay()
	return time.Duration(offsetOn(day)) * time.Second
}

// Add gives t+d. It gives Forever or NoTime where that would overflow.
func (t Time) Add(d time.Duration) Time {
	sum := t + Time(d)
	switch {
	case d > 0 && sum < t:
		return Forever
	case d < 0 && sum > t:
		return NoTime
	}
	return sum
}

// Sub gives t−u. It gives the largest or the smallest duration where that would overflow.
func (t Time) Sub(u Time) time.Duration {
	d := time.Duration(t - u)
	switch {
	case t > u && d < 0:
		return math.MaxInt64
	case t < u && d > 0:
		return math.MinInt64
	}
	return d
}

// String gives t as ISO 8601 UTC.
func (t Time) String() string { return string(ISO.Append(nil, t)) }
