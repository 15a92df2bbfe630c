package catalog

import (
	"orbpipe/ops/internal/catalog"
	"orbpipe/ops/internal/orbitio/earthflags"
	"orbpipe/ops/stage"
	"orbpipe/pipe"
)

type listOptions struct {
	Target      catalog.Flags    `embed:""`
	Object      string           `placeholder:"ID" help:"Only this object, whatever its standing."`
	All         bool             `help:"Also the objects that are lost, decayed, fragmented, merged or dissolved."`
	Orientation earthflags.Flags `embed:""`
}

// buildOrbitSource is buildSource for a sub-command that gives orbits.
func buildOrbitSource(
	plan *stage.Plan, target catalog.Flags, orientation earthflags.Flags,
	read func(*catalog.View, orbitWriter, *feeder) error,
) error {
	earth, err := orientation.Earth()
	if err != nil {
		return err
	}
	return buildSource(plan, target, func(store *catalog.Store, out *feeder) error {
		if err := warnOfForces(store, out); err != nil {
			return err
		}
		return store.View(func(v *catalog.View) error { return read(v, newOrbitWriter(earth, v), out) })
	})
}

func (o *listOptions) Build(plan *stage.Plan) error {
	return buildOrbitSource(plan, o.Target, o.Orientation, o.list)
}

func (o *listOptions) list(v *catalog.View, w orbitWriter, out *feeder) error {
	out.columns = w.objectColumns()
	return v.Objects(catalog.Selection{ObjectID: o.Object}, func(object *catalog.Object) error {
		if object.Standing != catalog.Active && !o.All && o.Object == "" {
			return nil
		}
		return w.object(out, object)
	})
}

type trackletsOptions struct {
	Target  catalog.Flags `embed:""`
	Object  string        `placeholder:"ID" help:"Only this object's."`
	Pending bool          `help:"Only those that have no object."`
}

func (o *trackletsOptions) Build(plan *stage.Plan) error {
	if o.Pending && o.Object != "" {
		return pipe.Usagef("give --object or --pending, not both")
	}
	return buildSource(plan, o.Target, func(store *catalog.Store, out *feeder) error {
		out.columns = trackletColumns()
		return store.View(func(v *catalog.View) error {
			return v.Tracklets(catalog.Selection{ObjectID: o.Object, Pending: o.Pending}, out.tracklet)
		})
	})
}

type historyOptions struct {
	Target      catalog.Flags    `embed:""`
	Object      string           `placeholder:"ID" help:"Only this object's."`
	Orientation earthflags.Flags `embed:""`
}

func (o *historyOptions) Build(plan *stage.Plan) error {
	return buildOrbitSource(plan, o.Target, o.Orientation, func(v *catalog.View, w orbitWriter, out *feeder) error {
		out.columns = w.changeColumns()
		return v.History(catalog.Selection{ObjectID: o.Object}, func(c *catalog.Change) error { return w.change(out, c) })
	})
}
