package ccsds

import (
	"cmp"
	"fmt"
	"math"
	"strconv"
	"strings"

	"orbpipe/pipe"
)

const unknown = "UNKNOWN"

// OrUnknown gives a name that the standard demands, or the word that stands for none.
func OrUnknown(name string) string { return cmp.Or(strings.TrimSpace(name), unknown) }

// Known is the reverse of OrUnknown.
func Known(name string) string {
	if strings.EqualFold(name, unknown) || strings.EqualFold(name, "N/A") {
		return ""
	}
	return name
}

// ParseFrame gives the frame column's name for a REF_FRAME. ITRF's realisations, centimetres apart, count as one.
func ParseFrame(name string) (string, error) {
	switch upper := strings.ToUpper(name); {
	case upper == "GCRF" || upper == "GCRS" || upper == "ICRF":
		return "GCRF", nil
	case upper == "EME2000" || upper == "J2000":
		return "EME2000", nil
	case upper == "TEME":
		return upper, nil
	case strings.TrimRight(upper, "0123456789-_ ") == "ITRF" || upper == "ITRS":
		return "ITRF", nil
	}
	return "", fmt.Errorf("the frame %.40q is not one of GCRF, ICRF, EME2000, TEME and ITRF", name)
}

// FormatAngle writes degrees within the range that the schemas allow, from −180 up to but not including 360.
func FormatAngle(degrees float64) string {
	if degrees < -180 || degrees >= 360 {
		degrees = math.Mod(math.Mod(degrees, 360)+360, 360)
	}
	if text := FormatNumber(degrees); text != "360" {
		return text
	}
	return "0"
}

// FormatNumber writes a value as the standards ask (502.0-B-3, 7.5.6 and 7.5.7): in at most 16 digits, leading
// zeros counted, and with a point before any exponent.
func FormatNumber(value float64) string {
	const mostDigits = 16
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(value, 'e', mostDigits-1, 64), 64)
	if math.IsInf(rounded, 0) {
		rounded = math.Copysign(1.797693134862315e308, value)
	}
	plain := string(pipe.AppendNumber(nil, rounded))
	digits := len(plain) - strings.Count(plain, "-") - strings.Count(plain, ".")
	if digits <= mostDigits && !strings.Contains(plain, "e") {
		return plain
	}
	mantissa, exponent, _ := strings.Cut(strconv.FormatFloat(rounded, 'e', -1, 64), "e")
	if !strings.Contains(mantissa, ".") {
		mantissa += ".0"
	}
	return mantissa + "e" + exponent
}
