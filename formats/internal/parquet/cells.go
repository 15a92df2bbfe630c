package parquet

import (
	"encoding/hex"
	"math"
	"math/big"
	"slices"
	"strconv"
	"time"
	"unicode/utf8"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"

	"orbpipe/pipe"
)

// appender writes a value that is not null as a cell.
type appender func(dst []byte, value parquet.Value) []byte

// appenderOf gives nil for a type that cannot be read.
func appenderOf(t parquet.Type) appender {
	var logical format.LogicalTypeValue
	if l := t.LogicalType(); l != nil {
		logical = l.Value
	}
	switch l := logical.(type) {
	case *format.TimestampType:
		perSecond := int64(time.Second / l.Unit.Value.Duration())
		return func(dst []byte, v parquet.Value) []byte {
			return appendTime(dst, time.Unix(v.Int64()/perSecond, v.Int64()%perSecond*(1e9/perSecond)))
		}
	case *format.DateType:
		return func(dst []byte, v parquet.Value) []byte {
			return time.Unix(0, 0).UTC().AddDate(0, 0, int(v.Int32())).AppendFormat(dst, time.DateOnly)
		}
	case *format.TimeType:
		return func(dst []byte, v parquet.Value) []byte {
			return time.Unix(0, integer(v)*int64(l.Unit.Value.Duration())).UTC().AppendFormat(dst, "15:04:05.999999999")
		}
	case *format.DecimalType:
		const mostScale = 100
		if l.Scale < 0 || l.Scale > mostScale {
			return nil
		}
		return func(dst []byte, v parquet.Value) []byte { return appendDecimal(dst, v, int(l.Scale)) }
	case *format.IntType:
		if !l.IsSigned {
			return appendUnsigned
		}
	case *format.UUIDType:
		return func(dst []byte, v parquet.Value) []byte { return hex.AppendEncode(dst, v.ByteArray()) }
	case *format.Float16Type:
		return nil
	}
	return appendPlain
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
		const unixEpochDay, secondsPerDay = 2440588, 86400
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
