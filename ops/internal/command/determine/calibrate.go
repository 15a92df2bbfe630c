package determine

import (
	"fmt"

	"orbpipe/ops/internal/orbitio/earthflags"
	"orbpipe/ops/internal/orbitio/ephemerisrow"
	"orbpipe/ops/internal/orbitio/forceflags"
	"orbpipe/ops/internal/orbitio/stations"
	"orbpipe/ops/internal/orbitio/tracklet"
	"orbpipe/ops/stage"
)

// Calibrate is the calibrate command.
var Calibrate = stage.Command{
	Name:    "calibrate",
	Summary: "Estimate each station's biases and noise, and give the stations table with them.",
	Help: "Detections are those that od takes: each names its object. Once they have ended comes the stations file " +
		"again, with each measurement's noise, the biases of the measurements and the clock, and their sigmas. " +
		"Any command takes it as --stations. A warning names each bias that the data cannot show.\n\n" +
		"Without reference orbits, the first station's clock is taken as right.",
	Examples: []stage.Example{
		{About: "Two radars, from three days of two objects",
			Shell: "orbpipe calibrate --stations testdata/examples/stations.csv testdata/examples/two-objects.csv"},
	},
	New: func() stage.Stage { return new(calibrateOptions) },
}

type calibrateOptions struct {
	Sites stations.Flags `embed:""`

	Reference []string `sep:"none" placeholder:"FILE" help:"Known orbits: SP3, OEM, rows or element sets. Repeatable."`

	Completion  tracklet.Flags   `embed:""`
	Forces      forceflags.Flags `embed:""`
	Orientation earthflags.Flags `embed:""`
	stage.Input
}

func (o *calibrateOptions) Build(plan *stage.Plan) (err error) {
	op := new(calibrateOperator)
	if op.sites, err = o.Sites.Table(); err != nil {
		return err
	}
	if op.earth, err = o.Orientation.Earth(); err != nil {
		return err
	}
	if op.forces, err = o.Forces.Forces(op.earth.Orientation); err != nil {
		return err
	}
	if len(o.Reference) > 0 {
		op.references, err = ephemerisrow.ReadReferences(o.Reference, op.forces, func(text string) { plan.Log.Warn(text) })
		if err != nil {
			return fmt.Errorf("--reference: %w", err)
		}
	}
	if op.Assembler, err = o.Completion.Assembler(op.sites, op.take); err != nil {
		return err
	}
	plan.Remembers()
	return plan.Then(o.Input, op)
}
