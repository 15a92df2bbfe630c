package catalog

import (
	"cmp"
	"errors"
	"slices"

	"orbpipe/ops/internal/astro/correlate"
	"orbpipe/ops/internal/catalog"
	"orbpipe/ops/stage"
	"orbpipe/pipe"
)

// commit makes one change to a catalogue, whole or not at all.
func (o *modelOptions) commit(store *catalog.Store, change func(*catalog.Keeper) error) error {
	model, err := o.model(store)
	if err != nil {
		return err
	}
	keeper := catalog.NewKeeper(store, model)
	if err := change(keeper); err != nil {
		return errors.Join(err, keeper.Rollback())
	}
	return keeper.Commit()
}

// lostFlags say when an object is lost.
type lostFlags struct {
	LostAfter stage.Duration `default:"7d" placeholder:"D" help:"An object unseen so long is lost, up to 30d (default 7d)."`

	LostSigma float64 `default:"500" placeholder:"KM" help:"So is one whose position is this uncertain (default 500)."`
}

func (f lostFlags) check() error {
	switch {
	case f.LostAfter.Duration <= 0 || f.LostAfter.Duration > correlate.LongestGap:
		return pipe.Usagef("--lost-after must be longer than zero, and at most 30d")
	case !(f.LostSigma > 0):
		return pipe.Usagef("--lost-sigma must be above zero, not %g", f.LostSigma)
	}
	return nil
}

func (f lostFlags) limits() catalog.Limits {
	return catalog.Limits{Unseen: f.LostAfter.Duration, Sigma: f.LostSigma}
}

type maintainOptions struct {
	Target catalog.Flags `embed:""`
	To     *stage.Time   `placeholder:"TIME" help:"The time, which may be now (default: that of the newest orbit)."`

	Lost lostFlags `embed:""`

	Top int `default:"20" placeholder:"N" help:"Give the N most uncertain active objects; 0 gives all (default 20)."`

	Model modelOptions `embed:""`
}

func (o *maintainOptions) Build(plan *stage.Plan) error {
	if o.Top < 0 {
		return pipe.Usagef("--top must not be below zero")
	}
	if err := cmp.Or(o.Lost.check(), o.Model.load()); err != nil {
		return err
	}
	return buildSource(plan, o.Target, o.run)
}

func (o *maintainOptions) run(store *catalog.Store, out *feeder) error {
	to := pipe.NoTime
	if o.To != nil {
		to = o.To.Time
		o.Model.earth.Check(to, out.feed)
	}
	var outlook *catalog.Outlook
	err := o.Model.commit(store, func(k *catalog.Keeper) (err error) {
		outlook, err = k.Maintain(to, o.Lost.limits())
		return err
	})
	if err != nil {
		return err
	}
	if err := warnOfForces(store, out); err != nil {
		return err
	}
	var w orbitWriter
	var active []*catalog.Object
	err = store.View(func(v *catalog.View) error {
		w = newOrbitWriter(o.Model.earth, v)
		return v.Objects(catalog.Selection{}, func(object *catalog.Object) error {
			if orbit := outlook.Orbits[object.ObjectID]; orbit != nil {
				orbit.ObjectID, orbit.TrackletID, orbit.Station = object.ObjectID, object.TrackletID, object.Station
				if object.Suspected {
					orbit.Status, orbit.Reason = object.Status, object.Reason
				}
				object.Orbit, object.Standing = *orbit, catalog.Active
				active = append(active, object)
			}
			return nil
		})
	})
	out.columns = w.objectColumns()
	if outlook.LooksAhead() {
		out.feed.Log().Warn("the time is over two days past the data, so the predicted orbits are not stored",
			"newest", outlook.Present.String())
	}
	if count := outlook.Count; count[catalog.Lost]+count[catalog.Decayed] > 0 {
		out.feed.Log().Warn("not every object is active", "at", outlook.Time.String(),
			"active", len(active), "lost", count[catalog.Lost], "decayed", count[catalog.Decayed])
	}
	slices.SortStableFunc(active, func(a, b *catalog.Object) int {
		return cmp.Compare(b.Covariance.PositionSigma(), a.Covariance.PositionSigma())
	})
	for i := 0; err == nil && i < len(active) && (o.Top == 0 || i < o.Top); i++ {
		err = w.object(out, active[i])
	}
	return err
}

type unlinkOptions struct {
	Target   catalog.Flags `embed:""`
	Tracklet string        `placeholder:"ID" help:"The tracklet to take from its object."`
	Station  string        `placeholder:"NAME" help:"Its station, where several have that id."`
	Start    *stage.Time   `placeholder:"TIME" help:"The time of its first detection, where several have that id."`
	Object   string        `placeholder:"ID" help:"In place of --tracklet: the object to take all tracklets from."`
	Model    modelOptions  `embed:""`
}

func (o *unlinkOptions) Build(plan *stage.Plan) error {
	if (o.Tracklet == "") == (o.Object == "") || o.Object != "" && (o.Station != "" || o.Start != nil) {
		return pipe.Usagef("give either --tracklet, with --station and --start if need be, or --object")
	}
	if err := o.Model.load(); err != nil {
		return err
	}
	return buildSource(plan, o.Target, func(store *catalog.Store, out *feeder) error {
		out.columns = trackletColumns()
		var left []catalog.Tracklet
		err := o.Model.commit(store, func(k *catalog.Keeper) (err error) {
			left, err = o.unlink(k)
			return err
		})
		for i := 0; err == nil && i < len(left); i++ {
			err = out.tracklet(&left[i])
		}
		return err
	})
}

func (o *unlinkOptions) unlink(k *catalog.Keeper) ([]catalog.Tracklet, error) {
	if o.Object != "" {
		return k.UnlinkObject(o.Object)
	}
	name := catalog.TrackletName{ID: o.Tracklet, Station: o.Station, First: pipe.NoTime}
	if o.Start != nil {
		name.First = o.Start.Time
	}
	return k.UnlinkTracklet(name)
}
