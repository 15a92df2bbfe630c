package sgp4

import (
	"orbpipe/ops/internal/astro/vec"
	"orbpipe/pipe"
)

// FourError is how far, in km, a position of AtFour may be from that of At.
const FourError = 1e-3

// lanes holds one quantity at four times.
type lanes [4]float64

// Four holds the states at four times.
type Four struct{ position, velocity [3]lanes }

// State gives the i-th.
func (f *Four) State(i int) (position, velocity vec.V3) {
	return vec.V3{X: f.position[0][i], Y: f.position[1][i], Z: f.position[2][i]},
		vec.V3{X: f.velocity[0][i], Y: f.velocity[1][i], Z: f.velocity[2][i]}
}

// AtFour is At for four times at once, by vector instructions. It gives false where At must be asked instead: in deep
// space, near the end of an orbit's life, and on a processor without those instructions.
func (p *Propagator) AtFour(times *[4]pipe.Time, states *Four) bool {
	var minutes lanes
	for i, t := range times {
		minutes[i] = p.minutesTo(t)
	}
	return p.deep == nil && p.nearEarthFour(&minutes, states)
}
