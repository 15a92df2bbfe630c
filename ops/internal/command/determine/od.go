package determine

import (
	"orbpipe/formats"
	"orbpipe/ops/internal/astro/estimate"
	"orbpipe/ops/internal/astro/iod"
	"orbpipe/ops/internal/orbitio/earthflags"
	"orbpipe/ops/internal/orbitio/ephemerisrow"
	"orbpipe/ops/internal/orbitio/forceflags"
	"orbpipe/ops/internal/orbitio/orbitrow"
	"orbpipe/ops/internal/orbitio/stations"
	"orbpipe/ops/internal/orbitio/tracklet"
	"orbpipe/ops/stage"
	"orbpipe/pipe"
)

const example = "orbpipe od --stations testdata/examples/stations.csv testdata/examples/two-objects.csv"

// OD is orbit determination from many tracklets of known objects.
var OD = stage.Command{
	Name:    "od",
	Summary: "Refine each object's orbit with every tracklet that names it.",
	Help: "Detections need a timestamp, object_id, and a range or angles. After each tracklet comes the " +
		"object's orbit from that one and those before it, with its covariance. Trust an orbit only where its status is " +
		"ok. Burns are bridged. Drag and radiation are estimated: their flags only set the values to start from.\n\n" +
		"The method wls (the default) is least squares on a sliding arc, whose older tracklets stay as a prior. " +
		"The methods ekf and ukf are the extended and unscented Kalman filters.",
	Examples: []stage.Example{
		{About: "Two objects over three days, by least squares", Shell: example},
		{About: "By the unscented filter, and a day ahead",
			Shell: example + " --method ukf then propagate --to 2023-02-14"},
	},
	New: func() stage.Stage { return new(odOptions) },
}

type odOptions struct {
	Sites stations.Flags `embed:""`

	Method estimate.Method `default:"wls" enum:"wls,ekf,ukf" placeholder:"NAME" help:"wls (the default), ekf or ukf."`

	Arc   int      `default:"12" placeholder:"N" help:"How many tracklets wls fits again each time (default 12)."`
	Prior []string `sep:"none" placeholder:"FILE" help:"Orbits or element sets to start from, by object_id. Repeatable."`

	Rough ephemerisrow.PriorFlags `embed:""`

	Events      string           `placeholder:"FILE" help:"Write each burn's time span and size to this file."`
	Residuals   string           `placeholder:"FILE" help:"Write every measurement's residual to this file."`
	Completion  tracklet.Flags   `embed:""`
	Forces      forceflags.Flags `embed:""`
	Orientation earthflags.Flags `embed:""`
	stage.Input
}

func (o *odOptions) Build(plan *stage.Plan) error {
	op, err := o.operator()
	if err != nil {
		return err
	}
	detections, err := plan.Input(o.Input)
	if err != nil {
		return err
	}
	plan.Remembers()
	orbits := plan.Graph.Operator(plan.Name(), op, detections)
	plan.Output(orbits)
	if o.Residuals != "" {
		err = plan.SideFile("--residuals", o.Residuals, formats.WriteOptions{}, orbits.Output(op.residualPort))
	}
	if o.Events != "" && err == nil {
		err = plan.SideFile("--events", o.Events, formats.WriteOptions{}, orbits.Output(op.eventPort))
	}
	return err
}

func (o *odOptions) operator() (*odOperator, error) {
	const shortest, longest = 3, 1000
	if o.Arc < shortest || o.Arc > longest {
		return nil, pipe.Usagef("--arc must be from %d to %d tracklets, not %d", shortest, longest, o.Arc)
	}
	sites, err := o.Sites.Table()
	if err != nil {
		return nil, err
	}
	op := &odOperator{rough: o.Rough}
	if o.Residuals != "" {
		op.residualPort = 1
	}
	if o.Events != "" {
		op.eventPort = op.residualPort + 1
	}
	if op.earth, err = o.Orientation.Earth(); err != nil {
		return nil, err
	}
	forces, err := o.Forces.Forces(op.earth.Orientation)
	if err != nil {
		return nil, err
	}
	op.model = estimate.Model{Force: forces.Model, Method: o.Method, Window: o.Arc}
	op.writer = orbitrow.Writer{Earth: op.earth.Orientation, ObjectID: true, Parameters: forces.Parameters}
	if op.priors, err = readPriors(o.Prior, forces); err != nil {
		return nil, err
	}
	op.atmosphere = forces.Atmosphere
	op.solver = iod.NewSolver(forces.Model)
	op.Assembler, err = o.Completion.Assembler(sites, op.take)
	return op, err
}
