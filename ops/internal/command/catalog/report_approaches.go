package catalog

import (
	"cmp"
	"context"
	"log/slog"
	"time"

	"orbpipe/ops/internal/catalog"
	"orbpipe/ops/internal/catalog/report"
	"orbpipe/ops/stage"
	"orbpipe/pipe"
)

// approaches runs list, screen and risk as a graph of their own, under the catalogue's forces. At is the report's time.
func (o *reportOptions) approaches(store *catalog.Store, out *feeder, at pipe.Time) (*report.Approaches, error) {
	// Maintenance or a fast clock may have gone into the future, and the days before that must not be skipped.
	start := pipe.FromUTC(time.Now().Truncate(time.Second))
	if at != pipe.NoTime && (at < start || o.At != nil && !o.At.now) {
		start = at
	}
	outlook := o.Outlook
	outlook.From = cmp.Or(outlook.From, &stage.Time{Time: start})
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
	risks, err := outlook.Add(&graph, graph.Source("catalog list", list), earth, forces)
	if err != nil {
		return nil, err
	}
	found := &report.Approaches{
		From: outlook.From.Time, To: outlook.From.Add(outlook.Approaches.Duration),
		Within: outlook.MissDistance(), Radius: *outlook.Radius,
	}
	graph.Operator("report", found, risks)
	warn := func(message string) {
		found.Warnings = append(found.Warnings, message)
		out.feed.Warn(message)
	}
	_, err = graph.Run(out.ctx, pipe.Options{Log: slog.New(warningHandler{slog.DiscardHandler, warn})})
	return found, err
}

// warningHandler passes on a run's warnings, which come one at a time, and discards the rest of its log.
type warningHandler struct {
	slog.Handler
	warn func(message string)
}

func (warningHandler) Enabled(_ context.Context, level slog.Level) bool {
	return level >= slog.LevelWarn
}

func (h warningHandler) Handle(_ context.Context, record slog.Record) error {
	h.warn(record.Message)
	return nil
}
