package chart

import (
	"cmp"
	"slices"
)

// legendEntry is one item of a legend. Its offset is in pixels from the start of its row.
type legendEntry struct {
	series *Series // nil for the rules
	text   string
	offset float64
}

const swatch = 18 // the width of the sample before an entry's text, in pixels

// legends lays out the legend rows above each panel. A name appears only above the first panel that has it.
func (d *drawing) legends(width float64) [][][]legendEntry {
	var named []string
	all := make([][][]legendEntry, len(d.figure.Panels))
	for i, p := range d.figure.Panels {
		var entries []legendEntry
		for _, s := range p.drawn() {
			if s.style != Outliers {
				d.colour(s) // assigns the colours in the legend's order
			}
			if s.name != "" && !slices.Contains(named, s.name) {
				entries, named = append(entries, legendEntry{series: s, text: s.name}), append(named, s.name)
			}
		}
		// The styles Others and Outliers come last.
		rank := func(e legendEntry) Style { return max(e.series.style, Dots) }
		slices.SortStableFunc(entries, func(a, b legendEntry) int { return cmp.Compare(rank(a), rank(b)) })
		if i == 0 && len(d.figure.Rules) > 0 && d.figure.RuleName != "" {
			entries = append(entries, legendEntry{text: d.figure.RuleName})
		}
		all[i] = d.wrapLegend(entries, width)
	}
	return all
}

// wrapLegend breaks the entries into rows of a width in pixels.
func (d *drawing) wrapLegend(entries []legendEntry, width float64) (rows [][]legendEntry) {
	const widest = 300
	offset := 0.0
	for _, e := range entries {
		e.text = d.truncate(e.text, textSize, min(widest, width-swatch-5))
		length := swatch + 5 + d.width(e.text, textSize)
		if len(rows) == 0 || offset+length > width {
			rows, offset = append(rows, nil), 0
		}
		e.offset, offset = offset, offset+length+16
		rows[len(rows)-1] = append(rows[len(rows)-1], e)
	}
	return rows
}

func (d *drawing) legend(rows [][]legendEntry, topLeft point) {
	for i, row := range rows {
		for _, e := range row {
			start := point{topLeft.x + e.offset, pixelCentre(topLeft.y - lineHeight*float64(i) - 8)}
			middle, end := point{start.x + swatch*0.7, start.y}, point{start.x + swatch, start.y}
			switch {
			case e.series == nil:
				d.dashed(point{pixelCentre(middle.x), start.y - 7}, point{pixelCentre(middle.x), start.y + 7})
			case e.series.drawnStyle() == Outliers:
				d.crosses([]point{middle})
			case e.series.drawnStyle() == Line:
				d.line(d.colour(e.series), 3, start, end)
			default:
				d.dots(d.colour(e.series), 4, []point{middle})
			}
			d.text(e.text, textSize, point{end.x + 5, end.y}, alignLeft)
		}
	}
}
