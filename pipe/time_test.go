package pipe_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"orbpipe/pipe"
)

func parse(t *testing.T, clock pipe.Clock, text string) pipe.Time {
	t.Helper()
	instant, err := clock.Parse([]byte(text))
	if err != nil {
		t.Fatalf("%s: %v", text, err)
	}
	return instant
}

// The offsets are those of IERS Bulletin C.
func TestLeapSeconds(t *testing.T) {
	before, during, after := parse(t, pipe.ISO, "2016-12-31T23:59:59.5Z"),
		parse(t, pipe.ISO, "2016-12-31T23:59:60.5Z"), parse(t, pipe.ISO, "2017-01-01T00:00:00.5Z")
	if during.Sub(before) != time.Second || after.Sub(during) != time.Second {
		t.Errorf("the seconds around a leap second last %v and %v", during.Sub(before), after.Sub(during))
	}
	if got := during.String(); got != "2016-12-31T23:59:60.500Z" {
		t.Errorf("a leap second is written %s", got)
	}
	for text, want := range map[string]time.Duration{"1972-01-01T00:00:00": 10, "1995-01-29T00:00:00": 29,
		"2004-04-06T00:00:00": 32, "2026-01-01T00:00:00": 37} {
		if got := parse(t, pipe.ISO, text).TAIMinusUTC(); got != want*time.Second {
			t.Errorf("TAI−UTC on %s is %v", text, got)
		}
	}
}

func TestImpossibleTimesAreRefused(t *testing.T) {
	for text, cause := range map[string]string{
		"2015-12-31T23:59:60Z": "no leap second", "2023-02-29T00:00:00Z": "no day 29",
		"2023-13-01T00:00:00Z": "no month 13", "2023-01-01T24:00:00Z": "time of day",
		"0001-01-01T00:00:00Z": "year", "yesterday": "expected", "2023-01-01T00:00:00+01:00": "expected",
	} {
		if got, err := pipe.ISO.Parse([]byte(text)); got != pipe.NoTime || err == nil ||
			!strings.Contains(err.Error(), cause) {
			t.Errorf("%s gives %v, %v", text, got, err)
		}
	}
}

func TestMJDKeepsOneHertz(t *testing.T) {
	first, second := parse(t, pipe.MJD, "56618.39164351852"), parse(t, pipe.MJD, "56618.39165509259")
	if first.String() != "2013-11-22T09:23:58.000Z" || second.Sub(first) != time.Second {
		t.Errorf("got %v and %v", first, second)
	}
}

func TestTimesSurviveWriting(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		instant := pipe.Time(rapid.Int64Range(-1e18, 4e18).Draw(t, "instant"))
		for _, clock := range []pipe.Clock{pipe.ISO, pipe.Seconds} {
			text := clock.Append(nil, instant)
			if back, err := clock.Parse(text); back != instant {
				t.Fatalf("%s reads back as %d, %v", text, back, err)
			}
		}
		if got, want := pipe.FromUTC(instant.UTC()).UTC(), instant.UTC(); !got.Equal(want) {
			t.Fatalf("%v comes back as %v", want, got)
		}
	})
}

func TestCeilFollowsUTC(t *testing.T) {
	if got := pipe.ISO.Ceil(parse(t, pipe.ISO, "2016-12-31T23:59:60.5Z"),
		time.Minute).String(); got != "2017-01-01T00:00:00.000Z" {
		t.Errorf("got %s", got)
	}
	if got := pipe.Seconds.Ceil(parse(t, pipe.Seconds, "-7"), 5*time.Second); got != parse(t, pipe.Seconds, "-5") {
		t.Errorf("got %d", got)
	}
}

// With an exponent, the same digits are read as a float64, which can fall on the other side of a half step.
func TestUsualMJDsReadAsAnyOther(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.StringMatching(`[0-9]{5}\.([0-9]{8,11}|9{8,11}|[0-9x]{11})`).Draw(t, "text")
		got, err := pipe.MJD.Parse([]byte(text))
		want, wantErr := pipe.MJD.Parse([]byte(text + "e0"))
		if (err == nil) != (wantErr == nil) || got.Sub(want).Abs() > 10_000 {
			t.Fatalf("%s gives %v, %v; want %v, %v", text, got, err, want, wantErr)
		}
	})
}

func TestNumbersReadAsStrconvReadsThem(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.StringMatching(`[-+]?[0-9]{0,12}\.?[0-9]{0,12}(e-?[0-9]{1,2})?`).Draw(t, "text")
		want, err := strconv.ParseFloat(text, 64)
		got, ok := pipe.ParseNumber([]byte(text))
		if ok != (err == nil) || ok && got != want {
			t.Fatalf("%q gives %v, %v", text, got, ok)
		}
		if back, _ := pipe.ParseNumber(pipe.AppendNumber(nil, want)); back != want {
			t.Fatalf("%v reads back as %v", want, back)
		}
	})
	for _, text := range []string{"", "NaN", "Inf", "0x10", "1_000", "1e999", "."} {
		if value, ok := pipe.ParseNumber([]byte(text)); ok {
			t.Errorf("%q reads as %v", text, value)
		}
	}
	if got := pipe.AppendNumber(nil, math.NaN()); len(got) > 0 {
		t.Errorf("NaN is written %s", got)
	}
}

func TestMJDIsWrittenDigitForDigit(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 20000 {
		// Multiples of 6.25e-9 days, or 540 µs, are also multiples of the 10 µs to which an MJD rounds.
		want := fmt.Sprintf("%d.%011d", random.IntN(120000), random.Int64N(160_000_000)*625)
		instant, err := pipe.MJD.Parse([]byte(want))
		if got := string(pipe.MJD.Append(nil, instant)); err != nil || got != want {
			t.Fatalf("%s is written as %s, %v", want, got, err)
		}
	}
}
