package spill

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"slices"

	"orbpipe/pipe"
)

// Sorter puts tuples in the order of their keys' bytes, and those of one key in the order in which they came. What
// does not fit in memory is sorted in runs, which wait in a temporary file and are then merged.
type Sorter struct {
	// Memory is about how many bytes the tuples may take before they go to disk.
	Memory int

	batches []*pipe.Batch // here and on disk, each tuple has its key as one more cell
	used    int           // how many of the batches hold tuples
	entries []entry
	spare   []entry
	size    int

	disk *Rows
	runs []run
}

// entry holds the start of a tuple's key, which is mostly enough to sort by.
type entry struct {
	start [16]byte
	batch int32
	row   int16
	long  bool // the key goes on
}

// run is a sorted part of the file.
type run struct {
	from, to int64
	memory   int // bytes that it takes to read its largest batch
}

// Cursor gives each tuple in turn, and then io.EOF. The row is valid until the next call.
type Cursor func() (pipe.Row, pipe.Stamp, error)

func keyOf(row pipe.Row) []byte { return row.Cell(row.Len() - 1) }

// Add copies a tuple. No key may be empty, or the start of a longer one.
func (s *Sorter) Add(row pipe.Row, stamp pipe.Stamp, key []byte) error {
	const perTuple, perCell = 88, 4 // bytes of a stamp and two entries, and of a cell's offset
	if s.used == 0 || s.batches[s.used-1].Full() {
		if s.used++; s.used > len(s.batches) {
			s.batches = append(s.batches, new(pipe.Batch))
		}
	}
	batch := s.batches[s.used-1]
	e := entry{batch: int32(s.used - 1), row: int16(batch.Len())}
	e.long = copy(e.start[:], key) < len(key)
	s.entries = append(s.entries, e)
	batch.AppendCells(row, 0, row.Len())
	batch.Append(key)
	batch.EndRow(stamp)
	if s.size += row.Size() + len(key) + perTuple + perCell*row.Len(); s.size < s.Memory {
		return nil
	}
	return s.spill()
}

// spill moves the tuples in memory to the file, in order.
func (s *Sorter) spill() error {
	err := s.write(s.held())
	for i, batch := range s.batches[:s.used] {
		const usual = 128 << 10 // bytes; the room that a long row took is not kept
		if batch.Size() > usual {
			s.batches[i] = new(pipe.Batch)
		}
		batch.Reset()
	}
	s.used, s.entries, s.size = 0, s.entries[:0], 0
	return err
}

func (s *Sorter) rowOf(e entry) pipe.Row { return s.batches[e.batch].Row(int(e.row)) }

// sortByStart is a stable radix sort of the entries, from the last byte of their keys' starts to the first.
func (s *Sorter) sortByStart() {
	var counts [len(entry{}.start)][256]int
	for i := range s.entries {
		for place, b := range s.entries[i].start {
			counts[place][b]++
		}
	}
	s.spare = slices.Grow(s.spare[:0], len(s.entries))[:len(s.entries)]
	for place := len(counts) - 1; place >= 0; place-- {
		next, total := &counts[place], 0
		if slices.Contains(next[:], len(s.entries)) {
			continue // all have the same byte here
		}
		for b, count := range next {
			next[b], total = total, total+count
		}
		for i := range s.entries {
			b := s.entries[i].start[place]
			s.spare[next[b]] = s.entries[i]
			next[b]++
		}
		s.entries, s.spare = s.spare, s.entries
	}
}

// held gives the tuples in memory, in order.
func (s *Sorter) held() Cursor {
	s.sortByStart()
	for first, end := 0, 0; first < len(s.entries); first = end {
		for end < len(s.entries) && s.entries[end].start == s.entries[first].start {
			end++
		}
		if s.entries[first].long {
			slices.SortFunc(s.entries[first:end], func(a, b entry) int {
				return cmp.Or(bytes.Compare(keyOf(s.rowOf(a)), keyOf(s.rowOf(b))), int(a.batch-b.batch), int(a.row-b.row))
			})
		}
	}
	rest := s.entries
	return func() (pipe.Row, pipe.Stamp, error) {
		if len(rest) == 0 {
			return pipe.Row{}, pipe.Stamp{}, io.EOF
		}
		e := rest[0]
		rest = rest[1:]
		return s.rowOf(e), s.batches[e.batch].Stamp(int(e.row)), nil
	}
}

// write adds a run to the file.
func (s *Sorter) write(next Cursor) error {
	if s.disk == nil {
		s.disk = new(Rows)
	}
	r := run{from: s.disk.End()}
	var batch pipe.Batch
	for {
		row, stamp, err := next()
		ended := errors.Is(err, io.EOF)
		if err == nil {
			batch.AppendRow(row, stamp)
		} else if !ended {
			return err
		}
		if batch.Full() || ended && batch.Len() > 0 {
			r.memory = max(r.memory, 3*batch.Size()) // as a block, as cells, and their offsets
			if err := s.disk.Add(&batch); err != nil {
				return err
			}
			batch.Reset()
		}
		if ended {
			r.to = s.disk.End()
			s.runs = append(s.runs, r)
			return nil
		}
	}
}

// Sorted gives all the tuples added, each with its key as one more cell. Nothing may be added after it.
func (s *Sorter) Sorted() (Cursor, error) {
	if len(s.runs) == 0 {
		return s.held(), nil
	}
	for s.mergeable(s.runs) < len(s.runs) {
		if err := s.lengthenRuns(); err != nil {
			return nil, err
		}
	}
	return merge(append(cursorsOf(s.disk, s.runs), s.held())), nil
}

// mergeable tells how many of the first runs can be read at once within the memory, which is at least two.
func (s *Sorter) mergeable(runs []run) int {
	memory := 0
	for i, r := range runs {
		if memory += r.memory; memory > s.Memory && i >= 2 {
			return i
		}
	}
	return len(runs)
}

// lengthenRuns merges neighbouring runs into another file.
func (s *Sorter) lengthenRuns() error {
	disk, runs := s.disk, s.runs
	defer disk.Reset()
	for s.disk, s.runs = nil, nil; len(runs) > 0; {
		n := s.mergeable(runs)
		if err := s.write(merge(cursorsOf(disk, runs[:n]))); err != nil {
			return err
		}
		runs = runs[n:]
	}
	return nil
}

// Close gives the memory and the temporary file's space back.
func (s *Sorter) Close() {
	if s.disk != nil {
		s.disk.Reset()
	}
	*s = Sorter{Memory: s.Memory}
}

// Fill adds tuples without their keys to a batch until it is full, or gives io.EOF after the last.
func (next Cursor) Fill(batch *pipe.Batch) error {
	for !batch.Full() {
		row, stamp, err := next()
		if err != nil {
			return err
		}
		batch.AppendCells(row, 0, row.Len()-1)
		batch.EndRow(stamp)
	}
	return nil
}
