package pipe

import (
	"math/bits"
	"slices"
)

// block is how many bytes findCommas takes.
const block = 64

// AppendLine splits a line that has no quotes at its commas, adds the cells and returns their number. The line is plain
// if it has no byte outside ASCII or below "(", such as a quote, a space or "#".
func (b *Batch) AppendLine(line []byte) (cells int, plain bool) {
	b.begin()
	start, end := len(b.data), len(b.data)+len(line)
	data := append(append(slices.Grow(b.data, len(line)+block), line...), ',')
	bounds := b.bounds
	var odd uint64
	for at := start; at <= end; at += block {
		from := data[at:]
		if at-start+block <= len(line) {
			from = line[at-start:] // reading the bytes that were just written would stall the processor
		}
		commas, others, _ := findCommas((*[block]byte)(from[:block]))
		if beyond := at + block - 1 - end; beyond > 0 {
			commas, others = commas<<(beyond&63)>>(beyond&63), others<<(beyond&63)
		}
		bounds, odd = appendBounds(bounds, at, commas), odd|others
	}
	cells = len(bounds) - len(b.bounds)
	b.data, b.bounds = data, bounds
	return cells, odd == 0
}

// AppendLines adds a tuple for each line of text, or returns false and adds none. Each line must be plain, have width
// cells and end in a newline. The first is at place. Check returns a line's time or refuses the line; its numeric
// argument says that every cell is null or ends in a digit.
func (b *Batch) AppendLines(text []byte, width int, place Place, check func(row Row, numeric bool) (Time, bool)) bool {
	b.begin()
	start, first := len(b.data), len(b.bounds)-1
	if len(text) == 0 || text[len(text)-1] != '\n' || first != len(b.stamps)*width {
		return false
	}
	data := append(slices.Grow(b.data, len(text)+block), text...)
	bounds, lines, numeric := appendEnds(b.bounds, data, start)
	if len(bounds)-1-first != lines*width {
		return false
	}
	stamps := slices.Grow(b.stamps, lines)[:len(b.stamps)+lines]
	for i := range lines {
		own := bounds[first+i*width:][:width+1]
		// The odd bytes were counted as lines. If every line ends in a newline, there is no other odd byte.
		if data[own[width]-1] != '\n' {
			return false
		}
		t, ok := check(newRow(data, own), numeric)
		if !ok {
			return false
		}
		s := &stamps[len(b.stamps)+i]
		s.Time, s.Retract, s.Place.File, s.Place.Line, s.Place.Sender = t, false, place.File, place.Line+i, place.Sender
	}
	b.data, b.bounds, b.stamps, b.width = data, bounds, stamps, width
	return true
}

// appendEnds adds a bound after each comma and odd byte of data[start:]. It counts the odd bytes, and reports whether
// every cell is empty or ends in a digit. Data must have a block of spare capacity.
func appendEnds(bounds []uint32, data []byte, start int) (_ []uint32, oddCount int, numeric bool) {
	var nonNumeric, carry uint64
	for at := start; at < len(data); at += block {
		commas, odd, digits := findCommas((*[block]byte)(data[at : at+block]))
		if left := len(data) - at; left < block {
			commas, odd = commas&(1<<left-1), odd&(1<<left-1)
		}
		ends := commas | odd
		text := ^(ends | digits)
		nonNumeric, carry = nonNumeric|ends&(text<<1|carry), text>>63
		bounds, oddCount = appendBounds(bounds, at, ends), oddCount+bits.OnesCount64(odd)
	}
	return bounds, oddCount, nonNumeric == 0
}

// appendBounds adds, for each set bit of ends, the position after that byte of the block at data[at:].
func appendBounds(bounds []uint32, at int, ends uint64) []uint32 {
	had, count, after := len(bounds), bits.OnesCount64(ends), uint32(at+1)
	bounds = slices.Grow(bounds, block)
	added := (*[block]uint32)(bounds[had : had+block])
	// Writing surplus bounds costs less than a branch on the count, which would often be mispredicted.
	for n := 0; n < 12 || n < count; n += 4 {
		four := added[n&60:][:4]
		second := ends & (ends - 1)
		third := second & (second - 1)
		fourth := third & (third - 1)
		four[0], four[1] = after+lowest(ends), after+lowest(second)
		four[2], four[3] = after+lowest(third), after+lowest(fourth)
		ends = fourth & (fourth - 1)
	}
	return bounds[:had+count]
}

// lowest returns the place of the lowest bit that is set, or 63.
func lowest(word uint64) uint32 { return uint32(bits.TrailingZeros64(word | 1<<63)) }
