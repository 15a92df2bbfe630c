// Package chart draws figures as PNG or SVG, in bounded memory however many points they are given.
// Every name and label is plain text.
//
// It uses gonum/plot's canvases but not its root package, which would parse twelve fonts at every start of the program.
package chart

import (
	"math"
	"slices"

	"orbpipe/pipe"
)

// Figure is a stack of panels that share their x axis, or one map of the sky.
type Figure struct {
	Title string
	// Width and Height are in pixels. Zero chooses one to suit the panels.
	Width, Height int
	X             Axis
	Panels        []*Panel
	// Rules are the x values of dashed vertical lines through every panel. RuleName is their entry in the legend.
	Rules    []float64
	RuleName string
}

// Scale is the kind of an axis.
type Scale uint8

const (
	// Linear is for plain numbers.
	Linear Scale = iota
	// Time takes what Seconds gives, and shows UTC.
	Time
	// Angle is in degrees. Lines break where it wraps.
	Angle
	// Log is for y only, and needs a Floor.
	Log
)

// Axis describes one direction of a panel.
type Axis struct {
	Label string
	Scale Scale
	// Floor is the least value of a Log axis. Smaller values, zero among them, are drawn at it.
	Floor float64
	// Zero makes a Linear axis include zero.
	Zero bool
	// Include holds values that the x axis must reach, so that figures can share a range.
	Include []float64
}

// Seconds gives an instant's place on a Time axis.
func Seconds(t pipe.Time) float64 { return float64(t.UTC().UnixMicro()) / 1e6 }

// Panel is one frame and what is drawn in it.
type Panel struct {
	Y Axis
	// Sky makes the panel, which must be the only one, a polar map with azimuth as x and elevation as y, in degrees.
	Sky bool
	// ToScale gives both axes of the panel, which must be the only one, the same scale, so that a circle is round.
	ToScale bool
	// Notes label places on the sky.
	Notes  []Note
	series []*Series
}

// Note is a text beside a point.
type Note struct {
	X, Y float64
	Text string
}

// AddPanel adds a panel below the others.
func (f *Figure) AddPanel(y Axis) *Panel {
	p := &Panel{Y: y}
	f.Panels = append(f.Panels, p)
	return p
}

// Style is how a series is drawn.
type Style uint8

const (
	// Auto is a line with breaks at its gaps where x only rises or only falls, and otherwise Dots.
	Auto Style = iota
	// Line joins the points in the order given.
	Line
	// Dots leaves them apart.
	Dots
	// Others is grey dots behind the rest, for the groups that have no colour of their own.
	Others
	// Outliers is red crosses that do not stretch the y axis: those beyond it are drawn on its edge.
	Outliers
)

// Colours is the number of distinct series colours in a figure. Series with the same name share a colour.
const Colours = len(palette)

// Series is one set of points.
type Series struct {
	name   string
	style  Style
	panel  *Panel
	points decimator
}

// AddSeries adds an empty series. One with no name is not in the legend.
func (p *Panel) AddSeries(name string, style Style) *Series {
	s := &Series{name: name, style: style, panel: p}
	p.series = append(p.series, s)
	return s
}

// Add adds a point, unless it has a NaN.
func (s *Series) Add(x, y float64) {
	const largest = 1e300 // so that differences stay finite
	if math.IsNaN(x) || math.IsNaN(y) {
		return
	}
	p := point{min(max(x, -largest), largest), min(max(y, -largest), largest)}
	if s.panel.Sky {
		p = onSky(p.x, p.y)
	} else if s.panel.Y.Scale == Log {
		p.y = math.Log10(max(p.y, s.panel.Y.Floor, 1/largest))
	}
	s.points.add(p)
}

// Empty tells whether the figure has no point.
func (f *Figure) Empty() bool {
	return !slices.ContainsFunc(f.Panels, func(p *Panel) bool { return !p.empty() })
}

// DropEmptyPanels removes the panels that have no point.
func (f *Figure) DropEmptyPanels() { f.Panels = slices.DeleteFunc(f.Panels, (*Panel).empty) }

func (p *Panel) empty() bool { return len(p.drawn()) == 0 }

// drawn gives the series that have points.
func (p *Panel) drawn() []*Series {
	return slices.DeleteFunc(slices.Clone(p.series), func(s *Series) bool { return s.points.count == 0 })
}
