package csv

import (
	"bytes"
	"io"
	"strings"

	"orbpipe/formats/internal/codec"
	"orbpipe/pipe"
)

var (
	// Tabs is CSV with tabs for commas.
	Tabs = codec.Format{Name: "tsv", Extensions: []string{".tsv"}, NewWriter: tabs.newWriter, NewAppender: tabs.newAppender}
	// Spreadsheet is CSV that a spreadsheet opens as UTF-8, and in which it finds no formula.
	Spreadsheet = codec.Format{
		Name: "spreadsheet", SavedAs: ".csv", NewWriter: spreadsheet.newWriter, NewAppender: spreadsheet.newAppender,
	}
)

// style is a way to write records.
type style struct {
	separator byte
	guarded   bool // text that a spreadsheet would run as a formula is escaped
}

var commas, tabs, spreadsheet = style{',', false}, style{'\t', false}, style{',', true}

type writer struct {
	style
	w       io.Writer
	records *codec.Records
	buffer  []byte
}

func (s style) newAppender(w io.Writer, schema pipe.Schema, _ codec.WriteOptions) (codec.Writer, error) {
	return &writer{style: s, w: w, records: codec.NewRecords(schema)}, nil
}

func (s style) newWriter(w io.Writer, schema pipe.Schema, options codec.WriteOptions) (codec.Writer, error) {
	var header []byte
	if s.guarded {
		header = []byte("\ufeff")
	}
	s.guarded = s.guarded || options.NoFormulas
	out := &writer{style: s, w: w, records: codec.NewRecords(schema)}
	_, err := w.Write(s.appendRecord(header, rowOf(out.records.Names())))
	return out, err
}

func rowOf(cells []string) pipe.Row {
	var batch pipe.Batch
	batch.AppendStrings(cells...)
	return batch.Pending()
}

func (w *writer) Write(batch *pipe.Batch) error {
	records := w.records.Of(batch)
	text, plain := records.PlainCSV()
	oneColumn := records.Len() > 0 && records.Row(0).Len() == 1
	if !plain || w.style != commas || oneColumn && bytes.ContainsAny(text, separators) {
		text = w.buffer[:0]
		for i := range records.Len() {
			text = w.appendRecord(text, records.Row(i))
		}
		w.buffer = text
	}
	_, err := w.w.Write(text)
	return err
}

func (*writer) Flush() error { return nil }
func (*writer) Close() error { return nil }

func (s style) appendRecord(dst []byte, row pipe.Row) []byte {
	start := len(dst)
	switch {
	case row.Len() == 1 && bytes.ContainsAny(row.Cell(0), separators):
		// Without quotes, a single column could pass for a table with another separator.
		dst = appendInQuotes(dst, s.guard(row.Cell(0)))
	case s == commas:
		dst = row.AppendCSV(dst)
	default:
		for i := range row.Len() {
			if i > 0 {
				dst = append(dst, s.separator)
			}
			dst = s.appendCell(dst, s.guard(row.Cell(i)))
		}
	}
	if len(dst)-start < row.Len() {
		// Readers skip rows that look empty.
		dst = append(append(dst[:start], `""`...), bytes.Repeat([]byte{s.separator}, row.Len()-1)...)
	}
	return append(dst, '\n')
}

// appendCell also quotes semicolons, at which a spreadsheet in much of the world would start a cell, perhaps a formula.
func (s style) appendCell(dst, cell []byte) []byte {
	if bytes.ContainsAny(cell, "\",;\t\r\n") ||
		len(cell) > 0 && (cell[0] == '#' || cell[0] == ' ' || cell[len(cell)-1] == ' ') {
		return appendInQuotes(dst, cell)
	}
	return append(dst, cell...)
}

// guard puts an apostrophe before text that a spreadsheet would run. A number, or a sign alone, is safe.
func (s style) guard(cell []byte) []byte {
	start := bytes.TrimLeft(cell, " \t\r\n")
	if !s.guarded || len(start) == 0 || strings.IndexByte("=+-@", start[0]) < 0 {
		return cell
	}
	if _, numeric := pipe.ParseNumber(cell); numeric || string(cell) == "+" || string(cell) == "-" {
		return cell
	}
	return append([]byte{'\''}, cell...)
}

func appendInQuotes(dst, cell []byte) []byte {
	return append(append(append(dst, '"'), bytes.ReplaceAll(cell, []byte(`"`), []byte(`""`))...), '"')
}
