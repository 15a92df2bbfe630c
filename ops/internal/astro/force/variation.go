package force

import (
	"math"
	"slices"
	"sort"
	"sync/atomic"
	"time"

	"orbpipe/pipe"
)

const (
	// A field that varies is held for a day at a time, at its value in the middle of that day.
	// The seasons then move it in steps of a few parts in 10⁹ of J2.
	variationStep = pipe.Time(24 * time.Hour)
	cachedDays    = 32

	daysPerYear = 365.25
	// shortestPeriod is the least, in years, that such days can follow.
	shortestPeriod = 0.01
)

// variation is the dependence of a field on time. It is safe for concurrent use.
type variation struct {
	static  []Harmonic
	varying []varyingHarmonic
	cache   [cachedDays]atomic.Pointer[dayOfField]
}

type dayOfField struct {
	day    pipe.Time
	series *series
}

// interval is in Julian years since 1970. It does not hold its end.
type interval struct{ from, to float64 }

var always = interval{math.Inf(-1), math.Inf(1)}

// shape is how a term depends on the time since its epoch.
type shape uint8

const (
	constant shape = iota
	trend
	cosine
	sine
)

// varyingHarmonic is a pair of coefficients that is the sum of those of its terms that are valid at a time.
type varyingHarmonic struct {
	index int // harmonicIndex
	terms []varyingTerm
	valid []interval // those of the constant terms, in order
}

type varyingTerm struct {
	Harmonic
	interval
	shape         shape
	line          int     // in its file
	epoch, period float64 // in the years of interval
}

func (t *varyingTerm) factor(years float64) float64 {
	switch since := years - t.epoch; t.shape {
	case trend:
		return since
	case cosine:
		return math.Cos(2 * math.Pi * since / t.period)
	case sine:
		return math.Sin(2 * math.Pi * since / t.period)
	default:
		return 1
	}
}

// at gives the coefficients at a time. Outside their intervals they keep their last value or, before all, the first.
func (h *varyingHarmonic) at(years float64) (sum Harmonic) {
	begun := sort.Search(len(h.valid), func(i int) bool { return h.valid[i].from > years })
	valid := h.valid[max(begun-1, 0)]
	years = min(max(years, valid.from), math.Nextafter(valid.to, valid.from))
	for i := range h.terms {
		if term := &h.terms[i]; term.from <= years && years < term.to {
			factor := term.factor(years)
			sum.C, sum.S = sum.C+factor*term.C, sum.S+factor*term.S
		}
	}
	return sum
}

func (v *variation) harmonicsAt(years float64) []Harmonic {
	harmonics := slices.Clone(v.static)
	for i := range v.varying {
		harmonics[v.varying[i].index] = v.varying[i].at(years)
	}
	return harmonics
}

// seriesAt gives the field's coefficients at a time.
func (f *Field) seriesAt(t pipe.Time) *series {
	if f.variation == nil {
		return f.series
	}
	day := t / variationStep
	if t%variationStep < 0 {
		day--
	}
	slot := &f.variation.cache[day&(cachedDays-1)]
	kept := slot.Load()
	if kept == nil || kept.day != day {
		kept = &dayOfField{day, newSeries(f.series.degree, f.variation.harmonicsAt((float64(day)+0.5)/daysPerYear))}
		slot.Store(kept)
	}
	return kept.series
}
