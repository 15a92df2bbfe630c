package chart

import (
	"bytes"
	"cmp"
	"fmt"
	"html"
	"image/color"
	"strings"

	"codeberg.org/go-fonts/liberation/liberationsansregular"
	"golang.org/x/image/font/opentype"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/vgimg"
	"gonum.org/v1/plot/vg/vgsvg"
)

// PNG draws the figure as a PNG file.
func (f *Figure) PNG() ([]byte, error) {
	const pixelPerPoint = 72 // dots per inch
	size := f.size().vg()
	canvas := vgimg.NewWith(vgimg.UseWH(size.X, size.Y), vgimg.UseDPI(pixelPerPoint))
	if err := f.draw(canvas); err != nil {
		return nil, err
	}
	var out bytes.Buffer
	_, err := vgimg.PngCanvas{Canvas: canvas}.WriteTo(&out)
	return out.Bytes(), err
}

// SVG draws the figure as one <svg> element, with no ids, scripts or links. It is a whole file, and can also be
// embedded in an HTML page.
func (f *Figure) SVG() ([]byte, error) {
	size := f.size()
	canvas := &svgCanvas{Canvas: vgsvg.New(size.vg().X, size.vg().Y)}
	if err := f.draw(canvas); err != nil {
		return nil, err
	}
	var drawn bytes.Buffer
	if _, err := canvas.WriteTo(&drawn); err != nil {
		return nil, err
	}
	// Replace the canvas's opening: it has an XML declaration, which HTML forbids, and a size in points, not pixels.
	_, body, _ := bytes.Cut(drawn.Bytes(), []byte("<svg"))
	_, body, _ = bytes.Cut(body, []byte(">"))
	// Liberation Sans has Arial's widths. Users' text cannot hold this pattern, as its quotes are escaped.
	const family = `"font-family:Liberation Sans`
	body = bytes.ReplaceAll(body, []byte(family+";"), []byte(family+",Arial,Helvetica,sans-serif;"))
	start := fmt.Appendf(nil, `<svg xmlns="http://www.w3.org/2000/svg" width="%g" height="%g" `+
		`viewBox="0 0 %[1]g %[2]g" stroke-linejoin="round" role="img" aria-label="%s">`,
		size.x, size.y, html.EscapeString(cmp.Or(oneLine(f.Title), "Chart")))
	return append(start, canvas.withWidths(body)...), nil
}

// svgCanvas records the width that each text was laid out with. Without it, a viewer that has neither Liberation Sans
// nor Arial would use a wider font, and labels would overlap or leave the picture.
type svgCanvas struct {
	*vgsvg.Canvas
	widths []string // the attributes to add to each text element
}

// FillString draws a text and records its width. A text with a letter that the font lacks cannot be measured, so its
// width is left to the viewer.
func (c *svgCanvas) FillString(face font.Face, at vg.Point, text string) {
	lacked := func(letter rune) bool {
		glyph, _ := face.Face.GlyphIndex(nil, letter)
		return glyph == 0
	}
	width := ""
	if !strings.ContainsFunc(text, lacked) {
		width = fmt.Sprintf(`textLength="%.1f" lengthAdjust="spacingAndGlyphs" `, face.Width(text))
	}
	c.widths = append(c.widths, width)
	c.Canvas.FillString(face, at, text)
}

// withWidths inserts the recorded widths into the SVG's text elements. Users' text is escaped, so it holds no tag.
func (c *svgCanvas) withWidths(body []byte) (out []byte) {
	parts := bytes.SplitAfter(body, []byte("<text "))
	for i, width := range c.widths {
		out = append(append(out, parts[i]...), width...)
	}
	return append(out, parts[len(c.widths)]...)
}

func (f *Figure) isSky() bool { return len(f.Panels) == 1 && f.Panels[0].Sky }

// size gives the width and height in pixels.
func (f *Figure) size() point {
	width, height := 900, max(480, 100+180*len(f.Panels))
	switch {
	case f.isSky():
		width = cmp.Or(f.Width, f.Height, 600)
		height = width
	case len(f.Panels) == 2:
		height = 620
	}
	return point{float64(cmp.Or(f.Width, width)), float64(cmp.Or(f.Height, height))}
}

func (f *Figure) draw(canvas vg.Canvas) error {
	outlines, err := opentype.Parse(liberationsansregular.TTF)
	if err != nil {
		return err
	}
	size := f.size()
	face := font.Face{Font: font.Font{Typeface: "Liberation", Variant: "Sans"}, Face: outlines}
	d := drawing{pen: pen{canvas, face}, figure: f}
	canvas.SetColor(color.White)
	canvas.Fill(polyline(nil, box{0, 0, size.x, size.y}.corners()...))
	room := box{margin, margin, size.x - margin, size.y - margin}
	if f.Title != "" {
		title := d.truncate(f.Title, titleSize, room.width())
		d.text(title, titleSize, point{size.x / 2, room.top - titleSize/2}, alignCentre)
		room.top -= titleSize + 10
	}
	switch {
	case f.isSky():
		d.sky(room)
	case len(f.Panels) == 0:
		d.text("no data", textSize, room.centre(), alignCentre)
	default:
		d.stack(room)
	}
	return nil
}

// drawing is the state of one rendering of a figure.
type drawing struct {
	pen
	figure *Figure
	names  []string // of the series that have been given colours
}
