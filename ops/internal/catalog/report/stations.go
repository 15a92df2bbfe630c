package report

import (
	"math"
	"slices"
	"sort"
	"strings"
	"time"

	"orbpipe/ops/internal/astro/measure"
	"orbpipe/ops/internal/astro/watch"
	"orbpipe/ops/internal/catalog"
	"orbpipe/ops/internal/chart"
	"orbpipe/pipe"
)

// station is one as it stands now, and its tracklets within the report's span.
type station struct {
	catalog.StationHealth
	arrivals, waiting []pipe.Time // the starts of all those tracklets, and of the pending ones
	clock             []residual  // with only a time and a bias
	residuals         [measure.Kinds][]residual
	gaps              []gap
	heard             pipe.Time // the end of its tracklets so far
}

// uncalibrated is the status of a sound station with a large bias that only the catalogue knows of.
const uncalibrated watch.Status = "uncalibrated"

func newStation(health catalog.StationHealth) *station {
	if health.Status == watch.OK && health.Unstated != "" {
		health.Status, health.Reason = uncalibrated, health.Unstated+", which the catalogue allows for"
	}
	return &station{StationHealth: health, heard: pipe.NoTime}
}

// Faulty tells whether something is wrong with the station itself.
func (s *station) Faulty() bool { return s.Status != watch.OK && s.Status != uncalibrated }

// rank puts the faulty stations first, and those that need no look last.
func (s *station) rank() int {
	switch s.Status {
	case watch.OK:
		return 2
	case uncalibrated:
		return 1
	}
	return 0
}

// gap is a silence that has ended.
type gap struct{ from, to pipe.Time }

// residual sums up one tracklet's residuals of one kind, in the unit of the kind's column.
type residual struct {
	time             pipe.Time
	count, mean, rms float64
	bias             float64 // which was taken off before the fit
}

// add takes the station's tracklets in time order.
func (s *station) add(t *catalog.Tracklet, since pipe.Time, silence time.Duration) {
	heard := s.heard
	if s.heard = max(heard, t.Last); t.Last < since {
		return
	}
	if heard != pipe.NoTime && t.First.Sub(heard) > silence {
		s.gaps = append(s.gaps, gap{heard, t.First})
	}
	s.arrivals = append(s.arrivals, t.First)
	if t.ObjectID == "" {
		s.waiting = append(s.waiting, t.First)
	}
	s.clock = append(s.clock, residual{time: t.First, bias: t.Station.TimeBias})
	for kind := range measure.Kinds {
		if k, unit := t.Fit.Kinds[kind], kind.ColumnUnit(); k.Count > 0 {
			s.residuals[kind] = append(s.residuals[kind],
				residual{t.First, float64(k.Count), k.Mean / unit, k.RMS / unit, t.Station.Bias[kind] / unit})
		}
	}
}

func (s *station) Arrived() int { return len(s.arrivals) }
func (s *station) Pending() int { return len(s.waiting) }

// pool gives the mean and RMS of all the residuals of some tracklets.
func pool(residuals []residual) (mean, rms float64) {
	var count, sum, squares float64
	for _, r := range residuals {
		count, sum, squares = count+r.count, sum+r.count*r.mean, squares+r.count*r.rms*r.rms
	}
	return sum / count, math.Sqrt(squares / count)
}

// fitted is one kind of measurement of one station, in the unit of its column.
type fitted struct {
	station                           *station
	kind                              measure.Kind
	Mean, RMS, Sigma, Bias, BiasSigma float64
}

func (s *station) Fitted() (all []fitted) {
	for kind := range measure.Kinds {
		if mean, rms := pool(s.residuals[kind]); !math.IsNaN(rms) {
			unit := kind.ColumnUnit()
			all = append(all, fitted{s, kind, mean, rms, s.Sigma[kind] / unit, s.Bias[kind] / unit, s.BiasSigma[kind] / unit})
		}
	}
	return all
}

// ClockSigma is that of the station's TimeBias, in s.
func (s *station) ClockSigma() float64 { return math.Hypot(s.TimeBiasSigma, s.SharedTimeSigma) }

// Label gives the kind in words, and the thousandth of its column's unit, in which the page shows residuals.
func (f fitted) Label() string {
	d := f.kind.Definition()
	unit, kilo := strings.CutPrefix(d.Unit, "k")
	if !kilo {
		unit = "m" + unit
	}
	return strings.ReplaceAll(d.Column, "_", " ") + " (" + unit + ")"
}

// chartedStations is how many get charts, which keeps the page small. Those with a fault come first.
const chartedStations = 24

// activityChart draws every station's tracklets over one time axis, so that a silence shows as a line at zero.
func (r *Report) activityChart() *chart.Figure {
	const panelHeight = 95
	figure, ticks := r.timeFigure(), r.ticks(50)
	for _, s := range r.stations[:min(len(r.stations), chartedStations)] {
		panel := figure.AddPanel(chart.Axis{Label: s.Name, Zero: true})
		rate := func(name string, times []pipe.Time) {
			series := panel.AddSeries(name, chart.Line)
			for i := 1; i < len(ticks); i++ {
				// The last step may be short, so it reaches back for as long as the others.
				step := ticks[1].Sub(ticks[0])
				from, _ := slices.BinarySearch(times, ticks[i].Add(-step))
				to, _ := slices.BinarySearch(times, ticks[i])
				series.Add(chart.Seconds(ticks[i].Add(-step/2)), float64(to-from)/step.Hours())
			}
		}
		rate("tracklets an hour", s.arrivals)
		rate("still pending", s.waiting)
	}
	figure.Height = 100 + panelHeight*max(len(figure.Panels), 1)
	return figure
}

// biasChart draws what a station measures less what the orbits give, before its biases are taken off.
func (r *Report) biasChart(s *station) *chart.Figure {
	const panelHeight, mostDots = 125, 300
	figure, ticks := r.timeFigure(), r.ticks(60)
	draw := func(label string, residuals []residual) *chart.Panel {
		panel := figure.AddPanel(chart.Axis{Label: label, Zero: true})
		dots, bias := panel.AddSeries("a tracklet", chart.Others), panel.AddSeries("bias", chart.Line)
		for _, one := range thin(residuals, mostDots) {
			if bias.Add(chart.Seconds(one.time), 1000*one.bias); one.count > 0 {
				dots.Add(chart.Seconds(one.time), 1000*(one.bias+one.mean))
			}
		}
		return panel
	}
	draw("clock (ms)", s.clock)
	for _, f := range s.Fitted() {
		rest := s.residuals[f.kind]
		scatters := draw(f.Label(), rest).AddSeries("RMS", chart.Auto)
		for _, t := range ticks {
			n := sort.Search(len(rest), func(i int) bool { return rest[i].time > t })
			if n > 0 {
				_, rms := pool(rest[:n])
				scatters.Add(chart.Seconds(rest[n/2].time), 1000*rms)
			}
			rest = rest[n:]
		}
	}
	figure.Height = 100 + panelHeight*len(figure.Panels)
	return figure
}
