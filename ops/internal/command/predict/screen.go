package predict

import (
	"slices"

	"orbpipe/ops/internal/astro/screen"
	"orbpipe/ops/internal/astro/vec"
	"orbpipe/ops/internal/orbitio/earthflags"
	"orbpipe/ops/internal/orbitio/forceflags"
	"orbpipe/ops/internal/orbitio/spanflags"
	"orbpipe/ops/stage"
	"orbpipe/pipe"
)

// Screen finds the close approaches among objects.
var Screen = stage.Command{
	Name:    "screen",
	Summary: "Find every close approach among orbits, element sets and ephemerides.",
	Help: "Each closest approach gives one row, in time order, with both objects' states and covariances for risk. " +
		"Rows of one object that are near in time are an ephemeris; otherwise its newest row counts. An object " +
		"that cannot be carried through the span is named in a warning.",
	Examples: []stage.Example{
		{About: "Two hours' approaches within 50 km among 100 objects",
			Shell: "orbpipe population --epoch 2023-02-10 --count 100 then screen --from 2023-02-10 --for 2h --within 50"},
		{About: "One fleet against the rest, in a box of ±2 by ±25 by ±25 km",
			Shell: "orbpipe population --epoch 2023-02-10 --count 20 then screen --primary " +
				"testdata/examples/five-orbits.csv --from 2023-02-10T06:00Z --for 2h --box 2,25,25"},
	},
	New: func() stage.Stage { return new(screenOptions) },
}

type screenOptions struct {
	From *stage.Time     `placeholder:"TIME" help:"The start of the span (default the newest epoch, or now if that is earlier)."`
	To   *stage.Time     `placeholder:"TIME" help:"The end of the span, which is left out."`
	For  *stage.Duration `placeholder:"D" help:"The length of the span, in place of --to."`

	Within  *float64  `placeholder:"KM" help:"The greatest miss distance."`
	Box     []float64 `placeholder:"KM" help:"In place of --within, the greatest miss on each axis: RADIAL,ALONG,ACROSS."`
	Primary []string  `placeholder:"FILE" sep:"none" help:"Only approaches to this fleet: its orbits, or a column object_id."`
	Latest  bool      `help:"Use only each object's newest row, even where its rows could be an ephemeris."`

	Reach spanflags.Reach  `embed:""`
	Earth earthflags.Flags `embed:""`
	Force forceflags.Flags `embed:""`
	stage.Input
}

func (o *screenOptions) Build(plan *stage.Plan) (err error) {
	s := &screenOperator{options: o, eachInput: plan.Unattended}
	if s.volume, err = o.volume(); err != nil {
		return err
	}
	if err := o.checkSpan(); err != nil {
		return err
	}
	if s.earth, err = o.Earth.Earth(); err != nil {
		return err
	}
	if s.roster.Forces, err = o.Force.Forces(s.earth.Orientation); err != nil {
		return err
	}
	s.roster.Latest = o.Latest
	if s.fleet, err = readFleet(o.Primary, s.roster); err != nil {
		return err
	}
	return plan.Then(o.Input, s)
}

// checkSpan finds what faults it can before the input is read, which without --from decides the start.
func (o *screenOptions) checkSpan() error {
	switch {
	case o.From != nil || (o.To == nil) == (o.For == nil):
		_, _, err := o.span(0)
		return err
	case o.For == nil:
		return nil
	case o.For.Duration <= 0:
		return pipe.Usagef("--for must be above zero")
	}
	if err := o.Reach.Allow(o.For.Duration); err != nil {
		return pipe.Usagef("--for %w", err)
	}
	return nil
}

// span takes the time at which to start if --from is not given.
func (o *screenOptions) span(start pipe.Time) (from, to pipe.Time, err error) {
	flags := spanflags.Flags{From: stage.Time{Time: start}, To: o.To, For: o.For, Reach: o.Reach}
	if o.From != nil {
		flags.From = *o.From
	}
	return flags.Span("screen")
}

func (o *screenOptions) volume() (v screen.Volume, err error) {
	const widest = 1000 // km; a distance in metres would make most of a catalogue meet
	wrong := func(km float64) bool { return !(km > 0 && km <= widest) }
	switch {
	case (o.Within == nil) == (o.Box == nil):
		return v, pipe.Usagef("screen needs either --within KM or --box RADIAL,ALONG,ACROSS")
	case o.Within != nil && wrong(*o.Within):
		return v, pipe.Usagef("--within is in km, above 0 and up to %d, not %g", widest, *o.Within)
	case o.Within != nil:
		return screen.Volume{Radius: *o.Within}, nil
	case len(o.Box) != 3 || slices.ContainsFunc(o.Box, wrong):
		return v, pipe.Usagef("--box takes three half-widths in km, above 0 and up to %d, as in 2,25,25", widest)
	}
	return screen.Volume{Box: vec.V3{X: o.Box[0], Y: o.Box[1], Z: o.Box[2]}}, nil
}
