// Package ticks writes the output of Stanford STREAM's Generic Client: [tick]:+:a, b
package ticks

import (
	"bytes"
	"io"
	"strconv"

	"orbpipe/formats/internal/codec"
	"orbpipe/pipe"
)

// Format has no header, and so cannot be read.
var Format = codec.Format{Name: "stream", SavedAs: ".txt", NewWriter: newWriter, NewAppender: newWriter}

type writer struct {
	to     io.Writer
	schema pipe.Schema
	lines  []byte
}

func newWriter(to io.Writer, schema pipe.Schema, _ codec.WriteOptions) (codec.Writer, error) {
	return &writer{to: to, schema: schema}, nil
}

func (w *writer) Write(batch *pipe.Batch) error {
	lines := w.lines[:0]
	for i := range batch.Len() {
		row, stamp := batch.Row(i), batch.Stamp(i)
		sign := "]:+:"
		if stamp.Retract {
			sign = "]:-:"
		}
		lines = append(lines, '[')
		if stamp.Time == pipe.NoTime {
			lines = append(lines, '0')
		}
		lines = append(w.schema.Clock.Exact().Append(lines, stamp.Time), sign...)
		for j, column := range w.schema.Columns {
			if j > 0 {
				lines = append(lines, ", "...)
			}
			lines = appendCell(lines, row.Cell(j), column.Type)
		}
		lines = append(lines, '\n')
	}
	w.lines = lines
	_, err := w.to.Write(lines)
	return err
}

// appendCell writes a float as C's %.6g does. The format has no quoting, so awkward text is quoted as in Go.
func appendCell(dst, cell []byte, declared pipe.Type) []byte {
	if declared == pipe.Float {
		if value, ok := pipe.ParseNumber(cell); ok {
			return strconv.AppendFloat(dst, value, 'g', 6, 64)
		}
	}
	if bytes.ContainsAny(cell, ",\r\n") {
		return strconv.AppendQuote(dst, string(cell))
	}
	return append(dst, cell...)
}

func (*writer) Flush() error { return nil }
func (*writer) Close() error { return nil }
