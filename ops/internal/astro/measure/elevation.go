package measure

import (
	"math"

	"orbpipe/ops/internal/astro/vec"
)

// elevationKind is the angle above the plane that is tangent to the ellipsoid.
var elevationKind = Definition{
	Column: "elevation", Unit: "deg", Scale: Degree, Decimals: 6, DefaultSigma: 0.05 * Degree,
	Value:     func(g *Geometry) float64 { return g.elevation() + g.Bending },
	Partials:  func(g *Geometry) (byLine, byRate vec.V3) { return g.elevationGradient(), vec.V3{} },
	Linearity: func(g *Geometry) float64 { return g.Horizontal * g.Down.Length },
}

var elevationRateKind = Definition{
	Column: "elevation_rate", Unit: "deg/s", Scale: Degree, Decimals: 8,
	Value: func(g *Geometry) float64 { return g.elevationRate() + g.BendingRate },
	Partials: func(g *Geometry) (byLine, byRate vec.V3) {
		d, w, level, squared := g.Line, g.Rate, g.Horizontal, g.Down.Length*g.Down.Length
		byRate = g.elevationGradient()
		numerator := vec.V3{X: -w.X*d.Z - d.X*w.Z, Y: -w.Y*d.Z - d.Y*w.Z, Z: 2 * g.horizontalDot()}
		growth := g.horizontalDot()/(level*level) + 2*d.Dot(w)/squared // of the gradient's denominator, per second
		return numerator.Scale(1/(level*squared)).AddScaled(-growth, byRate), byRate
	},
	Linearity: func(g *Geometry) float64 { return rateTime * g.Horizontal * g.Horizontal },
}

func (g *Geometry) elevation() float64 { return math.Atan(g.Line.Z / g.Horizontal) }

func (g *Geometry) elevationRate() float64 { return g.elevationGradient().Dot(g.Rate) }

func (g *Geometry) elevationGradient() vec.V3 {
	d, level := g.Line, g.Horizontal
	return vec.V3{X: -d.X * d.Z, Y: -d.Y * d.Z, Z: level * level}.Scale(1 / (level * g.Down.Length * g.Down.Length))
}
