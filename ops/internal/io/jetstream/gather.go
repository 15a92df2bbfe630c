package jetstream

import (
	"cmp"
	"fmt"
	"hash/crc32"
	"math"
	"slices"

	"orbpipe/ops/internal/astro/measure"
	"orbpipe/ops/internal/orbitio/tracklet"
	"orbpipe/pipe"
)

// mostHeldBytes is far above real use, and keeps memory bounded whatever arrives.
const mostHeldBytes = 1 << 30

// columns is where the rows of one schema have their key and their tracklet.
type columns struct {
	schema pipe.Schema
	key    []int
	// tracklet is the columns that tell tracklets apart, tracklet_id first. It is empty unless tracklets are kept whole.
	tracklet []int
}

func findColumns(schema pipe.Schema, key []string, loose bool) (*columns, error) {
	c := &columns{schema: schema}
	for _, name := range key {
		i, err := schema.Find(name)
		if err != nil {
			return nil, fmt.Errorf("--key: %w", err)
		}
		c.key = append(c.key, i)
	}
	measured := false
	for kind := range measure.Kinds {
		_, err := schema.Find(kind.String())
		measured = measured || err == nil
	}
	id, err := schema.Find("tracklet_id")
	if err == nil && measured && !loose && !schema.Relation && schema.Clock != pipe.NoClock {
		c.tracklet = []int{id}
		if station, err := schema.Find("station"); err == nil {
			c.tracklet = append(c.tracklet, station)
		}
	}
	return c, nil
}

// joinCells parts some cells with the unit separator.
func joinCells(dst []byte, row pipe.Row, positions []int) []byte {
	for i, position := range positions {
		if i > 0 {
			dst = append(dst, 0x1f)
		}
		dst = append(dst, row.Cell(position)...)
	}
	return dst
}

// bundle is the held rows of one tracklet, which travel together.
type bundle struct {
	name        string
	first, last pipe.Time
	count       int
	lastRow     int // among those held
	partition   int
	keyed       bool // some row has had a whole key
	open        bool
	serial      int // in the order of completion
}

// gatherer holds one sender's rows until they can be sent. It completes tracklets by the rules of
// tracklet.Assembler, but keeps their rows as text, and needs no stations.
type gatherer struct {
	*columns
	rules      tracklet.Flags
	partitions int

	rows    pipe.Batch
	bundles []*bundle // of each row; nil for one that is in no tracklet
	open    []*bundle
	byName  map[string]*bundle
	// No open tracklet ends before lowestLast, nor starts after highestFirst.
	lowestLast, highestFirst pipe.Time
	completed                int
	scratch                  []byte
}

func (g *gatherer) partitionOf(row pipe.Row) int {
	g.scratch = joinCells(g.scratch[:0], row, g.key)
	return int(crc32.ChecksumIEEE(g.scratch) % uint32(g.partitions))
}

func (g *gatherer) add(row pipe.Row, stamp pipe.Stamp) error {
	if g.rows.Size() > mostHeldBytes {
		return &pipe.DataError{Place: stamp.Place, Cause: fmt.Errorf("over %d MiB of tracklets are open at once; use a shorter --gap or --until id-change", mostHeldBytes>>20)}
	}
	var b *bundle
	if len(g.tracklet) > 0 && stamp.Time != pipe.NoTime && len(row.Cell(g.tracklet[0])) > 0 {
		b = g.bundleOf(row, stamp.Time)
		b.first, b.last, b.count, b.lastRow = min(b.first, stamp.Time), max(b.last, stamp.Time), b.count+1, g.rows.Len()
		// A tracklet follows its first whole key, since a radar may name the object only late in a pass.
		if !b.keyed {
			b.partition = g.partitionOf(row)
			b.keyed = !slices.ContainsFunc(g.key, func(i int) bool { return len(row.Cell(i)) == 0 })
		}
		if b.count == tracklet.Longest {
			g.completeIf(func(other *bundle) bool { return other == b })
		}
	}
	g.rows.AppendRow(row, stamp)
	g.bundles = append(g.bundles, b)
	return nil
}

func (g *gatherer) bundleOf(row pipe.Row, t pipe.Time) *bundle {
	g.completeFarFrom(t)
	g.scratch = joinCells(g.scratch[:0], row, g.tracklet)
	if b := g.byName[string(g.scratch)]; b != nil {
		return b
	}
	if g.rules.Until == "id-change" {
		g.completeAll()
	}
	if len(g.open) == 0 {
		g.lowestLast, g.highestFirst = t, t
	}
	b := &bundle{name: string(g.scratch), first: t, last: t, open: true}
	g.open, g.byName[b.name] = append(g.open, b), b
	g.lowestLast, g.highestFirst = min(g.lowestLast, t), max(g.highestFirst, t)
	return b
}

func (g *gatherer) completeFarFrom(t pipe.Time) {
	far := func(first, last pipe.Time) bool { return max(t.Sub(last), first.Sub(t)) > g.rules.Gap.Duration }
	if len(g.open) > 0 && far(g.highestFirst, g.lowestLast) {
		g.completeIf(func(b *bundle) bool { return far(b.first, b.last) })
	}
}

func (g *gatherer) completeAll() { g.completeIf(func(*bundle) bool { return true }) }

func (g *gatherer) completeIf(due func(*bundle) bool) {
	g.lowestLast, g.highestFirst = math.MaxInt64, pipe.NoTime
	var ended []*bundle
	g.open = slices.DeleteFunc(g.open, func(b *bundle) bool {
		if due(b) {
			ended = append(ended, b)
			return true
		}
		g.lowestLast, g.highestFirst = min(g.lowestLast, b.last), max(g.highestFirst, b.first)
		return false
	})
	slices.SortStableFunc(ended, func(a, b *bundle) int { return cmp.Compare(a.last, b.last) })
	for _, b := range ended {
		g.completed++
		b.open, b.serial = false, g.completed
		delete(g.byName, b.name)
	}
}

// earliest gives the lowest time of any row held, or else limit.
func (g *gatherer) earliest(limit pipe.Time) pipe.Time {
	for i := range g.rows.Len() {
		if t := g.rows.Stamp(i).Time; t != pipe.NoTime {
			limit = min(limit, t)
		}
	}
	return limit
}
