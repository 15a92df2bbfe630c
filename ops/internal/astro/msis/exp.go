package msis

import "math"

// exp is math.Exp to a part in 10⁹, in a third of the time. A density needs a dozen of them.
func exp(x float64) float64 {
	const rounder = 3 << 51 // adding it leaves a whole number in the low bits
	if x > 700 {
		x = 700
	} else if x < -700 {
		x = -700
	}
	sum := x*(exponentSteps/math.Ln2) + rounder
	steps, r := math.Float64bits(sum), x-(sum-rounder)*(math.Ln2/exponentSteps)
	power := math.Float64frombits(rootsOfTwo[steps%exponentSteps] + steps/exponentSteps<<52)
	return power * (1 + r + r*r*0.5)
}

const exponentSteps = 256

// rootsOfTwo has the bits of 2^(i/exponentSteps).
var rootsOfTwo = func() (table [exponentSteps]uint64) {
	for i := range table {
		table[i] = math.Float64bits(math.Exp2(float64(i) / exponentSteps))
	}
	return table
}()
