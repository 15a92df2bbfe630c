// Package earth gives the Earth's orientation in space, its reference frames and its shape.
package earth

import (
	_ "embed" // for the IERS table
	"encoding/binary"
	"math"
	"time"

	"orbpipe/pipe"
)

// embeddedEOP has a header ("EOP1", the first MJD and the number of measured days) and then a record for each day:
// polar motion x and y (″) and UT1−UTC (s) at 0 h UTC, times 1e7. All numbers are little-endian int32.
// Source: IERS Rapid Service, finals2000A.all.
//
//go:embed eop.bin
var embeddedEOP []byte

const (
	headerBytes = 12
	dayBytes    = 12
	eopUnit     = 1e-7

	secondsPerDay = 86400
	unixEpochMJD  = 40587
	// maxUT1MinusUTC is the bound, in seconds, within which leap seconds keep UT1−UTC.
	maxUT1MinusUTC = 0.9
)

// EOP is a daily table of Earth-orientation parameters. It never changes once made.
type EOP struct {
	firstMJD int
	measured int    // how many of the days are measured; the rest are predicted
	days     []byte // records as in embeddedEOP
}

// eopValues are the polar motion in arcseconds and UT1−UTC in seconds.
type eopValues struct{ poleX, poleY, ut1MinusUTC float64 }

// EmbeddedEOP gives the built-in IERS table, which needs no parsing.
func EmbeddedEOP() *EOP {
	return &EOP{firstMJD: int32At(embeddedEOP, 4), measured: int32At(embeddedEOP, 8), days: embeddedEOP[headerBytes:]}
}

func int32At(data []byte, offset int) int {
	return int(int32(binary.LittleEndian.Uint32(data[offset:])))
}

func (e *EOP) count() int { return len(e.days) / dayBytes }

func (e *EOP) day(i int) eopValues {
	value := func(field int) float64 { return eopUnit * float64(int32At(e.days, i*dayBytes+4*field)) }
	return eopValues{value(0), value(1), value(2)}
}

func (e *EOP) midnight(i int) pipe.Time {
	return pipe.FromUTC(time.Unix(int64(e.firstMJD+i-unixEpochMJD)*secondsPerDay, 0))
}

// Span gives the first and last instant that the table covers.
func (e *EOP) Span() (first, last pipe.Time) { return e.midnight(0), e.midnight(e.count() - 1) }

// daysIn gives the UTC days from the table's first day to t.
func (e *EOP) daysIn(t pipe.Time) float64 {
	return float64(t.UTC().UnixMilli())/(secondsPerDay*1e3) + float64(unixEpochMJD-e.firstMJD)
}

// at interpolates by a Lagrange cubic through four days, with any leap second removed from UT1−UTC. Outside the table
// it holds the pole and UT1−TAI at their values on the nearer end, and keeps UT1−UTC within its bound.
func (e *EOP) at(t pipe.Time) eopValues {
	x, last := e.daysIn(t), e.count()-1
	if x < 0 || x > float64(last) {
		edge := int(max(0, min(x, float64(last))))
		p := e.day(edge)
		p.ut1MinusUTC += (t.TAIMinusUTC() - e.midnight(edge).TAIMinusUTC()).Seconds()
		p.ut1MinusUTC = max(-maxUT1MinusUTC, min(p.ut1MinusUTC, maxUT1MinusUTC))
		return p
	}
	today := e.day(int(x))
	from := max(0, min(int(x)-1, last-3))
	to := min(from+3, last)
	var sum eopValues
	for i := from; i <= to; i++ {
		weight := 1.0
		for j := from; j <= to; j++ {
			if j != i {
				weight *= (x - float64(j)) / float64(i-j)
			}
		}
		p := e.day(i)
		leap := math.Round(p.ut1MinusUTC - today.ut1MinusUTC)
		sum.poleX += weight * p.poleX
		sum.poleY += weight * p.poleY
		sum.ut1MinusUTC += weight * (p.ut1MinusUTC - leap)
	}
	return sum
}

// ErrorOutside gives how far, in km, a place on the equator can be misplaced at an instant outside the table's span.
// It is zero inside the span.
func (e *EOP) ErrorOutside(t pipe.Time) float64 {
	const fastestDrift = 0.004 // of UT1, in s a day: the largest excess length of day since 1973
	x := e.daysIn(t)
	beyond := max(-x, x-float64(e.count()-1))
	if beyond <= 0 {
		return 0
	}
	seconds := fastestDrift * beyond
	if x > 0 {
		// IERS Bulletin A's estimate of the error of its own predictions.
		seconds += 0.00025 * math.Pow(float64(e.count()-e.measured), 0.75)
	}
	return min(seconds, maxUT1MinusUTC+math.Abs(e.at(t).ut1MinusUTC)) * SpinRate * EquatorialRadius
}
