package xlsx

import (
	"archive/zip"
	"bufio"
	"bytes"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"orbpipe/formats/internal/codec"
)

// Limits on a workbook. A sheet has at most 1,048,576 rows, which take about 50 MB for each column.
const (
	mostPacked   = 256 << 20
	mostUnpacked = 2 << 30
	// Sheets are read from temporary files, but the other parts, such as the texts and styles, are held in memory.
	mostHeldBytes = 128 << 20
	mostSheets    = 1000
)

// survey is what a walk through the archive has found. The library needs it: it takes a fault in a sheet's XML for the
// sheet's end, and limits only the sum of all parts.
type survey struct {
	textBytes  int64 // of the texts that cells share
	uncomputed int   // formulas without a value
}

// mostItems gives how many elements a part may have, counting a row as one. The library makes a large struct of
// each. Excel's own limits are 1,048,576 rows and 65,490 styles.
func mostItems(part *zip.File) int {
	switch name := strings.ToLower(part.Name); {
	case isSheet(part):
		return 2 << 20 // with room for merged cells and links
	case name == "xl/sharedstrings.xml" || name == "xl/calcchain.xml":
		return 2_500_000
	case name == "xl/styles.xml" || name == "xl/workbook.xml" || strings.HasPrefix(name, "xl/theme/"):
		return 500_000
	default:
		return math.MaxInt // it is not decoded
	}
}

func isSheet(part *zip.File) bool {
	return strings.HasPrefix(strings.ToLower(part.Name), "xl/worksheets/sheet")
}

func surveyArchive(content []byte) (s survey, err error) {
	archive, err := zip.NewReader(bytes.NewReader(content), int64(len(content)))
	if err != nil {
		return s, errors.New("the workbook or zip archive is damaged or cut short")
	}
	isWorkbook := func(part *zip.File) bool { return strings.EqualFold(part.Name, "xl/workbook.xml") }
	if !slices.ContainsFunc(archive.File, isWorkbook) {
		return s, errors.New("this is a zip archive, or a workbook other than .xlsx: unpack it, or save it as .xlsx or CSV")
	}
	var held, all uint64
	for _, part := range archive.File {
		size := min(part.UncompressedSize64, mostUnpacked+1)
		if all += size; !isSheet(part) {
			held += size
		}
		if strings.EqualFold(part.Name, "xl/sharedStrings.xml") {
			s.textBytes = int64(size)
		}
	}
	if held > mostHeldBytes || all > mostUnpacked {
		return s, fmt.Errorf("the workbook unpacks to more than the limit of %d GiB, or %d MiB beside its sheets; save it as CSV",
			mostUnpacked>>30, mostHeldBytes>>20)
	}
	for _, part := range archive.File {
		if name := strings.ToLower(part.Name); strings.HasPrefix(name, "xl/") && strings.HasSuffix(name, ".xml") {
			if err := s.walk(part); err != nil {
				return s, fmt.Errorf("the workbook's %s cannot be read: %s", part.Name, err.Error()) // it must not pass for io.EOF
			}
		}
	}
	return s, nil
}

// walk reads a part's XML to its end.
func (s *survey) walk(part *zip.File) error {
	content, err := part.Open()
	if err != nil {
		return err
	}
	defer func() { _ = content.Close() }() // it was only read
	const rowDepth = 3                     // worksheet, sheetData, row
	limited := &io.LimitedReader{R: content, N: codec.MaxLineBytes}
	decoder, sheet, left := xml.NewDecoder(bufio.NewReader(limited)), isSheet(part), mostItems(part)
	depth, textual, awaited := 0, false, false // awaited is the value of a formula, which may be empty if it is text
	for {
		token, err := decoder.Token()
		switch {
		case limited.N == 0:
			return errors.New("a row is longer than the limit of 16 MiB")
		case left < 0:
			return errors.New("it has too many rows, texts or styles; save it as CSV")
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return err
		}
		switch token := token.(type) {
		case xml.StartElement:
			if depth++; depth <= rowDepth {
				limited.N = codec.MaxLineBytes
			}
			if !sheet || depth <= rowDepth {
				left--
			} else if token.Name.Local == "c" {
				textual = slices.Contains(token.Attr, xml.Attr{Name: xml.Name{Local: "t"}, Value: "str"})
			}
		case xml.CharData:
			awaited = false
		case xml.EndElement:
			depth--
			if awaited && token.Name.Local == "c" {
				s.uncomputed++
			}
			awaited = sheet && !textual && token.Name.Local == "f" || awaited && token.Name.Local == "v"
		}
	}
}
