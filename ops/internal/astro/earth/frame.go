package earth

import (
	"fmt"
	"strings"

	"orbpipe/ops/internal/astro/vec"
	"orbpipe/pipe"
)

// Frame is an Earth-centred reference frame. The zero value is GCRF.
type Frame uint8

// The frames.
const (
	GCRF    Frame = iota // the Geocentric Celestial Reference Frame, which is inertial
	EME2000              // mean equator and equinox of J2000
	TEME                 // true equator and mean equinox of date, which SGP4 uses
	ITRF                 // the International Terrestrial Reference Frame, which is fixed to the Earth
)

// String gives the frame's name as the `frame` column has it.
func (f Frame) String() string { return [...]string{"GCRF", "EME2000", "TEME", "ITRF"}[f] }

// ParseFrame reads a frame's name in any letter case. ITRF's realisations, centimetres apart, count as one.
func ParseFrame(name string) (Frame, error) {
	switch upper := strings.ToUpper(strings.TrimSpace(name)); {
	case upper == "GCRF" || upper == "GCRS" || upper == "ICRF":
		return GCRF, nil
	case upper == "EME2000" || upper == "J2000":
		return EME2000, nil
	case upper == "TEME":
		return TEME, nil
	case strings.TrimRight(upper, "0123456789-_ ") == "ITRF" || upper == "ITRS" || upper == "ECEF":
		return ITRF, nil
	}
	return GCRF, fmt.Errorf("unknown frame %q: expected GCRF, EME2000, TEME or ITRF", name)
}

// UnmarshalText lets a flag hold a Frame.
func (f *Frame) UnmarshalText(text []byte) (err error) {
	*f, err = ParseFrame(string(text))
	return err
}

// Transform takes states from one frame to another at one instant.
type Transform struct {
	rotation vec.M3
	spin     vec.V3 // the old frame's angular velocity relative to the new, in rad/s on the new frame's axes
}

// Transform gives the change from one frame to another at t.
// Only ITRF is treated as rotating: TEME's precession changes a velocity by under 0.1 mm/s in low orbit.
func (o *Orientation) Transform(from, to Frame, t pipe.Time) Transform {
	if from == to {
		return Transform{rotation: r3(0)}
	}
	a, b := o.toGCRF(from, t), o.toGCRF(to, t)
	return Transform{b.rotation.Transposed().Mul(a.rotation), b.rotation.ApplyTransposed(a.spin.Sub(b.spin))}
}

func (o *Orientation) toGCRF(from Frame, t pipe.Time) Transform {
	switch from {
	case EME2000:
		// The frame bias: IERS Conventions 2010, 5.21 and 5.33.
		const xi, eta, alpha = -0.0166170 * arcsecond, -0.0068192 * arcsecond, -0.01460 * arcsecond
		return Transform{rotation: r1(-eta).Mul(r2(xi)).Mul(r3(alpha)).Transposed()}
	case TEME:
		return Transform{rotation: o.TEMEToGCRF(t)}
	case ITRF:
		rotation, spin := o.Attitude(t)
		return Transform{rotation, spin}
	default:
		return Transform{rotation: r3(0)}
	}
}

// State gives a position (km) and velocity (km/s) in the new frame.
func (x Transform) State(position, velocity vec.V3) (newPosition, newVelocity vec.V3) {
	newPosition = x.rotation.Apply(position)
	return newPosition, x.rotation.Apply(velocity).Add(x.spin.Cross(newPosition))
}

// Covariance gives a state's covariance in the new frame.
func (x Transform) Covariance(c vec.M6) vec.M6 {
	// Transforming each row and transposing, twice, gives J·C·Jᵀ.
	for range 2 {
		rows := c
		for i, row := range rows {
			p, v := x.State(row.Split())
			c[0][i], c[1][i], c[2][i], c[3][i], c[4][i], c[5][i] = p.X, p.Y, p.Z, v.X, v.Y, v.Z
		}
	}
	return c
}
