// Package spill holds bytes and tuples in memory while they are few, and in a temporary file beyond that.
package spill

import (
	"encoding/binary"
	"io"
	"slices"

	"orbpipe/formats"
	"orbpipe/pipe"
)

// Bytes is a buffer of any size. The zero value is empty.
type Bytes = formats.Spool

// Rows is a list, of any length, of batches with their stamps. The zero value is empty.
//
// Each batch is a block: its length in eight bytes, then for each tuple as varints its time, sign,
// file, line and width, and each cell's length before its bytes. Only this process reads them.
type Rows struct {
	blocks Bytes
	files  []string
	number map[string]int // the position of each name in files
	block  []byte
}

const lengthBytes = 8

// End gives the position after the batches added so far, which is 0 if there are none.
func (r *Rows) End() int64 { return r.blocks.Len() }

// Add copies a batch to the end of the list.
func (r *Rows) Add(batch *pipe.Batch) error {
	block, file := binary.LittleEndian.AppendUint64(r.block[:0], 0), 0
	for i := range batch.Len() {
		row, stamp, sign := batch.Row(i), batch.Stamp(i), 0
		if stamp.Retract {
			sign = 1
		}
		block = binary.AppendVarint(block, int64(stamp.Time))
		if i == 0 || stamp.Place.File != r.files[file] {
			file = r.numberOf(stamp.Place.File)
		}
		for _, field := range [...]int{sign, file, stamp.Place.Line, row.Len()} {
			block = binary.AppendVarint(block, int64(field))
		}
		for column := range row.Len() {
			cell := row.Cell(column)
			block = append(binary.AppendVarint(block, int64(len(cell))), cell...)
		}
	}
	binary.LittleEndian.PutUint64(block, uint64(len(block)-lengthBytes))
	r.block = block
	_, err := r.blocks.Write(block)
	return err
}

func (r *Rows) numberOf(file string) int {
	n, known := r.number[file]
	if !known {
		if r.number == nil {
			r.number = map[string]int{}
		}
		n = len(r.files)
		r.number[file], r.files = n, append(r.files, file)
	}
	return n
}

// Reset empties the list.
func (r *Rows) Reset() {
	r.blocks.Reset()
	r.files = r.files[:0]
	clear(r.number)
}

// Section reads the batches between two positions that End gave. It is valid until the next Add or Reset.
func (r *Rows) Section(from, to int64) *Section {
	return &Section{files: r.files, blocks: r.blocks.Section(from, to)}
}

// Load adds to a batch the tuples of the one that was added between two positions.
func (r *Rows) Load(batch *pipe.Batch, from, to int64) error { return r.Section(from, to).Next(batch) }

// Section is a run of the batches in a Rows.
type Section struct {
	files  []string
	blocks io.Reader
	block  []byte
}

// Next adds the tuples of the next batch to this one, or gives io.EOF.
func (s *Section) Next(batch *pipe.Batch) error {
	var head [lengthBytes]byte
	if _, err := io.ReadFull(s.blocks, head[:]); err != nil {
		return err
	}
	length := int(binary.LittleEndian.Uint64(head[:]))
	s.block = slices.Grow(s.block[:0], length)[:length]
	if _, err := io.ReadFull(s.blocks, s.block); err != nil {
		return err
	}
	rest := s.block
	field := func() int64 {
		value, n := binary.Varint(rest)
		rest = rest[n:]
		return value
	}
	for len(rest) > 0 {
		stamp := pipe.Stamp{Time: pipe.Time(field()), Retract: field() == 1}
		stamp.Place.File = s.files[field()]
		stamp.Place.Line = int(field())
		for range field() {
			n := int64(rest[0] >> 1)
			if rest[0] < 0x80 { // most cells are so short
				rest = rest[1:]
			} else {
				n = field()
			}
			batch.Append(rest[:n])
			rest = rest[n:]
		}
		batch.EndRow(stamp)
	}
	return nil
}
