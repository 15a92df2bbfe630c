package parquet

import (
	"bufio"
	"cmp"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"
)

// The library makes room for whatever length a file states, and running out of memory cannot be
// recovered from. So that one damaged file does not end a watcher, lengths are checked first.

const (
	mostPageBytes  = 1 << 30
	mostPageValues = 1 << 27
	mostDepth      = 32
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
	file, err := openFile(content, content.Size())
	if err != nil {
		return nil, err
	}
	for _, group := range file.Metadata().RowGroups {
		// The offsets of a group without rows need not lead anywhere.
		for i := 0; i < len(group.Columns) && group.NumRows != 0; i++ {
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
			!within(page.DataPageHeader.V.NumValues, min(chunk.NumValues, mostPageValues)) ||
			!within(page.DataPageHeaderV2.V.NumValues, min(chunk.NumValues, mostPageValues)) ||
			!within(page.DictionaryPageHeader.V.NumValues, 8*int64(page.UncompressedPageSize)) {
			return errLength
		}
		body := io.NewSectionReader(content, at+length, int64(page.CompressedPageSize))
		if err := checkDictionary(&page, body); err != nil {
			return err
		}
		at += length + int64(page.CompressedPageSize)
	}
	return nil
}

// checkDictionary checks the checksum of a dictionary page, which the library does only for data pages.
func checkDictionary(page *format.PageHeader, content io.Reader) error {
	if page.Type != format.DictionaryPage || page.CRC == 0 {
		return nil
	}
	sum := crc32.NewIEEE()
	if _, err := io.Copy(sum, content); err != nil || sum.Sum32() == uint32(page.CRC) {
		return err
	}
	return errors.New("a dictionary page has the wrong checksum")
}

// structLength walks over a struct in Thrift's compact protocol, which must lie before end.
func structLength(content *io.SectionReader, start, end int64) (int64, error) {
	section := io.NewSectionReader(content, start, end-start)
	buffered := bufio.NewReaderSize(section, 512)
	if skip(new(thrift.CompactProtocol).NewReader(buffered), thrift.STRUCT, 0) != nil {
		return 0, errLength
	}
	read, err := section.Seek(0, io.SeekCurrent)
	return read - int64(buffered.Buffered()), err
}

// skip passes over one value without making room for it. The library's own skipping has no limit on depth.
func skip(r thrift.Reader, kind thrift.Type, depth int) (err error) {
	if depth > mostDepth {
		return errLength
	}
	switch kind {
	case thrift.TRUE, thrift.FALSE, thrift.I8:
		_, err = r.ReadInt8()
	case thrift.I16, thrift.I32, thrift.I64:
		_, err = r.ReadInt64()
	case thrift.DOUBLE:
		_, err = r.ReadFloat64()
	case thrift.BINARY:
		length, err := r.ReadLength()
		_, short := io.CopyN(io.Discard, r.Reader(), int64(length))
		return cmp.Or(err, short)
	case thrift.LIST, thrift.SET:
		var list thrift.List
		for list, err = r.ReadList(); list.Size > 0 && err == nil; list.Size-- {
			err = skip(r, list.Type, depth+1)
		}
	case thrift.STRUCT:
		for err == nil {
			var field thrift.Field
			if field, err = r.ReadField(); err != nil || field.Type == thrift.STOP {
				break
			}
			if field.Type != thrift.TRUE && field.Type != thrift.FALSE { // a boolean field has no bytes of its own
				err = skip(r, field.Type, depth+1)
			}
		}
	default:
		return errLength // Parquet has no maps
	}
	return err
}
