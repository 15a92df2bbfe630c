package propagator

import (
	"math"
	"slices"
	"sync"

	"orbpipe/ops/internal/astro/force"
	"orbpipe/ops/internal/astro/vec"
	"orbpipe/pipe"
)

// step is one attempt to advance. It iterates the collocation equations with two-body and J2 gravity, which is cheap,
// while it holds the remaining forces fixed. It then evaluates those again; once or twice is enough.
type step struct {
	*rule
	model *force.Model
	limits
	start    motion
	half     float64 // half the step in seconds, negative going backwards
	oblate   force.Oblate
	instants [nodes]force.Instant

	position, acceleration, remainder samples
	forces                            [nodes]force.Acceleration
}

// steps recycles their memory, which is too much for each of a catalogue's propagators to keep.
var steps = sync.Pool{New: func() any { return new(step) }}

// limits holds the errors in position that one step may make, in km.
type limits struct {
	within  float64 // between the step's ends, where an error does not last
	carried float64 // at its end, from where an error grows some thousandfold in a day
}

// limitsFor shares out a day's tolerance. The ends of a step are of twice the order of its middle, hence the root;
// the factors are fitted to low orbits.
func limitsFor(tolerance float64) limits {
	return limits{within: min(tolerance, 1e-3*math.Sqrt(tolerance)), carried: 1e-3 * tolerance}
}

// begin prepares a step from one time to another and solves it roughly. It fails where the step is too long.
func (s *step) begin(from, to pipe.Time, sky *force.Sky) bool {
	s.half = to.Sub(from).Seconds() / 2
	for i, x := range s.x {
		s.model.Prepare(&s.instants[i], from+pipe.Time(math.Round((x+1)/2*float64(to-from))), sky)
	}
	s.oblate = s.model.Gravity.Oblate(s.instants[0].Pole())
	s.position[0], s.remainder = s.start.position, samples{}
	s.acceleration[0] = s.oblate.Acceleration(s.start.position)
	// The first guess is the series of a circular motion.
	rateSquared := s.acceleration[0].Norm() / s.start.position.Norm()
	for i := 1; i < nodes; i++ {
		t := (s.x[i] + 1) * s.half
		turn := rateSquared * t * t
		s.position[i] = s.start.position.Scale(1-turn/2*(1-turn/12)).AddScaled(t*(1-turn/6*(1-turn/20)), s.start.velocity)
		s.acceleration[i] = s.oblate.Acceleration(s.position[i])
	}
	return s.relax(max(s.within, 1e-4))
}

// relax sweeps over the nodes until none moves by more than limit (km).
func (s *step) relax(limit float64) bool {
	const maxSweeps = 16
	limit = max(limit, 4e-15*s.start.position.Norm())
	for range maxSweeps {
		moved := 0.0
		for i := 1; i < nodes; i++ {
			position := s.positionAt(i, s.start, s.half, &s.acceleration)
			change := position.Sub(s.position[i])
			moved += change.Dot(change)
			s.position[i], s.acceleration[i] = position, s.oblate.Acceleration(position).Add(s.remainder[i])
		}
		if moved <= limit*limit {
			return true
		}
	}
	return false
}

// renew evaluates the whole model from a node on. It bounds the gradient of the remaining forces, in 1/s².
func (s *step) renew(first int) (stiffness float64) {
	before := s.acceleration
	for i := first; i < nodes; i++ {
		var velocity vec.V3
		if s.model.Perturbed() {
			velocity = s.velocityAt(i, s.start, s.half, &before)
		}
		a := &s.forces[i]
		s.model.Evaluate(&s.instants[i], s.position[i], velocity, a)
		s.acceleration[i] = a.Total
		s.remainder[i] = a.Total.Sub(s.oblate.Acceleration(s.position[i]))
		const typicalDegree = 8
		gravity := typicalDegree * math.Sqrt(s.remainder[i].Dot(s.remainder[i])/s.position[i].Dot(s.position[i]))
		stiffness = max(stiffness, gravity+a.Stiffness())
	}
	return stiffness
}

// improve moves the nodes to where the low harmonics put them. One evaluation of the whole model, which costs ten
// times as much in low orbit, is then usually enough.
func (s *step) improve() bool {
	const worthwhile, lowDegree = 12, 20
	if s.model.DegreeAt(s.start.position.Norm()) < worthwhile {
		return true
	}
	for i, position := range s.position {
		s.acceleration[i] = s.model.GravityUpTo(lowDegree, &s.instants[i], position)
		s.remainder[i] = s.acceleration[i].Sub(s.oblate.Acceleration(position))
	}
	return s.relax(max(s.within, 1e-4))
}

// finish solves the step with the whole model. It gives the error divided by the tolerance; above 1 the step fails.
func (s *step) finish() (excess float64) {
	const maxRenewals = 6
	if !s.improve() {
		return math.Inf(1)
	}
	for renewal := range maxRenewals {
		stiffness := s.renew(min(renewal, 1))
		if excess = s.truncation() / s.within; !(excess <= 1) {
			return excess
		}
		evaluatedAt := s.position[nodes-1]
		if !s.relax(s.carried) {
			break
		}
		// Short steps are many, so each is judged as though its error acted for as long as a usual one.
		const usualHalf = 350 // s
		half := max(math.Abs(s.half), usualHalf)
		stale := s.position[nodes-1].Sub(evaluatedAt).Norm() * stiffness * half * half / 3
		if stale <= s.carried {
			return excess
		}
	}
	return math.Inf(1)
}

// truncation estimates the error in position within the step from the last terms of the acceleration's series.
func (s *step) truncation() float64 {
	tail := s.tail[0].apply(&s.acceleration).Norm() + s.tail[1].apply(&s.acceleration).Norm()
	return tail * s.half * s.half / (4 * nodes * nodes)
}

// firstEvent gives the share of the step before the first of the model's events.
func (s *step) firstEvent() (share float64, found bool) {
	// An event this near either end does no harm, and the one that ended the last step must not be found again.
	const margin = 0.25 // s
	slack, first := margin/math.Abs(s.half), 1.0
	if slack >= 1 {
		return 1, false
	}
	for _, event := range s.model.Events() {
		var values weights
		for i := range nodes {
			values[i] = event(&s.instants[i], s.position[i])
		}
		x, _ := s.firstFall(&values, slack-1, true)
		first = min(first, x)
	}
	return (first + 1) / 2, first < 1-slack
}

// descent gives the share of the step before the object first sinks below a height.
func (s *step) descent(floor float64) (share float64, found bool) {
	var above weights
	for i := range nodes {
		above[i] = s.instants[i].Height(s.position[i]) - floor
	}
	const dipBetweenNodes = 50 // km, far more than any orbit's
	switch {
	case above[0] < 0:
		return 0, true
	case slices.Min(above[:]) > dipBetweenNodes:
		return 1, false
	}
	x, found := s.firstFall(&above, -1, false)
	return (x + 1) / 2, found
}
