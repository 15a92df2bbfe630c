package force

import (
	"fmt"
	"math"
	"strings"
	"testing"
	"time"
)

func icgemText(degree int) string {
	text := "radius of a made-up field\nearth_gravity_constant 0.3986004415E+15\nradius 0.63781363D+07\nend_of_head ====\n"
	for n := range degree + 1 {
		for m := range n + 1 {
			h := published(n, m)
			text += fmt.Sprintf("gfc %d %d %v %v 0 0\n", n, m, h.C, h.S)
		}
	}
	return text
}

func TestICGEMHoweverSaved(t *testing.T) {
	plain, at := icgemText(6), v3(-3000, 4000, 4300)
	unnormalised := "norm unnormalized\n" + icgemText(1) +
		"gfc 2 0 -1.08262668355e-3 0\ngfc 2 2 1.57446037456e-6 -9.03803806639e-7\n"
	for name, c := range map[string]struct {
		text   string
		degree int
	}{
		"plain": {plain, 6}, "truncated": {plain, 4}, "unnormalised": {unnormalised, 2},
		"windows": {strings.ReplaceAll(plain, "\n", "\r\n"), 6},
		"comments": {
			"norm unnormalized\nbegin_of_head\n" + strings.ReplaceAll(plain, "0 0\n", "0 0 ! x\nend of 1 line\n"), 6,
		},
	} {
		field, err := ParseICGEM(c.text, c.degree)
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		if got, want := field.at(at), embedded(t, c.degree).at(at); got.Sub(want).Norm() > 1e-5*want.Norm() {
			t.Errorf("%s: got %v, want %v", name, got, want)
		}
	}
}

func withoutLastHarmonic() string {
	text, _, _ := strings.Cut(icgemText(3), "gfc 3 3")
	return text
}

const (
	format1 = `asin 3 3 3e-9 0 1e-13 1e-13 1.0
gfct 3 3 7e-7 1e-6 1e-13 1e-13 20050101
dot  3 3 1e-9 -2e-9 1e-13 1e-13
acos 3 3 0 4e-9 0.5 half a year
`
	format2 = `gfct 3 3 9e-7 2e-6 0 0 20080101.0000 20100101.0000
trnd 3 3 1e-9 0 0 0 20080101.0000 20100101.0000
acos 3 3 0 5e-9 0 0 20080101.0000 20100101.0000 1.0
gfct 3 3 7e-7 1e-6 0 0 20000101.0000 20041226.0060
gfct 3 3 8e-7 1e-6 0 0 20041226.0060 20060101.0000
trnd 3 3 0 2e-9 0 0 20041226.0060 20060101.0000
`
)

func TestICGEMTermsVaryInTime(t *testing.T) {
	const turn, year = 2 * math.Pi, 365.25
	for _, c := range []struct {
		terms, day string
		want       Harmonic // at noon
	}{
		{format1, "2005-04-02", Harmonic{
			7e-7 + 1e-9*91.5/year + 3e-9*math.Sin(turn*91.5/year), 1e-6 - 2e-9*91.5/year + 4e-9*math.Cos(2*turn*91.5/year),
		}},
		{format1, "1965-01-01", Harmonic{7e-7 - 1e-9*(40-0.5/year) + 3e-9*math.Sin(turn*0.5/year),
			1e-6 + 2e-9*(40-0.5/year) + 4e-9*math.Cos(turn/year)}},
		{format2, "1990-01-01", Harmonic{7e-7, 1e-6}},
		{format2, "2004-12-25", Harmonic{7e-7, 1e-6}},
		{format2, "2004-12-26", Harmonic{8e-7, 1e-6 + 2e-9*11/24/year}},
		{format2, "2007-01-01", Harmonic{8e-7, 1e-6 + 2e-9*(371-1.0/24)/year}},
		{format2, "2008-02-01", Harmonic{9e-7 + 1e-9*31.5/year, 2e-6 + 5e-9*math.Cos(turn*31.5/year)}},
		{format2, "2030-01-01", Harmonic{9e-7 + 1e-9*731/year, 2e-6 + 5e-9*math.Cos(turn*731/year)}},
	} {
		field, err := ParseICGEM(withoutLastHarmonic()+c.terms, ByHeight)
		fixed, fixedErr := ParseICGEM(withoutLastHarmonic()+fmt.Sprint("gfc 3 3 ", c.want.C, c.want.S), 3)
		if err != nil || fixedErr != nil {
			t.Fatal(err, fixedErr)
		}
		at, position := instant(t, c.day+"T03:00:00Z"), v3(-3000, 6000, 1000)
		pull(field, at.Add(cachedDays*24*time.Hour), position) // takes the day's place in the cache
		if miss := pull(field, at, position).Sub(pull(fixed, at, position)).Norm(); miss > 1e-17 {
			t.Errorf("on %s the pull is off by %g km/s²", c.day, miss)
		}
	}
}

func TestICGEMFaults(t *testing.T) {
	good, open := icgemText(3), withoutLastHarmonic()
	for want, text := range map[string]string{
		"no end_of_head":                      "x,y\n1,2\n",
		"complete only to degree 2":           icgemText(2),
		"radius is absent":                    strings.Replace(good, "D+07", "D+04", 1),
		"earth_gravity_constant is absent":    strings.Replace(good, "E+15", "E+13", 1),
		"line 15: degree 3, order 3 is give":  good + "gfc 3 3 0 0\n",
		"line 15: 3 and 4 are not":            good + "gfc 3 4 0 0\n",
		"line 15: a coefficient needs":        good + "gfc 3 3 0",
		"line 15: \"NaN\" is not a number":    good + "gfc 3 3 NaN 0",
		"line 15: 0.7 is too large":           good + "gfc 3 3 0.7 0",
		"line 15: \"gfx\" is not a kind":      good + "gfx 3 3 0 0",
		"line 15: degree 3, order 3 varies":   good + "trnd 3 3 0 0",
		"line 14: gfct needs an epoch":        open + "gfct 3 3 0 0 0 0",
		"line 14: 20050229 is not a date":     open + "gfct 3 3 0 0 20050229",
		"line 14: 20050101.2500 is not":       open + "gfct 3 3 0 0 20050101.2500",
		"line 14: the term's coefficient has": open + "dot 3 3 0 0",
		"line 14: the term needs the start":   open + "gfct 3 3 0 0 20060101 20050101",
		"line 15: the term needs the start":   "format icgem2.0\n" + open + "gfct 3 3 0 0 20050101",
		"line 15: the term needs a period":    open + "gfct 3 3 0 0 20050101\nacos 3 3 0 0 0.5 0.5",
		"line 15: the term needs a start":     open + "gfct 3 3 0 0 20050101 20060101\ntrnd 3 3 0 0",
		"line 15: 1e-5 is too large":          open + "gfct 3 3 0 0 20050101\ntrnd 3 3 1e-5 0",
		"same time as that of line 14":        open + "gfct 3 3 0 0 20050101 20070101\ngfct 3 3 0 0 20060101 20080101",
	} {
		if _, err := ParseICGEM(text, 3); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func FuzzParseICGEM(f *testing.F) {
	f.Add(icgemText(3))
	f.Add(withoutLastHarmonic() + format1)
	f.Add("format icgem2.0\n" + withoutLastHarmonic() + format2)
	f.Fuzz(func(t *testing.T, text string) {
		if field, err := ParseICGEM(text, 3); err == nil && !(field.at(v3(7000, 0, 100)).Norm() < 1e-2) {
			t.Error("an absurd field was accepted")
		}
	})
}
