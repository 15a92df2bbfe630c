package pipe

import (
	"errors"
	"fmt"
	"slices"
)

// aligner merges the inputs of a node in timestamp order. It holds each tuple until no other input can bring an earlier
// one, so that what the operator sees does not depend on how the input happens to arrive.
type aligner struct {
	node        *node
	lanes       []lane
	ready       bool // every input has given its schema, or has ended
	ordered     bool // several inputs have clocks, so each must be in order of time
	hasTables   bool // some lane is a table
	pendingEnds []pendingEnd
	lastMark    Time // the latest time mark given to the operator
	visible     bool // a mark that is not Quiet has arrived since then
	run         Batch
	spare       []*Batch
}

// maxSpare bounds, in tuples, the batches that an aligner keeps for reuse, so that a burst gives its memory back.
const maxSpare = 16 * fullRows

// lane is the queue of one input port.
type lane struct {
	queue   []emission
	next    int // the first tuple of queue[0] still to go
	backlog int
	order   Order
	reached Time // the time of the latest tuple or mark that has left the queue
	closed  bool

	sideLane
	restored []call // from a checkpoint, and not yet in the queue
}

// pendingEnd is an EndMark that has arrived on some lanes and is still expected on others.
type pendingEnd struct {
	input *Input
	due   []bool // by lane
}

func newAligner(n *node) *aligner {
	a := &aligner{node: n, lanes: make([]lane, len(n.inlets)), lastMark: NoTime}
	for i := range a.lanes {
		a.lanes[i].reached, a.lanes[i].keptReached, a.lanes[i].order = NoTime, NoTime, NewOrder(Schema{})
	}
	return a
}

func (a *aligner) open(port int, schema Schema) {
	a.lanes[port].order.schema = schema
	a.release()
}

func (a *aligner) push(port int, batch *Batch) {
	if !a.suspended() {
		a.hold(port, batch)
		a.release()
	}
}

// suspended tells whether the run is ending without a drain. What still waits is then left for the next run.
func (a *aligner) suspended() bool { return a.node.run.state.suspended && a.node.resumes() }

// hold queues a copy of a batch. Where order matters, it rejects the tuples that are out of order.
func (a *aligner) hold(port int, batch *Batch) {
	l, held := &a.lanes[port], new(Batch)
	if last := len(a.spare) - 1; last >= 0 {
		held, a.spare = a.spare[last], a.spare[:last]
	}
	first := 0
	for i := 0; i < batch.Len() && a.ordered && l.order.schema.Clock != NoClock; i++ {
		t, fault := l.order.Admit(batch, i)
		if fault == nil && t == batch.stamps[i].Time {
			continue
		}
		held.AppendRows(batch, first, i)
		first = i + 1
		if fault == nil {
			stamp := batch.stamps[i]
			stamp.Time = t
			held.AppendRow(batch.Row(i), stamp)
		} else if err := a.node.out.Reject(batch.Row(i), fault); err != nil {
			a.node.check(err)
			return
		}
	}
	held.AppendRows(batch, first, batch.Len())
	if held.Len() > 0 {
		l.queue, l.backlog = append(l.queue, emission{batch: held}), l.backlog+held.Len()
		a.charge(1, held)
	}
}

// charge adds a queued batch to the bytes counted against Options.MaxWaiting, or with a sign of −1 takes it off.
func (a *aligner) charge(sign int, batch *Batch) {
	const perStamp, perBound = 48, 4
	r := a.node.run
	r.waiting += sign * (len(batch.data) + perStamp*len(batch.stamps) + perBound*len(batch.bounds))
	if r.maxWaiting > 0 && r.waiting > r.maxWaiting {
		r.fail(fmt.Errorf("more than the limit of %d bytes of rows wait for the other side of a join or a set operation",
			r.maxWaiting))
	}
}

func (a *aligner) mark(port int, mark Mark) {
	l := &a.lanes[port]
	if mark.Kind == EndMark && l.side {
		return // it would come again in each run, and in the middle of an input of the source that resumes
	}
	if mark.Kind == TimeMark && a.ready {
		l.order.Advance(mark.Time)
	} else if mark.Kind == EndMark && mark.Input.origin != nil && !a.savesEnds(port) {
		mark.Input.origin.endsHeld++
	}
	l.queue, l.backlog = append(l.queue, emission{mark: mark}), l.backlog+1
	a.release()
}

func (a *aligner) finish(port int) {
	a.lanes[port].closed = true
	a.release()
	if !slices.ContainsFunc(a.lanes, func(l lane) bool { return !l.closed }) && a.node.run.err == nil {
		a.node.finish()
	}
}

// release passes the operator every queued tuple and mark that no other input can precede.
func (a *aligner) release() {
	if a.suspended() || !a.ready && !a.openNode() {
		return
	}
	for moved := true; moved && a.node.run.err == nil; {
		moved = false
		for port := range a.lanes {
			if l := &a.lanes[port]; len(l.queue) > 0 && l.queue[0].batch == nil {
				moved = a.takeMarks(port) || moved
			}
		}
		if a.lastMark == NoTime {
			a.sendTime() // so that the first mark tells the first instant, however the input is batched
		}
		moved = a.releaseRun() || moved
	}
	for port := range a.lanes {
		a.checkSkipped(&a.lanes[port])
	}
	if a.node.opened && a.node.run.err == nil {
		a.node.checkOperator(nil)
	}
	a.sendTime()
}

// sendTime sends the operator a time mark for the earliest time that any input can still bring.
func (a *aligner) sendTime() {
	reached, furthest, backlog := Forever, NoTime, 0
	for port := range a.lanes {
		l := &a.lanes[port]
		reached, furthest, backlog = min(reached, l.watermark()), max(furthest, l.reached), max(backlog, l.backlog)
	}
	if reached == Forever {
		reached = furthest // so that every input's clock stops at the last tuple of any
	}
	a.node.gauge.queued(backlog, fullRows)
	if reached > a.lastMark && reached != Forever && a.node.run.err == nil {
		mark := Mark{Kind: TimeMark, Time: reached, Quiet: !a.visible}
		a.lastMark, a.visible = reached, false
		a.node.mark(mark)
	}
}

// openNode opens the operator once every input has a schema or has ended, and reports whether it got that far.
func (a *aligner) openNode() bool {
	clock, anySchema, ordered := NoClock, false, false
	for port, in := range a.node.inlets {
		if !in.hasSchema && !a.lanes[port].closed {
			return false
		}
		anySchema = anySchema || in.hasSchema
		if own := in.schema.Clock.Exact(); own != NoClock {
			if clock != NoClock && own != clock {
				a.node.run.fail(errors.New("one input is stamped with dates and another with plain seconds, " +
					"so their times cannot be compared"))
				return false
			}
			ordered, clock = clock != NoClock, own
		}
	}
	a.ready, a.ordered = true, ordered
	for port, in := range a.node.inlets {
		a.lanes[port].side = a.node.resumes() && !in.resumes()
	}
	a.findTables()
	if anySchema {
		a.node.open()
	}
	for port := range a.lanes {
		a.requeue(port)
	}
	a.resume()
	return true
}

// requeue checks the order of what a lane queued before the clocks of all inputs were known.
func (a *aligner) requeue(port int) {
	l := &a.lanes[port]
	early := l.queue
	l.queue, l.backlog = nil, 0
	for _, e := range early {
		if e.batch != nil {
			a.charge(-1, e.batch)
			a.hold(port, e.batch)
			continue
		}
		if e.mark.Kind == EndMark && l.side {
			if origin := e.mark.Input.origin; origin != nil {
				origin.endsHeld--
			}
			continue
		}
		l.queue, l.backlog = append(l.queue, e), l.backlog+1
		if e.mark.Kind == TimeMark {
			l.order.Advance(e.mark.Time)
		}
	}
}

// watermark returns the earliest time that the lane's next tuple can have.
func (l *lane) watermark() Time {
	switch {
	case len(l.queue) == 0 && l.closed:
		return Forever
	case l.order.schema.Clock == NoClock && len(l.queue) == 0 && l.reached != NoTime:
		return Forever // an upstream aligner sends time marks only after its untimed inputs have ended
	case l.order.schema.Clock == NoClock:
		return NoTime
	case len(l.queue) > 0 && l.queue[0].batch != nil:
		return l.queue[0].batch.stamps[l.next].Time
	default:
		return l.reached
	}
}

func (l *lane) pop() {
	if l.side {
		l.taken = append(l.taken, l.queue[0])
	}
	l.queue[0], l.queue, l.next = emission{}, l.queue[1:], 0
}

func (l *lane) atEnd() bool { return len(l.queue) > 0 && l.queue[0].mark.Kind == EndMark }

// endWaits reports whether a lane's EndMark must wait, as another source may still bring tuples of the file's last
// instant. Operators emit their results at an EndMark, and would emit those of half an instant.
func (a *aligner) endWaits(port int) bool {
	l := &a.lanes[port]
	if !a.ordered || !l.atEnd() || l.reached == NoTime {
		return false
	}
	live := func(f *feeder) bool { return f.traits.Live }
	for other := range a.lanes {
		o := &a.lanes[other]
		if l.queue[0].mark.Input.ID != "" && (!o.side || slices.ContainsFunc(a.node.inlets[other].origins, live)) {
			continue // a source that waits for its file to be committed must not wait for one that may be silent
		}
		if watermark := o.watermark(); (watermark < l.reached || watermark == l.reached && !o.atEnd()) &&
			!slices.Contains(a.node.inlets[other].origins, l.queue[0].mark.Input.origin) {
			return true
		}
	}
	return false
}

func (a *aligner) takeMarks(port int) (took bool) {
	for l := &a.lanes[port]; len(l.queue) > 0 && l.queue[0].batch == nil && !a.endWaits(port); took = true {
		mark := l.queue[0].mark
		if mark.Kind == EndMark {
			a.sendTime() // so that no branch downstream sees the EndMark before the time it has reached
		}
		l.pop()
		l.backlog--
		if mark.Kind == TimeMark {
			l.reached, a.visible = max(l.reached, mark.Time), a.visible || !mark.Quiet
		} else {
			a.takeEnd(port, mark)
		}
	}
	return took
}

// takeEnd forwards an EndMark once, when it has arrived on every lane that its source feeds.
func (a *aligner) takeEnd(port int, mark Mark) {
	origin := mark.Input.origin
	if origin != nil && !a.savesEnds(port) {
		origin.endsHeld--
	}
	at := slices.IndexFunc(a.pendingEnds, func(end pendingEnd) bool { return end.input == mark.Input })
	if at < 0 {
		due := make([]bool, len(a.lanes))
		for i, in := range a.node.inlets {
			due[i] = slices.Contains(in.origins, origin)
		}
		at, a.pendingEnds = len(a.pendingEnds), append(a.pendingEnds, pendingEnd{mark.Input, due})
	}
	a.pendingEnds[at].due[port] = false
	if !slices.Contains(a.pendingEnds[at].due, true) {
		a.pendingEnds = slices.Delete(a.pendingEnds, at, at+1)
		a.node.mark(mark)
	}
}

// ahead reports whether a lane has passed the end of an input file that the other lane is still reading.
func (a *aligner) ahead(port, other int) bool {
	for _, end := range a.pendingEnds {
		if end.due[other] && !end.due[port] && slices.Contains(a.node.inlets[port].origins, end.input.origin) {
			return true
		}
	}
	return false
}

// releaseLimit returns the latest timestamp that the lane may release, or false if it may release nothing.
func (a *aligner) releaseLimit(port int) (Time, bool) {
	limit := Forever
	for other := range a.lanes {
		l := &a.lanes[other]
		if other == port || len(l.queue) == 0 && a.ahead(other, port) {
			continue
		}
		watermark := l.watermark()
		if watermark == NoTime && l.order.schema.Clock == NoClock && a.lanes[port].order.schema.Clock != NoClock {
			return NoTime, false
		}
		if other < port && watermark != Forever && !l.atEnd() {
			if watermark == NoTime {
				return NoTime, false
			}
			watermark--
		}
		limit = min(limit, watermark)
	}
	return limit, true
}

// releaseRun pushes the longest run of releasable tuples from one lane, and reports whether there was one.
func (a *aligner) releaseRun() bool {
	for port := range a.lanes {
		l := &a.lanes[port]
		if len(l.queue) == 0 || l.queue[0].batch == nil {
			continue
		}
		batch, end := l.queue[0].batch, l.next
		limit, ok := a.releaseLimit(port)
		if a.hasTables && a.tableBefore(port) {
			ok = false
		} else if l.table || l.order.schema.Clock == NoClock && (ok || !a.untimedBefore(port)) {
			end = batch.Len()
		}
		for ok && end < batch.Len() && batch.stamps[end].Time <= limit {
			end++
		}
		skip := l.saved.count - l.used.count
		if skip > 0 {
			end = min(batch.Len(), l.next+skip)
		}
		if end == l.next {
			continue
		}
		l.use(batch, l.next, end)
		a.run.view(batch, l.next, end)
		l.reached, l.backlog = max(l.reached, batch.stamps[end-1].Time), l.backlog-(end-l.next)
		spent := end == batch.Len()
		l.next = end
		if spent {
			l.pop()
			a.charge(-1, batch)
		}
		if skip > 0 {
			a.checkSkipped(l)
		} else {
			a.node.push(port, &a.run)
		}
		if l.table {
			a.node.out.flush() // so that the table stays ahead in the operators that follow
		}
		if spent && !l.side && len(a.spare)*batch.Len() < maxSpare {
			batch.Reset()
			a.spare = append(a.spare, batch)
		}
		return true
	}
	return false
}

// untimedBefore reports whether an earlier lane without timestamps has not ended yet.
func (a *aligner) untimedBefore(port int) bool {
	for other := range port {
		if l := &a.lanes[other]; l.order.schema.Clock == NoClock && !l.table &&
			l.watermark() != Forever && !a.ahead(other, port) {
			return true
		}
	}
	return false
}

// throttle applies back-pressure: it pauses the sources of full lanes, and favours those of the empty lanes they wait
// for.
func (a *aligner) throttle() {
	full := slices.ContainsFunc(a.lanes, func(l lane) bool { return l.backlog >= fullRows })
	for port := range a.lanes {
		l := &a.lanes[port]
		for _, origin := range a.node.inlets[port].origins {
			origin.held = origin.held || l.backlog >= fullRows
			origin.needed = origin.needed || full && l.backlog == 0 && !l.closed
		}
	}
}
