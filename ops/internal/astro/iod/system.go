package iod

import (
	"math"

	"orbpipe/ops/internal/astro/measure"
	"orbpipe/ops/internal/astro/vec"
)

// row is one measurement, divided by its sigma.
type row struct {
	partials        vec.V6  // by the state at the epoch
	prefit, postfit float64 // the residual before and after the correction
	sigma           float64
	kind            measure.Kind
}

// point is one detection. It is used or left out as a whole.
type point struct {
	first, end    int     // its rows; it has none where the orbit does not reach its time
	missSquared   float64 // km²: the square of its distance from the orbit
	linearSquared float64 // km²: the square of how far the orbit may move while the rows hold
	used          bool
}

// system is the least-squares problem, linearised about one state.
type system struct {
	station        *measure.Station
	rows           []row
	points         []point
	referenceError float64 // km by which that state was taken to be off

	correction vec.V6
	covariance vec.M6
	normals    [measure.MaxKinds]vec.M6 // the normal matrix of each kind
	// scatter is each kind's robust spread in sigmas, but at least 1.
	scatter measure.Values

	scratch []float64
	runs    []offsetRun
}

func (s *system) rowsOf(p *point) []row { return s.rows[p.first:p.end] }

// usedRows yields each row of the used points, with the index of its point.
func (s *system) usedRows(yield func(int, *row) bool) {
	for i := range s.points {
		for j := s.points[i].first; s.points[i].used && j < s.points[i].end; j++ {
			if !yield(i, &s.rows[j]) {
				return
			}
		}
	}
}

func (s *system) usedCount() int {
	n := 0
	for i := range s.points {
		if s.points[i].used {
			n++
		}
	}
	return n
}

// linearWithin gives how far, in km, the orbit may move while every used row holds.
func (s *system) linearWithin() float64 {
	least := math.Inf(1)
	for i := range s.points {
		if p := &s.points[i]; p.used && p.linearSquared < least {
			least = p.linearSquared
		}
	}
	return math.Sqrt(least)
}

// solve fits the used points. Where they do not determine an orbit it fails, and changes nothing.
func (s *system) solve() bool {
	var normals [measure.MaxKinds]vec.M6
	var right vec.V6
	for _, r := range s.usedRows {
		normals[r.kind].AccumulateOuter(&r.partials)
		right.Accumulate(r.prefit, &r.partials)
	}
	var normal vec.M6
	for kind := range s.station.Kinds() {
		normal.Accumulate(1, &normals[kind])
	}
	covariance, ok := normal.InverseSymmetric()
	if !ok || !(right.Dot(&right) < math.MaxFloat64) {
		return false
	}
	s.normals, s.covariance = normals, covariance
	s.move(covariance.Apply(&right))
	return true
}

// move sets the correction, and the residuals that it leaves.
func (s *system) move(change vec.V6) {
	s.correction = change
	for i := range s.rows {
		r := &s.rows[i]
		r.postfit = r.prefit - r.partials.Dot(&change)
	}
}
