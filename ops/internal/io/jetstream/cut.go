package jetstream

import (
	"cmp"
	"math"
	"slices"

	"orbpipe/pipe"
)

// Messages are measured in cells, not bytes, so that machines whose last digits differ cut at the same rows.
const (
	messageCells = 32 << 10
	// instantCells is the size from which a message may end among the rows of one instant.
	instantCells = 8 * messageCells
)

// cutting says what a cut may do.
type cutting struct {
	// more says that further rows of the last instant may follow.
	more bool
	// overtake lets complete tracklets pass the open ones that they are interleaved with.
	overtake bool
}

// cut gives to send, as the rows of one message at a time, whatever can go, and keeps the rest. Rows
// keep their order within a partition unless they overtake. It tells whether a complete tracklet is left.
func (g *gatherer) cut(how cutting, send func(partition int, rows *pipe.Batch) error) (blocked bool, err error) {
	byPartition := make([][]int, g.partitions)
	for i, b := range g.bundles {
		if b != nil {
			byPartition[b.partition] = append(byPartition[b.partition], i)
		} else {
			partition := g.partitionOf(g.rows.Row(i))
			byPartition[partition] = append(byPartition[partition], i)
		}
	}
	var left []int
	var batch pipe.Batch
	for partition, rows := range byPartition {
		if how.overtake {
			g.sortByTracklet(rows)
		}
		for n := g.firstMessage(rows, how); n > 0; n = g.firstMessage(rows, how) {
			batch.Reset()
			for _, i := range rows[:n] {
				batch.AppendRow(g.rows.Row(i), g.rows.Stamp(i))
			}
			if err := send(partition, &batch); err != nil {
				return false, err
			}
			rows = rows[n:]
		}
		left = append(left, rows...)
	}
	g.keep(left)
	return slices.ContainsFunc(g.bundles, func(b *bundle) bool { return b != nil && !b.open }), nil
}

// sortByTracklet puts complete tracklets one after another, and the open ones last.
func (g *gatherer) sortByTracklet(rows []int) {
	rank := func(row int) int {
		switch b := g.bundles[row]; {
		case b == nil:
			return 0
		case b.open:
			return math.MaxInt
		default:
			return b.serial
		}
	}
	slices.SortStableFunc(rows, func(a, b int) int { return cmp.Compare(rank(a), rank(b)) })
}

// firstMessage gives how many of a partition's rows make its next message, which is none if they must wait.
func (g *gatherer) firstMessage(rows []int, how cutting) (count int) {
	names := map[string]bool{}
	begun := map[*bundle]bool{} // tracklets with rows on both sides of here
	var previous *bundle
	for n, i := range rows {
		b := g.bundles[i]
		if b != nil && b != previous && !begun[b] {
			// Without the other partitions' rows between them, two tracklets under one id could pass for one.
			if names[b.name] && len(begun) == 0 {
				return n
			} else if b.open {
				break
			}
			names[b.name], begun[b] = true, true
		}
		if previous = b; b != nil && b.lastRow == i {
			delete(begun, b)
		}
		cells := (n + 1) * len(g.schema.Columns)
		if len(begun) > 0 || cells < instantCells && g.instantGoesOn(rows[n:], how) {
			continue
		}
		if count = n + 1; cells >= messageCells && (len(rows)-count)*len(g.schema.Columns) >= messageCells/2 {
			break
		}
	}
	return count
}

// instantGoesOn tells whether the row after the first of these may have its time. An aggregate
// reports at the end of each message, and should do so once for each instant.
func (g *gatherer) instantGoesOn(rows []int, how cutting) bool {
	t := g.rows.Stamp(rows[0]).Time
	switch {
	case t == pipe.NoTime || how.overtake:
		return false
	case len(rows) == 1:
		return how.more && t == g.rows.Stamp(g.rows.Len()-1).Time
	default:
		return t == g.rows.Stamp(rows[1]).Time
	}
}

// keep drops all but some of the rows.
func (g *gatherer) keep(rows []int) {
	switch len(rows) {
	case g.rows.Len():
		return
	case 0:
		g.rows.Reset()
		clear(g.bundles)
		g.bundles = g.bundles[:0]
		return
	}
	slices.Sort(rows)
	var kept pipe.Batch
	bundles := make([]*bundle, len(rows))
	for n, i := range rows {
		kept.AppendRow(g.rows.Row(i), g.rows.Stamp(i))
		if bundles[n] = g.bundles[i]; bundles[n] != nil {
			bundles[n].lastRow = n
		}
	}
	g.rows, g.bundles = kept, bundles
}
