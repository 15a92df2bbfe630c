package collision

import (
	"math"

	"orbpipe/ops/internal/astro/orbit"
	"orbpipe/ops/internal/astro/vec"
)

// sigmas says how far each body's orbit lies from its mean, along each column of its error.
type sigmas [2]vec.V6

// motion is a relative position and velocity, or an error of those.
type motion struct{ position, velocity vec.V3 }

// overlap is the relative state at one time, as the Gaussian that is right where the two curved clouds overlap most.
type overlap struct {
	time   float64
	mean   motion
	errors [12]motion // independent, of one sigma each
	// peak is the likeliest pair of orbits that touch, and velocity is their relative one.
	peak     sigmas
	velocity vec.V3
	// chiSquare says how unlikely that pair is, and slope is its rate.
	chiSquare, slope float64
	settled          bool
}

// blur gives the variance on each axis of a Gaussian that stands in for the hard body while the peak is sought.
func (p *pair) blur() float64 { return p.radius * p.radius / 3 }

// overlap finds the peak by Gauss and Newton's method, from a guess.
func (p *pair) overlap(t float64, guess sigmas) (o overlap) {
	const mostRounds, plainRounds = 60, 10
	o.time, o.peak = t, guess
	for round := range mostRounds {
		before := o.peak
		if err := p.linearise(&o); err != nil {
			o.chiSquare, o.slope = math.Inf(1), t
			return o
		}
		var spread, moved float64
		pull := o.positionRoot(p.blur()).solve(o.mean.position)
		o.velocity = o.mean.velocity
		for k, e := range &o.errors {
			z, size := -e.position.Dot(pull), e.position.Dot(e.position)
			o.peak[k/6][k%6], o.velocity = z, o.velocity.AddScaled(z, e.velocity)
			spread, moved = spread+size, moved+size*square(z-before[k/6][k%6])
		}
		o.chiSquare, o.slope = o.mean.position.Dot(pull), 2*o.velocity.Dot(pull)
		// A step bends by about its square over the orbit's radius, which must be little beside the hard body.
		hopeless := before == sigmas{} && o.mean.position.Norm() > farthest*math.Sqrt(spread+p.blur())
		if o.settled = moved/orbit.EarthRadius < 1e-4*p.radius || hopeless; o.settled {
			break
		}
		if round >= plainRounds { // it swings from side to side
			for i := range o.peak {
				o.peak[i].Accumulate(-0.7, &o.peak[i])
				o.peak[i].Accumulate(0.7, &before[i])
			}
		}
	}
	return o
}

// linearise sets the mean and the errors from the tangents to both clouds at the peak.
func (p *pair) linearise(o *overlap) error {
	o.mean = motion{}
	for i, sign := range [...]float64{-1, 1} {
		elements := p.bodies[i].drawn(&o.peak[i], o.time)
		state, err := elements.State(0)
		if err != nil {
			return err
		}
		byElements, _, err := elements.Jacobians()
		if err != nil {
			return err
		}
		o.mean.accumulate(sign, motion{state.Position, state.Velocity})
		for k, column := range &p.bodies[i].error {
			column[orbit.MeanLongitude] += o.time * column[orbit.MeanMotion]
			column = byElements.Apply(&column)
			position, velocity := column.Split()
			o.errors[6*i+k] = motion{position.Scale(sign), velocity.Scale(sign)}
			o.mean.accumulate(-o.peak[i][k], o.errors[6*i+k])
		}
	}
	return nil
}

func (m *motion) accumulate(k float64, n motion) {
	m.position, m.velocity = m.position.AddScaled(k, n.position), m.velocity.AddScaled(k, n.velocity)
}

// positionCovariance adds a variance on each axis.
func (o *overlap) positionCovariance(added float64) vec.M3 {
	c := vec.M3{X: vec.V3{X: added}, Y: vec.V3{Y: added}, Z: vec.V3{Z: added}}
	for k := range o.errors {
		accumulateOuter(&c, o.errors[k].position, o.errors[k].position)
	}
	return c
}

func accumulateOuter(m *vec.M3, a, b vec.V3) {
	m.X, m.Y, m.Z = m.X.AddScaled(a.X, b), m.Y.AddScaled(a.Y, b), m.Z.AddScaled(a.Z, b)
}

// lowerRoot is the Cholesky factor of a 3×3 covariance.
type lowerRoot struct{ xx, yx, yy, zx, zy, zz float64 }

func (o *overlap) positionRoot(added float64) (r lowerRoot) {
	c := o.positionCovariance(added)
	r.xx = math.Sqrt(c.X.X)
	r.yx, r.zx = c.Y.X/r.xx, c.Z.X/r.xx
	r.yy = math.Sqrt(max(c.Y.Y-r.yx*r.yx, added))
	r.zy = (c.Z.Y - r.zx*r.yx) / r.yy
	r.zz = math.Sqrt(max(c.Z.Z-r.zx*r.zx-r.zy*r.zy, added))
	return r
}

// solve divides by the covariance.
func (r lowerRoot) solve(v vec.V3) vec.V3 {
	v.X /= r.xx
	v.Y = (v.Y - r.yx*v.X) / r.yy
	v.Z = (v.Z - r.zx*v.X - r.zy*v.Y) / r.zz / r.zz
	v.Y = (v.Y - r.zy*v.Z) / r.yy
	v.X = (v.X - r.yx*v.Y - r.zx*v.Z) / r.xx
	return v
}

// flow gives how the velocity varies with the position, and the velocity's covariance once the position is known to
// within a variance on each axis.
func (o *overlap) flow(variance float64) (gradient, covariance vec.M3) {
	root := o.positionRoot(variance)
	for _, e := range &o.errors {
		accumulateOuter(&gradient, e.velocity, root.solve(e.position))
	}
	covariance = gradient.Mul(gradient.Transposed())
	covariance = vec.M3{X: covariance.X.Scale(variance), Y: covariance.Y.Scale(variance), Z: covariance.Z.Scale(variance)}
	for _, e := range &o.errors {
		rest := e.velocity.Sub(gradient.Apply(e.position))
		accumulateOuter(&covariance, rest, rest)
	}
	return gradient, covariance
}
