package relational

import (
	"bytes"
	"encoding/binary"
	"iter"
	"slices"

	"orbpipe/pipe"
)

// sortedRow is a tuple that an operator keeps in order of a key. Its rows are never overwritten.
type sortedRow struct {
	key     []byte // the sort key, and then the serial number, which breaks ties in order of arrival
	row     pipe.Row
	place   pipe.Place
	added   pipe.Row // the cells that follow the tuple's own in the result
	shown   bool     // the result holds it
	changed bool
}

const serialBytes = 8

func (r *sortedRow) sortKey() []byte { return r.key[:len(r.key)-serialBytes] }

func byArrival(a, b *sortedRow) int {
	return bytes.Compare(a.key[len(a.key)-serialBytes:], b.key[len(b.key)-serialBytes:])
}

// show puts the tuple into the result or takes it out, unless that is so already.
func (r *sortedRow) show(shown bool, at pipe.Time, out *pipe.Output) {
	if r.shown == shown {
		return
	}
	r.shown = shown
	to := out.Next()
	to.AppendCells(r.row, 0, r.row.Len())
	to.AppendCells(r.added, 0, max(r.added.Len(), 0))
	to.EndRow(pipe.Stamp{Time: at, Retract: !shown, Place: r.place})
}

// sortedList holds tuples in order of their keys. It is cut into chunks, so that a change moves only a few of them.
type sortedList struct {
	chunks [][]*sortedRow // none is empty
	count  int
}

// search finds the first tuple whose key is not less than this one, or the end of the last chunk.
func (l *sortedList) search(key []byte) (chunk, at int) {
	chunk, _ = slices.BinarySearchFunc(l.chunks[:len(l.chunks)-1], key, func(c []*sortedRow, key []byte) int {
		return bytes.Compare(c[len(c)-1].key, key)
	})
	at, _ = slices.BinarySearchFunc(l.chunks[chunk], key, func(r *sortedRow, key []byte) int {
		return bytes.Compare(r.key, key)
	})
	return chunk, at
}

func (l *sortedList) insert(r *sortedRow) {
	const half = 128
	l.count++
	if l.count == 1 {
		l.chunks = append(l.chunks, []*sortedRow{r})
		return
	}
	i, at := l.search(r.key)
	l.chunks[i] = slices.Insert(l.chunks[i], at, r)
	if chunk := l.chunks[i]; len(chunk) == 2*half {
		l.chunks = slices.Insert(l.chunks, i+1, slices.Clone(chunk[half:]))
		l.chunks[i] = slices.Delete(chunk, half, 2*half)
	}
}

func (l *sortedList) remove(r *sortedRow) {
	i, at := l.search(r.key)
	l.chunks[i], l.count = slices.Delete(l.chunks[i], at, at+1), l.count-1
	if len(l.chunks[i]) == 0 {
		l.chunks = slices.Delete(l.chunks, i, i+1)
	}
}

// before gives the last tuple whose key is less than this one, or nil.
func (l *sortedList) before(key []byte) *sortedRow {
	if l.count == 0 {
		return nil
	}
	switch i, at := l.search(key); {
	case at > 0:
		return l.chunks[i][at-1]
	case i > 0:
		return l.chunks[i-1][len(l.chunks[i-1])-1]
	default:
		return nil
	}
}

func (l *sortedList) last() *sortedRow {
	chunk := l.chunks[len(l.chunks)-1]
	return chunk[len(chunk)-1]
}

// from lists the tuples whose keys are not less than this one. Nil lists all.
func (l *sortedList) from(key []byte) iter.Seq[*sortedRow] {
	return func(yield func(*sortedRow) bool) {
		if l.count == 0 {
			return
		}
		for i, at := l.search(key); i < len(l.chunks); i, at = i+1, 0 {
			for _, r := range l.chunks[i][at:] {
				if !yield(r) {
					return
				}
			}
		}
	}
}

// shelf adds the tuples of one input to sorted lists, and finds them again when they leave.
type shelf struct {
	state    *state
	width    int
	relation bool
	arrived  uint64
	index    table[[]*sortedRow] // the tuples of a relation by their cells, oldest first
	key      []byte
}

func (s *shelf) open(owner *state, schema pipe.Schema) {
	s.state, s.width, s.relation = owner, len(schema.Columns), schema.Relation
}

func (s *shelf) add(l *sortedList, sortKey []byte, row pipe.Row, place pipe.Place) *sortedRow {
	s.arrived++
	key := binary.BigEndian.AppendUint64(append(make([]byte, 0, len(sortKey)+serialBytes), sortKey...), s.arrived)
	r := &sortedRow{key: key, row: row.Clone(), place: place}
	s.insert(l, r)
	return r
}

func (s *shelf) insert(l *sortedList, r *sortedRow) {
	l.insert(r)
	s.charge(1, r)
	if s.relation {
		s.key = appendRowKey(s.key[:0], r.row)
		e, _ := s.index.obtain(s.key)
		e.value = append(e.value, r)
	}
}

// charge counts a tuple twice, for what the index and the result hold of it.
func (s *shelf) charge(sign int, r *sortedRow) {
	s.state.hold(sign, len(r.key)+2*r.row.Size()+4*s.width)
}

// take removes the oldest tuple with these cells from a list of a relation. It returns nil if there is none.
func (s *shelf) take(l *sortedList, row pipe.Row) *sortedRow {
	s.key = appendRowKey(s.key[:0], row)
	e := s.index.find(s.key)
	if e == nil || l.count == 0 {
		return nil
	}
	r := e.value[0]
	if i, at := l.search(r.key); at == len(l.chunks[i]) || l.chunks[i][at] != r {
		return nil // its key depends on more than its cells
	}
	e.value = e.value[1:]
	if len(e.value) == 0 {
		e.value = nil
		s.index.remove(e)
	}
	s.drop(l, r)
	return r
}

// drop removes a tuple that is not in the index.
func (s *shelf) drop(l *sortedList, r *sortedRow) {
	l.remove(r)
	s.charge(-1, r)
	r.changed = false
}

// begin starts the shelf's part of a checkpoint.
func (s *shelf) begin(c *pipe.Codec) {
	pipe.CodeInt(c, &s.arrived)
	if c.Decoding() {
		s.index = table[[]*sortedRow]{}
	}
}

// checkpoint codes a list, whose tuples get so many cells added in the result.
func (s *shelf) checkpoint(c *pipe.Codec, l *sortedList, added int) {
	describe := func(r *sortedRow) {
		c.Bytes(&r.key)
		codeOwnRow(c, &r.row, s.width)
		codePlace(c, &r.place)
		c.Bool(&r.shown, &r.changed)
		if r.shown && added > 0 {
			codeOwnRow(c, &r.added, added)
		}
	}
	n := c.Count(l.count)
	if !c.Decoding() {
		for r := range l.from(nil) {
			describe(r)
		}
		return
	}
	*l = sortedList{}
	for previous := []byte(nil); l.count < n; {
		r := new(sortedRow)
		describe(r)
		if !c.Check(len(r.key) >= serialBytes && bytes.Compare(previous, r.key) < 0 &&
			binary.BigEndian.Uint64(r.key[len(r.sortKey()):]) <= s.arrived) {
			return
		}
		s.insert(l, r)
		previous = r.key
	}
}
