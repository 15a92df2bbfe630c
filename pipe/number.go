package pipe

import (
	"encoding/binary"
	"math"
	"strconv"
)

// exactPowers are the powers of ten for numbers of up to 18 digits. A float64 holds each of them exactly.
var exactPowers = [...]float64{
	1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18,
}

// ParseNumber reads a cell as a finite decimal number, with optional sign, point and exponent.
// It refuses NaN, Inf, hexadecimal and digit separators.
func ParseNumber(cell []byte) (value float64, ok bool) {
	text := cell
	negative := len(text) > 0 && text[0] == '-'
	if negative {
		text = text[1:]
	}
	if len(text) >= len(exactPowers) {
		return parseLongNumber(cell)
	}
	mantissa, point := addDigits(0, text)
	decimals := 0
	if point < len(text) && text[point] == '.' {
		rest := text[point+1:]
		if len(rest) >= 8 {
			if eight, ok := eightDigits(binary.LittleEndian.Uint64(rest)); ok {
				mantissa, decimals = mantissa*1e8+eight, 8
			}
		}
		var more int
		mantissa, more = addDigits(mantissa, rest[decimals:])
		decimals += more
		if decimals < len(rest) {
			return parseLongNumber(cell)
		}
	} else if point < len(text) {
		return parseLongNumber(cell)
	}
	if mantissa > 1<<53 {
		return parseLongNumber(cell)
	}
	// Both operands are exact, so the one division is correctly rounded.
	value = float64(mantissa)
	if decimals > 0 {
		value /= exactPowers[decimals]
	}
	if negative {
		value = -value
	}
	return value, point+decimals > 0
}

// addDigits appends to a number the digits that text starts with, and counts them.
func addDigits(number int64, text []byte) (int64, int) {
	for i, c := range text {
		if c-'0' > 9 {
			return number, i
		}
		number = number*10 + int64(c-'0')
	}
	return number, len(text)
}

// eightDigits parses eight ASCII digits at once, the first in the lowest byte. It combines neighbouring digits into
// pairs, then fours, then the whole. It gives false if a byte is no digit.
func eightDigits(word uint64) (int64, bool) {
	word -= 0x3030303030303030
	ok := (word|(word+0x7676767676767676))&0x8080808080808080 == 0
	word = (word*10 + word>>8) & 0x00ff00ff00ff00ff
	word = (word*100 + word>>16) & 0x0000ffff0000ffff
	return int64(uint32(word*10000 + word>>32)), ok
}

// parseLongNumber is the slow path, for exponents, plus signs and more digits than a float64 holds exactly.
func parseLongNumber(cell []byte) (float64, bool) {
	for _, c := range cell {
		if c-'0' > 9 && c != '.' && c != '-' && c != '+' && c != 'e' && c != 'E' {
			return 0, false
		}
	}
	value, err := strconv.ParseFloat(string(cell), 64)
	return value, err == nil
}

// AppendNumber writes the shortest decimal that reads back as value, with an exponent only where
// the number is very large or small. NaN and the infinities are written as nothing, which is null.
func AppendNumber(dst []byte, value float64) []byte {
	size := math.Abs(value)
	switch {
	case size < 1<<53 && value == math.Trunc(value):
		return strconv.AppendInt(dst, int64(value), 10)
	case size >= 1e-6 && size < 1<<53 && math.Float64bits(size)<<12 != 0: // not a power of two
		if value < 0 {
			dst = append(dst, '-')
		}
		return appendFraction(dst, size)
	case size >= 1e-6 && size < 1e21:
		return strconv.AppendFloat(dst, value, 'f', -1, 64)
	case size <= math.MaxFloat64:
		return strconv.AppendFloat(dst, value, 'e', -1, 64)
	default:
		return dst
	}
}
