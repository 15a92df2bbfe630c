package odm

import (
	"math"
	"strings"

	"gonum.org/v1/gonum/spatial/r3"

	"orbpipe/formats/internal/ccsds"
)

const earthSpin = 7.292115e-5 // rad/s

// inFrame gives the covariance of a state in the state's frame, or nil if it cannot be brought there from its own.
func (c *triangle) inFrame(own, frame string, vector [6]float64) *triangle {
	named, _ := ccsds.ParseFrame(own) // empty for a local orbital frame, such as RTN
	// GCRF and EME2000 differ by 0.02″, which is negligible in a covariance.
	celestial := func(name string) bool { return name == "GCRF" || name == "EME2000" }
	if own == "" || named == frame || celestial(named) && celestial(frame) {
		return c
	}
	var spin r3.Vec
	if frame == "ITRF" {
		spin.Z = earthSpin
	}
	position := r3.Vec{X: vector[0], Y: vector[1], Z: vector[2]}
	velocity := r3.Add(r3.Vec{X: vector[3], Y: vector[4], Z: vector[5]}, r3.Cross(spin, position))
	normal := unit(r3.Cross(position, velocity))
	var first r3.Vec
	switch strings.TrimSuffix(strings.ToUpper(own), "_INERTIAL") {
	case "RTN", "RSW", "RIC", "QSW":
		first = unit(position)
	case "TNW":
		first = unit(velocity)
	default:
		return nil
	}
	if math.IsNaN(r3.Norm(normal)) {
		return nil
	}
	// The orbit's axes are taken as frozen at the epoch: errors of velocity are inertial ones, resolved along them.
	var jacobian [6][6]float64 // the transposed Jacobian of the state with respect to the local components
	for i, axis := range [...]r3.Vec{first, r3.Cross(normal, first), normal} {
		drift := r3.Cross(axis, spin)
		jacobian[i] = [6]float64{axis.X, axis.Y, axis.Z, drift.X, drift.Y, drift.Z}
		jacobian[i+3] = [6]float64{3: axis.X, 4: axis.Y, 5: axis.Z}
	}
	return c.transformed(&jacobian)
}

// unit divides, where r3.Unit multiplies by a reciprocal, so that a vector along an axis gives exactly 1.
func unit(v r3.Vec) r3.Vec {
	length := r3.Norm(v)
	return r3.Vec{X: v.X / length, Y: v.Y / length, Z: v.Z / length}
}

func (c *triangle) transformed(jacobian *[6][6]float64) *triangle {
	at := func(i, j int) int { return max(i, j)*(max(i, j)+1)/2 + min(i, j) }
	var result triangle
	for i := range 6 {
		for j := range i + 1 {
			for k := range 6 {
				for l := range 6 {
					result[at(i, j)] += jacobian[k][i] * c[at(k, l)] * jacobian[l][j]
				}
			}
		}
	}
	return &result
}
