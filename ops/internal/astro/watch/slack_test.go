package watch

import (
	"math/rand/v2"
	"testing"

	"orbpipe/ops/internal/astro/measure"
	"orbpipe/ops/internal/astro/tuning"
	"orbpipe/pipe"
)

func TestSlackIsForMissesAtAllStations(t *testing.T) {
	var n Network
	radars := [...]*Radar{
		n.Admit("north", &measure.Station{Name: "NORTH"}, 0), n.Admit("south", &measure.Station{Name: "SOUTH"}, 0),
	}
	random := rand.New(rand.NewPCG(1, 2))
	// miss gives each radar probes whose residuals are so many times their sigmas.
	miss := func(count int, sizes ...float64) {
		for range count {
			for i, r := range radars {
				var p probe
				for k := range p.Residuals {
					p.Residuals[k] = sizes[i] * random.NormFloat64()
				}
				p.ByBias[clock][0], p.ByBias[measure.Range][1] = 1, 1
				r.Timely.Probes = appendLatest(r.Timely.Probes, p, keptProbes)
				n.judgeForces(&hearing{r, &r.Timely, pipe.Forever}, &p)
			}
		}
	}
	expect := func(when string, slack float64) {
		t.Helper()
		// A low orbit covers 7.5 km in a second.
		if along := 7.5 * radars[0].At(0).TimeBiasSigma; n.Slack != slack || along < 0.99*slack || along > slack+0.01 {
			t.Fatalf("%s the slack is %g km and the clock's sigma %g km, want %g", when, n.Slack, along, slack)
		}
	}
	miss(1000, 1, 1)
	expect("with sound predictions", 0)
	miss(200, 1, 2)
	expect("with one faulty station", 0)
	miss(200, 2, 2)
	expect("with wrong forces", tuning.MostSlack)
	miss(400, 0.6, 0.6)
	expect("once the predictions hold again", 0)
}
