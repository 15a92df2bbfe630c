package inspect

import (
	"log/slog"
	"path/filepath"
	"strings"

	"orbpipe/ops/internal/chart"
	"orbpipe/ops/internal/io/output"
	"orbpipe/pipe"
)

// pictureSink writes the figure to its file, once the run that fills it has succeeded.
type pictureSink struct {
	path   string
	figure *chart.Figure
	log    *slog.Logger
}

func (*pictureSink) Open(pipe.Schema) error  { return nil }
func (*pictureSink) Write(*pipe.Batch) error { return nil }
func (*pictureSink) Mark(pipe.Mark) error    { return nil }
func (*pictureSink) Flush() error            { return nil }
func (*pictureSink) Commit() error           { return nil }

func (p *pictureSink) Close(failure error) error {
	if failure != nil {
		return nil
	}
	if p.figure.Empty() {
		p.log.Warn(p.path + " is empty: no row has values to draw")
	}
	draw := p.figure.PNG
	if strings.EqualFold(filepath.Ext(p.path), ".svg") {
		draw = p.figure.SVG
	}
	content, err := draw()
	if err != nil {
		return err
	}
	return output.ReplaceFile(p.path, content)
}
