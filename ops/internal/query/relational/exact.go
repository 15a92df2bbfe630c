package relational

import (
	"math"

	"orbpipe/ops/internal/query/expr"
	"orbpipe/pipe"
)

// expansion is an exact sum: floats whose bits do not overlap, smallest first. Subtracting a term therefore leaves no
// rounding error behind. See Shewchuk, Adaptive Precision Floating-Point Arithmetic (1997).
type expansion []float64

// twoSum gives the rounded sum and what rounding left out.
func twoSum(a, b float64) (sum, rest float64) {
	sum = a + b
	fromB := sum - a
	return sum, (a - (sum - fromB)) + (b - fromB)
}

func (e *expansion) add(x float64) {
	kept := (*e)[:0]
	for _, part := range *e {
		var rest float64
		x, rest = twoSum(x, part)
		if rest != 0 {
			kept = append(kept, rest)
		}
	}
	if x != 0 {
		kept = append(kept, x)
	}
	*e = kept
}

func (e *expansion) addProduct(a, b float64) {
	product := float64(a * b) // the conversion keeps the compiler from fusing it
	e.add(math.FMA(a, b, -product))
	e.add(product)
}

// rounded gives the nearest float64, so that it depends on the sum alone and not on its history.
func (e expansion) rounded() float64 {
	var sum, rest float64
	i := len(e) - 1
	for ; i >= 0 && rest == 0; i-- {
		sum, rest = twoSum(sum, e[i])
	}
	// If rest is half a unit exactly, the parts below it break the tie.
	if i >= 0 && (rest < 0) == (e[i] < 0) {
		if beyond := sum + 2*rest; beyond-sum == 2*rest {
			return beyond
		}
	}
	return sum
}

func codeExpansions(c *pipe.Codec, sums ...*expansion) {
	for _, sum := range sums {
		pipe.CodeSlice(c, (*[]float64)(sum), func(part *float64) { c.Float(part) })
	}
}

// total is sum, or avg.
type total struct {
	mean       bool
	count      int
	fractional int       // how many terms are not integers
	sum, huge  expansion // huge holds the terms from hugeTerm up, over hugeScale, so that it cannot overflow
}

const (
	hugeTerm  = 0x1p960
	hugeScale = 0x1p64
)

func (t *total) change(sign int, x *operand) bool {
	n, s := x.Number, float64(sign)
	t.count += sign
	if n.Float != math.Trunc(n.Float) {
		t.fractional += sign
	}
	if math.Abs(n.Float) >= hugeTerm {
		t.huge.add(s * n.Float / hugeScale)
		return true
	}
	t.sum.add(s * n.Float)
	if n.Rest != 0 {
		t.sum.add(s * n.Rest)
	}
	return true
}

func (t *total) append(dst []byte) []byte {
	sum := t.sum.rounded()
	if len(t.huge) > 0 {
		sum += t.huge.rounded() * hugeScale
	}
	switch {
	case t.count == 0:
		return dst
	case t.mean:
		return expr.Real(sum / float64(t.count)).Append(dst)
	case t.fractional == 0 && len(t.sum) > 1 && math.Abs(sum) < 1<<63:
		var whole int64
		for _, part := range t.sum {
			whole += int64(uint64(math.Abs(part))) * int64(math.Copysign(1, part))
		}
		return expr.Whole(whole).Append(dst)
	default:
		return expr.Real(sum).Append(dst)
	}
}

func (t *total) reset() { *t = total{mean: t.mean, sum: t.sum[:0]} }

func (t *total) checkpoint(c *pipe.Codec) {
	pipe.CodeInt(c, &t.count, &t.fractional)
	codeExpansions(c, &t.sum, &t.huge)
}

// variance is the variance of a sample or of a population, or with root the standard deviation.
type variance struct {
	root, sample bool
	count        int
	huge         int // how many terms are too large to square
	sum, squares expansion
	scratch      expansion
}

func (s *variance) change(sign int, x *operand) bool {
	value := x.Number.Float
	s.count += sign
	if math.Abs(value) > 1e140 {
		s.huge += sign
	} else {
		s.sum.add(float64(sign) * value)
		s.squares.addProduct(float64(sign)*value, value)
	}
	return true
}

// append takes n·Σx² − (Σx)² without rounding, so nothing is lost where the mean is far larger than the spread.
func (s *variance) append(dst []byte) []byte {
	n := float64(s.count)
	degreesOfFreedom := n
	if s.sample {
		degreesOfFreedom--
	}
	if degreesOfFreedom < 1 || s.huge > 0 {
		return dst
	}
	s.scratch = s.scratch[:0]
	for _, part := range s.squares {
		s.scratch.addProduct(n, part)
	}
	for _, a := range s.sum {
		for _, b := range s.sum {
			s.scratch.addProduct(-a, b)
		}
	}
	result := max(0, s.scratch.rounded()/(n*degreesOfFreedom))
	if s.root {
		result = math.Sqrt(result)
	}
	return expr.Real(result).Append(dst)
}

func (s *variance) reset() { s.count, s.huge, s.sum, s.squares = 0, 0, s.sum[:0], s.squares[:0] }

func (s *variance) checkpoint(c *pipe.Codec) {
	pipe.CodeInt(c, &s.count, &s.huge)
	codeExpansions(c, &s.sum, &s.squares)
}

// circularMean is the direction of the sum of unit vectors, in degrees from 0 up to 360.
type circularMean struct {
	count        int
	sines, coses expansion
}

func (c *circularMean) change(sign int, x *operand) bool {
	c.count += sign
	c.sines.add(float64(sign) * expr.SinDegrees(x.Number.Float))
	c.coses.add(float64(sign) * expr.CosDegrees(x.Number.Float))
	return true
}

func (c *circularMean) append(dst []byte) []byte {
	const resolution = 1e12 // the result is rounded to 1e-12°, which hides the rounding of the sines
	y, x := c.sines.rounded(), c.coses.rounded()
	if math.Hypot(x, y)*resolution <= float64(c.count) {
		return dst // the directions cancel
	}
	steps := math.Round(math.Atan2(y, x) * 180 / math.Pi * resolution)
	if steps < 0 {
		steps += 360 * resolution
	}
	return expr.Real(steps / resolution).Append(dst)
}

func (c *circularMean) reset() { c.count, c.sines, c.coses = 0, c.sines[:0], c.coses[:0] }

func (c *circularMean) checkpoint(codec *pipe.Codec) {
	pipe.CodeInt(codec, &c.count)
	codeExpansions(codec, &c.sines, &c.coses)
}
