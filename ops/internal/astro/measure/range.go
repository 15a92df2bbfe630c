package measure

import "orbpipe/ops/internal/astro/vec"

// rangeKind is half the signal's path.
var rangeKind = Definition{
	Column: "range", Unit: "km", Scale: 1, Decimals: 6, DefaultSigma: 0.05,
	Value:     func(g *Geometry) float64 { return g.halfPath() + g.Delay },
	Partials:  func(g *Geometry) (byLine, byRate vec.V3) { return g.Line.Scale(1 / g.Down.Length), vec.V3{} },
	Linearity: func(g *Geometry) float64 { return 2 * g.Down.Length },
}

// rangeRateKind is the mean, over the two legs, of the relative velocity along the leg.
var rangeRateKind = Definition{
	Column: "range_rate", Unit: "km/s", Scale: 1, Decimals: 8,
	Value: func(g *Geometry) float64 { return g.halfPathRate() + g.DelayRate },
	Partials: func(g *Geometry) (byLine, byRate vec.V3) {
		byRate = g.Line.Scale(1 / g.Down.Length)
		return g.Rate.AddScaled(-byRate.Dot(g.Rate), byRate).Scale(1 / g.Down.Length), byRate
	},
	Linearity: func(g *Geometry) float64 { return rateTime * g.Down.Length },
}

// rateTime, in s, is the shortest time in which a pass's geometry changes much. It turns the Linearity of a
// quantity into that of its rate.
const rateTime = 10

func (g *Geometry) halfPath() float64 { return (g.Down.Length + g.Up.Length) / 2 }

func (g *Geometry) halfPathRate() float64 {
	return (g.Down.Line.Dot(g.Down.Velocity)/g.Down.Length + g.Up.Line.Dot(g.Up.Velocity)/g.Up.Length) / 2
}
