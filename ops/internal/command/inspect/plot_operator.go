package inspect

import (
	"cmp"
	"fmt"
	"math"
	"strings"

	"orbpipe/ops/internal/chart"
	"orbpipe/pipe"
)

// plotOperator adds each row to the figure. It emits no rows.
type plotOperator struct {
	*plotOptions
	figure *chart.Figure
	schema pipe.Schema
	view   plotView
	finish func() // what the view does after the last row, or nil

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
	x := cmp.Or(o.X, o.schema.Timestamp)
	switch name {
	case "tracklet":
		o.view, err = o.trackletView()
	case "sky":
		o.view, err = o.skyView()
	case "residuals":
		o.view, err = o.residualsView()
	case "metrics":
		o.view, err = o.metricsView()
		x = cmp.Or(o.X, o.firstColumn("elapsed"), x)
	default:
		o.view, err = o.columnsView(o.Y, o.By)
	}
	if err != nil {
		return nil, err
	}
	o.values = make([]float64, len(o.numbers))
	return inputs, o.findX(x)
}

// suitableView names the view that the columns suggest, or gives "".
func (o *plotOperator) suitableView() string {
	switch {
	case o.firstColumn("metric") != "" && o.firstColumn("operator") != "":
		return "metrics"
	case o.firstColumn("measurement") != "" && o.firstColumn("residual") != "":
		return "residuals"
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

func (o *plotOperator) find(names ...string) ([]int, error) {
	columns := make([]int, len(names))
	for i, name := range names {
		var err error
		if columns[i], err = o.schema.Find(name); err != nil {
			return nil, err
		}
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
	for i := range batch.Len() {
		row, stamp := batch.Row(i), batch.Stamp(i)
		if stamp.Retract {
			continue
		}
		o.rows++
		x, fault := o.readX(row, stamp)
		for j := 0; j < len(o.numbers) && fault == nil; j++ {
			o.values[j], fault = o.number(row, o.numbers[j])
		}
		if fault != nil {
			fault.Place = stamp.Place
			if err := out.Reject(row, fault); err != nil {
				return err
			}
			continue
		}
		o.view(row, x, o.values)
	}
	return nil
}

func (o *plotOperator) Finish(*pipe.Output) error {
	if o.finish != nil {
		o.finish()
	}
	return nil
}

// readX gives the row's x, or NaN for null.
func (o *plotOperator) readX(row pipe.Row, stamp pipe.Stamp) (float64, *pipe.DataError) {
	if o.x < 0 {
		return float64(o.rows), nil
	}
	cell, name := row.Cell(o.x), o.schema.Columns[o.x].Name
	if o.xUndecided && len(cell) > 0 {
		o.xUndecided = false
		if _, err := pipe.ISO.Parse(cell); err == nil {
			o.xClock, o.figure.X = pipe.ISO, chart.Axis{Label: name, Scale: chart.Time}
		}
	}
	if o.xClock == pipe.NoClock || len(cell) == 0 {
		return o.number(row, o.x)
	}
	if stamp.Time != pipe.NoTime && !o.schema.Relation && name == o.schema.Timestamp {
		return chart.Seconds(stamp.Time), nil
	}
	t, err := o.xClock.Parse(cell)
	if err != nil {
		return 0, &pipe.DataError{Column: name, Cause: fmt.Errorf("%.40q is not a time: %w", cell, err)}
	}
	return chart.Seconds(t), nil
}

func (o *plotOperator) number(row pipe.Row, column int) (float64, *pipe.DataError) {
	cell := row.Cell(column)
	if len(cell) == 0 {
		return math.NaN(), nil
	}
	value, ok := pipe.ParseNumber(cell)
	if !ok {
		cause := fmt.Errorf("%.40q is not a number", cell)
		return 0, &pipe.DataError{Column: o.schema.Columns[column].Name, Cause: cause}
	}
	return value, nil
}
