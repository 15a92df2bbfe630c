// Package forceflags holds the flags by which every command that integrates orbits chooses its forces.
package forceflags

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/alecthomas/kong"

	"orbpipe/ops/internal/astro/earth"
	"orbpipe/ops/internal/astro/force"
	"orbpipe/ops/internal/astro/parameter"
	"orbpipe/ops/internal/astro/propagator"
	"orbpipe/ops/internal/astro/spaceweather"
	"orbpipe/ops/internal/io/input"
	"orbpipe/ops/internal/orbitio/orbitrow"
	"orbpipe/pipe"
)

// Flags is embedded in a command's options. The tag `set:"tolerance=KM"` there changes that default.
type Flags struct {
	Gravity *int `placeholder:"N" group:"Forces" help:"Gravity's degree (default by height: 70 in low orbit)."`

	GravityFile string `placeholder:"FILE" group:"Forces" help:"A gravity field in the ICGEM format, in place of EGM2008."`

	Bodies []string `default:"sun,moon" placeholder:"BODY" group:"Forces" help:"What attracts: sun,moon (default) or none."`

	Tides string `default:"solid" placeholder:"KIND" group:"Forces" help:"The tides that they raise: solid (default) or none."`

	Drag *float64 `placeholder:"RATIO" group:"Forces" help:"Cd·A/m in m²/kg; 0 is none (default each row's, or 0.01)."`

	Radiation *float64 `placeholder:"RATIO" group:"Forces" help:"Cr·A/m in m²/kg of radiation pressure, like --drag."`

	Atmosphere string `placeholder:"NAME" group:"Forces" help:"The air: nrlmsise-00 (default) or harris-priester."`

	SpaceWeather string `placeholder:"FILE" group:"Forces" help:"Newer solar and magnetic indices, from CelesTrak."`

	Tolerance float64 `default:"${tolerance=0.00001}" placeholder:"KM" group:"Forces" help:"Integration's error in a day, roughly (default ${default})."`

	gravityText string // that of GravityFile, once it has been read

	indices *spaceweather.Table // those of SpaceWeather, once they have been read
}

// Default gives the flags as they are when none is given.
func Default() *Flags {
	flags := new(Flags)
	if err := kong.ApplyDefaults(flags); err != nil {
		panic(err) // only a mistake in the tags can cause it
	}
	return flags
}

// Forces is what the flags chose. It is safe to copy and to share.
type Forces struct {
	force.Model
	// Given tells which of the model's Values a flag set. These override each row's own.
	Given [parameter.Max]bool
	// Atmosphere is the name of the model's.
	Atmosphere string

	otherAir *Forces // the same under Harris-Priester, unless a flag has chosen the atmosphere
}

// Apply overrides an orbit's parameters with those of the flags, and gives the model of its motion. The model has
// typical values for those that the orbit lacks. A force that is zero and certain is left out, which saves time.
func (f *Forces) Apply(o *orbitrow.Orbit) force.Model {
	model := f.Model
	for i, p := range f.Parameters {
		// A flag also overrides what is relative to its parameter.
		if of := f.Parameters.Scale(i); f.Given[i] || p.Off || of >= 0 && f.Given[of] && o.Given[i] {
			o.SetParameter(i, f.Values[i])
		}
		if model.Values[i] = p.Prior; o.Given[i] {
			model.Values[i] = o.Parameters[i]
		}
	}
	for i := range f.Parameters {
		certain := o.Covariance == nil || o.Covariance.Variance(i) == 0
		if model.Values[i] == 0 && certain && f.Parameters.Scale(i) == i {
			model = model.Without(i)
		}
	}
	return model
}

// Forces checks the flags, reads the gravity file, and makes the one model that a command uses.
func (f *Flags) Forces(orientation *earth.Orientation) (Forces, error) {
	if err := f.load(); err != nil {
		return Forces{}, err
	}
	field, err := f.field()
	if err != nil {
		return Forces{}, err
	}
	forces := f.assemble(field, orientation)
	if other := *f; f.Atmosphere == "" {
		other.Atmosphere = harrisPriester
		forces.otherAir = new(other.assemble(field, orientation))
	}
	return forces, nil
}

func (f *Flags) assemble(field *force.Field, orientation *earth.Orientation) Forces {
	model := force.Model{Gravity: field, Earth: orientation, Tolerance: f.Tolerance}.With(f.bodiesAndTides(field)...)
	model = model.With(force.Drag{Atmosphere: f.atmosphere()}, force.Radiation{}, force.Thrust{})
	forces := Forces{Model: model, Atmosphere: f.atmosphereName()}
	forces.give(force.DragCoefficient, f.Drag)
	forces.give(force.RadiationCoefficient, f.Radiation)
	return forces
}

// give sets a parameter from its flag, unless that is nil. Zero leaves the force out.
func (f *Forces) give(name string, value *float64) {
	if value == nil {
		return
	}
	i := f.Parameters.Index(name)
	if f.Values[i], f.Given[i] = *value, true; *value == 0 {
		f.Model = f.Without(i)
	}
}

// load checks each flag, and reads the gravity file unless that has been done.
func (f *Flags) load() (err error) {
	// A sheet of the thinnest foil has some 100 m²/kg.
	const largestRatio, finest, coarsest = 1000, propagator.DefaultTolerance / 1000, 1
	switch {
	case f.Drag != nil && !(*f.Drag >= 0 && *f.Drag <= largestRatio):
		return pipe.Usagef("--drag is Cd·A/m in m²/kg, from 0 to %d, not %g", largestRatio, *f.Drag)
	case f.Radiation != nil && !(*f.Radiation >= 0 && *f.Radiation <= largestRatio):
		return pipe.Usagef("--radiation is Cr·A/m in m²/kg, from 0 to %d, not %g", largestRatio, *f.Radiation)
	case !(f.Tolerance >= finest && f.Tolerance <= coarsest):
		return pipe.Usagef("--tolerance is in km, from %g to %d, not %g", finest, coarsest, f.Tolerance)
	case f.Gravity != nil && (*f.Gravity < 0 || *f.Gravity > force.MaxDegree):
		return pipe.Usagef("--gravity must be from 0 to %d, not %d", force.MaxDegree, *f.Gravity)
	case !strings.EqualFold(f.Tides, "solid") && !strings.EqualFold(f.Tides, "none"):
		return pipe.Usagef("--tides must be solid or none, not %q", f.Tides)
	}
	for _, body := range f.Bodies {
		if name := bodyName(body); name != "sun" && name != "moon" && (name != "none" || len(f.Bodies) > 1) {
			return pipe.Usagef("--bodies must be sun, moon, sun,moon or none, not %q", strings.Join(f.Bodies, ","))
		}
	}
	if err := f.loadAir(); err != nil {
		return err
	}
	if f.GravityFile != "" && f.gravityText == "" {
		whole := func(text string) (string, error) { return text, nil }
		f.gravityText, err = input.ParseFile("--gravity-file", f.GravityFile, whole)
	}
	return err
}

func bodyName(typed string) string { return strings.ToLower(strings.TrimSpace(typed)) }

func (f *Flags) hasBody(name string) bool {
	return slices.ContainsFunc(f.Bodies, func(body string) bool { return bodyName(body) == name })
}

// bodies spells --bodies in one way, whatever the order and case in which it was typed.
func (f *Flags) bodies() string {
	names := slices.DeleteFunc([]string{"sun", "moon"}, func(name string) bool { return !f.hasBody(name) })
	return cmp.Or(strings.Join(names, ","), "none")
}

// bodiesAndTides gives the pull of the bodies, and of the tides that they raise unless the Earth is a point mass.
func (f *Flags) bodiesAndTides(field *force.Field) (forces []force.Force) {
	var bodies []force.ThirdBody
	if f.hasBody("sun") {
		bodies, forces = append(bodies, force.Sun), append(forces, force.Sun)
	}
	if f.hasBody("moon") {
		bodies, forces = append(bodies, force.Moon), append(forces, force.Moon)
	}
	if len(bodies) > 0 && field.Degree() >= 2 && strings.EqualFold(f.Tides, "solid") {
		forces = append(forces, force.NewSolidTides(field, bodies...))
	}
	return forces
}

func (f *Flags) field() (*force.Field, error) {
	degree := force.ByHeight
	if f.Gravity != nil {
		degree = *f.Gravity
	}
	if f.GravityFile == "" {
		field, err := force.EGM2008(degree)
		if err != nil {
			return nil, pipe.Usagef("--gravity: %w; for more give --gravity-file", err)
		}
		return field, nil
	}
	field, err := force.ParseICGEM(f.gravityText, degree)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", f.GravityFile, err)
	}
	return field, nil
}
