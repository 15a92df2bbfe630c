package ccsds

import (
	"cmp"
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

// Header writes a message's header and opens its body. The date is one from the data, not from the
// clock, so that the same input gives the same bytes.
func (w *Writer) Header(kind, version, date string) {
	w.Message(kind, version)
	w.Begin("header", "")
	w.Field("CREATION_DATE", date, "")
	w.Field("ORIGINATOR", "orbpipe", "")
	w.End()
	w.Begin("body", "")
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
