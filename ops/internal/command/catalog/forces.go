package catalog

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/alecthomas/kong"

	"orbpipe/ops/internal/astro/correlate"
	"orbpipe/ops/internal/catalog"
	"orbpipe/ops/internal/orbitio/earthflags"
	"orbpipe/ops/internal/orbitio/forceflags"
	"orbpipe/ops/stage"
	"orbpipe/pipe"
)

// modelOptions are the flags of each sub-command that integrates. The force flags choose a new catalogue's forces,
// and must agree with those of one that exists.
type modelOptions struct {
	// A metre a day is far below a radar's errors, and costs less than the centimetre of other commands.
	Forces      forceflags.Flags `embed:"" set:"tolerance=0.001"`
	Orientation earthflags.Flags `embed:""`

	typed []string // the names of the flags on the command line
	asked forceflags.Settings
	earth *earthflags.Earth
}

// AfterApply is called by kong. It notes which flags were typed, since only those can disagree with a catalogue.
func (o *modelOptions) AfterApply(ctx *kong.Context) error {
	for _, step := range ctx.Path {
		if step.Flag != nil {
			o.typed = append(o.typed, step.Flag.Name)
		}
	}
	return nil
}

// load checks the flags, and reads the files that they name.
func (o *modelOptions) load() (err error) {
	if o.asked, err = o.Forces.Settings(); err != nil {
		return err
	}
	o.earth, err = o.Orientation.Earth()
	return err
}

// open opens a catalogue or, where there is none, makes one with the forces of the flags.
func (o *modelOptions) open(target catalog.Flags, waiting func() error) (*catalog.Store, error) {
	store, err := target.Open(waiting)
	if !errors.Is(err, catalog.ErrNoCatalog) {
		return store, err
	}
	// Forces that make no model must not be stored.
	if _, err := o.asked.Forces(o.earth.Orientation, o.Forces.Indices()); err != nil {
		return nil, err
	}
	return target.Create(waiting, o.asked.TruncatedTo(o.asked))
}

// model gives the estimators with the catalogue's own forces.
func (o *modelOptions) model(store *catalog.Store) (*correlate.Model, error) {
	stored, err := store.Forces()
	if err != nil {
		return nil, err
	}
	for _, asked := range o.asked.TruncatedTo(stored) {
		own := stored.Find(asked.Flag)
		if !slices.Contains(o.typed, asked.Flag) || asked.Same(own) {
			continue
		}
		if own.Content != "" {
			own.Value += " (as that file was then)"
		}
		return nil, pipe.Usagef("%s was made with %s, and cannot change to %s: leave the flag out, "+
			"or ingest the tracklets into a new catalogue", store.Name, own, asked)
	}
	forces, err := stored.Forces(o.earth.Orientation, o.Forces.Indices())
	if err != nil {
		return nil, fmt.Errorf("%s: %w", store.Name, err)
	}
	return correlate.NewModel(forces.Model), nil
}

// warnOfForces names the flags that other commands need to move the catalogue's orbits as it does.
func warnOfForces(store *catalog.Store, out *feeder) error {
	stored, err := store.Forces()
	if err != nil {
		return err
	}
	usual, err := forceflags.Default().Settings()
	var flags []string
	for _, own := range stored {
		// The tolerance is no force, and each row has its own drag and radiation.
		if !slices.Contains([]string{"tolerance", "drag", "radiation"}, own.Flag) && !own.Same(usual.Find(own.Flag)) {
			flags = append(flags, own.String())
		}
	}
	if len(flags) > 0 {
		out.feed.Warn("these orbits were fitted with " + strings.Join(flags, " ") + "; give the same to propagate them")
	}
	return err
}

type forcesOptions struct {
	Target catalog.Flags `embed:""`
}

func (o *forcesOptions) Build(plan *stage.Plan) error {
	return buildSource(plan, o.Target, func(store *catalog.Store, out *feeder) error {
		out.columns = []string{"flag", "value"}
		stored, err := store.Forces()
		for i := 0; err == nil && i < len(stored); i++ {
			err = out.row(func(batch *pipe.Batch) pipe.Time {
				return appendCells(batch, []string{stored[i].Flag, stored[i].Value}, -1)
			})
		}
		return err
	})
}
