// Package screen finds every close approach among many objects.
//
// Time is cut into steps on a grid that does not depend on the span, so that spans screened apart find the same
// approaches as one run. Over a step each object keeps within a known distance of a cubic (arc.go). A sieve drops the
// pairs whose cubics stay apart (sieve.go), and the ephemerides themselves settle the rest (pair.go).
package screen

import (
	"cmp"
	"math"
	"runtime"
	"slices"
	"time"

	"orbpipe/ops/internal/astro/earth"
	"orbpipe/ops/internal/astro/estimate"
	"orbpipe/ops/internal/astro/orbit"
	"orbpipe/ops/internal/astro/vec"
	"orbpipe/pipe"
)

const (
	step        = 120 * time.Second
	stepSeconds = float64(step / time.Second)
)

// Window is how far the objects are carried at a time. An ephemeris is seldom asked to go back further than that.
// It has a step for each core, in fours, as SGP4 gives them.
func Window() time.Duration { return 4 * step * time.Duration(min((runtime.GOMAXPROCS(0)+3)/4, 4)) }

// Volume is the space about an object in which a closest approach counts. It is a sphere, or else a box.
type Volume struct {
	// Radius is the sphere's, in km.
	Radius float64
	// Box has the half-widths in km along the radial, along-track and cross-track axes.
	Box vec.V3
}

// reach is the distance of the volume's farthest point.
func (v Volume) reach() float64 { return max(v.Radius, v.Box.Norm()) }

func (v Volume) holds(centre orbit.State, point vec.V3) bool {
	offset := point.Sub(centre.Position)
	if v.Radius > 0 {
		return offset.Norm() <= v.Radius
	}
	offset = centre.RTN().Apply(offset)
	return math.Abs(offset.X) <= v.Box.X && math.Abs(offset.Y) <= v.Box.Y && math.Abs(offset.Z) <= v.Box.Z
}

// Pair names two objects by their positions in Search.Objects.
type Pair [2]int

func comparePairs(a, b Pair) int { return cmp.Or(cmp.Compare(a[0], b[0]), cmp.Compare(a[1], b[1])) }

func (p Pair) sorted() Pair { return Pair{min(p[0], p[1]), max(p[0], p[1])} }

// Approach is a least distance between two objects. The first is a primary, in whose volume the second then is.
type Approach struct {
	Time pipe.Time
	Pair Pair
	// Sides are in the order of Pair.
	Sides [2]Side
	// Docked says that the two have the very same motion, and so no closest instant. They get an approach at the start of
	// each UTC day.
	Docked bool
}

// Side is what one object's ephemeris says at an approach.
type Side struct {
	State      orbit.State
	Covariance *estimate.Covariance
	Doubt      error
}

// Search is one screening.
type Search struct {
	// An approach at From counts, and one at To does not.
	From, To pipe.Time
	Volume   Volume
	Objects  []*Object
	// Earth is the orientation with which the ephemerides of element sets were made.
	Earth *earth.Orientation
	// Parallel calls work with each number under count, perhaps several at once, and waits. Its error ends the search.
	Parallel func(count int, work func(i int)) error
}

// Run gives emit the approaches in order of time, some at a time, and fills in the objects' gaps. It returns the
// pairs that lie within the volume at both ends of the span and yet have no approach in it.
func (s *Search) Run(emit func([]Approach) error) (neighbours []Pair, err error) {
	workers := make([]worker, Window()/step)
	grid := newGrid(s, len(workers))
	lingering := map[Pair]bool{}
	// A step holds its end but not its start, so the first one starts before From.
	for start := stepBefore(s.From); start < s.To; start = start.Add(Window()) {
		count := min(len(workers), int((s.To.Sub(start)+step-1)/step))
		if err := grid.advance(start, count); err != nil {
			return nil, err
		}
		err := s.Parallel(count, func(i int) {
			workers[i].screen(s, start.Add(time.Duration(i)*step), grid.nodes[i], grid.nodes[i+1])
		})
		if err != nil {
			return nil, err
		}
		if err := emit(collect(workers[:count], lingering)); err != nil {
			return nil, err
		}
	}
	for p := range lingering {
		if s.pair(p).within(s.To) {
			neighbours = append(neighbours, p)
		}
	}
	slices.SortFunc(neighbours, comparePairs)
	return neighbours, nil
}

// stepBefore gives the last time of the grid that is earlier than t.
func stepBefore(t pipe.Time) pipe.Time {
	const length = pipe.Time(step)
	return t - 1 - ((t-1)%length+length)%length
}

// collect puts the workers' approaches in order, and keeps track of the pairs that have been near since From without one.
func collect(workers []worker, lingering map[Pair]bool) (found []Approach) {
	for i := range workers {
		for _, p := range workers[i].nearAtStart {
			lingering[p] = true
		}
		found = append(found, workers[i].found...)
	}
	for i := range found {
		delete(lingering, found[i].Pair.sorted())
	}
	slices.SortFunc(found, func(a, b Approach) int { return cmp.Or(cmp.Compare(a.Time, b.Time), comparePairs(a.Pair, b.Pair)) })
	return found
}
