package input

import (
	"cmp"
	"io"
	"slices"

	"orbpipe/formats"
	"orbpipe/ops/internal/io/spill"
	"orbpipe/pipe"
)

// sortBytes is about how much memory a run of tuples may take before it goes to disk.
const sortBytes = 64 << 20

// Sorter puts tuples in time order, and those of one time in the order in which they came. What
// does not fit in memory is sorted in runs, which wait in a temporary file and are then merged.
type Sorter struct {
	schema pipe.Schema
	reject func([]byte, *pipe.DataError) error
	limit  int

	batches []*pipe.Batch
	keys    []sortKey
	size    int

	runs spill.Rows
	ends []int64
}

type sortKey struct {
	time       pipe.Time
	batch, row int32
}

// NewSorter takes what to do with a tuple that has no time. Close it after use.
func NewSorter(schema pipe.Schema, reject func([]byte, *pipe.DataError) error) *Sorter {
	return &Sorter{schema: schema, reject: reject, limit: sortBytes}
}

// Add takes all the tuples of a reader, and none of its marks.
func (s *Sorter) Add(reader formats.Reader) error { return eachBatch(reader, s.take) }

func (s *Sorter) take(batch *pipe.Batch) error {
	const perTuple, perCell = 56, 4 // the stamp and the key; a cell's bound
	for i := range batch.Len() {
		stamp := batch.Stamp(i)
		switch {
		case stamp.Time != pipe.NoTime:
			s.keys = append(s.keys, sortKey{stamp.Time, int32(len(s.batches)), int32(i)})
		case s.schema.Clock == pipe.NoClock:
			return &pipe.DataError{Place: pipe.Place{File: stamp.Place.File}, Cause: pipe.ErrNoTimestamp}
		default:
			if err := s.reject(batch.Row(i).AppendCSV(nil), s.schema.TimeError(batch.Row(i), stamp)); err != nil {
				return err
			}
		}
	}
	if batch.Len() == 0 {
		return nil
	}
	s.batches = append(s.batches, batch.Clone())
	if s.size += batch.Size() + batch.Len()*(perTuple+perCell*len(s.schema.Columns)); s.size < s.limit {
		return nil
	}
	return s.spillRun()
}

func (s *Sorter) spillRun() error {
	var batch pipe.Batch
	for run := s.takeRun(); len(run.keys) > 0; batch.Reset() {
		run.fill(&batch)
		if err := s.runs.Add(&batch); err != nil {
			return err
		}
	}
	s.ends = append(s.ends, s.runs.End())
	return nil
}

func (s *Sorter) takeRun() *memoryRun {
	slices.SortFunc(s.keys, func(a, b sortKey) int {
		if a.time != b.time {
			return cmp.Compare(a.time, b.time)
		}
		return cmp.Or(int(a.batch-b.batch), int(a.row-b.row))
	})
	run := &memoryRun{s.schema, s.batches, s.keys}
	s.batches, s.keys, s.size = nil, s.keys[:0], 0
	return run
}

// Sorted gives all the tuples added. Nothing may be added after it.
func (s *Sorter) Sorted() formats.Reader {
	if len(s.ends) == 0 {
		return s.takeRun()
	}
	var runs []formats.Reader
	var start int64
	for _, end := range s.ends {
		runs, start = append(runs, diskRun{s.schema, s.runs.Section(start, end)}), end
	}
	return NewMerger(append(runs, s.takeRun()), s.reject)
}

// Close gives the temporary file's space back.
func (s *Sorter) Close() { s.runs.Reset() }

type memoryRun struct {
	schema  pipe.Schema
	batches []*pipe.Batch
	keys    []sortKey
}

func (r *memoryRun) Schema() pipe.Schema { return r.schema }

func (r *memoryRun) Read(batch *pipe.Batch) (pipe.Mark, error) {
	if r.fill(batch); len(r.keys) == 0 {
		return pipe.Mark{}, io.EOF
	}
	return pipe.Mark{}, nil
}

func (r *memoryRun) fill(batch *pipe.Batch) {
	for ; len(r.keys) > 0 && !batch.Full(); r.keys = r.keys[1:] {
		key := r.keys[0]
		batch.AppendRows(r.batches[key.batch], int(key.row), int(key.row)+1)
	}
}

type diskRun struct {
	schema  pipe.Schema
	section *spill.Section
}

func (r diskRun) Schema() pipe.Schema { return r.schema }

func (r diskRun) Read(batch *pipe.Batch) (pipe.Mark, error) {
	return pipe.Mark{}, r.section.Next(batch)
}
