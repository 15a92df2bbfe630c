package pipe

import "encoding/binary"

// findCommasPortably classifies 64 bytes, with a bit for each. Odd bytes are those below "(" or outside ASCII.
func findCommasPortably(block *[64]byte) (commas, odd, digits uint64) {
	const each, high = 0x0101010101010101, 0x8080808080808080
	const gather = 0x0002040810204081 // takes the high bit of each byte to the top byte
	for at := 0; at < len(block); at += 8 {
		word := binary.LittleEndian.Uint64(block[at:])
		from := func(least uint64) uint64 { return ((word | high) - least*each) &^ word & high }
		commas |= (from(',') &^ from(','+1)) * gather >> 56 << at
		odd |= (from('(') ^ high) * gather >> 56 << at
		digits |= (from('0') &^ from('9'+1)) * gather >> 56 << at
	}
	return commas, odd, digits
}
