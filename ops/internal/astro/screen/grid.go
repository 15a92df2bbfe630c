package screen

import (
	"math"
	"time"

	"orbpipe/ops/internal/astro/orbit"
	"orbpipe/ops/internal/astro/sgp4"
	"orbpipe/ops/internal/astro/vec"
	"orbpipe/pipe"
)

// node is an object's state at a time of the grid.
type node struct{ position, velocity vec.V3 }

func nodeOf(s orbit.State) node { return node{s.Position, s.Velocity} }

func (n *node) missing() bool { return math.IsNaN(n.position.X) }

// chunk is how many objects one task carries through a window.
const chunk = 256

// grid holds every object's nodes over one window.
type grid struct {
	search *Search
	nodes  [][]node // by time, and then by object
	begun  bool
	// theories are those of the element sets, which give four nodes at once.
	theories []*sgp4.Propagator
}

func newGrid(s *Search, steps int) *grid {
	g := &grid{search: s, nodes: make([][]node, steps+1)}
	for i := range g.nodes {
		g.nodes[i] = make([]node, len(s.Objects))
	}
	for _, o := range s.Objects {
		g.theories = append(g.theories, o.theory())
	}
	return g
}

// advance fills in the nodes of some steps. After the first call, they must follow a whole window.
func (g *grid) advance(start pipe.Time, steps int) error {
	first, objects := 0, g.search.Objects
	if last := len(g.nodes) - 1; g.begun {
		first, g.nodes[0], g.nodes[last] = 1, g.nodes[last], g.nodes[0]
	}
	g.begun = true
	times, toGCRF := make([]pipe.Time, len(g.nodes)), make([]vec.M3, len(g.nodes))
	for k := range times {
		times[k] = start.Add(time.Duration(k) * step)
		toGCRF[k] = g.search.Earth.TEMEToGCRF(times[k])
	}
	return g.search.Parallel((len(objects)+chunk-1)/chunk, func(c int) {
		var four sgp4.Four
		for i := c * chunk; i < min((c+1)*chunk, len(objects)); i++ {
			theory := g.theories[i]
			for k := first; k <= steps; {
				if k%4 != 1 || theory == nil || !theory.AtFour((*[4]pipe.Time)(times[k:]), &four) {
					g.nodes[k][i] = g.sample(objects[i], times[k])
					k++
					continue
				}
				for lane := range 4 {
					position, velocity := four.State(lane)
					n := &g.nodes[k][i]
					n.position, n.velocity = toGCRF[k].Apply(position), toGCRF[k].Apply(velocity)
					k++
				}
			}
		}
	})
}

// sample needs no lock to read the ephemeris, as each object belongs to one task.
func (g *grid) sample(o *Object, t pipe.Time) node {
	s := g.search
	state, err := o.Ephemeris.At(t)
	if err == nil {
		return nodeOf(state)
	}
	// The first and the last node may lie outside the span, where an ephemeris need not reach.
	if inside := max(s.From, min(t, s.To)); o.Gap == nil {
		if _, err := o.Ephemeris.At(inside); err != nil {
			s.noteGap(o, inside, err)
		}
	}
	return node{position: vec.V3{X: math.NaN()}}
}
