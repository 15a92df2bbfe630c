package force

import (
	"fmt"
	"strings"
	"testing"

	"orbpipe/ops/internal/astro/earth"
	"orbpipe/ops/internal/astro/vec"
	"orbpipe/pipe"
)

func instant(t testing.TB, iso string) pipe.Time {
	t.Helper()
	at, err := pipe.ISO.Parse([]byte(iso))
	if err != nil {
		t.Fatal(err)
	}
	return at
}

// pull gives the acceleration in km/s² of a field and some forces.
func pull(field *Field, t pipe.Time, position vec.V3, forces ...Force) vec.V3 {
	model := Model{Gravity: field, Earth: earth.NewOrientation(earth.EmbeddedEOP())}.With(forces...)
	var at Instant
	var sum Acceleration
	model.Prepare(&at, t, new(Sky))
	model.Evaluate(&at, position, vec.V3{}, &sum)
	return sum.Total
}

// The values, in nm/s², are those of Orekit 13.1's SolidTides: all of the IERS Conventions (2010) but the pole tide.
func TestSolidTidesMatchOrekit(t *testing.T) {
	field := embedded(t, 2)
	for _, c := range []struct {
		time           string
		position, want vec.V3
	}{
		{"2023-02-03T02:00:00Z", v3(7000, 0, 0), v3(81.99, -138.17, -62.85)},
		{"2023-02-07T09:00:00Z", v3(-3000, 4000, 4600), v3(-110.99, -140.07, -273.55)},
		{"2023-02-10T00:00:00Z", v3(0, 0, -7100), v3(23.97, -10.82, -208.95)},
		{"2023-02-14T17:00:00Z", v3(2000, -5500, -3500), v3(-169.54, 123.24, 140.86)},
		{"2023-02-19T21:00:00Z", v3(9000, 8000, 1000), v3(30.46, 4.69, -3.82)},
	} {
		at := instant(t, c.time)
		got := pull(field, at, c.position, NewSolidTides(field, Sun, Moon)).Sub(pull(field, at, c.position)).Scale(1e12)
		if got.Sub(c.want).Norm() > 0.02*c.want.Norm() {
			t.Errorf("%s: got %v, want %v", c.time, got, c.want)
		}
	}
}

// The IERS Conventions (2010), 6.2.2, give −4.2007e-9 between zero-tide and tide-free, and −1.3914e-8 more for the mean.
func TestEveryTideSystemGivesTheSameEarth(t *testing.T) {
	at, position, free := instant(t, "2023-02-10T00:00:00Z"), v3(-3000, 4000, 4600), embedded(t, 2)
	want := pull(free, at, position, NewSolidTides(free, Sun, Moon))
	for _, c := range []struct {
		heading string
		offset  float64
		same    bool
	}{
		{"tide_free", 0, true}, {"zero_tide", -4.2007e-9, true}, {"mean_tide", -1.8115e-8, true},
		{"unknown", 0, true}, {"unknown", -4.2007e-9, true}, {"", -1.8115e-8, true},
		{"zero_tide", 0, false}, {"tide-free", -4.2007e-9, false},
	} {
		c20 := published(2, 0).C
		text := strings.Replace(icgemText(2), fmt.Sprint(c20), fmt.Sprint(c20+c.offset), 1)
		field, err := ParseICGEM("tide_system "+c.heading+"\n"+text, 2)
		if err != nil {
			t.Fatal(err)
		}
		if miss := pull(field, at, position, NewSolidTides(field, Sun, Moon)).Sub(want).Norm(); (miss < 1e-13) != c.same {
			t.Errorf("%+v: %g km/s² apart", c, miss)
		}
	}
}
