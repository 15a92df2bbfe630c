package catalog

import (
	"cmp"
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"orbpipe/formats"
	"orbpipe/ops/internal/catalog"
	"orbpipe/ops/internal/catalog/report"
	"orbpipe/ops/internal/command/predict"
	"orbpipe/ops/internal/io/output"
	"orbpipe/ops/stage"
	"orbpipe/pipe"
)

type reportOptions struct {
	Target catalog.Flags `embed:""`

	Truth []string `sep:"none" placeholder:"FILE" help:"Judge by this file from simulate --truth. May be repeated."`

	Since string      `placeholder:"TIME|D" help:"Where the charts and events begin: a time, or how long before the end."`
	At    *reportTime `placeholder:"TIME" help:"The report's time, which may be now (default: that of the newest data)."`

	Silence silenceFlag `embed:""`
	Lost    lostFlags   `embed:""`

	Out   string `placeholder:"DIR" help:"Write report.html and every table into this folder."`
	Table string `default:"summary" placeholder:"NAME" help:"The table to give (default summary)."`

	Outlook predict.Outlook `embed:"" group:"Close approaches"`
	Model   modelOptions    `embed:""`
}

// reportTime is a time that knows whether it was given as now.
type reportTime struct {
	stage.Time
	now bool
}

// UnmarshalText implements encoding.TextUnmarshaler.
func (t *reportTime) UnmarshalText(text []byte) error {
	t.now = string(text) == "now"
	return t.Time.UnmarshalText(text)
}

// Help is shown by kong.
func (*reportOptions) Help() string {
	return "The tables are summary, growth, objects, residuals and attention. With --truth, which gives each " +
		"tracklet's true object and state, there are also completeness, true-objects and errors. " +
		"--approaches adds the table approaches."
}

func (o *reportOptions) Build(plan *stage.Plan) error {
	switch names := report.TableNames(len(o.Truth) > 0); {
	case slices.Contains(names, o.Table), o.Table == report.ApproachesTable && o.Outlook.Approaches != nil:
	case o.Table == report.ApproachesTable:
		return pipe.Usagef("--table approaches needs --approaches")
	case slices.Contains(report.TableNames(true), o.Table):
		return pipe.Usagef("--table %s needs --truth", o.Table)
	default:
		return pipe.Usagef("--table is one of %s, not %q", strings.Join(names, ", "), o.Table)
	}
	if ext := strings.ToLower(filepath.Ext(o.Out)); ext == ".html" || ext == ".htm" {
		return pipe.Usagef("--out names a folder, which gets report.html and the tables")
	}
	if o.Out != "" {
		plan.Writes(o.Out)
	}
	since, sinceErr := parseSince(o.Since)
	if err := cmp.Or(sinceErr, o.Silence.check(), o.Lost.check(), o.Outlook.Check(), o.Model.load()); err != nil {
		return err
	}
	return buildSource(plan, o.Target, func(store *catalog.Store, out *feeder) error { return o.run(store, since, out) })
}

// parseSince gives the start of the report's span as a function of its end.
func parseSince(text string) (func(end pipe.Time) pipe.Time, error) {
	var t stage.Time
	var d stage.Duration
	switch {
	case text == "":
		return func(pipe.Time) pipe.Time { return pipe.NoTime }, nil
	case t.UnmarshalText([]byte(text)) == nil:
		return func(pipe.Time) pipe.Time { return t.Time }, nil
	case d.UnmarshalText([]byte(text)) == nil && d.Duration > 0:
		return func(end pipe.Time) pipe.Time { return end.Add(-d.Duration) }, nil
	}
	return nil, pipe.Usagef("--since is a time such as 2023-02-10, or a length such as 3d, not %q", text)
}

func (o *reportOptions) run(store *catalog.Store, since func(pipe.Time) pipe.Time, out *feeder) error {
	model, err := o.Model.model(store)
	if err != nil {
		return err
	}
	options := report.Options{
		Name: filepath.Base(store.Name), Forces: model.Force, At: pipe.NoTime, Since: since,
		Silence: o.Silence.SilentAfter.Duration, Limits: o.Lost.limits(),
	}
	if o.At != nil {
		options.At, options.Live = o.At.Time.Time, o.At.now
	}
	if len(o.Truth) > 0 {
		if options.Truth, err = report.ReadTruth(o.Truth, model.Force); err != nil {
			return err
		}
	}
	var r *report.Report
	err = store.View(func(v *catalog.View) (err error) {
		r, err = report.Read(v, options, out.interrupted)
		return err
	})
	if err == nil && o.Outlook.Approaches != nil {
		r.Approaches, err = o.approaches(store, out, r.Time())
	}
	if err != nil {
		return err
	}
	if warning := r.Warning(); warning != "" {
		out.feed.Warn(warning)
	}
	tables := r.Tables()
	if o.Out != "" {
		if err := saveReport(o.Out, r, tables); err != nil {
			return err
		}
	}
	table := tables[slices.IndexFunc(tables, func(t report.Table) bool { return t.Name == o.Table })]
	out.columns = table.Columns
	timestamp := pipe.NewSchema(table.Columns...).TimeIndex()
	for cells := range table.Rows {
		err := out.row(func(batch *pipe.Batch) pipe.Time { return appendCells(batch, cells, timestamp) })
		if err != nil {
			return err
		}
	}
	return nil
}

// appendCells appends a row's cells, and gives the time in the column timestamp. That is −1 for a table with none.
func appendCells(batch *pipe.Batch, cells []string, timestamp int) pipe.Time {
	batch.AppendStrings(cells...)
	if timestamp < 0 {
		return pipe.NoTime
	}
	t, _ := pipe.ISO.Parse([]byte(cells[timestamp]))
	return t
}

func saveReport(folder string, r *report.Report, tables []report.Table) error {
	page, err := r.Page()
	if err != nil {
		return err
	}
	if err := output.MakeFolder(folder); err != nil {
		return err
	}
	for _, table := range tables {
		sink, err := output.NewFile(filepath.Join(folder, table.Name+".csv"), formats.WriteOptions{NoFormulas: true})
		if err != nil {
			return err
		}
		err = writeTable(sink, table)
		if err := errors.Join(err, sink.Close(err)); err != nil {
			return err
		}
	}
	return output.ReplaceFile(filepath.Join(folder, "report.html"), page)
}

func writeTable(sink pipe.Sink, table report.Table) error {
	schema := pipe.NewSchema(table.Columns...)
	if err := sink.Open(schema); err != nil {
		return err
	}
	var batch pipe.Batch
	for cells := range table.Rows {
		batch.EndRow(pipe.Stamp{Time: appendCells(&batch, cells, schema.TimeIndex())})
	}
	if err := sink.Write(&batch); err != nil {
		return err
	}
	return sink.Commit()
}
