package forceflags

import (
	"strings"

	"orbpipe/ops/internal/astro/force"
	"orbpipe/ops/internal/astro/msis"
	"orbpipe/ops/internal/astro/spaceweather"
	"orbpipe/ops/internal/io/input"
	"orbpipe/pipe"
)

// loadAir checks --atmosphere, and reads the indices unless that has been done.
func (f *Flags) loadAir() error {
	if name := strings.ToLower(f.Atmosphere); name != "nrlmsise-00" && name != "harris-priester" {
		return pipe.Usagef("--atmosphere must be nrlmsise-00 or harris-priester, not %q", f.Atmosphere)
	}
	switch {
	case f.indices != nil:
	case f.SpaceWeather == "":
		f.indices = spaceweather.Embedded()
	default:
		newer, err := input.ParseFile("--space-weather", f.SpaceWeather, spaceweather.Parse)
		if err != nil {
			return err
		}
		f.indices = newer.After(spaceweather.Embedded())
	}
	return nil
}

func (f *Flags) atmosphere() force.Atmosphere {
	if strings.EqualFold(f.Atmosphere, "harris-priester") {
		return force.HarrisPriester{Indices: f.indices}
	}
	return msis.New(f.indices)
}

// Indices gives the space weather, once Settings or Forces has read it. It is no Setting: it is renewed each day.
func (f *Flags) Indices() *spaceweather.Table { return f.indices }
