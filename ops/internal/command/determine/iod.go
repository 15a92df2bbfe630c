package determine

import (
	"math"

	"orbpipe/ops/internal/astro/iod"
	"orbpipe/ops/internal/orbitio/earthflags"
	"orbpipe/ops/internal/orbitio/forceflags"
	"orbpipe/ops/internal/orbitio/orbitrow"
	"orbpipe/ops/internal/orbitio/stations"
	"orbpipe/ops/internal/orbitio/tracklet"
	"orbpipe/ops/stage"
	"orbpipe/pipe"
)

const envisat = "orbpipe iod --stations testdata/examples/stations.csv --station TIRA testdata/examples/envisat.csv"

// IOD is the iod command.
var IOD = stage.Command{
	Name:    "iod",
	Summary: "Give an orbit, with its covariance, for each tracklet.",
	Help: "Detections need a timestamp, range (km), azimuth and elevation (degrees). " +
		"Without a tracklet_id, gaps part the passes. " +
		"Wild points are left out. The method fit uses every detection; gibbs and herrick-gibbs use three. " +
		"Trust an orbit only where its status is ok: for poor and failed, the reason column says what is wrong.",
	Examples: []stage.Example{
		{About: "Envisat's orbit from one pass", Shell: envisat},
		{About: "A textbook method on the first, middle and last detection", Shell: envisat + " --method gibbs"},
		{About: "Also a provisional orbit every two minutes of the pass", Shell: envisat + " --every 2min"},
	},
	New: func() stage.Stage { return new(iodOptions) },
}

type iodOptions struct {
	Sites stations.Flags `embed:""`

	Method iod.Method `default:"fit" enum:"fit,gibbs,herrick-gibbs" placeholder:"NAME" help:"${enum} (default fit)."`

	Every *stage.Duration `placeholder:"D" help:"Also give a provisional orbit each time a tracklet grows by D."`

	Completion  tracklet.Flags   `embed:""`
	Forces      forceflags.Flags `embed:""`
	Orientation earthflags.Flags `embed:""`
	stage.Input
}

func (o *iodOptions) Build(plan *stage.Plan) error {
	op, err := o.operator()
	if err != nil {
		return err
	}
	return plan.Then(o.Input, op)
}

func (o *iodOptions) operator() (*iodOperator, error) {
	if o.Every != nil && o.Every.Duration <= 0 {
		return nil, pipe.Usagef("--every must be longer than zero")
	}
	sites, err := o.Sites.Table()
	if err != nil {
		return nil, err
	}
	op := &iodOperator{method: o.Method}
	if op.earth, err = o.Orientation.Earth(); err != nil {
		return nil, err
	}
	// A later file may name objects where the first does not, so the column is always there.
	op.writer = orbitrow.Writer{Earth: op.earth.Orientation, ObjectID: true}
	forces, err := o.Forces.Forces(op.earth.Orientation)
	if err != nil {
		return nil, err
	}
	op.solver = iod.NewSolver(forces.Model)
	if op.Assembler, err = o.Completion.Assembler(sites, op.solve); err != nil {
		return nil, err
	}
	if o.Every != nil {
		op.Every = o.Every.Duration
	}
	return op, nil
}

// iodOperator turns each tracklet that its assembler hands over into an orbit row.
type iodOperator struct {
	*tracklet.Assembler
	method iod.Method
	solver *iod.Solver
	earth  *earthflags.Earth
	writer orbitrow.Writer
}

func (o *iodOperator) Open(inputs []pipe.Schema) ([]pipe.Schema, error) {
	if err := o.Bind(inputs[0], "range", "azimuth", "elevation"); err != nil {
		return nil, err
	}
	return []pipe.Schema{pipe.NewSchema(o.writer.Columns()...)}, nil
}

func (o *iodOperator) solve(t *tracklet.Tracklet, out *pipe.Output) error {
	o.earth.Check(t.Last, out)
	// Long fits take turns, so that their memory does not grow with the number of cores.
	key := ""
	if t.IsLong() {
		key = "long"
	}
	out.Go(key, func(out *pipe.Output) error {
		result := o.solver.Solve(o.method, t.Station, t.Detections)
		fit := orbitrow.Fit{Time: t.Last, Method: string(o.method), Detections: t.Count}
		fit.Used, fit.RMS = result.UsedCount(), result.RMS
		if result.Verdict == iod.Failed {
			if t.Provisional {
				return nil
			}
			fit.RMS = math.NaN()
		}
		orbit, batch := t.Orbit(&result), out.Next()
		o.writer.Append(batch, &orbit, fit)
		batch.EndRow(pipe.Stamp{Time: t.Last, Place: t.Place})
		return nil
	})
	return nil
}
