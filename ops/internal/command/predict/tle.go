package predict

import (
	"cmp"
	"strings"
	"time"

	"orbpipe/formats"
	"orbpipe/ops/internal/io/output"
	"orbpipe/ops/internal/orbitio/earthflags"
	"orbpipe/ops/internal/orbitio/forceflags"
	"orbpipe/ops/stage"
	"orbpipe/pipe"
)

// TLE fits an SGP4 element set to each orbit.
var TLE = stage.Command{
	Name:    "tle",
	Summary: "Fit an element set to each orbit, and write it as a TLE or an OMM.",
	Help: "Each orbit is integrated over the span, which is at least two revolutions, and SGP4 is fitted to it by " +
		"least squares. The fit's error, in km, is in the columns fit_rms and fit_max, among an OMM's user-defined " +
		"parameters, and on standard error beside a TLE. Within a chain the element sets go on as rows. " +
		"To change only the format of element sets, use sink.",
	Examples: []stage.Example{
		{About: "TLEs of five orbits", Shell: "orbpipe tle --drag 0.02 testdata/examples/five-orbits.csv"},
		{About: "The same as OMMs in XML, fitted over one day",
			Shell: "orbpipe tle --drag 0.02 --for 1d --format omm-xml testdata/examples/five-orbits.csv"},
		{About: "An element set moved to another epoch",
			Shell: "orbpipe tle --epoch 2013-11-22 testdata/examples/envisat.tle"},
	},
	New: func() stage.Stage { return new(tleOptions) },
}

type tleOptions struct {
	Format string `placeholder:"NAME" help:"tle (the default), omm, omm-xml, omm-json, omm-csv, or csv for plain rows."`

	Epoch *stage.Time     `placeholder:"TIME" help:"The element sets' epoch (default: each orbit's own)."`
	For   *stage.Duration `placeholder:"D" help:"The span of the fit from the epoch; negative goes back (default 3d)."`

	ObjectID   string `placeholder:"NUMBER" help:"The catalogue number, in place of each row's object_id."`
	Name       string `placeholder:"TEXT" help:"The object's name, in place of each row's object_name."`
	Designator string `placeholder:"TEXT" help:"The international designator, as 2002-009A, in place of each row's."`

	Earth earthflags.Flags `embed:""`
	Force forceflags.Flags `embed:""`
	stage.Input
}

const (
	// defaultFitSpan is long enough to tell drag from the daily terms that SGP4 lacks.
	defaultFitSpan = 3 * 24 * time.Hour
	maxFitSpan     = 60 * 24 * time.Hour
)

func (o *tleOptions) Build(plan *stage.Plan) error {
	p := &tleOperator{span: defaultFitSpan, epoch: pipe.NoTime, id: o.ObjectID, name: o.Name, designator: o.Designator}
	if o.For != nil {
		if p.span = o.For.Duration; p.span.Abs() > maxFitSpan {
			return pipe.Usagef("--for must be at most 60d")
		}
	}
	if o.Epoch != nil {
		p.epoch = o.Epoch.Time
	}
	var err error
	if p.earth, err = o.Earth.Earth(); err != nil {
		return err
	}
	if p.forces, err = o.Force.Forces(p.earth.Orientation); err != nil {
		return err
	}
	stream, err := plan.Input(o.Input)
	if err != nil {
		return err
	}
	stream = plan.Graph.Operator(plan.Name(), p, stream)
	if strings.EqualFold(o.Format, "csv") || o.Format == "" && !plan.Last() {
		plan.Output(stream)
		return nil
	}
	if !plan.Last() {
		return pipe.Usagef("within a chain tle gives rows: put --format %s on a sink after it", o.Format)
	}
	sink, err := output.NewFile("", plan.Telling(formats.WriteOptions{Format: cmp.Or(o.Format, "tle")}))
	if err != nil {
		return err
	}
	plan.Sink("standard output", "", sink, stream)
	return nil
}
