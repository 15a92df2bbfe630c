package forceflags

import (
	"cmp"
	"fmt"
	"strings"

	"orbpipe/ops/internal/astro/force"
	"orbpipe/ops/internal/astro/msis"
	"orbpipe/ops/internal/astro/spaceweather"
	"orbpipe/ops/internal/io/input"
	"orbpipe/pipe"
)

const nrlmsise, harrisPriester = "nrlmsise-00", "harris-priester"

func (f *Flags) atmosphereName() string { return cmp.Or(strings.ToLower(f.Atmosphere), nrlmsise) }

// loadAir checks --atmosphere, and reads the indices unless that has been done.
func (f *Flags) loadAir() error {
	if name := f.atmosphereName(); name != nrlmsise && name != harrisPriester {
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
	if f.atmosphereName() == harrisPriester {
		return force.HarrisPriester{Indices: f.indices}
	}
	return msis.New(f.indices)
}

// FittedUnder gives the forces for an orbit whose drag was fitted under an atmosphere, which may be empty for any.
// The drag has absorbed that model's error, so it is wrong under another.
func (f Forces) FittedUnder(atmosphere string) (Forces, error) {
	switch name := strings.ToLower(atmosphere); {
	case name == "" || name == f.Atmosphere || f.Given[f.Parameters.Index(force.DragCoefficient)]:
		return f, nil
	case name == harrisPriester && f.otherAir != nil:
		return *f.otherAir, nil
	}
	return f, fmt.Errorf("the drag was fitted under %s, and would be wrong under %s", atmosphere, f.Atmosphere)
}

// OneAtmosphere gives forces for which FittedUnder takes no other.
func (f Forces) OneAtmosphere() Forces {
	f.otherAir = nil
	return f
}

// Indices gives the space weather, once Settings or Forces has read it. It is no Setting: it is renewed each day.
func (f *Flags) Indices() *spaceweather.Table { return f.indices }
