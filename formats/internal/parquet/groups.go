package parquet

import (
	"bytes"
	"encoding/binary"
	"io"
	"slices"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"
)

// DuckDB writes the deltas of 32-bit integers with up to 33 bits, which the library turns into wrong numbers without
// an error. The encoding is the same for 64 bits, so such a column is read as that, and its values are cut back to 32.

// rowsOf opens one row group of a file.
func rowsOf(file *parquet.File, index int) (parquet.Rows, error) {
	footer := *file.Metadata()
	group := footer.RowGroups[index]
	if !slices.ContainsFunc(group.Columns, hasShortDeltas) {
		return file.RowGroups()[index].Rows(), nil
	}
	footer.Schema, group.Columns = slices.Clone(footer.Schema), slices.Clone(group.Columns)
	chunks := group.Columns
	for i := range footer.Schema {
		element := &footer.Schema[i]
		if element.NumChildren.V > 0 {
			continue
		}
		if hasShortDeltas(chunks[0]) {
			*element = format.SchemaElement{Name: element.Name, Type: element.Type, RepetitionType: element.RepetitionType}
			element.Type.V, chunks[0].MetaData.Type = format.Int64, format.Int64
		}
		chunks = chunks[1:]
	}
	group.Ordinal = 0
	footer.RowGroups, footer.NumRows, footer.KeyValueMetadata = []format.RowGroup{group}, group.NumRows, nil
	tail, err := thrift.Marshal(new(thrift.CompactProtocol), &footer)
	if err != nil {
		return nil, err
	}
	tail = append(binary.LittleEndian.AppendUint32(tail, uint32(len(tail))), "PAR1"...)
	if file, err = openFile(extended{file, tail}, file.Size()+int64(len(tail))); err != nil {
		return nil, err
	}
	return file.RowGroups()[0].Rows(), nil
}

// hasShortDeltas tells whether all the values of a chunk are deltas of 32-bit integers. RLE is for its levels.
func hasShortDeltas(chunk format.ColumnChunk) bool {
	return chunk.MetaData.Type == format.Int32 && slices.Contains(chunk.MetaData.Encoding, format.DeltaBinaryPacked) &&
		!slices.ContainsFunc(chunk.MetaData.Encoding, func(e format.Encoding) bool {
			return e != format.DeltaBinaryPacked && e != format.RLE
		})
}

// narrowed gives an appender of 32-bit integers that also takes them in 64 bits.
func narrowed(add appender) appender {
	return func(dst []byte, v parquet.Value) []byte { return add(dst, parquet.Int32Value(int32(v.Int64()))) }
}

// extended is a file with another footer after its own.
type extended struct {
	file *parquet.File
	tail []byte
}

func (e extended) ReadAt(p []byte, offset int64) (n int, err error) {
	if offset < e.file.Size() {
		if n, err = e.file.ReadAt(p[:min(int64(len(p)), e.file.Size()-offset)], offset); err != nil || n == len(p) {
			return n, err
		}
	}
	more, err := bytes.NewReader(e.tail).ReadAt(p[n:], offset+int64(n)-e.file.Size())
	return n + more, err
}

func openFile(content io.ReaderAt, size int64) (*parquet.File, error) {
	return parquet.OpenFile(content, size, parquet.SkipPageIndex(true), parquet.SkipBloomFilters(true))
}
