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
func (s *Sorter) Add(reader formats.Reader) error { return EachBatch(reader, s.take) }

func (s *Sorter) take(batch *pipe.Batch) error {
	const perTuple, perCell = 56, 4 // bytes of a stamp and a sort key, and of a cell's offset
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
	s.size += batch.Size() + batch.Len()*(perTuple+perCell*len(s.schema.Columns))
	if s.size < s.limit {
		return nil
	}
	return s.spillRun()
}

// spillRun moves the tuples in memory to the temporary file, in order.
func (s *Sorter) spillRun() error {
	err := EachBatch(s.takeRun(), s.runs.Add)
	s.ends = append(s.ends, s.runs.End())
	return err
}

// takeRun gives the tuples in memory, in order. Read them before adding more.
func (s *Sorter) takeRun() formats.Reader {
	slices.SortFunc(s.keys, func(a, b sortKey) int {
		if a.time != b.time {
			return cmp.Compare(a.time, b.time)
		}
		return cmp.Or(int(a.batch-b.batch), int(a.row-b.row))
	})
	batches, keys := s.batches, s.keys
	s.batches, s.keys, s.size = nil, s.keys[:0], 0
	return readerFunc{s.schema, func(batch *pipe.Batch) (pipe.Mark, error) {
		for ; len(keys) > 0 && !batch.Full(); keys = keys[1:] {
			batch.AppendRows(batches[keys[0].batch], int(keys[0].row), int(keys[0].row)+1)
		}
		if len(keys) == 0 {
			return pipe.Mark{}, io.EOF
		}
		return pipe.Mark{}, nil
	}}
}

// Sorted gives all the tuples added. Nothing may be added after it.
func (s *Sorter) Sorted() formats.Reader {
	if len(s.ends) == 0 {
		return s.takeRun()
	}
	var runs []formats.Reader
	var start int64
	for _, end := range s.ends {
		section := s.runs.Section(start, end)
		read := func(batch *pipe.Batch) (pipe.Mark, error) { return pipe.Mark{}, section.Next(batch) }
		runs, start = append(runs, readerFunc{s.schema, read}), end
	}
	return NewMerger(append(runs, s.takeRun()), s.reject)
}

// Close gives the temporary file's space back.
func (s *Sorter) Close() { s.runs.Reset() }
