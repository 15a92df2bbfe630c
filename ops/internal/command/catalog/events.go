package catalog

import (
	"strings"

	"orbpipe/ops/internal/catalog"
	"orbpipe/ops/internal/orbitio/eventrow"
	"orbpipe/ops/stage"
	"orbpipe/pipe"
)

type eventsOptions struct {
	Target catalog.Flags `embed:""`
	Object string        `placeholder:"ID" help:"Only this object's."`
}

func (o *eventsOptions) Build(plan *stage.Plan) error {
	return buildSource(plan, o.Target, func(store *catalog.Store, out *feeder) error {
		out.columns = append(eventrow.Columns(), "status", "pieces")
		return store.View(func(v *catalog.View) error {
			return v.Incidents(catalog.Selection{ObjectID: o.Object}, out.incident)
		})
	})
}

func (f *feeder) incident(e *catalog.Incident) error {
	return f.row(func(batch *pipe.Batch) pipe.Time {
		eventrow.Append(batch, e.Event)
		batch.AppendStrings(string(e.Status), strings.Join(e.Pieces, " "))
		return pipe.NoTime
	})
}
