package screen

import (
	"math"
	"math/bits"
	"slices"

	"orbpipe/ops/internal/astro/vec"
)

// sieve finds the pairs of arcs that may come near each other in one step. Two such arcs share a cell of space and a
// range of distances from the Earth's centre. So each cell lists its arcs by their least distance, and only those whose
// ranges overlap are compared. Orbits are thin shells, which leaves few.
type sieve struct {
	// The cells repeat every 2^sideBits along each axis. Arcs that share one only by that are told apart by the tests.
	sideBits, shellShift uint
	cellsPerKm           float64

	items, sorted []item
	shells, cells []int32 // counts, and then offsets
	visits        []visit
	members       []int32 // positions in sorted, cell after cell
	crowd         crowd
	pairs         []Pair
}

// item is what the sieve needs of an arc. Single precision halves the memory that it goes through.
type item struct {
	from, to [3]float32
	// margin is the arc's slack, half the volume's reach and the rounding. The radii and the cells include it.
	margin, lowest, highest float32
	object                  int32
	corner, extent          [3]uint8 // in cells
	primary                 bool
}

// visit puts a position in sorted into a cell.
type visit struct{ cell, member int32 }

// reset readies the sieve for a step. Its tables are as large as the count of objects repays.
func (s *sieve) reset(objects int, reach float64) {
	size := uint(bits.Len(uint(objects)))
	s.sideBits, s.shellShift = min(size/3, 5), 26-min(size, 15)
	s.cellsPerKm = 1 / (1000 + reach)
	s.items, s.pairs = s.items[:0], s.pairs[:0]
	s.shells = resized(s.shells, 1<<(26-s.shellShift)+1)
	s.cells = resized(s.cells, 1<<(3*s.sideBits)+1)
	clear(s.shells)
	clear(s.cells)
}

func resized[T any](s []T, length int) []T { return slices.Grow(s, max(length-len(s), 0))[:length] }

func single(v vec.V3) [3]float32 { return [3]float32{float32(v.X), float32(v.Y), float32(v.Z)} }

// add takes an object's arc, which is to be tested as if it were wider by a margin.
func (s *sieve) add(object int, primary bool, a *arc, margin float64) {
	const rounding = 1e-6
	lowest, highest := a.radii()
	margin += a.slack + rounding*highest
	s.items = append(s.items, item{})
	it, c := &s.items[len(s.items)-1], &a.cubic
	it.from, it.to, it.object, it.primary = single(c[0]), single(c[3]), int32(object), primary
	it.margin, it.lowest, it.highest = float32(margin), float32(lowest-margin), float32(highest+margin)
	it.corner[0], it.extent[0] = s.cover(c[0].X, c[1].X, c[2].X, c[3].X, margin)
	it.corner[1], it.extent[1] = s.cover(c[0].Y, c[1].Y, c[2].Y, c[3].Y, margin)
	it.corner[2], it.extent[2] = s.cover(c[0].Z, c[1].Z, c[2].Z, c[3].Z, margin)
	shell, _ := s.shellOf(it.lowest)
	s.shells[shell+1]++
}

// cover gives the first cell and the count of cells that hold four coordinates and their margin.
func (s *sieve) cover(a, b, c, d, margin float64) (first, count uint8) {
	low := int64(math.Floor((min(a, b, c, d) - margin) * s.cellsPerKm))
	high := int64(math.Floor((max(a, b, c, d) + margin) * s.cellsPerKm))
	return uint8(low), uint8(min(high-low+1, 1<<s.sideBits))
}

// shellOf rounds a radius down by dropping bits, and gives its rank too. Shells lie from 2¹² to 2²⁰ km; the first and
// the last take in all that is beyond.
func (s *sieve) shellOf(radius float32) (rank uint32, bottom float32) {
	const innermost, octaves = (127 + 12) << 23, 8 << 23
	if radius < 1<<12 {
		return 0, 0
	}
	if rank = min(math.Float32bits(radius)-innermost, octaves-1) >> s.shellShift; rank == 0 {
		return 0, 0
	}
	return rank, math.Float32frombits(innermost + rank<<s.shellShift)
}

// find gives each pair once, in order.
func (s *sieve) find() []Pair {
	s.sortByShell()
	s.fillCells()
	start := int32(0)
	for _, end := range s.cells[:len(s.cells)-1] {
		if end-start > 1 {
			s.sweep(s.members[start:end])
		}
		start = end
	}
	slices.SortFunc(s.pairs, comparePairs)
	return slices.Compact(s.pairs)
}

// accumulate turns counts into offsets.
func accumulate(counts []int32) (total int32) {
	for i, count := range counts {
		total += count
		counts[i] = total
	}
	return total
}

func (s *sieve) sortByShell() {
	s.sorted = resized(s.sorted, int(accumulate(s.shells)))
	for i := range s.items {
		shell, bottom := s.shellOf(s.items[i].lowest)
		it := &s.sorted[s.shells[shell]]
		*it = s.items[i]
		it.lowest = bottom
		s.shells[shell]++
	}
}

// fillCells lists the members of each cell, in the order of sorted. It leaves in cells where each list ends.
func (s *sieve) fillCells() {
	s.visits = s.visits[:0]
	for i := range s.sorted {
		s.addVisits(int32(i))
	}
	for _, v := range s.visits {
		s.cells[v.cell+1]++
	}
	s.members = resized(s.members, int(accumulate(s.cells)))
	for _, v := range s.visits {
		s.members[s.cells[v.cell]] = v.member
		s.cells[v.cell]++
	}
}

// addVisits lists the cells that an item covers.
func (s *sieve) addVisits(member int32) {
	it, shift := &s.sorted[member], s.sideBits&7
	place := func(axis int, offset uint8) int32 {
		return int32(it.corner[axis]+offset) & (1<<shift - 1) << (shift * uint(axis))
	}
	if (it.extent[0]-1)|(it.extent[1]-1)|(it.extent[2]-1) > 1 {
		for x := range it.extent[0] {
			for y := range it.extent[1] {
				for z := range it.extent[2] {
					s.visits = append(s.visits, visit{place(0, x) | place(1, y) | place(2, z), member})
				}
			}
		}
		return
	}
	// Nearly all cover one or two cells on each axis. Writing all eight, and keeping those that count, leaves no branch
	// for the processor to guess at.
	n, visits := len(s.visits), resized(s.visits, len(s.visits)+8)
	x, y, z := int(it.extent[0]-1), int(it.extent[1]-1), int(it.extent[2]-1)
	x0, x1, y0, y1, z0, z1 := place(0, 0), place(0, 1), place(1, 0), place(1, 1), place(2, 0), place(2, 1)
	put := func(cell int32, counts int) { visits[n], n = visit{cell, member}, n+counts }
	put(x0|y0|z0, 1)
	put(x1|y0|z0, x)
	put(x0|y1|z0, y)
	put(x1|y1|z0, x&y)
	put(x0|y0|z1, z)
	put(x1|y0|z1, x&z)
	put(x0|y1|z1, y&z)
	put(x1|y1|z1, x&y&z)
	s.visits = visits[:n]
}

// sweep compares each member of a cell with the later ones that start below its top.
func (s *sieve) sweep(members []int32) {
	s.crowd.fill(s.sorted, members)
	for i, j := s.crowd.next(0, 1); i < len(members); i, j = s.crowd.next(i, j+1) {
		if a, b := &s.sorted[members[i]], &s.sorted[members[j]]; a.primary || b.primary {
			s.pairs = append(s.pairs, Pair{int(a.object), int(b.object)}.sorted())
		}
	}
}
