package inspect

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"orbpipe/ops/internal/chart"
	"orbpipe/ops/internal/orbitio/cells"
	"orbpipe/pipe"
)

// plotOperator adds each row to the figure. It emits no rows.
type plotOperator struct {
	*plotOptions
	figure *chart.Figure
	schema pipe.Schema
	view   plotView
	groups *colourGroups
	// encounter takes the place of all the rest, for its view, since it reads whole approaches.
	encounter *encounterView
	finish    func() // what the view does after the last row, or nil

	x          int        // the column for the x axis, or −1 for the row's number
	xClock     pipe.Clock // how x is read as a time; NoClock for plain numbers
	xUndecided bool       // true until x's first value shows whether the column holds dates
	rows       int
	numbers    []int     // the columns that the view needs as numbers
	values     []float64 // their values in the present row
}

// plotView adds a row to the figure. The values are those of plotOperator.numbers, with NaN for null.
type plotView func(row pipe.Row, x float64, values []float64)

func (o *plotOperator) Open(inputs []pipe.Schema) (_ []pipe.Schema, err error) {
	o.schema = inputs[0]
	name := o.View
	if name == "" && len(o.Y) == 0 {
		name = o.suitableView()
	}
	if name == "encounter" {
		if o.X != "" || o.By != "" {
			return nil, pipe.Usagef("the view of an encounter has no --x or --by; --y draws columns")
		}
		o.encounter = &encounterView{figure: o.figure}
		return inputs, o.encounter.open(o.schema)
	}
	if o.groups, err = o.groupsBy(cmp.Or(o.By, o.firstColumn(plotViews[name].by...))); err != nil {
		return nil, err
	}
	columns, err := o.viewColumns(name)
	if err != nil {
		return nil, err
	}
	o.view = plotViews[name].start(o, columns)
	o.values = make([]float64, len(o.numbers))
	return inputs, o.findX(cmp.Or(o.X, o.firstColumn(plotViews[name].x...), o.schema.Timestamp))
}

// suitableView names the view that the columns suggest, or gives "".
func (o *plotOperator) suitableView() string {
	switch {
	case o.firstColumn("metric") != "" && o.firstColumn("operator") != "":
		return "metrics"
	case o.firstColumn("measurement") != "" && o.firstColumn("residual") != "":
		return "residuals"
	case o.firstColumn("other_x") != "":
		return "encounter"
	case o.firstColumn("along") != "" && o.firstColumn("distance_in_sigmas") != "":
		return "errors"
	case o.firstColumn("range", "azimuth", "elevation") != "":
		return "tracklet"
	}
	return ""
}

// firstColumn gives the first of the names that is a column, or "".
func (o *plotOperator) firstColumn(names ...string) string {
	for _, name := range names {
		if _, err := o.schema.Find(name); err == nil {
			return name
		}
	}
	return ""
}

// viewColumns finds the columns that a view draws.
func (o *plotOperator) viewColumns(view string) (columns []int, err error) {
	flag, names, all := "--view "+view, plotViews[view].columns, strings.Join(o.schema.Names(), ", ")
	switch view {
	case "":
		if flag, names = "--y", o.Y; len(names) == 0 {
			return nil, pipe.Usagef("say what to draw, with --y or --view; the columns are %s", all)
		}
	case "tracklet":
		names = slices.DeleteFunc(slices.Clone(names), func(name string) bool { return o.firstColumn(name) == "" })
		if len(names) == 0 {
			return nil, fmt.Errorf("%s needs a column range, azimuth, elevation or range_rate; the columns are %s",
				flag, all)
		}
	}
	for _, name := range names {
		column, err := o.schema.Find(name)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", flag, err)
		}
		columns = append(columns, column)
	}
	return columns, nil
}

// findX sets the x axis to the named column, or to the row's number if the name is empty.
func (o *plotOperator) findX(name string) (err error) {
	if name == "" {
		o.x, o.figure.X = -1, chart.Axis{Label: "row"}
		return nil
	}
	if o.x, err = o.schema.Find(name); err != nil {
		return fmt.Errorf("--x: %w", err)
	}
	o.figure.X, o.xUndecided = columnAxis(o.schema.Columns[o.x].Name), o.x != o.schema.TimeIndex()
	if !o.xUndecided && o.schema.Clock != pipe.Seconds {
		label := strings.Replace(o.schema.Timestamp, "mjd", "time", 1)
		o.xClock, o.figure.X = o.schema.Clock, chart.Axis{Label: label, Scale: chart.Time}
	}
	return nil
}

func (o *plotOperator) Push(_ int, batch *pipe.Batch, out *pipe.Output) error {
	if o.encounter != nil {
		return o.encounter.push(batch, out)
	}
	for i := range batch.Len() {
		row, stamp := batch.Row(i), batch.Stamp(i)
		if stamp.Retract {
			continue
		}
		o.rows++
		c := cells.Reader{Schema: &o.schema, Row: row, Place: stamp.Place}
		x := o.readX(&c, stamp)
		for j, column := range o.numbers {
			o.values[j] = numberOrNaN(&c, column)
		}
		if c.Fault == nil {
			o.view(row, x, o.values)
		} else if err := out.Reject(row, c.Fault); err != nil {
			return err
		}
	}
	return nil
}

func (o *plotOperator) Finish(out *pipe.Output) error {
	if o.encounter != nil {
		o.encounter.finish(out)
	}
	if o.finish != nil {
		o.finish()
	}
	return nil
}

// readX gives the row's x, or NaN for null.
func (o *plotOperator) readX(c *cells.Reader, stamp pipe.Stamp) float64 {
	if o.x < 0 {
		return float64(o.rows)
	}
	cell, name := c.Row.Cell(o.x), o.schema.Columns[o.x].Name
	if o.xUndecided && len(cell) > 0 {
		o.xUndecided = false
		if _, err := pipe.ISO.Parse(cell); err == nil {
			o.xClock, o.figure.X = pipe.ISO, chart.Axis{Label: name, Scale: chart.Time}
		}
	}
	if o.xClock == pipe.NoClock || len(cell) == 0 {
		return numberOrNaN(c, o.x)
	}
	if stamp.Time != pipe.NoTime && !o.schema.Relation && name == o.schema.Timestamp {
		return chart.Seconds(stamp.Time)
	}
	t, err := o.xClock.Parse(cell)
	if err != nil {
		c.Failf(o.x, "%.40q is not a time: %w", cell, err)
	}
	return chart.Seconds(t)
}

func numberOrNaN(c *cells.Reader, column int) float64 {
	if !c.Has(column) {
		return math.NaN()
	}
	return c.Number(column)
}
