package tdm

import (
	"encoding/binary"
	"math"
	"slices"

	"orbpipe/formats/internal/spool"
	"orbpipe/pipe"
)

// store keeps a message's records, on disk if they are many.
type store struct {
	bytes spool.Buffer
	block []byte
}

// extent is a run of records in a store.
type extent struct {
	from  int64 // in bytes
	count int
}

const (
	recordBytes  = 22
	blockRecords = 4096
)

// add keeps the records of a pass, which are in time order.
func (s *store) add(id identity, records []record) (*track, error) {
	t := &track{
		identity: id, stored: []extent{{s.bytes.Len(), len(records)}},
		first: records[0].time, last: records[len(records)-1].time,
	}
	for some := range slices.Chunk(records, blockRecords) {
		s.block = s.block[:0]
		for _, r := range some {
			t.has |= 1 << r.kind
			s.block = binary.LittleEndian.AppendUint64(s.block, uint64(r.time))
			s.block = binary.LittleEndian.AppendUint64(s.block, math.Float64bits(r.value))
			s.block = binary.LittleEndian.AppendUint32(s.block, uint32(r.line))
			s.block = append(s.block, byte(r.kind), r.legs)
		}
		if _, err := s.bytes.Write(s.block); err != nil {
			return nil, err
		}
	}
	return t, nil
}

func (t *track) size() (records int) {
	for _, e := range t.stored {
		records += e.count
	}
	return records
}

// load gives a track's records in time order.
func (s *store) load(t *track) ([]record, error) {
	records := make([]record, 0, t.size())
	for _, e := range t.stored {
		for done := 0; done < e.count; done += blockRecords {
			size := min(blockRecords, e.count-done) * recordBytes
			s.block = slices.Grow(s.block[:0], size)[:size]
			if _, err := s.bytes.ReadAt(s.block, e.from+int64(done)*recordBytes); err != nil {
				return nil, err
			}
			for b := range slices.Chunk(s.block, recordBytes) {
				records = append(records, record{
					time:  pipe.Time(binary.LittleEndian.Uint64(b)),
					value: math.Float64frombits(binary.LittleEndian.Uint64(b[8:])),
					line:  int32(binary.LittleEndian.Uint32(b[16:])),
					kind:  kind(b[20]), legs: b[21],
				})
			}
		}
	}
	if len(t.stored) > 1 {
		slices.SortStableFunc(records, byTime)
	}
	return records, nil
}
