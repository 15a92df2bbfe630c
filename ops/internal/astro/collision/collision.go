// Package collision gives the probability that two objects collide at one close approach.
//
// Plane has the short-encounter integral. Encounter.Hall follows the curved orbits through time, and Encounter.Sample
// counts hits among drawn orbits. Everything is in km and seconds, and in one inertial frame.
package collision

import (
	"errors"
	"math"

	"orbpipe/ops/internal/astro/orbit"
	"orbpipe/ops/internal/astro/vec"
)

// Object is a state with a Gaussian error, which is independent of the other object's.
type Object struct {
	State orbit.State
	Error Root
}

// Encounter is two objects at or near their closest approach. They collide if their centres come within Radius.
type Encounter struct {
	Objects [2]Object
	Radius  float64
}

// The doubts that come with a probability.
var (
	ErrUnbound    = errors.New("an orbit is not an ellipse")
	ErrVast       = errors.New("a covariance is too large for its errors to be Gaussian")
	ErrEndless    = errors.New("the objects stay close beyond this approach")
	ErrRepeated   = errors.New("the objects drift together more than once, so a collision may be counted twice")
	ErrUnresolved = errors.New("the integral does not converge")
)

// relative gives the second object's position and velocity less the first's.
func relative(first, second orbit.State) (position, velocity vec.V3) {
	return second.Position.Sub(first.Position), second.Velocity.Sub(first.Velocity)
}

// body is an object whose error is Gaussian in equinoctial elements, and so bends along its orbit.
type body struct {
	mean  orbit.Equinoctial
	error Root
}

// pair is an Encounter in elements. Times count from its epoch.
type pair struct {
	bodies [2]body
	radius float64
}

func (e *Encounter) inElements() (p pair, err error) {
	p.radius = e.Radius
	for i := range e.Objects {
		o, b := &e.Objects[i], &p.bodies[i]
		if b.mean, err = o.State.Equinoctial(o.State.Retrograde()); err != nil {
			return p, ErrUnbound
		}
		_, byState, err := b.mean.Jacobians()
		if err != nil {
			return p, ErrUnbound
		}
		for k := range o.Error {
			b.error[k] = byState.Apply(&o.Error[k])
		}
	}
	return p, nil
}

// drawn gives the elements at time t of the orbit that lies z sigmas from the mean along each column of the error.
func (b *body) drawn(z *vec.V6, t float64) orbit.Equinoctial {
	e := b.mean
	for k := range z {
		e.Elements.Accumulate(z[k], &b.error[k])
	}
	return advanced(e, t)
}

func advanced(e orbit.Equinoctial, t float64) orbit.Equinoctial {
	e.Elements[orbit.MeanLongitude] += t * e.Elements[orbit.MeanMotion]
	return e
}

// vast tells whether an error reaches so far round the orbit, or so far out of it, that no estimator's covariance
// describes it.
func (p *pair) vast() bool {
	const mostAlong, mostOther = 0.5, 0.02 // radians, or shares of the orbit's size
	for i := range p.bodies {
		b := &p.bodies[i]
		c := b.error.Covariance()
		c[orbit.MeanMotion][orbit.MeanMotion] /= square(b.mean.Elements[orbit.MeanMotion])
		for k := range c {
			if sigma := math.Sqrt(c[k][k]); sigma > mostAlong || k != orbit.MeanLongitude && sigma > mostOther {
				return true
			}
		}
	}
	return false
}

func square(x float64) float64 { return x * x }
