// Package forceflags holds the flags by which every command that integrates orbits chooses its forces.
package forceflags

import (
	"fmt"
	"os"
	"strings"

	"orbpipe/ops/internal/astro/earth"
	"orbpipe/ops/internal/astro/force"
	"orbpipe/ops/internal/astro/propagator"
	"orbpipe/ops/internal/orbitio/orbitrow"
	"orbpipe/pipe"
)

// Flags is embedded in a command's options.
type Flags struct {
	Gravity     int      `default:"20" placeholder:"N" group:"Forces" help:"Degree and order of the gravity field, up to 36 without a file (default 20)."`
	GravityFile string   `placeholder:"FILE" group:"Forces" help:"A gravity field in the ICGEM format, in place of EGM96."`
	Bodies      []string `default:"sun,moon" placeholder:"BODY" group:"Forces" help:"Bodies that attract: sun,moon (the default), either, or none."`
	Radiation   float64  `placeholder:"RATIO" group:"Forces" help:"Radiation pressure's Cr·A/m in m²/kg (default none)."`
	Drag        *float64 `placeholder:"RATIO" group:"Forces" help:"Drag's Cd·A/m in m²/kg (default each row's drag column, else none)."`
	Atmosphere  string   `default:"harris-priester" placeholder:"NAME" group:"Forces" help:"The density model: harris-priester."`
	Tolerance   float64  `default:"0.00001" placeholder:"KM" group:"Forces" help:"About the error that integration may add in a day (default 0.00001)."`
}

// Forces is what the flags chose. It is safe to copy and to share.
type Forces struct {
	// Model always has an atmosphere, as an estimator of drag needs. Its Drag is that of --drag, else zero.
	Model force.Model
	// DragGiven says that --drag was given, and so overrides each row's own.
	DragGiven bool
	// Tolerance is for propagator.Options.
	Tolerance float64
}

// For gives the model of one orbit.
func (f *Forces) For(o *orbitrow.Orbit) force.Model {
	model := f.Model
	if !f.DragGiven {
		model.Drag = o.Drag
	}
	if model.Drag == 0 && (o.Covariance == nil || o.Covariance.Drag == 0) {
		model.Atmosphere = nil
	}
	return model
}

// Forces checks the flags and reads the gravity file.
func (f *Flags) Forces(orientation *earth.Orientation) (Forces, error) {
	forces := Forces{Model: force.Model{Earth: orientation, Radiation: f.Radiation}, DragGiven: f.Drag != nil, Tolerance: f.Tolerance}
	if forces.DragGiven {
		forces.Model.Drag = *f.Drag
	}
	// A sheet of the thinnest foil has some 100 m²/kg.
	const largestRatio, finest, coarsest = 1000, propagator.DefaultTolerance / 1000, 1
	switch {
	case !(forces.Model.Drag >= 0 && forces.Model.Drag <= largestRatio):
		return forces, pipe.Usagef("--drag is Cd·A/m in m²/kg, from 0 to %d, not %g", largestRatio, forces.Model.Drag)
	case !(f.Radiation >= 0 && f.Radiation <= largestRatio):
		return forces, pipe.Usagef("--radiation is Cr·A/m in m²/kg, from 0 to %d, not %g", largestRatio, f.Radiation)
	case !(f.Tolerance >= finest && f.Tolerance <= coarsest):
		return forces, pipe.Usagef("--tolerance is in km, from %g to %d, not %g", finest, coarsest, f.Tolerance)
	}
	var err error
	if forces.Model.Atmosphere, err = f.atmosphere(); err != nil {
		return forces, err
	}
	if forces.Model.Sun, forces.Model.Moon, err = f.bodies(); err != nil {
		return forces, err
	}
	forces.Model.Gravity, err = f.field()
	return forces, err
}

func (f *Flags) atmosphere() (force.Atmosphere, error) {
	if strings.EqualFold(f.Atmosphere, "harris-priester") {
		return force.HarrisPriester{}, nil
	}
	return nil, pipe.Usagef("--atmosphere must be harris-priester, not %q", f.Atmosphere)
}

func (f *Flags) bodies() (sun, moon bool, err error) {
	for _, body := range f.Bodies {
		switch name := strings.ToLower(strings.TrimSpace(body)); {
		case name == "sun":
			sun = true
		case name == "moon":
			moon = true
		case name != "none" || len(f.Bodies) > 1:
			return false, false, pipe.Usagef("--bodies must be sun, moon, sun,moon or none, not %q", strings.Join(f.Bodies, ","))
		}
	}
	return sun, moon, nil
}

func (f *Flags) field() (*force.Field, error) {
	if f.Gravity < 0 || f.Gravity > force.MaxDegree {
		return nil, pipe.Usagef("--gravity must be from 0 to %d, not %d", force.MaxDegree, f.Gravity)
	}
	if f.GravityFile == "" {
		field, err := force.EGM96(f.Gravity)
		if err != nil {
			return nil, pipe.Usagef("--gravity: %w; for more give --gravity-file", err)
		}
		return field, nil
	}
	text, err := os.ReadFile(f.GravityFile)
	if err != nil {
		return nil, fmt.Errorf("--gravity-file: %w", err)
	}
	field, err := force.ParseICGEM(string(text), f.Gravity)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", f.GravityFile, err)
	}
	return field, nil
}
