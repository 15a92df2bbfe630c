package ephemeris

import (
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

// fit starts with the samples i and i+1, and takes in their neighbours one by one. It keeps the polynomial that the
// last of them changed least, and takes that change as the measure of its error.
func (t *Table) fit(i int) piece {
	a, b := &t.samples[i], &t.samples[i+1]
	p := piece{first: i, start: *a, seconds: b.Epoch.Sub(a.Epoch).Seconds()}
	if !t.joined(i) {
		p.fault = fmt.Errorf("the ephemeris has a gap from %s to %s", a.Epoch, b.Epoch)
		return p
	}
	p.newton, _ = p.through(p.newton, a)
	p.newton, _ = p.through(p.newton, b)
	least := math.Inf(1)
	for grown, low, high := p.newton, i, i+1; grown.count+2 <= mostTerms && (t.joined(low-1) || t.joined(high)); {
		earlier, later := grown, grown
		byEarlier, byLater := math.Inf(1), math.Inf(1)
		if t.joined(low - 1) {
			earlier, byEarlier = p.through(grown, &t.samples[low-1])
		}
		if t.joined(high) {
			later, byLater = p.through(grown, &t.samples[high+1])
		}
		// Samples are taken from both sides in turn, unless one side is far rougher, as it is beyond a burn.
		const rougher = 8
		if byLater > rougher*byEarlier || i-low <= high-i-1 && byEarlier <= rougher*byLater && t.joined(low-1) {
			later, byLater, low = earlier, byEarlier, low-1
		} else {
			high++
		}
		if grown = later; byLater < least {
			p.newton, least = grown, byLater
		}
	}
	if math.IsInf(least, 1) {
		least = p.lastTerm()
	}
	// Where a burn lies between the two, each sample changes the polynomial by only a part of its error.
	const margin = 4
	if p.error = margin * least; !(p.error <= worstError) {
		p.fault = fmt.Errorf("the ephemeris cannot be interpolated from %s to %s: its rows there are too few or disagree",
			a.Epoch, b.Epoch)
	}
	return p
}

// through gives a polynomial that also meets a sample, and by how much that moves the middle of the piece, in km.
func (p *piece) through(n newton, s *Sample) (_ newton, change float64) {
	x, reference := s.Epoch.Sub(p.start.Epoch).Seconds()/p.seconds, p.reference(s.Epoch)
	n.add(x, s.Position.Sub(reference.Position))
	change = n.lastTerm()
	if s.hasVelocity() {
		n.add(x, s.Velocity.Sub(reference.Velocity).Scale(p.seconds))
		change += n.lastTerm()
	}
	return n, change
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

// lastTerm gives the size of that term at ½.
func (n *newton) lastTerm() float64 {
	size := n.coefficients[n.count-1].Norm()
	for _, node := range n.nodes[:n.count-1] {
		size *= math.Abs(0.5 - node)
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
