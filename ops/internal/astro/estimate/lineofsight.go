package estimate

import (
	"cmp"
	"orbpipe/ops/internal/astro/orbit"
	"orbpipe/ops/internal/astro/vec"
)

// lineOfSight is a GCRF state relative to a station, without light time.
type lineOfSight struct {
	distance, rate float64
	line, lineRate vec.V3 // the unit vector, and its rate of change
}

func (o *Observation) lineOfSight(s *orbit.State) lineOfSight {
	position, velocity := o.site.Split()
	position, velocity = s.Position.Sub(position), s.Velocity.Sub(velocity)
	distance := position.Norm()
	line := position.Scale(1 / distance)
	rate := line.Dot(velocity)
	return lineOfSight{distance, rate, line, velocity.AddScaled(-rate, line).Scale(1 / distance)}
}

// RangeTo gives how much farther from the observation's station another's orbit is, in km. It ignores all forces but
// the central one, so their epochs must be within seconds.
func (o *Observation) RangeTo(other *Observation) float64 {
	there := other.State.TwoBody(o.State.Epoch)
	return o.lineOfSight(&there).distance - o.lineOfSight(&o.State).distance
}

// linearization is the offset of an orbit from an observation's state, linearised: offset + slope·(x − about).
type linearization struct {
	about  Vector
	offset vec.V6
	slope  vec.M6
}

// linearize compares an orbit with the observation. A radar knows range and range rate far better than the rest,
// so the offset is corrected along the line of sight to keep these two exact to all orders.
func (o *Observation) linearize(x *Vector, retrograde bool) (linearization, error) {
	elements := elementsOf(x, retrograde)
	state, err := elements.State(o.State.Epoch)
	byElements, _, singular := elements.Jacobians()
	if err := cmp.Or(err, singular); err != nil {
		return linearization{}, err
	}
	was, is := o.lineOfSight(&o.State), o.lineOfSight(&state)
	position, velocity := state.Position.Sub(o.State.Position), state.Velocity.Sub(o.State.Velocity)
	farther := is.distance - was.distance - was.line.Dot(position)
	faster := is.rate - was.rate - was.line.Dot(velocity) - was.lineRate.Dot(position)
	v := linearization{about: *x, slope: byElements}
	v.offset = vec.Join(position.AddScaled(farther, was.line), velocity.AddScaled(faster, was.line))

	turn := is.line.Sub(was.line)
	fartherBy, fasterBy := vec.Join(turn, vec.V3{}), vec.Join(is.lineRate.Sub(was.lineRate), turn)
	fartherBy, fasterBy = byElements.ApplyTransposed(&fartherBy), byElements.ApplyTransposed(&fasterBy)
	for i, k := range [...]float64{was.line.X, was.line.Y, was.line.Z} {
		v.slope[i].Accumulate(k, &fartherBy)
		v.slope[3+i].Accumulate(k, &fasterBy)
	}
	return v, nil
}
