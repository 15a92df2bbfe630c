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
	stopped := stopping && !s.any(func(f *feeder) bool { return f.traits.Stoppable && f.commit == nil })
	for _, f := range s.graph.feeders {
		switch {
		case f.ended || s.err != nil:
		case f.commit != nil:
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
	if !s.any(func(f *feeder) bool { return f.commit == nil && (!f.held || f.needed) }) {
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
	f.node.gauge.queued(len(f.events), sourceQueue)
	if len(f.events) <= lowLevel {
		signal(f.drained)
	}
	switch {
	case e.ended:
		s.end(f, e.err)
	case e.commit != nil:
		f.commit = e.commit
	case e.schema != nil:
		f.header = e.header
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
	f.traits.Acknowledges = false // a fault from here on belongs to no input, and fails the run
	f.node.finish()
}

func (s *scheduler) endInput(f *feeder, mark Mark) {
	if f.traits.Acknowledges {
		s.awaitAllTasks()
		mark.Input.Failure = cmp.Or(f.failure, mark.Input.Failure)
		f.failure, f.ending = nil, mark.Input
	}
	f.node.deliver(emission{mark: mark})
	if f.traits.Acknowledges {
		s.awaitAllTasks()
	}
	if s.graph.rejects != nil {
		s.graph.rejects.deliver(emission{mark: mark})
	}
	f.ending = nil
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
	if f.endsHeld > 0 {
		return false
	}
	s.commit()
	if s.err == nil {
		close(f.commit)
		f.commit = nil
	}
	return true
}

// runTimers calls Idle and Flush when they are due by the wall clock, even if the input never goes quiet.
func (s *scheduler) runTimers() {
	now := time.Now()
	silence := now.Sub(s.lastRows)
	if silence >= idleInterval && now.Sub(s.lastIdle) >= idleInterval && !s.any(hasEvents) {
		s.lastIdle, s.arrival = now, now
		for _, n := range s.graph.nodes {
			n.idle(silence)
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
