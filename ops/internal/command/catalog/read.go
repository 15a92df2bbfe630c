package catalog

import (
	"orbpipe/ops/internal/catalog"
	"orbpipe/ops/internal/orbitio/earthflags"
	"orbpipe/ops/stage"
	"orbpipe/pipe"
)

// reading builds a sub-command that changes nothing.
func reading(plan *stage.Plan, target catalog.Flags, columns []string, read func(*catalog.View, *feeder) error) error {
	run := func(store *catalog.Store, out *feeder) error {
		return store.View(func(v *catalog.View) error { return read(v, out) })
	}
	return (&source{target, columns, run}).build(plan)
}

type listOptions struct {
	Target      catalog.Flags    `embed:""`
	Object      string           `placeholder:"ID" help:"Only this object, whatever its standing."`
	All         bool             `help:"Also the objects that are lost, decayed, merged or dissolved."`
	Orientation earthflags.Flags `embed:""`
}

func (o *listOptions) Build(plan *stage.Plan) error {
	w, err := newOrbitWriter(o.Orientation)
	if err != nil {
		return err
	}
	return reading(plan, o.Target, w.objectColumns(), func(v *catalog.View, out *feeder) error {
		return v.Objects(catalog.Selection{ObjectID: o.Object}, func(object *catalog.Object) error {
			if object.Standing != catalog.Active && !o.All && o.Object == "" {
				return nil
			}
			return w.object(out, object)
		})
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
	return reading(plan, o.Target, trackletColumns(), func(v *catalog.View, out *feeder) error {
		return v.Tracklets(catalog.Selection{ObjectID: o.Object, Pending: o.Pending}, out.tracklet)
	})
}

type historyOptions struct {
	Target      catalog.Flags    `embed:""`
	Object      string           `placeholder:"ID" help:"Only this object's."`
	Orientation earthflags.Flags `embed:""`
}

func (o *historyOptions) Build(plan *stage.Plan) error {
	w, err := newOrbitWriter(o.Orientation)
	if err != nil {
		return err
	}
	return reading(plan, o.Target, changeColumns(), func(v *catalog.View, out *feeder) error {
		return v.History(catalog.Selection{ObjectID: o.Object}, func(c *catalog.Change) error { return w.change(out, c) })
	})
}
