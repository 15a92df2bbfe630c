package force

import (
	_ "embed"
	"encoding/binary"
	"fmt"
	"math"

	"orbpipe/ops/internal/astro/orbit"
	"orbpipe/ops/internal/astro/vec"
)

const (
	// EmbeddedDegree is the highest degree of EGM2008 that needs no file.
	EmbeddedDegree = 120
	// MaxDegree is the highest degree of any field.
	MaxDegree = 360
	// ByHeight, given in place of a degree, asks for a field whose degree follows the height: see Field.DegreeAt.
	ByHeight = -1
	// LowOrbitDegree is the highest degree of such a field.
	LowOrbitDegree = 70
)

// Harmonic is a pair of fully normalised coefficients.
type Harmonic struct{ C, S float64 }

func harmonicIndex(degree, order int) int { return degree*(degree+1)/2 + order }

// Field is a gravity field in spherical harmonics, to the same degree and order. It never changes, so
// make it once and share it.
type Field struct {
	mu, radius    float64 // km³/s², km
	j2            float64
	permanentTide float64 // the part of the coefficient C₂₀ that a tide-free field would lack
	degree        int
	byHeight      bool
	series        *series
}

// egm2008 holds C and S as little-endian float64, by degree and then order. The field is tide-free.
// Source: NGA's Earth Gravitational Model 2008 (Pavlis, Holmes, Kenyon and Factor), as ICGEM distributes it.
//
//go:embed egm2008.bin
var egm2008 []byte

func embeddedHarmonic(index int) Harmonic {
	number := func(i int) float64 { return math.Float64frombits(binary.LittleEndian.Uint64(egm2008[8*i:])) }
	return Harmonic{number(2 * index), number(2*index + 1)}
}

// EGM2008 gives the embedded field up to a degree, or ByHeight. Degrees 0 and 1 are a point mass.
func EGM2008(degree int) (*Field, error) {
	if degree < ByHeight || degree > EmbeddedDegree {
		return nil, fmt.Errorf("the embedded gravity field has degrees 0 to %d, not %d", EmbeddedDegree, degree)
	}
	f := &Field{mu: orbit.Mu, radius: orbit.EarthRadius, degree: HighestDegree(degree), byHeight: degree == ByHeight}
	harmonics := make([]Harmonic, harmonicIndex(f.degree+1, 0))
	for i := range harmonics {
		harmonics[i] = embeddedHarmonic(i)
	}
	f.setHarmonics(harmonics)
	return f, nil
}

// HighestDegree gives the highest degree that is used of a field that was asked for with a degree, or ByHeight.
func HighestDegree(asked int) int {
	if asked == ByHeight {
		return LowOrbitDegree
	}
	return asked
}

func (f *Field) setHarmonics(harmonics []Harmonic) {
	f.series = newSeries(f.degree, harmonics)
	if f.degree >= 2 {
		f.j2 = -math.Sqrt(5) * harmonics[harmonicIndex(2, 0)].C
	}
}

// Degree gives the field's highest degree.
func (f *Field) Degree() int { return f.degree }

// DegreeAt gives the degree that is used at a distance in km from the Earth's centre. A fraction means that the
// last degree counts in part, so that the force is a smooth function of position alone, whatever the orbit.
//
// Degree n fades as (radius/distance)ⁿ. A field by height drops the degrees that have faded by about the same factor.
func (f *Field) DegreeAt(distance float64) float64 {
	const least, fading = 4, 10
	if !f.byHeight || !(distance > f.radius) {
		return float64(f.degree)
	}
	return min(float64(f.degree), least+fading/math.Log(distance/f.radius))
}

// Truncated gives the field up to a degree, or the field itself if it has no higher one.
func (f *Field) Truncated(degree int) *Field {
	if degree >= f.degree {
		return f
	}
	lower := *f
	if lower.degree = degree; degree < 2 {
		lower.j2 = 0
	}
	return &lower
}

// harmonics gives the acceleration beyond that of a point mass, in km/s², at an Earth-fixed position.
// It stops at the highest degree, if not before.
func (f *Field) harmonics(position vec.V3, highest float64) vec.V3 {
	distance := position.Norm()
	inverse, degree := 1/distance, min(f.DegreeAt(distance), highest)
	return f.series.gradient(position.Scale(inverse), f.radius*inverse, degree).Scale(f.mu * inverse * inverse)
}
