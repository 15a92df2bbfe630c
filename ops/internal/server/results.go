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
// for a subscriber. A row is sent once it is in a checkpoint, so that it has the same number after a crash.
type results struct {
	maxBacklog int
	note       func(string)
	wake       chan<- struct{} // tells that there are rows to save
	opened     chan struct{}   // closed once schema is set
	schema     pipe.Schema

	mutex       sync.Mutex
	chunks      []chunk
	offset              // the end of the log
	committed   offset  // its end at the graph's last commit
	sent        offset  // subscribers may read up to here
	stored      []int64 // the first row of each chunk that the journal has
	stalled     bool    // the checkpoint cannot be written
	frozen      bool    // the last checkpoint has been written
	subscribers map[*subscriber]bool
	cutOff      int
	ending      *ending
}

// offset is a place in the log, as the number of rows and bytes before it.
type offset struct{ rows, bytes int64 }

// chunk is an immutable batch.
type chunk struct {
	batch *pipe.Batch
	offset
}

type subscriber struct {
	address string
	wake    chan struct{}
	// These are under the log's lock.
	next   int64
	ending *ending
}

func newResults(maxBacklog int, note func(string), wake chan<- struct{}) *results {
	return &results{
		maxBacklog: maxBacklog, note: note, wake: wake, opened: make(chan struct{}), subscribers: map[*subscriber]bool{},
	}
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
	if r.ending != nil || r.frozen || batch.Len() == 0 {
		return nil
	}
	r.add(batch)
	signal(r.wake)
	if r.bytes-r.sent.bytes > int64(r.maxBacklog/4) {
		r.send(r.offset) // one batch can give any number of rows, and holding them all would cut off every subscriber
	}
	for len(r.chunks) > 1 && r.bytes-r.chunks[0].bytes > int64(r.maxBacklog) {
		r.chunks[0], r.chunks = chunk{}, r.chunks[1:]
	}
	for s := range r.subscribers {
		if s.next < r.oldest() {
			signal(s.wake)
			r.cut(s, fmt.Sprintf("it fell more than %s behind the results (--max-backlog)", formatBytes(r.maxBacklog)))
		}
	}
	r.trim()
	return nil
}

func (*results) Mark(pipe.Mark) error { return nil }
func (*results) Flush() error         { return nil }
func (*results) Close(error) error    { return nil }

func (r *results) Commit() error {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.committed = r.offset
	return nil
}

func (r *results) add(batch *pipe.Batch) {
	r.chunks = append(r.chunks, chunk{batch, r.offset})
	r.offset = offset{r.rows + int64(batch.Len()), r.bytes + int64(memoryOf(batch))}
}

func (r *results) send(end offset) {
	if end.rows > r.sent.rows {
		r.sent = end
	}
	for s := range r.subscribers {
		signal(s.wake)
	}
}

// publish lets subscribers read the rows of a checkpoint that has been written.
func (r *results) publish(end offset) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.stalled = false
	r.send(end)
}

func (r *results) hasUnsent() bool {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	return r.sent.rows < r.rows
}

func (r *results) stall() {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if !r.stalled {
		r.note("the query had to wait, as the state file could not be written")
	}
	r.stalled = true
}

// freeze leaves out all rows after the last checkpoint. The next run makes them.
func (r *results) freeze() {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.frozen, r.offset = true, r.sent
}

// chunkOf gives the index of the chunk with a row.
func (r *results) chunkOf(row int64) int {
	i, found := slices.BinarySearchFunc(r.chunks, row, func(c chunk, row int64) int { return cmp.Compare(c.rows, row) })
	if !found {
		i--
	}
	return i
}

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
	r.send(r.offset)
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
	if r.stalled {
		return s, r.sent.rows, nil
	}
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
	for i := r.chunkOf(s.next); s.next < min(until, r.sent.rows) && !to.Full(); i++ {
		c := r.chunks[i]
		end := min(until, c.rows+int64(c.batch.Len()))
		to.AppendRows(c.batch, int(s.next-c.rows), int(end-c.rows))
		s.next = end
	}
	r.trim()
	switch {
	case s.next < r.sent.rows && s.next < until:
		signal(s.wake)
		return nil
	case s.next >= until && (s.next < r.rows || r.ending == nil || !r.ending.failed):
		return &ending{reason: "the rows that were asked for have been sent"}
	default:
		return r.ending
	}
}
