package force

import (
	"math"

	"orbpipe/ops/internal/astro/orbit"
	"orbpipe/ops/internal/astro/parameter"
	"orbpipe/ops/internal/astro/tuning"
	"orbpipe/ops/internal/astro/vec"
)

const (
	sunRadius     = 695700  // km
	solarPressure = 4.56e-6 // N/m² at one astronomical unit
)

// RadiationCoefficient is the name of Radiation's parameter, Cr·A/m.
const RadiationCoefficient = "radiation"

// Radiation is the pressure of sunlight on a sphere, within the Earth's conical shadow.
type Radiation struct{}

// Parameters implements Force.
func (Radiation) Parameters() parameter.List {
	return parameter.List{{
		Name: RadiationCoefficient, Unit: "m²/kg", Owner: parameter.Object,
		Prior: tuning.TypicalRadiation, Sigma: tuning.RadiationSigma,
		Tail:    parameter.Tail{Sigma: tuning.RadiationPerDrag * tuning.FoilSigma},
		Process: parameter.Process{Drift: tuning.RadiationDrift}, RelativeTo: RadiationCoefficient,
	}}
}

// Events implements Force: they are the edges of the penumbra and of the umbra.
func (Radiation) Events() []Event {
	return []Event{
		func(at *Instant, position vec.V3) float64 { penumbra, _ := at.shadow(position); return penumbra },
		func(at *Instant, position vec.V3) float64 { _, umbra := at.shadow(position); return umbra },
	}
}

// Accelerate implements Force. The gradient is negligible.
func (Radiation) Accelerate(at *Instant, position, _ vec.V3, values []float64, sum *Acceleration) {
	const strength = solarPressure / metresPerKm * astronomicalUnit * astronomicalUnit
	perUnit := attraction(-strength*at.sunlit(position), at.Sun.Sub(position))
	sum.Total = sum.Total.AddScaled(values[0], perUnit)
	sum.AppendPartial(perUnit)
}

// discs gives the sines of the apparent radii of Sun and Earth, and the cosine of the angle between their centres.
func (at *Instant) discs(position vec.V3) (sinSun, sinEarth, cosApart float64) {
	toSun := at.Sun.Sub(position)
	sunDistance, earthDistance := toSun.Norm(), position.Norm()
	cosApart = -toSun.Dot(position) / (sunDistance * earthDistance)
	return sunRadius / sunDistance, min(orbit.EarthRadius/earthDistance, 1), cosApart
}

// shadow gives two smooth functions of a GCRF position: the first is negative where the Earth hides any of the Sun,
// the second where one disc lies wholly within the other. The force has a kink where either changes sign.
func (at *Instant) shadow(position vec.V3) (penumbra, umbra float64) {
	sinSun, sinEarth, cosApart := at.discs(position)
	cosines := math.Sqrt((1 - sinSun*sinSun) * (1 - sinEarth*sinEarth))
	return cosines - sinSun*sinEarth - cosApart, cosines + sinSun*sinEarth - cosApart
}

// sunlit gives the share of the Sun's disc that a spherical Earth leaves uncovered.
func (at *Instant) sunlit(position vec.V3) float64 {
	penumbra, umbra := at.shadow(position)
	if penumbra >= 0 {
		return 1
	}
	sinSun, sinEarth, cosApart := at.discs(position)
	if umbra <= 0 {
		return max(0, 1-sinEarth*sinEarth/(sinSun*sinSun))
	}
	sun, earth, apart := math.Asin(sinSun), math.Asin(sinEarth), math.Acos(cosApart)
	toChord := (apart*apart + sun*sun - earth*earth) / (2 * apart) // from the Sun's centre
	halfChord := math.Sqrt(max(0, sun*sun-toChord*toChord))
	hidden := sun*sun*math.Atan2(halfChord, toChord) + earth*earth*math.Atan2(halfChord, apart-toChord) - apart*halfChord
	return 1 - hidden/(math.Pi*sun*sun)
}
