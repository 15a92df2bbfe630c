package measure

import "math"

// The troposphere is ITU-R P.453's mean one: a refractivity of 315e-6 at sea level that falls off exponentially.
const (
	seaLevelRefractivity = 315e-6
	scaleHeight          = 7.35 // km
)

func refractivityAt(height float64) float64 {
	return seaLevelRefractivity * math.Exp(-height/scaleHeight)
}

// troposphere gives the extra path (km) and the rise in elevation (rad) of an object at a true distance and elevation.
// The coefficients are fitted to rays traced from sea level to heights of 300 to 2,000 km, which they match to about 1%.
func troposphere(distance, elevation, refractivity float64) (delay, bending float64) {
	const lowest = -0.01 // rad: the radio horizon
	sin, cos := math.Sincos(max(elevation, lowest))
	slant := mapping(sin, 0.001581, 0.007792, 0.15135)
	parallax := min(0.68*scaleHeight*slant/math.Abs(distance), 1)
	delay = refractivity * scaleHeight * mapping(sin, 0.001312, 0.005237, 0.1155)
	return delay, refractivity * cos * slant * (1 - parallax)
}

// mapping is Marini's continued fraction: 1 in the zenith and near 1/sin above a few degrees.
func mapping(sin, a, b, c float64) float64 {
	return (1 + a/(1+b/(1+c))) / (sin + a/(sin+b/(sin+c)))
}

// refract sets the troposphere's effects, and their rates by a finite difference.
func (g *Geometry) refract() {
	const step = 0.01 // s
	distance, elevation, refractivity := g.halfPath(), g.elevation(), g.station.refractivity
	g.Delay, g.Bending = troposphere(distance, elevation, refractivity)
	delay, bending := troposphere(distance+step*g.halfPathRate(), elevation+step*g.elevationRate(), refractivity)
	g.DelayRate, g.BendingRate = (delay-g.Delay)/step, (bending-g.Bending)/step
}

// unrefract turns an apparent distance and elevation into true ones.
func unrefract(distance, elevation, refractivity float64) (trueDistance, trueElevation float64) {
	var delay, bending float64
	for range 8 {
		delay, bending = troposphere(distance-delay, elevation-bending, refractivity)
	}
	return distance - delay, elevation - bending
}
