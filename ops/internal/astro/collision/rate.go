package collision

import (
	"math"
	"sync"

	"gonum.org/v1/gonum/integrate/quad"
	"gonum.org/v1/gonum/mat"

	"orbpipe/ops/internal/astro/orbit"
	"orbpipe/ops/internal/astro/vec"
)

// straight tells whether the orbits that touch all cross the hard body on nearly parallel straight lines.
func (p *pair) straight(o *overlap) bool {
	const mostAngle = 0.05 // radians; the error is about its square
	_, c := o.flow(p.blur())
	turning := 3 * p.radius * p.bodies[0].mean.Elements[orbit.MeanMotion]
	return math.Sqrt(c.X.X+c.Y.Y+c.Z.Z)+turning < mostAngle*o.velocity.Norm()
}

// discRate gives the collisions a second where the encounter is straight. What enters the sphere then crosses its
// disc, and that flux is as exact for a thin covariance as Plane.Probability is.
//
// The position is blurred along the velocity. That smooths the rate in time, and leaves its integral as it is.
func (p *pair) discRate(o *overlap) float64 {
	axes := axesAlong(o.velocity)
	var errors [len(overlap{}.errors) + 1]vec.V3
	for k := range o.errors {
		errors[k] = axes.Apply(o.errors[k].position)
	}
	errors[len(o.errors)].Z = math.Sqrt(p.blur())
	var withDepth vec.V3
	for _, e := range &errors {
		withDepth = withDepth.AddScaled(e.Z, e)
	}
	inDisc := func(v vec.V3) (x, y float64) {
		v = v.AddScaled(-v.Z/withDepth.Z, withDepth)
		return v.X, v.Y
	}
	var s scatter
	for _, e := range &errors {
		s.add(inDisc(e))
	}
	mean := axes.Apply(o.mean.position)
	return o.velocity.Norm() * density(mean.Z, math.Sqrt(withDepth.Z)) * s.plane(inDisc(mean)).Probability(p.radius)
}

func density(x, sigma float64) float64 {
	return math.Exp(-square(x/sigma)/2) / (sigma * math.Sqrt2 * math.SqrtPi)
}

// ellipsoid is the relative position's Gaussian on its own axes, of which X is the longest and Z the shortest.
type ellipsoid struct {
	axes        vec.M3
	mean, sigma vec.V3
}

func (o *overlap) ellipsoid() ellipsoid {
	c := o.positionCovariance(0)
	var eigen mat.EigenSym
	var vectors mat.Dense
	if !eigen.Factorize(mat.NewSymDense(3, []float64{c.X.X, c.X.Y, c.X.Z, 0, c.Y.Y, c.Y.Z, 0, 0, c.Z.Z}), true) {
		return ellipsoid{mean: vec.V3{Z: math.NaN()}}
	}
	eigen.VectorsTo(&vectors)
	axis := func(j int) vec.V3 { return vec.V3{X: vectors.At(0, j), Y: vectors.At(1, j), Z: vectors.At(2, j)} }
	sigma := func(j int) float64 { return math.Sqrt(max(eigen.RawValues()[j], leastSigma*leastSigma)) }
	axes := vec.M3{X: axis(2), Y: axis(1), Z: axis(0)}
	return ellipsoid{axes, axes.Apply(o.mean.position), vec.V3{X: sigma(2), Y: sigma(1), Z: sigma(0)}}
}

// inside gives the probability that the objects touch at the overlap's time.
func (p *pair) inside(o *overlap) float64 {
	if o.chiSquare > square(farthest) {
		return 0
	}
	e := o.ellipsoid()
	return overBands(p.radius, e, 2, func(_, ring float64) float64 {
		return Plane{e.mean.X, e.mean.Y, e.sigma.X, e.sigma.Y}.Probability(ring)
	})
}

type gaussRule struct{ nodes, weights [12]float64 }

// legendre runs from 0 to 1.
var legendre = sync.OnceValue(func() *gaussRule {
	rule := new(gaussRule)
	quad.Legendre{}.FixedLocations(rule.nodes[:], rule.weights[:], 0, 1)
	return rule
})

// sigmasInPanel is what twelve nodes resolve.
const sigmasInPanel = 6

// overBands cuts the sphere across the ellipsoid's shortest axis, and sums f over the cuts, weighted by the Gaussian
// along that axis. Ring is a cut's radius.
func overBands(radius float64, e ellipsoid, leastPanels int, f func(z, ring float64) float64) (sum float64) {
	const reach = 8 // sigmas
	nearest := min(max(e.mean.Z, -radius), radius)
	low, high := max(-radius, nearest-reach*e.sigma.Z), min(radius, nearest+reach*e.sigma.Z)
	if !(low < high) {
		return 0
	}
	panels := max(leastPanels, int(math.Ceil((high-low)/e.sigma.Z/sigmasInPanel)))
	rule, width := legendre(), (high-low)/float64(panels)
	for panel := range panels {
		for i, node := range rule.nodes {
			z := low + (float64(panel)+node)*width
			sum += rule.weights[i] * density(z-e.mean.Z, e.sigma.Z) * f(z, math.Sqrt(max(radius*radius-z*z, 0)))
		}
	}
	return sum * width
}

// sphereRate gives the collisions a second in any encounter, as the mean inward flux through the hard body's surface.
// It fails where the covariance is too thin, on two axes, for a grid over the sphere.
func (p *pair) sphereRate(o *overlap) (rate float64, resolved bool) {
	const mostPanels, anglesInPanel = 8, 25
	e := o.ellipsoid()
	panels := int(min(math.Ceil(2*p.radius/e.sigma.Y/sigmasInPanel), mostPanels+1))
	if panels < 1 || panels > mostPanels {
		return 0, false
	}
	gradient, covariance := o.flow(square(e.sigma.Z) / 1e6)
	atCentre := o.mean.velocity.Sub(gradient.Apply(o.mean.position))
	step := 2 * math.Pi / float64(anglesInPanel*panels)
	stepSin, stepCos := math.Sincos(step)
	return overBands(p.radius, e, panels, func(z, ring float64) (sum float64) {
		x, y := ring, 0.0
		for range anglesInPanel * panels {
			x, y = x*stepCos-y*stepSin, y*stepCos+x*stepSin
			weight := math.Exp(-(square((x-e.mean.X)/e.sigma.X) + square((y-e.mean.Y)/e.sigma.Y)) / 2)
			outward := e.axes.ApplyTransposed(vec.V3{X: x, Y: y, Z: z}).Scale(1 / p.radius)
			inflow := -outward.Dot(atCentre.AddScaled(p.radius, gradient.Apply(outward)))
			sum += weight * meanPositive(inflow, math.Sqrt(max(outward.Dot(covariance.Apply(outward)), 1e-40)))
		}
		return sum * step * p.radius / (2 * math.Pi * e.sigma.X * e.sigma.Y)
	}), true
}

// meanPositive gives the mean of a Gaussian whose negative values count as zero.
func meanPositive(mean, sigma float64) float64 {
	return sigma*sigma*density(mean, sigma) + mean*math.Erfc(-mean/(sigma*math.Sqrt2))/2
}
