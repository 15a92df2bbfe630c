// Package propagator integrates an orbit under a force model, forwards and backwards from its epoch.
//
// The method is adaptive Gauss-Lobatto collocation of order 22. Each step leaves a polynomial, so a state
// between steps costs tens of nanoseconds. The steps depend only on the starting state, the model and the
// options: the state at one time is the same, bit for bit, whatever else was asked before.
package propagator

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"orbpipe/ops/internal/astro/force"
	"orbpipe/ops/internal/astro/orbit"
	"orbpipe/ops/internal/astro/parameter"
	"orbpipe/ops/internal/astro/vec"
	"orbpipe/pipe"
)

const (
	// DefaultTolerance is a centimetre in a day.
	DefaultTolerance = 1e-5
	// ReentryHeight is the height in km above the ellipsoid at which an orbit ends.
	ReentryHeight = 80

	defaultKeep = 2560
)

// Options tune a Propagator. The zero value is sound.
type Options struct {
	// Transition makes Propagator.Transition available.
	Transition bool
	// MaxStep limits the steps. Where only a short span about the epoch is wanted, giving that span saves work.
	MaxStep time.Duration
	// IgnoreReentry carries on through the air and the ground, as the trial orbits of a fit may need.
	IgnoreReentry bool
	// Keep is how many steps are remembered in each direction; an earlier time is integrated again.
	// Zero means 2,560. A low orbit takes some 300 steps a day, of 400 bytes each, or 2,800 with Transition.
	Keep int
}

// ReentryError says that the time asked for lies beyond the one at which the object is at ReentryHeight.
type ReentryError struct {
	// State is the last one that the orbit has.
	State orbit.State
}

func (e *ReentryError) Error() string {
	return fmt.Sprintf("re-entry: the object is below %d km at %s", ReentryHeight, e.State.Epoch)
}

// ErrDiverged says that no step is short enough, as for a state that is not finite or a path through the Earth's centre.
var ErrDiverged = errors.New("the orbit cannot be integrated")

var errNoTransition = errors.New("the propagator was started without the transition matrix")

// Transition is the state transition matrix: the derivatives of a state by that at the epoch, and by the model's
// parameters. They take account of all that force.Model.Gradient does, and are good to about a thousandth after a day.
type Transition struct {
	State      vec.M6
	Parameters [parameter.Max]vec.V6
}

// Propagator is one object's path. It is not safe for concurrent use.
type Propagator struct {
	model             force.Model
	options           Options
	initial           orbit.State
	sky               force.Sky
	forward, backward leg
}

// New starts a path at a state.
func New(model force.Model, initial orbit.State, options Options) *Propagator {
	p := new(Propagator)
	p.Reset(model, initial, options)
	return p
}

// Reset starts another path in the memory of the last. It also readies a zero Propagator.
func (p *Propagator) Reset(model force.Model, initial orbit.State, options Options) {
	model.Tolerance, model.Epoch = cmp.Or(model.Tolerance, DefaultTolerance), initial.Epoch
	options.Keep = cmp.Or(options.Keep, defaultKeep)
	p.model, p.initial, p.options = model, initial, options
	p.forward.restart(initial, 1)
	p.backward.restart(initial, -1)
}

// At gives the state at t. The error is a *ReentryError or wraps ErrDiverged.
func (p *Propagator) At(t pipe.Time) (orbit.State, error) {
	l, slot, err := p.find(t)
	if err != nil {
		return orbit.State{}, err
	}
	return p.state(&l.segments[slot], t), nil
}

// Transition gives the state at t and writes its derivatives to dst. It needs Options.Transition.
func (p *Propagator) Transition(t pipe.Time, dst *Transition) (orbit.State, error) {
	if !p.options.Transition {
		return orbit.State{}, errNoTransition
	}
	l, slot, err := p.find(t)
	if err != nil {
		return orbit.State{}, err
	}
	s, v := &l.segments[slot], &l.variations[slot]
	x, to := s.x(t), &dst.State
	for j := range stateColumns {
		m := v.curves[j].at(x, s.rate, v.degree)
		to[0][j], to[1][j], to[2][j] = m.position.X, m.position.Y, m.position.Z
		to[3][j], to[4][j], to[5][j] = m.velocity.X, m.velocity.Y, m.velocity.Z
	}
	clear(dst.Parameters[:])
	for j := range p.model.Parameters {
		m := v.curves[stateColumns+j].at(x, s.rate, v.degree)
		dst.Parameters[j] = vec.Join(m.position, m.velocity)
	}
	return p.state(s, t), nil
}

func (p *Propagator) state(s *segment, t pipe.Time) orbit.State {
	if t == p.initial.Epoch {
		return p.initial
	}
	m := s.path.at(s.x(t), s.rate, len(s.path)-1)
	return orbit.State{Epoch: t, Position: m.position, Velocity: m.velocity}
}

// find integrates as far as t, and says where the step that holds t is kept.
func (p *Propagator) find(t pipe.Time) (l *leg, slot int, err error) {
	l = &p.forward
	if t < p.initial.Epoch {
		l = &p.backward
	}
	if l.taken > 0 && l.segments[l.recent].holds(t) {
		return l, l.recent, nil
	}
	if l.forgot(t) {
		l.rewind(p.initial, t)
	}
	for l.taken == 0 || l.precedes(l.reached, t) {
		if l.ended != nil {
			return nil, 0, l.ended
		}
		p.advance(l)
	}
	l.recent = l.search(t)
	return l, l.recent, nil
}
