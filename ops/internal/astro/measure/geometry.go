package measure

import (
	"math"

	"orbpipe/ops/internal/astro/orbit"
	"orbpipe/ops/internal/astro/vec"
)

// LightSpeed is in km/s.
const LightSpeed = 299792.458

// Geometry is the path of one signal from a station to an object and back. Set the Vantage, and call Solve.
type Geometry struct {
	Vantage
	// Up starts at the station at transmission, and Down at the station at reception.
	Up, Down Leg
	// Line is Down.Line in east, north, up, and Rate its rate of change in that turning frame.
	Line, Rate vec.V3
	// Horizontal is the length of Line's horizontal part.
	Horizontal float64
	// Delay (km) and Bending (rad) are what the troposphere adds to the range and the elevation. They and their rates
	// are zero for a station without Refraction.
	Delay, Bending, DelayRate, BendingRate float64
}

// Leg is the object at the bounce, relative to the station, in GCRF.
type Leg struct {
	Line, Velocity vec.V3
	Length         float64
}

// Solve finds the path for an object whose GCRF state at the time of reception is given.
func (g *Geometry) Solve(position, velocity vec.V3) {
	// Light time is a fraction of a second, over which the central force alone will do.
	square := position.Dot(position)
	gravity := position.Scale(-orbit.Mu / (square * math.Sqrt(square)))
	down := position.Sub(g.Position)
	delay := down.Dot(down) / (LightSpeed*down.Norm() + down.Dot(velocity))
	down = down.AddScaled(-delay, velocity).AddScaled(delay*delay/2, gravity)
	relative := velocity.AddScaled(-delay, gravity).Sub(g.Velocity)

	stationGain := g.spin.Cross(g.Velocity).Scale(2 * delay) // velocity gained since transmission
	up := down.AddScaled(2*delay, g.Velocity).AddScaled(-delay, stationGain)
	g.Up, g.Down = Leg{up, relative.Add(stationGain), up.Norm()}, Leg{down, relative, down.Norm()}
	g.Line, g.Rate = g.Horizon.Apply(down), g.Horizon.Apply(relative.Sub(g.spin.Cross(down)))
	// The floor keeps the azimuth's derivatives finite in the very zenith.
	g.Horizontal = math.Sqrt(max(g.Line.X*g.Line.X+g.Line.Y*g.Line.Y, 1e-18))
	g.Delay, g.Bending, g.DelayRate, g.BendingRate = 0, 0, 0, 0
	if g.station.Refraction {
		g.refract()
	}
}

// Value gives what the station would report of one kind without noise, but with its bias.
func (g *Geometry) Value(kind Kind) float64 {
	return g.station.kinds[kind].Value(g) + g.station.Bias[kind]
}

// ByState turns a Definition's Partials into those by the GCRF state at reception. It leaves out terms in v/c.
func (g *Geometry) ByState(byLine, byRate vec.V3) vec.V6 {
	byPosition, byVelocity := g.Horizon.ApplyTransposed(byLine), vec.V3{}
	if byRate != (vec.V3{}) {
		byVelocity = g.Horizon.ApplyTransposed(byRate)
		byPosition = byPosition.Add(g.spin.Cross(byVelocity))
	}
	return vec.Join(byPosition, byVelocity.AddScaled(g.Down.Length*(-1/LightSpeed), byPosition))
}
