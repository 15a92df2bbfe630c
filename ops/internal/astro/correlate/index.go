package correlate

import (
	"math"
	"math/bits"
	"slices"

	"orbpipe/ops/internal/astro/vec"
	"orbpipe/pipe"
)

// index finds orbits by the pole of their plane at one instant. Poles lie in a grid of cubes, with a coarser grid for
// each size of uncertainty, so that a search looks into few cubes even if some poles are very uncertain.
type index struct {
	instant pipe.Time
	grids   [gridCount]map[cube][]entry
	planes  map[int64]plane
}

type entry struct {
	key   int64
	known pipe.Time // the epoch of the orbit
	plane
}

type cube [3]int16

// Each grid's cubes are four times as wide as the last's. Poles are unit vectors, so a width is about an angle in rad.
const gridCount, finestCube = 4, 0.04

func newIndex(instant pipe.Time, size int) *index {
	x := &index{instant: instant, planes: make(map[int64]plane, size)}
	for i := range x.grids {
		x.grids[i] = map[cube][]entry{}
	}
	return x
}

func cubeSize(grid int) float64 { return finestCube * float64(int(1)<<(2*grid)) }

func (p *plane) cube(grid int, shift float64) cube {
	along := func(x float64) int16 { return int16(math.Floor(max(-1, min(1, x+shift)) / cubeSize(grid))) }
	return cube{along(p.pole.X), along(p.pole.Y), along(p.pole.Z)}
}

// home gives the finest grid whose cubes are twice the plane's radius, and its cube there.
func (p *plane) home() (grid int, at cube) {
	for grid < gridCount-1 && !(p.radius <= cubeSize(grid)/2) {
		grid++
	}
	return grid, p.cube(grid, 0)
}

// put adds or moves an entry. A nil plane removes it.
func (x *index) put(key int64, s *precession) {
	if old, ok := x.planes[key]; ok {
		grid, at := old.home()
		x.grids[grid][at] = slices.DeleteFunc(x.grids[grid][at], func(e entry) bool { return e.key == key })
		delete(x.planes, key)
	}
	if s != nil {
		p := s.planeAt(x.instant)
		grid, at := p.home()
		x.grids[grid][at], x.planes[key] = append(x.grids[grid][at], entry{key, s.from, p}), p
	}
}

// near gives, in order, the keys of the entries whose plane may be that of s.
func (x *index) near(s *meanOrbit) []int64 { return x.nearSince(s, pipe.NoTime) }

// nearSince leaves out the orbits whose epoch is before a time.
func (x *index) nearSince(s *meanOrbit, earliest pipe.Time) (keys []int64) {
	p := s.planeAt(x.instant)
	for grid, cubes := range x.grids {
		if len(cubes) == 0 {
			continue
		}
		reach := math.Hypot(p.radius, cubeSize(grid)/2)
		if grid == gridCount-1 {
			reach = 2
		}
		low, high := p.cube(grid, -reach), p.cube(grid, reach)
		for i := low[0]; i <= high[0]; i++ {
			for j := low[1]; j <= high[1]; j++ {
				for k := low[2]; k <= high[2]; k++ {
					keys = p.appendOverlapping(keys, cubes[cube{i, j, k}], earliest)
				}
			}
		}
	}
	return inOrder(keys)
}

// inOrder sorts distinct keys in place. Those of a crowd are many and close together, and a bitmap sorts them faster.
func inOrder(keys []int64) []int64 {
	const few = 64
	if len(keys) > few {
		if first, last := slices.Min(keys), slices.Max(keys); (last-first)/64 < 8*int64(len(keys)) {
			words := make([]uint64, (last-first)/64+1)
			for _, key := range keys {
				words[(key-first)/64] |= 1 << ((key - first) % 64)
			}
			keys = keys[:0]
			for i, word := range words {
				for ; word != 0; word &= word - 1 {
					keys = append(keys, first+int64(64*i+bits.TrailingZeros64(word)))
				}
			}
			return keys
		}
	}
	slices.Sort(keys)
	return keys
}

// through gives, in order, the keys of the entries whose plane may hold a tracklet's position within the index's slot.
func (x *index) through(t *Tracklet) (keys []int64) {
	direction, slack := t.position.Unit(), t.planeTolerance(slot/2)
	for grid, cubes := range x.grids {
		size := cubeSize(grid)
		for at, entries := range cubes {
			// A pole is within 0.87 widths of its cube's centre, and its radius is at most 0.5 except in the last grid.
			centre := vec.V3{X: float64(at[0]) + 0.5, Y: float64(at[1]) + 0.5, Z: float64(at[2]) + 0.5}.Scale(size)
			if grid < gridCount-1 && math.Abs(centre.Dot(direction)) > slack+1.4*size {
				continue
			}
			for i := range entries {
				if entries[i].holds(direction, slack) {
					keys = append(keys, entries[i].key)
				}
			}
		}
	}
	return inOrder(keys)
}

func (p *plane) appendOverlapping(keys []int64, entries []entry, earliest pipe.Time) []int64 {
	for i := range entries {
		if entries[i].known >= earliest && p.overlaps(&entries[i].plane) {
			keys = append(keys, entries[i].key)
		}
	}
	return keys
}
