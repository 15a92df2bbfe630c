package relational

import "orbpipe/pipe"

// ring is a double-ended queue whose slots keep their contents, and so their buffers, for reuse.
type ring[T any] struct {
	slots       []T // a power of two of them
	head, count int
}

func (r *ring[T]) at(i int) *T { return &r.slots[(r.head+i)&(len(r.slots)-1)] }

// push adds a slot at the back. It still holds what it held before.
func (r *ring[T]) push() *T {
	if r.count == len(r.slots) {
		grown := make([]T, max(1, 2*r.count))
		copy(grown[copy(grown, r.slots[r.head:]):], r.slots[:r.head])
		r.slots, r.head = grown, 0
	}
	r.count++
	return r.at(r.count - 1)
}

func (r *ring[T]) popFront() { r.head, r.count = (r.head+1)&(len(r.slots)-1), r.count-1 }

func (r *ring[T]) popBack() { r.count-- }

// checkpoint codes the slots in order. When decoding, the ring must be empty.
func (r *ring[T]) checkpoint(c *pipe.Codec, describe func(*T)) {
	for i, n := 0, c.Count(r.count); i < n && c.Check(true); i++ {
		if c.Decoding() {
			r.push()
		}
		describe(r.at(i))
	}
}

// queue holds tuples first in, first out, packed in batches.
type queue struct {
	chunks ring[pipe.Batch]
	last   *pipe.Batch
	first  int // the position of the front tuple in the first chunk
	count  int
}

func (q *queue) push(row pipe.Row, stamp pipe.Stamp) {
	const chunkRows = 256
	if q.chunks.count == 0 || q.last.Len() == chunkRows || q.last.Full() {
		q.last = q.chunks.push()
		q.last.Reset()
	}
	q.last.AppendRow(row, stamp)
	q.count++
}

// frontTime gives the time of the first tuple, or Forever.
func (q *queue) frontTime() pipe.Time {
	if q.count == 0 {
		return pipe.Forever
	}
	return q.chunks.at(0).Stamp(q.first).Time
}

// pop takes the first tuple, which is valid until the next push.
func (q *queue) pop() (pipe.Row, pipe.Stamp) {
	chunk := q.chunks.at(0)
	row, stamp := chunk.Row(q.first), chunk.Stamp(q.first)
	q.count--
	q.first++
	if q.first == chunk.Len() {
		q.chunks.popFront()
		q.first = 0
	}
	return row, stamp
}

// checkpoint codes the tuples, and counts those that it decodes as held by owner.
func (q *queue) checkpoint(c *pipe.Codec, width int, owner *state) {
	var row pipe.Row
	var stamp pipe.Stamp
	n := c.Count(q.count)
	if !c.Decoding() {
		for i, first := 0, q.first; i < q.chunks.count; i, first = i+1, 0 {
			for chunk := q.chunks.at(i); first < chunk.Len(); first++ {
				row, stamp = chunk.Row(first), chunk.Stamp(first)
				c.Row(&row)
				c.Stamp(&stamp)
			}
		}
		return
	}
	q.chunks.count, q.first, q.count = 0, 0, 0
	for q.count < n && codeRow(c, &row, width) {
		c.Stamp(&stamp)
		q.push(row, stamp)
		owner.holdRow(1, row)
	}
}
