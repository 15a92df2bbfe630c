package ephemeris

import (
	"slices"

	"orbpipe/ops/internal/astro/estimate"
	"orbpipe/ops/internal/astro/force"
	"orbpipe/ops/internal/astro/orbit"
	"orbpipe/ops/internal/astro/propagator"
	"orbpipe/ops/internal/astro/vec"
	"orbpipe/pipe"
)

// manoeuvred is a chain of legs, on each of which the forces are smooth. Leg i ends at joints[i].
type manoeuvred struct {
	forces     force.Model
	manoeuvres []estimate.Manoeuvre
	keep       int
	joints     []pipe.Time
	legs       []*propagator.Propagator // nil until needed
	home       int                      // the leg of the initial state
}

// Manoeuvred integrates a state through known manoeuvres, forwards and backwards. A burn is an impulse midway between
// its start and end; one at the state's epoch is still to come. Thrust spreads its change evenly over its time, which
// must not be zero. Keep is that of propagator.Options.
func Manoeuvred(forces force.Model, initial orbit.State, manoeuvres []estimate.Manoeuvre, keep int) Ephemeris {
	e := &manoeuvred{forces: forces, manoeuvres: manoeuvres, keep: keep}
	e.forces.Epoch = initial.Epoch
	for _, m := range manoeuvres {
		if m.Thrust {
			e.joints = append(e.joints, m.Start, m.End)
		} else {
			e.joints = append(e.joints, burnTime(m))
		}
	}
	slices.Sort(e.joints)
	e.joints = slices.Compact(e.joints)
	e.legs = make([]*propagator.Propagator, len(e.joints)+1)
	e.home, _ = slices.BinarySearch(e.joints, initial.Epoch)
	e.start(e.home, initial)
	return Func(e.at)
}

func burnTime(m estimate.Manoeuvre) pipe.Time { return m.Start.Add(m.End.Sub(m.Start) / 2) }

func (e *manoeuvred) at(t pipe.Time) (orbit.State, error) {
	wanted, _ := slices.BinarySearch(e.joints, t)
	for i := e.home; e.legs[wanted] == nil; {
		next := i + 1
		if wanted < i {
			next = i - 1
		}
		if e.legs[next] == nil {
			state, err := e.legs[i].At(e.joints[min(i, next)])
			if err != nil {
				return orbit.State{}, err
			}
			e.start(next, e.cross(state, next > i))
		}
		i = next
	}
	return e.legs[wanted].At(t)
}

// cross applies the burns at a state's epoch or, going backwards, undoes them.
func (e *manoeuvred) cross(state orbit.State, forwards bool) orbit.State {
	var change vec.V3
	for _, m := range e.manoeuvres {
		if !m.Thrust && burnTime(m) == state.Epoch {
			change = change.Add(m.Change)
		}
	}
	if forwards {
		state.Velocity = state.Velocity.Add(state.RTN().ApplyTransposed(change))
		return state
	}
	// The axes are those before the burn. Each round shrinks the error by the ratio of the change to the speed.
	const rounds = 30
	after := state.Velocity
	for range rounds {
		state.Velocity = after.Sub(state.RTN().ApplyTransposed(change))
	}
	return state
}

func (e *manoeuvred) start(leg int, state orbit.State) {
	forces := e.forces
	forces.Values, _ = forces.Parameters.Expected(forces.Values, state.Epoch.Sub(forces.Epoch).Seconds())
	for _, m := range e.manoeuvres {
		if m.Thrust && leg > 0 && m.Start <= e.joints[leg-1] && e.joints[leg-1] < m.End {
			forces = forces.With(force.Push(m.Change.Scale(1 / m.End.Sub(m.Start).Seconds())))
		}
	}
	e.legs[leg] = propagator.New(forces, state, propagator.Options{Keep: e.keep})
}
