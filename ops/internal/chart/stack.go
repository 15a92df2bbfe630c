package chart

import (
	"math"
	"slices"
)

// Distances in pixels.
const (
	margin       = 12
	panelGap     = 16
	xTickSpacing = 95
	yTickSpacing = 28
)

// xMargin is the room at each end of the x axis, as a share of the data.
const xMargin = 0.015

// stack draws the panels one above another, with their frames in line.
func (d *drawing) stack(room box) {
	panels := d.figure.Panels
	// The y labels' width depends on the panels' height, which depends on the legends. So the legends use a guess.
	const leftGuess = 80
	legends := d.legends(room.width() - leftGuess - panelGap)
	room.bottom, room.right = room.bottom+2*lineHeight, room.right-panelGap
	height := room.height() - panelGap*float64(len(panels)-1)
	for _, rows := range legends {
		height -= lineHeight * float64(len(rows))
	}
	height = max(math.Floor(height/float64(len(panels))), 10)

	ys, xData, labels := make([]fittedAxis, len(panels)), noSpan(), 0.0
	for i, p := range panels {
		x, y := p.extent()
		if p.ToScale {
			y = y.widened(x.length() * height / (room.width() - leftGuess - panelGap))
		}
		xData, ys[i] = xData.with(x.low, x.high), p.Y.fit(y, min(height/yTickSpacing, 9), 0.05)
		for _, t := range ys[i].ticks {
			labels = max(labels, d.width(t.label, textSize))
		}
	}
	for _, at := range slices.Concat(d.figure.Rules, d.figure.X.Include) {
		xData = xData.with(at, at)
	}
	frame := box{left: pixelCentre(room.left + lineHeight + labels + 8), right: pixelCentre(room.right)}
	if panels[0].ToScale {
		xData = xData.widened(ys[0].length() / height * frame.width() / (1 + 2*xMargin))
	}
	x, top := d.fitX(xData, frame.width()), pixelCentre(room.top)
	for i, p := range panels {
		d.legend(legends[i], point{frame.left, top})
		frame.top = top - lineHeight*float64(len(legends[i]))
		frame.bottom = frame.top - height
		d.panel(p, viewport{frame, x, ys[i]})
		label := d.truncate(ys[i].label, textSize, height+panelGap/2)
		d.verticalText(label, point{room.left + textSize/2, frame.bottom + height/2})
		top = frame.bottom - panelGap
	}
	for _, t := range x.ticks {
		at := min(viewport{box: frame, x: x}.canvasX(t.at), room.right+panelGap+margin-2-d.width(t.label, textSize)/2)
		d.text(t.label, textSize, point{at, frame.bottom - 13}, alignCentre)
	}
	label := d.truncate(x.label, textSize, frame.width())
	d.text(label, textSize, point{frame.centre().x, frame.bottom - 13 - lineHeight}, alignCentre)
}

// fitX fits the x axis to a width in pixels, with fewer ticks where their labels are long.
func (d *drawing) fitX(data span, width float64) fittedAxis {
	x, spacing := d.figure.X.fit(data, width/xTickSpacing, xMargin), float64(xTickSpacing)
	for _, t := range x.ticks {
		spacing = max(spacing, d.width(t.label, textSize)+panelGap)
	}
	x = d.figure.X.fit(data, width/spacing, xMargin)
	// To have two ticks, fit may have taken a finer step than there is room for.
	for len(x.ticks) > 2 && d.crowded(x, width) {
		kept := x.ticks[:0]
		for pair := range slices.Chunk(x.ticks, 2) {
			kept = append(kept, pair[0])
		}
		x.ticks = kept
	}
	return x
}

// crowded tells whether the first two labels of an x axis touch.
func (d *drawing) crowded(x fittedAxis, width float64) bool {
	const least = 8 // pixels between them
	a, b := x.ticks[0], x.ticks[1]
	return (b.at-a.at)/x.length()*width < (d.width(a.label, textSize)+d.width(b.label, textSize))/2+least
}

// extent gives the range of the panel's data. Outliers count in y only if there is nothing else.
func (p *Panel) extent() (x, y span) {
	x, y, outliers := noSpan(), noSpan(), noSpan()
	for _, s := range p.drawn() {
		x = x.with(s.points.left.x, s.points.right.x)
		if s.style == Outliers {
			outliers = outliers.with(s.points.bottom.y, s.points.top.y)
		} else {
			y = y.with(s.points.bottom.y, s.points.top.y)
		}
	}
	if y.empty() {
		return x, outliers
	}
	return x, y
}

// viewport maps a panel's data to its box on the canvas.
type viewport struct {
	box
	x, y fittedAxis
}

func (v viewport) canvasX(x float64) float64 { return v.left + v.x.fraction(x)*v.width() }
func (v viewport) canvasY(y float64) float64 { return v.bottom + v.y.fraction(y)*v.height() }
func (v viewport) place(p point) point       { return point{v.canvasX(p.x), v.canvasY(p.y)} }

func (d *drawing) panel(p *Panel, v viewport) {
	for _, t := range v.x.ticks {
		at := pixelCentre(v.canvasX(t.at))
		d.line(gridColour, 1, point{at, v.bottom}, point{at, v.top})
	}
	for _, t := range v.y.ticks {
		at, shade := pixelCentre(v.canvasY(t.at)), gridColour
		if p.Y.Zero && t.at == 0 {
			shade = grey
		}
		d.line(shade, 1, point{v.left, at}, point{v.right, at})
		d.text(t.label, textSize, point{v.left - 6, at}, alignRight)
	}
	d.line(frameColour, 1, v.corners()...)
	d.series(p, v)
	for _, rule := range d.figure.Rules {
		at := pixelCentre(v.canvasX(rule))
		d.dashed(point{at, v.bottom}, point{at, v.top})
	}
}
