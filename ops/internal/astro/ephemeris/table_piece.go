package ephemeris

import (
	"cmp"
	"fmt"
	"math"

	"orbpipe/ops/internal/astro/orbit"
	"orbpipe/ops/internal/astro/vec"
	"orbpipe/pipe"
)

// piece is the motion between two samples: the two-body orbit of the first, where that has a velocity, plus a
// polynomial through what the samples differ from it. Its variable runs from 0 to 1 between them.
type piece struct {
	first   int // the position of that sample
	start   Sample
	seconds float64
	newton
	error float64 // an estimate, in km
	fault error   // why there is no piece
}

// fit starts with the samples i and i+1, and takes in their neighbours one by one. It keeps the polynomial whose error
// seems least, which is the last unless the samples are noisy.
func (t *Table) fit(i int) piece {
	a, b := &t.samples[i], &t.samples[i+1]
	p := piece{first: i, start: *a, seconds: b.Epoch.Sub(a.Epoch).Seconds()}
	if !t.joined(i) {
		p.fault = fmt.Errorf("the ephemeris has a gap from %s to %s", a.Epoch, b.Epoch)
		return p
	}
	s := stencil{p.through(p.through(p.newton, a), b), i, i + 1}
	// Two samples alone cannot show a burn between them, so they are judged only if they have no neighbours.
	p.newton, p.error = s.newton, 2*s.atMiddle(s.count-1)
	for best := math.Inf(1); s.count+2 <= mostTerms && (t.joined(s.low-1) || t.joined(s.high)); {
		s = t.widen(&p, &s)
		if estimate := s.estimate(a.hasVelocity() && b.hasVelocity()); estimate < best {
			p.newton, p.error, best = s.newton, estimate, estimate
		}
	}
	if !(p.error <= worstError) {
		p.fault = fmt.Errorf("the ephemeris cannot be interpolated from %s to %s: its rows there are too few or disagree",
			a.Epoch, b.Epoch)
	}
	return p
}

// stencil is a polynomial through the samples from low to high.
type stencil struct {
	newton
	low, high int
}

// widen takes in one more sample. The two sides take turns, unless one is far rougher, as it is beyond a burn.
func (t *Table) widen(p *piece, s *stencil) stencil {
	const rougher = 8
	earlier := func() stencil { return stencil{p.through(s.newton, &t.samples[s.low-1]), s.low - 1, s.high} }
	later := func() stencil { return stencil{p.through(s.newton, &t.samples[s.high+1]), s.low, s.high + 1} }
	switch {
	case !t.joined(s.high):
		return earlier()
	case !t.joined(s.low - 1):
		return later()
	}
	due, other := later(), earlier()
	if s.low+s.high > 2*p.first {
		due, other = other, due
	}
	if due.atMiddle(due.count-1) > rougher*other.atMiddle(other.count-1) {
		return other
	}
	return due
}

// through gives a polynomial that also meets a sample.
func (p *piece) through(n newton, s *Sample) newton {
	x, reference := s.Epoch.Sub(p.start.Epoch).Seconds()/p.seconds, p.reference(s.Epoch)
	n.add(x, s.Position.Sub(reference.Position))
	if s.hasVelocity() {
		n.add(x, s.Velocity.Sub(reference.Velocity).Scale(p.seconds))
	}
	return n
}

func (p *piece) reference(t pipe.Time) orbit.State {
	if !p.start.hasVelocity() {
		return orbit.State{Epoch: t}
	}
	return p.start.TwoBody(t)
}

func (p *piece) at(t pipe.Time) orbit.State {
	s := p.reference(t)
	value, slope := p.evaluate(t.Sub(p.start.Epoch).Seconds() / p.seconds)
	s.Position, s.Velocity = s.Position.Add(value), s.Velocity.AddScaled(1/p.seconds, slope)
	return s
}

// mostTerms is enough for a millimetre from the 15-minute positions of a navigation satellite.
const mostTerms = 12

// newton is an interpolating polynomial in Newton's form.
type newton struct {
	count        int
	nodes        [mostTerms]float64
	coefficients [mostTerms]vec.V3
	differences  [mostTerms]vec.V3 // the divided differences that end with the last node, by their order
}

// add makes the polynomial take a value at x or, if that was also the last node, a slope.
func (n *newton) add(x float64, value vec.V3) {
	order := 0
	if n.count > 0 && n.nodes[n.count-1] == x {
		order = 1
	}
	for ; order < n.count; order++ {
		previous := n.differences[order]
		n.differences[order], value = value, value.Sub(previous).Scale(1/(x-n.nodes[n.count-1-order]))
	}
	n.nodes[n.count], n.coefficients[n.count], n.differences[n.count] = x, value, value
	n.count++
}

// atMiddle gives the size of a term at ½.
func (n *newton) atMiddle(term int) float64 {
	size := n.coefficients[term].Norm()
	for _, node := range n.nodes[:term] {
		size *= math.Abs(0.5 - node)
	}
	return size
}

// estimate judges the error from the last terms. They fall fast for a smooth motion. With a burn between 0 and 1 they
// fall so slowly that each is a small part of the error, and one of them may vanish by chance.
func (n *newton) estimate(withSlopes bool) float64 {
	const margin = 8
	last := n.count - 1
	size := margin * max(n.atMiddle(last), n.atMiddle(last-1), n.atMiddle(last-2))
	// Samples from one side of such a burn show it best by how far they would miss the position or slope beyond it.
	weight := 1.0
	if withSlopes {
		weight = 1.0 / 16 // a wrong slope moves the curve little
	}
	atStart, atEnd := 1.0, 1.0
	for term, node := range n.nodes[:n.count] {
		atStart, atEnd = atStart*cmp.Or(node, 1), atEnd*cmp.Or(1-node, 1)
		if term >= last-1 {
			size = max(size, weight*n.coefficients[term].Norm()*max(math.Abs(atStart), math.Abs(atEnd)))
		}
	}
	return size
}

func (n *newton) evaluate(x float64) (value, slope vec.V3) {
	for i := n.count - 1; i >= 0; i-- {
		slope = value.AddScaled(x-n.nodes[i], slope)
		value = n.coefficients[i].AddScaled(x-n.nodes[i], value)
	}
	return value, slope
}
