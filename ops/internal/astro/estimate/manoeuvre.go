package estimate

import (
	"cmp"
	"math"
	"slices"

	"orbpipe/ops/internal/astro/parameter"
	"orbpipe/ops/internal/astro/tuning"
	"orbpipe/ops/internal/astro/vec"
	"orbpipe/pipe"
)

// Manoeuvre is a burn, or a spell of thrust.
type Manoeuvre struct {
	// Start and End are those of the thrust, or bound the time of the burn.
	Start, End pipe.Time
	// Change is that of the velocity: radial, along and across the track, in km/s.
	Change vec.V3
	Thrust bool
}

// logbook gathers an arc's bridged legs into manoeuvres as it grows. The zero value has seen none.
type logbook struct {
	read   pipe.Time // the end of the last leg that has been counted
	open   Manoeuvre // that which may still go on
	thrust float64   // the last that was seen in it, in km/s²
}

// Thrusting gives the spell of thrust that had not ended when last seen, if there is one.
func (a *Arc) Thrusting() (Manoeuvre, bool) { return a.log.open, a.log.open.Thrust }

// Unsettled gives the manoeuvre that Manoeuvres has yet to give, if there is one. For thrust that has been seen to run,
// its end and change are those so far. Otherwise it is given as a burn between two tracklets, whose change is NaN.
func (a *Arc) Unsettled() (v Manoeuvre, ok bool) {
	if v = a.log.open; v.Thrust {
		return v, true
	}
	v.Change = v.Change.Scale(math.NaN())
	for _, n := range a.nodes {
		if bridged(n) && (a.log.read == 0 || n.epoch() > a.log.read) {
			v.Start, v.End, ok = cmp.Or(v.Start, n.epoch().Add(-seconds(n.leg.span))), n.epoch(), true
		}
	}
	return v, ok
}

// Manoeuvres gives those that have ended and that later tracklets have settled, and an arc that will not give them
// again. Call it after each new observation, before their legs slide out of the arc.
func (m *Model) Manoeuvres(a *Arc) (ended []Manoeuvre, rest *Arc) {
	g, coasts := a.log, false
	var s *smoother
	for i, n := range a.nodes {
		if !bridged(n) && !g.open.Thrust || g.read != 0 && n.epoch() <= g.read {
			continue
		}
		if !a.sized(i) {
			break
		}
		if s == nil {
			var err error
			if s, err = a.linearized(); err != nil {
				break
			}
			s.forward(a.Estimate.Noise)
		}
		g.read = n.epoch()
		if coasts = g.count(m, s, i); coasts {
			// Two burns that undo each other were one faulty tracklet.
			if g.open.Change.Norm() > tuning.LeastBurn {
				ended = append(ended, g.open)
			}
			g = logbook{read: g.read}
		}
	}
	if g == a.log {
		return nil, a
	}
	rest = new(*a)
	rest.log = g
	if coasts && !slices.ContainsFunc(a.nodes, func(n node) bool { return bridged(n) && n.epoch() > g.read }) {
		rest.switchOff()
	}
	return ended, rest
}

// sized tells whether the leg to a node may be counted. Thrust that a later manoeuvre ends looks like a burn, so it waits
// for that one too, for as long as the arc keeps the node.
func (a *Arc) sized(i int) bool {
	for later := i + 1; later < len(a.nodes) && len(a.nodes)-i < bridgeNodes; later++ {
		if bridged(a.nodes[i]) && bridged(a.nodes[later]) && !a.settled(later) {
			return false
		}
	}
	return a.settled(i)
}

// switched gives the place in the state of the parameter that a manoeuvre switches, or −1.
func (e *Estimate) switched() int {
	i := slices.IndexFunc(e.Parameters, func(p parameter.Parameter) bool { return p.Process.Switched })
	if i < 0 {
		return i
	}
	return firstParameter + i
}

// count adds a node's leg to the open manoeuvre, and tells whether that has ended with it.
func (g *logbook) count(m *Model, s *smoother, i int) (ended bool) {
	n, after := &s.arc.nodes[i], s.smoothed(i+1)
	var thrust float64
	if at := after.switched(); at >= 0 && math.Abs(after.Mean[at]) > max(
		tuning.ThrustSigmas*after.sigma(at), tuning.ThrustShare*math.Abs(g.thrust), tuning.LeastReportedThrust) {
		thrust = after.Mean[at]
	}
	if thrust == 0 && !g.open.Thrust {
		burn := m.findBurn(s, i, new(after.coasting()))
		g.open.Start, g.open.End = cmp.Or(g.open.Start, burn.Start), burn.End
		g.open.Change = g.open.Change.Add(burn.Change)
		return !bridged(s.arc.nodes[i+1])
	}
	// Thrust changes the period at a known rate, so the change over the leg tells for how much of it the engine ran.
	before := s.smoothed(i)
	offset := n.leg.offsetAtEnd(&before.Mean)
	unexplained := after.Mean[motion] - n.leg.to[motion] - offset[motion]
	change := before.Mean[after.switched()]*n.leg.span - unexplained*semiMajorAxis(after.Mean[motion])/3
	running := func(thrust float64) float64 { return min(max(change/thrust, 0), n.leg.span) }
	if g.open.Start == 0 {
		g.open.Start = n.epoch().Add(-seconds(running(thrust)))
	}
	if g.open.End = n.epoch(); thrust == 0 {
		g.open.End = n.epoch().Add(seconds(running(g.thrust) - n.leg.span))
	}
	g.open.Thrust, g.open.Change.Y, g.thrust = true, g.open.Change.Y+change, thrust
	return thrust == 0
}

// switchOff takes the thrust to be zero from now on, where it may be. Otherwise it would stay confused with the drag.
// The arc keeps no nodes from before.
func (a *Arc) switchOff() {
	e, at := &a.Estimate, a.Estimate.switched()
	if at < 0 || e.idle(at-firstParameter) || math.Abs(e.Mean[at]) > 2*tuning.ThrustSigmas*e.sigma(at) {
		return
	}
	*e = e.coasting()
	a.prior, a.nodes, a.diffuse, a.tail = *e, nil, false, false
	a.prior.considered = slices.DeleteFunc(slices.Clone(e.considered), func(c considered) bool { return c.station == "" })
}

// coasting gives the estimate on condition that the thrust is zero.
func (e *Estimate) coasting() Estimate {
	at := e.switched()
	if at < 0 || e.idle(at-firstParameter) {
		return *e
	}
	// With the thrust first in the triangle, its row is all that the rest have in common with it.
	swapped := Matrix{size: e.size()}
	swap := func(v Vector) Vector { v[0], v[at] = v[at], v[0]; return v }
	for _, row := range e.Root.rows() {
		swapped.addRow(swap(row))
	}
	common := swap(swapped.row[0])
	given := *e
	given.Mean, given.Root = e.Mean.plus(-e.Mean[at]/common[at], &common), Matrix{size: e.size()}
	for _, row := range swapped.rows()[1:] {
		given.Root.addRow(swap(row))
	}
	var idle Vector
	idle[at] = e.Parameters[at-firstParameter].Sigma
	given.Root.addRow(idle)
	given.considered = slices.Clone(e.considered)
	for i := range given.considered {
		for k := range given.considered[i].shifts {
			shift := &given.considered[i].shifts[k]
			*shift = shift.plus(-shift[at]/common[at], &common)
		}
	}
	return given
}
