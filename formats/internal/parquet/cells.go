package parquet

import (
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"math"
	"math/big"
	"slices"
	"strconv"
	"time"
	"unicode/utf8"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/format"

	"orbpipe/pipe"
)

const secondsPerDay = 86400

// appender writes a value that is not null as a cell.
type appender func(dst []byte, value parquet.Value) []byte

// appenderOf gives nil for a type that cannot be read. With local, timestamps that are not in UTC get no Z, so that a
// zone can be applied to them.
func appenderOf(element *format.SchemaElement, t parquet.Type, local bool) (add appender, isText bool) {
	logical := element.LogicalType.Value
	if l := t.LogicalType(); logical == nil && l != nil {
		logical = l.Value // from the converted type of an older writer
	}
	switch l := logical.(type) {
	case *format.TimestampType:
		return timestampAppender(l.Unit.Value.Duration(), local && !l.IsAdjustedToUTC), true
	case *format.DateType:
		return appendDate, true
	case *format.TimeType:
		return func(dst []byte, v parquet.Value) []byte {
			return appendTimeOfDay(dst, time.Duration(integer(v))*l.Unit.Value.Duration())
		}, true
	case *format.DecimalType:
		const mostScale = 100
		if l.Scale < 0 || l.Scale > mostScale {
			return nil, false
		}
		return func(dst []byte, v parquet.Value) []byte { return appendDecimal(dst, v, int(l.Scale)) }, false
	case *format.IntType:
		if !l.IsSigned {
			return appendUnsigned, false
		}
	case *format.UUIDType:
		return appendUUID, true
	case *format.Float16Type:
		return appendHalf, false
	case *format.BsonType, *format.GeometryType, *format.GeographyType:
		return func(dst []byte, v parquet.Value) []byte { return hex.AppendEncode(dst, v.ByteArray()) }, true
	}
	if element.ConvertedType.Valid && element.ConvertedType.V == deprecated.Interval {
		return appendInterval, false
	}
	kind := parquet.Kind(element.Type.V)
	return appendPlain, kind == parquet.Int96 || kind == parquet.ByteArray || kind == parquet.FixedLenByteArray
}

func timestampAppender(unit time.Duration, local bool) appender {
	perSecond := int64(time.Second / unit)
	return func(dst []byte, v parquet.Value) []byte {
		count := v.Int64()
		if count == math.MaxInt64 || count == -math.MaxInt64 {
			return appendInfinity(dst, count)
		}
		dst = appendTime(dst, time.Unix(count/perSecond, count%perSecond*int64(unit)))
		if local {
			return dst[:len(dst)-len("Z")]
		}
		return dst
	}
}

func appendDate(dst []byte, v parquet.Value) []byte {
	days := int64(v.Int32())
	if days == math.MaxInt32 || days == -math.MaxInt32 {
		return appendInfinity(dst, days)
	}
	return time.Unix(days*secondsPerDay, 0).UTC().AppendFormat(dst, time.DateOnly)
}

// appendInfinity writes the date or timestamp that DuckDB stores as the largest number.
func appendInfinity(dst []byte, sign int64) []byte {
	if sign < 0 {
		dst = append(dst, '-')
	}
	return append(dst, "infinity"...)
}

func appendTimeOfDay(dst []byte, since time.Duration) []byte {
	if since == 24*time.Hour {
		return append(dst, "24:00:00"...)
	}
	return time.Unix(0, int64(since)).UTC().AppendFormat(dst, "15:04:05.999999999")
}

// appendInterval writes seconds, as any duration is. Months have no fixed length, so they need ISO 8601's form.
func appendInterval(dst []byte, v parquet.Value) []byte {
	field := func(i int) int64 { return int64(binary.LittleEndian.Uint32(v.ByteArray()[4*i:])) }
	months, days, milliseconds := field(0), field(1), field(2)
	if months == 0 {
		return pipe.AppendNumber(dst, float64(days*secondsPerDay*1000+milliseconds)/1000)
	}
	return append(pipe.AppendNumber(fmt.Appendf(dst, "P%dM%dDT", months, days), float64(milliseconds)/1000), 'S')
}

func appendUUID(dst []byte, v parquet.Value) []byte {
	b := v.ByteArray()
	return fmt.Appendf(dst, "%x-%x-%x-%x-%x", b[:4], b[4:6], b[6:8], b[8:10], b[10:])
}

// appendHalf writes the exact value of an IEEE 754 binary16. Its shortest decimal could be off by 0.05%.
func appendHalf(dst []byte, v parquet.Value) []byte {
	bits := binary.LittleEndian.Uint16(v.ByteArray())
	exponent, fraction := int(bits>>10&0x1f), float64(bits&0x3ff)
	value := math.Ldexp(1024+fraction, exponent-25)
	switch {
	case exponent == 0:
		value = math.Ldexp(fraction, -24)
	case exponent == 0x1f && fraction == 0:
		value = math.Inf(1)
	case exponent == 0x1f:
		value = math.NaN()
	}
	return appendReal(dst, value*float64(1-2*int(bits>>15)))
}

func integer(v parquet.Value) int64 {
	if v.Kind() == parquet.Int32 {
		return int64(v.Int32())
	}
	return v.Int64()
}

func appendUnsigned(dst []byte, v parquet.Value) []byte {
	if v.Kind() == parquet.Int32 {
		return strconv.AppendUint(dst, uint64(v.Uint32()), 10)
	}
	return strconv.AppendUint(dst, v.Uint64(), 10)
}

func appendTime(dst []byte, t time.Time) []byte {
	if _, err := pipe.Date(t.UTC().Year(), 1, 1, 0, 0, 0, 0); err != nil {
		return t.UTC().AppendFormat(dst, time.RFC3339Nano)
	}
	return pipe.ISO.Append(dst, pipe.FromUTC(t))
}

func appendDecimal(dst []byte, v parquet.Value, scale int) []byte {
	unscaled := new(big.Int)
	if kind := v.Kind(); kind == parquet.Int32 || kind == parquet.Int64 {
		unscaled.SetInt64(integer(v))
	} else if bytes := v.ByteArray(); len(bytes) > 0 {
		// Two's complement, with the highest byte first.
		unscaled.SetBytes(bytes)
		if bytes[0] >= 0x80 {
			unscaled.Sub(unscaled, new(big.Int).Lsh(big.NewInt(1), 8*uint(len(bytes))))
		}
	}
	power := new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(scale)), nil)
	return append(dst, new(big.Rat).SetFrac(unscaled, power).FloatString(scale)...)
}

func appendPlain(dst []byte, v parquet.Value) []byte {
	switch v.Kind() {
	case parquet.Boolean:
		return strconv.AppendBool(dst, v.Boolean())
	case parquet.Int32, parquet.Int64:
		return strconv.AppendInt(dst, integer(v), 10)
	case parquet.Int96: // the timestamp of Spark and Impala: nanoseconds of a Julian day
		const unixEpochDay = 2440588
		words := v.Int96()
		return appendTime(dst, time.Unix((int64(words[2])-unixEpochDay)*secondsPerDay, int64(words[1])<<32|int64(words[0])))
	case parquet.Float:
		// The shortest decimal of the single, not of the double that it widens to.
		shortest, _ := strconv.ParseFloat(strconv.FormatFloat(float64(v.Float()), 'g', -1, 32), 64)
		return appendReal(dst, shortest)
	case parquet.Double:
		return appendReal(dst, v.Double())
	default:
		if !utf8.Valid(v.ByteArray()) || v.Kind() == parquet.FixedLenByteArray && slices.Contains(v.ByteArray(), 0) {
			return hex.AppendEncode(dst, v.ByteArray())
		}
		return append(dst, v.ByteArray()...)
	}
}

// appendReal writes NaN as null, but does not hide an infinity.
func appendReal(dst []byte, value float64) []byte {
	if math.IsInf(value, 0) {
		return strconv.AppendFloat(dst, value, 'g', -1, 64)
	}
	return pipe.AppendNumber(dst, value)
}
