package predict

import (
	"fmt"

	"orbpipe/formats"
	"orbpipe/ops/internal/orbitio/earthflags"
	"orbpipe/ops/internal/orbitio/ephemerisrow"
	"orbpipe/ops/stage"
	"orbpipe/pipe"
)

// Compare gives each orbit's error against a reference ephemeris.
var Compare = stage.Command{
	Name:    "compare",
	Summary: "Give each orbit's error against a reference ephemeris.",
	Help: "The reference is an SP3 file, an OEM or any table of states, and is interpolated to each row's epoch. Rows are " +
		"matched by object_id. radial, along, across and distance are the row less the reference, in km; with a " +
		"covariance they are also given in sigmas. A row that the reference does not cover has the status failed.",
	Examples: []stage.Example{
		{About: "What leaving out the Sun and the Moon does in six hours",
			Shell: "orbpipe propagate --for 6h --step 2min testdata/examples/five-orbits.csv > reference.csv && " +
				"orbpipe propagate --for 6h --step 7min --bodies none testdata/examples/five-orbits.csv " +
				"then compare --reference reference.csv then plot errors.png"},
	},
	New: func() stage.Stage { return new(compareOptions) },
}

type compareOptions struct {
	Reference []string `required:"" placeholder:"FILE" sep:"none" help:"The true trajectories. Repeatable."`
	Object    string   `placeholder:"ID" help:"Compare every row with this object of the reference, whatever its own id."`

	Earth earthflags.Flags `embed:""`
	stage.Input
}

func (o *compareOptions) Build(plan *stage.Plan) (err error) {
	c := new(compareOperator)
	if c.earth, err = o.Earth.Earth(); err != nil {
		return err
	}
	origin := formats.Origin{Warn: func(message string) { plan.Log.Warn(message) }}
	for _, path := range o.Reference {
		if err := c.references.ReadFile(path, origin, c.earth.Orientation); err != nil {
			return fmt.Errorf("--reference: %w", err)
		}
	}
	if len(c.references.All) == 0 {
		return fmt.Errorf("--reference: %s has no rows", o.Reference[0])
	}
	if o.Object != "" {
		if c.only = c.references.Find(ephemerisrow.Name{ObjectID: o.Object}); c.only == nil {
			return pipe.Usagef("--object: the reference has no object %s; it starts with %s", o.Object, c.references.All[0].Name)
		}
	}
	return plan.Then(o.Input, c)
}
