package chart

import (
	"cmp"
	"math"
	"slices"
)

type point struct{ x, y float64 }

const (
	maxPoints = 32 << 10
	// finestGrid is the number of cells across a series' extent. A finer grid would not change the picture.
	finestGrid = 2048
)

// decimator bounds the memory of a series. It keeps every point until there are maxPoints. From then on it keeps the
// first point in each cell of a grid, which it coarsens as needed. So an isolated point is never lost.
type decimator struct {
	kept  []point
	count int // of all the points added
	// The points with the least and greatest x and y.
	left, right, bottom, top point
	last                     point
	// Whether x has ever failed to rise, and to fall.
	notRising, notFalling bool

	cell  point              // a cell's width and height; along a size of 0, each distinct value is a cell
	taken map[point]struct{} // the occupied cells; nil until decimation starts
}

func (d *decimator) add(p point) {
	d.count++
	if d.count == 1 {
		d.left, d.right, d.bottom, d.top = p, p, p, p
	} else {
		d.extend(p)
	}
	d.last = p
	d.keep(p)
	if len(d.kept) > maxPoints {
		d.coarsen()
	}
}

func (d *decimator) extend(p point) {
	d.notRising, d.notFalling = d.notRising || p.x <= d.last.x, d.notFalling || p.x >= d.last.x
	if p.x < d.left.x {
		d.left = p
	} else if p.x > d.right.x {
		d.right = p
	}
	if p.y < d.bottom.y {
		d.bottom = p
	} else if p.y > d.top.y {
		d.top = p
	}
}

func (d *decimator) keep(p point) {
	if d.taken != nil {
		cell := point{cellOf(p.x, d.cell.x), cellOf(p.y, d.cell.y)}
		if _, taken := d.taken[cell]; taken {
			return
		}
		d.taken[cell] = struct{}{}
	}
	d.kept = append(d.kept, p)
}

func cellOf(value, size float64) float64 {
	if cell := math.Floor(value / size); size > 0 && !math.IsInf(cell, 0) {
		return cell
	}
	return value
}

// coarsen enlarges the cells until a quarter of the room for points is free.
func (d *decimator) coarsen() {
	if d.taken == nil {
		d.taken = map[point]struct{}{}
	}
	width, height := d.right.x-d.left.x, d.top.y-d.bottom.y
	d.cell = point{enlarged(d.cell.x, width), enlarged(d.cell.y, height)}
	for {
		all := d.kept
		d.kept = d.kept[:0]
		clear(d.taken)
		for _, p := range all {
			d.keep(p)
		}
		switch {
		case len(d.kept) <= maxPoints*3/4:
			return
		case width/d.cell.x > 2*height/d.cell.y: // panels are wider than they are high
			d.cell.x *= 2
		default:
			d.cell.y *= 2
		}
	}
}

// enlarged doubles a cell size until at most finestGrid cells span the extent. Doubling keeps old cells inside new
// ones.
func enlarged(size, extent float64) float64 {
	if size == 0 {
		return extent / finestGrid
	}
	for size*finestGrid < extent {
		size *= 2
	}
	return size
}

// monotonic tells whether x has only risen or only fallen.
func (d *decimator) monotonic() bool { return !d.notRising || !d.notFalling }

// all gives the points to draw, among which are the four extremes.
func (d *decimator) all() []point {
	if d.taken == nil {
		return d.kept
	}
	points := append(slices.Clone(d.kept), d.left, d.right, d.bottom, d.top)
	slices.SortStableFunc(points, func(a, b point) int { return cmp.Compare(a.x, b.x) })
	return points
}
