package inspect

import (
	"math"
	"slices"
	"strings"
	"time"

	"orbpipe/ops/internal/chart"
	"orbpipe/ops/internal/metrics"
	"orbpipe/pipe"
)

// plotViews are the views by name. That of --y has none.
var plotViews = map[string]struct {
	start   func(o *plotOperator, columns []int) plotView
	columns []string // those that start is given
	by, x   []string // the defaults of --by and --x: the first that the stream has
}{
	"":          {start: (*plotOperator).columnsView},
	"tracklet":  {(*plotOperator).trackletView, measurements[:4], []string{"tracklet_id"}, nil},
	"sky":       {(*plotOperator).skyView, []string{"azimuth", "elevation"}, []string{"tracklet_id", "object_id"}, nil},
	"residuals": {(*plotOperator).residualsView, []string{"measurement", "residual"}, []string{"station"}, nil},
	"errors": {
		(*plotOperator).errorsView, []string{"radial", "along", "across", "distance_in_sigmas"},
		[]string{"object_id"}, []string{"epoch"},
	},
	"metrics": {
		(*plotOperator).metricsView, []string{"metric", "value", "operator"}, []string{"operator"}, []string{"elapsed"},
	},
}

var measurements = []string{"range", "azimuth", "elevation", "range_rate", "azimuth_rate", "elevation_rate"}

// columnUnits are those of the standard columns, as they follow the name in a label.
var columnUnits = map[string]string{
	"elevation": " (°)", "inclination": " (°)", "max_elevation": " (°)",
	"azimuth_rate": " (°/s)", "elevation_rate": " (°/s)",
	"range": " (km)", "altitude": " (km)", "semi_major_axis": " (km)",
	"radial": " (km)", "along": " (km)", "across": " (km)", "distance": " (km)", "velocity_error": " (km/s)",
	"range_rate": " (km/s)", "vx": " (km/s)", "vy": " (km/s)", "vz": " (km/s)",
	"rcs": " (m²)", "snr": " (dB)", "ts": " (s)", "elapsed": " (s)",
}

// columnAxis gives the axis for a column, with the unit in its label if the column is a standard one.
func columnAxis(column string) chart.Axis {
	if slices.Contains([]string{"azimuth", "raan", "arg_perigee", "true_anomaly", "mean_anomaly"}, column) {
		return chart.Axis{Label: column + " (°)", Scale: chart.Angle}
	}
	return chart.Axis{Label: column + columnUnits[column]}
}

var plotStyles = map[string]chart.Style{"auto": chart.Auto, "line": chart.Line, "dots": chart.Dots}

// columnsView gives each column a panel.
func (o *plotOperator) columnsView(columns []int) plotView {
	o.numbers = columns
	panels := make([]groupedPanel, len(columns))
	for i, column := range columns {
		panel := o.figure.AddPanel(columnAxis(o.schema.Columns[column].Name))
		panels[i] = groupedPanel{panel: panel, by: o.groups, style: plotStyles[o.Style]}
	}
	return func(row pipe.Row, x float64, values []float64) {
		group := o.groups.of(row)
		for i, y := range values {
			panels[i].add(group, x, y)
		}
	}
}

// trackletView draws the measurements that the stream has.
func (o *plotOperator) trackletView(columns []int) plotView {
	o.finish = o.figure.DropEmptyPanels
	return o.columnsView(columns)
}

// skyView draws tracks on a polar map. If there are at most three, it labels each one's ends with their times.
func (o *plotOperator) skyView(columns []int) plotView {
	const mostTimed = 3
	o.numbers = columns
	sky := groupedPanel{panel: &chart.Panel{Sky: true}, by: o.groups}
	o.figure.Panels = []*chart.Panel{sky.panel}
	ends := map[int]*[2]skyPoint{}
	o.finish = func() {
		if len(o.groups.names) > mostTimed || o.figure.X.Scale != chart.Time {
			return
		}
		for group := range mostTimed {
			if e := ends[group]; e != nil {
				sky.panel.Notes = append(sky.panel.Notes, e[0].note("from 15:04:05 UTC"), e[1].note("to 15:04:05"))
			}
		}
	}
	return func(row pipe.Row, x float64, values []float64) {
		group, now := o.groups.of(row), skyPoint{x, values[0], values[1]}
		sky.add(group, now.azimuth, now.elevation)
		switch e := ends[group]; {
		case math.IsNaN(x + now.azimuth + now.elevation):
		case e == nil:
			ends[group] = &[2]skyPoint{now, now}
		case x < e[0].time:
			e[0] = now
		case x > e[1].time:
			e[1] = now
		}
	}
}

// skyPoint is a direction in degrees, at a time as chart.Seconds gives it.
type skyPoint struct{ time, azimuth, elevation float64 }

func (s skyPoint) note(layout string) chart.Note {
	return chart.Note{X: s.azimuth, Y: s.elevation, Text: time.Unix(int64(s.time), 0).UTC().Format(layout)}
}

// residualsView draws what od --residuals writes.
func (o *plotOperator) residualsView(columns []int) plotView {
	o.numbers, o.finish = columns[1:], o.figure.DropEmptyPanels
	used, _ := o.schema.Find("used") // −1 where absent
	type panel struct {
		groupedPanel
		unused *chart.Series
		scale  float64 // from the column's unit to the axis's
	}
	panels := map[string]*panel{}
	for _, name := range measurements {
		label, scale := strings.Replace(columnAxis(name).Label, " (", " residual (", 1), 1.0
		if strings.Contains(label, "(km") {
			label, scale = strings.Replace(label, "(km", "(m", 1), 1000
		}
		frame := o.figure.AddPanel(chart.Axis{Label: label, Zero: true})
		unused := frame.AddSeries("not used", chart.Outliers)
		panels[name] = &panel{groupedPanel{panel: frame, by: o.groups, style: chart.Dots}, unused, scale}
	}
	return func(row pipe.Row, x float64, values []float64) {
		switch p := panels[string(row.Cell(columns[0]))]; {
		case p == nil:
		case used >= 0 && (strings.EqualFold(string(row.Cell(used)), "false") || string(row.Cell(used)) == "0"):
			p.unused.Add(x, values[0]*p.scale)
		default:
			p.add(o.groups.of(row), x, values[0]*p.scale)
		}
	}
}

// errorsView draws what compare writes.
func (o *plotOperator) errorsView(columns []int) plotView {
	o.numbers, o.finish = columns, o.figure.DropEmptyPanels
	var panels []groupedPanel
	style := chart.Dots // the errors of separate fits do not lie on a curve
	if o.Style == "line" {
		style = chart.Line
	}
	for _, label := range [...]string{"radial (m)", "along (m)", "across (m)", "distance (sigmas)"} {
		frame := o.figure.AddPanel(chart.Axis{Label: label, Zero: true})
		panels = append(panels, groupedPanel{panel: frame, by: o.groups, style: style})
	}
	return func(row pipe.Row, x float64, values []float64) {
		if math.IsNaN(values[0]) {
			return // an object without a reference takes no colour
		}
		group := o.groups.of(row)
		for i, scale := range [...]float64{1000, 1000, 1000, 1} {
			panels[i].add(group, x, values[i]*scale)
		}
	}
}

// metricsView draws what --metrics writes.
func (o *plotOperator) metricsView(columns []int) plotView {
	const mostRules, leastLag = 20, 1e-4
	o.numbers, o.figure.RuleName = columns[1:2], "tracklet complete"
	o.groups.most = chart.Colours - 2 // the queues' two lines take the other colours
	load := o.figure.AddPanel(chart.Axis{Label: "queue load (%)", Zero: true})
	fullest, mean := load.AddSeries("fullest queue", chart.Line), load.AddSeries("mean of the queues", chart.Line)
	lagAxis := chart.Axis{Label: "lag (s)", Scale: chart.Log, Floor: leastLag}
	lag := groupedPanel{panel: o.figure.AddPanel(lagAxis), by: o.groups, style: chart.Line}
	completed := 0
	return func(row pipe.Row, x float64, values []float64) {
		switch string(row.Cell(columns[0])) {
		case metrics.QueueMax:
			fullest.Add(x, values[0])
		case metrics.QueueMean:
			mean.Add(x, values[0])
		case metrics.Lag:
			lag.add(o.groups.of(row), x, values[0])
		case metrics.IODDelay:
			// The row is written when the orbit comes out. Its value is the seconds since the tracklet was complete.
			completed++
			if completed > mostRules {
				o.figure.Rules = nil
			} else if at := x - values[0]; !math.IsNaN(at) {
				o.figure.Rules = append(o.figure.Rules, at)
			}
		}
	}
}
