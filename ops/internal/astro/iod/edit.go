package iod

import (
	"math"
	"slices"

	"orbpipe/ops/internal/astro/measure"
	"orbpipe/ops/internal/astro/numeric"
	"orbpipe/ops/internal/astro/tuning"
	"orbpipe/ops/internal/astro/vec"
)

// useWithin makes a first choice of points by their distance from the orbit.
func (s *system) useWithin(tolerance float64) {
	for i := range s.points {
		s.points[i].used = s.points[i].missSquared <= tolerance*tolerance
	}
}

// useExpected makes a first choice among new points, from the last solution's scatter and covariance.
func (s *system) useExpected() {
	s.move(vec.V6{})
	for i := range s.points {
		p := &s.points[i]
		p.used = false // which widens its gate
		p.used = s.inlier(p)
	}
}

// inlier tells whether a point is within the gate. For one outside the fit the gate includes the prediction's error.
func (s *system) inlier(p *point) bool {
	rows := s.rowsOf(p)
	for i := range rows {
		r := &rows[i]
		limit := tuning.OutlierGate * s.scatter[r.kind]
		if math.Abs(r.postfit) <= limit {
			continue
		}
		if p.used || !(r.postfit*r.postfit <= limit*limit*(1+s.covariance.Quadratic(&r.partials))) {
			return false
		}
	}
	return len(rows) > 0
}

// editWildPoints finds the wild points of a solved system, and solves it without them.
func (s *system) editWildPoints() {
	s.gateAndSolve()
	if len(s.points) > sampleSize || len(s.points) <= minDetections {
		return
	}
	// Wild points that pull the fit towards them hide within the gate, but leave the residuals too large.
	stats := s.statistics()
	tooLarge := slices.ContainsFunc(stats[:], func(t statistics) bool { return t.excess() > 1 })
	if tooLarge || 4*s.usedCount() <= 3*len(s.points) {
		s.trim()
		s.gateAndSolve()
	}
}

// gateAndSolve gates the points and solves again, in turn, until the choice of points no longer changes.
func (s *system) gateAndSolve() {
	const rounds = 8
	for range rounds {
		s.measureScatter()
		var changed []int
		for i := range s.points {
			if p := &s.points[i]; s.inlier(p) != p.used {
				changed = append(changed, i)
			}
		}
		if len(changed) == 0 {
			return
		}
		s.toggle(changed)
		if s.usedCount() < minDetections || !s.solve() {
			s.toggle(changed)
			return
		}
	}
}

func (s *system) toggle(indices []int) {
	for _, i := range indices {
		s.points[i].used = !s.points[i].used
	}
}

// measureScatter takes each kind's robust sigma from the median size of its used residuals.
func (s *system) measureScatter() {
	// medianSize is the median of a normal deviate's size. A median near it is not worth a sort.
	const medianSize, ordinary = 0.6745, 0.8
	var balance [measure.MaxKinds]int
	for _, r := range s.usedRows {
		balance[r.kind]--
		if math.Abs(r.postfit) > ordinary {
			balance[r.kind] += 2
		}
	}
	for kind := range s.station.Kinds() {
		s.scatter[kind] = 1
		if balance[kind] <= 0 {
			continue
		}
		s.scratch = s.scratch[:0]
		for _, r := range s.usedRows {
			if r.kind == kind {
				s.scratch = append(s.scratch, math.Abs(r.postfit))
			}
		}
		s.scatter[kind] = numeric.Median(s.scratch) / medianSize
	}
}

// choice has a bit for each used point of a sample.
type choice uint64

func (s *system) choice() (c choice) {
	for i := range s.points {
		if s.points[i].used {
			c |= 1 << i
		}
	}
	return c
}

func (s *system) solveWith(c choice) bool {
	for i := range s.points {
		s.points[i].used = c>>i&1 == 1
	}
	return s.solve()
}

// trim fits the best two thirds of a sample, by least trimmed squares (Rousseeuw and Van Driessen, 2006).
// The searches begin without one stretch of the pass each, as wild points come in runs.
func (s *system) trim() {
	const searches, steps = 6, 2
	n := len(s.points)
	dropped := n / 3
	all := s.choice()
	best, least := all, math.Inf(1)
	starts := min(searches, n-dropped+1)
	for i := range starts {
		stretch := choice(1<<dropped-1) << (i * (n - dropped) / (starts - 1))
		c := all &^ stretch
		for step := 0; step < steps && s.solveWith(c); step++ {
			var cost float64
			c, cost = s.bestFitting(n - dropped)
			if cost < least {
				best, least = c, cost
			}
		}
	}
	if !s.solveWith(best) {
		s.solveWith(all)
	}
}

// bestFitting gives the points with the smallest residuals, and the sum of their mean squares.
func (s *system) bestFitting(count int) (c choice, sum float64) {
	var costs [sampleSize]float64
	for i := range s.points {
		rows := s.rowsOf(&s.points[i])
		for j := range rows {
			costs[i] += rows[j].postfit * rows[j].postfit / float64(len(rows))
		}
		if len(rows) == 0 || math.IsNaN(costs[i]) {
			costs[i] = math.Inf(1)
		}
	}
	sorted := costs
	slices.Sort(sorted[:len(s.points)])
	for i, cost := range costs[:len(s.points)] {
		if cost <= sorted[count-1] {
			c, sum = c|1<<i, sum+cost
		}
	}
	return c, sum
}
