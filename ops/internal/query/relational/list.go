package relational

import (
	"orbpipe/ops/internal/query/expr"
	"orbpipe/pipe"
)

// list holds tuples in order of arrival. Most leave in that order too, so it builds a hash index only once a search for
// a tuple has been long.
type list struct {
	first, last *member
	count       int
	index       *table[duplicates]
}

type member struct {
	row        pipe.Row
	place      pipe.Place
	prev, next *member
	nextEqual  *member   // the next with the same cells, once the list has an index
	standing   *standing // in a join that preserves the member's side
}

// duplicates are the oldest and the newest member with the same cells.
type duplicates struct{ first, last *member }

// store adds to and removes from the lists of one operator. It accounts for their memory and reuses removed members.
type store struct {
	state *state
	spare *member
	key   []byte
}

func (s *store) add(l *list, row pipe.Row, place pipe.Place) *member {
	m := s.spare
	if m != nil {
		s.spare = m.next
	} else {
		m = new(member)
	}
	m.row, m.place, m.prev, m.next = row.CloneInto(m.row), place, l.last, nil
	if l.last != nil {
		l.last.next = m
	} else {
		l.first = m
	}
	l.last, l.count = m, l.count+1
	if l.index != nil {
		s.addToIndex(l.index, m)
	}
	s.state.holdRow(1, row)
	return m
}

func (s *store) keyOf(row pipe.Row) []byte {
	s.key = appendRowKey(s.key[:0], row)
	return s.key
}

// appendRowKey appends a hash key that only rows with the same bytes share.
func appendRowKey(key []byte, row pipe.Row) []byte {
	for i := range row.Len() {
		key = expr.AppendCellKey(key, row.Cell(i), pipe.Text)
	}
	return key
}

func (s *store) addToIndex(index *table[duplicates], m *member) {
	e, added := index.obtain(s.keyOf(m.row))
	if added {
		e.value.first = m
	} else {
		e.value.last.nextEqual = m
	}
	e.value.last, m.nextEqual = m, nil
}

// remove deletes the oldest member with these cells, or returns false if there is none.
func (s *store) remove(l *list, row pipe.Row) bool {
	m := s.take(l, row)
	if m != nil {
		s.unlink(l, m)
	}
	return m != nil
}

// unlink deletes a member that take has found.
func (s *store) unlink(l *list, m *member) {
	if m.prev != nil {
		m.prev.next = m.next
	} else {
		l.first = m.next
	}
	if m.next != nil {
		m.next.prev = m.prev
	} else {
		l.last = m.prev
	}
	m.next, s.spare, l.count = s.spare, m, l.count-1
	s.state.holdRow(-1, m.row)
}

// take finds the oldest member with these cells, and drops it from the index.
func (s *store) take(l *list, row pipe.Row) *member {
	if l.index == nil {
		const shortSearch = 8
		m := l.first
		for range shortSearch {
			if m == nil || m.row.Equal(row) {
				return m
			}
			m = m.next
		}
		l.index = new(table[duplicates])
		for m := l.first; m != nil; m = m.next {
			s.addToIndex(l.index, m)
		}
	}
	e := l.index.find(s.keyOf(row))
	if e == nil {
		return nil
	}
	m := e.value.first
	e.value.first = m.nextEqual
	if m.nextEqual == nil {
		l.index.remove(e)
	}
	return m
}

func (s *store) checkpoint(c *pipe.Codec, l *list, width int) {
	n := c.Count(l.count)
	if !c.Decoding() {
		for m := l.first; m != nil; m = m.next {
			c.Row(&m.row)
			codePlace(c, &m.place)
		}
		return
	}
	*l = list{}
	var row pipe.Row
	var place pipe.Place
	for l.count < n && codeRow(c, &row, width) {
		codePlace(c, &place)
		s.add(l, row, place)
	}
}
