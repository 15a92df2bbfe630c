package measure

import "orbpipe/ops/internal/astro/vec"

// azimuthKind runs from north through east, from 0 to 2π.
var azimuthKind = Definition{
	Column: "azimuth", Unit: "deg", Scale: Degree, Decimals: 6, DefaultSigma: 0.05 * Degree, Wraps: true, Singular: true,
	Value:     func(g *Geometry) float64 { return AzimuthOf(g.Line) },
	Partials:  func(g *Geometry) (byLine, byRate vec.V3) { return g.azimuthGradient(), vec.V3{} },
	Linearity: func(g *Geometry) float64 { return g.Horizontal * g.Horizontal },
}

var azimuthRateKind = Definition{
	Column: "azimuth_rate", Unit: "deg/s", Scale: Degree, Decimals: 8,
	Value: func(g *Geometry) float64 { return g.azimuthGradient().Dot(g.Rate) },
	// A rate's derivative by Rate is its quantity's gradient, and that by Line is the rate of this gradient.
	Partials: func(g *Geometry) (byLine, byRate vec.V3) {
		byRate = g.azimuthGradient()
		byLine = vec.V3{X: g.Rate.Y, Y: -g.Rate.X}.AddScaled(-2*g.horizontalDot(), byRate)
		return byLine.Scale(1 / (g.Horizontal * g.Horizontal)), byRate
	},
	Linearity: func(g *Geometry) float64 { return rateTime * g.Horizontal * g.Horizontal },
}

func (g *Geometry) azimuthGradient() vec.V3 {
	return vec.V3{X: g.Line.Y, Y: -g.Line.X}.Scale(1 / (g.Horizontal * g.Horizontal))
}

// horizontalDot gives the horizontal part of Line·Rate.
func (g *Geometry) horizontalDot() float64 { return g.Line.X*g.Rate.X + g.Line.Y*g.Rate.Y }
