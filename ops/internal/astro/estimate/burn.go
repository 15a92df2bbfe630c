package estimate

import (
	"errors"
	"math"
	"slices"
	"time"

	"orbpipe/ops/internal/astro/orbit"
	"orbpipe/ops/internal/astro/tuning"
	"orbpipe/ops/internal/astro/vec"
	"orbpipe/pipe"
)

// A burn is bridged as process noise on one leg: an impulse at any time in it, in any direction. So the orbit after it
// keeps all that the burn cannot have changed, and two burns or a spell of thrust in one leg need no other model.

var errNoBurn = errors.New("no burn since the last tracklet explains it")

// Bridge is Extend for a later observation, with a burn of the likeliest size since the arc's epoch.
func (m *Model) Bridge(a *Arc, o *Observation) (*Arc, error) {
	if o.State.Epoch <= a.Estimate.Epoch {
		return nil, errNoBurn
	}
	f := m.Forecast(&a.Estimate)
	defer f.Close()
	var best *hypothesis
	for f.burn = tuning.LeastBurn; f.burn < tuning.LargestBurn; f.burn *= 5 {
		found, _ := f.hypotheses(o) // without any, the next size is tried
		if len(found) > 0 && found[0].ChiSquare < tuning.TrackGate && (best == nil || found[0].Cost < best.Cost) {
			best = &found[0]
		}
	}
	if best == nil {
		return nil, errNoBurn
	}
	longer, err := m.join(a, len(a.nodes), o, best)
	if err != nil || longer.NIS > tuning.TrackGate {
		return nil, errNoBurn
	}
	longer.Cost += tuning.BurnCost
	return longer, nil
}

// Established tells whether the arc is sure enough that a tracklet off it points to a burn, and not to a bad start.
func (a *Arc) Established() bool {
	const fewest, precise = 4, 1e-5 // tracklets; share of the mean motion
	return a.Count >= fewest || !a.diffuse && a.Estimate.sigma(motion) < precise*a.Estimate.Mean[motion]
}

// likeliestBurns fits the size of each burn, which later tracklets show better than the first.
func (s *smoother) likeliestBurns(noise Noise) {
	for i := range s.arc.nodes {
		burn := &s.arc.nodes[i].leg.burn
		if *burn == 0 {
			continue
		}
		best, least := *burn, s.forward(noise).cost
		for _, factor := range [...]float64{3, 1. / 3} {
			for *burn = best * factor; *burn > tuning.LeastBurn/3 && *burn < tuning.LargestBurn; *burn *= factor {
				cost := s.forward(noise).cost
				if !(cost < least) {
					break
				}
				best, least = *burn, cost
			}
		}
		*burn = best
		s.forward(noise)
	}
}

// burnNodes is for how many nodes any method keeps one with a burn, so that the burn can be confirmed and sized.
const burnNodes = 6

func hasBurn(n node) bool { return n.leg.burn > 0 }

// Manoeuvre is a change of velocity that the forces do not explain.
type Manoeuvre struct {
	// Start and End bound the time at which it happened.
	Start, End pipe.Time
	// Change is radial, along and across the track, in km/s.
	Change vec.V3
	// Legs is over how many gaps between tracklets it went on.
	Legs int

	chiSquare float64 // of the jump that it made
}

// Thrust tells whether it lasted too long to be a burn, or a pair of them.
func (v *Manoeuvre) Thrust() bool { return v.Legs > 2 }

// burnLog gathers an arc's burns into manoeuvres as it grows. The zero value has seen none.
type burnLog struct {
	sized pipe.Time // the end of the last leg that has been counted
	open  Manoeuvre // that which may still go on
}

// Manoeuvres gives those that have ended and whose size later tracklets have shown, and an arc that will not give them
// again. Call it after each new observation, before the burns slide out of the arc.
func (m *Model) Manoeuvres(a *Arc) (ended []Manoeuvre, rest *Arc) {
	g := a.log
	const enough = 45 * time.Minute // half a revolution shows the new period
	for i, n := range a.nodes {
		later := a.nodes[i+1:]
		if !hasBurn(n) || g.sized != 0 && n.epoch() <= g.sized {
			continue
		}
		if len(later) == 0 || len(later) < 3 && a.Estimate.Epoch.Sub(n.epoch()) < enough {
			break
		}
		g.sized = n.epoch()
		g.open.add(m.sizeBurn(a, i))
		if hasBurn(later[0]) {
			continue
		}
		if g.open.chiSquare > tuning.BurnGate {
			ended = append(ended, g.open)
		}
		g.open = Manoeuvre{}
	}
	if g != a.log {
		a = new(*a)
		a.log = g
	}
	return ended, a
}

func (v *Manoeuvre) add(next Manoeuvre) {
	if v.Legs == 0 {
		v.Start = next.Start
	}
	v.End, v.Change, v.Legs = next.End, v.Change.Add(next.Change), v.Legs+1
	v.chiSquare += next.chiSquare
}

// jump is how two orbits differ at one instant.
type jump struct {
	before, after orbit.State
	covariance    vec.M6
}

func (j *jump) difference() vec.V6 {
	return vec.Join(j.after.Position.Sub(j.before.Position), j.after.Velocity.Sub(j.before.Velocity))
}

// sizeBurn carries the orbit from before a node's leg forward, and the one after it back, and finds where they cross.
func (m *Model) sizeBurn(a *Arc, i int) Manoeuvre {
	const samples, threeSigma = 600, 9
	v := Manoeuvre{End: a.nodes[i].epoch()}
	v.Start = v.End.Add(-seconds(a.nodes[i].leg.span))
	s, err := a.linearized()
	if err != nil {
		return v
	}
	s.forward(a.Estimate.Noise)
	before, after := m.Forecast(s.before(i)), m.Forecast(new(s.smoothed(i+1)))
	defer before.Close()
	defer after.Close()
	step := v.End.Sub(v.Start) / samples
	var jumps []jump
	var misses []float64
	for k := range samples + 1 {
		j, err := jumpAt(before, after, v.Start.Add(time.Duration(k)*step))
		if err != nil {
			return v
		}
		jumps, misses = append(jumps, j), append(misses, j.miss(step.Seconds()))
	}
	least := slices.Min(misses)
	best := &jumps[slices.Index(misses, least)]
	v.Change, v.chiSquare = best.change(), best.covariance.Mahalanobis(new(best.difference()))
	// Orbits that never cross were parted by several burns, or by thrust, at times that they do not show.
	if least < tuning.PairGate {
		possible := func(miss float64) bool { return miss < least+threeSigma }
		v.Start = v.Start.Add(time.Duration(slices.IndexFunc(misses, possible)-1) * step).Add(step / 2)
		slices.Reverse(misses)
		v.End = v.End.Add(-time.Duration(slices.IndexFunc(misses, possible)-1) * step).Add(-step / 2)
	}
	return v
}

func jumpAt(before, after *Forecast, t pipe.Time) (j jump, err error) {
	for f, state := range map[*Forecast]*orbit.State{before: &j.before, after: &j.after} {
		e, err := f.At(t)
		if err != nil {
			return j, err
		}
		c, err := e.Covariance()
		if err != nil {
			return j, err
		}
		*state, _ = e.State() // Covariance has shown that there is one
		j.covariance.Accumulate(1, &c.State)
	}
	return j, nil
}

// miss gives the chi-square of the difference in position, for a burn within a step of so many seconds.
func (j *jump) miss(step float64) float64 {
	position, velocity := new(j.difference()).Split()
	c := j.covariance
	c.AccumulateOuter(new(vec.Join(velocity.Scale(step/2), vec.V3{})))
	for i := 3; i < len(c); i++ {
		c[i][i] += 1 // km²/s², so that the velocity counts for nothing
	}
	return c.Mahalanobis(new(vec.Join(position, vec.V3{})))
}

// change gives that of the velocity. Along the track it comes from the energy, which is known best, and is also right
// for two burns.
func (j *jump) change() vec.V3 {
	position, velocity := j.before.Position, j.before.Velocity
	radial, across := position.Unit(), position.Cross(velocity).Unit()
	faster := j.after.Velocity.Sub(velocity)
	energy := j.after.Energy() - j.before.Energy() - faster.Dot(faster)/2 - velocity.Dot(radial)*faster.Dot(radial)
	return vec.V3{X: faster.Dot(radial), Y: energy / velocity.Dot(across.Cross(radial)), Z: faster.Dot(across)}
}

// burnNoise gives the root of the spectral density of a white acceleration that adds the variance of the leg's burn.
func (l *leg) burnNoise() float64 { return l.burn / math.Sqrt(math.Abs(l.span)) }
