package msis

import "math"

// Heights in km. Above joinHeight the temperature follows Bates's profile, which is defined at baseHeight.
// Below it, the inverse of the temperature is a cubic spline through nodeHeights.
const baseHeight, joinHeight, floorHeight = 120, 123.435, 72.5

var nodeHeights = [...]float64{110, 100, 90, floorHeight}

const gasConstant = 8.314 // J/(mol·K)

// column is the temperature of the air above one place. It works in geopotential height over baseHeight, in which
// gravity is constant.
type column struct {
	radius float64 // km, that for which gravity falls as the inverse square
	// weight is g/R at baseHeight. Times a molar mass and over a temperature, it is the inverse scale height in 1/km.
	weight float64
	// Bates's profile rises from base to exosphere (K) at a rate in 1/km.
	base, exosphere, rate float64

	join  level
	knots [1 + len(nodeHeights)]knot // from joinHeight down
}

// knot has the inverse temperature and its slope at a geopotential height.
type knot struct{ height, value, slope float64 }

// level is the air at one height, as the barometric law needs it.
type level struct {
	temperature float64
	warming     float64 // the logarithm of the temperature over that at baseHeight
	lapse       float64 // the derivative of warming, in 1/km
	depth       float64 // the scale heights from baseHeight, for a molar mass of 1
}

// thinning gives the logarithm of the factor by which a gas in diffusive equilibrium has fallen since baseHeight.
func (l *level) thinning(mass, thermalDiffusion float64) float64 {
	return (1+thermalDiffusion)*l.warming + mass*l.depth
}

func (c *column) setGravity(sinLatitude float64) {
	cosTwice := 1 - 2*sinLatitude*sinLatitude
	surface := 9.80616 * (1 - 0.0026373*cosTwice) // m/s²
	c.radius = 2 * surface / (3.085462e-3 + 2.27e-6*cosTwice)
	ratio := c.radius / (c.radius + baseHeight)
	c.weight = surface * ratio * ratio * (1 / gasConstant)
}

func (c *column) geopotential(height float64) float64 {
	return (height - baseHeight) * (c.radius + baseHeight) / (c.radius + height)
}

// gravity gives that at a height over that at baseHeight, which is also the derivative of the geopotential height.
func (c *column) gravity(height float64) float64 {
	ratio := (c.radius + baseHeight) / (c.radius + height)
	return ratio * ratio
}

// at needs setNodes for a height below joinHeight.
func (c *column) at(height float64) level {
	if height < joinHeight {
		return c.onSpline(c.geopotential(height))
	}
	return c.onBates(c.geopotential(height))
}

func (c *column) onBates(z float64) level {
	shortfall := (c.exosphere - c.base) * exp(-c.rate*z)
	temperature := c.exosphere - shortfall
	warming := math.Log(temperature / c.base)
	return level{temperature, warming, c.rate * shortfall / temperature, c.weight / c.exosphere * (z + warming/c.rate)}
}

// setNodes fits the spline to the inverse temperatures at nodeHeights, and to their derivative by height at the last.
func (c *column) setNodes(inverse *[len(nodeHeights)]float64, floorSlope float64) {
	const last = len(nodeHeights)
	k, z := &c.knots, c.geopotential(joinHeight)
	c.join = c.onBates(z)
	k[0] = knot{z, 1 / c.join.temperature, -c.join.lapse / c.join.temperature}
	for i, height := range nodeHeights {
		k[i+1] = knot{height: c.geopotential(height), value: inverse[i]}
	}
	k[last].slope = floorSlope / c.gravity(floorHeight)
	// Equal curvature on both sides of each inner knot gives a tridiagonal system for the slopes.
	var coupling [last]float64
	above := 1 / (k[1].height - k[0].height)
	for i := 1; i < last; i++ {
		below := 1 / (k[i+1].height - k[i].height)
		pivot := 1 / (2*(above+below) - above*coupling[i-1])
		right := 3 * (above*above*(k[i].value-k[i-1].value) + below*below*(k[i+1].value-k[i].value))
		coupling[i], k[i].slope = below*pivot, (right-above*k[i-1].slope)*pivot
		above = below
	}
	for i := last - 1; i > 0; i-- {
		k[i].slope -= coupling[i] * k[i+1].slope
	}
}

func (c *column) onSpline(z float64) level {
	var value, slope, integral float64
	for i := 1; i < len(c.knots); i++ {
		from, to := &c.knots[i-1], &c.knots[i]
		span := to.height - from.height
		if z < to.height && i+1 < len(c.knots) {
			integral += span * ((from.value+to.value)/2 + span*(from.slope-to.slope)*(1.0/12))
			continue
		}
		x, rise := (z-from.height)/span, to.value-from.value
		linear, cubic := span*from.slope, span*(from.slope+to.slope)-2*rise
		square := rise - linear - cubic
		value = from.value + x*(linear+x*(square+x*cubic))
		slope = (linear + x*(2*square+3*x*cubic)) / span
		integral += span * x * (from.value + x*(linear/2+x*(square*(1.0/3)+x*cubic/4)))
		break
	}
	// In the greatest storms the model's temperature near 110 km passes through infinity at the poles.
	const hottest = 2000 // K
	temperature := 1 / max(value, 1.0/hottest)
	return level{temperature, math.Log(temperature / c.base), -slope * temperature, c.join.depth + c.weight*integral}
}
