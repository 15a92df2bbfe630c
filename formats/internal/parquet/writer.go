package parquet

import (
	"bufio"
	"encoding/binary"
	"errors"
	"io"
	"slices"

	"github.com/parquet-go/parquet-go"

	"orbpipe/formats/internal/codec"
	"orbpipe/formats/internal/spool"
	"orbpipe/pipe"
)

const (
	rowsPerGroup  = 128 << 10
	bytesPerGroup = 64 << 20 // of cells; the library holds a whole row group
	bytesPerCall  = 1 << 20
	mostInMemory  = 32 << 20 // bytes of a file that wait in memory; the rest go to a temporary file
)

// writer holds all cells until Close, since only the last can settle a column's type.
type writer struct {
	w       io.Writer
	records *codec.Records
	columns []column
	held    spool.Buffer // each cell after its length
	count   int
	taken   int // bytes of cells taken back for the next call
	buffer  []byte
}

func newWriter(w io.Writer, schema pipe.Schema, _ codec.WriteOptions) (codec.Writer, error) {
	out := &writer{w: w, records: codec.NewRecords(schema), held: spool.Buffer{Memory: mostInMemory}}
	for _, name := range out.records.Names() {
		out.columns = append(out.columns, newColumn(name))
	}
	if len(out.columns) == 0 {
		return nil, errors.New("a Parquet file needs at least one column")
	}
	return out, nil
}

func (w *writer) Write(batch *pipe.Batch) error {
	records, held := w.records.Of(batch), w.buffer[:0]
	for i := range records.Len() {
		row := records.Row(i)
		for at := range w.columns {
			cell := row.Cell(at)
			w.columns[at].see(cell)
			held = append(binary.AppendUvarint(held, uint64(len(cell))), cell...)
		}
	}
	w.buffer, w.count = held, w.count+records.Len()
	_, err := w.held.Write(held)
	return err
}

func (*writer) Flush() error { return nil }

func (w *writer) Close() (err error) {
	defer w.held.Reset()
	root := ordered{Group: parquet.Group{}}
	values := make([]toValue, len(w.columns))
	for i, c := range w.columns {
		var node parquet.Node
		node, values[i] = c.settle()
		root.Group[c.name] = parquet.Optional(node)
		root.fields = append(root.fields, field{parquet.Optional(node), c.name})
	}
	file := parquet.NewWriter(w.w, parquet.NewSchema("orbpipe", root),
		parquet.Compression(&parquet.Zstd), parquet.MaxRowsPerRowGroup(rowsPerGroup))
	held, rows := bufio.NewReaderSize(w.held.Section(0, w.held.Len()), 64<<10), make([]parquet.Row, 64)
	inGroup := 0
	for left := w.count; left > 0; {
		n := 0
		for w.taken = 0; n < min(left, len(rows)) && w.taken < bytesPerCall; n++ {
			if rows[n], err = w.appendHeldRow(rows[n][:0], held, values); err != nil {
				return err
			}
		}
		if _, err := file.WriteRows(rows[:n]); err != nil {
			return err
		}
		if left, inGroup = left-n, inGroup+w.taken; inGroup >= bytesPerGroup {
			if err := file.Flush(); err != nil {
				return err
			}
			inGroup = 0
		}
	}
	return file.Close()
}

func (w *writer) appendHeldRow(row parquet.Row, held *bufio.Reader, values []toValue) (parquet.Row, error) {
	for i, value := range values {
		size, err := binary.ReadUvarint(held)
		if err != nil {
			return row, err
		}
		if size == 0 {
			row = append(row, parquet.NullValue().Level(0, 0, i))
			continue
		}
		w.buffer, w.taken = slices.Grow(w.buffer[:0], int(size))[:size], w.taken+int(size)
		if _, err := io.ReadFull(held, w.buffer); err != nil {
			return row, err
		}
		row = append(row, value(w.buffer).Level(0, 1, i))
	}
	return row, nil
}
