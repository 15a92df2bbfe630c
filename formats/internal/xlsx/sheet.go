package xlsx

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/xuri/excelize/v2"

	"orbpipe/formats/internal/codec"
	"orbpipe/formats/internal/normal"
)

// headRows is enough for the titles, the header and a sample of the rows.
const headRows = 100 + normal.SampleRows

// sheet gives a worksheet as CSV, with a line for each row.
type sheet struct {
	name, kind    string
	stored, shown *excelize.Rows
	zero          time.Time

	head  [][]string // rows that were read ahead
	width int        // of the widest row so far, since the rows lack their last empty cells
	ended error      // what follows the head
	line  []byte
}

func openSheet(file *excelize.File, name string, zero time.Time) (s *sheet, err error) {
	s = &sheet{name: name, zero: zero}
	if s.stored, err = file.Rows(name); err != nil {
		return nil, err
	}
	if s.shown, err = file.Rows(name); err != nil {
		return nil, err
	}
	const mostBytes = 1 << 20
	for size := 0; len(s.head) < headRows && size < mostBytes && s.ended == nil; {
		var row []string
		if row, s.ended = s.fetch(); s.ended == nil {
			s.head, size = append(s.head, row), size+len(row)+len(strings.Join(row, ""))
		}
	}
	if errors.Is(s.ended, io.EOF) {
		return s, nil
	}
	return s, s.ended
}

func (s *sheet) fetch() ([]string, error) {
	if !s.stored.Next() || !s.shown.Next() {
		return nil, cmp.Or(s.stored.Error(), s.stored.Close(), s.shown.Close(), io.EOF)
	}
	row, err := s.stored.Columns(excelize.Options{RawCellValue: true})
	if err != nil {
		return nil, err
	}
	shown, err := s.shown.Columns()
	if err != nil {
		return nil, err
	}
	size := 0
	for i := range min(len(row), len(shown)) {
		row[i] = cellText(row[i], shown[i], s.zero)
		size += len(row[i])
	}
	if s.width = max(s.width, len(row)); s.width > codec.MaxColumns || size > codec.MaxLineBytes {
		return nil, fmt.Errorf("a row is beyond the limit of %d columns or 16 MiB", codec.MaxColumns)
	}
	return row, nil
}

// isEmpty tells a sheet without any cell.
func (s *sheet) isEmpty() bool { return s.width == 0 && s.ended != nil }

// findKind gives the kind of table that the sheet holds, or nothing if none is recognised.
func (s *sheet) findKind(options codec.ReadOptions) string {
	for _, row := range s.head {
		if !slices.ContainsFunc(row, normal.IsValue) {
			if kind := normal.KindName(row, options); kind != "" {
				return kind
			}
		}
	}
	return ""
}

func (s *sheet) Read(p []byte) (int, error) {
	for len(s.line) == 0 {
		var row []string
		switch {
		case len(s.head) > 0:
			row, s.head = s.head[0], s.head[1:]
		case s.ended != nil:
			return 0, s.ended
		default:
			if row, s.ended = s.fetch(); s.ended != nil {
				continue
			}
		}
		s.line = appendLine(nil, row, s.width)
	}
	n := copy(p, s.line)
	s.line = s.line[n:]
	return n, nil
}

// appendLine quotes no more than a spreadsheet would, so that a row may be a comment.
func appendLine(dst []byte, row []string, width int) []byte {
	for i, cell := range row {
		if i > 0 {
			dst = append(dst, ',')
		}
		if strings.ContainsAny(cell, ",\"\r\n") {
			cell = `"` + strings.ReplaceAll(cell, `"`, `""`) + `"`
		}
		dst = append(dst, cell...)
	}
	if len(row) > 0 {
		dst = append(dst, strings.Repeat(",", width-len(row))...)
	}
	return append(dst, '\n')
}
