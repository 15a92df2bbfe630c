package normal

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"orbpipe/pipe"
)

// Bounds, in km and km/s, that no object in Earth orbit and no station exceeds.
const (
	mostRange    = 420_000   // beyond the Moon
	mostPosition = 1_600_000 // beyond the Earth's Hill sphere
	mostSpeed    = 100
	mostHeightKm = 9
)

// checkBareUnit refuses a column that states no unit, where there is reason to think that it is not in the standard one.
func (t *Table) checkBareUnit(c *column, sample *pipe.Batch, at int) error {
	if c.field == nil {
		return nil
	}
	group := c.field.group()
	refuse := func(reason, other string) error {
		return fmt.Errorf("no unit is given, and %s; %s", reason, t.unitAdvice(group, other, units[c.quantity()][0].name))
	}
	// Orbits with a status column are not checked, since a poor one may be anywhere.
	checked := t.kind == detections || find(t.columns, "status") < 0
	switch {
	case group == "range" && t.mostly(c, sample, at, mostRange),
		group == "position" && checked && t.mostly(c, sample, at, mostPosition):
		return refuse(fmt.Sprintf("%s can only be metres", firstCell(sample, at)), "m")
	case (group == "range_rate" || group == "velocity") && checked && t.mostly(c, sample, at, mostSpeed):
		return refuse(fmt.Sprintf("%s is too fast for km/s", firstCell(sample, at)), "m/s")
	case group == "covariance" && t.converts("x") && firstCell(sample, at) != nil:
		return refuse("the state is not in kilometres", "m")
	case (group == "elevation" && t.converts("azimuth") || group == "azimuth" && t.converts("elevation")) &&
		within(t.sizes(c, sample, at), 2*math.Pi):
		return refuse("the other angle is not in degrees", "rad")
	case group == "height_m" && c.given != c.name && within(t.sizes(c, sample, at), mostHeightKm):
		return refuse("the heights could be metres or kilometres", "km")
	case c.field.kinds == sensors && slices.Contains([]quantity{power, pulseLength, frequency, height}, c.quantity()) &&
		len(t.sizes(c, sample, at)) > 0:
		return refuse("none is usual", units[c.quantity()][1].name)
	default:
		return nil
	}
}

// unitAdvice says how to state a unit. The reading flags do not apply to a stations file, so there the header must.
func (t *Table) unitAdvice(name string, choices ...string) string {
	if t.kind == stations {
		if f := fieldNamed(name); f != nil {
			name = f.bareName()
		}
		return "name the column " + name + "_" + strings.Join(choices, " or "+name+"_")
	}
	return "give --unit " + name + "=" + strings.Join(choices, " or --unit "+name+"=")
}

func (t *Table) converts(name string) bool {
	i := find(t.columns, name)
	return i >= 0 && t.columns[i].unit.converts()
}

// sizes gives the magnitudes of those sampled numbers that have no unit beside them.
func (t *Table) sizes(c *column, sample *pipe.Batch, at int) (sizes []float64) {
	for i := range sample.Len() {
		if size, ok := t.size(c, sample.Row(i).Cell(at)); ok {
			sizes = append(sizes, size)
		}
	}
	return sizes
}

func (t *Table) size(c *column, cell []byte) (float64, bool) {
	number, own, err := t.plainNumber(c, cell)
	value, ok := pipe.ParseNumber(number)
	return math.Abs(value), ok && own == nil && err == nil
}

// mostly tells whether the first row and the median are above a limit; one outlier proves nothing. The first row
// must be above it, so that the writer of a pipe can tell from that row alone whether its reader will refuse.
func (t *Table) mostly(c *column, sample *pipe.Batch, at int, limit float64) bool {
	if first, ok := t.size(c, sample.Row(0).Cell(at)); !ok || first <= limit {
		return false
	}
	sizes := t.sizes(c, sample, at)
	slices.Sort(sizes)
	return len(sizes) > 0 && sizes[(len(sizes)-1)/2] > limit
}

// within tells whether there are sizes other than zero, and none above a limit.
func within(sizes []float64, limit float64) bool {
	return len(sizes) > 0 && slices.Max(sizes) > 0 && slices.Max(sizes) <= limit
}
