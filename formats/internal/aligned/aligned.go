// Package aligned writes a table for people to read. The reader of CSV takes it back.
package aligned

import (
	"bytes"
	"io"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"orbpipe/formats/internal/codec"
	"orbpipe/pipe"
)

// Format has numbers flush right, text flush left, and two spaces between columns.
var Format = codec.Format{Name: "table", SavedAs: ".txt", NewWriter: newWriter}

const (
	// So many rows, or so many bytes of them, are measured before any is written. Later rows can only widen a column.
	heldRows, heldBytes = 10_000, 16 << 20
	// widest is the most characters to which a column is padded. A longer cell pushes the rest of its own row aside.
	widest = 200
)

type writer struct {
	w       io.Writer
	records *codec.Records
	names   []string
	held    [][]string
	size    int // bytes that held takes
	widths  []int
	hasText []bool
	begun   bool
}

func newWriter(w io.Writer, schema pipe.Schema, _ codec.WriteOptions) (codec.Writer, error) {
	out := &writer{w: w, records: codec.NewRecords(schema)}
	for _, name := range out.records.Names() {
		name = escape(name)
		out.names, out.widths = append(out.names, name), append(out.widths, widthOf(name))
	}
	out.hasText = make([]bool, len(out.names))
	return out, nil
}

// widthOf gives the width that a cell asks of its column.
func widthOf(cell string) int {
	if width := utf8.RuneCountInString(cell); width <= widest {
		return width
	}
	return 0
}

// escape escapes control characters, and quotes a cell that would be read back as two cells or as a comment.
func escape(cell string) string {
	if strings.ContainsFunc(cell, unicode.IsControl) {
		quoted := strconv.QuoteToGraphic(cell)
		cell = strings.ReplaceAll(quoted[1:len(quoted)-1], `\"`, `"`)
	}
	if strings.Contains(cell, "  ") || strings.IndexAny(cell, `"# `) == 0 || strings.HasSuffix(cell, " ") {
		return `"` + strings.ReplaceAll(cell, `"`, `""`) + `"`
	}
	return cell
}

func (w *writer) Write(batch *pipe.Batch) error {
	const perCell = 16 // bytes of a string's header
	records := w.records.Of(batch)
	for i := range records.Len() {
		row, cells := records.Row(i), make([]string, len(w.names))
		for column := range cells {
			cell := row.Cell(column)
			cells[column] = escape(string(cell))
			w.widths[column] = max(w.widths[column], widthOf(cells[column]))
			w.size += len(cells[column]) + perCell
			if _, numeric := pipe.ParseNumber(cell); !numeric && len(cell) > 0 && !w.begun {
				w.hasText[column] = true
			}
		}
		w.held = append(w.held, cells)
		if len(w.held) == heldRows || w.size >= heldBytes {
			if err := w.Flush(); err != nil {
				return err
			}
		}
	}
	return nil
}

func (w *writer) Flush() error {
	if len(w.held) == 0 {
		return nil
	}
	return w.Close()
}

func (w *writer) Close() error {
	const chunk = 64 << 10
	var text []byte
	if !w.begun {
		text, w.begun = w.appendLine(text, w.names), true
	}
	for _, cells := range w.held {
		if text = w.appendLine(text, cells); len(text) >= chunk {
			if _, err := w.w.Write(text); err != nil {
				return err
			}
			text = text[:0]
		}
	}
	w.held, w.size = nil, 0
	_, err := w.w.Write(text)
	return err
}

func (w *writer) appendLine(dst []byte, cells []string) []byte {
	pushed := slices.ContainsFunc(cells, func(cell string) bool { return len(cell) > widest && widthOf(cell) == 0 })
	for i, cell := range cells {
		if pushed && cell == "" {
			cell = `""` // its place no longer shows which column it is in
		}
		padding := strings.Repeat(" ", max(w.widths[i]-utf8.RuneCountInString(cell), 0))
		if w.hasText[i] {
			dst = append(append(dst, cell...), padding...)
		} else {
			dst = append(append(dst, padding...), cell...)
		}
		dst = append(dst, "  "...)
	}
	return append(bytes.TrimRight(dst, " "), '\n')
}
