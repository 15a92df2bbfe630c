package collision

import (
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/stat/distuv"

	"orbpipe/ops/internal/astro/vec"
)

// Tally is the outcome of a Monte Carlo trial.
type Tally struct{ Hits, Samples int }

// Probability gives the share of hits.
func (t Tally) Probability() float64 { return float64(t.Hits) / float64(t.Samples) }

// Interval gives Clopper and Pearson's 95% confidence interval.
func (t Tally) Interval() (low, high float64) {
	const tail = 0.025
	hits, misses := float64(t.Hits), float64(t.Samples-t.Hits)
	low, high = 0, 1
	if hits > 0 {
		low = distuv.Beta{Alpha: hits, Beta: misses + 1}.Quantile(tail)
	}
	if misses > 0 {
		high = distuv.Beta{Alpha: hits + 1, Beta: misses}.Quantile(1 - tail)
	}
	return low, high
}

// Sample draws pairs of orbits, and counts those that touch. It has Hall's model and span, and none of its
// approximations. It stops early once stopped says so. The tally is given with any doubt but ErrUnbound.
func (e *Encounter) Sample(samples int, seed uint64, stopped func() bool) (tally Tally, doubt error) {
	p, err := e.inElements()
	if err != nil {
		return tally, err
	}
	s, random := e.span(&p), rand.New(rand.NewPCG(seed, 0))
	already := 0
	for ; tally.Samples < samples && (tally.Samples%1024 != 1 || !stopped()); tally.Samples++ {
		var drawn path
		for i := range drawn {
			var z vec.V6
			for k := range z {
				z[k] = random.NormFloat64()
			}
			drawn[i] = p.bodies[i].drawn(&z, 0)
		}
		start := drawn.at(s.first)
		if start.distance <= p.radius {
			already++
		}
		if start.distance <= p.radius || drawn.touches(start, s, p.radius) {
			tally.Hits++
		}
	}
	switch {
	case p.vast():
		doubt = ErrVast
	case 50*already > tally.Hits:
		doubt = ErrEndless
	}
	return tally, doubt
}

// touches looks at each closest point of the span, given how the objects stand at its start.
func (p *path) touches(before gap, s span, radius float64) bool {
	for step := 1; step <= s.steps; step++ {
		now := p.at(s.time(step))
		least := now.distance
		if before.opening <= 0 && now.opening > 0 {
			b := bracket{s.time(step - 1), s.time(step), before.opening, now.opening}
			b.narrow(func(t float64) (float64, bool) {
				g := p.at(t)
				least = min(least, g.distance)
				toGo := math.Abs(g.opening) / g.speed
				return g.opening, least <= radius || toGo < 1e-3*radius || g.distance > 3*radius && toGo < 0.1*g.distance
			})
		}
		if least <= radius {
			return true
		}
		before = now
	}
	return false
}
