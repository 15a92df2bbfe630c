package pipe

import (
	"cmp"
	"fmt"
	"hash/crc32"
	"slices"
)

// sideLane is the checkpoint of a lane whose source does not resume, but is read from its start by every run.
// The tuples that earlier runs have used are skipped, and must be the same.
type sideLane struct {
	side   bool // the graph has a checkpoint, and this is such a lane
	lookup bool // it brings a Lookup's table, so nothing is skipped
	table  bool // it goes ahead of a stream that resumes and has no timestamps; it need not be a side lane
	used   prefix
	saved  prefix // the most that any run has used. While used is short of it, tuples are skipped.
	// What has left the queue since the last keep, to put back if an input fails, and where the lane was then.
	taken       []emission
	keptUsed    prefix
	keptNext    int
	keptReached Time
	file        string // of the latest tuple, for a message
}

// prefix identifies the first tuples of a lane.
type prefix struct {
	count    int
	checksum uint32
}

// use counts the tuples [first, end) of a side lane's batch.
func (l *lane) use(batch *Batch, first, end int) {
	if l.side && !l.lookup {
		cells := batch.data[batch.bounds[first*batch.width]:batch.bounds[end*batch.width]]
		l.used = prefix{l.used.count + end - first, crc32.Update(l.used.checksum, crc32.IEEETable, cells)}
		l.file = batch.stamps[first].Place.File
	}
}

// checkSkipped fails the run if a side lane has not brought the same tuples as in earlier runs.
func (a *aligner) checkSkipped(l *lane) {
	short := l.used.count < l.saved.count && l.closed && len(l.queue) == 0
	if short || l.used.count == l.saved.count && l.used != l.saved {
		a.node.run.fail(fmt.Errorf("%s has changed, but the saved state holds its earlier rows; "+
			"put those back, or start afresh with a new state file", cmp.Or(l.file, "an input")))
	}
}

// readAnew tells whether each run reads an input's tuples from their start. Unlike origins, it sees through an Expand.
func (in *inlet) readAnew() bool {
	from := in.from.node
	if _, relays := from.operator.(*expansion); relays && in.from.port < len(from.inlets) {
		return from.inlets[in.from.port].readAnew()
	}
	return !in.resumes() || len(from.inlets) > 0 && !slices.ContainsFunc(from.inlets, (*inlet).goesOn)
}

func (in *inlet) goesOn() bool { return !in.readAnew() }

// findTables marks the tables beside a stream that resumes and has no timestamps. Inputs without timestamps otherwise
// go in order of port, but that stream never ends.
func (a *aligner) findTables() {
	a.hasTables = false
	endless := func(in *inlet) bool { return in.schema.Clock == NoClock && in.goesOn() }
	beside := a.node.resumes() && slices.ContainsFunc(a.node.inlets, endless)
	for port, in := range a.node.inlets {
		a.lanes[port].table = beside && in.schema.Clock == NoClock && in.readAnew()
		a.hasTables = a.hasTables || a.lanes[port].table
	}
}

// tableBefore reports whether a lane must wait for a table. A table from a source also waits for the stream to bring
// something, so that its results belong to an input.
func (a *aligner) tableBefore(port int) bool {
	own, started := &a.lanes[port], false
	for other := range a.lanes {
		l := &a.lanes[other]
		if l.table && (other < port || !own.table) && (len(l.queue) > 0 || l.side && !l.closed) {
			return true
		}
		started = started || !l.side && (len(l.queue) > 0 || l.closed)
	}
	return own.table && own.side && !started
}

// savesEnds tells whether the EndMarks that wait in a lane are part of the checkpoint. Otherwise it must wait for them.
// They are if the lane has a source to itself, which resumes and has no input to settle.
func (a *aligner) savesEnds(port int) bool {
	own := a.node.inlets[port]
	if len(own.origins) != 1 || !own.origins[0].traits.Resumes || own.origins[0].traits.Acknowledges {
		return false
	}
	return !slices.ContainsFunc(a.node.inlets, func(in *inlet) bool {
		return in != own && slices.Contains(in.origins, own.origins[0])
	})
}

// describe codes the aligner's state. The queues of side lanes are left out, as their sources will bring them again.
func (a *aligner) describe(c *Codec) {
	CodeInt(c, &a.lastMark)
	c.Bool(&a.visible)
	for port := range a.lanes {
		l := &a.lanes[port]
		if l.side {
			CodeInt(c, &l.saved.count)
			CodeInt(c, &l.saved.checksum)
			continue
		}
		c.Order(&l.order)
		CodeInt(c, &l.reached)
		var queue []call
		for i := 0; i < len(l.queue) && !c.decoding; i++ {
			if e := l.queue[i]; e.batch != nil && i == 0 {
				queue = append(queue, call{batch: new(Batch)})
				queue[0].batch.view(e.batch, l.next, e.batch.Len())
			} else if e.batch != nil {
				queue = append(queue, call{batch: e.batch})
			} else if e.mark.Kind == TimeMark || a.savesEnds(port) {
				queue = append(queue, call{port: -1, mark: e.mark})
			}
		}
		CodeSlice(c, &queue, func(k *call) {
			k.batch = cmp.Or(k.batch, new(Batch))
			k.describe(c)
			fits := k.batch.Len() > 0 && k.batch.width == len(l.order.schema.Columns)
			c.Check(k.port >= 0 && fits || k.mark.Kind == TimeMark || k.mark.Kind == EndMark && a.savesEnds(port))
		})
		if c.decoding {
			l.restored = queue
		}
	}
}

// keep returns the aligner's state, and makes it the one that undo goes back to.
func (a *aligner) keep() []byte {
	for port := range a.lanes {
		l := &a.lanes[port]
		if l.used.count >= l.saved.count {
			l.saved = l.used
		}
		l.taken, l.keptUsed, l.keptNext, l.keptReached = nil, l.used, l.next, l.reached
	}
	return Encode(nil, a.describe)
}

// load sets the state that keep returned, or the first state if that is empty.
func (a *aligner) load(saved []byte) {
	if len(saved) > 0 {
		a.node.decode(saved, a.describe)
		return
	}
	a.lastMark, a.visible = NoTime, false
	for port := range a.lanes {
		if l := &a.lanes[port]; !l.side {
			l.order, l.reached = NewOrder(l.order.schema), NoTime
		}
	}
}

// resume puts the tuples that were waiting at the checkpoint ahead of those that have come since.
func (a *aligner) resume() {
	for port := range a.lanes {
		l := &a.lanes[port]
		for _, k := range slices.Backward(l.restored) {
			e := emission{mark: k.mark}
			if k.port >= 0 {
				e.batch = k.batch
			} else if k.mark.Kind == EndMark {
				k.mark.Input.origin = a.node.inlets[port].origins[0]
			}
			a.putBack(l, e)
		}
		l.restored = nil
	}
}

func (a *aligner) putBack(l *lane, e emission) {
	l.queue, l.backlog = slices.Insert(l.queue, 0, e), l.backlog+1
	if e.batch != nil {
		l.backlog += e.batch.Len() - 1
		a.charge(1, e.batch)
	}
}

// undo puts back what the side lanes have released since the last keep. A Lookup still holds its table, unless it is
// to be opened anew.
func (a *aligner) undo(lookups bool) {
	for port := range a.lanes {
		l := &a.lanes[port]
		l.restored = nil // the failed input has pushed them through already
		if !l.side || l.lookup && !lookups {
			continue
		}
		l.backlog += l.next - l.keptNext
		for _, e := range slices.Backward(l.taken) {
			a.putBack(l, e)
		}
		l.taken, l.next, l.reached, l.used = nil, l.keptNext, l.keptReached, l.keptUsed
	}
}

// unopen makes the aligner wait for schemas again.
func (a *aligner) unopen() {
	a.undo(true)
	a.load(nil)
	a.ready, a.ordered = false, false
	for port := range a.lanes {
		l := &a.lanes[port]
		l.lookup, l.order = false, NewOrder(l.order.schema)
	}
}
