package force

import (
	"math"
	"math/rand/v2"
	"testing"

	"orbpipe/ops/internal/astro/earth"
	"orbpipe/ops/internal/astro/orbit"
	"orbpipe/ops/internal/astro/vec"
	"orbpipe/pipe"
)

func v3(x, y, z float64) vec.V3 { return vec.V3{X: x, Y: y, Z: z} }

// published gives one pair of the embedded coefficients.
func published(degree, order int) Harmonic {
	return embeddedHarmonic(harmonicIndex(degree, order))
}

func TestEveryEmbeddedDegreeIsRead(t *testing.T) {
	for degree := range EmbeddedDegree + 1 {
		f := embedded(t, degree)
		if f.Degree() != degree || f.mu != orbit.Mu || f.radius != orbit.EarthRadius {
			t.Errorf("degree %d gave degree %d, μ %v and radius %v", degree, f.Degree(), f.mu, f.radius)
		}
	}
	if got, want := published(2, 2), (Harmonic{0.243938357328313e-05, -0.140027370385934e-05}); got != want {
		t.Errorf("degree 2, order 2 is %v, not %v", got, want)
	}
}

func embedded(t testing.TB, degree int) *Field {
	t.Helper()
	field, err := EGM2008(degree)
	if err != nil {
		t.Fatal(err)
	}
	return field
}

// at gives the harmonics' acceleration at an Earth-fixed position, to the degree of a model's default tolerance.
func (f *Field) at(position vec.V3) vec.V3 {
	return f.harmonics(0, position, (&Model{Gravity: f}).DegreeAt(position.Norm()))
}

// potential is the textbook sum over unnormalised Legendre functions, which shares nothing with Field.
func potential(at vec.V3) (sum float64) {
	r, longitude := at.Norm(), math.Atan2(at.Y, at.X)
	sin, cos := at.Z/r, math.Hypot(at.X, at.Y)/r
	sectoral := 1.0
	for m := 0; m <= LowOrbitDegree; m++ {
		before, p := 0.0, sectoral
		for n := m; n <= LowOrbitDegree; n++ {
			if h := published(n, m); n >= 2 {
				norm := math.Sqrt(float64((2*n+1)*min(m+1, 2)) * math.Gamma(float64(n-m+1)) / math.Gamma(float64(n+m+1)))
				s, c := math.Sincos(float64(m) * longitude)
				sum += math.Pow(orbit.EarthRadius/r, float64(n)) * norm * p * (h.C*c + h.S*s)
			}
			before, p = p, (float64(2*n+1)*sin*p-float64(n+m)*before)/float64(n+1-m)
		}
		sectoral *= float64(2*m+1) * cos
	}
	return orbit.Mu / r * sum
}

func TestHarmonicsAreTheGradientOfThePotential(t *testing.T) {
	field := embedded(t, LowOrbitDegree)
	for _, at := range []vec.V3{v3(6500, 0, 0), v3(-3000, 4000, 4300), v3(0, 0, 6500), v3(0, 0, -6600),
		v3(1e-9, 0, 6500), v3(20000, -30000, 100)} {
		slope := func(d vec.V3) float64 { return (potential(at.Add(d)) - potential(at.Sub(d))) / (2 * d.Norm()) }
		want := v3(slope(v3(0.05, 0, 0)), slope(v3(0, 0.05, 0)), slope(v3(0, 0, 0.05)))
		if got := field.at(at); !(got.Sub(want).Norm() < 1e-8*want.Norm()) {
			t.Errorf("at %v: got %v, want %v", at, got, want)
		}
	}
}

// The values are ERFA 2.0's epv00 and moon98.
func TestSunAndMoonMatchERFA(t *testing.T) {
	var sky Sky
	for _, c := range []struct {
		time      string
		sun, moon vec.V3
	}{
		{"1975-03-01T05:00:00Z", v3(139567431, -45769224, -19846192), v3(-332628.1, -131575.3, -79874.7)},
		{"1995-01-29T05:00:00Z", v3(92496993, -105230607, -45623675), v3(98112.7, -334724.3, -113451.3)},
		{"2013-11-22T05:00:00Z", v3(-74189640, -117233475, -50823016), v3(-141107.2, 361285.8, 118025.5)},
		{"2023-02-10T05:00:00Z", v3(114483267, -85484569, -37057290), v3(-389463.9, -69506.0, -13124.5)},
		{"2060-08-15T05:00:00Z", v3(-119899751, 84986555, 36833392), v3(364564.0, 34289.1, -501.1)},
	} {
		at, err := pipe.ISO.Parse([]byte(c.time))
		if err != nil {
			t.Fatal(err)
		}
		sun, moon := sky.At(at)
		if sunMiss, moonMiss := sun.Sub(c.sun).Norm(), moon.Sub(c.moon).Norm(); sunMiss > 25000 || moonMiss > 60 {
			t.Errorf("%s: the Sun is off by %.0f km, the Moon by %.0f km", c.time, sunMiss, moonMiss)
		}
	}
}

func TestShadowDarkensSteadilyBetweenItsEdges(t *testing.T) {
	at := Instant{Sun: v3(astronomicalUnit, 0, 0)}
	before := 0.0
	for y := 6100.0; y < 6700; y++ {
		position := v3(-42000, y, 0)
		penumbra, umbra := at.shadow(position)
		lit := at.sunlit(position)
		if lit < before || lit > before+0.004 || (lit == 0) != (umbra <= 0) || (lit == 1) != (penumbra >= 0) {
			t.Fatalf("%g km from the axis: %g lit after %g, edges %g and %g", y, lit, before, penumbra, umbra)
		}
		before = lit
	}
	if lit := at.sunlit(v3(-42000, 6380, 0)); math.Abs(lit-0.5) > 0.01 || before != 1 {
		t.Errorf("with the Sun's centre on the limb %g is lit, and %g outside", lit, before)
	}
}

func TestHarrisPriesterGivesItsTableAtBulgeAndOpposite(t *testing.T) {
	sun, bulge := v3(1e8, 0, 0), v3(math.Sqrt(3), 1, 0)
	for _, c := range []struct {
		height   float64
		position vec.V3
		want     float64
	}{
		{400, bulge, 7.492e-12}, {400, bulge.Scale(-1), 2.249e-12}, {410, bulge, math.Sqrt(7.492*5.684) * 1e-12},
		{400, v3(0, 0, 1), (2.249 + (7.492-2.249)/4) * 1e-12}, {100, bulge, 4.974e-7}, {1000, bulge, 1.81e-14},
		{1000.1, bulge, 0},
	} {
		if got, _ := (HarrisPriester{}).Density(Place{Height: c.height, Position: c.position,
			Sun: sun}); math.Abs(got-c.want) > 1e-12*c.want {
			t.Errorf("at %g km towards %v: got %g, want %g", c.height, c.position, got, c.want)
		}
	}
}

func TestHeightMatchesTheGeodeticOne(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	at := Instant{ToFixed: vec.M3{Z: v3(0, 0, 1)}}
	for range 200 {
		place := earth.Geodetic{Latitude: math.Pi * (random.Float64() - 0.5), Height: 2000 * random.Float64()}
		if got := at.Height(place.ITRF()); math.Abs(got-place.Height) > 2e-4 {
			t.Errorf("%v has height %g", place, got)
		}
	}
}
