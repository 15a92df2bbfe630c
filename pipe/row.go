package pipe

import (
	"bytes"
	"slices"
	"strconv"
	"unsafe"
)

// Place is where a tuple was read.
type Place struct {
	File string
	Line int // from 1; 0 where the format has no lines
	// Sender is not zero where a source interleaves several inputs, and is then that of the tuple's Input.
	Sender int
}

// String returns file:line.
func (p Place) String() string {
	if p.Line == 0 {
		return p.File
	}
	return p.File + ":" + strconv.Itoa(p.Line)
}

// Stamp is what a tuple carries beside its cells.
type Stamp struct {
	// Time is a stream tuple's timestamp, or when a relation changes. It is NoTime where the
	// timestamp is absent or unreadable, which is an error only to operators that need it.
	Time Time
	// Retract marks the "-" tuples of a relation.
	Retract bool
	Place   Place
}

// Row is a view of one tuple's cells, valid until its batch is reset. An empty cell is null.
type Row struct {
	// These four words stand for two slices, data and bounds. The compiler passes up to four words in registers, but
	// would copy the six words of real slices through memory at every call.
	firstByte  *byte
	byteCount  int
	firstBound *uint32
	boundCount int
}

func newRow(data []byte, bounds []uint32) Row {
	return Row{unsafe.SliceData(data), cap(data), unsafe.SliceData(bounds), len(bounds)}
}

func (r Row) data() []byte { return unsafe.Slice(r.firstByte, r.byteCount) }

// bounds puts cell i at data[bounds[i]:bounds[i+1]-1].
func (r Row) bounds() []uint32 { return unsafe.Slice(r.firstBound, r.boundCount) }

// Len returns the number of cells.
func (r Row) Len() int { return r.boundCount - 1 }

// Cell returns the bytes of cell i, which the caller must not change.
func (r Row) Cell(i int) []byte {
	bounds := r.bounds()
	return r.data()[bounds[i] : bounds[i+1]-1]
}

// EndInDigits reports whether each of the given cells is null or ends in a digit, as numbers do and NaN does not.
func (r Row) EndInDigits(cells []int) bool {
	data, bounds := r.data(), r.bounds()
	for _, i := range cells {
		if last := int(bounds[i+1]) - 2; (last < 0 || data[last]-'0' > 9) && last >= int(bounds[i]) {
			return false
		}
	}
	return true
}

// Clone returns a copy that outlives the batch.
func (r Row) Clone() Row { return r.CloneInto(Row{}) }

// CloneInto is Clone, in the memory of an earlier clone that is no longer needed.
func (r Row) CloneInto(spent Row) Row {
	own := r.bounds()
	bounds := slices.Grow(spent.bounds()[:0], len(own))[:len(own)]
	for i, bound := range own {
		bounds[i] = bound - own[0]
	}
	return newRow(append(spent.data()[:0], r.data()[own[0]:own[r.Len()]]...), bounds)
}

// Size returns the number of bytes in the cells.
func (r Row) Size() int { return int(r.bounds()[r.Len()] - r.bounds()[0]) }

// Equal reports whether two rows have the same bytes in each cell.
func (r Row) Equal(other Row) bool {
	if r.Len() != other.Len() {
		return false
	}
	own, others := r.bounds(), other.bounds()
	for i, bound := range own {
		if bound-own[0] != others[i]-others[0] {
			return false
		}
	}
	size := uint32(max(r.Size()-1, 0)) // without the last separator, which may differ
	return bytes.Equal(r.data()[own[0]:own[0]+size], other.data()[others[0]:others[0]+size])
}

// AppendCSV appends the cells as a CSV record, without a line ending.
func (r Row) AppendCSV(dst []byte) []byte {
	for i := range r.Len() {
		if i > 0 {
			dst = append(dst, ',')
		}
		dst = appendCSVCell(dst, r.Cell(i))
	}
	return dst
}

// appendCSVCell quotes a cell that a reader would otherwise split, trim or take for a mark.
func appendCSVCell(dst, cell []byte) []byte {
	if !needsQuotes(cell) {
		return append(dst, cell...)
	}
	dst = append(dst, '"')
	for _, c := range cell {
		if c == '"' {
			dst = append(dst, '"')
		}
		dst = append(dst, c)
	}
	return append(dst, '"')
}

func needsQuotes(cell []byte) bool {
	if len(cell) == 0 {
		return false
	}
	for _, c := range cell {
		if c <= ',' && (c == ',' || c == '"' || c == '\n' || c == '\r' || c == '\t') {
			return true
		}
	}
	return cell[0] == '#' || cell[0] == ' ' || cell[len(cell)-1] == ' '
}
