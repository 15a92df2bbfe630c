// Package spaceweather holds the indices of solar and magnetic activity that drive the upper atmosphere.
package spaceweather

import (
	_ "embed" // for the built-in table
	"encoding/binary"
	"math"
	"slices"
	"sort"

	"orbpipe/pipe"
)

// embedded has a header ("SPW1" and the number of observed records, a uint32) and then the records, in order of date.
// A record has the days since 1950, the F10.7 as observed and its mean over the 81 days about that one, in tenths of a
// solar flux unit (uint16 each), and then the day's eight ap, a byte each: see packAp. Numbers are little-endian.
// Source: CelesTrak's SW-All.csv, which has ap from GFZ Potsdam, F10.7 from Natural Resources Canada, and forecasts
// from NOAA and NASA.
//
//go:embed indices.bin
var embedded []byte

const (
	headerBytes, recordBytes = 8, 14

	apPerDay  = 8
	unknownAp = 255
	// Up to finestAp a byte holds ap itself. The only values above it are 300 and 400.
	finestAp, coarseApStep = 250, 50

	secondsPerDay = 86400
	daysTo1970    = 7305

	// Where nothing is known, the indices are their means since 1957.
	typicalAp, typicalFlux = 13, 123
	// fluxMemory is the time in days over which the mean flux forgets its last value: a sixth of a solar cycle.
	fluxMemory = 700
)

// Table has the indices of observed days, and then of predicted ones. Days may be missing. It never changes once made.
type Table struct {
	records  []byte // as in embedded
	observed int    // how many of them
}

// Weather is the magnetic activity at an instant, and how well the indices are known.
type Weather struct {
	// Ap is the 3-hourly index in force, and RecentAp its mean over the last 24 hours.
	Ap, RecentAp float64
	// Flux is midway between the day's F10.7 and its 81-day mean, in solar flux units. It is 0 without a table.
	Flux float64
	// DaysAhead is the time since the last observed day ended, or until the first begins. It is 0 on an observed day.
	DaysAhead float64
}

// Embedded gives the built-in table, which needs no parsing.
func Embedded() *Table {
	return &Table{records: embedded[headerBytes:], observed: int(binary.LittleEndian.Uint32(embedded[4:]))}
}

func packAp(ap float64) byte {
	return byte(math.Round(min(ap, finestAp+(ap-finestAp)/coarseApStep)))
}

func (t *Table) count() int { return len(t.records) / recordBytes }

func (t *Table) number(record, field int) int {
	return int(binary.LittleEndian.Uint16(t.records[record*recordBytes+2*field:]))
}

func (t *Table) day(record int) int          { return t.number(record, 0) }
func (t *Table) reading(record int) float64  { return float64(t.number(record, 1)) / 10 }
func (t *Table) meanFlux(record int) float64 { return float64(t.number(record, 2)) / 10 }

// find gives the last record that is not after a day, or −1.
func (t *Table) find(day int) int {
	if i := day - t.day(0); i >= 0 && i < t.count() && t.day(i) == day {
		return i
	}
	return sort.Search(t.count(), func(i int) bool { return t.day(i) > day }) - 1
}

// daysAt counts UTC days since 1950.
func daysAt(at pipe.Time) float64 {
	return float64(at.UTC().UnixMilli())/(1e3*secondsPerDay) + daysTo1970
}

// After gives the table with an older one's observed days before its own first.
func (t *Table) After(older *Table) *Table {
	count := min(older.find(t.day(0)-1)+1, older.observed)
	return &Table{records: slices.Concat(older.records[:count*recordBytes], t.records), observed: count + t.observed}
}

// Flux gives the F10.7 and its 81-day mean, in solar flux units. A day's values hold at its noon, and change linearly
// to the next that the table has. Beyond its ends, the flux fades to its mean and the mean to that of all years.
func (t *Table) Flux(at pipe.Time) (flux, mean float64) {
	x := daysAt(at) - 0.5
	i := t.find(int(math.Floor(x)))
	if i >= 0 && i+1 < t.count() {
		share := (x - float64(t.day(i))) / float64(t.day(i+1)-t.day(i))
		return (1-share)*t.flux(i) + share*t.flux(i+1), (1-share)*t.meanFlux(i) + share*t.meanFlux(i+1)
	}
	const excessMemory = 5 // days, in which an active region turns out of sight
	i = max(i, 0)
	beyond := math.Abs(x - float64(t.day(i)))
	mean = typicalFlux + (t.meanFlux(i)-typicalFlux)*math.Exp(-beyond/fluxMemory)
	return mean + (t.flux(i)-t.meanFlux(i))*math.Exp(-beyond/excessMemory), mean
}

// flux is a record's reading, unless that was taken during a flare. A radio burst can multiply it by six for an hour,
// which says nothing of the day's heating.
func (t *Table) flux(record int) float64 {
	const burst = 1.3 // times both neighbours
	var sum, count float64
	for _, step := range [...]int{-1, 1} {
		if i := record + step; i >= 0 && i < t.count() && t.day(i) == t.day(record)+step {
			if t.reading(record) <= burst*t.reading(i) {
				return t.reading(record)
			}
			sum, count = sum+t.reading(i), count+1
		}
	}
	if count == 0 {
		return t.reading(record)
	}
	return sum / count
}

// ApHistory fills history with the 3-hourly ap in force at an instant, and then with those before it.
func (t *Table) ApHistory(at pipe.Time, history []float64) {
	days := daysAt(at)
	day := int(math.Floor(days))
	record, slot := t.find(day), int((days-float64(day))*apPerDay)
	for i := range history {
		if slot < 0 {
			day, slot = day-1, apPerDay-1
			record = t.find(day)
		}
		history[i] = typicalAp
		if record >= 0 && t.day(record) == day {
			if packed := float64(t.records[(record+1)*recordBytes-apPerDay+slot]); packed != unknownAp {
				history[i] = max(packed, finestAp+(packed-finestAp)*coarseApStep)
			}
		}
		slot--
	}
}

// Weather gives the activity at an instant.
func (t *Table) Weather(at pipe.Time) Weather {
	var history [apPerDay]float64
	t.ApHistory(at, history[:])
	flux, mean := t.Flux(at)
	w := Weather{Ap: history[0], Flux: (flux + mean) / 2}
	for _, ap := range history {
		w.RecentAp += ap / apPerDay
	}
	days := daysAt(at)
	if i := min(t.find(int(math.Floor(days))), t.observed-1); i >= 0 {
		w.DaysAhead = max(days-float64(t.day(i)+1), 0)
	} else {
		w.DaysAhead = float64(t.day(0)) - days
	}
	return w
}
