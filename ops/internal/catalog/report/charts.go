package report

import (
	"math"
	"slices"

	"orbpipe/ops/internal/chart"
)

const (
	chartHeight = 320
	// narrowWidth fills a phone of 390 pixels, at which text keeps its size.
	narrowWidth = 350
	// leastMetres is the lower limit of every logarithmic axis.
	leastMetres = 0.01
)

func newFigure(x chart.Axis) *chart.Figure {
	return &chart.Figure{Height: chartHeight, X: x}
}

// timeFigure gives one whose axis is the report's span, whatever is drawn in it.
func (r *Report) timeFigure() *chart.Figure {
	x := chart.Axis{Label: "time", Scale: chart.Time}
	if r.first <= r.last {
		x.Include = []float64{chart.Seconds(r.first), chart.Seconds(r.last)}
	}
	return newFigure(x)
}

func (r *Report) growthCharts() (objects, pending *chart.Figure) {
	objects, pending = r.timeFigure(), r.timeFigure()
	moments := r.growth()
	draw := func(panel *chart.Panel, name string, count func(snapshot) int) {
		series := panel.AddSeries(name, chart.Line)
		for _, m := range moments {
			series.Add(chart.Seconds(m.time), float64(count(m)))
		}
	}
	panel := objects.AddPanel(chart.Axis{Label: "objects", Zero: true})
	draw(panel, "active in the catalogue", func(m snapshot) int { return m.objects })
	if r.judgement != nil {
		draw(panel, "true, seen", func(m snapshot) int { return m.seen })
		draw(panel, "true, catalogued", func(m snapshot) int { return m.catalogued })
	}
	draw(pending.AddPanel(chart.Axis{Label: "tracklets", Zero: true}), "", func(m snapshot) int { return m.pending })
	return objects, pending
}

// historyChart draws a length of every orbit, given in km, over time. Few objects get a line each; of many it draws
// percentiles of their latest values.
func (r *Report) historyChart(label string, of func(sample) float64) *chart.Figure {
	const few = 6
	figure, objects := r.timeFigure(), r.existing()
	panel := figure.AddPanel(chart.Axis{Label: label + " (m)", Scale: chart.Log, Floor: leastMetres})
	if len(objects) <= few {
		for _, o := range objects {
			series := panel.AddSeries(o.ObjectID, chart.Auto)
			for _, s := range r.recent(o) {
				series.Add(chart.Seconds(s.epoch), 1000*of(s))
			}
		}
		return figure
	}
	shares := [...]float64{0.5, 0.95, 0.05}
	var series []*chart.Series
	for _, name := range [...]string{"median", "95th percentile", "5th percentile"} {
		series = append(series, panel.AddSeries(name, chart.Line))
	}
	latest, next := slices.Repeat([]float64{math.NaN()}, len(objects)), make([]int, len(objects))
	for _, t := range r.ticks(150) {
		for i, o := range objects {
			for ; next[i] < len(o.samples) && o.samples[next[i]].epoch <= t; next[i]++ {
				if value := of(o.samples[next[i]]); !math.IsNaN(value) {
					latest[i] = value
				}
			}
		}
		values := spreadOf(slices.Clone(latest))
		for i, p := range shares {
			series[i].Add(chart.Seconds(t), 1000*values.quantile(p))
		}
	}
	return figure
}

// thin gives at most so many items, evenly spaced, with the first and the last.
func thin[T any](items []T, most int) []T {
	if len(items) <= most {
		return items
	}
	kept := make([]T, most)
	for i := range kept {
		kept[i] = items[i*(len(items)-1)/(most-1)]
	}
	return kept
}

func (r *Report) orbitChart() *chart.Figure {
	const mostDots = 4000
	figure, objects := newFigure(chart.Axis{Label: "inclination (°)"}), thin(r.existing(), mostDots)
	height := chart.Axis{Label: "mean height (km)"}
	isHigh := func(o *object) bool {
		_, apogee, _ := o.shape()
		return apogee > 10000
	}
	if slices.ContainsFunc(objects, isHigh) {
		height.Scale, height.Floor = chart.Log, 100
	}
	dots := figure.AddPanel(height).AddSeries("", chart.Dots)
	for _, o := range objects {
		perigee, apogee, inclination := o.shape()
		dots.Add(inclination, (perigee+apogee)/2)
	}
	return figure
}

// realismChart draws how often the truth lies in each confidence ellipsoid, against how often it should.
func realismChart(chiSquares spread) *chart.Figure {
	figure := newFigure(chart.Axis{Label: "orbits that should hold the truth (%)", Zero: true})
	panel := figure.AddPanel(chart.Axis{Label: "orbits that do (%)", Zero: true})
	found, perfect := panel.AddSeries("this catalogue", chart.Line), panel.AddSeries("a true covariance", chart.Line)
	for percent := 0.0; percent < 100 && len(chiSquares) > 0; percent += 0.5 {
		found.Add(percent, 100*chiSquares.inside(percent/100))
		perfect.Add(percent, percent)
	}
	return figure
}
