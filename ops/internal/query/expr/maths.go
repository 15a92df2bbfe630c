package expr

import (
	"math"

	"orbpipe/pipe"
)

const degree = math.Pi / 180

// Abs is the absolute value.
func (n Number) Abs() Number {
	if n.Float < 0 {
		return n.Negative()
	}
	return n
}

// Rounded applies a function that gives whole numbers. An integer beyond 2^53 that it does not change stays exact.
func (n Number) Rounded(f func(float64) float64) Number {
	if rounded := f(n.Float); rounded != n.Float {
		return Number{Float: rounded}
	}
	return n
}

// RoundedTo rounds to a number of decimals, with halves away from zero.
func (n Number) RoundedTo(digits Number) Number {
	scale := math.Pow10(int(min(math.Abs(digits.Float), 308)))
	switch {
	case digits.IsNull():
		return digits
	case digits.Float < 0:
		return Real(math.Round(n.Float/scale) * scale)
	case math.Abs(n.Float*scale) < exactBelow:
		return Real(math.Round(n.Float*scale) / scale)
	default:
		return n
	}
}

// SecondsBetween gives later − earlier, or null if either is NoTime.
func SecondsBetween(later, earlier pipe.Time) Number {
	if later == pipe.NoTime || earlier == pipe.NoTime {
		return NullNumber()
	}
	return Real(float64(later.Sub(earlier)) / 1e9)
}

// Sign gives −1, 0 or 1.
func Sign(x float64) float64 {
	if x == 0 {
		return 0
	}
	return x / math.Abs(x)
}

// Logarithm is exact for whole powers of the base.
func Logarithm(base, x float64) float64 {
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

// Log10 is exact for powers of ten.
func Log10(x float64) float64 { return Logarithm(10, x) }

// Radians converts from degrees.
func Radians(x float64) float64 { return x * degree }

// Degrees converts from radians.
func Degrees(x float64) float64 { return x / degree }

// TanDegrees is the tangent of an angle in degrees.
func TanDegrees(x float64) float64 { return SinDegrees(x) / CosDegrees(x) }

// AsinDegrees is the arcsine in degrees.
func AsinDegrees(x float64) float64 { return math.Asin(x) / degree }

// AcosDegrees is the arccosine in degrees.
func AcosDegrees(x float64) float64 { return math.Acos(x) / degree }

// AtanDegrees is the arctangent in degrees.
func AtanDegrees(x float64) float64 { return math.Atan(x) / degree }

// Atan2Degrees is the angle of the point (x, y) in degrees, from −180 to 180.
func Atan2Degrees(y, x float64) float64 { return math.Atan2(y, x) / degree }
