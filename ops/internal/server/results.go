package server

import (
	"cmp"
	"fmt"
	"math"
	"net/http"
	"slices"
	"sync"

	"orbpipe/pipe"
)

// keptBytes is how much of a query's latest results is kept when no subscriber still needs it.
const keptBytes = 1 << 20

// results is the sink of a query: a log of its latest rows, in which each subscriber has an offset. Writing never waits
// for a subscriber.
type results struct {
	maxBacklog int
	note       func(string)
	opened     chan struct{} // closed once schema is set
	schema     pipe.Schema

	mutex       sync.Mutex
	chunks      []chunk
	rows        int64 // so far
	bytes       int64 // of all rows so far
	subscribers map[*subscriber]bool
	cutOff      int
	ending      *ending
}

// chunk is an immutable batch, with the number of rows and bytes that the log had before it.
type chunk struct {
	batch       *pipe.Batch
	rows, bytes int64
}

type subscriber struct {
	address string
	wake    chan struct{}
	// These are under the log's lock.
	next   int64
	ending *ending
}

func newResults(maxBacklog int, note func(string)) *results {
	return &results{maxBacklog: maxBacklog, note: note, opened: make(chan struct{}), subscribers: map[*subscriber]bool{}}
}

func (r *results) Open(schema pipe.Schema) error {
	r.schema = schema
	close(r.opened)
	return nil
}

func (r *results) Write(batch *pipe.Batch) error {
	batch = batch.Clone()
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if r.ending != nil {
		return nil
	}
	r.chunks = append(r.chunks, chunk{batch, r.rows, r.bytes})
	r.rows, r.bytes = r.rows+int64(batch.Len()), r.bytes+int64(memoryOf(batch))
	for len(r.chunks) > 1 && r.bytes-r.chunks[0].bytes > int64(r.maxBacklog) {
		r.chunks[0], r.chunks = chunk{}, r.chunks[1:]
	}
	for s := range r.subscribers {
		signal(s.wake)
		if s.next < r.oldest() {
			r.cut(s, fmt.Sprintf("it fell more than %s behind the results (--max-backlog)", formatBytes(r.maxBacklog)))
		}
	}
	r.trim()
	return nil
}

func (*results) Mark(pipe.Mark) error { return nil }
func (*results) Flush() error         { return nil }
func (*results) Commit() error        { return nil }
func (*results) Close(error) error    { return nil }

func (r *results) oldest() int64 {
	if len(r.chunks) == 0 {
		return r.rows
	}
	return r.chunks[0].rows
}

// trim drops the chunks that every subscriber has read, except for the latest keptBytes.
func (r *results) trim() {
	needed := int64(math.MaxInt64)
	for s := range r.subscribers {
		needed = min(needed, s.next)
	}
	for len(r.chunks) > 1 && r.chunks[1].rows <= needed && r.bytes-r.chunks[1].bytes >= keptBytes {
		r.chunks[0], r.chunks = chunk{}, r.chunks[1:]
	}
}

func (r *results) cut(s *subscriber, why string) {
	delete(r.subscribers, s)
	s.ending = &ending{fmt.Sprintf("the subscriber %s was cut off, as %s", s.address, why), true}
	r.cutOff++
	r.note(s.ending.reason)
}

func (r *results) end(how ending) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.ending = &how
	for s := range r.subscribers {
		signal(s.wake)
	}
}

// The offsets to subscribe from, other than a row's number.
const (
	fromNow    = -1
	fromOldest = -2
)

// subscribe adds a subscriber at an offset. It also returns the number of rows so far.
func (r *results) subscribe(from int64, address string) (*subscriber, int64, error) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	select {
	case <-r.opened:
	default:
		return nil, 0, conflict("the query could not start: %s", r.ending.reason)
	}
	switch {
	case from == fromNow:
		from = r.rows
	case from == fromOldest:
		from = r.oldest()
	case from < r.oldest() || from > r.rows:
		return nil, 0, refuse(http.StatusGone, "row %d is not kept: from can be %d to %d", from, r.oldest(), r.rows)
	}
	s := &subscriber{address: address, wake: make(chan struct{}, 1), next: from}
	r.subscribers[s] = true
	return s, r.rows, nil
}

// unsubscribe removes a subscriber. If a reason is given, it counts as cut off.
func (r *results) unsubscribe(s *subscriber, why string) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if r.subscribers[s] && why != "" {
		r.cut(s, why)
	}
	delete(r.subscribers, s)
	r.trim()
}

// take fills the batch with the subscriber's next rows, before row number until. Once no more will come, it returns
// why.
func (r *results) take(s *subscriber, until int64, to *pipe.Batch) *ending {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	to.Reset()
	if s.ending != nil {
		return s.ending
	}
	byRow := func(c chunk, row int64) int { return cmp.Compare(c.rows, row) }
	i, found := slices.BinarySearchFunc(r.chunks, s.next, byRow)
	if !found {
		i--
	}
	for ; s.next < min(until, r.rows) && !to.Full(); i++ {
		c := r.chunks[i]
		end := min(until, c.rows+int64(c.batch.Len()))
		to.AppendRows(c.batch, int(s.next-c.rows), int(end-c.rows))
		s.next = end
	}
	r.trim()
	switch {
	case s.next < r.rows && s.next < until:
		signal(s.wake)
		return nil
	case s.next >= until && (s.next < r.rows || r.ending == nil || !r.ending.failed):
		return &ending{reason: "the rows that were asked for have been sent"}
	default:
		return r.ending
	}
}
