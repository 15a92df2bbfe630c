// Package sgp4 propagates two-line element sets (TLEs) by SGP4 and its deep-space form SDP4, and fits them to orbits.
//
// The equations are those of Hoots and Roehrich, Spacetrack Report 3 (1980), as restated by Hoots,
// Schumacher and Glover, J. Guidance 27(2) (2004), with the corrections of Vallado, Crawford, Hujsak
// and Kelso, AIAA 2006-6753. Inside the package lengths are Earth radii, times are minutes from the
// epoch and angles are radians.
package sgp4

import (
	"fmt"
	"math"

	"orbpipe/ops/internal/astro/numeric"
	"orbpipe/pipe"
)

// The constants of WGS-72. Element sets are fitted with these, so newer values would make predictions worse.
const (
	mu          = 398600.8 // km³/s²
	earthRadius = 6378.135 // km
	j2          = 0.001082616
	j3          = -0.00000253881
	j4          = -0.00000165597
	ke          = 0.07436691613317342 // √μ in Earth radii and minutes
)

const (
	twoPi         = 2 * math.Pi
	degree        = math.Pi / 180
	minutesPerDay = 1440
)

// Elements are mean elements in TEME, in the units in which element sets are published.
type Elements struct {
	Epoch        pipe.Time
	MeanMotion   float64 // revolutions a day, in Kozai's sense
	Eccentricity float64
	Inclination  float64 // degrees, as are the next three
	RAAN         float64
	ArgPerigee   float64
	MeanAnomaly  float64
	BStar        float64 // the drag term B*, per Earth radius
}

// Validate says why the elements describe no orbit. The error wraps ErrElements.
func (e Elements) Validate() error {
	// An orbit that skims the ground makes 17 revolutions a day.
	const fastest = 20
	switch {
	case e.Epoch == pipe.NoTime:
		return fmt.Errorf("%w: there is no epoch", ErrElements)
	case !(e.MeanMotion > 0 && e.MeanMotion < fastest):
		return fmt.Errorf("%w: the mean motion is %g, not between 0 and %d revolutions a day",
			ErrElements, e.MeanMotion, fastest)
	case !(e.Eccentricity >= 0 && e.Eccentricity < 1):
		return fmt.Errorf("%w: the eccentricity is %g, not from 0 to under 1", ErrElements, e.Eccentricity)
	case !(e.Inclination >= 0 && e.Inclination <= 180):
		return fmt.Errorf("%w: the inclination is %g, not from 0 to 180 degrees", ErrElements, e.Inclination)
	case !(max(math.Abs(e.RAAN), math.Abs(e.ArgPerigee), math.Abs(e.MeanAnomaly)) <= 360):
		return fmt.Errorf("%w: an angle is beyond 360 degrees", ErrElements)
	case math.IsNaN(e.BStar) || math.IsInf(e.BStar, 0):
		return fmt.Errorf("%w: the drag term is not a number", ErrElements)
	}
	return nil
}

// meanElements holds Brouwer mean elements, or their rates per minute.
type meanElements struct {
	axis, eccentricity, inclination float64
	raan, argPerigee, meanAnomaly   float64
}

// brouwer gives the Brouwer mean elements and mean motion at the epoch. Element sets publish Kozai's mean motion, which
// includes a J2 term that is removed here.
func (e Elements) brouwer() (m meanElements, motion float64) {
	m = meanElements{
		eccentricity: e.Eccentricity,
		inclination:  e.Inclination * degree,
		raan:         e.RAAN * degree,
		argPerigee:   e.ArgPerigee * degree,
		meanAnomaly:  e.MeanAnomaly * degree,
	}
	kozai := e.MeanMotion * twoPi / minutesPerDay
	beta2 := 1 - m.eccentricity*m.eccentricity
	oblateness := 0.75 * j2 * newInclinationTerms(m.inclination).p2 / (beta2 * math.Sqrt(beta2))
	a := semiMajorAxisOf(kozai)
	delta := oblateness / (a * a)
	a *= numeric.Polynomial(delta, 1, -1.0/3, -1, -134.0/81)
	motion = kozai / (1 + oblateness/(a*a))
	m.axis = semiMajorAxisOf(motion)
	return m, motion
}

// semiMajorAxisOf applies Kepler's third law to a mean motion in radians a minute.
func semiMajorAxisOf(motion float64) float64 {
	root := math.Cbrt(ke / motion)
	return root * root
}

// inclinationTerms holds the functions of the inclination i that recur throughout the theory.
type inclinationTerms struct {
	sin, cos   float64
	sin2, cos2 float64 // their squares
	p2         float64 // 3cos²i − 1
}

func newInclinationTerms(inclination float64) inclinationTerms {
	sin, cos := math.Sincos(inclination)
	return inclinationTerms{sin: sin, cos: cos, sin2: 1 - cos*cos, cos2: cos * cos, p2: 3*cos*cos - 1}
}

// wrap removes whole revolutions from an angle and keeps its sign. It is several times faster than math.Mod.
func wrap(angle float64) float64 { return angle - twoPi*math.Trunc(angle/twoPi) }

// Drag converts B* to the ballistic coefficient Cd·A/m, in m²/kg, by SGP4's reference density.
func (e Elements) Drag() float64 {
	const referenceDensity = 0.15696615 // kg/m² per Earth radius
	return 2 * e.BStar / referenceDensity
}
