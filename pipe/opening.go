package pipe

import (
	"slices"
	"time"
)

// Opening describes an input ahead of its tuples.
type Opening struct {
	// Repeated, if set, is the Place.File of tuples that an earlier input has brought already, as the start of a file
	// that has grown. They and what is made of them reach only a Regrouper, and no other memory or writer.
	Repeated string
	// Replaces lets them reach a Replacer too.
	Replaces bool
}

// Regrouper is an operator that needs each group of an input's tuples whole, and keeps nothing of it afterwards. If a
// group has any new tuple, its results must have the Place of one.
type Regrouper interface {
	Regroups() bool
}

// Replacer is a sink that replaces the output of an earlier input of the same name.
type Replacer interface {
	// Written tells when the output for a name was written, if there is one. Any goroutine may call it.
	Written(name string) (time.Time, bool)
}

// Replacers lists the sinks that are one. It must not be called during a run.
func (g *Graph) Replacers() (replacers []Replacer) {
	for _, n := range g.nodes {
		if replacer, ok := n.sink.(Replacer); ok {
			replacers = append(replacers, replacer)
		}
	}
	return replacers
}

// Begin starts an input of an acknowledging source. Unlike others, it may hold time marks: sinks get the latest after
// the input's end, so that the rows that the marks cause are part of the input.
func (f *Feed) Begin(opening Opening) error {
	return f.feeder.send(event{do: func(s *scheduler) { s.opening = &opening }})
}

// CancelIfEmpty takes back Begin if no sink has had a tuple since the last input ended, and tells whether it did.
func (f *Feed) CancelIfEmpty() (bool, error) {
	empty := make(chan bool, 1)
	err := f.feeder.send(event{do: func(s *scheduler) {
		s.awaitAllTasks()
		cancelled := !s.written && f.feeder.failure == nil
		if cancelled {
			s.closeOpening(true)
		}
		empty <- cancelled
	}})
	select {
	case cancelled := <-empty:
		return cancelled, err
	case <-f.feeder.node.run.abort.Done():
		return false, f.feeder.node.run.aborted()
	}
}

// Idle tells the operators how long a source with Traits.Idles has been silent.
func (f *Feed) Idle(silence time.Duration) error {
	return f.feeder.send(event{do: func(s *scheduler) {
		for _, n := range s.graph.nodes {
			n.idleOperator(silence)
		}
	}})
}

// closeOpening gives the sinks the time marks that were held back, or drops them.
func (r *run) closeOpening(good bool) {
	if r.opening == nil {
		return
	}
	r.opening, r.written = nil, false
	for _, n := range r.graph.nodes {
		if n.heldMark.Kind == TimeMark && good && r.err == nil {
			n.mark(n.heldMark)
		}
		n.heldMark = Mark{}
	}
}

func (r *run) repeats(place Place) bool {
	return r.opening != nil && r.opening.Repeated != "" && place.File == r.opening.Repeated
}

// withoutRepeats returns the tuples of a batch that the node is to see.
func (n *node) withoutRepeats(batch *Batch) *Batch {
	repeated := func(stamp Stamp) bool { return n.run.repeats(stamp.Place) }
	if !slices.ContainsFunc(batch.stamps, repeated) || n.takesRepeats() {
		return batch
	}
	fresh := new(Batch)
	for i, stamp := range batch.stamps {
		if !repeated(stamp) {
			fresh.AppendRows(batch, i, i+1)
		}
	}
	return fresh
}

func (n *node) takesRepeats() bool {
	if n.sink != nil {
		_, replacer := n.sink.(Replacer)
		return replacer && n.run.opening.Replaces
	}
	if regrouper, ok := n.operator.(Regrouper); ok {
		return regrouper.Regroups()
	}
	// A Reopener's state, such as a buffer, does not outlast the input.
	_, stateful := n.operator.(Stateful)
	if (stateful && !n.reopens() || n.aligner != nil) && !n.looksUp() {
		return false
	}
	return slices.ContainsFunc(n.readers, func(in *inlet) bool { return in.node.takesRepeats() })
}
