package screen

import (
	"math"

	"orbpipe/ops/internal/astro/orbit"
	"orbpipe/ops/internal/astro/sgp4"
	"orbpipe/ops/internal/astro/vec"
)

const (
	// floor is a distance from the Earth's centre, in km, that is well under every orbit.
	floor = 6200
	// mostGravity is the attraction there in km/s², and mostGradient its greatest change with position in 1/s².
	mostGravity  = orbit.Mu / (floor * floor)
	mostGradient = 2 * mostGravity / floor
	// mostPerturbation bounds the accelerations other than central gravity and burns, in km/s². The greatest, that of
	// the Earth's flattening, reaches 3.2e-5.
	mostPerturbation = 5e-5
)

// cubic is a Bézier curve, by its control points. It lies within their convex hull.
type cubic [4]vec.V3

// arc bounds an object's motion over a step: at every instant it is within slack km of the cubic's point for that time.
type arc struct {
	cubic
	slack float64
}

// gravity gives the central attraction. It fades below the floor, so that mostGradient holds between any two points.
func gravity(position vec.V3) vec.V3 {
	square := position.Dot(position)
	if square < floor*floor {
		square = floor * floor
	}
	return position.Scale(-orbit.Mu / (square * math.Sqrt(square)))
}

// fit makes the cubic that has the object's position, and gravity's acceleration, at both ends of a step of length h.
//
// The error e is zero at both ends, so it is the integral of e″ against a Green's function that is at most h/4. Three
// things make up e″:
//
//   - Gravity along the path is not linear in time. If its second derivative is at most G, that moves e by at most
//     5Gh⁴/384, and its slope at each end by Gh³/24.
//   - Perturbations of at most F move e by at most Fh²/8, and each slope by Fh/2.
//   - A burn, thrust or drag of any strength along one direction moves e by at most h/4 times the sum of what it does to
//     the two slopes. That is at most the slopes' true errors, which the velocities show, plus the two shares above.
//
// The true errors are counted twice over. That covers thrust that turns during the step, and a jump in position.
func (a *arc) fit(from, to *node) {
	const h = stepSeconds
	g0, g1 := gravity(from.position), gravity(to.position)
	chord, both := to.position.Sub(from.position).Scale(1/h), g0.Add(g1)
	v0, v1 := chord.AddScaled(-h/6, both.Add(g0)), chord.AddScaled(h/6, both.Add(g1))
	a.cubic[0], a.cubic[1] = from.position, from.position.AddScaled(h/3, v0)
	a.cubic[2], a.cubic[3] = to.position.AddScaled(-h/3, v1), to.position

	slopeErrors := from.velocity.Sub(v0).Norm() + to.velocity.Sub(v1).Norm()
	// The speed differs from the chord's by no more than all that the velocity changes in the step.
	speed := chord.Norm() + h/2*(mostGravity+mostPerturbation) + 2*slopeErrors
	bending := mostGradient * (3*speed*speed/floor + mostGravity + mostPerturbation) // G
	a.slack = (5.0/384+1.0/48)*h*h*h*h*bending + (1.0/8+1.0/4)*h*h*mostPerturbation + h/2*slopeErrors + 2*sgp4.FourError
}

// radii bounds the distance from the origin, by the Bernstein coefficients of its square.
func (c *cubic) radii() (least, most float64) {
	least = c[0].Dot(c[0])
	most = least
	for _, square := range [...]float64{
		c[0].Dot(c[1]), 0.4*c[0].Dot(c[2]) + 0.6*c[1].Dot(c[1]), 0.1*c[0].Dot(c[3]) + 0.9*c[1].Dot(c[2]),
		0.4*c[1].Dot(c[3]) + 0.6*c[2].Dot(c[2]), c[2].Dot(c[3]), c[3].Dot(c[3]),
	} {
		least, most = min(least, square), max(most, square)
	}
	return math.Sqrt(max(least, 0)), math.Sqrt(most)
}

func (c *cubic) less(d *cubic) cubic {
	return cubic{c[0].Sub(d[0]), c[1].Sub(d[1]), c[2].Sub(d[2]), c[3].Sub(d[3])}
}

// halves splits the curve at its middle, by de Casteljau's rule.
func (c *cubic) halves() (first, second cubic) {
	mean := func(a, b vec.V3) vec.V3 { return a.Add(b).Scale(0.5) }
	left, centre, right := mean(c[0], c[1]), mean(c[1], c[2]), mean(c[2], c[3])
	before, after := mean(left, centre), mean(centre, right)
	middle := mean(before, after)
	return cubic{c[0], left, before, middle}, cubic{middle, after, right, c[3]}
}

// clearance gives a distance from the origin that the curve never comes within.
func (c *cubic) clearance() float64 {
	chord := c[3].Sub(c[0])
	// The two inner points together never weigh more than 3/4.
	sag := 0.75 * max(c[1].Sub(c[0]).AddScaled(-1.0/3, chord).Norm(), c[2].Sub(c[3]).AddScaled(1.0/3, chord).Norm())
	return nearest(c[0], chord) - sag
}

// nearest gives the least distance from the origin of a chord that starts at a point.
func nearest(start, chord vec.V3) float64 {
	share := 0.0
	if toward := -start.Dot(chord); toward > 0 {
		share = min(toward/chord.Dot(chord), 1)
	}
	return start.AddScaled(share, chord).Norm()
}
