package predict

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"time"

	"orbpipe/formats"
	"orbpipe/ops/internal/astro/sgp4"
	"orbpipe/ops/internal/io/output"
	"orbpipe/ops/internal/orbitio/cells"
	"orbpipe/ops/internal/orbitio/detectionrow"
	"orbpipe/ops/internal/orbitio/earthflags"
	"orbpipe/ops/internal/orbitio/elementrow"
	"orbpipe/ops/internal/orbitio/ephemerisrow"
	"orbpipe/ops/internal/orbitio/forceflags"
	"orbpipe/ops/internal/orbitio/orbitrow"
	"orbpipe/ops/internal/orbitio/spanflags"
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
	Reach spanflags.Reach `embed:""`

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
	p.reach = o.Reach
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

// tleOperator hands each orbit to the worker pool.
type tleOperator struct {
	span                 time.Duration
	epoch                pipe.Time // NoTime for each orbit's own
	reach                spanflags.Reach
	id, name, designator string
	earth                *earthflags.Earth
	forces               forceflags.Forces

	reader *ephemerisrow.Reader
}

func (*tleOperator) Reopens() bool { return true }

func (p *tleOperator) Open(inputs []pipe.Schema) ([]pipe.Schema, error) {
	if inputs[0].Relation {
		return nil, errors.New("tle cannot take back an element set, so it takes no rows with op and op_time")
	}
	var err error
	if p.reader, err = ephemerisrow.NewReader(inputs[0], p.forces, ephemerisrow.Options{}); err != nil {
		return nil, err
	}
	columns := append(elementrow.Columns(), "mean_motion_dot", "fit_rms", "fit_max", "status", "reason")
	return []pipe.Schema{pipe.NewSchema(columns...)}, nil
}

// Advance drops time marks, since an epoch lies before the time of its row.
func (*tleOperator) Advance(pipe.Mark, *pipe.Output) error { return nil }

func (p *tleOperator) Push(_ int, batch *pipe.Batch, out *pipe.Output) error {
	err := p.reader.Each(batch, out, func(e *ephemerisrow.Row, c *cells.Reader, stamp pipe.Stamp) {
		if p.epoch != pipe.NoTime && !p.reach.Admits(e, c, p.epoch) {
			return
		}
		set := p.identify(c, e)
		out.Go("", func(out *pipe.Output) error { return p.write(set, e, stamp.Place, out) })
	})
	return cmp.Or(err, out.Err())
}

// identify gives a set that has only its object's names.
func (p *tleOperator) identify(c *cells.Reader, e *ephemerisrow.Row) elementrow.Set {
	set := elementrow.Set{
		ObjectID:   cmp.Or(p.id, e.Initial.ObjectID),
		Name:       cmp.Or(p.name, c.Text(c.Schema.Index("object_name"))),
		Designator: cmp.Or(p.designator, c.Text(c.Schema.Index("international_designator"))),
	}
	if set.ObjectID == "" && set.Name == "" && e.Initial.TrackletID != "" {
		set.Name = "tracklet " + e.Initial.TrackletID
	}
	return set
}

// write fits one orbit. A fit that fails gives a warning, and the run goes on.
func (p *tleOperator) write(set elementrow.Set, e *ephemerisrow.Row, place pipe.Place, out *pipe.Output) error {
	epoch := p.epoch
	if epoch == pipe.NoTime {
		epoch = e.Initial.State.Epoch
	}
	if err := e.Approach(e.Initial.State.Epoch, epoch, out.Err); err != nil {
		return err
	}
	result, err := fitElementSet(e, p.earth.Orientation, epoch, p.span)
	if err != nil {
		out.Warn(fmt.Sprintf("%s: no element set is written: %v", place, err))
		return nil
	}
	p.earth.Check(epoch, out)
	status, reason := e.Initial.Status, ""
	if result.doubt != nil {
		status, reason = orbitrow.Poor, result.doubt.Error()
		out.Warn(fmt.Sprintf("%s: the element set is poor: %s", place, reason))
	}
	set.Elements = result.Elements
	fitted, err := sgp4.New(set.Elements)
	if err != nil {
		return err
	}
	batch := out.Next()
	set.Append(batch)
	batch.AppendNumber(detectionrow.Round(fitted.MeanMotionDot(), 8))
	batch.AppendNumber(detectionrow.Round(result.RMS, 3))
	batch.AppendNumber(detectionrow.Round(result.Worst, 3))
	batch.AppendStrings(string(status), reason)
	batch.EndRow(pipe.Stamp{Time: set.Epoch, Place: place})
	return nil
}
