package pipe_test

import (
	"math"
	"math/rand/v2"
	"strconv"
	"testing"

	"orbpipe/pipe"
)

func TestNumbersAreWrittenAsStrconvWritesThem(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for range 10000 {
		scale := math.Pow10(random.IntN(23) - 6)
		short := float64(random.Int64N(1<<random.IntN(54))) / math.Pow10(random.IntN(20))
		// With few bits after the point, two decimals can be equally near.
		tie := math.Ldexp(float64(random.Int64N(1<<53)), -random.IntN(12))
		for _, near := range []float64{scale, scale * (1 + 9*random.Float64()), short, tie,
			math.Ldexp(1, random.IntN(75)-20)} {
			for _, value := range []float64{near, -near, math.Nextafter(near, 0), math.Nextafter(near, 1e300)} {
				got, want := string(pipe.AppendNumber(nil, value)), strconv.FormatFloat(value, 'f', -1, 64)
				if math.Abs(value) >= 1e-6 && got != want {
					t.Fatalf("%s is written %s", want, got)
				}
			}
		}
	}
}
