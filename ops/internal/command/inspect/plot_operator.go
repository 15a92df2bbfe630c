package inspect

import (
	"cmp"
	"fmt"
	"math"
	"strings"

	"orbpipe/ops/internal/chart"
	"orbpipe/pipe"
)

// gatherer is the operator that puts rows into the figure. It gives none on.
type gatherer struct {
	*plotOptions
	figure *chart.Figure
	schema pipe.Schema
	view   view
	finish func() // what the view does after the last row, or nil
	// x is a column, or −1 for the row's number. Its clock is NoClock for plain numbers.
	x       int
	xClock  pipe.Clock
	xIsOpen bool // its first value is still to tell whether it holds dates
	rows    int
	// numbers are the columns that the view needs read, and values the present row's.
	numbers []int
	values  []float64
}

// view adds a row to its panels. The values are those of the columns that it asked for, with NaN for null.
type view func(row pipe.Row, x float64, values []float64)

func (g *gatherer) Open(inputs []pipe.Schema) (_ []pipe.Schema, err error) {
	g.schema = inputs[0]
	name := g.View
	if name == "" && len(g.Y) == 0 {
		name = g.suitableView()
	}
	x := cmp.Or(g.X, g.schema.Timestamp)
	switch name {
	case "tracklet":
		g.view, err = g.trackletView()
	case "sky":
		g.view, err = g.skyView()
	case "residuals":
		g.view, err = g.residualsView()
	case "metrics":
		g.view, err = g.metricsView()
		x = cmp.Or(g.X, g.present("elapsed"), x)
	default:
		g.view, err = g.columnsView(g.Y, g.By)
	}
	if err != nil {
		return nil, err
	}
	g.values = make([]float64, len(g.numbers))
	return inputs, g.findX(x)
}

func (g *gatherer) suitableView() string {
	switch {
	case g.present("metric") != "" && g.present("operator") != "":
		return "metrics"
	case g.present("measurement") != "" && g.present("residual") != "":
		return "residuals"
	case g.present("range", "azimuth", "elevation") != "":
		return "tracklet"
	}
	return ""
}

// present gives the first of the names that is a column, or nothing.
func (g *gatherer) present(names ...string) string {
	for _, name := range names {
		if _, err := g.schema.Find(name); err == nil {
			return name
		}
	}
	return ""
}

func (g *gatherer) find(names ...string) ([]int, error) {
	columns := make([]int, len(names))
	for i, name := range names {
		var err error
		if columns[i], err = g.schema.Find(name); err != nil {
			return nil, err
		}
	}
	return columns, nil
}

func (g *gatherer) findX(name string) (err error) {
	if name == "" {
		g.x, g.figure.X = -1, chart.Axis{Label: "row"}
		return nil
	}
	if g.x, err = g.schema.Find(name); err != nil {
		return fmt.Errorf("--x: %w", err)
	}
	g.figure.X, g.xIsOpen = axisOf(g.schema.Columns[g.x].Name), g.x != g.schema.TimeIndex()
	if !g.xIsOpen && g.schema.Clock != pipe.Seconds {
		g.xClock, g.figure.X = g.schema.Clock, chart.Axis{Label: strings.Replace(g.schema.Timestamp, "mjd", "time", 1), Scale: chart.Time}
	}
	return nil
}

func (g *gatherer) Push(_ int, batch *pipe.Batch, out *pipe.Output) error {
	for i := range batch.Len() {
		row, stamp := batch.Row(i), batch.Stamp(i)
		if stamp.Retract {
			continue
		}
		g.rows++
		x, fault := g.readX(row, stamp)
		for j := 0; j < len(g.numbers) && fault == nil; j++ {
			g.values[j], fault = g.number(row, g.numbers[j])
		}
		if fault != nil {
			fault.Place = stamp.Place
			if err := out.Reject(row, fault); err != nil {
				return err
			}
			continue
		}
		g.view(row, x, g.values)
	}
	return nil
}

func (g *gatherer) Finish(*pipe.Output) error {
	if g.finish != nil {
		g.finish()
	}
	return nil
}

func (g *gatherer) readX(row pipe.Row, stamp pipe.Stamp) (float64, *pipe.DataError) {
	if g.x < 0 {
		return float64(g.rows), nil
	}
	cell := row.Cell(g.x)
	if g.xIsOpen && len(cell) > 0 {
		g.xIsOpen = false
		if _, err := pipe.ISO.Parse(cell); err == nil {
			g.xClock, g.figure.X = pipe.ISO, chart.Axis{Label: g.schema.Columns[g.x].Name, Scale: chart.Time}
		}
	}
	if g.xClock == pipe.NoClock || len(cell) == 0 {
		return g.number(row, g.x)
	}
	if stamp.Time != pipe.NoTime && !g.schema.Relation && g.schema.Columns[g.x].Name == g.schema.Timestamp {
		return chart.Seconds(stamp.Time), nil
	}
	t, err := g.xClock.Parse(cell)
	if err != nil {
		return 0, &pipe.DataError{Column: g.schema.Columns[g.x].Name, Cause: fmt.Errorf("%.40q is not a time: %w", cell, err)}
	}
	return chart.Seconds(t), nil
}

func (g *gatherer) number(row pipe.Row, column int) (float64, *pipe.DataError) {
	cell := row.Cell(column)
	if len(cell) == 0 {
		return math.NaN(), nil
	}
	value, ok := pipe.ParseNumber(cell)
	if !ok {
		return 0, &pipe.DataError{Column: g.schema.Columns[column].Name, Cause: fmt.Errorf("%.40q is not a number", cell)}
	}
	return value, nil
}
