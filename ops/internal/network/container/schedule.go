package container

import (
	"fmt"

	"orbpipe/pipe"
)

// Schedule is the clock of a stage. It expires the items of windows, and queues the items that go round a cycle.
type Schedule struct {
	// Now is the time of the current item, or of its expiry. It starts as NoTime.
	Now pipe.Time

	timers  []timer
	waiting []func() // each handles the first item of a queue
}

type timer struct {
	due    func() pipe.Time
	expire func()
}

// mostLaps bounds the number of queued items that one input item may cause.
const mostLaps = 100_000

var errEndlessCycle = fmt.Errorf("an item went round a cycle %d times, and so seems never to end", mostLaps)

// Expire removes the items of a window as their time comes, and passes each to leave.
func Expire[T any](s *Schedule, window *Container[T], leave func(item *T)) {
	s.timers = append(s.timers, timer{window.nextExpiry, func() { leave(window.Take(window.First())) }})
}

// Defer gives a function that queues an item for a path, until Settle is called.
func Defer[T any](s *Schedule, clone func(to, from *T), path func(item *T, sign int)) func(item *T, sign int) {
	queue := &Container[T]{Copy: clone}
	handle := func(sign int) func() {
		return func() {
			path(&queue.First().Item, sign)
			queue.Take(queue.First())
		}
	}
	enter, withdraw := handle(1), handle(-1)
	return func(item *T, sign int) {
		queue.Add(item)
		if sign > 0 {
			s.waiting = append(s.waiting, enter)
		} else {
			s.waiting = append(s.waiting, withdraw)
		}
	}
}

// Settle handles the queued items in order, and any that they queue in turn.
func (s *Schedule) Settle() error {
	for i := 0; i < len(s.waiting); i++ {
		if len(s.waiting) > mostLaps {
			return errEndlessCycle
		}
		s.waiting[i]()
	}
	s.waiting = s.waiting[:0]
	return nil
}

// Advance moves the clock forward, and expires the items that are due by then, the earliest first.
func (s *Schedule) Advance(to pipe.Time) error {
	for {
		first, due := -1, pipe.Forever
		for i := range s.timers {
			if own := s.timers[i].due(); own < due {
				first, due = i, own
			}
		}
		if first < 0 || due > to {
			s.Now = max(s.Now, to)
			return nil
		}
		s.Now = max(s.Now, due)
		s.timers[first].expire()
		if err := s.Settle(); err != nil {
			return err
		}
	}
}
