package inspect

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"orbpipe/ops/internal/chart"
	"orbpipe/ops/internal/metrics"
	"orbpipe/pipe"
)

// columnAxis gives the axis for a column, with the unit in its label if the column is a standard one.
func columnAxis(column string) chart.Axis {
	unit := ""
	switch column {
	case "azimuth", "raan", "arg_perigee", "true_anomaly", "mean_anomaly":
		return chart.Axis{Label: column + " (°)", Scale: chart.Angle}
	case "elevation", "inclination", "max_elevation":
		unit = " (°)"
	case "azimuth_rate", "elevation_rate":
		unit = " (°/s)"
	case "range", "altitude", "semi_major_axis":
		unit = " (km)"
	case "range_rate", "vx", "vy", "vz":
		unit = " (km/s)"
	case "rcs":
		unit = " (m²)"
	case "snr":
		unit = " (dB)"
	case "ts", "elapsed":
		unit = " (s)"
	}
	return chart.Axis{Label: column + unit}
}

var plotStyles = map[string]chart.Style{"auto": chart.Auto, "line": chart.Line, "dots": chart.Dots}

// columnsView gives each column a panel.
func (o *plotOperator) columnsView(names []string, by string) (plotView, error) {
	if len(names) == 0 {
		return nil, pipe.Usagef("say what to draw, with --y or --view; the columns are %s",
			strings.Join(o.schema.Names(), ", "))
	}
	groups, err := o.groupsBy(by)
	if err != nil {
		return nil, err
	}
	if o.numbers, err = o.find(names...); err != nil {
		return nil, fmt.Errorf("--y: %w", err)
	}
	panels := make([]groupedPanel, len(names))
	for i, column := range o.numbers {
		panel := o.figure.AddPanel(columnAxis(o.schema.Columns[column].Name))
		panels[i] = groupedPanel{panel: panel, by: groups, style: plotStyles[o.Style]}
	}
	return func(row pipe.Row, x float64, values []float64) {
		group := groups.of(row)
		for i, y := range values {
			panels[i].add(group, x, y)
		}
	}, nil
}

// trackletView draws the measurements that the stream has.
func (o *plotOperator) trackletView() (plotView, error) {
	names := []string{"range", "azimuth", "elevation", "range_rate"}
	names = slices.DeleteFunc(names, func(name string) bool { return o.firstColumn(name) == "" })
	if len(names) == 0 {
		return nil, fmt.Errorf("--view tracklet needs a column range, azimuth, elevation or range_rate; "+
			"the columns are %s", strings.Join(o.schema.Names(), ", "))
	}
	o.finish = o.figure.DropEmptyPanels
	return o.columnsView(names, cmp.Or(o.By, o.firstColumn("tracklet_id")))
}

// skyView draws tracks on a polar map. If there are at most three, it labels each one's ends with their times.
func (o *plotOperator) skyView() (plotView, error) {
	const mostTimed = 3
	groups, err := o.groupsBy(cmp.Or(o.By, o.firstColumn("tracklet_id", "object_id")))
	if err != nil {
		return nil, err
	}
	if o.numbers, err = o.find("azimuth", "elevation"); err != nil {
		return nil, fmt.Errorf("--view sky: %w", err)
	}
	sky := groupedPanel{panel: &chart.Panel{Sky: true}, by: groups}
	o.figure.Panels = []*chart.Panel{sky.panel}
	ends := map[int]*[2]skyPoint{}
	o.finish = func() {
		if len(groups.names) > mostTimed || o.figure.X.Scale != chart.Time {
			return
		}
		for group := range mostTimed {
			if e := ends[group]; e != nil {
				sky.panel.Notes = append(sky.panel.Notes, e[0].note("from 15:04:05 UTC"), e[1].note("to 15:04:05"))
			}
		}
	}
	return func(row pipe.Row, x float64, values []float64) {
		group, now := groups.of(row), skyPoint{x, values[0], values[1]}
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
	}, nil
}

// skyPoint is a direction in degrees, at a time as chart.Seconds gives it.
type skyPoint struct{ time, azimuth, elevation float64 }

func (s skyPoint) note(layout string) chart.Note {
	return chart.Note{X: s.azimuth, Y: s.elevation, Text: time.Unix(int64(s.time), 0).UTC().Format(layout)}
}

// residualsView draws what od --residuals writes.
func (o *plotOperator) residualsView() (plotView, error) {
	groups, err := o.groupsBy(cmp.Or(o.By, o.firstColumn("station")))
	if err != nil {
		return nil, err
	}
	columns, err := o.find("measurement", "residual")
	if err != nil {
		return nil, fmt.Errorf("--view residuals: %w", err)
	}
	o.numbers, o.finish = columns[1:], o.figure.DropEmptyPanels
	used, _ := o.schema.Find("used") // −1 where absent
	type panel struct {
		groupedPanel
		unused *chart.Series
		scale  float64 // from the column's unit to the axis's
	}
	panels := map[string]*panel{}
	for _, name := range [...]string{"range", "azimuth", "elevation", "range_rate", "azimuth_rate", "elevation_rate"} {
		label, scale := strings.Replace(columnAxis(name).Label, " (", " residual (", 1), 1.0
		if strings.Contains(label, "(km") {
			label, scale = strings.Replace(label, "(km", "(m", 1), 1000
		}
		frame := o.figure.AddPanel(chart.Axis{Label: label, Zero: true})
		unused := frame.AddSeries("not used", chart.Outliers)
		panels[name] = &panel{groupedPanel{panel: frame, by: groups, style: chart.Dots}, unused, scale}
	}
	return func(row pipe.Row, x float64, values []float64) {
		switch p := panels[string(row.Cell(columns[0]))]; {
		case p == nil:
		case used >= 0 && (strings.EqualFold(string(row.Cell(used)), "false") || string(row.Cell(used)) == "0"):
			p.unused.Add(x, values[0]*p.scale)
		default:
			p.add(groups.of(row), x, values[0]*p.scale)
		}
	}, nil
}

// metricsView draws what --metrics writes.
func (o *plotOperator) metricsView() (plotView, error) {
	const mostRules, leastLag = 20, 1e-4
	columns, err := o.find("metric", "value", "operator")
	if err != nil {
		return nil, fmt.Errorf("--view metrics: %w", err)
	}
	groups, err := o.groupsBy(cmp.Or(o.By, "operator"))
	if err != nil {
		return nil, err
	}
	o.numbers, o.figure.RuleName = columns[1:2], "tracklet complete"
	groups.most = chart.Colours - 2 // the queues' two lines take the other colours
	load := o.figure.AddPanel(chart.Axis{Label: "queue load (%)", Zero: true})
	fullest, mean := load.AddSeries("fullest queue", chart.Line), load.AddSeries("mean of the queues", chart.Line)
	lagAxis := chart.Axis{Label: "lag (s)", Scale: chart.Log, Floor: leastLag}
	lag := groupedPanel{panel: o.figure.AddPanel(lagAxis), by: groups, style: chart.Line}
	completed := 0
	return func(row pipe.Row, x float64, values []float64) {
		switch string(row.Cell(columns[0])) {
		case metrics.QueueMax:
			fullest.Add(x, values[0])
		case metrics.QueueMean:
			mean.Add(x, values[0])
		case metrics.Lag:
			lag.add(groups.of(row), x, values[0])
		case metrics.IODDelay:
			// The row is written when the orbit comes out. Its value is the seconds since the tracklet was complete.
			completed++
			if completed > mostRules {
				o.figure.Rules = nil
			} else if at := x - values[0]; !math.IsNaN(at) {
				o.figure.Rules = append(o.figure.Rules, at)
			}
		}
	}, nil
}
