package collision

import (
	"math"

	"orbpipe/ops/internal/astro/vec"
)

// Plane is the encounter plane, which is normal to the relative velocity, on the axes of its combined covariance.
type Plane struct {
	// X and Y are the miss along the major and the minor axis, and SigmaX and SigmaY their errors.
	X, Y, SigmaX, SigmaY float64
}

// leastSigma, a micrometre, keeps a singular covariance from dividing by zero.
const leastSigma = 1e-9

// Plane projects the encounter along its relative velocity. The objects need not be exactly at their closest.
func (e *Encounter) Plane() Plane {
	miss, velocity := relative(e.Objects[0].State, e.Objects[1].State)
	if velocity.Norm() == 0 { // any plane through both objects will do
		velocity = axesAlong(miss).X
	}
	axes := axesAlong(velocity)
	var s scatter
	for i := range e.Objects {
		for k := range e.Objects[i].Error {
			position, _ := e.Objects[i].Error[k].Split()
			s.add(axes.X.Dot(position), axes.Y.Dot(position))
		}
	}
	return s.plane(axes.X.Dot(miss), axes.Y.Dot(miss))
}

// axesAlong gives orthonormal axes whose Z has the direction of v, or any where v is zero.
func axesAlong(v vec.V3) vec.M3 {
	z, other := vec.V3{Z: 1}, vec.V3{X: 1}
	if v.Norm() > 0 {
		z = v.Unit()
	}
	if math.Abs(z.X) > 0.7 {
		other = vec.V3{Y: 1}
	}
	x := other.Cross(z).Unit()
	return vec.M3{X: x, Y: z.Cross(x), Z: z}
}

// scatter is a covariance in a plane.
type scatter struct{ xx, xy, yy float64 }

func (s *scatter) add(x, y float64) { s.xx, s.xy, s.yy = s.xx+x*x, s.xy+x*y, s.yy+y*y }

// plane turns the covariance, and a miss, to the principal axes.
func (s *scatter) plane(x, y float64) Plane {
	middle, half := (s.xx+s.yy)/2, math.Hypot((s.xx-s.yy)/2, s.xy)
	sin, cos := math.Sincos(math.Atan2(2*s.xy, s.xx-s.yy) / 2)
	sigma := func(variance float64) float64 { return math.Sqrt(max(variance, leastSigma*leastSigma)) }
	return Plane{X: cos*x + sin*y, Y: cos*y - sin*x, SigmaX: sigma(middle + half), SigmaY: sigma(middle - half)}
}

// Miss gives the distance by which the objects miss on straight lines.
func (p Plane) Miss() float64 { return math.Hypot(p.X, p.Y) }

// Probability integrates the Gaussian over the hard body's disc (Foster and Estes, 1992), to about nine digits.
func (p Plane) Probability(radius float64) float64 {
	if math.Abs(p.X)-radius > farthest*p.SigmaX {
		return 0
	}
	return overChords(radius, p.Y, p.SigmaY, func(half float64) float64 { return within(half, p.X, p.SigmaX) })
}

// farthest is the number of sigmas beyond which a Gaussian is less than any float64.
const farthest = 39

// within gives the probability that a Gaussian lies between −half and half.
func within(half, mean, sigma float64) float64 {
	h, m := half/(sigma*math.Sqrt2), math.Abs(mean)/(sigma*math.Sqrt2)
	if h*(1+m) < 1e-3 { // the difference below would cancel
		return 2 / math.SqrtPi * h * math.Exp(-m*m) * (1 + h*h*(2*m*m-1)/3)
	}
	return (math.Erfc(m-h) - math.Erfc(m+h)) / 2
}

// overChords cuts a disc into chords, and sums each one's share, weighted by a Gaussian across them.
//
// With the chords at radius·cos θ the integrand is smooth and periodic in θ, and so the trapezoid rule converges
// geometrically. Where the Gaussian is much narrower than the disc, only the angles that it reaches are used.
func overChords(radius, mean, sigma float64, share func(halfChord float64) float64) float64 {
	const tolerance, mostSteps = 1e-6, 1 << 14 // the finer of two sums has about twice the digits that they share
	low, high := max(-radius, mean-farthest*sigma), min(radius, mean+farthest*sigma)
	if !(low < high) {
		return 0
	}
	first := math.Acos(high / radius)
	width := math.Acos(low/radius) - first
	var sum, previous, result float64
	for steps := 2; steps <= mostSteps; steps *= 2 {
		step := width / float64(steps)
		for i := 1; i < steps; i += 2 {
			sin, cos := math.Sincos(first + float64(i)*step)
			sum += sin * math.Exp(-square((radius*cos-mean)/sigma)/2) * share(radius*sin)
		}
		previous, result = result, sum*step*radius/(sigma*math.Sqrt2*math.SqrtPi)
		if steps > 2 && float64(steps)*sigma >= high-low && math.Abs(result-previous) <= tolerance*result {
			break
		}
	}
	return min(result, 1)
}

// Undiluted gives about the greatest probability that the covariance gives when it is scaled down (Alfriend and others,
// 1999). It is zero where no smaller covariance gives more.
func (p Plane) Undiluted(radius float64) float64 {
	scale := math.Hypot(p.X/p.SigmaX, p.Y/p.SigmaY) / math.Sqrt2
	switch {
	case p.Miss() <= radius:
		return 1
	case scale >= 1:
		return 0
	}
	return Plane{p.X, p.Y, scale * p.SigmaX, scale * p.SigmaY}.Probability(radius)
}

// Greatest gives the most that any covariance can make of a miss in the plane. The disc lies in a strip across the miss,
// so no Gaussian gives more than the best one along that line, and a thin one gives as much (Alfano, 2005).
func Greatest(miss, radius float64) float64 {
	if miss <= radius {
		return 1
	}
	return within(radius, miss, math.Sqrt(miss*radius/math.Atanh(radius/miss)))
}

// Short is a quick and cautious test of whether the integral in its plane holds: the errors are crossed in a small part
// of a revolution, and their bend along the orbits is small beside the narrowest of them, or is of no consequence.
func (e *Encounter) Short(plane Plane) bool {
	const mostAngle, mostChange, hopeless = 0.02, 0.05, 10 // radians; of the probability; sigmas
	var spread float64
	for i := range e.Objects {
		for k := range e.Objects[i].Error {
			position, _ := e.Objects[i].Error[k].Split()
			spread += position.Dot(position)
		}
	}
	first := e.Objects[0].State
	_, velocity := relative(first, e.Objects[1].State)
	orbitRadius := first.Position.Norm()
	x, y := max(math.Abs(plane.X)-e.Radius, 0)/plane.SigmaX, max(math.Abs(plane.Y)-e.Radius, 0)/plane.SigmaY
	// Both objects may have to move along their orbits to meet, and the farther the shallower their crossing is.
	reach := (1 + min(math.Hypot(x, y), hopeless)) * math.Sqrt(spread)
	angle := (reach + e.Radius) / velocity.Norm() * first.Velocity.Norm() / orbitRadius
	bend := reach * reach / (2 * orbitRadius) / max(plane.SigmaY, e.Radius/3)
	return angle < mostAngle && (bend*(1+y) < mostChange || math.Hypot(x, y)-bend > hopeless)
}
