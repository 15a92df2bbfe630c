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

// axisOf gives a column's axis, with its unit where that is fixed.
func axisOf(column string) chart.Axis {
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

func (g *gatherer) style() chart.Style {
	return map[string]chart.Style{"line": chart.Line, "dots": chart.Dots}[g.Style]
}

// columnsView gives each column a panel.
func (g *gatherer) columnsView(names []string, by string) (view, error) {
	if len(names) == 0 {
		return nil, pipe.Usagef("say what to draw, with --y or --view; the columns are %s", strings.Join(g.schema.Names(), ", "))
	}
	groups, err := g.groupsBy(by)
	if err != nil {
		return nil, err
	}
	if g.numbers, err = g.find(names...); err != nil {
		return nil, fmt.Errorf("--y: %w", err)
	}
	panels := make([]grouped, len(names))
	for i, column := range g.numbers {
		panels[i] = grouped{panel: g.figure.AddPanel(axisOf(g.schema.Columns[column].Name)), by: groups, style: g.style()}
	}
	return func(row pipe.Row, x float64, values []float64) {
		group := groups.of(row)
		for i, y := range values {
			panels[i].add(group, x, y)
		}
	}, nil
}

// trackletView draws the measurements that the stream has.
func (g *gatherer) trackletView() (view, error) {
	names := slices.DeleteFunc([]string{"range", "azimuth", "elevation", "range_rate"}, func(name string) bool { return g.present(name) == "" })
	if len(names) == 0 {
		return nil, fmt.Errorf("--view tracklet needs a column range, azimuth, elevation or range_rate; the columns are %s", strings.Join(g.schema.Names(), ", "))
	}
	g.finish = g.figure.DropEmptyPanels
	return g.columnsView(names, cmp.Or(g.By, g.present("tracklet_id")))
}

// skyView also tells when each track starts and ends, while the tracks are few.
func (g *gatherer) skyView() (view, error) {
	const mostTimed = 3
	groups, err := g.groupsBy(cmp.Or(g.By, g.present("tracklet_id", "object_id")))
	if err != nil {
		return nil, err
	}
	if g.numbers, err = g.find("azimuth", "elevation"); err != nil {
		return nil, fmt.Errorf("--view sky: %w", err)
	}
	sky := grouped{panel: &chart.Panel{Sky: true}, by: groups}
	g.figure.Panels = []*chart.Panel{sky.panel}
	ends := map[int]*[2]sighting{}
	g.finish = func() {
		for group := 0; len(groups.names) <= mostTimed && g.figure.X.Scale == chart.Time && group < mostTimed; group++ {
			if e := ends[group]; e != nil {
				sky.panel.Notes = append(sky.panel.Notes, e[0].note("from 15:04:05 UTC"), e[1].note("to 15:04:05"))
			}
		}
	}
	return func(row pipe.Row, x float64, values []float64) {
		group, now := groups.of(row), sighting{x, values[0], values[1]}
		sky.add(group, now.azimuth, now.elevation)
		switch e := ends[group]; {
		case math.IsNaN(x + now.azimuth + now.elevation):
		case e == nil:
			ends[group] = &[2]sighting{now, now}
		case x < e[0].time:
			e[0] = now
		case x > e[1].time:
			e[1] = now
		}
	}, nil
}

type sighting struct{ time, azimuth, elevation float64 }

func (s sighting) note(layout string) chart.Note {
	return chart.Note{X: s.azimuth, Y: s.elevation, Text: time.Unix(int64(s.time), 0).UTC().Format(layout)}
}

// residualsView draws what od --residuals writes.
func (g *gatherer) residualsView() (view, error) {
	groups, err := g.groupsBy(cmp.Or(g.By, g.present("station")))
	if err != nil {
		return nil, err
	}
	columns, err := g.find("measurement", "residual")
	if err != nil {
		return nil, fmt.Errorf("--view residuals: %w", err)
	}
	g.numbers, g.finish = columns[1:], g.figure.DropEmptyPanels
	used, _ := g.schema.Find("used") // −1 where absent
	type panel struct {
		grouped
		unused *chart.Series
		scale  float64
	}
	panels := map[string]*panel{}
	for _, name := range [...]string{"range", "azimuth", "elevation", "range_rate", "azimuth_rate", "elevation_rate"} {
		label, scale := strings.Replace(axisOf(name).Label, " (", " residual (", 1), 1.0
		if strings.Contains(label, "(km") {
			label, scale = strings.Replace(label, "(km", "(m", 1), 1000
		}
		frame := g.figure.AddPanel(chart.Axis{Label: label, Zero: true})
		panels[name] = &panel{grouped{panel: frame, by: groups, style: chart.Dots}, frame.AddSeries("not used", chart.Outliers), scale}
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
func (g *gatherer) metricsView() (view, error) {
	const mostRules, leastLag = 20, 1e-4
	columns, err := g.find("metric", "value", "operator")
	if err != nil {
		return nil, fmt.Errorf("--view metrics: %w", err)
	}
	groups, err := g.groupsBy(cmp.Or(g.By, "operator"))
	if err != nil {
		return nil, err
	}
	g.numbers, g.figure.RuleName, groups.most = columns[1:2], "tracklet complete", chart.Colours-2
	load := g.figure.AddPanel(chart.Axis{Label: "queue load (%)", Zero: true})
	fullest, mean := load.AddSeries("fullest queue", chart.Line), load.AddSeries("mean of the queues", chart.Line)
	lag := grouped{panel: g.figure.AddPanel(chart.Axis{Label: "lag (s)", Scale: chart.Log, Floor: leastLag}), by: groups, style: chart.Line}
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
			// The row is written once the orbit is out, which is its value after the tracklet was complete.
			if completed++; completed > mostRules {
				g.figure.Rules = nil
			} else if at := x - values[0]; !math.IsNaN(at) {
				g.figure.Rules = append(g.figure.Rules, at)
			}
		}
	}, nil
}
