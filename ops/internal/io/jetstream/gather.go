package jetstream

import (
	"bytes"
	"fmt"
	"hash/crc32"
	"slices"

	"orbpipe/ops/internal/astro/measure"
	"orbpipe/ops/internal/orbitio/tracklet"
	"orbpipe/pipe"
)

// maxHeldBytes is far above real use, and keeps memory bounded whatever arrives.
const maxHeldBytes = 1 << 30

// columns holds the positions of the key and of the tracklet's name in one schema.
type columns struct {
	schema pipe.Schema
	key    []int
	// whole says that tracklets are kept whole. The others are positions, or −1; object counts only without an id.
	whole               bool
	id, object, station int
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
	find := func(name string) int {
		i, _ := schema.Find(name) // −1 where absent
		return i
	}
	c.id, c.object, c.station = find("tracklet_id"), find("object_id"), find("station")
	timed := schema.Clock != pipe.NoClock && (c.id >= 0 || schema.Clock != pipe.Seconds)
	c.whole = measured && timed && !loose && !schema.Relation
	return c, nil
}

// joinCells appends some cells of a row, with ASCII's unit separator between them.
func joinCells(dst []byte, row pipe.Row, positions []int) []byte {
	for i, position := range positions {
		if i > 0 {
			dst = append(dst, 0x1f)
		}
		dst = append(dst, row.Cell(position)...)
	}
	return dst
}

// heldTracklet is a tracklet whose rows wait to go in one message.
type heldTracklet = tracklet.Group[placement]

// placement says where the rows of a tracklet go.
type placement struct {
	partition int
	keyed     bool // some row has had every cell of the key
	lastRow   int  // the index of its last row among those held
	order     int  // its place in the order of completion, from 1
}

// gatherer holds one sender's rows, as text, until their tracklets are complete and they can be sent.
type gatherer struct {
	*columns
	tracklet.Grouper[placement]
	partitions int

	rows      pipe.Batch
	tracklets []*heldTracklet // of each row, or nil for a row that is in none
	completed int
	scratch   []byte

	lastStation, lowerStation []byte // of the latest row
}

func (g *gatherer) partitionOf(row pipe.Row) int {
	g.scratch = joinCells(g.scratch[:0], row, g.key)
	return int(crc32.ChecksumIEEE(g.scratch) % uint32(g.partitions))
}

// trackletName tells tracklets apart as the estimators do, to whom a station's letter case means nothing.
func (g *gatherer) trackletName(row pipe.Row) []byte {
	g.scratch = g.scratch[:0]
	if g.id >= 0 {
		g.scratch = append(g.scratch, row.Cell(g.id)...)
	} else if g.object >= 0 {
		g.scratch = append(g.scratch, row.Cell(g.object)...)
	}
	if g.station >= 0 {
		if station := row.Cell(g.station); !bytes.Equal(station, g.lastStation) {
			g.lastStation, g.lowerStation = append(g.lastStation[:0], station...), bytes.ToLower(station)
		}
		g.scratch = append(append(g.scratch, 0x1f), g.lowerStation...)
	}
	return g.scratch
}

func (g *gatherer) add(row pipe.Row, stamp pipe.Stamp) error {
	if g.rows.Size() > maxHeldBytes {
		return &pipe.DataError{Place: stamp.Place, Cause: fmt.Errorf(
			"over %d MiB of tracklets are open at once; use a shorter --gap or --until id-change", maxHeldBytes>>20)}
	}
	var held *heldTracklet
	if g.whole && stamp.Time != pipe.NoTime && (g.id < 0 || len(row.Cell(g.id)) > 0) {
		held = g.Add(g.trackletName(row), stamp.Time)
		held.Data.lastRow = g.rows.Len()
		// A tracklet follows its first whole key, since a radar may name the object only late in a pass.
		if !held.Data.keyed {
			held.Data.partition = g.partitionOf(row)
			held.Data.keyed = !slices.ContainsFunc(g.key, func(i int) bool { return len(row.Cell(i)) == 0 })
		}
	}
	g.rows.AppendRow(row, stamp)
	g.tracklets = append(g.tracklets, held)
	return nil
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
