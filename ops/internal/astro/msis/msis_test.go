package msis

import (
	"math"
	"os"
	"strings"
	"testing"

	"orbpipe/ops/internal/astro/earth"
	"orbpipe/ops/internal/astro/force"
	"orbpipe/ops/internal/astro/numeric"
	"orbpipe/ops/internal/astro/spaceweather"
	"orbpipe/pipe"
)

// exact gives the density under fixed conditions. Angles are in degrees.
func exact(c conditions, seconds, height, latitude, longitude float64) float64 {
	up := earth.Geodetic{Latitude: latitude * perDegree, Longitude: longitude * perDegree}.Horizon().Z
	var s site
	s.set(up.X, up.Y, up.Z, seconds*perSecond)
	density, _ := newInterval(&c, &c).density(&s, height, 0)
	return density
}

// compareWith takes rows of day, seconds, height, latitude, longitude, mean flux, flux, daily Ap, six ap and density.
func compareWith(t *testing.T, table string) {
	t.Helper()
	rows, worst := numeric.Table(table), 0.0
	for _, r := range rows {
		got := exact(conditions{day: r[0], meanFlux: r[5], flux: r[6], ap: [6]float64(r[8:14])}, r[1], r[2], r[3], r[4])
		off := math.Abs(got/r[14] - 1)
		if worst = max(worst, off); !(off <= 3e-4) {
			t.Errorf("%v: got %g", r, got)
		}
	}
	t.Logf("%d densities, the worst off by %.1e", len(rows), worst)
}

func TestDensitiesAgreeWithTheReleaseInC(t *testing.T) {
	text, err := os.ReadFile("../../../../../shared/data/earth/nrlmsise00-densities.csv")
	if err != nil {
		t.Skip("the reference densities are absent")
	}
	compareWith(t, "#"+strings.ReplaceAll(string(text), ",", " "))
}

func placeAt(t pipe.Time, height, latitude, longitude float64) force.Place {
	g := earth.Geodetic{Latitude: latitude * perDegree, Longitude: longitude * perDegree, Height: height}
	return force.Place{Time: t, Height: height, Position: g.ITRF()}
}

var halloween, _ = pipe.Date(2003, 10, 29, 0, 0, 0, 0)

func BenchmarkDensity(b *testing.B) {
	for name, height := range map[string]float64{"250km": 250, "400km": 400, "550km": 550, "800km": 800} {
		b.Run(name, func(b *testing.B) {
			air, at := New(spaceweather.Embedded()), placeAt(halloween, height, 40, 10)
			b.ReportAllocs()
			for b.Loop() {
				air.Density(at)
			}
		})
	}
}

func BenchmarkInterval(b *testing.B) {
	for b.Loop() {
		New(spaceweather.Embedded()).intervalAt(halloween)
	}
}
