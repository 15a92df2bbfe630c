package estimate

import (
	"math"
	"slices"
	"time"

	"orbpipe/ops/internal/astro/orbit"
	"orbpipe/ops/internal/astro/tuning"
	"orbpipe/ops/internal/astro/vec"
	"orbpipe/pipe"
)

// findBurn is crossing for the burn on the leg to a node, after which the orbit is known. A burn hardly shows in a
// tracklet that follows it closely, so one that may lie at the leg's start is also sought before that tracklet.
func (m *Model) findBurn(s *smoother, i int, after *Estimate) Manoeuvre {
	const soon = 45 * time.Minute
	from, first := s.before(i), !slices.ContainsFunc(s.arc.nodes[:i], bridged)
	if !first {
		from = new(s.smoothed(i)) // the filter may not yet know the earlier burn's size, which would then count twice
	}
	burn, _ := m.crossing(from, after, from.Epoch, after.Epoch, crossingSamples)
	if !first || burn.Start > from.Epoch.Add(soon) {
		return burn
	}
	start := from.Epoch.Add(-soon)
	for ; i > 0 && from.Epoch > start; i-- {
		from = s.before(i - 1)
	}
	if earlier, crosses := m.crossing(from, after, min(start, from.Epoch), after.Epoch, crossingSamples); crosses {
		return earlier
	}
	return burn
}

// Parting finds when, between two times, a piece left its parent, and how fast. It gives false if their orbits do not
// cross then. Either estimate may be of any time.
func (m *Model) Parting(parent, piece *Estimate, start, end pipe.Time) (Manoeuvre, bool) {
	const step = 5 * time.Second
	return m.crossing(parent, piece, start, end, min(int(end.Sub(start)/step)+1, crossingSamples))
}

const crossingSamples = 720

// crossing carries the orbits from before and after a burn to so many times in a span, and finds where they cross.
// The change is zero if either cannot be carried so far.
func (m *Model) crossing(from, to *Estimate, start, end pipe.Time, samples int) (burn Manoeuvre, crosses bool) {
	const threeSigma = 9
	burn = Manoeuvre{Start: start, End: end}
	before, after := m.Forecast(from), m.Forecast(to)
	defer before.Close()
	defer after.Close()
	step := end.Sub(start) / time.Duration(samples)
	at := func(k int) pipe.Time { return start.Add(time.Duration(min(max(k, 0), samples)) * step) }
	misses, costs := make([]float64, samples+1), make([]float64, samples+1)
	for k := range costs {
		j, err := jumpAt(before, after, at(k), at(k))
		if err != nil {
			return burn, false
		}
		// A small burn is likelier than a large one, by the cube of their sizes.
		misses[k] = j.miss(step.Seconds())
		costs[k] = misses[k] + 6*math.Log(j.change().Norm()+tuning.LeastBurn)
	}
	least := slices.Min(costs)
	best := slices.Index(costs, least)
	j, _ := jumpAt(before, after, at(best), at(best)) // it has been made before
	// The energy also depends on the place, through the Earth's flattening, so the orbits are compared side by side.
	ahead := j.after.Position.Sub(j.before.Position).Dot(j.before.Velocity) / j.before.Velocity.Dot(j.before.Velocity)
	if beside, err := jumpAt(before, after, at(best), at(best).Add(-seconds(ahead))); err == nil {
		j = beside
	}
	burn.Change = j.change()
	// Orbits that never cross were parted by several burns, at times that they do not show.
	if crosses = misses[best] < tuning.PairGate; crosses {
		possible := func(cost float64) bool { return cost < least+threeSigma }
		burn.Start = at(slices.IndexFunc(costs, possible) - 1)
		slices.Reverse(costs)
		burn.End = at(samples - slices.IndexFunc(costs, possible) + 1)
	}
	return burn, crosses
}

// jump is how two orbits differ.
type jump struct {
	before, after orbit.State
	covariance    vec.M6
}

func jumpAt(before, after *Forecast, early, late pipe.Time) (j jump, err error) {
	if j.before, err = j.include(before, early); err == nil {
		j.after, err = j.include(after, late)
	}
	return j, err
}

// include gives a prediction, and adds its covariance.
func (j *jump) include(f *Forecast, t pipe.Time) (orbit.State, error) {
	e, err := f.At(t)
	if err != nil {
		return orbit.State{}, err
	}
	c, err := e.Covariance()
	if err != nil {
		return orbit.State{}, err
	}
	j.covariance.Accumulate(1, &c.State)
	return e.State()
}

func (j *jump) difference() vec.V6 {
	return vec.Join(j.after.Position.Sub(j.before.Position), j.after.Velocity.Sub(j.before.Velocity))
}

// miss gives the chi-square of the difference in position, for a burn within a step of so many seconds.
func (j *jump) miss(step float64) float64 {
	position, velocity := new(j.difference()).Split()
	c := j.covariance
	c.AccumulateOuter(new(vec.Join(velocity.Scale(step/2), vec.V3{})))
	for i := 3; i < len(c); i++ {
		c[i][i]++ // km²/s², so that the velocity counts for nothing
	}
	return c.Mahalanobis(new(vec.Join(position, vec.V3{})))
}

// change gives that of the velocity. Along the track it comes from the energy, which is known best, and is also right
// for two burns.
func (j *jump) change() vec.V3 {
	position, velocity := j.before.Position, j.before.Velocity
	radial, across := position.Unit(), position.Cross(velocity).Unit()
	rising := j.after.Velocity.Dot(j.after.Position.Unit()) - velocity.Dot(radial)
	sideways := j.after.Velocity.Dot(across)
	energy := j.after.Energy() - j.before.Energy() - (rising*rising+sideways*sideways)/2 - velocity.Dot(radial)*rising
	return vec.V3{X: rising, Y: energy / velocity.Dot(across.Cross(radial)), Z: sideways}
}
