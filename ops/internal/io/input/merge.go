package input

import (
	"container/heap"
	"errors"
	"io"

	"orbpipe/formats"
	"orbpipe/pipe"
)

func merge(feed *pipe.Feed, parts []*part, schema pipe.Schema) error {
	readers := make([]formats.Reader, len(parts))
	for i, p := range parts {
		if p.schema.Clock == pipe.NoClock {
			return p.fault(pipe.ErrNoTimestamp)
		}
		var err error
		if readers[i], err = p.open(formats.Origin{}, schema); err != nil {
			return err
		}
	}
	return Copy(feed, NewMerger(readers, feed.Reject), feed.Mark)
}

// Merger reads several inputs of one schema, each in time order, as one. Ties go to the earlier input.
type Merger struct {
	schema  pipe.Schema
	unread  []*cursor
	cursors cursorHeap
}

// NewMerger takes at least one reader, and what to do with a tuple that is out of order.
func NewMerger(readers []formats.Reader, reject func([]byte, *pipe.DataError) error) *Merger {
	m := &Merger{schema: readers[0].Schema()}
	for rank, reader := range readers {
		c := &cursor{reader: reader, reject: reject, rank: rank, order: pipe.NewOrder(m.schema), row: -1}
		m.unread = append(m.unread, c)
	}
	return m
}

// Schema implements formats.Reader.
func (m *Merger) Schema() pipe.Schema { return m.schema }

// Read implements formats.Reader.
func (m *Merger) Read(batch *pipe.Batch) (pipe.Mark, error) {
	for ; len(m.unread) > 0; m.unread = m.unread[1:] {
		if err := m.unread[0].advance(); err == nil {
			heap.Push(&m.cursors, m.unread[0])
		} else if !errors.Is(err, io.EOF) {
			return pipe.Mark{}, err
		}
	}
	for len(m.cursors) > 0 {
		first := m.cursors[0]
		batch.AppendRows(&first.batch, first.row, first.row+1)
		if first.row+1 == first.batch.Len() { // reading on may wait, so give what there is first
			m.unread = append(m.unread, first)
			heap.Pop(&m.cursors)
			return pipe.Mark{}, nil
		}
		if err := first.advance(); errors.Is(err, io.EOF) {
			heap.Pop(&m.cursors)
		} else if err != nil {
			return pipe.Mark{}, err
		} else {
			heap.Fix(&m.cursors, 0)
		}
		if batch.Full() {
			return pipe.Mark{}, nil
		}
	}
	return pipe.Mark{}, io.EOF
}

// cursor stands at one tuple of an input.
type cursor struct {
	reader formats.Reader
	reject func([]byte, *pipe.DataError) error
	rank   int
	order  pipe.Order
	batch  pipe.Batch
	row    int
	time   pipe.Time
	err    error // met after the tuples in the batch
}

func (c *cursor) advance() error {
	for {
		for c.row++; c.row >= c.batch.Len(); c.row = 0 {
			if c.err != nil {
				return c.err
			}
			c.batch.Reset()
			_, c.err = c.reader.Read(&c.batch)
		}
		var fault *pipe.DataError
		c.time, fault = c.order.Admit(&c.batch, c.row)
		if fault == nil {
			return nil
		}
		if err := c.reject(c.batch.Row(c.row).AppendCSV(nil), fault); err != nil {
			return err
		}
	}
}

type cursorHeap []*cursor

func (h cursorHeap) Len() int      { return len(h) }
func (h cursorHeap) Swap(i, j int) { h[i], h[j] = h[j], h[i] }
func (h cursorHeap) Less(i, j int) bool {
	return h[i].time < h[j].time || h[i].time == h[j].time && h[i].rank < h[j].rank
}
func (h *cursorHeap) Push(c any) { *h = append(*h, c.(*cursor)) }
func (h *cursorHeap) Pop() any {
	last := (*h)[len(*h)-1]
	*h = (*h)[:len(*h)-1]
	return last
}
