package catalog

import (
	"orbpipe/ops/internal/catalog"
	"orbpipe/ops/internal/orbitio/stations"
	"orbpipe/ops/stage"
	"orbpipe/pipe"
)

// spanOptions are those of a sub-command that changes a station's tracklets over a span of time.
type spanOptions struct {
	Target  catalog.Flags `embed:""`
	Station string        `required:"" placeholder:"NAME" help:"The station."`
	From    *stage.Time   `placeholder:"TIME" help:"Only tracklets that begin at this time or later, by its own clock."`
	To      *stage.Time   `placeholder:"TIME" help:"Only those that begin before this time."`
	Model   modelOptions  `embed:""`
}

type spanChange func(*catalog.Keeper, catalog.StationSpan) ([]catalog.Tracklet, error)

func (o *spanOptions) build(plan *stage.Plan, change spanChange) error {
	span := catalog.StationSpan{Station: o.Station, From: timeOr(o.From, pipe.NoTime), To: timeOr(o.To, pipe.Forever)}
	if span.From >= span.To {
		return pipe.Usagef("--from must be before --to")
	}
	if err := o.Model.load(); err != nil {
		return err
	}
	return buildSource(plan, o.Target, func(store *catalog.Store, out *feeder) error {
		out.columns = trackletColumns()
		var changed []catalog.Tracklet
		err := o.Model.commit(store, func(k *catalog.Keeper) (err error) {
			changed, err = change(k, span)
			return err
		})
		for i := 0; err == nil && i < len(changed); i++ {
			err = out.tracklet(&changed[i])
		}
		return err
	})
}

type retractOptions struct {
	Span spanOptions `embed:""`
}

func (o *retractOptions) Build(plan *stage.Plan) error {
	return o.Span.build(plan, (*catalog.Keeper).Retract)
}

type reprocessOptions struct {
	Span     spanOptions `embed:""`
	Stations string      `required:"" placeholder:"FILE" help:"The mended stations file."`
}

func (o *reprocessOptions) Build(plan *stage.Plan) error {
	sites, err := stations.Read(o.Stations)
	if err != nil {
		return err
	}
	station, err := sites.Find([]byte(o.Span.Station))
	if err != nil {
		return err
	}
	return o.Span.build(plan, func(k *catalog.Keeper, span catalog.StationSpan) ([]catalog.Tracklet, error) {
		return k.Reprocess(span, station)
	})
}
