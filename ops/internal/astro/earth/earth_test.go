package earth

import (
	"math"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"orbpipe/ops/internal/astro/vec"
	"orbpipe/pipe"
)

func v3(x, y, z float64) vec.V3 { return vec.V3{X: x, Y: y, Z: z} }

func at(t *testing.T, text string) pipe.Time {
	t.Helper()
	instant, err := pipe.ISO.Parse([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return instant
}

func near(t *testing.T, name string, got, want vec.V3, tolerance float64) {
	t.Helper()
	if miss := got.Sub(want).Norm(); miss > tolerance || math.IsNaN(miss) {
		t.Errorf("%s: got %v, want %v: off by %.3g", name, got, want, miss)
	}
}

// Vallado, Fundamentals of Astrodynamics and Applications, example 3-14.
func TestValladoFrames(t *testing.T) {
	eop, err := ParseEOP("2004 4 6 53101 -0.140682 0.333309 -0.4399619\n2004 4 7 53102 -0.140682 0.333309 -0.4399619\n")
	if err != nil {
		t.Fatal(err)
	}
	o, when := NewOrientation(eop), at(t, "2004-04-06T07:51:28.386009Z")
	for frame, want := range map[Frame]vec.V3{
		GCRF: v3(5102.508953, 6123.011398, 6378.136934),
		TEME: v3(5094.180162, 6127.644660, 6380.344533),
	} {
		got, _ := o.Transform(ITRF, frame, when).State(v3(-1033.4793830, 7901.2952754, 6380.3565958), vec.V3{})
		near(t, frame.String(), got, want, 2e-5)
	}
}

// The values are ERFA 2.0's c2t06a, given that day's line of finals2000A.all.
func TestEmbeddedOrientationMatchesERFA(t *testing.T) {
	o, fixed := NewOrientation(EmbeddedEOP()), v3(4000, -3000, 5000)
	for date, want := range map[string]vec.V3{
		"1973-03-04T00:00:00Z": v3(-2886.8590824, 4091.4974357, 4992.5638075),
		"1985-07-01T00:00:00Z": v3(-2330.4362108, -4427.3217751, 4996.7878649),
		"1995-01-29T00:00:00Z": v3(-86.7829530, 4999.1039508, 5000.1428388),
		"2013-11-22T00:00:00Z": v3(4571.1938724, 2041.0129158, 4993.8414931),
		"2017-01-01T00:00:00Z": v3(2219.4196628, 4484.2295700, 4996.5849861),
		"2026-05-17T00:00:00Z": v3(-4755.6589684, -1503.4751107, 5012.3118786),
	} {
		near(t, date, o.ITRFToGCRF(at(t, date)).Apply(fixed), want, 0.5e-3*arcsecond*fixed.Norm())
	}
}

// The value is ERFA's bp06.
func TestFrameBias(t *testing.T) {
	got, _ := NewOrientation(EmbeddedEOP()).Transform(GCRF, EME2000, j2000).State(v3(4000, -3000, 5000), vec.V3{})
	near(t, "EME2000", got, v3(4000.000615162, -2999.999551568, 4999.999776930), 1e-8)
}

func TestEarthTurnsEvenlyThroughLeapSecondsAndTheTablesEnd(t *testing.T) {
	o := NewOrientation(EmbeddedEOP())
	first, last := o.eop.Span()
	for _, middle := range []pipe.Time{at(t, "2016-12-31T23:59:60Z"), first, last} {
		for d := -48 * time.Hour; d < 48*time.Hour; d += 10 * time.Minute {
			now := middle.Add(d)
			_, velocity := o.Transform(ITRF, GCRF, now).State(v3(7000, 0, 0), vec.V3{})
			before := o.ITRFToGCRF(now.Add(-time.Second / 2)).Apply(v3(7000, 0, 0))
			after := o.ITRFToGCRF(now.Add(time.Second / 2)).Apply(v3(7000, 0, 0))
			near(t, now.String(), after.Sub(before), velocity, 1e-7)
		}
	}
}

func TestOrientationIgnoresCallOrder(t *testing.T) {
	used, random := NewOrientation(EmbeddedEOP()), rand.New(rand.NewPCG(1, 2))
	for range 50 {
		when := j2000 + pipe.Time(random.IntN(4)*cachedIntervals)*gridStep + pipe.Time(random.Int64N(int64(2*gridStep)))
		if used.ITRFToGCRF(when) != NewOrientation(EmbeddedEOP()).ITRFToGCRF(when) {
			t.Fatalf("the rotation at %v depends on earlier calls", when)
		}
	}
}

func TestCovarianceTransformsLikeTheError(t *testing.T) {
	outer := func(p, v vec.V3) (c vec.M6) {
		e := vec.V6{p.X, p.Y, p.Z, v.X, v.Y, v.Z}
		for i := range 36 {
			c[i/6][i%6] = e[i/6] * e[i%6]
		}
		return c
	}
	o, p, v := NewOrientation(EmbeddedEOP()), v3(1, -2, 3), v3(0.004, 0.005, -0.006)
	for pair := range Frame(16) {
		there, back := o.Transform(pair/4, pair%4, j2000), o.Transform(pair%4, pair/4, j2000)
		got, want := there.Covariance(outer(p, v)), outer(there.State(p, v))
		for i := range 36 {
			if math.Abs(got[i/6][i%6]-want[i/6][i%6]) > 1e-13 {
				t.Fatalf("%v to %v: got %v, want %v", pair/4, pair%4, got, want)
			}
		}
		p2, v2 := back.State(there.State(p, v))
		near(t, "position there and back", p2, p, 1e-12)
		near(t, "velocity there and back", v2, v, 1e-14)
	}
}

func TestGeodetic(t *testing.T) {
	// The value is ERFA's gd2gc.
	site := Geodetic{42.6 * math.Pi / 180, -71.5 * math.Pi / 180, 0.123}
	near(t, "site", site.ITRF(), v3(1492.041101839, -4459.240804860, 4294.981402269), 1e-8)
	for _, p := range []vec.V3{site.ITRF(), v3(0, 0, -7000), v3(42164, 0, 0), v3(-3000, 4000, -5000)} {
		near(t, "there and back", GeodeticOf(p).ITRF(), p, 1e-8)
	}
}

func TestErrorOutsideTheTable(t *testing.T) {
	eop := EmbeddedEOP()
	first, last := eop.Span()
	if inside := eop.ErrorOutside(first) + eop.ErrorOutside(last); inside != 0 {
		t.Errorf("inside: %v", inside)
	}
	soon, late := eop.ErrorOutside(last.Add(time.Hour)), eop.ErrorOutside(last.Add(1e5*time.Hour))
	if soon <= 0 || soon > 0.02 || late < 0.41 || late > 0.84 {
		t.Errorf("an hour past the end: %v km; eleven years: %v km", soon, late)
	}
}

const iersCSV = "MJD;Year;Month;Day;Type;x_pole;sigma_x_pole;y_pole;sigma_y_pole;Type;UT1-UTC;Type;bulB/x_pole\r\n" +
	"41684;1973;01;02;final;0.120733;0.009786;0.136966;0.015902;final;-0.8084178;prediction;.143000\r\n" +
	"41685;1973;01;03;final;0.118980;0.011039;0.135656;0.013616;prediction;-0.8056163;;\r\n" +
	"41686;1973;01;04;;;;;;;;;\r\n"

func TestTheIERSsCSVSaysWhichDaysArePredicted(t *testing.T) {
	if eop, err := ParseEOP(iersCSV); err != nil || eop.count() != 2 || eop.measured != 1 {
		t.Errorf("got %+v and %v", eop, err)
	}
}

func TestParseEOP(t *testing.T) {
	for name, text := range map[string]string{
		"finals": "73 1 2 41684.00 I  0.120733 0.009786  0.136966 0.015902  I-0.8084178 0.0002710\r\n" +
			"73 1 3 41685.00      \r\n",
		"C04 14": "  Date  MJD x y UT1-UTC\n  (0h UTC)\n\n" +
			"1973   1   2  41684   0.120733   0.136966  -0.8084178   0.0017\n",
		"C04 20": "# YR MM DD HH\n1973   1   2   0  41684.00    0.120733    0.136966  -0.8084178    0.000000\n",
		"CelesTrak": "VERSION 1.1\nBEGIN OBSERVED\n" +
			"1973 01 02 41684  0.120733  0.136966 -0.8084178  0.0031 0 0 0 0 12\nEND OBSERVED\n",
		"CelesTrak CSV": "DATE,MJD,X,Y,UT1-UTC,LOD,DATA_TYPE\n" +
			"1973-01-02,41684,0.120733,0.136966,-0.8084178,0.0031,O\n",
		"IERS CSV": iersCSV,
	} {
		eop, err := ParseEOP(text)
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		p := eop.at(at(t, "1973-01-02T00:00:00Z"))
		near(t, name, v3(p.poleX, p.poleY, p.ut1MinusUTC), v3(0.120733, 0.136966, -0.8084178), 1e-12)
	}
	for text, want := range map[string]string{
		"station,latitude\n": "no data",
		"MJD;Year;Month;Day;x_pole;y_pole;UT1-TAI\n41684;1973;1;2;0;0;0": "line 2: the header has no column UT1-UTC",
		"1973 1 2 41684 0 0 0\n1973 1 4 41686 0 0 0\n":                   "line 2: expected MJD 41685",
		"1973 1 2 41685 0 0 0\n":                                         "line 1: expected a day",
		"1973 1 2 41684 120.7 136.9 0\n":                                 "line 1: the pole",
		"73 1 2 41684.00 I  0.120733 0.009786  0.1369\n":                 "line 1: expected a day",
	} {
		if _, err := ParseEOP(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}

func FuzzParseEOP(f *testing.F) {
	f.Add(iersCSV)
	f.Add("73 1 2 41684.00 I  0.120733 0.009786  0.136966 0.015902  I-0.8084178\n1973-01-03,41685,0.1,0.1,-0.8\n")
	f.Fuzz(func(t *testing.T, text string) {
		eop, err := ParseEOP(text)
		if err != nil {
			return
		}
		first, _ := eop.Span()
		near(t, "length", v3(NewOrientation(eop).ITRFToGCRF(first).X.Norm(), 0, 0), v3(1, 0, 0), 1e-9)
	})
}

func BenchmarkAttitude(b *testing.B) {
	o, when := NewOrientation(EmbeddedEOP()), j2000
	for b.Loop() {
		when = j2000 + (when+pipe.Time(time.Second))%(8*gridStep)
		o.Attitude(when)
	}
}
