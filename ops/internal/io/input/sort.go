package input

import (
	"encoding/binary"

	"orbpipe/formats"
	"orbpipe/ops/internal/io/spill"
	"orbpipe/pipe"
)

// sortBytes is about how much memory a run of tuples may take before it goes to disk.
const sortBytes = 64 << 20

// Sorter puts tuples in time order, and those of one time in the order in which they came.
type Sorter struct {
	schema pipe.Schema
	reject func([]byte, *pipe.DataError) error
	rows   spill.Sorter
}

// NewSorter takes what to do with a tuple that has no time. Close it after use.
func NewSorter(schema pipe.Schema, reject func([]byte, *pipe.DataError) error) *Sorter {
	return &Sorter{schema: schema, reject: reject, rows: spill.Sorter{Memory: sortBytes}}
}

// Add takes all the tuples of a reader, and none of its marks.
func (s *Sorter) Add(reader formats.Reader) error { return EachBatch(reader, s.take) }

func (s *Sorter) take(batch *pipe.Batch) (err error) {
	var key [8]byte
	for i := 0; i < batch.Len() && err == nil; i++ {
		switch row, stamp := batch.Row(i), batch.Stamp(i); {
		case stamp.Time != pipe.NoTime:
			binary.BigEndian.PutUint64(key[:], uint64(stamp.Time-pipe.NoTime))
			err = s.rows.Add(row, stamp, key[:])
		case s.schema.Clock == pipe.NoClock:
			err = &pipe.DataError{Place: pipe.Place{File: stamp.Place.File}, Cause: pipe.ErrNoTimestamp}
		default:
			err = s.reject(row.AppendCSV(nil), s.schema.TimeError(row, stamp))
		}
	}
	return err
}

// Sorted gives all the tuples added. Nothing may be added after it.
func (s *Sorter) Sorted() formats.Reader {
	sorted, err := s.rows.Sorted()
	return readerFunc{s.schema, func(batch *pipe.Batch) (pipe.Mark, error) {
		if err != nil {
			return pipe.Mark{}, err
		}
		return pipe.Mark{}, sorted.Fill(batch)
	}}
}

// Close gives the temporary file's space back.
func (s *Sorter) Close() { s.rows.Close() }
