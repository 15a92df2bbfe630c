package catalog

import (
	"log/slog"

	"orbpipe/ops/internal/catalog"
	"orbpipe/ops/internal/catalog/report"
	"orbpipe/pipe"
)

// approaches runs list, screen and risk as a graph of their own, under the catalogue's forces.
func (o *reportOptions) approaches(store *catalog.Store, out *feeder, log *slog.Logger) (*report.Approaches, error) {
	stored, err := store.Forces()
	if err != nil {
		return nil, err
	}
	earth := o.Model.earth
	forces, err := stored.Forces(earth.Orientation, o.Model.Forces.Indices())
	if err != nil {
		return nil, err
	}
	list := &source{o.Target, func(store *catalog.Store, out *feeder) error {
		return store.View(func(v *catalog.View) error { return new(listOptions).list(v, newOrbitWriter(earth, v), out) })
	}}
	var graph pipe.Graph
	risks, err := o.Outlook.Add(&graph, graph.Source("catalog list", list), earth, forces)
	if err != nil {
		return nil, err
	}
	found := &report.Approaches{Span: o.Outlook.Approaches.Duration, Radius: *o.Outlook.Radius}
	graph.Operator("report", found, risks)
	_, err = graph.Run(out.ctx, pipe.Options{Log: log})
	return found, err
}
