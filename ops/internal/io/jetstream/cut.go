package jetstream

import (
	"cmp"
	"math"
	"slices"

	"orbpipe/pipe"
)

// Messages are measured in cells, not bytes, so that two machines cut at the same rows even if their floating-point
// results differ in length.
const (
	messageCells = 32 << 10
	// instantCells is the size from which a message may end among the rows of one instant.
	instantCells = 8 * messageCells
)

// cutOptions holds the options of one cut.
type cutOptions struct {
	// more says that further rows of the last instant may follow.
	more bool
	// overtake lets complete tracklets pass the open ones that they are interleaved with.
	overtake bool
}

// cut passes the rows that can go to send, one message at a time, and keeps the rest. Rows keep their order within a
// partition unless they overtake. It tells whether a complete tracklet still waits behind an open one.
func (g *gatherer) cut(how cutOptions, send func(partition int, rows *pipe.Batch) error) (blocked bool, err error) {
	for _, held := range g.TakeCompleted() {
		g.completed++
		held.Data.order = g.completed
	}
	byPartition := make([][]int, g.partitions)
	for i, held := range g.tracklets {
		if held != nil {
			byPartition[held.Data.partition] = append(byPartition[held.Data.partition], i)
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
	return slices.ContainsFunc(g.tracklets, func(held *heldTracklet) bool { return held != nil && held.Complete }), nil
}

// sortByTracklet puts complete tracklets one after another, and the open ones last.
func (g *gatherer) sortByTracklet(rows []int) {
	rank := func(row int) int {
		switch held := g.tracklets[row]; {
		case held == nil:
			return 0
		case !held.Complete:
			return math.MaxInt
		default:
			return held.Data.order
		}
	}
	slices.SortStableFunc(rows, func(a, b int) int { return cmp.Compare(rank(a), rank(b)) })
}

// firstMessage gives how many of a partition's rows make its next message, which is none if they must wait.
func (g *gatherer) firstMessage(rows []int, how cutOptions) (count int) {
	names := map[string]bool{}
	begun := map[*heldTracklet]bool{} // tracklets that a cut here would split
	var previous *heldTracklet
	for n, i := range rows {
		held := g.tracklets[i]
		if held != nil && held != previous && !begun[held] {
			// Without the other partitions' rows between them, two tracklets under one id could pass for one.
			if names[held.Name] && len(begun) == 0 {
				return n
			} else if !held.Complete {
				break
			}
			names[held.Name], begun[held] = true, true
		}
		previous = held
		if held != nil && held.Data.lastRow == i {
			delete(begun, held)
		}
		cells := (n + 1) * len(g.schema.Columns)
		if len(begun) > 0 || cells < instantCells && g.splitsInstant(rows[n:], how) {
			continue
		}
		count = n + 1
		if cells >= messageCells && (len(rows)-count)*len(g.schema.Columns) >= messageCells/2 {
			break
		}
	}
	return count
}

// splitsInstant tells whether the row after rows[0] has, or may have, the same time. A message should not end there,
// because an aggregate reports at the end of each message and would report that instant twice.
func (g *gatherer) splitsInstant(rows []int, how cutOptions) bool {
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

// keep drops every row but those with the given indices.
func (g *gatherer) keep(rows []int) {
	switch len(rows) {
	case g.rows.Len():
		return
	case 0:
		g.rows.Reset()
		clear(g.tracklets)
		g.tracklets = g.tracklets[:0]
		return
	}
	slices.Sort(rows)
	var kept pipe.Batch
	tracklets := make([]*heldTracklet, len(rows))
	for n, i := range rows {
		kept.AppendRow(g.rows.Row(i), g.rows.Stamp(i))
		tracklets[n] = g.tracklets[i]
		if tracklets[n] != nil {
			tracklets[n].Data.lastRow = n
		}
	}
	g.rows, g.tracklets = kept, tracklets
}
