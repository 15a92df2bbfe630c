// Package orbit holds the state of an Earth satellite and its two-body geometry.
package orbit

import (
	"orbpipe/ops/internal/astro/vec"
	"orbpipe/pipe"
)

// The Earth's constants in EGM2008.
const (
	Mu          = 398600.4415 // km³/s²
	EarthRadius = 6378.1363   // km
)

// State is a position (km) and velocity (km/s) in GCRF at an instant.
type State struct {
	Epoch              pipe.Time
	Position, Velocity vec.V3
}
