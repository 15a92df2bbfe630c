package pipe

import (
	"cmp"
	"context"
	"math"
	"slices"
	"time"
)

const (
	quietBeforeFlush = time.Millisecond
	longestUnflushed = 100 * time.Millisecond
	idleInterval     = 200 * time.Millisecond
)

// scheduler carries what the sources send through the graph, one event at a time.
type scheduler struct {
	*run
	reading                       context.Context // done once the sources are to stop
	timer                         *time.Timer
	lastRows, lastFlush, lastIdle time.Time
}

func (r *run) schedule(reading context.Context) {
	now := time.Now()
	s := scheduler{r, reading, time.NewTimer(idleInterval), now, now, now}
	defer s.timer.Stop()
	rejects := r.graph.rejects
	if rejects != nil {
		rejects.announce(NewSchema("file", "line", "column", "reason", "row"))
	}
	for r.err == nil && s.any(func(*feeder) bool { return true }) {
		if err := r.aborted(); err != nil {
			r.fail(err)
			return
		}
		busy := s.takeEvents()
		for i := 0; i < len(r.graph.nodes); i++ {
			r.graph.nodes[i].awaitTasks(math.MaxInt)
		}
		live := s.any(func(f *feeder) bool { return f.traits.Live })
		if live {
			s.runTimers()
		}
		if !busy && r.err == nil {
			s.wait(live)
		}
	}
	if rejects != nil && r.err == nil {
		rejects.finish()
	}
}

// any reports whether a source that has not ended meets the condition.
func (s *scheduler) any(condition func(*feeder) bool) bool {
	return slices.ContainsFunc(s.graph.feeders, func(f *feeder) bool { return !f.ended && condition(f) })
}

// takeEvents takes one event from each source that has one and is not held back.
func (s *scheduler) takeEvents() (busy bool) {
	s.throttle()
	stopping := s.reading.Err() != nil
	stopped := stopping && !s.any(func(f *feeder) bool { return f.traits.Stoppable && !f.waits() })
	for _, f := range s.graph.feeders {
		switch {
		case f.ended || s.err != nil:
		case f.ending != nil:
			busy = s.trySettle(f) || busy
		case f.request != nil:
			busy = s.tryCommit(f) || busy
		case stopped && f.traits.Live:
			s.handle(f, event{ended: true, arrival: time.Now()})
			busy = true
		case !f.held || f.needed || stopping:
			select {
			case e := <-f.events:
				s.handle(f, e)
				busy = true
			default:
			}
		}
	}
	return busy
}

// waits tells whether the source's next event must wait for other sources.
func (f *feeder) waits() bool { return f.request != nil || f.ending != nil }

// throttle pauses sources that are far ahead of those they are joined with. It never pauses all of them.
func (s *scheduler) throttle() {
	for _, f := range s.graph.feeders {
		f.held, f.needed = false, false
	}
	for _, n := range s.graph.nodes {
		if n.aligner != nil {
			n.aligner.throttle()
		}
	}
	for _, f := range s.graph.feeders {
		if f.traits.Paced {
			f.ahead.Store(f.held && !f.needed)
			f.held = false
		}
	}
	if !s.any(func(f *feeder) bool { return !f.waits() && (!f.held || f.needed) }) {
		for _, f := range s.graph.feeders {
			f.needed = true
		}
	}
}

func (s *scheduler) handle(f *feeder, e event) {
	if s.current != f && (f.traits.Acknowledges || s.current != nil && s.current.traits.Acknowledges) {
		s.awaitAllTasks() // so that a task's failure is blamed on the source that caused it
	}
	s.current, s.arrival = f, e.arrival
	f.measureQueue()
	if len(f.events) <= lowLevel {
		signal(f.drained)
	}
	switch {
	case e.ended:
		s.end(f, e.err)
	case e.do != nil:
		e.do(s)
	case e.request != nil:
		s.takeRequest(f, e.request)
	case e.schema != nil:
		if f.traits.Resumes && f.announced && !s.state.settled && f.schema == nil {
			s.unopen(f)
		}
		f.header, f.schema, f.announced = e.header, e.schema, true
		f.node.announce(*e.schema)
	case e.batch != nil:
		if f.failure == nil {
			f.node.deliver(e.emission)
		}
		f.recycle(e.batch)
		if f.traits.Live {
			s.lastRows = time.Now()
		}
	case e.mark.Kind == EndMark:
		s.endInput(f, e.mark)
	case f.failure == nil:
		f.node.deliver(e.emission)
	}
}

func (s *scheduler) end(f *feeder, err error) {
	f.ended = true
	if err = cmp.Or(err, f.failure); err != nil {
		s.fail(err)
		return
	}
	s.state.suspended = s.state.suspended || f.traits.Resumes && s.state.enabled && !s.state.draining
	s.finish(f)
}

func (s *scheduler) finish(f *feeder) {
	f.traits.Acknowledges = false // a fault from here on belongs to no input, and fails the run
	if !f.node.finished {
		f.node.finish()
	}
}

func (s *scheduler) takeRequest(f *feeder, r *request) {
	switch {
	case r.restore:
		s.restore(f, r.store)
	case r.drain != nil && !s.state.settled && f.schema == nil:
		r.drain = nil // no stream has begun, so the other sources must not be read out again
	case r.drain != nil:
		s.state.draining = true
		s.finish(f)
	}
	f.request = r
}

func (s *scheduler) endInput(f *feeder, mark Mark) {
	if !f.traits.Acknowledges {
		f.node.deliver(emission{mark: mark})
		s.endRejects(mark.Input)
		return
	}
	s.awaitAllTasks()
	mark.Input.Failure = cmp.Or(f.failure, mark.Input.Failure)
	f.failure, f.ending = nil, mark.Input
	f.node.deliver(emission{mark: mark})
	s.trySettle(f)
}

func (s *scheduler) endRejects(input *Input) {
	if s.graph.rejects != nil {
		s.graph.rejects.deliver(emission{mark: Mark{Kind: EndMark, Input: input}})
	}
}

// trySettle keeps or undoes what an input did to the graph's state, once its end has passed through every operator.
func (s *scheduler) trySettle(f *feeder) bool {
	s.awaitAllTasks()
	checkpointed := f.traits.Resumes && s.state.enabled
	if checkpointed && f.endsHeld > 0 {
		return false
	}
	s.endRejects(f.ending)
	switch {
	case !checkpointed || s.err != nil:
	case f.ending.Failure == nil:
		s.keep()
	default:
		s.undo(f)
	}
	s.closeOpening(f.ending.Failure == nil)
	f.ending = nil
	return true
}

// awaitAllTasks waits until every task of Output.Go has ended and its output has been delivered.
func (s *scheduler) awaitAllTasks() {
	for s.err == nil {
		i := slices.IndexFunc(s.graph.nodes, func(n *node) bool { return len(n.tasks.waiting) > 0 })
		if i < 0 {
			return
		}
		s.graph.nodes[i].awaitTasks(0)
	}
}

// tryCommit commits for a source that has asked, unless one of its EndMarks still waits in an aligner.
func (s *scheduler) tryCommit(f *feeder) bool {
	s.awaitAllTasks()
	r := f.request
	if r.restore {
		return s.tryEndRestore(f)
	}
	if f.endsHeld > 0 || r.drain != nil && s.any(func(other *feeder) bool { return other != f }) {
		return false
	}
	for _, n := range s.graph.nodes {
		n.flushOperator()
		s.awaitAllTasks()
	}
	for _, n := range s.graph.nodes {
		if r.drain != nil && n.sink != nil && s.err == nil {
			n.mark(Mark{Kind: EndMark, Input: r.drain})
		}
	}
	s.commit()
	if r.checkpoint && s.err == nil {
		r.changes = s.changes(r.drain != nil)
	}
	if s.err == nil {
		close(r.done)
		f.request = nil
	}
	return true
}

// runTimers calls Idle and Flush when they are due by the wall clock, even if the input never goes quiet.
func (s *scheduler) runTimers() {
	now := time.Now()
	silence := now.Sub(s.lastRows)
	if silence >= idleInterval && now.Sub(s.lastIdle) >= idleInterval && !s.any(hasEvents) {
		s.lastIdle, s.arrival = now, now
		bySource := slices.ContainsFunc(s.graph.feeders, func(f *feeder) bool { return f.traits.Idles })
		for _, n := range s.graph.nodes {
			if !bySource {
				n.idleOperator(silence)
			}
			n.idleSink(silence)
		}
	}
	if now.Sub(s.lastFlush) >= longestUnflushed {
		s.flush()
	}
}

func hasEvents(f *feeder) bool { return len(f.events) > 0 }

func (s *scheduler) flush() {
	s.lastFlush = time.Now()
	if !s.unflushed {
		return
	}
	s.unflushed = false
	for _, n := range s.graph.nodes {
		if n.sink != nil && s.err == nil {
			s.fail(n.sink.Flush())
		}
	}
}

func (s *scheduler) wait(live bool) {
	var timeout <-chan time.Time
	if live {
		delay := idleInterval
		if s.unflushed {
			delay = quietBeforeFlush
		}
		s.timer.Reset(delay)
		timeout = s.timer.C
	}
	select {
	case <-s.wakeUp:
	case <-s.abort.Done():
	case <-timeout:
		s.flush()
	}
}
