package earth

import (
	"math"
	"sync/atomic"
	"time"

	"orbpipe/ops/internal/astro/numeric"
	"orbpipe/ops/internal/astro/vec"
	"orbpipe/pipe"
)

const (
	// extraTurns is the number of rotations that the Earth makes in a day of UT1, less one (IERS Conventions, 5.15).
	extraTurns = 0.00273781191135448
	// SpinRate is the Earth's mean rate of rotation in rad/s.
	SpinRate = 2 * math.Pi * (1 + extraTurns) / secondsPerDay

	// gridStep keeps the error of linear interpolation under 0.1 mas.
	gridStep = pipe.Time(3 * time.Hour)
	// cachedIntervals covers 128 days.
	cachedIntervals = 1024
)

// Orientation gives the Earth's attitude at any instant. It evaluates precession and nutation on a fixed grid of times
// and interpolates, so a result does not depend on earlier calls. It is safe for concurrent use, and its cache is
// bounded.
type Orientation struct {
	eop   *EOP
	cache [cachedIntervals]atomic.Pointer[gridInterval]
}

// gridPoint holds the slowly changing parts of the attitude at one time of the grid.
type gridPoint struct {
	celestial   vec.M3  // CIRS to GCRF: precession and nutation
	polar       vec.M3  // ITRF to TIRS: polar motion
	teme        vec.M3  // TEME to GCRF
	ut1MinusTAI float64 // s
}

// gridInterval is the time between two neighbouring grid points.
type gridInterval struct {
	index              int64
	from, to           gridPoint
	angle, angleChange float64 // the Earth rotation angle at the start, and its increase over the interval, in radians
}

// NewOrientation gives the orientation that follows a table.
func NewOrientation(eop *EOP) *Orientation { return &Orientation{eop: eop} }

// ITRFToGCRF gives the rotation of Earth-fixed vectors into GCRF. ApplyTransposed goes the other way.
func (o *Orientation) ITRFToGCRF(t pipe.Time) vec.M3 {
	rotation, _ := o.Attitude(t)
	return rotation
}

// Attitude gives the rotation from ITRF to GCRF, and the Earth's angular velocity in GCRF (rad/s).
func (o *Orientation) Attitude(t pipe.Time) (rotation vec.M3, spin vec.V3) {
	s, f := o.intervalAt(t)
	celestial := lerp(&s.from.celestial, &s.to.celestial, f)
	polar := lerp(&s.from.polar, &s.to.polar, f)
	sin, cos := math.Sincos(s.angle + f*s.angleChange)
	polar.X, polar.Y = polar.X.Scale(cos).AddScaled(-sin, polar.Y), polar.X.Scale(sin).AddScaled(cos, polar.Y)
	return celestial.Mul(polar), vec.V3{X: celestial.X.Z, Y: celestial.Y.Z, Z: celestial.Z.Z}.Scale(SpinRate)
}

// TEMEToGCRF gives the rotation from SGP4's frame into GCRF.
func (o *Orientation) TEMEToGCRF(t pipe.Time) vec.M3 {
	s, f := o.intervalAt(t)
	return lerp(&s.from.teme, &s.to.teme, f)
}

// lerp interpolates linearly from a (f = 0) to b (f = 1).
func lerp(a, b *vec.M3, f float64) vec.M3 {
	return vec.M3{X: a.X.AddScaled(f, b.X.Sub(a.X)), Y: a.Y.AddScaled(f, b.Y.Sub(a.Y)), Z: a.Z.AddScaled(f, b.Z.Sub(a.Z))}
}

// intervalAt gives the interval that holds t, and the fraction of it that has passed.
func (o *Orientation) intervalAt(t pipe.Time) (*gridInterval, float64) {
	index, since := int64(t/gridStep), t%gridStep
	if since < 0 {
		index, since = index-1, since+gridStep
	}
	slot := &o.cache[index&(cachedIntervals-1)]
	s := slot.Load()
	if s == nil || s.index != index {
		s = o.newInterval(index)
		slot.Store(s)
	}
	return s, float64(since) * (1 / float64(gridStep))
}

func (o *Orientation) newInterval(index int64) *gridInterval {
	start := pipe.Time(index) * gridStep
	s := &gridInterval{index: index, from: o.gridPointAt(start), to: o.gridPointAt(start + gridStep)}
	s.angle = earthRotationAngle(start, s.from.ut1MinusTAI)
	s.angleChange = SpinRate * (time.Duration(gridStep).Seconds() + s.to.ut1MinusTAI - s.from.ut1MinusTAI)
	return s
}

func (o *Orientation) gridPointAt(t pipe.Time) gridPoint {
	p := o.eop.at(t)
	n := gridPoint{
		celestial:   cirsToGCRF(Centuries(t)),
		polar:       r2(p.poleX * arcsecond).Mul(r1(p.poleY * arcsecond)),
		ut1MinusTAI: p.ut1MinusUTC - t.TAIMinusUTC().Seconds(),
	}
	// TEME is defined by its angle to the Earth-fixed frame, which is GMST 1982 (Vallado et al., AIAA 2006-6753).
	n.teme = n.celestial.Mul(r3(gmst1982(t, n.ut1MinusTAI) - earthRotationAngle(t, n.ut1MinusTAI)))
	return n
}

// ut1Days gives the days of UT1 since J2000, and their fraction at full precision.
func ut1Days(t pipe.Time, ut1MinusTAI float64) (days, fraction float64) {
	since := t.Sub(j2000)
	days = (since.Seconds() + ut1MinusTAI) / secondsPerDay
	return days, ((since % (24 * time.Hour)).Seconds() + ut1MinusTAI) / secondsPerDay
}

// earthRotationAngle gives the ERA in radians (IERS Conventions 2010, 5.15).
func earthRotationAngle(t pipe.Time, ut1MinusTAI float64) float64 {
	days, fraction := ut1Days(t, ut1MinusTAI)
	return 2 * math.Pi * math.Mod(fraction+0.7790572732640+extraTurns*days, 1)
}

// gmst1982 gives Greenwich mean sidereal time in radians (Aoki et al., 1982).
func gmst1982(t pipe.Time, ut1MinusTAI float64) float64 {
	days, fraction := ut1Days(t, ut1MinusTAI)
	seconds := numeric.Polynomial(days/36525, 67310.54841, 8640184.812866, 0.093104, -6.2e-6)
	return 2 * math.Pi * math.Mod(fraction+seconds/secondsPerDay, 1)
}
