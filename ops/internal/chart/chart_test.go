package chart

import (
	"bytes"
	"encoding/xml"
	"errors"
	"image/png"
	"io"
	"math"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"
)

func TestThinningKeepsLonePointsInBoundedMemory(t *testing.T) {
	const count = 300_000
	random := rand.New(rand.NewPCG(1, 2))
	for name, x := range map[string]func(int) float64{
		"rising":   func(i int) float64 { return float64(i) },
		"shuffled": func(int) float64 { return random.Float64() * count },
		"constant": func(int) float64 { return 7 },
	} {
		var s decimator
		var lone []point
		for i := range count {
			p := point{x(i), random.Float64()}
			if i%50_000 == 25_000 {
				p.y = float64(i/50_000-2)*4 - 2 // most are not the series' extremes
				lone = append(lone, p)
			}
			s.add(p)
			if len(s.kept) > maxPoints || len(s.taken) > maxPoints {
				t.Fatalf("%s: %d points are held", name, len(s.kept))
			}
		}
		for _, p := range lone {
			if !slices.Contains(s.all(), p) {
				t.Errorf("%s: %v is lost", name, p)
			}
		}
	}
}

func TestTicks(t *testing.T) {
	const noon = 1385121600 // 2013-11-22T12:00:00Z
	for _, c := range []struct {
		axis Axis
		data span
		want string
	}{
		{Axis{}, span{-0.31, 0.52}, "−0.2|0|0.2|0.4|"},
		{Axis{}, span{500, 500}, "496|498|500|502|504|"},
		{Axis{Zero: true}, span{0, 0}, "0|0.2|0.4|0.6|0.8|1.0|"},
		{Axis{}, span{1e-9, 4.2e-9}, "1e−9|2e−9|3e−9|4e−9|"},
		{Axis{Scale: Angle}, span{2, 357}, "0|90|180|270|360|"},
		{Axis{Scale: Log, Floor: 0.01}, span{-2, 0.3}, "≤ 0.01|0.1|1|10|"},
		{Axis{Scale: Time}, span{noon, noon + 0.45},
			"12:00:00.0|12:00:00.1|12:00:00.2|12:00:00.3|12:00:00.4| (UTC) on 2013-11-22"},
		{Axis{Scale: Time}, span{noon, noon + day}, "12:00|18:00|Nov 23|06:00|12:00| (UTC) from 2013-11-22"},
		{Axis{Scale: Time}, span{noon, noon + 400*day}, "2014-01|2014-04|2014-07|2014-10| (UTC)"},
	} {
		r, got := c.axis.fit(c.data, 5, 0), ""
		for _, tick := range r.ticks {
			got += tick.label + "|"
		}
		if got += r.label; got != c.want {
			t.Errorf("%v: got %s, want %s", c.data, got, c.want)
		}
	}
}

// texts reads an SVG as XML, and gives what its text elements hold.
func texts(t *testing.T, f *Figure) (all []string) {
	t.Helper()
	svg, err := f.SVG()
	if err != nil || bytes.Contains(svg, []byte("NaN")) || bytes.Contains(svg, []byte("Inf")) {
		t.Fatalf("error %v, in %s", err, svg)
	}
	for decoder := xml.NewDecoder(bytes.NewReader(svg)); ; {
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			return all
		} else if err != nil {
			t.Fatal(err)
		}
		if text, ok := token.(xml.CharData); ok && strings.TrimSpace(string(text)) != "" {
			all = append(all, string(text))
		}
	}
}

func TestNamesStayText(t *testing.T) {
	const name = `<b>"$\frac{1}$"&amp;`
	f := &Figure{Title: name + "\x00\n\xff", X: Axis{Label: name}}
	f.AddPanel(Axis{Label: name}).AddSeries(name, Auto).Add(1, 2)
	all := slices.DeleteFunc(texts(t, f), func(text string) bool { return !strings.HasPrefix(text, name) })
	if len(all) != 4 {
		t.Errorf("the name is not in all four places: %q", all)
	}
}

func TestSVGTextKeepsItsWidthInAnyFont(t *testing.T) {
	f := &Figure{Title: `<text x="1">`, X: Axis{Label: "2023-02-13"}}
	f.AddPanel(Axis{Label: "距離"}).AddSeries("", Auto).Add(1, 2)
	svg, err := f.SVG()
	if err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{
		`<text textLength="66\.5" [^>]*>2023-02-13<`, // eight digits of 0.556 em and two hyphens of 0.333, at 13 pixels
		`<text x=[^>]*>距離<`,
	} {
		if !regexp.MustCompile(want).Match(svg) {
			t.Errorf("there is no %s in %s", want, svg)
		}
	}
}

func TestAnyValuesCanBeDrawn(t *testing.T) {
	values := []float64{0, 5e-324, 1, math.Nextafter(1, 2), -1e17, math.MaxFloat64, math.Inf(-1), math.NaN()}
	for _, a := range values {
		for _, b := range values {
			for _, scale := range []Scale{Linear, Angle, Log} {
				f := &Figure{Width: 200, Height: 200}
				s := f.AddPanel(Axis{Scale: scale}).AddSeries("", Auto)
				s.Add(a, b)
				s.Add(b, a)
				if all := texts(t, f); len(all) == 0 || len(all) > 20 {
					t.Errorf("%g and %g give the labels %q", a, b, all)
				}
			}
		}
	}
}

// inked tells whether a picture has a series' colour in a part of it, given in percentages from the top left.
func inked(t *testing.T, f *Figure, left, top, right, bottom int) bool {
	t.Helper()
	encoded, err := f.PNG()
	if err != nil {
		t.Fatal(err)
	}
	picture, err := png.Decode(bytes.NewReader(encoded))
	if err != nil {
		t.Fatal(err)
	}
	size := picture.Bounds().Size()
	for x := left * size.X / 100; x < right*size.X/100; x++ {
		for y := top * size.Y / 100; y < bottom*size.Y/100; y++ {
			if r, _, b, _ := picture.At(x, y).RGBA(); b > r+0x4000 {
				return true
			}
		}
	}
	return false
}

func TestLinesBreakAtNorthAndAtGaps(t *testing.T) {
	for _, c := range []struct {
		scale  Scale
		gap    float64
		joined bool
	}{{Linear, 0, true}, {Angle, 0, false}, {Linear, 50, false}} {
		f := &Figure{Width: 300, Height: 300}
		s := f.AddPanel(Axis{Scale: c.scale}).AddSeries("", Auto)
		for i := range 100 {
			s.Add(float64(i)+c.gap*float64(i/50), float64((310+i)%360))
		}
		if inked(t, f, 0, 35, 100, 55) != c.joined {
			t.Errorf("%+v does not hold", c)
		}
	}
}

func TestTheSkyHasNorthUpAndEastRight(t *testing.T) {
	f := &Figure{Width: 300, Panels: []*Panel{{Sky: true}}}
	f.Panels[0].AddSeries("", Auto).Add(30, 0)
	if !inked(t, f, 68, 10, 74, 17) || inked(t, f, 0, 20, 100, 100) {
		t.Error("an azimuth of 30° on the horizon is not at one o'clock")
	}
}

func TestEveryAxisHasTwoLabels(t *testing.T) {
	for _, scale := range []Scale{Linear, Time, Angle} {
		for length := 1e-3; length < 1e9; length *= 1.07 {
			for _, low := range []float64{0, -0.3 * length, 1.676e9} {
				if axis := (Axis{Scale: scale}).fit(span{low, low + length}, 2, 0.015); len(axis.ticks) < 2 {
					t.Fatalf("scale %d from %g for %g has the ticks %v", scale, low, length, axis.ticks)
				}
			}
		}
	}
}
