package collision

import (
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/integrate/quad"
	"gonum.org/v1/gonum/mathext"

	"orbpipe/ops/internal/astro/vec"
)

func near(got, want, tolerance float64) bool { return math.Abs(got-want) <= tolerance*want }

func logUniform(random *rand.Rand, low, high float64) float64 {
	return low * math.Pow(high/low, random.Float64())
}

// The twelve cases of Chan's Spacecraft Collision Probability (2008), with the values that Orekit's tests give for them.
func TestPlaneAgreesWithPublishedValues(t *testing.T) {
	for _, c := range []struct {
		plane        Plane
		radius, want float64
	}{
		{Plane{10, 0, 50, 25}, 5, 9.742e-3}, {Plane{0, 10, 50, 25}, 5, 9.181e-3},
		{Plane{10, 0, 75, 25}, 5, 6.571e-3}, {Plane{0, 10, 75, 25}, 5, 6.125e-3},
		{Plane{1e3, 0, 3e3, 1e3}, 10, 1.577e-5}, {Plane{0, 1e3, 3e3, 1e3}, 10, 1.011e-5},
		{Plane{1e4, 0, 3e3, 1e3}, 10, 6.443e-8}, {Plane{0, 1e4, 3e3, 1e3}, 10, 3.219e-27},
		{Plane{1e4, 0, 1e4, 1e3}, 10, 3.033e-6}, {Plane{0, 1e4, 1e4, 1e3}, 10, 9.656e-28},
		{Plane{5e3, 0, 3e3, 1e3}, 50, 1.039e-4}, {Plane{0, 5e3, 3e3, 1e3}, 50, 1.564e-9},
	} {
		if got := c.plane.Probability(c.radius); !near(got, c.want, 4e-4) {
			t.Errorf("%+v: got %g", c, got)
		}
	}
}

// A round Gaussian gives the non-central chi-square distribution, which is a Poisson mixture of gamma distributions.
func TestRoundPlaneIsNoncentralChiSquare(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for range 300 {
		radius := logUniform(random, 1e-6, 60)
		miss := max(radius+30*random.Float64()-8, 1e-3)
		var want float64
		for k, mean := 0.0, miss*miss/2; k < 2*mean+100; k++ {
			logFactorial, _ := math.Lgamma(k + 1)
			want += math.Exp(k*math.Log(mean)-mean-logFactorial) * mathext.GammaIncReg(k+1, radius*radius/2)
		}
		sin, cos := math.Sincos(7 * random.Float64())
		if got := (Plane{miss * cos, miss * sin, 1, 1}).Probability(radius); !near(got, want, 1e-8) {
			t.Errorf("miss %g, radius %g: got %g, want %g", miss, radius, got, want)
		}
	}
}

// bruteForce integrates the density itself over the unit disc, in polar coordinates, on panels of a few sigmas.
func bruteForce(p Plane) (sum float64) {
	const order = 12
	nodes, weights := make([]float64, order), make([]float64, order)
	quad.Legendre{}.FixedLocations(nodes, weights, 0, 1)
	panels := math.Ceil(3 / p.SigmaY)
	angles := 64 * panels
	for panel := range int(panels) {
		for i, node := range nodes {
			r := (float64(panel) + node) / panels
			for j := range int(angles) {
				sin, cos := math.Sincos(2 * math.Pi * float64(j) / angles)
				sum += weights[i] * r * math.Exp(-(square((r*cos-p.X)/p.SigmaX)+square((r*sin-p.Y)/p.SigmaY))/2)
			}
		}
	}
	return sum / (panels * angles * p.SigmaX * p.SigmaY)
}

func TestPlaneAgreesWithBruteForce(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 2))
	least, worst := 1.0, 0.0
	for range 200 {
		p := Plane{SigmaY: logUniform(random, 0.1, 1e5)}
		p.SigmaX = p.SigmaY * logUniform(random, 1, 1e5)
		far := logUniform(random, 0.1, 25)
		p.X, p.Y = (2*random.Float64()-1)*(1+far*p.SigmaX), (2*random.Float64()-1)*(1+far*p.SigmaY)
		got, want := p.Probability(1), bruteForce(p)
		if least, worst = min(least, want), max(worst, math.Abs(got/want-1)); !near(got, want, 1e-8) {
			t.Errorf("%+v: got %g, want %g", p, got, want)
		}
		if greatest := Greatest(p.Miss(), 1); got > greatest {
			t.Errorf("%+v gives %g, more than the greatest, %g", p, got, greatest)
		}
	}
	t.Logf("down to %.0e, the worst relative error is %.0e", least, worst)
}

// A Gaussian that is a line gives the share of one chord.
func TestThinPlaneGivesItsChord(t *testing.T) {
	for _, sigma := range []float64{1e-5, 1e-7, leastSigma} {
		want := (math.Erf((0.8-0.5)/2/math.Sqrt2) + math.Erf((0.8+0.5)/2/math.Sqrt2)) / 2
		if got := (Plane{0.5, 0.6, 2, sigma}).Probability(1); !near(got, want, 1e-6) {
			t.Errorf("sigma %g: got %g, want %g", sigma, got, want)
		}
	}
}

func TestSomeCovarianceGivesTheGreatest(t *testing.T) {
	for _, miss := range []float64{1.01, 2, 100, 1e5} {
		var best float64
		for sigma := miss / 10; sigma < 2*miss; sigma *= 1.01 {
			best = max(best, Plane{miss, 0, sigma, 1e-4}.Probability(1))
		}
		if got := Greatest(miss, 1); !near(got, best, 1e-4) {
			t.Errorf("miss %g: got %g, want %g", miss, got, best)
		}
	}
}

func TestMendingKeepsVariancesAndPositions(t *testing.T) {
	c := vec.M6{{4, 1, 0, 0, 0, 0}, {1, 9, 0, -5, 0, 0}, {2: 1}, {1: -5, 3: 1}, {4: 1}, {5: 1}}
	root, mended, err := Factor(&c)
	got := root.Covariance()
	if !mended || err != nil || !near(got[0][1], 1, 1e-12) || !near(got[3][3], 1, 1e-12) || got[1][3] < -3 {
		t.Errorf("got %v, %v, %v", got, mended, err)
	}
	c[0][1], c[1][0] = 8, 8
	if _, _, err := Factor(&c); err == nil {
		t.Error("a correlation of 1.33 between positions is not refused")
	}
}

func BenchmarkPlane(b *testing.B) {
	random := rand.New(rand.NewPCG(3, 3))
	var all [256]Encounter
	for i := range all {
		all[i] = drawEncounter(random, 0.1)
	}
	for i := 0; b.Loop(); i++ {
		all[i%len(all)].Plane().Probability(0.01)
	}
}
