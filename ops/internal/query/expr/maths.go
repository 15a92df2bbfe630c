package expr

import "math"

const degree = math.Pi / 180

// signum gives −1, 0 or 1.
func signum(x float64) float64 {
	if x == 0 {
		return 0
	}
	return x / math.Abs(x)
}

// logarithm is exact for whole powers of the base.
func logarithm(base, x float64) float64 {
	if base <= 0 {
		return math.NaN()
	}
	power := math.Log(x) / math.Log(base)
	if nearest := math.Round(power); math.Abs(power-nearest) < 1e-12 && math.Pow(base, nearest) == x {
		return nearest
	}
	return power
}

// SinDegrees is the sine of an angle in degrees. It is odd, and exact at multiples of 30°, where its value is rational.
func SinDegrees(angle float64) float64 {
	angle = math.Remainder(angle, 360)
	size := math.Abs(angle)
	size = min(size, 180-size)
	if size == 30 {
		return math.Copysign(0.5, angle)
	}
	return math.Copysign(math.Sin(size*degree), angle)
}

// CosDegrees is the cosine of an angle in degrees.
func CosDegrees(angle float64) float64 { return SinDegrees(90 - math.Abs(math.Remainder(angle, 360))) }

func unary(f func(float64) float64) builder {
	return func(c *Compiler, args []*Expr) *Expr {
		x := c.Number(args[0])
		return numeric(func(t *Tuple) Number { return Real(f(x(t).Float)) }).typedLike(args...).fractional()
	}
}

// folded applies f to the first two arguments, then to that and the third, and so on.
func folded(f func(x, y float64) float64) builder {
	return func(c *Compiler, args []*Expr) *Expr {
		values := converted(args, c.Number)
		return numeric(func(t *Tuple) Number {
			result := values[0](t).Float
			for _, value := range values[1:] {
				result = f(result, value(t).Float)
			}
			return Real(result)
		}).typedLike(args...).fractional()
	}
}

// rounding builds a function that gives whole numbers, such as floor.
func rounding(f func(float64) float64) builder {
	return func(c *Compiler, args []*Expr) *Expr {
		x := c.Number(args[0])
		return numeric(func(t *Tuple) Number {
			n := x(t)
			if whole := f(n.Float); whole != n.Float {
				return Number{Float: whole}
			}
			return n // an integer beyond 2^53 stays exact
		}).typedLike(args[0])
	}
}

func absolute(c *Compiler, args []*Expr) *Expr {
	x := c.Number(args[0])
	return numeric(func(t *Tuple) Number {
		n := x(t)
		if n.Float < 0 {
			return n.Negative()
		}
		return n
	}).typedLike(args...)
}

// toPlaces builds round or trunc, which go to a whole number or to a number of decimals. Cut takes a number, and the
// power of ten that shifts those decimals before the point.
func toPlaces(whole func(float64) float64, cut func(x, scale float64) float64) builder {
	return func(c *Compiler, args []*Expr) *Expr {
		if len(args) == 1 {
			return rounding(whole)(c, args)
		}
		x, places := c.Number(args[0]), c.Number(args[1])
		return numeric(func(t *Tuple) Number {
			n, digits := x(t), places(t)
			scale := math.Pow10(int(min(math.Abs(digits.Float), 308)))
			switch {
			case digits.IsNull():
				return digits
			case digits.Float < 0:
				return Real(whole(n.Float / scale)).Times(Real(scale))
			case math.Abs(n.Float*scale) < exactBelow:
				return Real(cut(n.Float, scale))
			}
			return n
		}).typedLike(args[0])
	}
}

// rounded takes halves away from zero. It goes by the decimal that was written: 1.005 × 100 is under 100.5 in binary,
// but 100.5 / 100 is the same float as 1.005.
func rounded(x, scale float64) float64 {
	// Most numbers are far from a half.
	if whole := math.RoundToEven(x * scale); math.Abs(whole-x*scale) < 0.49 && math.Abs(whole) < 1e12 {
		return whole / scale
	}
	size := math.Abs(x)
	whole := math.Floor(size * scale)
	if whole < exactBelow/2 && (whole+0.5)/scale <= size && whole/scale != size {
		whole++
	}
	return math.Copysign(whole/scale, x)
}

// truncated goes towards zero, and by the decimal that was written as rounded does.
func truncated(x, scale float64) float64 {
	size := math.Abs(x)
	whole := math.Round(size * scale)
	if whole/scale > size {
		whole--
	}
	return math.Copysign(whole/scale, x)
}
