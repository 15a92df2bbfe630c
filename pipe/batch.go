package pipe

import (
	"bytes"
	"slices"
)

// Batch is a run of tuples with the same columns. The zero value is empty and ready for use.
//
// Build a tuple by appending its cells in order and then calling EndRow.
type Batch struct {
	// The cells are stored end to end. Each is followed by a comma, or by a newline if it ends its row, so a batch
	// whose cells need no quotes is already CSV.
	data   []byte
	bounds []uint32 // where each cell starts, and where the next would
	stamps []Stamp
	width  int
}

// A batch is full at about the size that stays in a core's cache.
const (
	fullBytes = 96 << 10
	fullRows  = 2048
)

// Len returns the number of tuples.
func (b *Batch) Len() int { return len(b.stamps) }

// Size returns the number of bytes in the cells.
func (b *Batch) Size() int { return len(b.data) }

// Full reports whether the batch is large enough to be passed on.
func (b *Batch) Full() bool { return len(b.data) >= fullBytes || len(b.stamps) >= fullRows }

// Row returns the cells of tuple i.
func (b *Batch) Row(i int) Row { return newRow(b.data, b.bounds[i*b.width:(i+1)*b.width+1]) }

// Stamp returns the time, sign and place of tuple i.
func (b *Batch) Stamp(i int) Stamp { return b.stamps[i] }

// SetStamp replaces the stamp of tuple i. Use it only on a batch that the caller owns.
func (b *Batch) SetStamp(i int, stamp Stamp) { b.stamps[i] = stamp }

// Reset empties the batch and keeps its memory.
func (b *Batch) Reset() { b.data, b.bounds, b.stamps = b.data[:0], b.bounds[:0], b.stamps[:0] }

// Clone returns a copy that shares nothing with b.
func (b *Batch) Clone() *Batch {
	return &Batch{slices.Clone(b.data), slices.Clone(b.bounds), slices.Clone(b.stamps), b.width}
}

// Append adds a cell to the tuple being built. Nil adds a null.
func (b *Batch) Append(cell []byte) { b.EndCell(append(b.data, cell...)) }

// AppendString adds a cell of text.
func (b *Batch) AppendString(cell string) { b.EndCell(append(b.data, cell...)) }

// AppendStrings adds a cell for each text.
func (b *Batch) AppendStrings(cells ...string) {
	for _, cell := range cells {
		b.AppendString(cell)
	}
}

// AppendNumber adds a number in its shortest exact form, or a null for NaN and the infinities.
func (b *Batch) AppendNumber(value float64) { b.EndCell(AppendNumber(b.data, value)) }

// AppendTime adds an instant in the clock's form, or a null for NoTime.
func (b *Batch) AppendTime(clock Clock, t Time) { b.EndCell(clock.Append(b.data, t)) }

// BeginCell returns a buffer to which the caller appends one cell's bytes, before passing it to EndCell.
func (b *Batch) BeginCell() []byte { return b.data }

// EndCell adds as one cell whatever was appended to the buffer from BeginCell.
func (b *Batch) EndCell(buffer []byte) {
	b.begin()
	buffer = append(buffer, ',')
	b.data = buffer
	b.bounds = append(b.bounds, uint32(len(buffer)))
}

func (b *Batch) begin() {
	if len(b.bounds) == 0 {
		b.bounds = append(b.bounds, 0)
	}
}

// AppendCells adds the cells of row from position first up to, but not including, end.
func (b *Batch) AppendCells(row Row, first, end int) {
	if first == end {
		return
	}
	b.appendSpan(row.data(), row.bounds()[first:end+1])
	b.data[len(b.data)-1] = ','
}

func (b *Batch) appendSpan(data []byte, bounds []uint32) {
	b.begin()
	shift := uint32(len(b.data)) - bounds[0]
	b.data = append(b.data, data[bounds[0]:bounds[len(bounds)-1]]...)
	n := len(b.bounds)
	if cap(b.bounds)-n < len(bounds) {
		b.bounds = slices.Grow(b.bounds, len(bounds))
	}
	b.bounds = b.bounds[:n+len(bounds)-1]
	added := b.bounds[n:]
	for i, bound := range bounds[1:] {
		added[i] = bound + shift
	}
}

// Pending returns the cells of the tuple being built.
func (b *Batch) Pending() Row {
	b.begin()
	return newRow(b.data, b.bounds[len(b.stamps)*b.width:])
}

// DropPending discards the cells of the tuple being built.
func (b *Batch) DropPending() {
	b.begin()
	b.bounds = b.bounds[:len(b.stamps)*b.width+1]
	b.data = b.data[:b.bounds[len(b.bounds)-1]]
}

// EndRow ends the tuple being built, which must have as many cells as those before it.
func (b *Batch) EndRow(stamp Stamp) {
	b.begin()
	if len(b.stamps) == 0 {
		b.width = len(b.bounds) - 1
	}
	// Copy field by field: one wide copy would stall the processor on the caller's recent narrow stores.
	b.stamps = append(b.stamps, Stamp{})
	added := &b.stamps[len(b.stamps)-1]
	added.Time, added.Retract, added.Place = stamp.Time, stamp.Retract, stamp.Place
	if len(b.bounds) != len(b.stamps)*b.width+1 {
		panic("pipe: the tuples of a batch differ in width")
	}
	if b.width > 0 {
		b.data[len(b.data)-1] = '\n'
	}
}

// AppendRow adds a whole tuple.
func (b *Batch) AppendRow(row Row, stamp Stamp) {
	bounds, width, count := row.bounds(), row.Len(), len(b.stamps)
	if width != b.width || width == 0 || len(b.bounds) != count*width+1 || cap(b.bounds)-len(b.bounds) < width ||
		count == cap(b.stamps) {
		b.appendSpan(row.data(), bounds)
		b.EndRow(stamp)
		return
	}
	// Fast path, for a tuple of the usual width that fits the capacity. Windows spend most of their time here.
	shift := uint32(len(b.data)) - bounds[0]
	b.bounds, b.stamps = b.bounds[:len(b.bounds)+width], b.stamps[:count+1]
	b.stamps[count].Time, b.stamps[count].Retract, b.stamps[count].Place = stamp.Time, stamp.Retract, stamp.Place
	added := b.bounds[count*width+1:]
	for i, bound := range bounds[1:] {
		added[i] = bound + shift
	}
	b.data = append(b.data, row.data()[bounds[0]:bounds[width]]...)
	b.data[len(b.data)-1] = '\n'
}

// AppendRows adds the tuples of from, starting at first and up to, but not including, end.
func (b *Batch) AppendRows(from *Batch, first, end int) {
	if first == end {
		return
	}
	b.width = from.width
	b.appendSpan(from.data, from.bounds[first*from.width:end*from.width+1])
	if end-first == 1 {
		b.stamps = append(b.stamps, from.stamps[first]) // without a call to copy
	} else {
		b.stamps = append(b.stamps, from.stamps[first:end]...)
	}
}

// AppendColumns adds every tuple of from, keeping only the cells at the given positions. Positions must not be empty.
func (b *Batch) AppendColumns(from *Batch, positions []int) {
	b.begin()
	data, bounds := b.data, slices.Grow(b.bounds, from.Len()*len(positions))
	for i := range from.stamps {
		row := from.bounds[i*from.width:]
		for _, position := range positions {
			start, end, at := int(row[position]), int(row[position+1]), len(data)
			// Copy a short cell as two 16-byte blocks, the largest that the compiler copies without calling memmove.
			if end-start <= 32 && at+32 <= cap(data) && start+32 <= len(from.data) {
				to, cell := (*[32]byte)(data[at:at+32]), (*[32]byte)(from.data[start:])
				*(*[16]byte)(to[:]), *(*[16]byte)(to[16:]) = [16]byte(cell[:]), [16]byte(cell[16:])
				data = data[:at+end-start]
			} else {
				data = append(data, from.data[start:end]...)
			}
			data[len(data)-1] = ','
			bounds = append(bounds, uint32(len(data)))
		}
		data[len(data)-1] = '\n'
	}
	b.data, b.bounds, b.stamps, b.width = data, bounds, append(b.stamps, from.stamps...), len(positions)
}

// view makes b share the tuples [first, end) of another batch. Its data still start with the bytes of earlier tuples.
func (b *Batch) view(of *Batch, first, end int) {
	b.bounds, b.stamps, b.width = of.bounds[first*of.width:end*of.width+1], of.stamps[first:end], of.width
	b.data = of.data[:of.bounds[end*of.width]]
}

// PlainCSV returns the batch's own bytes as CSV, or false if a cell may need quotes or a row has only empty cells.
func (b *Batch) PlainCSV() ([]byte, bool) {
	if b.width == 0 || len(b.bounds) == 0 {
		return nil, b.width > 0
	}
	data := b.data[b.bounds[0]:]
	if bytes.Count(data, []byte{','}) != b.Len()*(b.width-1) || bytes.Count(data, []byte{'\n'}) != b.Len() {
		return nil, false
	}
	for _, special := range []byte("\" #\r\t") {
		if bytes.IndexByte(data, special) >= 0 {
			return nil, false
		}
	}
	for i := 0; i < len(b.bounds)-1; i += b.width {
		if int(b.bounds[i+b.width]-b.bounds[i]) == b.width {
			return nil, false
		}
	}
	return data, true
}
