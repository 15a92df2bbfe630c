package chart

import (
	"cmp"
	"math"
	"slices"
)

type point struct{ x, y float64 }

const (
	mostPoints = 32 << 10
	// finestGrid is the number of cells across a series' extent beyond which no picture would differ.
	finestGrid = 2048
)

// sieve keeps every point until there are too many, and from then the first in each cell of a grid that
// coarsens as it must. So a lone point is never lost, whatever order the points come in.
type sieve struct {
	kept  []point
	count int
	// The points at the ends of the extent.
	left, right, bottom, top point
	last                     point
	// Whether x has ever failed to rise, and to fall.
	notRising, notFalling bool

	cell  point // its size; 0 tells all values apart
	taken map[point]struct{}
}

func (s *sieve) add(p point) {
	if s.count++; s.count == 1 {
		s.left, s.right, s.bottom, s.top = p, p, p, p
	} else {
		s.stretch(p)
	}
	s.last = p
	if s.keep(p); len(s.kept) > mostPoints {
		s.coarsen()
	}
}

func (s *sieve) stretch(p point) {
	s.notRising, s.notFalling = s.notRising || p.x <= s.last.x, s.notFalling || p.x >= s.last.x
	if p.x < s.left.x {
		s.left = p
	} else if p.x > s.right.x {
		s.right = p
	}
	if p.y < s.bottom.y {
		s.bottom = p
	} else if p.y > s.top.y {
		s.top = p
	}
}

func (s *sieve) keep(p point) {
	if s.taken != nil {
		cell := point{cellOf(p.x, s.cell.x), cellOf(p.y, s.cell.y)}
		if _, taken := s.taken[cell]; taken {
			return
		}
		s.taken[cell] = struct{}{}
	}
	s.kept = append(s.kept, p)
}

func cellOf(value, size float64) float64 {
	if cell := math.Floor(value / size); size > 0 && !math.IsInf(cell, 0) {
		return cell
	}
	return value
}

func (s *sieve) coarsen() {
	if s.taken == nil {
		s.taken = map[point]struct{}{}
	}
	width, height := s.right.x-s.left.x, s.top.y-s.bottom.y
	s.cell = point{enlarged(s.cell.x, width), enlarged(s.cell.y, height)}
	for {
		all := s.kept
		s.kept = s.kept[:0]
		clear(s.taken)
		for _, p := range all {
			s.keep(p)
		}
		switch {
		case len(s.kept) <= mostPoints*3/4:
			return
		case width/s.cell.x > 2*height/s.cell.y: // panels are wider than they are high
			s.cell.x *= 2
		default:
			s.cell.y *= 2
		}
	}
}

// enlarged doubles a cell's size, so that its edges stay where they were, until few enough span the extent.
func enlarged(size, extent float64) float64 {
	if size == 0 {
		return extent / finestGrid
	}
	for size*finestGrid < extent {
		size *= 2
	}
	return size
}

func (s *sieve) ordered() bool { return !s.notRising || !s.notFalling }

// all gives the points to draw, among which are the four extremes.
func (s *sieve) all() []point {
	if s.taken == nil {
		return s.kept
	}
	points := append(slices.Clone(s.kept), s.left, s.right, s.bottom, s.top)
	slices.SortStableFunc(points, func(a, b point) int { return cmp.Compare(a.x, b.x) })
	return points
}
