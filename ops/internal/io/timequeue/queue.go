// Package timequeue is a priority queue ordered by time.
package timequeue

import (
	"cmp"
	"container/heap"
	"slices"

	"orbpipe/pipe"
)

// Queue gives its earliest value first, and values of one time in the order in which they were added.
type Queue[T any] struct {
	items items[T]
	added uint64
}

// Item is a value's handle in a Queue.
type Item[T any] struct {
	value  T
	time   pipe.Time
	serial uint64
	index  int
}

// Add queues a value.
func (q *Queue[T]) Add(t pipe.Time, value T) *Item[T] {
	q.added++
	item := &Item[T]{value: value, time: t, serial: q.added}
	heap.Push(&q.items, item)
	return item
}

// Move gives an item another time.
func (q *Queue[T]) Move(item *Item[T], t pipe.Time) {
	item.time = t
	heap.Fix(&q.items, item.index)
}

// Remove takes an item out.
func (q *Queue[T]) Remove(item *Item[T]) { heap.Remove(&q.items, item.index) }

// Len gives the number of values.
func (q *Queue[T]) Len() int { return len(q.items) }

// Earliest gives the time of the first value, or pipe.Forever if there is none.
func (q *Queue[T]) Earliest() pipe.Time {
	if len(q.items) == 0 {
		return pipe.Forever
	}
	return q.items[0].time
}

// Peek gives the first value of a queue that is not empty.
func (q *Queue[T]) Peek() T { return q.items[0].value }

// Pop is Peek, and also removes the value.
func (q *Queue[T]) Pop() T { return heap.Pop(&q.items).(*Item[T]).value }

func (q *Queue[T]) inOrderAdded() []*Item[T] {
	return slices.SortedFunc(slices.Values(q.items), func(a, b *Item[T]) int { return cmp.Compare(a.serial, b.serial) })
}

// Values gives them in the order in which they were added.
func (q *Queue[T]) Values() (values []T) {
	for _, item := range q.inOrderAdded() {
		values = append(values, item.value)
	}
	return values
}

// Checkpoint codes the queue, with a function for each value.
func (q *Queue[T]) Checkpoint(c *pipe.Codec, describe func(*T)) {
	if c.Decoding() {
		*q = Queue[T]{}
	}
	items := q.inOrderAdded()
	pipe.CodeSlice(c, &items, func(item **Item[T]) {
		if c.Decoding() {
			*item = new(Item[T])
		}
		pipe.CodeInt(c, &(*item).time)
		describe(&(*item).value)
		if c.Decoding() {
			q.Add((*item).time, (*item).value)
		}
	})
}

// items implements heap.Interface.
type items[T any] []*Item[T]

func (h items[T]) Len() int { return len(h) }

func (h items[T]) Less(i, j int) bool {
	return h[i].time < h[j].time || h[i].time == h[j].time && h[i].serial < h[j].serial
}

func (h items[T]) Swap(i, j int) {
	h[i], h[j] = h[j], h[i]
	h[i].index, h[j].index = i, j
}

func (h *items[T]) Push(x any) {
	item := x.(*Item[T])
	item.index, *h = len(*h), append(*h, item)
}

func (h *items[T]) Pop() any {
	last := len(*h) - 1
	item := (*h)[last]
	(*h)[last], *h = nil, (*h)[:last]
	return item
}
