package inspect

import (
	"fmt"
	"math"

	"orbpipe/ops/internal/chart"
	"orbpipe/pipe"
)

// colourGroups numbers the distinct values of a column, in order of appearance, to give each a colour. Values that come
// after the colours have run out share the number most.
type colourGroups struct {
	column int    // or −1, for one group
	most   int    // how many groups get a colour
	prefix string // before each name
	names  []string
	number map[string]int
}

func (o *plotOperator) groupsBy(name string) (*colourGroups, error) {
	by := &colourGroups{column: -1, most: chart.Colours, number: map[string]int{}}
	if name == "" {
		return by, nil
	}
	var err error
	if by.column, err = o.schema.Find(name); err != nil {
		return nil, fmt.Errorf("--by: %w", err)
	}
	if name == "tracklet_id" {
		by.prefix = "tracklet "
	}
	return by, nil
}

// of gives the number of the row's group.
func (g *colourGroups) of(row pipe.Row) int {
	var cell []byte
	if g.column >= 0 {
		cell = row.Cell(g.column)
	}
	n, known := g.number[string(cell)]
	switch {
	case known:
		return n
	case len(g.names) == g.most:
		return g.most
	}
	name := g.prefix + string(cell)
	if g.column >= 0 && len(cell) == 0 {
		name = "(empty)"
	}
	g.number[string(cell)], g.names = len(g.names), append(g.names, name)
	return len(g.names) - 1
}

// groupedPanel is a panel with a series for each colour group.
type groupedPanel struct {
	panel  *chart.Panel
	by     *colourGroups
	style  chart.Style
	series [chart.Colours + 1]*chart.Series
}

func (p *groupedPanel) add(group int, x, y float64) {
	switch {
	case math.IsNaN(x) || math.IsNaN(y):
		return
	case p.series[group] != nil:
	case group == p.by.most:
		p.series[group] = p.panel.AddSeries("others", chart.Others)
	default:
		p.series[group] = p.panel.AddSeries(p.by.names[group], p.style)
	}
	p.series[group].Add(x, y)
}
