package force

import (
	"math"
	"testing"

	"orbpipe/pipe"
)

type steadyWeather struct {
	Atmosphere
	weather Weather
}

func (s steadyWeather) Weather(pipe.Time) Weather { return s.weather }

// The ratio is that between DTM2000 and NRLMSISE-00 at 400 km, by scripts/tune-density.py: 0.34 against 0.16.
func TestAStormLeavesCoolAirLessCertain(t *testing.T) {
	activity := func(w Weather) float64 { return storm{steadyWeather{weather: w}}.Activity(0) }
	if ratio := activity(Weather{Ap: 100, Flux: 117}) / activity(Weather{Ap: 100, Flux: 250}); math.Abs(ratio-2.1) > 0.4 {
		t.Errorf("a low flux multiplies the error by %.2f", ratio)
	}
	if got := activity(Weather{}); got != 1 {
		t.Errorf("without indices the activity is %g", got)
	}
}
