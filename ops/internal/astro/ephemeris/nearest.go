package ephemeris

import (
	"cmp"
	"errors"
	"slices"
	"sort"
	"time"

	"orbpipe/ops/internal/astro/force"
	"orbpipe/ops/internal/astro/orbit"
	"orbpipe/ops/internal/astro/propagator"
	"orbpipe/pipe"
)

var errGap = errors.New("the table has no state within five minutes")

// Nearest gives the ephemeris of isolated states, which it sorts. It integrates from the nearest one, for so short
// a time that parameters such as drag do not matter.
func Nearest(forces force.Model, states []orbit.State) Ephemeris {
	const reach = 5 * time.Minute
	slices.SortStableFunc(states, func(a, b orbit.State) int { return cmp.Compare(a.Epoch, b.Epoch) })
	forces = forces.WithoutParameters()
	forces.Tolerance = propagator.DefaultTolerance
	return Func(func(t pipe.Time) (orbit.State, error) {
		i := sort.Search(len(states), func(i int) bool { return states[i].Epoch >= t })
		if i == len(states) || i > 0 && t.Sub(states[i-1].Epoch) < states[i].Epoch.Sub(t) {
			i--
		}
		switch {
		case i < 0 || t.Sub(states[i].Epoch).Abs() > reach:
			return orbit.State{}, errGap
		case t == states[i].Epoch:
			return states[i], nil
		}
		return propagator.New(forces, states[i], propagator.Options{MaxStep: reach}).At(t)
	})
}
