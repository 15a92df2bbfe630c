package force

import (
	_ "embed"
	"encoding/binary"
	"fmt"
	"math"

	"orbpipe/ops/internal/astro/orbit"
	"orbpipe/ops/internal/astro/vec"
	"orbpipe/pipe"
)

const (
	// EmbeddedDegree is the highest degree of EGM2008 that needs no file.
	EmbeddedDegree = 120
	// MaxDegree is the highest degree of any field.
	MaxDegree = 360
	// ByHeight stands in place of a degree, for a field whose degree follows the height: see Model.DegreeAt.
	ByHeight = -1
	// LowOrbitDegree is the highest degree of such a field.
	LowOrbitDegree = 70
)

// Harmonic is a pair of fully normalised coefficients.
type Harmonic struct{ C, S float64 }

func harmonicIndex(degree, order int) int { return degree*(degree+1)/2 + order }

// Field is a gravity field in spherical harmonics, to the same degree and order. It is safe for
// concurrent use, so make it once and share it.
type Field struct {
	mu, radius    float64 // km³/s², km
	j2            float64
	permanentTide float64 // the part of the coefficient C₂₀ that a tide-free field would lack
	degree        int
	byHeight      bool
	series        *series
	variation     *variation // nil unless the coefficients vary in time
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
	f := &Field{mu: orbit.Mu, radius: orbit.EarthRadius, degree: highestDegree(degree), byHeight: degree == ByHeight}
	harmonics := make([]Harmonic, harmonicIndex(f.degree+1, 0))
	for i := range harmonics {
		harmonics[i] = embeddedHarmonic(i)
	}
	f.setHarmonics(harmonics)
	return f, nil
}

// highestDegree gives the highest degree that is used of a field that was asked for with a degree, or ByHeight.
func highestDegree(asked int) int {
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
// Degree n fades as (radius/distance)ⁿ, and those above it move an orbit by about half a kilometre a day times that.
// A field by height leaves out those that move it by less than the tolerance, or than 2 cm.
func (m *Model) DegreeAt(distance float64) float64 {
	const least, effect, finest, coarsest = 4, 0.5, 2e-5, 0.1 // a degree, and km
	f := m.Gravity
	if !f.byHeight || !(distance > f.radius) {
		return float64(f.degree)
	}
	fading := math.Log(effect / min(max(m.Tolerance, finest), coarsest))
	return min(float64(f.degree), least+fading/math.Log(distance/f.radius))
}

// Truncated gives the field up to a fixed degree, or the field itself if it has no higher one.
func (f *Field) Truncated(degree int) *Field {
	if degree >= f.degree {
		return f
	}
	lower := *f
	if lower.degree, lower.byHeight = degree, false; degree < 2 {
		lower.j2 = 0
	}
	return &lower
}

// harmonics gives the acceleration beyond that of a point mass, in km/s², at a time and an Earth-fixed position.
// The degree must not be above the field's.
func (f *Field) harmonics(t pipe.Time, position vec.V3, degree float64) vec.V3 {
	inverse := 1 / position.Norm()
	return f.seriesAt(t).gradient(position.Scale(inverse), f.radius*inverse, degree).Scale(f.mu * inverse * inverse)
}
