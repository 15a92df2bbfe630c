package calibrate

import (
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"orbpipe/ops/internal/astro/estimate"
	"orbpipe/ops/internal/astro/measure"
	"orbpipe/pipe"
)

func TestNoiseIsTheScatterWithinAndBetweenPasses(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, c := range []struct {
		count           int
		within, between float64
	}{{3, 2, 0}, {11, 2, 0}, {40, 3, 4}} {
		var passes []scatter
		for i := range 2000 {
			offset, slope, sigma := c.between*random.NormFloat64(), 5*random.NormFloat64(), c.within
			if i%50 == 0 {
				sigma *= 100 // a pass that went wrong
			}
			residuals := make([]estimate.Residual, c.count)
			for j := range residuals {
				value := offset + slope*(float64(j)-float64(c.count-1)/2) + sigma*random.NormFloat64()
				residuals[j] = estimate.Residual{Time: pipe.Time(j) * pipe.Time(time.Second), Value: value, Used: true}
			}
			passes = append(passes, scatters(0, residuals)...)
		}
		if got, want := noise(passes), math.Hypot(c.within, c.between); math.Abs(got/want-1) > 0.05 {
			t.Errorf("%+v: the noise is %.2f, not %.2f", c, got, want)
		}
		if got := noise(passes[1:2]); got != 0 {
			t.Errorf("%+v: one pass gives a noise of %g", c, got)
		}
	}
}

// Each piece measures one range bias with a stated sigma of 1. The sigma of their mean must follow what they really do.
func TestSigmasCoverErrorsThatTheModelLacks(t *testing.T) {
	const objectCount, pieceCount = 400, 4
	random := rand.New(rand.NewPCG(3, 4))
	for _, c := range []struct{ ofPiece, ofObject, want float64 }{
		{0.1, 0, 1 / math.Sqrt(objectCount*pieceCount)},
		{3, 0, 3 / math.Sqrt(objectCount*pieceCount)},
		{0.1, 3, 3 / math.Sqrt(objectCount)},
	} {
		objects := make([][]*Evidence, objectCount)
		for i := range objects {
			shared := c.ofObject * random.NormFloat64()
			for range pieceCount {
				e := new(Evidence)
				e.site(1)
				e.normal[measure.Range][measure.Range], e.right[measure.Range] = 1, 7+shared+c.ofPiece*random.NormFloat64()
				objects[i] = append(objects[i], e)
			}
		}
		const place = stationSize + int(measure.Range)
		priors := make([]Prior, 2*stationSize)
		priors[place].Sigma = 1000
		corrections, sigmas, err := Solve(objects, priors)
		if err != nil {
			t.Fatal(err)
		}
		if math.Abs(sigmas[place]/c.want-1) > 0.12 || math.Abs(corrections[place]-7) > 4*sigmas[place] {
			t.Errorf("%+v: the bias is %.3f ± %.3f", c, corrections[place], sigmas[place])
		}
	}
}
