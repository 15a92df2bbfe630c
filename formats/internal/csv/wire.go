package csv

import (
	"bytes"
	"io"
	"slices"

	"orbpipe/formats/internal/codec"
	"orbpipe/pipe"
)

// wire holds back its header until it has seen the first row, or must be flushed.
type wire struct {
	writer
	read  func(text []byte) (codec.Reader, error)
	begun bool
}

// NewWire writes CSV for another command to read, which must get just what the next stage of a chain
// would. Where that command's reader, given here as read, would change or refuse the header or the
// first row, the first name is put in quotes that it does not need. On a pipe that means "verbatim".
func NewWire(w io.Writer, schema pipe.Schema, read func(text []byte) (codec.Reader, error)) codec.Writer {
	return &wire{writer: writer{style: commas, w: w, records: codec.NewRecords(schema)}, read: read}
}

func (w *wire) Write(batch *pipe.Batch) error {
	if !w.begun && batch.Len() > 0 {
		var first pipe.Batch
		first.AppendRows(batch, 0, 1)
		if err := w.begin(&first); err != nil {
			return err
		}
	}
	return w.writer.Write(batch)
}

func (w *wire) Flush() error {
	if w.begun {
		return nil
	}
	return w.begin(new(pipe.Batch))
}

func (w *wire) Close() error { return w.Flush() }

func (w *wire) begin(first *pipe.Batch) error {
	w.begun = true
	names := w.records.Names()
	header := commas.appendRecord(nil, rowOf(names))
	if len(names) > 0 && !w.survives(header, first) {
		header = append(appendVerbatimHeader(nil, names), '\n')
	}
	_, err := w.w.Write(header)
	return err
}

// survives tells whether a reader would give back the header and the first row unchanged.
func (w *wire) survives(header []byte, first *pipe.Batch) bool {
	var row []byte
	if first.Len() > 0 {
		row = commas.appendRecord(nil, w.records.Of(first).Row(0))
	}
	reader, err := w.read(slices.Concat(header, row))
	if err != nil {
		return false
	}
	records := codec.NewRecords(reader.Schema())
	var again pipe.Batch
	_, _ = reader.Read(&again) // a fault leaves it empty
	return slices.Equal(records.Names(), w.records.Names()) && again.Len() == first.Len() &&
		(again.Len() == 0 || bytes.Equal(commas.appendRecord(nil, records.Of(&again).Row(0)), row))
}

func appendVerbatimHeader(dst []byte, names []string) []byte {
	dst = appendInQuotes(dst, []byte(names[0]))
	if len(names) > 1 {
		dst = rowOf(names[1:]).AppendCSV(append(dst, ','))
	}
	return dst
}
