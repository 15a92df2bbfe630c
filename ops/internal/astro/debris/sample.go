package debris

import (
	"iter"
	"math"
	"math/rand/v2"

	"orbpipe/ops/internal/astro/orbit"
	"orbpipe/pipe"
)

// Sample stands for several objects of a statistical population.
type Sample struct {
	Weight     float64 // how many, on average
	Size       float64 // m
	AreaToMass float64 // m²/kg
	// Elements are without their TrueAnomaly.
	Elements    orbit.Keplerian
	MeanAnomaly float64 // radians
}

// Bodies draws the sample's objects. The fraction of its weight is the chance of one more. The first stands where the
// sample does, and the others anywhere on its orbit, evenly in time.
func (s Sample) Bodies(epoch pipe.Time, random *rand.Rand) iter.Seq[Body] {
	return func(yield func(Body) bool) {
		elements, mean := s.Elements, s.MeanAnomaly
		for range int(s.Weight + random.Float64()) {
			elements.TrueAnomaly = orbit.TrueAnomaly(mean, elements.Eccentricity)
			if !yield(Body{State: elements.State(epoch), Size: s.Size, Drag: dragCoefficient * s.AreaToMass}) {
				return
			}
			mean = 2 * math.Pi * random.Float64()
		}
	}
}
