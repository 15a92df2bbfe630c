package sgp4

import (
	"math"

	"golang.org/x/sys/cpu"
)

// wide holds the constants of nearEarthAVX2, each in every lane.
type wide struct {
	half, one, threeHalves, quarter, seven, sixth lanes
	pi, perTurn                                   lanes
	sine, cosine                                  [8]lanes // Taylor's coefficients
	j3Shift, halfJ2, ke, toKm, toKmPerSecond      lanes
	// The limits keep clear of those at which At fails, so that rounding cannot give a state here that it withholds.
	leastEccentricity, lowEccentricity, highEccentricity, lowestRadius lanes
	largestAxis                                                        lanes // beyond it, FourError would not hold
	settled                                                            lanes // the square of Kepler's last step
}

var constants = func() *wide {
	all := func(x float64) lanes { return lanes{x, x, x, x} }
	w := &wide{
		half: all(0.5), one: all(1), threeHalves: all(1.5), quarter: all(0.25), seven: all(7), sixth: all(1.0 / 6),
		pi: all(math.Pi), perTurn: all(1 / twoPi), j3Shift: all(-0.5 * j3 / j2), halfJ2: all(0.5 * j2), ke: all(ke),
		toKm: all(earthRadius), toKmPerSecond: all(earthRadius / 60), leastEccentricity: all(1e-6),
		lowEccentricity: all(-0.00099), highEccentricity: all(0.5), lowestRadius: all(1.001), settled: all(1e-8),
		largestAxis: all(3),
	}
	term := 1.0
	for i := range w.sine {
		w.cosine[i], w.sine[i] = all(term), all(term/float64(2*i+1))
		term /= -float64((2*i + 1) * (2*i + 2))
	}
	return w
}()

func (p *Propagator) nearEarthFour(minutes *lanes, states *Four) bool {
	return cpu.X86.HasAVX2 && cpu.X86.HasFMA && nearEarthAVX2(p, constants, minutes, states, p.inclination.j3Latitude())
}

// nearEarthAVX2 follows meanAt and osculatingState. It gives false if any lane is beyond the limits.
//
//go:noescape
func nearEarthAVX2(p *Propagator, w *wide, minutes *lanes, states *Four, j3Latitude float64) bool
