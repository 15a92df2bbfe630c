package chart

import (
	"image/color"
	"math"
	"slices"

	"gonum.org/v1/plot/vg"

	"orbpipe/ops/internal/astro/numeric"
)

// colour gives the colour of a series' name. A new name takes the next colour of the palette.
func (d *drawing) colour(s *Series) color.Color {
	if s.style == Others {
		return grey
	}
	i := slices.Index(d.names, s.name)
	if i < 0 {
		i, d.names = len(d.names), append(d.names, s.name)
	}
	return palette[i%Colours]
}

// drawnStyle gives the style in which the series is drawn. A line becomes dots if decimation has lost the points' order
// or visible detail, since joining what is left would mislead.
func (s *Series) drawnStyle() Style {
	thinned := s.points.taken != nil
	coarse := s.points.cell.x*finestGrid > 2*(s.points.right.x-s.points.left.x)
	switch {
	case s.style != Auto && s.style != Line:
		return s.style
	case s.panel.Sky || thinned && (coarse || !s.points.monotonic()) || s.style == Auto && !s.points.monotonic():
		return Dots
	}
	return Line
}

// series draws a panel's series, with lines over dots. The more points there are, the smaller the dots.
func (d *drawing) series(p *Panel, v viewport) {
	all, count := p.drawn(), 0
	if len(all) == 0 {
		d.text("no data", textSize, v.centre(), alignCentre)
	}
	for _, s := range all {
		count += len(s.points.kept)
	}
	radius := 2.5
	if count > 3000 {
		radius = 1.1
	} else if count > 200 {
		radius = 1.6
	}
	for _, layer := range [...]Style{Others, Dots, Line, Outliers} {
		for i, s := range all {
			switch look := s.drawnStyle(); {
			case look != layer:
			case look == Line:
				d.canvas.SetLineDash(v.dashes(s, all[:i]), 0)
				d.join(s, v)
				d.canvas.SetLineDash(nil, 0)
			case look == Outliers:
				d.crosses(v.distinct(s.points.all()))
			default:
				d.dots(d.colour(s), radius, v.distinct(s.points.all()))
			}
		}
	}
}

// dashes gives a dash pattern for s if it would hide earlier series, so that they show through. Otherwise it gives nil.
func (v viewport) dashes(s *Series, earlier []*Series) []vg.Length {
	own := map[point]bool{}
	for _, p := range s.points.all() {
		own[v.place(p).pixel()] = true
	}
	hidden := 0
	for _, other := range earlier {
		shared := 0
		for _, p := range other.points.kept {
			if own[v.place(p).pixel()] {
				shared++
			}
		}
		if shared > len(other.points.kept)*9/10 {
			hidden++
		}
	}
	if hidden == 0 {
		return nil
	}
	return []vg.Length{12 / vg.Length(hidden+1), 12 - 12/vg.Length(hidden+1)}
}

func (p point) pixel() point { return point{math.Floor(p.x), math.Floor(p.y)} }

// distinct gives the points' positions on the canvas, at most one in each pixel.
func (v viewport) distinct(points []point) (places []point) {
	taken := map[point]bool{}
	for _, p := range points {
		p = v.place(p)
		if pixel := p.pixel(); !taken[pixel] {
			taken[pixel], places = true, append(places, p)
		}
	}
	return places
}

// join draws a series as lines, which break where an angle wraps and, in the Auto style, at gaps in x.
func (d *drawing) join(s *Series, v viewport) {
	const usualStepsInGap, narrowestGap, few = 10, 0.005, 40
	points, colour := s.points.all(), d.colour(s)
	gap := max(usualStepsInGap*medianStep(points), narrowestGap*v.x.length())
	wraps := func(a Axis, change float64) bool { return a.Scale == Angle && math.Abs(change) > 180 }
	var run, alone []point
	for i, p := range points {
		run = append(run, v.place(p))
		if i+1 < len(points) {
			dx, dy := points[i+1].x-p.x, points[i+1].y-p.y
			if (math.Abs(dx) <= gap || s.style == Line) && !wraps(d.figure.X, dx) && !wraps(s.panel.Y, dy) {
				continue
			}
		}
		// A run too short to see, and a series of few points, get dots.
		apart := func(p point) bool { return math.Hypot(p.x-run[0].x, p.y-run[0].y) >= 3 }
		if len(points) <= few && s.style == Auto || !slices.ContainsFunc(run, apart) {
			alone = append(alone, points[i+1-len(run):i+1]...)
		}
		for from := 0; from+1 < len(run); from += marksPerPath {
			d.line(colour, 1.7, run[from:min(from+marksPerPath+1, len(run))]...)
		}
		run = run[:0]
	}
	d.dots(colour, 2.2, v.distinct(alone))
}

// medianStep gives the median distance in x between consecutive points.
func medianStep(points []point) float64 {
	if len(points) < 2 {
		return 0
	}
	steps := make([]float64, len(points)-1)
	for i := range steps {
		steps[i] = math.Abs(points[i+1].x - points[i].x)
	}
	return numeric.Median(steps)
}
