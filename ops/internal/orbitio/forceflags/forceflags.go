// Package forceflags holds the flags by which every command that integrates orbits chooses its forces.
package forceflags

import (
	"strings"

	"orbpipe/ops/internal/astro/earth"
	"orbpipe/ops/internal/astro/force"
	"orbpipe/ops/internal/astro/parameter"
	"orbpipe/ops/internal/astro/propagator"
	"orbpipe/ops/internal/io/input"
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

// Default gives the flags as they are when none is given.
func Default() *Flags {
	return &Flags{
		Gravity: 20, Bodies: []string{"sun", "moon"}, Atmosphere: "harris-priester", Tolerance: propagator.DefaultTolerance,
	}
}

// Forces is what the flags chose. It is safe to copy and to share.
type Forces struct {
	force.Model
	// Given tells which of the model's Values a flag set. These override each row's own.
	Given [parameter.Max]bool
	// Radiation says that the model has radiation pressure.
	Radiation bool
}

// Apply overrides an orbit's parameters with those of the flags, and gives the model of its motion.
func (f *Forces) Apply(o *orbitrow.Orbit) force.Model {
	model, matters := f.Model, false
	for i := range model.Parameters {
		if f.Given[i] {
			o.SetParameter(i, f.Values[i])
		}
		matters = matters || o.Parameters[i] != 0 || o.Covariance != nil && o.Covariance.Variance(i) != 0
	}
	if !matters {
		return model.WithoutParameters()
	}
	model.Values = o.Parameters
	return model
}

// Forces checks the flags, reads the gravity file, and makes the one model that a command uses.
func (f *Flags) Forces(orientation *earth.Orientation) (Forces, error) {
	if err := f.check(); err != nil {
		return Forces{}, err
	}
	atmosphere, err := f.atmosphere()
	if err != nil {
		return Forces{}, err
	}
	perturbations, err := f.bodies()
	if err != nil {
		return Forces{}, err
	}
	if f.Radiation != 0 {
		perturbations = append(perturbations, force.Radiation{Coefficient: f.Radiation})
	}
	field, err := f.field()
	model := force.Model{Gravity: field, Earth: orientation, Tolerance: f.Tolerance}
	forces := Forces{Model: model.With(perturbations...).With(force.Drag{Atmosphere: atmosphere}), Radiation: f.Radiation != 0}
	if f.Drag != nil {
		i := forces.Parameters.Index(force.DragCoefficient)
		forces.Values[i], forces.Given[i] = *f.Drag, true
	}
	return forces, err
}

func (f *Flags) check() error {
	// A sheet of the thinnest foil has some 100 m²/kg.
	const largestRatio, finest, coarsest = 1000, propagator.DefaultTolerance / 1000, 1
	switch {
	case f.Drag != nil && !(*f.Drag >= 0 && *f.Drag <= largestRatio):
		return pipe.Usagef("--drag is Cd·A/m in m²/kg, from 0 to %d, not %g", largestRatio, *f.Drag)
	case !(f.Radiation >= 0 && f.Radiation <= largestRatio):
		return pipe.Usagef("--radiation is Cr·A/m in m²/kg, from 0 to %d, not %g", largestRatio, f.Radiation)
	case !(f.Tolerance >= finest && f.Tolerance <= coarsest):
		return pipe.Usagef("--tolerance is in km, from %g to %d, not %g", finest, coarsest, f.Tolerance)
	}
	return nil
}

func (f *Flags) atmosphere() (force.Atmosphere, error) {
	if strings.EqualFold(f.Atmosphere, "harris-priester") {
		return force.HarrisPriester{}, nil
	}
	return nil, pipe.Usagef("--atmosphere must be harris-priester, not %q", f.Atmosphere)
}

func (f *Flags) bodies() (bodies []force.Force, err error) {
	var sun, moon bool
	for _, body := range f.Bodies {
		switch name := strings.ToLower(strings.TrimSpace(body)); {
		case name == "sun":
			sun = true
		case name == "moon":
			moon = true
		case name != "none" || len(f.Bodies) > 1:
			return nil, pipe.Usagef("--bodies must be sun, moon, sun,moon or none, not %q", strings.Join(f.Bodies, ","))
		}
	}
	if sun {
		bodies = append(bodies, force.Sun)
	}
	if moon {
		bodies = append(bodies, force.Moon)
	}
	return bodies, nil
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
	return input.ParseFile("--gravity-file", f.GravityFile, func(text string) (*force.Field, error) {
		return force.ParseICGEM(text, f.Gravity)
	})
}
