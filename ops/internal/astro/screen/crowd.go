package screen

import "math"

// chordSag bounds how far the difference of two cubics strays from its chord, as a share of its length at the farther
// end. Its acceleration is linear in time, and at each end is a difference of gravity. The last term is for rounding.
const chordSag = stepSeconds*stepSeconds/8*mostGradient + 1e-5

// The columns of a crowd.
const (
	fromX = iota
	fromY
	fromZ
	toX
	toY
	toZ
	margins
	lowests
	highests
	columns
)

// lanes is how many members vector instructions test at once.
const lanes = 8

// crowd holds the members of one cell by columns, for vector instructions. Each column ends in padding, whose lowest
// radius is infinite.
type crowd struct {
	cells         []float32
	count, stride int
}

func (c *crowd) fill(items []item, members []int32) {
	n := len(members) + lanes
	c.count, c.stride, c.cells = len(members), n, resized(c.cells, columns*n)
	cells := c.cells
	for i, member := range members {
		it := &items[member]
		cells[fromX*n+i], cells[fromY*n+i], cells[fromZ*n+i] = it.from[0], it.from[1], it.from[2]
		cells[toX*n+i], cells[toY*n+i], cells[toZ*n+i] = it.to[0], it.to[1], it.to[2]
		cells[margins*n+i], cells[lowests*n+i], cells[highests*n+i] = it.margin, it.lowest, it.highest
	}
	for i := len(members); i < n; i++ {
		cells[lowests*n+i] = float32(math.Inf(1))
	}
}

// nextPortably gives the first pair from (i, j) on whose radii overlap and whose chords come near. At the end, i is
// the count.
func (c *crowd) nextPortably(i, j int) (first, second int) {
	at := func(column, member int) float32 { return c.cells[column*c.stride+member] }
	for ; i < c.count; i, j = i+1, i+2 {
		for ; at(lowests, j) <= at(highests, i); j++ {
			x, y, z := at(fromX, j)-at(fromX, i), at(fromY, j)-at(fromY, i), at(fromZ, j)-at(fromZ, i)
			u, v, w := at(toX, j)-at(toX, i), at(toY, j)-at(toY, i), at(toZ, j)-at(toZ, i)
			farther := float32(math.Sqrt(float64(max(x*x+y*y+z*z, u*u+v*v+w*w))))
			limit := at(margins, i) + at(margins, j) + float32(chordSag)*farther
			u, v, w = x-u, y-v, z-w
			share := min(max((x*u+y*v+z*w)/(u*u+v*v+w*w+tiny), 0), 1)
			if x, y, z = x-share*u, y-share*v, z-share*w; x*x+y*y+z*z <= limit*limit {
				return i, j
			}
		}
	}
	return i, j
}

// tiny, in km², keeps a chord of no length from dividing by zero.
const tiny = 1e-12
