package spill

import (
	"bytes"
	"cmp"
	"container/heap"
	"errors"
	"io"

	"orbpipe/pipe"
)

func cursorsOf(disk *Rows, runs []run) (cursors []Cursor) {
	for _, r := range runs {
		section, batch, i := disk.Section(r.from, r.to), new(pipe.Batch), 0
		cursors = append(cursors, func() (pipe.Row, pipe.Stamp, error) {
			if i++; i >= batch.Len() {
				batch.Reset()
				i = 0
				if err := section.Next(batch); err != nil {
					return pipe.Row{}, pipe.Stamp{}, err
				}
			}
			return batch.Row(i), batch.Stamp(i), nil
		})
	}
	return cursors
}

// head stands at one tuple of a run.
type head struct {
	next  Cursor
	rank  int
	row   pipe.Row
	stamp pipe.Stamp
	key   []byte
}

// merge reads several runs as one. Ties go to the earlier run.
func merge(runs []Cursor) Cursor {
	// A head without a key comes first, so each is read once before any tuple is given.
	heads := make(headHeap, len(runs))
	for i, next := range runs {
		heads[i] = &head{next: next, rank: i}
	}
	return func() (_ pipe.Row, _ pipe.Stamp, err error) {
		for len(heads) > 0 {
			h := heads[0]
			h.row, h.stamp, err = h.next()
			switch {
			case err == nil:
				h.key = keyOf(h.row)
				heap.Fix(&heads, 0)
			case errors.Is(err, io.EOF):
				heap.Pop(&heads)
			default:
				return pipe.Row{}, pipe.Stamp{}, err
			}
			if len(heads) > 0 && heads[0].key != nil {
				return heads[0].row, heads[0].stamp, nil
			}
		}
		return pipe.Row{}, pipe.Stamp{}, io.EOF
	}
}

type headHeap []*head

func (h headHeap) Len() int      { return len(h) }
func (h headHeap) Swap(i, j int) { h[i], h[j] = h[j], h[i] }
func (h headHeap) Less(i, j int) bool {
	return cmp.Or(bytes.Compare(h[i].key, h[j].key), h[i].rank-h[j].rank) < 0
}
func (h *headHeap) Push(x any) { *h = append(*h, x.(*head)) }
func (h *headHeap) Pop() any {
	last := (*h)[len(*h)-1]
	*h = (*h)[:len(*h)-1]
	return last
}
