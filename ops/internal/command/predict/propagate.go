package predict

import (
	"iter"
	"time"

	"orbpipe/ops/internal/astro/earth"
	"orbpipe/ops/internal/orbitio/cells"
	"orbpipe/ops/internal/orbitio/earthflags"
	"orbpipe/ops/internal/orbitio/ephemerisrow"
	"orbpipe/ops/internal/orbitio/forceflags"
	"orbpipe/ops/internal/orbitio/orbitrow"
	"orbpipe/ops/internal/orbitio/spanflags"
	"orbpipe/ops/stage"
	"orbpipe/pipe"
)

// Propagate takes each orbit or element set to another time, or to a series of times.
var Propagate = stage.Command{
	Name:    "propagate",
	Summary: "Take orbits or element sets to another time.",
	Help: "Orbit rows are integrated numerically, forwards or backwards, with their covariance; element sets go by " +
		"SGP4. Other columns are passed on; with --step, a column time or mjd holds the time of each step. An object " +
		"that re-enters or decays ends with a row whose status is failed, and a state that should not be trusted is " +
		"marked poor; the reason column says why. With --ephemeris, an object's rows, as from an OEM or SP3 file, " +
		"are interpolated, and --step alone covers their whole span.",
	Examples: []stage.Example{
		{About: "Five orbits a day later, with drag and radiation pressure",
			Shell: "orbpipe propagate --for 1d --drag 0.02 --radiation 0.02 testdata/examples/five-orbits.csv"},
		{About: "The hour before their epoch, every ten minutes",
			Shell: "orbpipe propagate --for -1h --step 10min testdata/examples/five-orbits.csv"},
		{About: "An Earth-fixed ephemeris of an element set",
			Shell: "orbpipe propagate --from 2013-11-22T09:24Z --for 14min --step 1min --frame itrf " +
				"testdata/examples/envisat.tle"},
	},
	New: func() stage.Stage { return new(propagateOptions) },
}

type propagateOptions struct {
	To   *stage.Time     `placeholder:"TIME" help:"The time to go to."`
	For  *stage.Duration `placeholder:"D" help:"How far to go from each row's epoch, or --from; negative goes back."`
	Step *stage.Duration `placeholder:"D" help:"Give a row at the start, after each step, and at the end."`
	From *stage.Time     `placeholder:"TIME" help:"Start the steps here, in place of each row's epoch."`

	Ephemeris bool `help:"Take each object's rows as one trajectory, and interpolate."`

	Reach spanflags.Reach `embed:""`
	Steps spanflags.Steps `embed:""`

	Frame earth.Frame      `placeholder:"gcrf|eme2000|teme|itrf" help:"The frame of the states written (default gcrf)."`
	Earth earthflags.Flags `embed:""`
	Force forceflags.Flags `embed:""`
	stage.Input
}

func (o *propagateOptions) Build(plan *stage.Plan) error {
	times, err := o.schedule()
	if err != nil {
		return err
	}
	orientation, err := o.Earth.Earth()
	if err != nil {
		return err
	}
	forces, err := o.Force.Forces(orientation.Orientation)
	if err != nil {
		return err
	}
	plain := &propagateOperator{schedule: times, earth: orientation, forces: forces, frame: o.Frame}
	if !o.Ephemeris {
		return plan.Then(o.Input, plain)
	}
	if o.Force.Drag != nil || o.Force.Radiation != nil {
		return pipe.Usagef("--ephemeris only interpolates, so --drag and --radiation do not apply")
	}
	return plan.Then(o.Input, &ephemerisOperator{plain: plain, whole: o.whole(), eachInput: plan.Unattended})
}

// whole tells whether the steps run to the end of each object's rows.
func (o *propagateOptions) whole() bool {
	return o.Ephemeris && o.Step != nil && o.To == nil && o.For == nil
}

func (o *propagateOptions) schedule() (schedule, error) {
	s := schedule{from: pipe.NoTime, to: pipe.NoTime, reach: o.Reach, steps: o.Steps}
	switch {
	case (o.To == nil) == (o.For == nil) && !o.whole():
		return s, pipe.Usagef("propagate needs either --to TIME or --for D")
	case o.Step != nil && o.Step.Duration <= 0:
		return s, pipe.Usagef("--step must be more than zero, also to go back")
	case o.From != nil && o.Step == nil:
		return s, pipe.Usagef("--from says where the steps start, so it needs --step")
	case o.To != nil:
		s.to = o.To.Time
	case o.For != nil:
		s.span = o.For.Duration
	}
	if o.Step != nil {
		s.step = o.Step.Duration
	}
	if o.From != nil {
		s.from = o.From.Time
	}
	length := s.span // stays zero where it depends on each row's epoch
	if o.From != nil && o.To != nil {
		length = s.to.Sub(s.from)
	}
	if err := s.steps.Allow("--step", s.step, length); err != nil {
		return s, &pipe.UsageError{Cause: err}
	}
	return s, nil
}

// schedule says at which times each object gets a row.
type schedule struct {
	from, to   pipe.Time     // NoTime where not given
	span, step time.Duration // without a step there is one row, at the end
	reach      spanflags.Reach
	steps      spanflags.Steps
}

// bounds gives the first and last time of an object with this epoch.
func (s schedule) bounds(epoch pipe.Time) (first, last pipe.Time) {
	first, last = s.from, s.to
	if first == pipe.NoTime {
		first = epoch
	}
	if last == pipe.NoTime && first != pipe.NoTime {
		last = first.Add(s.span)
	}
	if s.step == 0 {
		first = last
	}
	return first, last
}

// admits tells whether a row's times are within the limits, and otherwise records why not.
func (s schedule) admits(e *ephemerisrow.Row, c *cells.Reader) bool {
	if e.Initial.Status == orbitrow.Failed {
		return true
	}
	first, last := s.bounds(e.Initial.State.Epoch)
	if err := s.steps.Allow("--step", s.step, last.Sub(first)); err != nil {
		c.Fault = &pipe.DataError{Place: c.Place, Cause: err}
		return false
	}
	return s.reach.Admits(e, c, first, last)
}

// writable tells whether the span ends at a date that could be read again.
func (s schedule) writable(epoch pipe.Time) bool {
	_, last := s.bounds(epoch)
	_, err := pipe.ISO.Parse(pipe.ISO.Append(nil, last))
	return err == nil
}

// times gives the first time, every step from there towards the last, and the last.
func (s schedule) times(epoch pipe.Time) iter.Seq[pipe.Time] {
	first, last := s.bounds(epoch)
	step := s.step
	if last < first {
		step = -step
	}
	return func(yield func(pipe.Time) bool) {
		for t := first; t != last && t < last == (first < last); t = t.Add(step) {
			if !yield(t) {
				return
			}
		}
		yield(last)
	}
}
