package catalog

import (
	"fmt"
	"os"
	"runtime/debug"

	"orbpipe/ops/internal/catalog"
	"orbpipe/ops/internal/orbitio/ephemerisrow"
	"orbpipe/ops/internal/orbitio/forceflags"
	"orbpipe/ops/internal/orbitio/stations"
	"orbpipe/ops/internal/orbitio/tracklet"
	"orbpipe/ops/stage"
)

type ingestOptions struct {
	Target catalog.Flags  `embed:""`
	Sites  stations.Flags `embed:""`

	Prior []string `placeholder:"FILE" sep:"none" help:"Element sets or orbits of new objects; known ones are skipped."`

	Rough ephemerisrow.PriorFlags `embed:""`

	Completion tracklet.Flags `embed:""`
	Model      modelOptions   `embed:""`
	stage.Input
}

func (o *ingestOptions) Build(plan *stage.Plan) error {
	if err := o.Target.Check(plan.Keeps); err != nil {
		return err
	}
	sites, err := o.Sites.Table()
	if err != nil {
		return err
	}
	if err := o.Model.load(); err != nil {
		return err
	}
	// The objects' arcs are most of the heap, and they last. Go's default would let as much again pile up as garbage.
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(45)
	}
	op := &ingester{target: o.Target, options: &o.Model, rough: o.Rough}
	// A faulty prior is reported before the catalogue is opened. Reading one takes only the parameters' names from
	// these forces; it is carried by the catalogue's own.
	flags := forceflags.Default()
	flags.Atmosphere = o.Model.Forces.Atmosphere
	usual, err := flags.Forces(o.Model.earth.Orientation)
	if err != nil {
		return err
	}
	if op.priors, err = readPriors(o.Prior, usual); err != nil {
		return fmt.Errorf("--prior: %w", err)
	}
	if op.Assembler, err = o.Completion.Assembler(sites, op.take); err != nil {
		return err
	}
	err = plan.Then(o.Input, op)
	op.acknowledged, op.feed = plan.Traits.Acknowledges, plan.IsFeed
	return err
}
