package formats

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"orbpipe/formats/internal/ccsds"
	"orbpipe/formats/internal/codec"
	"orbpipe/formats/internal/normal"
	"orbpipe/formats/internal/omm"
	"orbpipe/formats/internal/packing"
	"orbpipe/formats/internal/text"
	"orbpipe/pipe"
)

// headBytes is how much of an input is looked at to recognise its format.
const headBytes = 8 << 10

// unreadable lists common kinds of file that cannot be read, with what to do about each.
var unreadable = [...]struct{ magic, advice string }{
	{"\xd0\xcf\x11\xe0", "an old or encrypted Excel workbook: save it as plain .xlsx or CSV"},
	{"BZh91AY", "packed with bzip2: unpack it first"},
	{"\xfd7zXZ", "packed with xz: unpack it first"},
	{"SQLite format 3\x00", "an SQLite database, not a table"},
	{"%PDF-", "a PDF document, not a table"},
}

// Text gives the bytes of r as UTF-8 without byte-order marks. They are in the encoding that a mark at their start
// names, or else in the one given, as --encoding names it, or else in UTF-8. Lines that end in CR alone end in LF.
//
// Text waits for the first bytes of r. At a byte that is not in the encoding, reading fails with an error that starts
// "line N: ", to which the caller adds the file's name.
func Text(r io.Reader, encoding string) (io.Reader, error) { return text.NewReader(r, encoding) }

// UnpackedText is Text for a file that may be packed, as a table may be.
func UnpackedText(r io.Reader, encoding string) (io.Reader, error) {
	raw, _, err := packing.Unpack(r)
	if err != nil {
		return nil, err
	}
	return text.NewReader(raw, encoding)
}

// NewReader recognises the format of r and reads its header. It gives io.EOF if r is empty.
func NewReader(r io.Reader, origin Origin) (Reader, error) {
	if origin.Reject == nil {
		origin.Reject = func(_ []byte, fault *pipe.DataError) error { return fault }
	}
	if origin.Warn == nil {
		origin.Warn = func(string) {}
	}
	if err := normal.CheckOptions(origin.Options); err != nil {
		return nil, err
	}
	if _, err := text.Decoder(origin.Options.Encoding); err != nil {
		return nil, err
	}
	in := &codec.Input{Origin: origin}
	format, err := recognise(in, r)
	if err != nil {
		return nil, in.Fault(0, err)
	}
	if head, _ := in.Bytes.Peek(in.Bytes.Buffered()); ccsds.IsEmpty(head) {
		return nil, io.EOF
	}
	reader, err := format.NewReader(in)
	if err != nil {
		return nil, err
	}
	return omm.FromTable(reader, in)
}

// recognise finds the format, and gives the input its bytes: unpacked and, unless they are binary, in UTF-8.
func recognise(in *codec.Input, r io.Reader) (codec.Format, error) {
	file := wholeFile(r)
	raw, packed, err := packing.Unpack(r)
	if err != nil {
		return codec.Format{}, err
	}
	for _, format := range table {
		if format.Magic != "" && codec.StartsWith(raw, format.Magic) {
			in.Bytes = raw
			if !packed {
				in.File = file
			}
			return format, nil
		}
	}
	for _, kind := range unreadable {
		if codec.StartsWith(raw, kind.magic) {
			return codec.Format{}, fmt.Errorf("this is %s", kind.advice)
		}
	}
	if in.Options.Encoding == "" {
		in.Options.Encoding = ccsds.DeclaredEncoding(raw)
		if _, err := text.Decoder(in.Options.Encoding); err != nil {
			return codec.Format{}, fmt.Errorf("the XML declares the encoding %.40q, which is not known",
				in.Options.Encoding)
		}
	}
	if in.Bytes, err = text.NewReader(raw, in.Options.Encoding); err != nil {
		return codec.Format{}, err
	}
	if file != nil {
		in.Again = func() (*bufio.Reader, error) {
			raw, _, err := packing.Unpack(io.NewSectionReader(file, 0, file.Size()))
			if err != nil {
				return nil, err
			}
			return text.NewReader(raw, in.Options.Encoding)
		}
	}
	head, err := peekHead(in)
	detects := func(format codec.Format) bool { return format.Detect != nil && format.Detect(head) }
	return table[slices.IndexFunc(table, detects)], err
}

// wholeFile gives what is left of r for reading at any offset, or nil if r is not a regular file.
func wholeFile(r io.Reader) *io.SectionReader {
	file, ok := r.(*os.File)
	if !ok {
		return nil
	}
	info, err := file.Stat()
	if err != nil || !info.Mode().IsRegular() {
		return nil
	}
	offset, err := file.Seek(0, io.SeekCurrent)
	if err != nil {
		return nil
	}
	return io.NewSectionReader(file, offset, info.Size()-offset)
}

// peekHead gives the start of the input. Of live input it waits only for what shows the format.
func peekHead(in *codec.Input) ([]byte, error) {
	for want := 1; ; want = in.Bytes.Buffered() + 1 {
		_, err := in.Bytes.Peek(want)
		head, _ := in.Bytes.Peek(min(headBytes, in.Bytes.Buffered()))
		if errors.Is(err, io.EOF) || len(head) == headBytes || in.Live && showsFormat(head) {
			return head, nil
		}
		if err != nil {
			return nil, err
		}
	}
}

// showsFormat tells whether enough whole lines have come. A table's header or a JSON object is enough,
// but a line of one cell may be the name before a TLE, and XML's first lines may only wrap a message.
func showsFormat(head []byte) bool {
	if bytes.HasPrefix(bytes.TrimSpace(head), []byte("<")) {
		return ccsds.Sniff(head) != ""
	}
	begun := false
	for line := range bytes.Lines(head[:bytes.LastIndexByte(head, '\n')+1]) {
		if line = bytes.TrimSpace(line); len(line) == 0 || !begun && line[0] == '#' {
			continue
		}
		if begun || bytes.ContainsAny(line, ",;\t{[") {
			return true
		}
		begun = true
	}
	return false
}
