package orbit

import (
	"math"

	"orbpipe/pipe"
)

// TwoBody propagates the state to t about a point-mass Earth, on any conic, by universal variables
// (Bate, Mueller and White, Fundamentals of Astrodynamics, chapter 4). A state that is not finite stays so.
func (s State) TwoBody(t pipe.Time) State {
	rootMu := math.Sqrt(Mu)
	r0, alpha := s.Position.Norm(), s.inverseAxis()
	sigma := s.Position.Dot(s.Velocity) / rootMu
	span := rootMu * t.Sub(s.Epoch).Seconds()
	if alpha > 0 {
		span = math.Remainder(span, 2*math.Pi/(alpha*math.Sqrt(alpha)))
	}
	chi := span / r0
	if alpha < 0 {
		// Far out on a hyperbola the anomaly grows only with the logarithm of time.
		chi = math.Asinh(chi*math.Sqrt(-alpha)) / math.Sqrt(-alpha)
	}
	var r, u1, u2 float64
	for range 50 {
		c2, c3 := stumpff(alpha * chi * chi)
		u3 := chi * chi * chi * c3
		u1, u2 = chi-alpha*u3, chi*chi*c2
		u0 := 1 - alpha*u2
		r = r0*u0 + sigma*u1 + u2
		// Laguerre's method solves Kepler's equation from any start (Conway, 1986). The residual's slope is r.
		residual, curvature := r0*u1+sigma*u2+u3-span, sigma*u0+(1-alpha*r0)*u1
		step := 5 * residual / (r + math.Sqrt(math.Abs(16*r*r-20*residual*curvature)))
		if math.Abs(step) <= 1e-14*math.Abs(chi) {
			break
		}
		chi -= step
	}
	return State{
		Epoch:    t,
		Position: s.Position.Scale(1-u2/r0).AddScaled((r0*u1+sigma*u2)/rootMu, s.Velocity),
		Velocity: s.Position.Scale(-rootMu*u1/(r*r0)).AddScaled(1-u2/r, s.Velocity),
	}
}

// stumpff gives the Stumpff functions (1−cos √z)/z and (√z−sin √z)/√z³, by series near z = 0 where those cancel.
func stumpff(z float64) (c2, c3 float64) {
	root := math.Sqrt(math.Abs(z))
	switch {
	case z > 0.25:
		sin, cos := math.Sincos(root)
		return (1 - cos) / z, (root - sin) / (z * root)
	case z < -0.25:
		return (1 - math.Cosh(root)) / z, (root - math.Sinh(root)) / (z * root)
	}
	c2 = 1.0/2 - z*(1.0/24-z*(1.0/720-z*(1.0/40320-z*(1.0/3628800-z*(1.0/479001600-z*(1.0/87178291200))))))
	c3 = 1.0/6 - z*(1.0/120-z*(1.0/5040-z*(1.0/362880-z*(1.0/39916800-z*(1.0/6227020800-z*(1.0/1307674368000))))))
	return c2, c3
}
