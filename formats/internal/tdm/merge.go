package tdm

import (
	"cmp"
	"container/heap"
	"io"
	"math"

	"orbpipe/formats/internal/ccsds"
	"orbpipe/formats/internal/codec"
)

// merge gives the detections of a message's tracklets in order of time. Only those under way are in memory.
type merge struct {
	*ccsds.Messages
	store   *store
	waiting []*track // in the order of their starts
	open    cursors
	opened  int // tracklets so far
	held    int // records of the open ones
	part    []detection
}

// next implements ccsds.Parts.
func (m *merge) next() ([]detection, error) {
	const partSize = 1024
	for m.part = m.part[:0]; len(m.part) < partSize && len(m.waiting)+len(m.open) > 0; {
		if len(m.waiting) > 0 && (len(m.open) == 0 || m.waiting[0].first <= m.open[0].rest[0].time) {
			if err := m.openNext(); err != nil {
				return nil, err
			}
			continue
		}
		c := m.open[0]
		m.part = append(m.part, c.next())
		if len(c.rest) > 0 {
			heap.Fix(&m.open, 0)
		} else {
			heap.Pop(&m.open)
			m.held -= c.track.size()
		}
	}
	if len(m.part) == 0 {
		m.store.bytes.Reset()
		return nil, io.EOF
	}
	return m.part, nil
}

func (m *merge) openNext() error {
	t := m.waiting[0]
	m.waiting = m.waiting[1:]
	if m.held+t.size() > mostRecords {
		return codec.Faultf(m.In.Place(0), "", "the tracklets under way at %s have more than the limit of %d records",
			t.first, mostRecords)
	}
	records, err := m.store.load(t)
	if err != nil {
		return err
	}
	if !tagAtReception(records) {
		m.Skipped.Add("a track with TIMETAG_REF = TRANSMIT and no range to give its light time",
			m.In.Place(int(records[0].line)))
		return nil
	}
	m.opened, m.held = m.opened+1, m.held+len(records)
	heap.Push(&m.open, &cursor{track: t, order: m.opened, rest: records})
	return nil
}

// cursor goes through a tracklet's records.
type cursor struct {
	track *track
	order int      // among the tracklets
	rest  []record // from the first of the present time
	// For each kind, how many of the records of the present time have been looked at.
	seen [kinds]int
}

// next gathers a record of each kind. A kind that comes twice at one time goes into a further detection.
func (c *cursor) next() detection {
	d := detection{track: c.track, time: c.rest[0].time, line: math.MaxInt32}
	more := false
	for k := range kinds {
		d.values[k] = math.NaN()
		if c.find(k) {
			r := c.rest[c.seen[k]]
			d.values[k], d.line = r.value, min(d.line, r.line)
			c.seen[k]++
			more = c.find(k) || more
		}
	}
	if !more {
		c.rest, c.seen = c.rest[c.seen[0]:], [kinds]int{}
	}
	return d
}

// find moves on to the next record of a kind at the present time, or else past all records of that time.
func (c *cursor) find(k kind) bool {
	for ; c.seen[k] < len(c.rest) && c.rest[c.seen[k]].time == c.rest[0].time; c.seen[k]++ {
		if c.rest[c.seen[k]].kind == k {
			return true
		}
	}
	return false
}

// cursors is a heap, with the earliest first.
type cursors []*cursor

func (h *cursors) Len() int      { return len(*h) }
func (h *cursors) Swap(i, j int) { (*h)[i], (*h)[j] = (*h)[j], (*h)[i] }
func (h *cursors) Push(c any)    { *h = append(*h, c.(*cursor)) }

func (h *cursors) Less(i, j int) bool {
	a, b := (*h)[i], (*h)[j]
	return cmp.Or(byTime(a.rest[0], b.rest[0]), cmp.Compare(a.order, b.order)) < 0
}

func (h *cursors) Pop() any {
	last := len(*h) - 1
	c := (*h)[last]
	(*h)[last], *h = nil, (*h)[:last]
	return c
}
