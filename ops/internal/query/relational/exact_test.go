package relational

import (
	"math"
	"math/big"
	"math/rand/v2"
	"testing"

	"orbpipe/ops/internal/query/expr"
	"orbpipe/pipe"
)

func operandOf(value float64) *operand { return &operand{Value: expr.Value{Number: expr.Real(value)}} }

// The reference is math/big, with enough bits to hold any sum of these values.
func TestSlidingSumIsTheExactSumRoundedOnce(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	var sum total
	var window []float64
	for range 20000 {
		value := math.Ldexp(float64(random.IntN(4000)-2000)/[...]float64{1, 10}[random.IntN(2)],
			random.IntN(4)*random.IntN(40))
		window = append(window, value)
		if sum.change(1, operandOf(value)); len(window) > 7 {
			sum.change(-1, operandOf(window[0]))
			window = window[1:]
		}
		exact := new(big.Float).SetPrec(400)
		for _, term := range window {
			exact.Add(exact, big.NewFloat(term))
		}
		want, _ := exact.Float64()
		if got, _ := pipe.ParseNumber(sum.append(nil)); got != want {
			t.Fatalf("the sum of %v is %v, not %v", window, want, got)
		}
	}
}

func TestWhatHasLeftLeavesNoTrace(t *testing.T) {
	for want, a := range map[string]accumulator{"3000000006": &total{}, "1": &variance{root: true, sample: true},
		"282": &circularMean{}} {
		for _, value := range []float64{1e308, 1e308, 1e9 + 1, 1e-300, 1e9 + 2, 1e9 + 3} {
			a.change(1, operandOf(value))
		}
		for _, value := range []float64{1e308, 1e-300, 1e308} {
			a.change(-1, operandOf(value))
		}
		if got := string(a.append(nil)); got != want {
			t.Errorf("%T gives %s, not %s", a, got, want)
		}
	}
}

// BenchmarkSlidingSum also shows, with -benchtime 100000000x, that the sum has not drifted by then.
func BenchmarkSlidingSum(b *testing.B) {
	random := rand.New(rand.NewPCG(1, 1))
	var sum total
	var window [60]operand
	for i := 0; b.Loop(); i++ {
		slot := &window[i%len(window)]
		sum.change(-1, slot)
		slot.Number.Float = random.NormFloat64() * 1e3
		sum.change(1, slot)
	}
	for i := range window {
		sum.change(-1, &window[i])
	}
	if len(sum.sum) > 0 {
		b.Errorf("an empty window sums to %v", sum.sum)
	}
}
