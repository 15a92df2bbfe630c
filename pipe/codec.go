package pipe

import (
	"encoding/binary"
	"errors"
	"math"
)

// ErrDamaged says that saved bytes are not what a Codec wrote.
var ErrDamaged = errors.New("the saved state is damaged")

// Codec either encodes or decodes, so that one function describes a stored format in both directions. Each method
// takes pointers: it reads through them when encoding, and writes through them when decoding.
//
// Decoding damaged bytes never panics here. It gives zeros from the first fault on, and Decode reports the fault.
type Codec struct {
	decoding bool
	err      error
	data     []byte
	// A stamp is stored as its difference from the one before.
	last Stamp
	row  Batch
}

// Encode appends to dst what describe encodes.
func Encode(dst []byte, describe func(*Codec)) []byte {
	c := Codec{data: dst}
	describe(&c)
	return c.data
}

// Decode runs describe on the bytes that it encoded. It must use all of them.
func Decode(data []byte, describe func(*Codec)) error {
	c := Codec{decoding: true, data: data}
	describe(&c)
	c.Check(len(c.data) == 0)
	return c.err
}

// Decoding tells which way the codec runs.
func (c *Codec) Decoding() bool { return c.decoding }

// Check makes Decode fail unless a condition holds. It reports whether all is well so far.
func (c *Codec) Check(condition bool) bool {
	if !condition {
		c.Fail(ErrDamaged)
	}
	return c.err == nil
}

// Fail makes Decode fail with an error, unless that is nil. The first error stands.
func (c *Codec) Fail(err error) {
	if c.decoding && c.err == nil && err != nil {
		c.err, c.data = err, nil
	}
}

// take gives the next n bytes when decoding, or nil past the end.
func (c *Codec) take(n int) (taken []byte) {
	if c.Check(n >= 0 && n <= len(c.data)) {
		taken, c.data = c.data[:n], c.data[n:]
	}
	return taken
}

func (c *Codec) varint(x int64) int64 {
	if !c.decoding {
		c.data = binary.AppendVarint(c.data, x)
		return x
	}
	x, n := binary.Varint(c.data)
	if !c.Check(n > 0) {
		return 0
	}
	c.data = c.data[n:]
	return x
}

// CodeInt codes integers of any type, such as times and durations. Small ones take little room.
func CodeInt[T ~int | ~int32 | ~int64 | ~uint8 | ~uint32 | ~uint64](c *Codec, values ...*T) {
	for _, x := range values {
		if coded := c.varint(int64(*x)); c.decoding {
			*x = T(coded)
		}
	}
}

// Count codes the number of the items that follow, and returns it. Each item must take at least one byte.
func (c *Codec) Count(n int) int {
	n = int(c.varint(int64(n)))
	if !c.Check(n >= 0 && n <= len(c.data)) {
		return 0
	}
	return n
}

// CodeSlice codes a slice, with a function for each item.
func CodeSlice[T any](c *Codec, items *[]T, describe func(*T)) {
	if n := c.Count(len(*items)); c.decoding {
		*items = make([]T, n)
	}
	for i := range *items {
		describe(&(*items)[i])
	}
}

// Bool codes truth values.
func (c *Codec) Bool(values ...*bool) {
	for _, x := range values {
		var n int64
		if *x {
			n = 1
		}
		if n = c.varint(n); c.decoding {
			*x = n != 0
		}
	}
}

// Float codes numbers, bit for bit.
func (c *Codec) Float(values ...*float64) {
	for _, x := range values {
		if !c.decoding {
			c.data = binary.LittleEndian.AppendUint64(c.data, math.Float64bits(*x))
		} else if bits := c.take(8); bits != nil {
			*x = math.Float64frombits(binary.LittleEndian.Uint64(bits))
		}
	}
}

// Bytes codes a slice of bytes. Decoding copies them into the slice's own memory.
func (c *Codec) Bytes(x *[]byte) {
	if n := c.Count(len(*x)); c.decoding {
		*x = append((*x)[:0], c.take(n)...)
	} else {
		c.data = append(c.data, *x...)
	}
}

// String codes texts.
func (c *Codec) String(values ...*string) {
	for _, x := range values {
		if n := c.Count(len(*x)); c.decoding {
			*x = string(c.take(n))
		} else {
			c.data = append(c.data, *x...)
		}
	}
}

// Row codes a tuple's cells. A decoded row is valid until the next is decoded.
func (c *Codec) Row(row *Row) {
	if c.decoding {
		c.row.Reset()
		for range c.Count(0) {
			c.row.Append(c.take(c.Count(0)))
		}
		*row = c.row.Pending()
		return
	}
	for i := range c.Count(max(row.Len(), 0)) {
		cell := row.Cell(i)
		c.Bytes(&cell)
	}
}

// Stamp codes a tuple's time, sign and place.
func (c *Codec) Stamp(stamp *Stamp) {
	const retract, newInput = 1, 2
	last, flags := &c.last, int64(0)
	if stamp.Retract {
		flags |= retract
	}
	if stamp.Place.File != last.Place.File || stamp.Place.Sender != last.Place.Sender {
		flags |= newInput
	}
	if flags = c.varint(flags); flags&newInput != 0 {
		last.Place.File, last.Place.Sender = stamp.Place.File, stamp.Place.Sender
		c.String(&last.Place.File)
		CodeInt(c, &last.Place.Sender)
	}
	last.Retract = flags&retract != 0
	last.Time += Time(c.varint(int64(stamp.Time - last.Time)))
	last.Place.Line += int(c.varint(int64(stamp.Place.Line - last.Place.Line)))
	if c.decoding {
		*stamp = *last
	}
}

// Batch codes a batch's tuples. Decoding replaces those that it had.
func (c *Codec) Batch(batch *Batch) {
	if c.decoding {
		batch.Reset()
	}
	var row Row
	var stamp Stamp
	for i := range c.Count(batch.Len()) {
		if !c.decoding {
			row, stamp = batch.Row(i), batch.Stamp(i)
		}
		c.Row(&row)
		c.Stamp(&stamp)
		if c.decoding && c.Check(i == 0 || row.Len() == batch.width) {
			batch.AppendRow(row, stamp)
		}
	}
}

// Schema codes a schema.
func (c *Codec) Schema(schema *Schema) {
	CodeSlice(c, &schema.Columns, func(column *Column) {
		c.String(&column.Name)
		CodeInt(c, &column.Type)
	})
	c.String(&schema.Timestamp)
	CodeInt(c, &schema.Clock)
	c.Bool(&schema.Relation)
}

// Order codes how far a stream has come. The schema stays that of NewOrder.
func (c *Codec) Order(order *Order) { CodeInt(c, &order.last, &order.clock) }

// Mark codes a mark, but not the identity or the failure of its input.
func (c *Codec) Mark(mark *Mark) {
	CodeInt(c, &mark.Kind)
	CodeInt(c, &mark.Time)
	CodeInt(c, &mark.Sender)
	c.Bool(&mark.Quiet)
	if mark.Kind != EndMark {
		return
	}
	if c.decoding {
		mark.Input = new(Input)
	}
	c.String(&mark.Input.Name)
	CodeInt(c, &mark.Input.Sender)
	c.Bool(&mark.Input.Fragment, &mark.Input.Continues)
}
