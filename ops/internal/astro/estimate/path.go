package estimate

import (
	"math"
	"sync"
	"time"

	"orbpipe/ops/internal/astro/orbit"
	"orbpipe/ops/internal/astro/parameter"
	"orbpipe/ops/internal/astro/propagator"
	"orbpipe/ops/internal/astro/vec"
	"orbpipe/pipe"
)

// path is the reference trajectory from one state vector.
type path struct {
	origin
	propagator propagator.Propagator
	parameters parameter.List
	byElements vec.M6           // the GCRF state's derivatives, at the epoch
	sigmas     parameter.Values // of the parameters
	keep       int              // that of propagator.Options
}

// paths recycles the integrator's memory.
var paths = sync.Pool{New: func() any { return new(path) }}

// coarseTolerance is the integration error, in km a day, that is allowed while the orbit may still be far off.
const coarseTolerance = 0.1

// start begins the path of an estimate's mean.
func (p *path) start(m *Model, e *Estimate, coarse, transition bool) error {
	elements := elementsOf(&e.Mean, e.Retrograde)
	state, err := elements.State(e.Epoch)
	if err != nil {
		return err
	}
	if p.byElements, _, err = elements.Jacobians(); err != nil {
		return err
	}
	forces, options := m.Force, propagator.Options{Transition: transition, Keep: p.keep}
	_, sigmas := e.Values()
	forces.Values = *e.Mean.parameters()
	if coarse {
		forces.Tolerance = coarseTolerance
		// A short tracklet can put the perigee in thick air, or below the ground, by chance.
		// With drag, a path that went on below re-entry would take millions of steps.
		if state.PerigeeRadius() < orbit.EarthRadius+180 {
			forces, options.IgnoreReentry = forces.WithoutParameters(), true
		}
	}
	p.origin, p.parameters, p.sigmas = origin{e.Epoch, e.Mean, e.Retrograde, coarse}, e.Parameters, sigmas
	p.propagator.Reset(forces, state, options)
	return nil
}

func seconds(s float64) time.Duration { return time.Duration(s * float64(time.Second)) }

// at gives the state vector at t, with the longitude within half a turn of near.
func (p *path) at(t pipe.Time, near float64) (Vector, error) {
	state, err := p.propagator.At(t)
	if err != nil {
		return Vector{}, err
	}
	elements, err := state.Equinoctial(p.retrograde)
	elements.Elements[longitude] = nearestTurn(elements.Elements[longitude], near)
	values, _ := p.parameters.Expected(*p.from.parameters(), t.Sub(p.epoch).Seconds())
	return join(elements.Elements, values), err
}

// leg linearises the motion up to t, for an object that leads the path by some seconds.
//
// J2 makes the elements oscillate twice a revolution. They are therefore taken at the place where the object is, not
// at the time, and carried back along their tangent. That keeps the leg linear for thousands of km.
func (p *path) leg(t pipe.Time, lead float64) (leg, error) {
	there := t.Add(seconds(lead))
	var transition propagator.Transition
	if _, err := p.propagator.Transition(there, &transition); err != nil {
		return leg{}, err
	}
	to, err := p.at(there, 0)
	if err != nil {
		return leg{}, err
	}
	_, byState, err := elementsOf(&to, p.retrograde).Jacobians()
	if err != nil {
		return leg{}, err
	}
	l := leg{from: p.from, to: to, span: t.Sub(p.epoch).Seconds(), coarse: p.coarse}
	l.sizeNoise(p.parameters, *p.from.parameters(), p.sigmas, t)
	l.transition.size = firstParameter + len(p.parameters)
	phi, flown := &l.transition.row, l.span+lead
	for i := range byState {
		byStart := transition.State.ApplyTransposed(&byState[i])
		*phi[i].six() = p.byElements.ApplyTransposed(&byStart)
	}
	l.setParameterColumns(p.parameters, &byState, &transition, flown)
	if lead == 0 {
		return l, nil
	}
	const step = 0.01 // s
	before, err := p.at(there.Add(-seconds(step)), to[longitude])
	change := to.plus(-1, &before)
	l.to = to.plus(-lead/step, &change)
	phi[longitude] = phi[longitude].plus(-lead, &phi[motion])
	return l, err
}

// lead gives by how many seconds an object at a position at t leads the path, searching from a first value.
func (p *path) lead(t pipe.Time, position vec.V3, lead float64) (float64, error) {
	for range 12 {
		state, err := p.propagator.At(t.Add(seconds(lead)))
		if err != nil {
			return 0, err
		}
		r := state.Position
		momentum := r.Cross(state.Velocity)
		angle := math.Atan2(r.Cross(position).Dot(momentum.Unit()), r.Dot(position))
		// The mean of both distances keeps the step from overshooting in an eccentric orbit.
		lead += angle * r.Norm() * position.Norm() / momentum.Norm()
		if math.Abs(angle) < 1e-3 {
			break
		}
	}
	return lead, nil
}
