package parquet

import (
	"bytes"
	"reflect"
	"strconv"
	"time"

	"github.com/parquet-go/parquet-go"

	"orbpipe/formats/internal/normal"
	"orbpipe/pipe"
)

// types is a set of the types that hold every cell of a column without loss. Text always does.
type types uint8

const (
	asInteger types = 1 << iota
	asDouble
	asMicroseconds
	asNanoseconds
	asBoolean
	asText types = 0
)

// column finds the type of one column from its cells.
type column struct {
	name   string
	fits   types
	filled bool
}

func newColumn(name string) column {
	c := column{name: name, fits: asInteger | asDouble | asMicroseconds | asNanoseconds | asBoolean}
	if normal.IsMeasure(name) {
		c.fits &^= asInteger // so that every file of a series has the same types
	} else if normal.IsLabel(name) || pipe.IsIdentifier(name) {
		c.fits &^= asDouble
	}
	return c
}

func (c *column) see(cell []byte) {
	if len(cell) > 0 && c.fits != asText {
		c.fits, c.filled = c.fits&typesOf(cell), true
	}
}

func typesOf(cell []byte) types {
	if value, ok := pipe.ParseNumber(cell); ok {
		return typesOfNumber(cell, value)
	}
	if text := string(cell); text == "true" || text == "false" {
		return asBoolean
	}
	t, err := pipe.ISO.Parse(cell)
	switch {
	case err != nil || pipe.FromUTC(t.UTC()) != t: // Parquet's timestamps have no leap seconds
		return asText
	case t.Sub(0)%time.Microsecond == 0:
		return asMicroseconds | asNanoseconds
	default:
		return asNanoseconds
	}
}

func typesOfNumber(cell []byte, value float64) (fits types) {
	digits := bytes.TrimPrefix(cell, []byte("-"))
	switch {
	case len(digits) > 1 && digits[0] == '0' && digits[1]-'0' <= 9: // 00010 is an identifier
		return asText
	case bytes.ContainsAny(digits, ".eE+"):
		return asDouble
	case -1<<53 < value && value < 1<<53:
		return asInteger | asDouble
	}
	if _, err := strconv.ParseInt(string(cell), 10, 64); err == nil {
		fits = asInteger
	}
	if bytes.Equal(pipe.AppendNumber(nil, value), cell) {
		fits |= asDouble
	}
	return fits
}

type toValue func(cell []byte) parquet.Value

// settle gives the column's type, and the function that makes a value of a cell.
func (c *column) settle() (parquet.Node, toValue) {
	fits := c.fits
	if !c.filled && !normal.IsMeasure(c.name) {
		fits = asText
	}
	// The cells cannot fail to parse, since their type was chosen from them.
	switch {
	case fits&asInteger != 0:
		return parquet.Int(64), func(cell []byte) parquet.Value {
			n, _ := strconv.ParseInt(string(cell), 10, 64)
			return parquet.Int64Value(n)
		}
	case fits&asDouble != 0:
		return parquet.Leaf(parquet.DoubleType), func(cell []byte) parquet.Value {
			value, _ := pipe.ParseNumber(cell)
			return parquet.DoubleValue(value)
		}
	case fits&asMicroseconds != 0:
		return parquet.Timestamp(parquet.Microsecond), timestampValue(time.Time.UnixMicro)
	case fits&asNanoseconds != 0:
		return parquet.Timestamp(parquet.Nanosecond), timestampValue(time.Time.UnixNano)
	case fits&asBoolean != 0:
		return parquet.Leaf(parquet.BooleanType), func(cell []byte) parquet.Value {
			return parquet.BooleanValue(cell[0] == 't')
		}
	default:
		return parquet.String(), func(cell []byte) parquet.Value {
			return parquet.ByteArrayValue(bytes.ToValidUTF8(cell, []byte("\ufffd")))
		}
	}
}

func timestampValue(count func(time.Time) int64) toValue {
	return func(cell []byte) parquet.Value {
		t, _ := pipe.ISO.Parse(cell)
		return parquet.Int64Value(count(t.UTC()))
	}
}

// ordered is a group whose fields keep their order, which parquet.Group would sort by name.
type ordered struct {
	parquet.Group
	fields []parquet.Field
}

func (o ordered) Fields() []parquet.Field { return o.fields }

type field struct {
	parquet.Node
	name string
}

func (f field) Name() string { return f.name }

// Value serves only to write Go structs, which is never done.
func (field) Value(reflect.Value) reflect.Value { return reflect.Value{} }
