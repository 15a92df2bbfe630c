package tracklet

import (
	"container/heap"

	"orbpipe/pipe"
)

// place is an entry's rank and position in one queue.
type place struct {
	rank  pipe.Time
	index int
	entry *entry
}

// queue is a heap with the lowest rank on top, and of equal ranks the entry that was made first.
type queue []*place

func (q *queue) add(p *place, e *entry, rank pipe.Time) {
	p.entry, p.rank = e, rank
	heap.Push(q, p)
}

func (q *queue) move(p *place, rank pipe.Time) {
	p.rank = rank
	if len(*q) > 1 {
		heap.Fix(q, p.index)
	}
}

func (q *queue) remove(p *place) { heap.Remove(q, p.index) }

// lowest gives the rank on top, or Forever.
func (q *queue) lowest() pipe.Time {
	if len(*q) == 0 {
		return pipe.Forever
	}
	return (*q)[0].rank
}

func (q *queue) top() *entry { return (*q)[0].entry }

func (q *queue) Len() int { return len(*q) }

func (q *queue) Less(i, j int) bool {
	a, b := (*q)[i], (*q)[j]
	return a.rank < b.rank || a.rank == b.rank && a.entry.serial < b.entry.serial
}

func (q *queue) Swap(i, j int) {
	s := *q
	s[i], s[j] = s[j], s[i]
	s[i].index, s[j].index = i, j
}

func (q *queue) Push(x any) {
	p := x.(*place)
	p.index, *q = len(*q), append(*q, p)
}

func (q *queue) Pop() any {
	last := len(*q) - 1
	p := (*q)[last]
	(*q)[last], *q = nil, (*q)[:last]
	return p
}
