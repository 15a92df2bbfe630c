package parquet

import (
	"bufio"
	"encoding/binary"
	"errors"
	"io"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"
)

// The library makes room for whatever length a file states, and running out of memory cannot be
// recovered from. So that one damaged file does not end a watcher, lengths are checked first.

const (
	mostPageBytes = 1 << 30
	mostDepth     = 32
)

var errLength = errors.New("it states a length that cannot be")

func open(content *io.SectionReader) (*parquet.File, error) {
	var tail [8]byte
	end := content.Size() - int64(len(tail))
	if _, err := content.ReadAt(tail[:], end); err != nil || string(tail[4:]) != "PAR1" {
		return nil, errors.New("it has no footer")
	}
	length := int64(binary.LittleEndian.Uint32(tail[:]))
	if length > end {
		return nil, errLength
	}
	if _, err := structLength(content, end-length, end); err != nil {
		return nil, err
	}
	file, err := parquet.OpenFile(content, content.Size(), parquet.SkipPageIndex(true), parquet.SkipBloomFilters(true))
	if err != nil {
		return nil, err
	}
	for _, group := range file.Metadata().RowGroups {
		for i := range group.Columns {
			if err := checkPages(content, &group.Columns[i].MetaData); err != nil {
				return nil, err
			}
		}
	}
	return file, nil
}

func checkPages(content *io.SectionReader, chunk *format.ColumnMetaData) error {
	at := chunk.DataPageOffset
	if chunk.DictionaryPageOffset != 0 {
		at = chunk.DictionaryPageOffset
	}
	if at < 0 || chunk.TotalCompressedSize < 0 || chunk.TotalCompressedSize > content.Size()-at {
		return errLength
	}
	for end := at + chunk.TotalCompressedSize; at < end; {
		length, err := structLength(content, at, end)
		if err != nil {
			return err
		}
		var page format.PageHeader
		header := bufio.NewReaderSize(io.NewSectionReader(content, at, length), 256)
		if err := thrift.NewDecoder(new(thrift.CompactProtocol).NewReader(header)).Decode(&page); err != nil {
			return err
		}
		within := func(n int32, most int64) bool { return n >= 0 && int64(n) <= most }
		if !within(page.CompressedPageSize, end-at-length) || !within(page.UncompressedPageSize, mostPageBytes) ||
			!within(page.DataPageHeader.V.NumValues, chunk.NumValues) ||
			!within(page.DataPageHeaderV2.V.NumValues, chunk.NumValues) ||
			!within(page.DictionaryPageHeader.V.NumValues, 8*int64(page.UncompressedPageSize)) {
			return errLength
		}
		at += length + int64(page.CompressedPageSize)
	}
	return nil
}

// structLength walks over a struct in Thrift's compact protocol, which must lie before end.
func structLength(content *io.SectionReader, start, end int64) (int64, error) {
	section := io.NewSectionReader(content, start, end-start)
	w := walker{bytes: bufio.NewReaderSize(section, 512)}
	w.value(typeStruct, 0)
	if w.failed {
		return 0, errLength
	}
	read, err := section.Seek(0, io.SeekCurrent)
	return read - int64(w.bytes.Buffered()), err
}

// The types of the compact protocol.
const (
	typeTrue = iota + 1
	typeFalse
	typeByte
	typeInt16
	typeInt32
	typeInt64
	typeDouble
	typeBinary
	typeList
	typeSet
	typeMap
	typeStruct
)

type walker struct {
	bytes  *bufio.Reader
	failed bool
}

func (w *walker) byte() byte {
	c, err := w.bytes.ReadByte()
	w.failed = w.failed || err != nil
	return c
}

func (w *walker) number() uint64 {
	n, err := binary.ReadUvarint(w.bytes)
	w.failed = w.failed || err != nil
	return n
}

func (w *walker) skip(n uint64) {
	_, err := w.bytes.Discard(int(n))
	w.failed = w.failed || err != nil
}

func (w *walker) value(kind byte, depth int) {
	w.failed = w.failed || depth > mostDepth
	switch kind {
	case typeTrue, typeFalse, typeByte:
		w.byte()
	case typeInt16, typeInt32, typeInt64:
		w.number()
	case typeDouble:
		w.skip(8)
	case typeBinary:
		w.skip(w.number())
	case typeList, typeSet:
		header := w.byte()
		count := uint64(header >> 4)
		if count == 15 {
			count = w.number()
		}
		for ; count > 0 && !w.failed; count-- {
			w.value(header&15, depth+1)
		}
	case typeStruct:
		for header := w.byte(); header != 0 && !w.failed; header = w.byte() {
			if header>>4 == 0 {
				w.number() // the field's own number
			}
			if kind := header & 15; kind != typeTrue && kind != typeFalse { // a boolean field has no bytes of its own
				w.value(kind, depth+1)
			}
		}
	default:
		w.failed = true // Parquet has no maps
	}
}
