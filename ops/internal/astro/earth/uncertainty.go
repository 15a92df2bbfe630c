package earth

import (
	"math"

	"orbpipe/pipe"
)

// Uncertainty gives the sigmas of the Earth's attitude, in rad: about its axis, and about each axis in the equator.
// They are zero among the table's measured days.
func (o *Orientation) Uncertainty(t pipe.Time) (spin, pole float64) {
	const (
		// Outside the table UT1−TAI and the pole are held. They then drift by about this much, in s and ″ a day,
		ut1Drift, poleDrift = 0.001, 0.002
		// but the pole circles within about this many ″ of its mean.
		poleWander = 0.2
	)
	e := o.eop
	day, last := e.daysIn(t), float64(e.count()-1)
	predicted, held := max(0, min(day, last)-float64(e.measured-1)), max(0, -day, day-last)
	if predicted == 0 && held == 0 {
		return 0, 0
	}
	// IERS Bulletin A states these accuracies for its predictions.
	seconds, arcseconds := 0.00025*math.Pow(predicted, 0.75), 0.00068*math.Pow(predicted, 0.8)
	// Leap seconds keep UT1−UTC within its bound, where any value is as likely as another.
	seconds = min(seconds+ut1Drift*held, math.Hypot(maxUT1MinusUTC/math.Sqrt(3), e.at(t).ut1MinusUTC))
	return seconds * SpinRate, min(arcseconds+poleDrift*held, poleWander) * arcsecond
}
