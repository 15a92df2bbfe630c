package force

import (
	"errors"
	"fmt"
	"io/fs"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"testing"

	"orbpipe/ops/internal/astro/orbit"
)

func TestTheEmbeddedFieldIsThePublishedOne(t *testing.T) {
	text, err := os.ReadFile("../../../../../shared/data/earth/EGM2008_120.gfc")
	if errors.Is(err, fs.ErrNotExist) {
		t.Skip("ICGEM's file is absent")
	}
	field, err := ParseICGEM(string(text), EmbeddedDegree)
	if err != nil {
		t.Fatal(err)
	}
	if !slices.Equal(field.series.rows, embedded(t, EmbeddedDegree).series.rows) || field.permanentTide != 0 {
		t.Error("they differ")
	}
}

func TestVectorInstructionsGiveThePortableSum(t *testing.T) {
	random, whole := rand.New(rand.NewPCG(5, 6)), embedded(t, EmbeddedDegree).series
	draw := func() lanes { return lanes{random.Float64(), random.Float64(), random.Float64(), random.Float64()} }
	for degree := range EmbeddedDegree + 1 {
		ratio := 0.8 + 0.2*random.Float64()
		got := summation{
			powerRe: draw(), powerIm: draw(), lowerRe: draw(), lowerIm: draw(), lastWeight: random.Float64(),
			up: ratio * (random.Float64() - 0.5), ratioSquared: ratio * ratio, inverseRatio: 1 / ratio,
			order: draw(), beyond: float64(degree + 2), toPower: 0.3 + 0.4i, toLower: 0.5 - 0.2i,
		}
		want := got
		got.add(whole.rows, degree+1, whole.degree-degree)
		want.addPortably(whole.rows, degree+1, whole.degree-degree)
		a := slices.Concat(got.x[:], got.y[:], got.z[:], got.radial[:])
		b := slices.Concat(want.x[:], want.y[:], want.z[:], want.radial[:])
		if !slices.EqualFunc(a, b, func(a, b float64) bool { return math.Abs(a-b) < 1e-15 }) {
			t.Errorf("degree %d: got %v, want %v", degree, a, b)
		}
	}
}

func TestATruncatedFieldIsTheLowerOne(t *testing.T) {
	whole, at := embedded(t, 13), v3(-3000, 4000, 4300)
	for degree := range 14 {
		got, want := whole.Truncated(degree), embedded(t, degree)
		if got.at(at) != want.at(at) || got.j2 != want.j2 {
			t.Errorf("degree %d: got %v, want %v", degree, got.at(at), want.at(at))
		}
	}
}

func TestTheDegreeFollowsTheHeightWithoutAJump(t *testing.T) {
	field, full, up := embedded(t, ByHeight), embedded(t, LowOrbitDegree), v3(-3, 4, 4.3).Unit()
	if at := up.Scale(orbit.EarthRadius + 1000); field.at(at) != full.at(at) {
		t.Error("a low orbit lacks some degrees")
	}
	var before float64
	for distance := orbit.EarthRadius; distance < 1e5; distance *= 1.0001 {
		at := up.Scale(distance)
		missing := field.at(at).Sub(full.at(at)).Norm()
		if missing > 3e-12 || math.Abs(missing-before) > 5e-14 {
			t.Fatalf("at %g km, %g km/s² are left out, after %g", distance, missing, before)
		}
		before = missing
	}
	if degree := (&Model{Gravity: field}).DegreeAt(42164); degree < 8 || degree > 10 {
		t.Errorf("a geostationary orbit has degree %g", degree)
	}
}

func BenchmarkHarmonics(b *testing.B) {
	for _, degree := range []int{8, 20, 70} {
		b.Run(fmt.Sprint(degree), func(b *testing.B) {
			field := embedded(b, degree)
			for b.Loop() {
				field.at(v3(-3000, 4000, 4300))
			}
		})
	}
}
