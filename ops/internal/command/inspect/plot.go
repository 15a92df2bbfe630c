package inspect

import (
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"

	"orbpipe/ops/internal/chart"
	"orbpipe/ops/internal/io/output"
	"orbpipe/ops/stage"
	"orbpipe/pipe"
)

// Plot draws a stream's columns, or a ready-made view of it, as a PNG or SVG file.
var Plot = stage.Command{
	Name:    "plot",
	Summary: "Draw a stream, as PNG or SVG.",
	Help: "Each --y gets a panel. --view is tracklet, sky, residuals, errors, encounter or metrics. " +
		"Without --y or --view, the view is the one that suits the columns. " +
		"The picture is written whole, once the input has ended, " +
		"and long streams are thinned without losing a lone point. " +
		"--style auto draws lines where x keeps one direction, and otherwise dots.",
	Examples: []stage.Example{
		{About: "Draw a tracklet's measurements", Shell: "orbpipe plot pass.png testdata/examples/envisat.csv"},
		{About: "Draw its track across the sky",
			Shell: "orbpipe plot sky.svg --view sky testdata/examples/envisat.csv"},
		{About: "Draw any columns",
			Shell: "orbpipe propagate --for 1d --step 5min testdata/examples/five-orbits.csv " +
				"then plot day.png --y altitude,speed --by object_id"},
	},
	New: func() stage.Stage { return new(plotOptions) },
}

type plotOptions struct {
	Picture string   `arg:"" help:"The file to write, ending in .png or .svg."`
	X       string   `placeholder:"COLUMN" help:"The column across (default: the timestamp, or the row's number)."`
	Y       []string `placeholder:"COLUMN" help:"The columns to draw, a panel each."`
	By      string   `placeholder:"COLUMN" help:"Give each value of this column a colour."`
	View    string   `placeholder:"NAME" enum:",tracklet,sky,residuals,errors,encounter,metrics" default:"" help:"A ready-made picture."`
	Style   string   `enum:"auto,line,dots" default:"auto" help:"How to draw --y: auto, line or dots."`
	Title   string   `placeholder:"TEXT" help:"A line above the picture."`
	Width   int      `placeholder:"PIXELS" help:"The picture's width (default: 900, or 600 for the sky)."`
	Height  int      `placeholder:"PIXELS" help:"The picture's height (default: to suit the panels)."`
	stage.Input
}

const maxPlotPanels = 8

func (o *plotOptions) Build(plan *stage.Plan) error {
	if err := o.check(plan); err != nil {
		return err
	}
	stream, err := plan.Input(o.Input)
	if err != nil {
		return err
	}
	figure := &chart.Figure{Title: o.Title, Width: o.Width, Height: o.Height}
	filled := plan.Graph.Operator(plan.Name(), &plotOperator{plotOptions: o, figure: figure}, stream)
	plan.Sink("sink "+o.Picture, o.Picture, &pictureSink{o.Picture, figure, plan.Log}, filled)
	return nil
}

func (o *plotOptions) check(plan *stage.Plan) error {
	const smallest, largest = 200, 8000
	for _, size := range [...]int{o.Width, o.Height} {
		if size != 0 && (size < smallest || size > largest) {
			return pipe.Usagef("--width and --height must be from %d to %d pixels, not %d", smallest, largest, size)
		}
	}
	switch extension := strings.ToLower(filepath.Ext(o.Picture)); {
	case extension != ".png" && extension != ".svg":
		return pipe.Usagef("the picture's name comes first and must end in .png or .svg, but it is %s", o.Picture)
	case o.View != "" && len(o.Y) > 0:
		return pipe.Usagef("--view chooses its own columns, so it cannot go with --y")
	case o.View == "sky" && o.X != "":
		return pipe.Usagef("--view sky has no --x")
	case len(o.Y) > maxPlotPanels:
		return pipe.Usagef("--y takes at most %d columns", maxPlotPanels)
	case plan.Unattended:
		return pipe.Usagef("plot draws once, when its input ends: keep the stream with sink --append, and plot that file")
	}
	if _, err := os.Stat(filepath.Dir(o.Picture)); errors.Is(err, os.ErrNotExist) {
		return fmt.Errorf("cannot write %s: there is no folder %s", o.Picture, filepath.Dir(o.Picture))
	}
	return nil
}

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
