package tracklet

import (
	"time"

	"orbpipe/ops/internal/io/timequeue"
	"orbpipe/ops/stage"
	"orbpipe/pipe"
)

// Flags says when a tracklet is complete. It is embedded in a command's options.
type Flags struct {
	Gap stage.Duration `default:"10min" placeholder:"D" help:"A row this far outside a tracklet's span, or this much silence, completes it (default 10min)."`

	Until string `default:"gap" enum:"gap,id-change" placeholder:"RULE" help:"With id-change, a tracklet is also complete as soon as another arrives (default gap)."`
}

// maxDetections completes a tracklet, since a fit takes over 1 kB for each. The next row under its id begins another.
// It is a pass of over a quarter of an hour at 100 Hz.
const maxDetections = 100_000

// Check refuses flags that cannot work.
func (f *Flags) Check() error {
	if f.Gap.Duration <= 0 {
		return pipe.Usagef("--gap must be longer than zero")
	}
	return nil
}

// CompletedBySilence tells whether a live source has been silent for long enough to complete every tracklet.
func (f *Flags) CompletedBySilence(silence time.Duration) bool { return silence >= f.Gap.Duration }

// Grouper sorts one sender's detections into tracklets, and decides when each is complete. It sees only names and
// times: the caller keeps what it needs of each tracklet's rows in a T.
type Grouper[T any] struct {
	Rules Flags

	byName map[string]*Group[T]
	recent *Group[T] // of the latest detection, while it is open
	// The open tracklets, by the time of the last detection and by the negated time of the first.
	byLast, byFirst timequeue.Queue[*Group[T]]
	detections      int
	completed       []*Group[T]
}

// Group is a tracklet in a Grouper.
type Group[T any] struct {
	Name string
	// First and Last are the times of the earliest and the latest of Count detections.
	First, Last pipe.Time
	Count       int
	Complete    bool
	Data        T

	byLast, byFirst *timequeue.Item[*Group[T]]
}

// Add counts a detection in the open tracklet of that name, or in a new one. The name must tell stations apart.
func (g *Grouper[T]) Add(name []byte, t pipe.Time) *Group[T] {
	g.CompleteFarFrom(t)
	if g.recent == nil || g.recent.Name != string(name) {
		if g.Rules.Until == "id-change" {
			g.CompleteAll()
		}
		g.recent = g.findOrBegin(name, t)
	}
	group := g.recent
	group.Count++
	g.detections++
	if t > group.Last {
		group.Last = t
		g.byLast.Move(group.byLast, t)
	} else if t < group.First {
		group.First = t
		g.byFirst.Move(group.byFirst, -t)
	}
	if group.Count == maxDetections {
		g.complete(group)
	}
	return group
}

func (g *Grouper[T]) findOrBegin(name []byte, t pipe.Time) *Group[T] {
	if group := g.byName[string(name)]; group != nil {
		return group
	}
	group := &Group[T]{Name: string(name), First: t, Last: t}
	g.open(group)
	return group
}

func (g *Grouper[T]) open(group *Group[T]) {
	if g.byName == nil {
		g.byName = map[string]*Group[T]{}
	}
	group.byLast, group.byFirst = g.byLast.Add(group.Last, group), g.byFirst.Add(-group.First, group)
	g.byName[group.Name], g.detections = group, g.detections+group.Count
}

// CompleteFarFrom completes the tracklets whose spans lie more than the gap before or after t.
func (g *Grouper[T]) CompleteFarFrom(t pipe.Time) {
	for g.byLast.Len() > 0 && t.Sub(g.byLast.Earliest()) > g.Rules.Gap.Duration {
		g.complete(g.byLast.Peek())
	}
	for g.byFirst.Len() > 0 && g.byFirst.Peek().First.Sub(t) > g.Rules.Gap.Duration {
		g.complete(g.byFirst.Peek())
	}
}

// CompleteAll completes the open tracklets, in the order of their last detections.
func (g *Grouper[T]) CompleteAll() {
	for g.byLast.Len() > 0 {
		g.complete(g.byLast.Peek())
	}
}

func (g *Grouper[T]) complete(group *Group[T]) {
	delete(g.byName, group.Name)
	g.byLast.Remove(group.byLast)
	g.byFirst.Remove(group.byFirst)
	g.detections -= group.Count
	group.Complete, g.recent = true, nil
	g.completed = append(g.completed, group)
}

// TakeCompleted gives the tracklets that have become complete since the last call, in that order.
func (g *Grouper[T]) TakeCompleted() []*Group[T] {
	completed := g.completed
	g.completed = nil
	return completed
}
