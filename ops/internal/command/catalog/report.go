package catalog

import (
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"orbpipe/formats"
	"orbpipe/ops/internal/catalog"
	"orbpipe/ops/internal/catalog/report"
	"orbpipe/ops/internal/io/output"
	"orbpipe/ops/internal/orbitio/earthflags"
	"orbpipe/ops/stage"
	"orbpipe/pipe"
)

type reportOptions struct {
	Target      catalog.Flags    `embed:""`
	Truth       []string         `sep:"none" placeholder:"FILE" help:"Judge the catalogue by each tracklet's true object and state, as simulate --truth writes them. May be repeated."`
	Out         string           `placeholder:"DIR" help:"Write report.html and every table into this folder."`
	Table       string           `default:"summary" placeholder:"NAME" help:"The table to give: summary (the default), growth, objects or residuals; with --truth also completeness, true-objects or errors."`
	Orientation earthflags.Flags `embed:""`
}

func (o *reportOptions) Build(plan *stage.Plan) error {
	switch names := report.TableNames(len(o.Truth) > 0); {
	case slices.Contains(names, o.Table):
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
	return (&source{target: o.Target, run: o.run}).build(plan)
}

func (o *reportOptions) readTruth() (*report.Truth, error) {
	earth, err := o.Orientation.Earth()
	if err != nil || len(o.Truth) == 0 {
		return nil, err
	}
	model, err := newModel(earth)
	if err != nil {
		return nil, err
	}
	return report.ReadTruth(o.Truth, model.Force)
}

func (o *reportOptions) run(store *catalog.Store, out *feeder) error {
	truth, err := o.readTruth()
	if err != nil {
		return err
	}
	var r *report.Report
	err = store.View(func(v *catalog.View) (err error) {
		r, err = report.Read(filepath.Base(store.Name), v, truth, out.interrupted)
		return err
	})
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
		if err := out.row(func(batch *pipe.Batch) pipe.Time { return appendCells(batch, cells, timestamp) }); err != nil {
			return err
		}
	}
	return nil
}

// appendCells gives the time in the cell of the timestamp, whose column may be −1.
func appendCells(batch *pipe.Batch, cells []string, timestamp int) pipe.Time {
	for _, cell := range cells {
		batch.AppendString(cell)
	}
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
		sink, err := output.NewFile(filepath.Join(folder, table.Name+".csv"), formats.WriteOptions{})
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
		if batch.EndRow(pipe.Stamp{Time: appendCells(&batch, cells, schema.TimeIndex())}); batch.Full() {
			if err := sink.Write(&batch); err != nil {
				return err
			}
			batch.Reset()
		}
	}
	if err := sink.Write(&batch); err != nil {
		return err
	}
	return sink.Commit()
}
