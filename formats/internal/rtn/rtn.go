// Package rtn moves covariances and vectors between the frame of a state and the axes of its orbit.
package rtn

import (
	"math"
	"strings"

	"gonum.org/v1/gonum/spatial/r3"

	"orbpipe/formats/internal/ccsds"
)

// Triangle is the lower half of a covariance, by rows.
type Triangle [21]float64

const earthSpin = 7.292115e-5 // rad/s

// InFrame gives the covariance of a state in the state's frame, or nil if it cannot be brought there from its own.
func (c *Triangle) InFrame(own, frame string, vector [6]float64) *Triangle {
	named, _ := ccsds.ParseFrame(own) // empty for a local orbital frame, such as RTN
	// GCRF and EME2000 differ by 0.02″, which is negligible in a covariance.
	celestial := func(name string) bool { return name == "GCRF" || name == "EME2000" }
	if own == "" || named == frame || celestial(named) && celestial(frame) {
		return c
	}
	if jacobian := localAxes(own, frame, vector); jacobian != nil {
		return c.transformed(jacobian)
	}
	return nil
}

// InRTN is the reverse of InFrame from RTN. It gives nil for a state that has no orbital plane.
func (c *Triangle) InRTN(frame string, vector [6]float64) *Triangle {
	jacobian := localAxes("RTN", frame, vector)
	if jacobian == nil {
		return nil
	}
	var inverse [6][6]float64
	for i, row := range jacobian[:3] {
		for k := range 3 {
			inverse[k][i], inverse[k+3][i+3], inverse[k][i+3] = row[k], row[k], row[k+3]
		}
	}
	return c.transformed(&inverse)
}

// Resolve gives a vector along the R, T and N axes of a state, or NaNs if that has no orbital plane.
func Resolve(v r3.Vec, frame string, vector [6]float64) r3.Vec {
	axes := localAxes("RTN", frame, vector)
	if axes == nil {
		return r3.Scale(math.NaN(), v)
	}
	along := func(i int) float64 { return axes[i][0]*v.X + axes[i][1]*v.Y + axes[i][2]*v.Z }
	return r3.Vec{X: along(0), Y: along(1), Z: along(2)}
}

// Inertial gives a state's position, and its velocity in space, on the axes of its frame.
func Inertial(frame string, vector [6]float64) (position, velocity r3.Vec) {
	position = r3.Vec{X: vector[0], Y: vector[1], Z: vector[2]}
	return position, r3.Add(r3.Vec{X: vector[3], Y: vector[4], Z: vector[5]}, r3.Cross(spinOf(frame), position))
}

func spinOf(frame string) r3.Vec {
	if frame == "ITRF" {
		return r3.Vec{Z: earthSpin}
	}
	return r3.Vec{}
}

// localAxes gives the transposed Jacobian of a state with respect to its components in a local orbital frame, or nil.
func localAxes(own, frame string, vector [6]float64) *[6][6]float64 {
	position, velocity := Inertial(frame, vector)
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
	var jacobian [6][6]float64
	for i, axis := range [...]r3.Vec{first, r3.Cross(normal, first), normal} {
		drift := r3.Cross(axis, spinOf(frame))
		jacobian[i] = [6]float64{axis.X, axis.Y, axis.Z, drift.X, drift.Y, drift.Z}
		jacobian[i+3] = [6]float64{3: axis.X, 4: axis.Y, 5: axis.Z}
	}
	return &jacobian
}

// unit divides, where r3.Unit multiplies by a reciprocal, so that a vector along an axis gives exactly 1.
func unit(v r3.Vec) r3.Vec {
	length := r3.Norm(v)
	return r3.Vec{X: v.X / length, Y: v.Y / length, Z: v.Z / length}
}

func (c *Triangle) transformed(jacobian *[6][6]float64) *Triangle {
	at := func(i, j int) int { return max(i, j)*(max(i, j)+1)/2 + min(i, j) }
	var result Triangle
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
