package force

import (
	"math"

	"orbpipe/ops/internal/astro/vec"
)

// Oblate is the gravity of a point mass with J2: all but a hundred-thousandth of the force, at a hundredth of the cost.
type Oblate struct {
	mu    float64
	bulge float64 // 3/2 J2 R², km²
	pole  vec.V3
}

// Oblate gives the field's two leading terms, about a pole given as a unit vector in the frame of the positions.
func (f *Field) Oblate(pole vec.V3) Oblate {
	return Oblate{mu: f.mu, bulge: 1.5 * f.j2 * f.radius * f.radius, pole: pole}
}

// Acceleration gives km/s² at a position.
func (o *Oblate) Acceleration(position vec.V3) vec.V3 {
	squared := position.Dot(position)
	inverse := 1 / squared
	central, z, k := -o.mu*inverse*inverse*math.Sqrt(squared), position.Dot(o.pole), o.bulge*inverse
	return position.Scale(central*(1+k*(1-5*z*z*inverse))).AddScaled(2*central*k*z, o.pole)
}

// gradient gives the derivative of Acceleration by position, in 1/s².
func (o *Oblate) gradient(position vec.V3) vec.M3 {
	inverse := 1 / position.Norm()
	unit := position.Scale(inverse)
	central, sine, k := -o.mu*inverse*inverse*inverse, unit.Dot(o.pole), o.bulge*inverse*inverse
	diagonal, mixed := central*(1+k*(1-5*sine*sine)), -10*central*k*sine
	byUnit := unit.Scale(central*(k*(35*sine*sine-5)-3)).AddScaled(mixed, o.pole)
	byPole := unit.Scale(mixed).AddScaled(2*central*k, o.pole)
	g := vec.M3{X: vec.V3{X: diagonal}, Y: vec.V3{Y: diagonal}, Z: vec.V3{Z: diagonal}}
	return addOuter(addOuter(g, unit, byUnit), o.pole, byPole)
}
