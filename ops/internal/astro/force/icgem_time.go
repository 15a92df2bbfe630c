package force

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
)

// shapes has the ICGEM format's keys for the terms of a coefficient that varies in time.
var shapes = map[string]shape{"gfct": constant, "trnd": trend, "dot": trend, "acos": cosine, "asin": sine}

// readTimes takes the numbers that follow C and S: none, two or four sigmas, and then
//
//	       format 1.0   format 2.0
//	gfct   epoch        start end
//	trnd                start end
//	acos   period       start end period
//
// A term's start is also its epoch. Files do not always have the sigmas that their heading names, so a date is known
// by its eight digits.
func (t *varyingTerm) readTimes(words []string, intervals bool) (err error) {
	sigmas := words
	if first := slices.IndexFunc(words, isDate); first >= 0 {
		sigmas = words[:first]
	}
	rest := words[len(sigmas):]
	var dates []float64
	for ; len(rest) > 0 && isDate(rest[0]); rest = rest[1:] {
		date, err := parseICGEMDate(rest[0])
		if err != nil {
			return err
		}
		dates = append(dates, date)
	}
	switch {
	case len(dates) == 2 && dates[0] < dates[1]:
		t.interval, t.epoch = interval{dates[0], dates[1]}, dates[0]
	case intervals || len(dates) > 1:
		return errors.New("the term needs the start and the later end of its validity, as yyyymmdd.hhmm")
	case len(dates) == 1:
		t.interval, t.epoch = always, dates[0]
	case t.shape == constant:
		return errors.New("gfct needs an epoch, as yyyymmdd")
	default:
		t.interval, t.epoch = always, math.NaN() // complete gives it that of gfct
		rest = sigmas[len(sigmas)&^1:]           // sigmas come in pairs
	}
	if t.shape == cosine || t.shape == sine {
		if len(rest) > 0 {
			t.period, err = fortranNumber(rest[0])
		}
		if t.period < shortestPeriod {
			return fmt.Errorf("the term needs a period in years, of at least %g", shortestPeriod)
		}
	}
	return err
}

func isDate(word string) bool {
	day, clock, _ := strings.Cut(word, ".")
	return len(day) == 8 && strings.Trim(day+clock, "0123456789") == ""
}

// parseICGEMDate reads yyyymmdd[.hhmm], and gives the years of interval. Published files have a minute of 60.
func parseICGEMDate(word string) (float64, error) {
	date, clock, _ := strings.Cut(word, ".")
	day, err := time.Parse("20060102", date)
	hhmm, _ := strconv.Atoi((clock + "0000")[:4]) // isDate has seen that these are digits
	if err != nil || hhmm > 2400 || hhmm%100 > 60 {
		return 0, fmt.Errorf("%s is not a date as yyyymmdd.hhmm", word)
	}
	return float64(day.Unix()+int64(hhmm/100*3600+hhmm%100*60)) / (86400 * daysPerYear), nil
}

// complete orders the terms once all are read, checks them against each other, and gives each its epoch.
func (h *varyingHarmonic) complete() error {
	slices.SortStableFunc(h.terms, func(a, b varyingTerm) int {
		return cmp.Or(cmp.Compare(a.shape, b.shape), cmp.Compare(a.period, b.period), cmp.Compare(a.from, b.from))
	})
	for i := range h.terms {
		t, before := &h.terms[i], &h.terms[max(i-1, 0)]
		switch {
		case h.terms[0].shape != constant:
			return fmt.Errorf("line %d: the term's coefficient has no gfct line", t.line)
		case i > 0 && t.shape == before.shape && t.period == before.period && t.from < before.to:
			return fmt.Errorf("line %d: the term is valid at the same time as that of line %d", t.line, before.line)
		case t.shape == constant:
			h.valid = append(h.valid, t.interval)
		case math.IsNaN(t.epoch) && h.valid[0] != always:
			return fmt.Errorf("line %d: the term needs a start and an end, as its gfct line has", t.line)
		case math.IsNaN(t.epoch):
			t.epoch = h.terms[0].epoch
		}
	}
	return nil
}
