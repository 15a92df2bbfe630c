package chart

import (
	"image/color"
	"math"
	"slices"
	"strings"
	"unicode"

	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/vg"
)

// The palette starts with the colours of Okabe and Ito, which colour-blind readers can tell apart.
var palette = [...]color.RGBA{
	{0x00, 0x72, 0xb2, 0xff}, {0xe6, 0x9f, 0x00, 0xff}, {0x00, 0x9e, 0x73, 0xff}, {0xcc, 0x79, 0xa7, 0xff},
	{0x56, 0xb4, 0xe9, 0xff}, {0xd5, 0x5e, 0x00, 0xff}, {0x5e, 0x3c, 0x99, 0xff}, {0x8c, 0x56, 0x4b, 0xff},
	{0x9a, 0xa5, 0x1d, 0xff}, {0x22, 0x22, 0x22, 0xff},
}

var (
	textColour  = color.Gray{0x22}
	frameColour = color.Gray{0x77}
	gridColour  = color.Gray{0xe4}
	grey        = color.Gray{0xb8}
	red         = color.RGBA{0xd0, 0x10, 0x20, 0xff}
)

// Sizes are in pixels.
const (
	textSize   = 13
	titleSize  = 17
	lineHeight = 20
)

// An alignment is the fraction of a text's width that lies left of its anchor.
const (
	alignLeft   = 0
	alignCentre = 0.5
	alignRight  = 1
)

// pen draws on a canvas, with y upwards.
type pen struct {
	canvas vg.Canvas
	face   font.Face
}

// box is a rectangle on the canvas.
type box struct{ left, bottom, right, top float64 }

func (b box) width() float64  { return b.right - b.left }
func (b box) height() float64 { return b.top - b.bottom }
func (b box) centre() point   { return point{(b.left + b.right) / 2, (b.bottom + b.top) / 2} }

// corners gives the outline, which ends where it starts.
func (b box) corners() []point {
	return []point{{b.left, b.bottom}, {b.right, b.bottom}, {b.right, b.top}, {b.left, b.top}, {b.left, b.bottom}}
}

func (p point) vg() vg.Point { return vg.Point{X: vg.Length(p.x), Y: vg.Length(p.y)} }

func polyline(path vg.Path, points ...point) vg.Path {
	path.Move(points[0].vg())
	for _, p := range points[1:] {
		path.Line(p.vg())
	}
	return path
}

func (p pen) stroke(colour color.Color, width float64, path vg.Path) {
	p.canvas.SetColor(colour)
	p.canvas.SetLineWidth(vg.Length(width))
	p.canvas.Stroke(path)
}

func (p pen) line(colour color.Color, width float64, points ...point) {
	p.stroke(colour, width, polyline(nil, points...))
}

func (p pen) dashed(a, b point) {
	p.canvas.SetLineDash([]vg.Length{5, 3}, 0)
	p.line(textColour, 1, a, b)
	p.canvas.SetLineDash(nil, 0)
}

func circle(path vg.Path, centre point, radius float64) vg.Path {
	path.Move(point{centre.x + radius, centre.y}.vg())
	path.Arc(centre.vg(), vg.Length(radius), 0, 2*math.Pi)
	path.Close()
	return path
}

// marksPerPath keeps each path short, since the rasteriser slows with the number of edges that cross a pixel row.
const marksPerPath = 200

func (p pen) dots(colour color.Color, radius float64, points []point) {
	p.canvas.SetColor(colour)
	for some := range slices.Chunk(points, marksPerPath) {
		var path vg.Path
		for _, c := range some {
			if radius >= 1.5 {
				path = circle(path, c, radius)
			} else { // a square looks the same at this size, and is much faster to draw
				path = polyline(path, box{c.x - radius, c.y - radius, c.x + radius, c.y + radius}.corners()[:4]...)
			}
		}
		p.canvas.Fill(path)
	}
}

func (p pen) crosses(points []point) {
	const arm = 3
	for some := range slices.Chunk(points, marksPerPath) {
		var path vg.Path
		for _, c := range some {
			path = polyline(path, point{c.x - arm, c.y - arm}, point{c.x + arm, c.y + arm})
			path = polyline(path, point{c.x - arm, c.y + arm}, point{c.x + arm, c.y - arm})
		}
		p.stroke(red, 1.2, path)
	}
}

func (p pen) sized(size float64) *font.Face {
	p.face.Font.Size = vg.Length(size)
	return &p.face
}

func (p pen) width(text string, size float64) float64 { return float64(p.sized(size).Width(text)) }

// oneLine replaces line breaks and other unprintable characters, which XML may not hold, with spaces.
func oneLine(text string) string {
	return strings.Map(func(r rune) rune {
		if !unicode.IsGraphic(r) {
			return ' '
		}
		return r
	}, text)
}

// truncate gives a text as one line, cut with an ellipsis to a width in pixels.
func (p pen) truncate(text string, size, width float64) string {
	const longest = 300
	runes := []rune(oneLine(text))
	text = string(runes[:min(len(runes), longest)])
	for n := min(len(runes), longest) - 1; n > 0 && p.width(text, size) > width; n-- {
		text = string(runes[:n]) + "…"
	}
	return text
}

// text writes a text, centred vertically on the point and aligned horizontally to it.
func (p pen) text(text string, size float64, at point, align float64) {
	if text != "" {
		p.canvas.SetColor(textColour)
		baseline := point{math.Round(at.x - align*p.width(text, size)), math.Round(at.y - 0.35*size)}
		p.canvas.FillString(*p.sized(size), baseline.vg(), text)
	}
}

// verticalText writes from bottom to top, centred on the point.
func (p pen) verticalText(text string, at point) {
	p.canvas.Push()
	p.canvas.Translate(point{math.Round(at.x), math.Round(at.y)}.vg())
	p.canvas.Rotate(math.Pi / 2)
	p.text(text, textSize, point{}, alignCentre)
	p.canvas.Pop()
}

// pixelCentre gives the middle of the pixel at a position, where a thin line is drawn sharp.
func pixelCentre(position float64) float64 { return math.Floor(position) + 0.5 }
