package expr

import (
	"bytes"
	"encoding/binary"
	"math"

	"orbpipe/pipe"
)

// Order is one key by which rows are sorted. Nulls come last in either direction, unless NullsFirst is set.
type Order struct {
	Value                  *Node
	Descending, NullsFirst bool
}

// Order reads: expression ["asc" | "desc"] ["nulls" ("first" | "last")].
func (p *Parser) Order() Order {
	order := Order{Value: p.Expression()}
	if !p.Accept("asc") {
		order.Descending = p.Accept("desc")
	}
	if !p.Accept("nulls", "last") {
		order.NullsFirst = p.Accept("nulls", "first")
	}
	return order
}

// String gives the key as it is written.
func (o Order) String() string {
	text := o.Value.String()
	if o.Descending {
		text += " desc"
	}
	if o.NullsFirst {
		text += " nulls first"
	}
	return text
}

// SortKey gives a key whose bytes compare as the rows are to be ordered, and are the same for rows that tie. Values go
// as < puts them. Where cells are of several classes, numbers come before times, and those before text.
func (c *Compiler) SortKey(orders []Order) Key {
	parts := make([]Key, len(orders))
	for i, order := range orders {
		parts[i] = directed(order, c.ascending(c.Compile(order.Value)))
	}
	return func(key []byte, t *Tuple) []byte {
		for _, part := range parts {
			key = part(key, t)
		}
		return key
	}
}

// AscendingBeside gives the key of e for the test e < other, where other may be of another compiler. It adds nothing
// for null.
func (c *Compiler) AscendingBeside(e, other *Expr) Key {
	switch domain := domainOf(e, other); {
	case domain == asTimes:
		return c.ascending(temporal(pipe.ISO, c.Time(e)))
	case domain == asNumbers || e.Clock == pipe.Seconds || other.Clock == pipe.Seconds:
		return c.ascending(numeric(c.numberBeside(e, other)))
	case domain == asText:
		return c.ascending(textual(e.Text()))
	}
	// Cells may spell times in several ways, and beside an MJD, a number is one too.
	text, days := e.Text(), e.timeClock() == pipe.MJD || other.timeClock() == pipe.MJD
	asCell := c.ascending(&Expr{Kind: CellKind, text: text})
	return func(key []byte, t *Tuple) []byte {
		instant, isTime := cellDate(text(t))
		if days && !isTime {
			mjd, err := pipe.MJD.Parse(text(t))
			instant, isTime = mjd, err == nil
		}
		if isTime {
			return appendOrderedTime(key, instant)
		}
		return asCell(key, t)
	}
}

// directed places nulls, and inverts the bytes of a descending key.
func directed(order Order, ascending Key) Key {
	null := byte(math.MaxUint8)
	if order.NullsFirst {
		null = 0
	}
	return func(key []byte, t *Tuple) []byte {
		start := len(key)
		key = ascending(key, t)
		if len(key) == start {
			return append(key, null)
		}
		for i := start; order.Descending && i < len(key); i++ {
			key[i] = ^key[i]
		}
		return key
	}
}

// ascending gives a key that adds nothing for null. No key is the start of another, and none starts with 0 or 255.
func (c *Compiler) ascending(e *Expr) Key {
	switch {
	case e.Kind == NumberKind && e.text == nil || e.Kind == BooleanKind:
		value := c.Number(e)
		return func(key []byte, t *Tuple) []byte { return appendOrderedNumber(key, value(t)) }
	case e.IsTime():
		value := c.Time(e)
		return func(key []byte, t *Tuple) []byte { return appendOrderedTime(key, value(t)) }
	}
	text := e.Text()
	return func(key []byte, t *Tuple) []byte {
		cell := t.keyPart(key, text(t))
		if len(cell) == 0 {
			return key
		}
		v := Value{Class: TextClass}
		if e.Kind != TextKind {
			v.Read(cell)
		}
		switch v.Class {
		case NumberClass:
			key = appendOrderedDigits(appendOrderedNumber(key, v.Number), &v)
		case TimeClass:
			nanoseconds, _ := v.Number.Int()
			key = appendOrderedTime(key, pipe.Time(nanoseconds))
		}
		if v.Class == TextClass || e.identifier {
			key = appendOrderedText(key, cell)
		}
		return key
	}
}

const signBit = 1 << 63

func appendOrderedNumber(key []byte, n Number) []byte {
	if n.IsNull() {
		return key
	}
	bits := math.Float64bits(math.Abs(n.Float)) | signBit
	if n.Float < 0 {
		bits = ^bits
	}
	key = binary.BigEndian.AppendUint64(append(key, 1+byte(NumberClass)), bits)
	if math.Abs(n.Float) >= exactBelow {
		key = binary.BigEndian.AppendUint16(key, uint16(n.Rest+1<<15)) // the rest is at most 512
	}
	return key
}

// appendOrderedDigits tells apart the integers beyond 64 bits that round to one float.
func appendOrderedDigits(key []byte, v *Value) []byte {
	if math.Abs(v.Number.Float) < longFrom {
		return key
	}
	start, digits := len(key), v.longDigits()
	key = append(binary.BigEndian.AppendUint16(key, uint16(len(digits))), digits...) // a float has at most 309
	for i := start; v.Number.Float < 0 && i < len(key); i++ {
		key[i] = ^key[i]
	}
	return key
}

func appendOrderedTime(key []byte, t pipe.Time) []byte {
	if t == pipe.NoTime {
		return key
	}
	return binary.BigEndian.AppendUint64(append(key, 1+byte(TimeClass)), uint64(t)^signBit)
}

// appendOrderedText ends a text with two zero bytes, and so follows each zero within it by a one.
func appendOrderedText(key, text []byte) []byte {
	key = append(key, 1+byte(TextClass))
	for {
		before, after, found := bytes.Cut(text, []byte{0})
		key = append(key, before...)
		if !found {
			return append(key, 0, 0)
		}
		key, text = append(key, 0, 1), after
	}
}
