package report

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"orbpipe/ops/internal/astro/measure"
	"orbpipe/ops/internal/chart"
	"orbpipe/pipe"
)

const (
	chartWidth, chartHeight = 560, 320
	// leastMetres is the foot of every logarithmic axis.
	leastMetres = 0.01
)

func newFigure(x chart.Axis) *chart.Figure {
	return &chart.Figure{Width: chartWidth, Height: chartHeight, X: x}
}

func timeFigure() *chart.Figure { return newFigure(chart.Axis{Label: "time", Scale: chart.Time}) }

func (r *Report) growthCharts() (objects, pending *chart.Figure) {
	objects, pending = timeFigure(), timeFigure()
	moments := r.growth()
	draw := func(panel *chart.Panel, name string, count func(moment) int) {
		series := panel.AddSeries(name, chart.Line)
		for _, m := range moments {
			series.Add(chart.Seconds(m.time), float64(count(m)))
		}
	}
	panel := objects.AddPanel(chart.Axis{Label: "objects", Zero: true})
	draw(panel, "active in the catalogue", func(m moment) int { return m.objects })
	if r.judgement != nil {
		draw(panel, "true, seen", func(m moment) int { return m.seen })
		draw(panel, "true, catalogued", func(m moment) int { return m.catalogued })
	}
	draw(pending.AddPanel(chart.Axis{Label: "tracklets", Zero: true}), "", func(m moment) int { return m.pending })
	return objects, pending
}

// historyChart draws a length in km of every orbit: object by object where they are few, and else as percentiles of their latest.
func (r *Report) historyChart(label string, of func(sample) float64) *chart.Figure {
	const few = 6
	figure, objects := timeFigure(), r.existing()
	panel := figure.AddPanel(chart.Axis{Label: label + " (m)", Scale: chart.Log, Floor: leastMetres})
	if len(objects) <= few {
		for _, o := range objects {
			series := panel.AddSeries(o.ObjectID, chart.Auto)
			for _, s := range o.samples {
				series.Add(chart.Seconds(s.epoch), 1000*of(s))
			}
		}
		return figure
	}
	shares := [...]float64{0.5, 0.95, 0.05}
	series := [...]*chart.Series{panel.AddSeries("median", chart.Line), panel.AddSeries("95th percentile", chart.Line), panel.AddSeries("5th percentile", chart.Line)}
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
	figure := newFigure(chart.Axis{Label: "inclination (°)"})
	panel := figure.AddPanel(chart.Axis{Label: "mean height (km)"})
	dots := panel.AddSeries("", chart.Dots)
	for _, o := range thin(r.existing(), mostDots) {
		perigee, apogee, inclination := o.shape()
		if dots.Add(inclination, (perigee+apogee)/2); apogee > 10000 {
			panel.Y.Scale, panel.Y.Floor = chart.Log, 100
		}
	}
	return figure
}

func realismChart(t *totals) *chart.Figure {
	figure := newFigure(chart.Axis{Label: "orbits that should hold the truth (%)", Zero: true})
	panel := figure.AddPanel(chart.Axis{Label: "orbits that do (%)", Zero: true})
	found, perfect := panel.AddSeries("this catalogue", chart.Line), panel.AddSeries("a true covariance", chart.Line)
	for percent := 0.0; percent < 100 && len(t.chiSquares) > 0; percent += 0.5 {
		found.Add(percent, 100*t.inside(percent/100))
		perfect.Add(percent, percent)
	}
	return figure
}

// shown gives a kind's name in words, and a unit that suits its residuals, with the size of its column's in that.
func shown(kind measure.Kind) (name, unit string, scale float64) {
	units := [measure.Kinds]string{"m", "mdeg", "mdeg", "m/s", "mdeg/s", "mdeg/s"}
	return strings.ReplaceAll(kind.String(), "_", " "), units[kind], 1000
}

func (r *Report) residualChart(s *station) *chart.Figure {
	const panelHeight, mostDots = 125, 500
	figure, ticks := timeFigure(), r.ticks(40)
	for _, f := range s.fitted() {
		name, unit, scale := shown(f.kind)
		panel, rest := figure.AddPanel(chart.Axis{Label: name + " (" + unit + ")", Zero: true}), s.residuals[f.kind]
		dots := panel.AddSeries("a tracklet's mean", chart.Others)
		for _, one := range thin(rest, mostDots) {
			dots.Add(chart.Seconds(one.time), scale*one.mean)
		}
		means, scatters := panel.AddSeries("mean", chart.Line), panel.AddSeries("RMS", chart.Line)
		for _, t := range ticks {
			n, _ := slices.BinarySearchFunc(rest, t+1, func(one residual, t pipe.Time) int { return cmp.Compare(one.time, t) })
			if n > 0 {
				mean, rms := pool(rest[:n])
				means.Add(chart.Seconds(rest[n/2].time), scale*mean)
				scatters.Add(chart.Seconds(rest[n/2].time), scale*rms)
			}
			rest = rest[n:]
		}
	}
	figure.Height = 80 + panelHeight*max(len(figure.Panels), 1)
	return figure
}
