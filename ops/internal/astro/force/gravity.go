package force

import (
	_ "embed"
	"fmt"
	"math"
	"strings"

	"orbpipe/ops/internal/astro/vec"
)

const (
	// EmbeddedDegree is the highest degree of EGM96 that needs no file.
	EmbeddedDegree = 36
	// MaxDegree is the highest degree of any field.
	MaxDegree = 360
)

// Harmonic is a pair of fully normalised coefficients.
type Harmonic struct{ C, S float64 }

// Field is a gravity field in spherical harmonics, to the same degree and order. It never changes, so
// make it once and share it.
type Field struct {
	mu, radius   float64 // km³/s², km
	j2           float64
	degree       int
	diagonal     []float64  // by order m: the derived Legendre function of degree m over that of m−1
	terms        []term     // by order, then degree
	coefficients []Harmonic // by degree, then order
}

// term holds all that the sum needs of one degree n and order m, in the order in which it is read.
type term struct {
	c, s           float64 // the coefficients
	radialC        float64 // times n+1
	radialS        float64
	polarC, polarS float64 // those of order m−1, times the factor that makes this term's function their derivative
	last, second   float64 // the weights of degrees n and n−1 in the function of degree n+1
}

//go:embed egm96.gfc
var egm96 string

// EGM96 gives the embedded field up to a degree. Degrees 0 and 1 are a point mass.
func EGM96(degree int) (*Field, error) {
	if degree < 0 || degree > EmbeddedDegree {
		return nil, fmt.Errorf("the embedded gravity field has degrees 0 to %d, not %d", EmbeddedDegree, degree)
	}
	needed, _, _ := strings.Cut(egm96, fmt.Sprintf("gfc %2d ", degree+1))
	return ParseICGEM(needed, degree)
}

func harmonicIndex(degree, order int) int { return degree*(degree+1)/2 + order }

func newField(mu, radius float64, degree int, harmonics []Harmonic) *Field {
	f := &Field{mu: mu, radius: radius, degree: degree, coefficients: harmonics}
	f.terms = make([]term, 0, harmonicIndex(degree+1, 0))
	if degree >= 2 {
		f.j2 = -math.Sqrt(5) * harmonics[harmonicIndex(2, 0)].C
	}
	for order := 0; order <= degree; order++ {
		m, zonal := float64(order), 1.0
		if order == 1 {
			zonal = 2 // order 0 is normalised with half the weight of the others
		}
		f.diagonal = append(f.diagonal, 1)
		if order > 0 {
			f.diagonal[order] = math.Sqrt(zonal * (2*m + 1) / (2 * m))
		}
		for d := order; d <= degree; d++ {
			n := float64(d)
			t := term{last: math.Sqrt((2*n + 3) * (2*n + 1) / ((n + 1 - m) * (n + 1 + m)))}
			if d > order {
				t.second = math.Sqrt((2*n + 3) * (n + m) * (n - m) / ((2*n - 1) * (n + 1 - m) * (n + 1 + m)))
			}
			if d >= 2 {
				own := harmonics[harmonicIndex(d, order)]
				t.c, t.s, t.radialC, t.radialS = own.C, own.S, (n+1)*own.C, (n+1)*own.S
			}
			if d >= 2 && order > 0 {
				lower, factor := harmonics[harmonicIndex(d, order-1)], math.Sqrt((n-m+1)*(n+m)/zonal)
				t.polarC, t.polarS = factor*lower.C, factor*lower.S
			}
			f.terms = append(f.terms, t)
		}
	}
	return f
}

// Degree gives the field's highest degree.
func (f *Field) Degree() int { return f.degree }

// Truncated gives the field up to a degree, or the field itself if it has no higher one.
func (f *Field) Truncated(degree int) *Field {
	if degree >= f.degree {
		return f
	}
	return newField(f.mu, f.radius, degree, f.coefficients)
}

// harmonics gives the acceleration beyond that of a point mass, in km/s², at an Earth-fixed position.
// It follows Pines (AIAA Journal 11, 1973), whose direction cosines have no singularity at the poles.
func (f *Field) harmonics(position vec.V3) vec.V3 {
	inverse := 1 / position.Norm()
	unit, ratio := position.Scale(inverse), f.radius*inverse
	up, ratioSquared := unit.Z*ratio, ratio*ratio
	var sum vec.V3
	var radial, lowerRe, lowerIm float64
	re, im, sectoral := 1.0, 0.0, 1.0 // re + i·im is (unit.X + i·unit.Y) to the power of the order
	terms := f.terms
	for order, diagonal := range f.diagonal {
		sectoral *= diagonal
		column := terms[:f.degree+1-order]
		terms = terms[len(column):]
		var c, s, radialC, radialS, polarC, polarS, before float64
		legendre := sectoral
		for i := range column {
			t := &column[i]
			c += legendre * t.c
			s += legendre * t.s
			radialC += legendre * t.radialC
			radialS += legendre * t.radialS
			polarC += legendre * t.polarC
			polarS += legendre * t.polarS
			legendre, before = t.last*up*legendre-t.second*ratioSquared*before, legendre
		}
		sum.X += float64(order) * (c*lowerRe + s*lowerIm)
		sum.Y += float64(order) * (s*lowerRe - c*lowerIm)
		sum.Z += polarC*lowerRe + polarS*lowerIm
		radial += radialC*re + radialS*im
		lowerRe, lowerIm = re, im
		re, im = re*unit.X-im*unit.Y, re*unit.Y+im*unit.X
		sectoral *= ratio
	}
	return sum.AddScaled(-radial-sum.Dot(unit), unit).Scale(f.mu * inverse * inverse)
}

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
