package ccsds

import (
	"math"
	"math/rand/v2"
	"regexp"
	"strconv"
	"strings"
	"testing"
)

func TestNumbersHaveAtMostSixteenDigits(t *testing.T) {
	for value, want := range map[float64]string{
		0: "0", 12: "12", -3089.121918: "-3089.121918", 1e-7: "1.0e-07", 1e20: "1.0e+20",
		-3503.2983336673697: "-3503.29833366737", 0.0012345678901234567: "1.234567890123457e-03",
		math.MaxFloat64: "1.797693134862315e+308",
	} {
		if got := FormatNumber(value); got != want {
			t.Errorf("%v is written %s, not %s", value, got, want)
		}
	}
	form := regexp.MustCompile(`^-?(\d+(?:\.\d+)?|\d\.\d+e[-+]\d+)$`)
	random := rand.New(rand.NewPCG(1, 2))
	for range 10_000 {
		value := random.NormFloat64() * math.Pow10(random.IntN(50)-25)
		text := FormatNumber(value)
		mantissa, _, _ := strings.Cut(text, "e")
		again, _ := strconv.ParseFloat(text, 64)
		if !form.MatchString(text) || len(strings.NewReplacer("-", "", ".", "").Replace(mantissa)) > 16 ||
			math.Abs(again/value-1) > 1e-15 {
			t.Fatalf("%v is written %s", value, text)
		}
	}
}
